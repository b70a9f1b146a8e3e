//! Why a call failed, and what may be concluded from that.

use std::time::Duration;

use reqwest::StatusCode;

/// A credential or setting that can't be used. The text never quotes a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(super) String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The same request will be refused again.
    Invalid,
    /// The login failed, or the token was refused.
    Unauthorized,
    /// The account lacks the right, or the project doesn't exist.
    Forbidden,
    /// On a write, the missing thing may be one that the request refers to.
    NotFound,
    /// The resource is in use, in the wrong state, or exists already.
    Conflict,
    Quota,
    Capacity,
    Throttled,
    Transient,
}

impl ErrorKind {
    /// `Quota` or `Capacity`, if STACKIT's message says so. It has no code for either, and also
    /// reports them late, as the error message of a server.
    pub fn of_shortage(message: &str) -> Option<Self> {
        let message = message.to_lowercase();
        if message.contains("quota") && message.contains("exceed") {
            Some(Self::Quota)
        } else {
            message.contains("no valid host").then_some(Self::Capacity)
        }
    }

    pub(super) fn of_reply(status: StatusCode, message: &str) -> Self {
        match (status.as_u16(), Self::of_shortage(message)) {
            (401, _) => Self::Unauthorized,
            (404, _) => Self::NotFound,
            (_, Some(shortage)) => shortage,
            (400 | 422, _) => Self::Invalid,
            (403, _) => Self::Forbidden,
            (409, _) => Self::Conflict,
            // STACKIT declares it only for a new volume or image whose size is too large.
            (413, _) => Self::Quota,
            (429, _) => Self::Throttled,
            _ => Self::Transient,
        }
    }
}

/// A failed call. Its text is fit for a condition: short, free of secrets, and the same each time
/// that the same thing goes wrong.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub(super) kind: ErrorKind,
    pub(super) message: String,
    pub(super) request_id: Option<String>,
    pub(super) retry_after: Option<Duration>,
    pub(super) may_have_happened: bool,
}

impl Error {
    /// The request never left.
    pub(super) fn unsent(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            request_id: None,
            retry_after: None,
            may_have_happened: false,
        }
    }

    /// The request left, and no usable answer came back.
    pub(super) fn unanswered(message: impl Into<String>) -> Self {
        Self {
            may_have_happened: true,
            ..Self::unsent(ErrorKind::Transient, message)
        }
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// STACKIT's `X-Request-Id`, which its support asks for.
    pub fn request_id(&self) -> Option<&str> {
        self.request_id.as_deref()
    }

    /// How long it is pointless to try again.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    /// False only if the request was never sent, or was definitely refused.
    pub fn may_have_happened(&self) -> bool {
        self.may_have_happened
    }
}

#[cfg(test)]
mod tests {
    use super::{ErrorKind::*, *};

    #[test]
    fn a_shortage_is_known_by_its_words_under_any_status() {
        for (status, message, kind) in [
            (403, "Quota exceeded for cores", Quota),
            (429, "VolumeSizeExceedsAvailableQuota", Quota),
            (500, "No valid host was found", Capacity),
            (429, "rate limit exceeded", Throttled),
            (400, "name quota! does not match regex", Invalid),
            (410, "", Transient),
        ] {
            assert_eq!(
                ErrorKind::of_reply(StatusCode::from_u16(status).unwrap(), message),
                kind,
                "{message}"
            );
        }
    }
}
