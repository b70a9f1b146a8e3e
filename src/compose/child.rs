//! A child as it is rendered.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value as Json;

use super::kind::ChildKind;
use crate::api::{ResourceRef, is_object_name};

/// Names a child within its owner's namespace. It prints as `Kind/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChildId {
    pub kind: ChildKind,
    pub name: String,
}

#[derive(Clone, PartialEq)]
pub struct Child {
    pub id: ChildId,
    /// The object as rendered, without its owner.
    pub body: Json,
    /// Whether the operator's own templates gave it, and not a user's. Only the owner reads this.
    pub builtin: bool,
    /// It is first applied once these are ready.
    pub depends_on: Vec<ChildId>,
    /// If set, `body` holds placeholders, and the child is neither applied nor pruned.
    pub deferred: Option<Deferral>,
}

/// What a deferred child waits for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deferral {
    /// The owner's status lacks something that the child is rendered from.
    Status,
    /// A password or a key has not been generated yet.
    GeneratedValues,
}

impl ChildId {
    pub fn new(kind: &ChildKind, name: &str) -> Self {
        let (kind, name) = (kind.clone(), name.into());
        Self { kind, name }
    }

    pub fn leaf(kind: &str, name: &str) -> Self {
        Self::new(&ChildKind::leaf(kind), name)
    }

    /// Reads the `Kind/name` of a leaf.
    pub fn parse_leaf(text: &str) -> Option<Self> {
        let (kind, name) = text.split_once('/')?;
        Some(Self::leaf(kind, name)).filter(|id| id.kind.is_leaf() && is_object_name(name))
    }

    /// The annotation that lets `owner` adopt an object of this name.
    pub fn claim(&self, owner: &str) -> String {
        format!("{owner}/{self}")
    }
}

impl Child {
    /// Whether it may turn out to be `id`: while it waits for status, its name may be provisional.
    pub fn may_become(&self, id: &ChildId) -> bool {
        self.deferred == Some(Deferral::Status) && self.id.kind == id.kind
    }

    /// The body as the API server stores it: a Secret's `stringData` has become `data`. Applying
    /// `stringData` itself would never remove a key.
    pub fn stored_form(&self) -> Json {
        let mut body = self.body.clone();
        if self.id.kind.is_secret()
            && let Some(Json::Object(texts)) =
                body.as_object_mut().and_then(|b| b.remove("stringData"))
        {
            for (key, text) in texts {
                let text = text.as_str().unwrap_or_default();
                body["data"][key] = BASE64_STANDARD.encode(text).into();
            }
        }
        body
    }
}

impl From<&ResourceRef> for ChildId {
    fn from(resource: &ResourceRef) -> Self {
        let kind = ChildKind {
            kind: resource.kind.clone(),
            group: resource.group.clone(),
            version: resource.version.clone(),
        };
        Self::new(&kind, &resource.name)
    }
}

impl From<&ChildId> for ResourceRef {
    fn from(id: &ChildId) -> Self {
        Self {
            group: id.kind.group.clone(),
            version: id.kind.version.clone(),
            kind: id.kind.kind.clone(),
            name: id.name.clone(),
        }
    }
}

impl fmt::Display for ChildId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.kind, self.name)
    }
}

/// The body may hold user data or a password.
impl fmt::Debug for Child {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Child({})", self.id)
    }
}
