//! One compiled Jinja source, which gives YAML documents.

use std::collections::BTreeSet;

use minijinja::{AutoEscape, Environment, ErrorKind, OutputSpanKind, Value};
use serde_json::Value as Json;

use super::error::{Error, Location};
use super::limits::{self, Budget};
use super::{filters, slots, yaml};
use crate::conceal::conceal;

const PRIVATE: [&str; 3] = ["values", "machine.spec.userData", "machine.spec.image.url"];

pub struct Source {
    name: &'static str,
    text: String,
    env: Environment<'static>,
}

pub struct Document<'a> {
    pub body: Json,
    pub origin: Origin<'a>,
}

/// A place in the output of a render.
pub struct Origin<'a> {
    source: &'a Source,
    context: Value,
    offset: usize,
}

impl Source {
    pub fn compile(name: &'static str, text: &str) -> Result<Self, Error> {
        // Jinja drops the last line break, which a block scalar at the end would miss.
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n") + "\n";
        let refuse = |offset, message: &str| Error::at(Location::of(name, &text, offset), message);
        if let Some(offset) = text.find(slots::MARK) {
            return Err(refuse(offset, "the character U+E000 is reserved"));
        }
        if let Some(offset) = overlong_tag(&text) {
            let limit = limits::TAG_BYTES >> 10;
            let message =
                format!("this tag is longer than {limit} KiB; use a set block for long text");
            return Err(refuse(offset, &message));
        }
        let mut env = filters::environment();
        env.set_debug(true);
        env.set_formatter(slots::print);
        env.set_auto_escape_callback(|_| AutoEscape::Custom("slots".into()));
        let mut source = Self { name, text, env };
        match source.env.add_template_owned(name, source.text.clone()) {
            Ok(()) => Ok(source),
            Err(error) => Err(source.explain(&error)),
        }
    }

    /// Whether the source may read `path`, such as `machine.status`.
    pub fn reads(&self, path: &str) -> bool {
        let within = |outer: &str, inner: &str| {
            let rest = inner.strip_prefix(outer);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let variables = self.variables();
        variables
            .iter()
            .any(|it| within(path, it) || within(it, path))
    }

    /// The dotted paths that the source reads from its context. They are sorted, so that the same
    /// source always gets the same message.
    pub fn variables(&self) -> BTreeSet<String> {
        let template = self.env.get_template(self.name).into_iter();
        template
            .flat_map(|it| it.undeclared_variables(true))
            .collect()
    }

    /// Where `needle` first appears.
    pub fn find(&self, needle: &str) -> Location {
        self.locate(self.text.find(needle).unwrap_or_default())
    }

    pub fn render(&self, context: &Value) -> Result<Vec<Document<'_>>, Error> {
        let explain = |error| discreet(self.explain(&error), context);
        let template = self.env.get_template(self.name).map_err(explain)?;
        let rendered = template.render_captured(context.clone()).map_err(explain)?;
        let origin = |offset| Origin {
            source: self,
            context: context.clone(),
            offset,
        };
        let slots = slots::of(rendered.state());
        let documents = yaml::parse(rendered.output(), slots, &mut Budget::default())
            .map_err(|fault| origin(fault.offset).error(fault.message))?;
        let document = |(offset, body)| Document {
            body,
            origin: origin(offset),
        };
        Ok(documents.into_iter().map(document).collect())
    }

    fn explain(&self, error: &minijinja::Error) -> Error {
        let message = match (error.kind(), error.detail()) {
            (ErrorKind::OutOfFuel, _) => format!(
                "the template does too much work (the limit is {} steps); look for a runaway \
                 loop or a huge text",
                limits::FUEL
            ),
            (ErrorKind::InvalidOperation | ErrorKind::UndefinedError, Some(detail)) => {
                detail.into()
            }
            (kind, Some(detail)) => format!("{kind}: {detail}"),
            (kind, None) => kind.to_string(),
        };
        let location = match error.range() {
            Some(range) => self.locate(range.start),
            None => Location {
                source: self.name,
                line: error.line().unwrap_or(1),
                column: 1,
            },
        };
        Error::at(location, message)
    }

    fn locate(&self, offset: usize) -> Location {
        Location::of(self.name, &self.text, offset)
    }
}

fn overlong_tag(text: &str) -> Option<usize> {
    let tags = [("{{", "}}"), ("{%", "%}")];
    tags.into_iter().find_map(|(open, close)| {
        let mut offset = 0;
        text.split_inclusive(close).find_map(|piece| {
            offset += piece.len();
            let length = piece.len() - piece.find(open)?;
            (length > limits::TAG_BYTES && piece.ends_with(close)).then(|| offset - length)
        })
    })
}

impl Origin<'_> {
    /// An error at this place. Tracing output back to its source takes another render, which
    /// only a failure pays for.
    pub fn error(&self, message: impl Into<String>) -> Error {
        let Source { env, name, .. } = self.source;
        let template = env.get_template(name);
        let traced = template.and_then(|it| it.render_with_spans(self.context.clone()));
        let spans = traced.map(|(_, spans)| spans).unwrap_or_default();
        let span = spans
            .iter()
            .rfind(|span| span.output_range().start <= self.offset);
        let offset = span.map_or(0, |span| match span.kind() {
            OutputSpanKind::Raw => {
                span.source_range().start + self.offset - span.output_range().start
            }
            _ => span.source_range().start,
        });
        let error = Error::at(self.source.locate(offset), message);
        discreet(error, &self.context)
    }
}

/// The error without whatever in a render's context may be secret.
fn discreet(mut error: Error, context: &Value) -> Error {
    for path in PRIVATE {
        let mut steps = path.split('.');
        let value = steps.try_fold(context.clone(), |value, step| value.get_attr(step));
        if let Some(private) = value.ok().and_then(|it| serde_json::to_value(it).ok()) {
            error.message = conceal(&error.message, [&private]);
        }
    }
    error
}
