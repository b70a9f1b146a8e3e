//! An owner's live children: the objects whose controller has its UID. There is no I/O here.

use std::collections::BTreeMap;
use std::sync::Arc;

use kube::ResourceExt;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::child::{Child, ChildId};
use super::kind::ChildKind;
use crate::reconcile::Stored;

#[derive(Default)]
pub struct Inventory {
    pub children: BTreeMap<ChildId, Live>,
}

pub struct Live {
    pub stored: Arc<Stored>,
    /// Everything but the metadata.
    pub body: Json,
}

impl Inventory {
    /// The children of one of our own kinds.
    pub fn of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = (&'a ChildId, &'a Live)> {
        self.children.iter().filter(move |(id, _)| id.kind.is(kind))
    }

    pub fn get(&self, kind: &str, name: &str) -> Option<&Live> {
        self.live(&ChildId::leaf(kind, name))
    }

    pub fn live(&self, id: &ChildId) -> Option<&Live> {
        self.children.get(id)
    }

    pub fn insert(&mut self, id: ChildId, stored: Arc<Stored>) {
        self.children.insert(id, Live::new(stored));
    }

    /// The children that a render no longer has.
    pub fn unrendered<'a>(
        &'a self,
        rendered: &[Child],
    ) -> impl Iterator<Item = (&'a ChildId, &'a Live)> {
        let is_kept = |id: &ChildId| rendered.iter().any(|it| it.id == *id || it.may_become(id));
        self.children.iter().filter(move |(id, _)| !is_kept(id))
    }
}

impl Live {
    pub fn new(stored: Arc<Stored>) -> Self {
        let body = stored.decode_body().unwrap_or_default();
        Self { stored, body }
    }

    /// The spec as any type that fits it.
    pub fn spec<T: DeserializeOwned>(&self) -> Option<T> {
        T::deserialize(&self.body["spec"]).ok()
    }

    /// The status as any type that fits it, or else an empty one.
    pub fn status<T: DeserializeOwned + Default>(&self) -> T {
        T::deserialize(&self.body["status"]).unwrap_or_default()
    }

    /// The ID in a leaf's status. It is read alone, so that nothing malformed can hide it.
    pub fn cloud_id(&self, kind: &ChildKind) -> Option<&str> {
        self.body["status"][kind.info()?.id_field].as_str()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.stored.annotations().get(key).map(String::as_str)
    }

    pub fn is_deleted(&self) -> bool {
        self.stored.metadata.deletion_timestamp.is_some()
    }
}
