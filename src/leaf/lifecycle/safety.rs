//! The last check before a resource is destroyed.
//!
//! A leaf without an owner follows its `deletionPolicy`. One with an owner needs an order in that
//! owner's `status.disposal`. If the owner is being deleted and has an owner too, that one must
//! agree as well, and so on up. Caches lag, so what can't be undone is decided on uncached reads.

use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, ResourceExt, api::ObjectMeta};

use crate::{
    api::{DeletionPolicy, LeafKind, OrderAction, Reason, keys},
    leaf::owner::{self, Link, Owner, undecided},
    reconcile::{Blocked, PassView, Step},
};

/// Ends a loop of owner references. Whatever is further up counts as gone.
const MAX_OWNERS: usize = 8;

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

/// Decides on uncached reads. While it is blocked, a change of an owner wakes the object.
pub(super) async fn verdict<L: LeafKind>(pass: &PassView<L>) -> Step<Verdict> {
    let crd_going = |kind: &str| Ok(Verdict::Retain(format!("the {kind} CRD is being deleted")));
    if pass.context.crd_is_going::<L>().await? {
        return crd_going(L::INFO.kind);
    }
    let mut owners: Vec<Owner> = Vec::new();
    while owners.len() < MAX_OWNERS {
        let link = owners.last().map_or(Link::of(&pass.object), next_link);
        let Some(link) = link else { break };
        for (kind, _) in link.kinds(&pass.context) {
            if pass.context.crd_of_is_going(&kind.plural).await? {
                return crd_going(&kind.kind);
            }
        }
        let Some(owner) = link.read(pass).await? else {
            break;
        };
        owners.push(owner);
    }
    let verdict = judge(&pass.object, &owners)?;
    if let (Verdict::HandOver(_), Some(owner)) = (&verdict, owners.first()) {
        // A namespace that is being deleted takes no new object, and the owner's deletion follows.
        let namespaces = Api::<Namespace>::all(pass.context.client.clone());
        let namespace = namespaces.get_metadata(pass.namespace()).await?;
        if namespace.metadata.deletion_timestamp.is_some() {
            check_unprotected(owner)?;
            return Err(undecided(&owner.title()));
        }
    }
    Ok(verdict)
}

/// A guess from the caches, good enough to prepare a delete but not to send it.
pub(super) fn is_likely_deleted<L: LeafKind>(pass: &PassView<L>) -> bool {
    let verdict = match Link::of(&pass.object) {
        None => Some(by_policy(&pass.object)),
        Some(_) => Owner::cached(pass).and_then(|it| judge(&pass.object, &[it]).ok()),
    };
    verdict == Some(Verdict::Delete)
}

/// The next owner to ask. Only an owner that is being deleted may be acting for its own owner.
fn next_link(owner: &Owner) -> Option<Link<'_>> {
    Link::by_reference(&owner.metadata).filter(|_| owner.metadata.deletion_timestamp.is_some())
}

/// `owners` are what was found under each link's name, from the leaf upward.
fn judge<L: LeafKind>(leaf: &L, owners: &[Owner]) -> Step<Verdict> {
    let (mut link, mut key, mut child) = (Link::of(leaf), owner::key(leaf), leaf.meta());
    let mut owners = owners.iter().enumerate();
    while let Some(named) = link {
        let retain = |why| Ok(Verdict::Retain(why));
        let (height, owner) = match (owners.next(), named.reference) {
            (Some((height, owner)), _) if named.leads_to(&owner.metadata) => (height, owner),
            // An owner outlives its children, unless it was forced away or a restore changed its UID.
            (_, Some(_)) => {
                let owner = named.title();
                return retain(format!("{owner} is gone, so its wishes are unknown"));
            }
            (Some(former), None) if asks_former_owner(leaf) => former,
            (Some((_, owner)), None) => {
                return retain(format!("{} does not own it at present", owner.title()));
            }
            (None, None) => break,
        };
        if owner.spec.paused == Some(true) {
            return Err(blocks(owner, Reason::Paused, "paused"));
        }
        if height > 0 || owner.metadata.deletion_timestamp.is_some() {
            check_unprotected(owner)?;
        }
        match order(owner, &key, child, named.reference.is_none())? {
            Verdict::Delete if by_policy(leaf) == Verdict::Delete => {}
            Verdict::Delete => break,
            direct if height == 0 => return Ok(direct),
            _ => return retain(format!("{} keeps {key}", owner.title())),
        }
        (link, child) = (next_link(owner), &owner.metadata);
        key = format!("{}/{}", owner.kind, named.name);
    }
    Ok(by_policy(leaf))
}

