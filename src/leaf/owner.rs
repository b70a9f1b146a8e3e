//! The objects of our API group that own others, read without knowing their kinds.
//!
//! An owner says in `status.disposal` what becomes of each child's resource. That counts only if it
//! was written for the owner's latest spec and template.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::{
    Api, Resource, ResourceExt,
    api::{ApiResource, ObjectMeta},
};
use serde::Deserialize;

use crate::{
    api::{
        self, ChildDisposal, Disposal, LeafInfo, LeafKind, MachineTemplate, ObjectRef,
        TemplateVersion, keys,
    },
    reconcile::{Blocked, Cache, Context, PassView, Step, Stored, Topic},
};

/// How an object names its owner. After an orphaning delete or a restore, only the name is left.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub name: &'a str,
    pub reference: Option<&'a OwnerReference>,
}

impl<'a> Link<'a> {
    /// From the owner references, preferring the controller.
    pub fn by_reference(child: &'a ObjectMeta) -> Option<Self> {
        let owners = child.owner_references.iter().flatten();
        let ours = owners.filter(|it| {
            it.api_version.split('/').next() == Some(keys::GROUP) && can_own(&it.kind)
        });
        let owner = ours.min_by_key(|it| it.controller != Some(true))?;
        let (name, reference) = (owner.name.as_str(), Some(owner));
        Some(Self { name, reference })
    }

    /// From the owner references, or else from the annotation that says whom the leaf was made for.
    pub fn of<L: LeafKind>(leaf: &'a L) -> Option<Self> {
        Self::by_reference(leaf.meta()).or_else(|| {
            let (made_for, reference) = (leaf.annotations().get(keys::CHILD)?, None);
            let name = made_for.strip_suffix(&key(leaf))?.strip_suffix('/')?;
            Some(Self { name, reference })
        })
    }

    pub fn leads_to(self, owner: &ObjectMeta) -> bool {
        self.reference
            .is_some_and(|it| Some(&it.uid) == owner.uid.as_ref())
    }

    /// The kinds that the owner may be of.
    pub fn kinds(self, context: &Context) -> Vec<(ApiResource, Arc<Cache>)> {
        let mut kinds = context.own_caches();
        kinds.retain(|(it, _)| {
            can_own(&it.kind) && self.reference.is_none_or(|owner| owner.kind == it.kind)
        });
        kinds
    }

    /// Such as `machine web`.
    pub fn title(self) -> String {
        title(self.reference.map_or("owner", |it| &it.kind), self.name)
    }

    /// Reads the object of that name uncached, whatever its UID. The leaf wakes when it changes.
    pub async fn read<L: LeafKind>(self, pass: &PassView<L>) -> Step<Option<Owner>> {
        // A mere annotation can hold any text, and only a name may go into the URL.
        if !api::is_object_name(self.name) {
            return Ok(None);
        }
        for (kind, cache) in self.kinds(&pass.context) {
            cache.subscribe(Topic::Named(pass.neighbour(self.name)), &pass.waker);
            let owners = pass.context.api(&kind, Some(pass.namespace()));
            let Some(stored) = owners.get_opt(self.name).await? else {
                continue;
            };
            let mut owner = Owner::decode(&kind, &stored)?;
            if let Some(named) = &owner.spec.template {
                let templates = Api::<MachineTemplate>::all(pass.context.client.clone());
                let found = templates.get_metadata_opt(&named.name).await?;
                owner.template = found.map(|found| TemplateVersion::of(&found.metadata));
            }
            return Ok(Some(owner));
        }
        Ok(None)
    }
}

#[derive(Deserialize)]
pub struct Owner {
    #[serde(default)]
    pub kind: String,
    pub metadata: ObjectMeta,
    pub spec: Spec,
    #[serde(default)]
    status: Status,
    /// The latest version of the template that the spec names.
    #[serde(skip)]
    template: Option<TemplateVersion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    pub paused: Option<bool>,
    pub deletion_protection: Option<bool>,
    template: Option<ObjectRef>,
}

#[derive(Default, Deserialize)]
struct Status {
    disposal: Option<Disposal>,
}

impl Owner {
    fn decode(kind: &ApiResource, stored: &Stored) -> serde_json::Result<Self> {
        let mut owner: Self = stored.decode_body()?;
        (owner.kind, owner.metadata) = (kind.kind.clone(), stored.metadata.clone());
        Ok(owner)
    }

