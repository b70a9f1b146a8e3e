//! A machine's live children: the objects whose controller has its UID.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use kube::api::{ApiResource, GroupVersionKind, Patch, PatchParams};
use kube::discovery::{self, Scope};
use kube::{Api, Client, ResourceExt};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Pass;
use super::render::{ChildId, ChildKind, connection_secret};
use crate::api::{Built, LEAVES, Reason, StackitMachine, keys};
use crate::reconcile::{Blocked, Cache, Context, Selection, Step, Stored, Topic};

/// One kind's place in the API, and its cache.
pub struct Store {
    pub resource: ApiResource,
    pub cache: Arc<Cache>,
}

/// The store of every kind met so far.
pub struct Stores(Mutex<HashMap<ChildKind, Arc<Store>>>);

pub struct Live {
    pub stored: Arc<Stored>,
    /// Everything but the metadata.
    pub body: Json,
}

#[derive(Default)]
pub struct Inventory {
    /// The machine's UID.
    owner: Arc<str>,
    stores: BTreeMap<ChildKind, Arc<Store>>,
    pub children: BTreeMap<ChildId, Live>,
}

impl Stores {
    pub fn new(context: &Context) -> Self {
        let own = context.own_caches().into_iter();
        let own = own
            .map(|(resource, cache)| (ChildKind::leaf(&resource.kind), Store { resource, cache }));
        Self(Mutex::new(
            own.map(|(kind, store)| (kind, store.into())).collect(),
        ))
    }

    /// The children of our own kinds, which are always watched.
    pub fn leaves(&self, pass: &Pass) -> Inventory {
        let owner = pass.object.uid().unwrap_or_default().into();
        let mut inventory = Inventory {
            owner,
            ..Inventory::default()
        };
        for kind in LEAVES.iter().map(|leaf| ChildKind::leaf(leaf.kind)) {
            let store = self.0.lock().get(&kind).cloned();
            store
                .into_iter()
                .for_each(|store| inventory.include(pass, &kind, store));
        }
        inventory
    }

    /// The leaves that were made for a machine of this name, and have no controller.
    pub fn disowned_leaves(&self, pass: &Pass) -> Inventory {
        let mut former = self.leaves(pass);
        former.children = former.disowned(pass);
        former
    }

    /// Starts the kind's watch at the first call. `None` if the cluster has no such kind.
    pub async fn open(&self, context: &Context, kind: &ChildKind) -> Step<Option<Arc<Store>>> {
        if let Some(store) = self.0.lock().get(kind) {
            return Ok(Some(store.clone()));
        }
        let Some(resource) = discover(&context.client, kind).await? else {
            return Ok(None);
        };
        let cache = context.cache_of(&resource, Selection::Children).await?;
        let store = Arc::new(Store { resource, cache });
        self.0.lock().insert(kind.clone(), store.clone());
        Ok(Some(store))
    }

    /// Adds the children of the other kinds that the machine's status remembers.
    pub async fn add_remembered(&self, pass: &Pass, inventory: &mut Inventory) -> Step {
        let remembered = pass
            .object
            .status
            .iter()
            .flat_map(|status| &status.child_kinds);
        for kind in remembered.filter_map(|kind| kind.parse::<ChildKind>().ok()) {
            if !inventory.covers(&kind)
                && let Some(store) = self.open(&pass.context, &kind).await?
            {
                inventory.include(pass, &kind, store);
            }
        }
        Ok(())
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
            format!("{kind} is cluster-scoped, but a child must be in its machine's namespace"),
        )),
        Err(kube::Error::Discovery(_)) => Ok(None),
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        Err(error) => Err(error.into()),
    }
}

impl Store {
    pub fn api(&self, pass: &Pass) -> Api<Stored> {
        pass.context.api(&self.resource, Some(pass.namespace()))
    }

    /// Merge-patches an object, unless its name has since passed to another.
    pub async fn merge(&self, pass: &Pass, object: &Stored, mut patch: Json) -> Step<Stored> {
        patch["metadata"]["uid"] = json!(object.uid());
        let params = PatchParams {
            field_manager: Some(keys::FIELD_MANAGER.into()),
            ..Default::default()
        };
        match self
            .api(pass)
            .patch(&object.name_any(), &params, &Patch::Merge(patch))
            .await
        {
            Err(kube::Error::Api(status)) if status.is_not_found() => Err(Blocked::outdated()),
            reply => Ok(reply?),
        }
    }
}

