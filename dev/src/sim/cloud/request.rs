//! What an operation takes and gives.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Collection, Home};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub project: String,
    pub region: String,
}

/// A request of a caller who may make it. What its path lacks is empty.
#[derive(Clone, Default)]
pub struct Request {
    pub account: String,
    pub scope: Scope,
    pub id: String,
    /// The other name in the path, such as an attachment's volume or a NIC's network.
    pub part: String,
    pub query: HashMap<String, String>,
    pub body: Value,
}

impl Request {
    pub fn home(&self, collection: Collection) -> Home {
        match collection {
            Collection::KeyPair => Home::Account(self.account.clone()),
            _ => Home::Project(self.scope.clone()),
        }
    }

    pub fn flag(&self, name: &str) -> bool {
        self.query.get(name).is_some_and(|value| value == "true")
    }
}

pub type Outcome = Result<Reply, Refusal>;

pub struct Reply {
    pub status: u16,
    pub body: String,
    /// The store's key of the resource that the body shows.
    pub key: Option<String>,
}

impl Reply {
    pub fn text(status: u16, body: String) -> Self {
        let key = None;
        Self { status, body, key }
    }

    pub fn empty(status: u16) -> Self {
        Self::text(status, String::new())
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::text(status, body.to_string())
    }

    pub fn items(status: u16, items: impl serde::Serialize) -> Self {
        Self::json(status, &json!({"items": items}))
    }
}

#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    pub message: String,
}

impl Refusal {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { status, message }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, message)
    }

    pub fn not_found(noun: &str) -> Self {
        Self::new(404, format!("resource not found: {noun}"))
    }
}

/// Refuses with a status and a formatted message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $status:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::sim::cloud::Refusal::new($status, format!($($message)+)));
        }
    };
}
pub(super) use require;

impl From<Refusal> for Reply {
    fn from(Refusal { status, message }: Refusal) -> Self {
        match status {
            // The gateway answers these, in plain text.
            401 => Self::text(status, message),
            _ => Self::json(status, &json!({"code": status, "msg": message})),
        }
    }
}
