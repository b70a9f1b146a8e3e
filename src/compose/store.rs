//! Where each kind of child is in the API, and its cache.

use std::collections::HashMap;
use std::sync::Arc;

use kube::api::{ApiResource, GroupVersionKind, Patch, PatchParams};
use kube::discovery::{self, Scope};
use kube::{Client, ResourceExt};
use parking_lot::Mutex;
use serde_json::{Value as Json, json};

use super::kind::ChildKind;
use crate::api::{Reason, keys};
use crate::reconcile::{Blocked, Cache, Context, Selection, Step, Stored};

pub struct Store {
    pub resource: ApiResource,
    pub cache: Arc<Cache>,
}

/// The store of every kind met so far.
pub struct Stores {
    by_kind: Mutex<HashMap<ChildKind, Arc<Store>>>,
    children: Selection,
}

impl Stores {
    /// For children that have their owner's name under `label`.
    pub fn new(context: &Context, label: &'static str) -> Self {
        let own = context.own_caches().into_iter();
        let own = own.map(|(resource, cache)| {
            let kind = ChildKind::leaf(&resource.kind);
            (kind, Store { resource, cache }.into())
        });
        Self {
            by_kind: Mutex::new(own.collect()),
            children: Selection::Labelled(label),
        }
    }

    pub(super) fn get(&self, kind: &ChildKind) -> Option<Arc<Store>> {
        self.by_kind.lock().get(kind).cloned()
    }

    /// Starts the kind's watch at the first call. `None` if the cluster has no such kind.
    pub async fn open(&self, context: &Context, kind: &ChildKind) -> Step<Option<Arc<Store>>> {
        if let Some(store) = self.get(kind) {
            return Ok(Some(store));
        }
        let Some(resource) = discover(&context.client, kind).await? else {
            return Ok(None);
        };
        let cache = context.cache_of(&resource, self.children).await?;
        let store = Arc::new(Store { resource, cache });
        self.by_kind.lock().insert(kind.clone(), store.clone());
        Ok(Some(store))
    }
}

impl Store {
    /// Merge-patches an object, unless its name has since passed to another.
    pub async fn merge(&self, context: &Context, object: &Stored, mut patch: Json) -> Step<Stored> {
        patch["metadata"]["uid"] = json!(object.uid());
        let params = PatchParams {
            field_manager: Some(keys::FIELD_MANAGER.into()),
            ..Default::default()
        };
        let (key, patch) = (object.key(), Patch::Merge(patch));
        let api = context.api(&self.resource, Some(&key.namespace));
        match api.patch(&key.name, &params, &patch).await {
            Err(kube::Error::Api(status)) if status.is_not_found() => Err(Blocked::outdated()),
            reply => Ok(reply?),
        }
    }
}

/// `None` if the cluster has no such kind.
pub async fn discover(client: &Client, kind: &ChildKind) -> Step<Option<ApiResource>> {
    let gvk = GroupVersionKind::gvk(&kind.group, &kind.version, &kind.kind);
    if let Some(plural) = kind.standard_plural() {
        return Ok(Some(ApiResource::from_gvk_with_plural(&gvk, plural)));
    }
    match discovery::pinned_kind(client, &gvk).await {
        Ok((resource, abilities)) if abilities.scope == Scope::Namespaced => Ok(Some(resource)),
        Ok(_) => Err(Blocked::stalled(
            Reason::RenderFailed,
            format!("{kind} is cluster-scoped, but a child must be in its owner's namespace"),
        )),
        Err(kube::Error::Discovery(_)) => Ok(None),
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        Err(error) => Err(error.into()),
    }
}