impl Inventory {
    /// Adds the machine's children of one kind, and subscribes to them.
    pub fn include(&mut self, pass: &Pass, kind: &ChildKind, store: Arc<Store>) {
        // Through another version, the same objects would look like orphans.
        self.stores.retain(|other, _| !is_same_kind(other, kind));
        self.children.retain(|id, _| !is_same_kind(&id.kind, kind));

        let owned = Topic::OwnedBy(self.owner.clone());
        for stored in pass.find(&store.cache, owned) {
            // An owner reference counts only within the owner's namespace.
            if stored.metadata.namespace == pass.object.metadata.namespace {
                let id = ChildId {
                    kind: kind.clone(),
                    name: stored.name_any(),
                };
                self.children.insert(id, Live::new(stored));
            }
        }
        self.stores.insert(kind.clone(), store);
    }

    /// What an orphaning or a restore left of a machine of this name, among the included kinds.
    pub fn disowned(&self, pass: &Pass) -> BTreeMap<ChildId, Live> {
        let mut found = BTreeMap::new();
        for (kind, store) in &self.stores {
            for stored in pass.find(&store.cache, Topic::Disowned(pass.neighbour(pass.name()))) {
                let (kind, name) = (kind.clone(), stored.name_any());
                let is_connection = kind.is_secret() && name == connection_secret(pass.name());
                let id = ChildId { kind, name };
                if !is_connection
                    && stored.annotations().get(keys::CHILD) == Some(&id.claim(pass.name()))
                {
                    found.insert(id, Live::new(stored));
                }
            }
        }
        found
    }

    pub fn covers(&self, kind: &ChildKind) -> bool {
        self.stores.keys().any(|other| is_same_kind(other, kind))
    }

    pub fn store(&self, kind: &ChildKind) -> Step<&Store> {
        self.stores
            .get(kind)
            .map(Arc::as_ref)
            .ok_or_else(Blocked::outdated)
    }

    /// Takes the reply to a write, so that this pass and the next see its effect.
    pub fn written(&mut self, id: &ChildId, reply: Stored) {
        if let Some(store) = self.stores.get(&id.kind) {
            store.cache.written(reply.clone());
        }
        // The reply may be the first sign that the garbage collector has disowned it.
        match reply.controller_uid() == Some(&self.owner) {
            true => self.children.insert(id.clone(), Live::new(reply.into())),
            false => self.children.remove(id),
        };
    }

    /// The children of one leaf kind.
    pub fn of<'a>(&'a self, leaf: &'a str) -> impl Iterator<Item = (&'a ChildId, &'a Live)> {
        self.children.iter().filter(move |(id, _)| id.kind.is(leaf))
    }
}

fn is_same_kind(one: &ChildKind, other: &ChildKind) -> bool {
    one.kind == other.kind && one.group == other.group
}

impl Live {
    pub fn new(stored: Arc<Stored>) -> Self {
        Self {
            body: stored.decode_body().unwrap_or_default(),
            stored,
        }
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.stored.annotations().get(key).map(String::as_str)
    }

    pub fn is_boot_disk(&self) -> bool {
        self.annotation(keys::DISK) == Some("boot")
    }

    pub fn outlives_server(&self) -> bool {
        self.body["status"]["outlivesServer"] == true
    }

    pub fn is_deleted(&self) -> bool {
        self.stored.metadata.deletion_timestamp.is_some()
    }

    /// The ID in a leaf's status. It is read untyped, so that a malformed spec doesn't hide it.
    pub fn cloud_id(&self, kind: &ChildKind) -> Option<&str> {
        self.status(kind.info()?.id_field)
    }

    pub fn built(&self) -> Option<Built> {
        Built::deserialize(&self.body["status"]["built"]).ok()
    }

    /// Until a leaf has a record, its spec is the best guess.
    pub fn built_or_spec(&self, kind: &str) -> Built {
        let from_spec =
            || Built::from_spec(ChildKind::leaf(kind).create_only(), &self.body["spec"]);
        self.built().unwrap_or_else(from_spec)
    }

    /// A text in the status, such as `serverId`.
    pub fn status(&self, field: &str) -> Option<&str> {
        self.body["status"][field].as_str()
    }
}

/// Makes sure that the machine is still as this pass sees it. The caches of two kinds move
/// independently, so a child's removal can show before the deletion of the machine that caused it.
pub async fn confirm_machine(pass: &Pass) -> Step {
    let resource = ApiResource::erase::<StackitMachine>(&());
    let api = pass.context.api(&resource, Some(pass.namespace()));
    let (latest, ours) = (
        api.get_metadata_opt(pass.name()).await?,
        &pass.object.metadata,
    );
    // Deleting an object raises its generation too.
    let same = latest.is_some_and(|latest| {
        latest.metadata.uid == ours.uid && latest.metadata.generation == ours.generation
    });
    same.then_some(()).ok_or_else(Blocked::outdated)
}