    /// The owner in the cache, on the assumption that its template hasn't changed.
    pub fn cached<L: LeafKind>(pass: &PassView<L>) -> Option<Self> {
        let link = Link::by_reference(pass.object.meta())?;
        let (kind, cache) = link.kinds(&pass.context).pop()?;
        let stored = cache.get(&pass.neighbour(link.name));
        let stored = stored.filter(|it| link.leads_to(&it.metadata))?;
        let mut owner = Self::decode(&kind, &stored).ok()?;
        let disposal = owner.status.disposal.as_ref();
        owner.template = disposal.and_then(|it| it.template.clone());
        Some(owner)
    }

    /// Like [`Owner::cached`], and the object wakes when the owner changes.
    pub fn watched<L: LeafKind>(pass: &PassView<L>) -> Option<Self> {
        let link = Link::by_reference(pass.object.meta())?;
        let (_, cache) = link.kinds(&pass.context).pop()?;
        cache.subscribe(Topic::Named(pass.neighbour(link.name)), &pass.waker);
        Self::cached(pass)
    }

    /// The owner's `status.disposal`. Blocked until that is for the latest spec and template.
    pub fn disposal(&self) -> Step<&Disposal> {
        let is_current = |it: &&Disposal| {
            Some(it.generation) == self.metadata.generation && it.template == self.template
        };
        let current = self.status.disposal.as_ref().filter(is_current);
        current.ok_or_else(|| undecided(&self.title()))
    }

    /// The disposal of one child, by its `Kind/name`.
    pub fn entry(&self, key: &str) -> Step<&ChildDisposal> {
        let entry = self.disposal()?.children.get(key);
        entry.ok_or_else(|| undecided(&self.title()))
    }

    pub fn title(&self) -> String {
        let name = self.metadata.name.as_deref().unwrap_or_default();
        title(&self.kind, name)
    }
}

/// This object's entry in its owner's `status.disposal`, even if outdated. It sets up no watch.
pub fn cached_entry<L: LeafKind>(pass: &PassView<L>) -> Option<ChildDisposal> {
    let mut children = Owner::cached(pass)?.status.disposal?.children;
    children.remove(&key(&pass.object))
}

/// Whether the object's owner has or will make the leaf of this `Kind/name`. The object wakes when
/// the owner changes.
pub fn renders<L: LeafKind>(pass: &PassView<L>, key: &str) -> bool {
    let disposal = Owner::watched(pass).and_then(|owner| owner.status.disposal);
    disposal.is_some_and(|it| it.children.contains_key(key))
}

/// Blocks if the owner has gone. The garbage collector is about to delete the object then, and
/// nobody could order the deletion of a resource that it made.
pub fn check_not_gone<L: LeafKind>(pass: &PassView<L>) -> Step {
    let link = Link::by_reference(pass.object.meta());
    let link = link.filter(|link| !link.kinds(&pass.context).is_empty());
    match link.filter(|_| Owner::cached(pass).is_none() && Owner::watched(pass).is_none()) {
        None => Ok(()),
        Some(link) => {
            let message = format!("{} is gone, so nothing is made for it", link.title());
            Err(Blocked::waiting_for_reference(message))
        }
    }
}

/// Whether the object's owner is paused. The object wakes when that changes.
pub fn is_paused<L: LeafKind>(pass: &PassView<L>) -> bool {
    Link::by_reference(pass.object.meta()).is_some_and(|link| {
        link.kinds(&pass.context).iter().any(|(_, cache)| {
            let paused = pass.find(cache, Topic::Paused(pass.neighbour(link.name)));
            paused.iter().any(|owner| link.leads_to(&owner.metadata))
        })
    })
}

/// Blocks unless the leaf's spec is the one that its owner asks for right now. Read uncached.
pub async fn check_may_replace<L: LeafKind>(pass: &PassView<L>) -> Step {
    let Some(link) = Link::of(&pass.object) else {
        return Ok(());
    };
    let owner = match link.read(pass).await? {
        Some(owner) => owner,
        None if link.reference.is_none() => return Ok(()),
        None => return Err(undecided(&link.title())),
    };
    match owner.entry(&key(&pass.object))?.applied_generation == pass.object.meta().generation {
        true => Ok(()),
        false => Err(undecided(&owner.title())),
    }
}

pub fn undecided(owner: &str) -> Blocked {
    Blocked::waiting_for_reference(format!(
        "waiting until {owner} says what becomes of the resource"
    ))
}

pub fn key<L: LeafKind>(leaf: &L) -> String {
    format!("{}/{}", L::INFO.kind, leaf.name_any())
}

fn can_own(kind: &str) -> bool {
    LeafInfo::of(kind).is_none() && kind != MachineTemplate::kind(&())
}

fn title(kind: &str, name: &str) -> String {
    let noun = kind.trim_start_matches("Stackit").to_lowercase();
    format!("{noun} {name}")
}