/// Whether an owner that has lost the leaf, as in an orphaning, still says what becomes of it. That
/// finishes a prune that was under way, and keeps the leaf there for the owner to notice the loss.
fn asks_former_owner<L: LeafKind>(leaf: &L) -> bool {
    let mut references = leaf.owner_references().iter();
    leaf.labels().contains_key(keys::MACHINE) && references.all(|it| it.controller != Some(true))
}

/// Blocked until the owner has an order for this child's UID, and not just for its name. An order
/// from before an orphaning doesn't count after it.
fn order(owner: &Owner, key: &str, child: &ObjectMeta, disowned: bool) -> Step<Verdict> {
    let entry = owner.entry(key)?;
    let order = entry.order.as_ref();
    let order = order.filter(|it| Some(&it.uid) == child.uid.as_ref() && it.disowned == disowned);
    let order = order.ok_or_else(|| undecided(&owner.title()))?;
    let because = order.because.clone().unwrap_or_default();
    Ok(match order.action {
        OrderAction::Delete => Verdict::Delete,
        OrderAction::Retain => Verdict::Retain(because),
        OrderAction::Detach => Verdict::Detach(because),
        OrderAction::HandOver => Verdict::HandOver(entry.released.clone().map(|it| it.id)),
    })
}

fn check_unprotected(owner: &Owner) -> Step {
    let reason = Reason::DeletionProtected;
    match owner.spec.deletion_protection {
        Some(true) => Err(blocks(owner, reason, "deletionProtection")),
        _ => Ok(()),
    }
}

fn blocks(owner: &Owner, reason: Reason, field: &str) -> Blocked {
    let owner = owner.title();
    let message = format!("{owner} blocks deletion: set its spec.{field} to false");
    Blocked::stalled(reason, message)
}

fn by_policy<L: LeafKind>(leaf: &L) -> Verdict {
    match leaf.common().deletion_policy {
        DeletionPolicy::Delete => Verdict::Delete,
        DeletionPolicy::Retain => Verdict::Retain("its deletion policy is Retain".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        api::{Volume, keys::GROUP},
        leaf::testing::merged,
    };

    /// Each object's name is also its UID.
    fn owned(name: &str, kind: &str, owner: &str) -> String {
        format!(
            "metadata: {{name: {name}, uid: {name}, generation: 1, deletionTimestamp: '2027-01-01T00:00:00Z', \
             ownerReferences: [{{apiVersion: {GROUP}/v1, kind: {kind}, name: {owner}, uid: {owner}, controller: true}}]}}"
        )
    }

    fn orders(kind: &str, uid: &str, action: &str) -> String {
        let order = format!("{{policy: Delete, order: {{uid: {uid}, action: {action}}}}}");
        format!("status: {{disposal: {{generation: 1, children: {{{kind}: {order}}}}}}}")
    }

    #[test]
    #[rustfmt::skip]
    fn a_destroy_takes_the_order_of_every_owner_that_caused_it() {
        let leaf: Volume = merged(&[&owned("v", "StackitMachine", "m"), "spec: {projectId: p}"]);
        let stays = "metadata: {deletionTimestamp: null}";
        let protected = "spec: {deletionProtection: true}";
        for (machine, set, expected) in [
            ("", Some(""), "Delete"),
            (stays, None, "Delete"),
            (&format!("{stays}, {protected}"), None, "Delete"),
            ("metadata: {ownerReferences: null}", None, "Delete"),
            (protected, Some(""), "machine m blocks"),
            ("metadata: {generation: 2}", Some(""), "until machine m says"),
            ("metadata: {uid: other}", Some(""), "machine m is gone"),
            (&orders("Volume/v", "v", "Detach"), None, "Detach"),
            ("", None, "set s is gone"),
            ("", Some("metadata: {uid: other}"), "set s is gone"),
            ("", Some("spec: {paused: true}"), "set s blocks"),
            ("", Some(protected), "set s blocks"),
            ("", Some("metadata: {generation: 2}"), "until set s says"),
            ("", Some(&orders("StackitMachine/m", "other", "Delete")), "until set s says"),
            ("", Some(&orders("StackitMachine/m", "m", "HandOver")), "Retain(\"set s keeps"),
            ("", Some(&owned("s", "Fleet", "f")), "fleet f is gone"),
        ] {
            let deletes = [orders("Volume/v", "v", "Delete"), orders("StackitMachine/m", "m", "Delete")];
            let top = "kind: Set, spec: {}, metadata: {name: s, uid: s, generation: 1}";
            let mut owners = vec![merged(&["kind: StackitMachine, spec: {}", &owned("m", "Set", "s"), &deletes[0], machine])];
            owners.extend(set.map(|set| merged::<Owner>(&[top, &deletes[1], set])));
            let shown = judge(&leaf, &owners).map_or_else(|it| it.message, |it| format!("{it:?}"));
            assert!(shown.contains(expected), "{machine} under {set:?}: {shown}");
        }
    }
}
