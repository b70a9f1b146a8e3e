//! Whose word it takes to destroy a resource, and the last check of that word.
//!
//! A leaf on its own follows its `deletionPolicy`. A machine's leaf follows the order in the
//! machine's status, and only one that was given for the latest spec and template. Caches lag, so
//! whatever can't be undone is decided on uncached reads.

use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, ResourceExt};

use super::LeafPass;
use crate::{
    api::{
        ChildDisposal, DeletionPolicy, Disposal, Kind, MachineTemplate, OrderAction, Reason,
        StackitMachine, TemplateVersion, keys,
    },
    leaf::kind::Leaf,
    reconcile::{Blocked, Step, Topic},
};

/// What to do with the resource of a deleted object.
#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Delete,
    /// For this reason.
    Retain(String),
    /// Take it off its server, then retain it for this reason.
    Detach(String),
    /// Leave it for the next object of this name, which will be told this ID.
    HandOver(Option<String>),
}

/// A leaf's machine, and the template that this names.
struct Owner {
    machine: StackitMachine,
    template: Option<TemplateVersion>,
}

/// Decides on uncached reads. While it is blocked, a change of the machine wakes the object.
pub(super) async fn verdict<L: Leaf>(pass: &LeafPass<L>) -> Step<Verdict> {
    let retain = |why: String| Ok(Verdict::Retain(why));
    if pass.context.crd_is_going::<L>().await? {
        return retain(format!("the {} CRD is being deleted", L::INFO.kind));
    }
    let Some(name) = machine_name(pass) else {
        return Ok(own_verdict(&pass.object));
    };
    if pass.context.crd_is_going::<StackitMachine>().await? {
        return retain("the StackitMachine CRD is being deleted".into());
    }
    let owner = match (read_owner(pass, name).await?, owner_uid(pass)) {
        (Some(owner), Some(uid)) if owner.machine.metadata.uid.as_deref() == Some(uid) => owner,
        // A machine outlives its children, unless it was forced away or a restore changed its UID.
        (_, Some(_)) => {
            return retain(format!("machine {name} is gone, so its wishes are unknown"));
        }
        (Some(_), None) => return retain(format!("machine {name} does not own it at present")),
        (None, None) => return Ok(own_verdict(&pass.object)),
    };
    let verdict = owner.verdict(&pass.object)?;
    if let Verdict::HandOver(_) = verdict {
        // No successor can be made there, and the machine's own deletion is about to follow.
        let namespaces = Api::<Namespace>::all(pass.context.client.clone());
        let namespace = namespaces.get_metadata(pass.namespace()).await?;
        if namespace.metadata.deletion_timestamp.is_some() {
            owner.check_unprotected()?;
            return Err(owner.undecided());
        }
    }
    Ok(verdict)
}

/// From the caches. It only says that a deletion is worth preparing.
pub(super) fn is_likely_deleted<L: Leaf>(pass: &LeafPass<L>) -> bool {
    let verdict = match machine_name(pass) {
        None => Some(own_verdict(&pass.object)),
        Some(_) => cached_machine(pass).and_then(|machine| {
            let template = machine.status.as_ref()?.disposal.as_ref()?.template.clone();
            Owner { machine, template }.verdict(&pass.object).ok()
        }),
    };
    verdict == Some(Verdict::Delete)
}

/// Blocks unless the Server's spec is the one that its machine asks for right now.
pub async fn check_may_replace<L: Leaf>(pass: &LeafPass<L>) -> Step {
    let Some(name) = machine_name(pass) else {
        return Ok(());
    };
    let owner = match read_owner(pass, name).await? {
        Some(owner) => owner,
        None if owner_uid(pass).is_none() => return Ok(()),
        None => return Err(waiting_for(name)),
    };
    let applied = owner.word(&pass.object)?.applied_generation;
    match applied == pass.object.meta().generation {
        true => Ok(()),
        false => Err(owner.undecided()),
    }
}

/// What the machine last recorded about this object. A change of that wakes nobody.
pub fn last_word<L: Leaf>(pass: &LeafPass<L>) -> Option<ChildDisposal> {
    let mut children = cached_machine(pass)?.status?.disposal?.children;
    children.remove(&key(&pass.object))
}

/// What the machine asks at its latest generation. The object wakes when that changes.
pub fn disposal<L: Leaf>(pass: &LeafPass<L>, name: &str) -> Step<Disposal> {
    let machine = pass.get::<StackitMachine>(name)?;
    let current = machine.and_then(|machine| {
        let disposal = machine.status?.disposal;
        disposal.filter(|it| Some(it.generation) == machine.metadata.generation)
    });
    current.ok_or_else(|| waiting_for(name))
}

/// From the cache, so that a pause takes hold before the machine has passed it on.
pub(super) fn owner_is_paused<L: Leaf>(pass: &LeafPass<L>) -> bool {
    let is_paused = |machine: Option<StackitMachine>| machine.is_some_and(|m| m.paused());
    // Subscribing only to a paused machine spares the children a pass for each of its reports.
    is_paused(cached_machine(pass))
        && machine_name(pass).is_some_and(|name| pass.get(name).is_ok_and(is_paused))
}

