//! One pass over an owner, together with its children.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use kube::api::ApiResource;
use kube::{Api, ResourceExt};
use serde_json::Value as Json;

use super::child::{Child, ChildId};
use super::inventory::Inventory;
use super::kind::ChildKind;
use super::pace::{Debounce, RevertBackoff};
use super::store::{Store, Stores};
use crate::api::{Kind, LEAVES, Reason, ResourceStatus};
use crate::reconcile::{self, Blocked, Step, Stored, Topic};

/// Writes in flight for one owner.
const CONCURRENCY: usize = 8;
/// No watch tells when a CRD is installed.
const UNKNOWN_KIND_RECHECK: Duration = Duration::from_secs(15);

/// A kind whose objects have children.
pub trait Owner: Kind {
    /// What messages call it.
    const NOUN: &str;
    /// The label that has its name on each child.
    const LABEL: &str;

    fn resource_statuses(&mut self) -> &mut Vec<ResourceStatus>;
    /// In the status: the kinds of its children that aren't always watched.
    fn child_kinds(&mut self) -> &mut Vec<String>;
}

pub type Pass<O> = reconcile::Pass<O, Memory>;

/// What one pass over an owner leaves for the next.
#[derive(Default)]
pub struct Memory {
    /// The owner's generation that `reverts` and `debounce` are about.
    generation: Option<i64>,
    pub(super) reverts: RevertBackoff,
    pub(super) debounce: Debounce,
    /// Digests of children that the API server stores differently from how we send them.
    pub(super) normalised: BTreeMap<ChildId, String>,
    /// Children whose apply failed, and so may exist unseen.
    pub(super) unconfirmed: BTreeSet<ChildId>,
}

pub struct Composer<'a, O: Owner> {
    pub pass: &'a mut Pass<O>,
    pub inventory: Inventory,
    all_stores: &'a Stores,
    /// The kinds that the inventory covers.
    pub(super) stores: BTreeMap<ChildKind, Arc<Store>>,
    /// This pass has added the finalizer, a write that fails if our copy of the owner is stale.
    pub(super) is_owner_confirmed: bool,
}

impl<'a, O: Owner> Composer<'a, O> {
    /// Starts with the children of our own kinds, which are always watched.
    pub fn begin(pass: &'a mut Pass<O>, all_stores: &'a Stores) -> Self {
        let generation = pass.object.meta().generation;
        if pass.memory.generation != generation || pass.is_retry() {
            pass.memory.generation = generation;
            pass.memory.reverts = RevertBackoff::default();
            pass.memory.debounce = Debounce::default();
        }
        let mut composer = Self {
            pass,
            all_stores,
            inventory: Inventory::default(),
            stores: BTreeMap::new(),
            is_owner_confirmed: false,
        };
        for kind in LEAVES.iter().map(|leaf| ChildKind::leaf(leaf.kind)) {
            if let Some(store) = all_stores.get(&kind) {
                composer.include(&kind, store);
            }
        }
        composer
    }

    pub async fn add_finalizer(&mut self) -> Step {
        self.is_owner_confirmed = !self.pass.has_finalizer();
        self.pass.add_finalizer().await
    }

    /// Adds the children of the other kinds that the owner's status remembers.
    pub async fn include_remembered(&mut self) -> Step {
        let remembered = self.pass.object.child_kinds().clone();
        for kind in remembered.iter().filter_map(|it| it.parse().ok()) {
            let mut included = self.stores.keys();
            if !included.any(|other| other.is_same_but_for_version(&kind))
                && let Some(store) = self.all_stores.open(&self.pass.context, &kind).await?
            {
                self.include(&kind, store);
            }
        }
        Ok(())
    }

    /// Adds the children of the kinds that are rendered.
    pub async fn include_kinds_of(&mut self, children: &[Child]) -> Step {
        for kind in children.iter().map(|child| &child.id.kind) {
            if !self.stores.contains_key(kind) {
                let store = self.all_stores.open(&self.pass.context, kind).await?;
                let store = store.ok_or_else(|| {
                    let message = format!("the cluster has no kind {kind}; install its CRD");
                    Blocked::waiting(Reason::WaitingForReference, message)
                        .doubtful()
                        .recheck_after(UNKNOWN_KIND_RECHECK)
                })?;
                self.include(kind, store);
            }
        }
        Ok(())
    }

