//! Why a call failed, and what may be concluded from that.

use std::time::Duration;

use reqwest::StatusCode;

use super::Request;

/// A credential or setting that can't be used. The text never quotes a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(super) String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The same request will be refused again, unless [`Error::depends_on_state`].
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
    /// The server has as many disks as its machine type takes.
    TooManyDisks,
    Throttled,
    Transient,
    /// A part of the reply has a shape that we don't know, and may hide anything.
    Unreadable,
}

impl ErrorKind {
    /// What has run out, if STACKIT's message says so. It has no code for a shortage, and also
    /// reports one late, as the error message of a server.
    pub fn of_shortage(message: &str) -> Option<Self> {
        const WORDINGS: [(&[&str], ErrorKind); 5] = [
            (&["quota", "exceed"], ErrorKind::Quota),
            (&["maximum number of ports exceeded"], ErrorKind::Quota),
            (&["no valid host"], ErrorKind::Capacity),
            (&["exhausted all hosts"], ErrorKind::Capacity),
            (&["number of disk devices"], ErrorKind::TooManyDisks),
        ];
        let message = message.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().all(|phrase| message.contains(phrase));
        let found = WORDINGS.into_iter().find(|(phrases, _)| says(phrases));
        found.map(|(_, kind)| kind)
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

    pub(super) fn unreadable(part: &str) -> Self {
        Self {
            kind: ErrorKind::Unreadable,
            ..Self::unanswered(format!("cannot read {part} in STACKIT's reply"))
        }
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether an `Invalid` request may be accepted later, as it is. STACKIT answers 400 both to a
    /// bad value and to a resource in the wrong state, and only its words tell them apart.
    pub fn depends_on_state(&self, request: &Request) -> bool {
        let message = self.message.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        let blames_state = says(&["status must be", "current status", "no more ip addresses"]);
        let blames_value = says(&["request body has an error", "machine type"]);
        (blames_state || request.is_action()) && !blames_value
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
            (500, "Exhausted all hosts available for retrying", Capacity),
            (403, "Maximum number of ports exceeded", Quota),
            (403, "maximum allowed number of disk devices", TooManyDisks),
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

    #[test]
    fn a_400_may_pass_if_it_answers_an_action_or_speaks_of_a_state() {
        let create = Request::create::<crate::stackit::wire::Volume>(&());
        let resize = Request::resize_server("s", "g9z.2");
        for (request, message, may_pass) in [
            (&create, "no such zone", false),
            (&create, "Snapshot status must be available", true),
            (&resize, "not now", true),
            (&resize, "machine type is not valid", false),
            (&resize, "request body has an error", false),
        ] {
            let error = Error::unsent(Invalid, message);
            assert_eq!(error.depends_on_state(request), may_pass, "{message}");
        }
    }
}