/// The machine that the object was made for, though an orphaning or a restore may have cut the tie.
pub fn machine_name<L: Leaf>(pass: &LeafPass<L>) -> Option<&str> {
    let mut owners = pass.object.owner_references().iter();
    let owner = owners.find(|owner| keys::is_machine(owner));
    let claim = pass.object.annotations().get(keys::CHILD);
    let claimant =
        claim.and_then(|claim| claim.strip_suffix(&key(&pass.object))?.strip_suffix('/'));
    owner.map(|owner| owner.name.as_str()).or(claimant)
}

pub fn owner_uid<L: Leaf>(pass: &LeafPass<L>) -> Option<&str> {
    let mut owners = pass.object.owner_references().iter();
    Some(&owners.find(|owner| keys::is_machine(owner))?.uid)
}

fn cached_machine<L: Leaf>(pass: &LeafPass<L>) -> Option<StackitMachine> {
    let (uid, name) = owner_uid(pass).zip(machine_name(pass))?;
    let cache = pass.context.cache::<StackitMachine>();
    let stored = cache.get(&pass.neighbour(name))?;
    let is_owner = stored.metadata.uid.as_deref() == Some(uid);
    is_owner.then(|| stored.decode().ok()).flatten()
}

async fn read_owner<L: Leaf>(pass: &LeafPass<L>, name: &str) -> Step<Option<Owner>> {
    let cache = pass.context.cache::<StackitMachine>();
    cache.subscribe(Topic::Named(pass.neighbour(name)), &pass.waker);
    let client = &pass.context.client;
    let machines = Api::<StackitMachine>::namespaced(client.clone(), pass.namespace());
    // A mere annotation can hold any text, and only a name may go into the URL.
    if !crate::api::is_object_name(name) {
        return Ok(None);
    }
    let Some(machine) = machines.get_opt(name).await? else {
        return Ok(None);
    };
    let mut template = None;
    if let Some(named) = &machine.spec.template {
        let templates = Api::<MachineTemplate>::all(client.clone());
        let found = templates.get_metadata_opt(&named.name).await?;
        template = found.map(|found| TemplateVersion::of(&found.metadata));
    }
    Ok(Some(Owner { machine, template }))
}

impl Owner {
    fn verdict<L: Leaf>(&self, leaf: &L) -> Step<Verdict> {
        if self.machine.paused() {
            return Err(self.blocks(Reason::Paused, "paused"));
        }
        if self.machine.metadata.deletion_timestamp.is_some() {
            self.check_unprotected()?;
        }
        let word = self.word(leaf)?;
        let order = word.order.as_ref();
        let order = order.filter(|order| Some(&order.uid) == leaf.meta().uid.as_ref());
        let order = order.ok_or_else(|| self.undecided())?;
        let because = order.because.clone().unwrap_or_default();
        Ok(match order.action {
            OrderAction::Delete => own_verdict(leaf),
            OrderAction::Retain => Verdict::Retain(because),
            OrderAction::Detach => Verdict::Detach(because),
            OrderAction::HandOver => {
                Verdict::HandOver(word.released.as_ref().map(|it| it.id.clone()))
            }
        })
    }

    fn word<L: Leaf>(&self, leaf: &L) -> Step<&ChildDisposal> {
        let status = self.machine.status.as_ref();
        let current = status.and_then(|it| it.disposal.as_ref()).filter(|it| {
            Some(it.generation) == self.machine.metadata.generation && it.template == self.template
        });
        let word = current.and_then(|disposal| disposal.children.get(&key(leaf)));
        word.ok_or_else(|| self.undecided())
    }

    fn check_unprotected(&self) -> Step {
        match self.machine.spec.deletion_protection {
            Some(true) => Err(self.blocks(Reason::DeletionProtected, "deletionProtection")),
            _ => Ok(()),
        }
    }

    fn blocks(&self, reason: Reason, field: &str) -> Blocked {
        let name = self.machine.name_any();
        let message = format!("machine {name} blocks deletion: set its spec.{field} to false");
        Blocked::stalled(reason, message)
    }

    fn undecided(&self) -> Blocked {
        waiting_for(&self.machine.name_any())
    }
}

fn waiting_for(machine: &str) -> Blocked {
    let message = format!("waiting until machine {machine} says what becomes of the resource");
    Blocked::waiting(Reason::WaitingForReference, message)
}

fn own_verdict<L: Leaf>(leaf: &L) -> Verdict {
    match leaf.common().deletion_policy {
        DeletionPolicy::Delete => Verdict::Delete,
        DeletionPolicy::Retain => Verdict::Retain("its deletion policy is Retain".into()),
    }
}

fn key<L: Leaf>(leaf: &L) -> String {
    format!("{}/{}", L::INFO.kind, leaf.name_any())
}