    fn include(&mut self, kind: &ChildKind, store: Arc<Store>) {
        // Through another version, the same objects would look like orphans.
        self.stores
            .retain(|other, _| !other.is_same_but_for_version(kind));
        let children = &mut self.inventory.children;
        children.retain(|id, _| !id.kind.is_same_but_for_version(kind));

        let owned = Topic::OwnedBy(self.pass.object.uid().unwrap_or_default().into());
        for stored in self.pass.find(&store.cache, owned) {
            // An owner reference counts only within the owner's namespace.
            if stored.metadata.namespace == self.pass.object.meta().namespace {
                self.inventory
                    .insert(ChildId::new(kind, &stored.name_any()), stored);
            }
        }
        self.stores.insert(kind.clone(), store);
    }

    pub(super) fn store(&self, kind: &ChildKind) -> Step<&Store> {
        Ok(self.stores.get(kind).ok_or_else(Blocked::outdated)?)
    }

    pub(super) fn api(&self, kind: &ChildKind) -> Step<Api<Stored>> {
        let resource = &self.store(kind)?.resource;
        Ok(self.pass.context.api(resource, Some(self.pass.namespace())))
    }

    pub(super) fn owns(&self, object: &Stored) -> bool {
        object.controller_uid() == self.pass.object.meta().uid.as_deref()
    }

    /// Takes the reply to a write, so that this pass and the next see its effect.
    pub(super) fn written(&mut self, id: &ChildId, reply: Stored) {
        if let Some(store) = self.stores.get(&id.kind) {
            store.cache.written(reply.clone());
        }
        // The reply may be the first sign that the garbage collector has disowned it.
        match self.owns(&reply) {
            true => self.inventory.insert(id.clone(), reply.into()),
            false => _ = self.inventory.children.remove(id),
        }
    }

    /// Sends merge patches. One that somebody keeps undoing is sent less and less often.
    pub async fn patch(&mut self, mut patches: Vec<(ChildId, Arc<Stored>, Json)>) -> Step {
        let mut outcome = Ok(());
        patches.retain(|(id, _, patch)| {
            let allowed = self.pass.memory.reverts.check(id, &patch.to_string());
            allowed.map_err(|blocked| outcome = Err(blocked)).is_ok()
        });
        let sends = patches.iter().map(|(id, object, patch)| async {
            let store = self.store(&id.kind)?;
            store.merge(&self.pass.context, object, patch.clone()).await
        });
        let replies = concurrently(sends.collect()).await;
        for ((id, _, patch), reply) in patches.iter().zip(replies) {
            match reply {
                Ok(reply) => {
                    self.pass.memory.reverts.record(id, &patch.to_string());
                    self.written(id, reply);
                }
                Err(blocked) => outcome = Err(blocked),
            }
        }
        outcome
    }

    /// Makes sure that the owner is still as this pass sees it. The caches of two kinds move
    /// independently, so a child's removal can show before the owner's deletion that caused it.
    pub async fn confirm_owner(&self) -> Step {
        let (pass, resource) = (&self.pass, ApiResource::erase::<O>(&()));
        let api = pass.context.api(&resource, Some(pass.namespace()));
        let (latest, ours) = (api.get_metadata_opt(pass.name()).await?, pass.object.meta());
        // Deleting an object raises its generation too.
        let same = latest.is_some_and(|it| {
            it.metadata.uid == ours.uid && it.metadata.generation == ours.generation
        });
        same.then_some(()).ok_or_else(Blocked::outdated)
    }
}

/// The results, in order.
pub(super) async fn concurrently<F: Future>(writes: Vec<F>) -> Vec<F::Output> {
    stream::iter(writes).buffered(CONCURRENCY).collect().await
}
