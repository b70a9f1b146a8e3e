//! Why a render failed, and where.

use std::fmt;

use crate::api::Reason;

/// A fault in a template or a machine. Only an edit mends it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{message}", .location.as_ref().map(|at| format!("{at}: ")).unwrap_or_default())]
pub struct Error {
    pub reason: Reason,
    pub location: Option<Location>,
    pub message: String,
}

/// A place in a Jinja source. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    /// `spec.defaults`, `spec.resources`, or the file of a built-in template.
    pub source: &'static str,
    pub line: usize,
    pub column: usize,
}

impl Error {
    pub(super) fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self {
            reason,
            location: None,
            message: message.into(),
        }
    }

    pub(super) fn failed(message: impl Into<String>) -> Self {
        Self::new(Reason::RenderFailed, message)
    }

    pub(super) fn at(location: Location, message: impl Into<String>) -> Self {
        Self {
            location: Some(location),
            ..Self::failed(message)
        }
    }
}

impl Location {
    /// The place of byte `offset` in `text`.
    pub(super) fn of(source: &'static str, text: &str, offset: usize) -> Self {
        let before = text.get(..offset).unwrap_or(text);
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        Self {
            source,
            line: before.matches('\n').count() + 1,
            column: last_line.chars().count() + 1,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, column) = (self.line, self.column);
        write!(f, "{}, line {line}, column {column}", self.source)
    }
}
