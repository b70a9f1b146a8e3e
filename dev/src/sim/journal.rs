//! What the simulator remembers, for tests to check: calls, and the lives of resources.

use std::{collections::BTreeMap, time::Instant};

use serde_json::Value;

use super::Collection;

pub type Labels = BTreeMap<String, String>;

/// One HTTP request, recorded on arrival.
#[derive(Clone, Debug)]
pub struct Call {
    pub at: Instant,
    /// The caller's e-mail address. Empty for uploads, and for callers that nobody knows.
    pub account: String,
    pub method: String,
    /// Such as `create_server`: one of [`operations`](super::operations), or `unknown`.
    pub operation: &'static str,
    pub project: Option<String>,
    /// The resource in the path, or the one that a create made.
    pub id: Option<String>,
    /// The other name in the path: an attachment's volume, a group's rule, a NIC's network.
    pub part: Option<String>,
    /// The JSON that was sent, with `userData` blanked.
    pub body: Value,
    /// The labels of `id` just before a write; for a create, just after.
    pub labels: Labels,
    /// None until the call is answered, and for good if it never is.
    pub status: Option<u16>,
    /// Whether the cloud carried the call out, whatever the caller was told.
    pub took_effect: bool,
    /// Whether an injected fault hit the call.
    pub injected: bool,
}

impl Call {
    /// Whether the call asks for a change. A login is neither a write nor a read.
    pub fn is_write(&self) -> bool {
        self.method != "GET" && self.operation != super::routes::LOGIN
    }

    pub fn is_read(&self) -> bool {
        self.method == "GET"
    }
}

/// A step in the life of a resource. Public images and default groups have none.
#[derive(Clone, Debug)]
pub struct Event {
    pub at: Instant,
    pub change: Change,
    pub collection: Collection,
    pub id: String,
    /// The labels after the change; for a deletion, the last ones.
    pub labels: Labels,
    /// The account whose call caused it. None if it was done by hand, through [`Sim`](super::Sim).
    pub account: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Created,
    Relabelled,
    /// The resource is gone, not merely DELETING.
    Deleted,
}

pub(super) fn labels_of(document: &Value) -> Labels {
    let labels = document["labels"].as_object().into_iter().flatten();
    labels
        .filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned())))
        .collect()
}
