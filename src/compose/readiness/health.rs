//! How a child is doing, and the conditions that say so.

use serde_json::Value as Json;

use crate::api::Reason;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum State {
    Ready,
    Waiting,
    Stalled,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Health {
    pub state: State,
    pub reason: String,
    pub message: String,
}

impl Health {
    pub fn new(state: State, reason: impl ToString, message: impl Into<String>) -> Self {
        Self {
            state,
            reason: reason.to_string(),
            message: message.into(),
        }
    }

    pub fn waiting(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(State::Waiting, reason, message)
    }

    pub fn from_condition(state: State, condition: &Json) -> Self {
        let text = |field: &str| condition[field].as_str().unwrap_or_default();
        Self::new(state, text("reason"), text("message"))
    }
}

pub fn condition<'a>(body: &'a Json, type_: &str) -> Option<&'a Json> {
    let conditions = body["status"]["conditions"].as_array()?;
    conditions.iter().find(|it| it["type"] == type_)
}

/// The condition, if it is True.
pub fn raised<'a>(body: &'a Json, type_: &str) -> Option<&'a Json> {
    condition(body, type_).filter(|condition| condition["status"] == "True")
}
