//! What reaches live children without an apply: a disk's deletion policy, `retry` and protection.
//!
//! These must work while the template is broken or gone, and during deletion. A deletion also passes
//! on `credentialsRef`, so that one which waits for a mistyped Secret can be put right.

use std::sync::Arc;

use kube::ResourceExt;
use serde_json::{Value as Json, json};

use super::intent::Intent;
use crate::api::{ChildDisposal, DeletionPolicy, Disposal, StackitMachine, keys};
use crate::compose::{self, Child, ChildId, Inventory, Live};
use crate::machine::leaves::LeafObject;
use crate::machine::{Composer, connection};
use crate::reconcile::{Step, Stored};

pub async fn propagate(composer: &mut Composer<'_>, intent: &Intent) -> Step {
    let patched = to_leaves(composer, intent).await;
    let is_protected = composer.pass.object.spec.deletion_protection == Some(true);
    if is_protected || intent.connection.is_some() {
        connection::protect(composer.pass).await?;
    }
    patched
}

pub async fn to_leaves(composer: &mut Composer<'_>, intent: &Intent) -> Step {
    let patches = patches(&composer.pass.object, &composer.inventory, intent);
    composer.patch(patches).await
}

/// For leaves that the machine may no longer own.
pub async fn to_former(composer: &mut Composer<'_>, former: &Inventory, intent: &Intent) -> Step {
    let mut patches = patches(&composer.pass.object, former, intent);
    // Nobody will hold back a replacement that the machine's latest spec no longer asks for.
    let rendered = intent.rendering.iter().flat_map(|it| &it.children);
    for (id, live) in former.of("Server") {
        let is_current = |it: &Child| it.id == *id && compose::is_applied(it, former);
        if live.body["spec"]["updatePolicy"] == "Replace" && !rendered.clone().any(is_current) {
            let patch = json!({"spec": {"updatePolicy": "InPlace"}});
            patches.push((id.clone(), live.stored.clone(), patch));
        }
    }
    composer.patch(patches).await
}

/// The annotations that each child gets from its machine. An apply carries them, to save a write.
pub fn annotations(
    machine: &StackitMachine,
    uses_connection: bool,
) -> impl Fn(&ChildId) -> Vec<(&'static str, String)> + use<> {
    let retry = machine.annotations().get(keys::RETRY).cloned();
    move |id| {
        let may_depend = uses_connection && (id.kind.is("Server") || id.kind.is("Volume"));
        let retry = retry.clone().filter(|_| id.kind.is_leaf());
        let retry = retry.map(|value| (keys::RETRY, value));
        retry
            .into_iter()
            .chain(may_depend.then(|| (keys::USES_CONNECTION, "true".into())))
            .collect()
    }
}

fn patches(
    machine: &StackitMachine,
    inventory: &Inventory,
    intent: &Intent,
) -> Vec<(ChildId, Arc<Stored>, Json)> {
    let annotations = annotations(machine, intent.uses_connection());
    let situation = intent.situation(machine, inventory);
    let leaves = inventory
        .children
        .iter()
        .filter(|(id, _)| id.kind.is_leaf());
    let patches = leaves.filter_map(|(id, live)| {
        let mut patch = Json::Null;
        for (key, value) in annotations(id) {
            if live.annotation(key) != Some(&value) {
                patch["metadata"]["annotations"][key] = value.into();
            }
        }
        if id.kind.is("Volume") {
            let wanted = situation.policy(id);
            if is_stale(live, &wanted, earlier_policy(&intent.earlier, id)) {
                patch["spec"]["deletionPolicy"] = json!(wanted.policy);
            }
        }
        let is_going = machine.metadata.deletion_timestamp.is_some() || live.is_deleted();
        let credentials = &machine.spec.credentials_ref;
        if is_going
            && live.annotation(keys::OWN_CREDENTIALS).is_none()
            && live.common().credentials_ref != *credentials
        {
            patch["spec"]["credentialsRef"] = json!(credentials);
        }
        // Release 0.1.0 copied a machine's pause onto its leaves, which now follow it by themselves.
        if live.annotation(keys::PAUSED_BY_OWNER).is_some() {
            patch["spec"]["paused"] = false.into();
            patch["metadata"]["annotations"][keys::PAUSED_BY_OWNER] = Json::Null;
        }
        (!patch.is_null()).then(|| (id.clone(), live.stored.clone(), patch))
    });
    patches.collect()
}

fn earlier_policy(earlier: &Disposal, id: &ChildId) -> Option<DeletionPolicy> {
    Some(earlier.children.get(&id.to_string())?.policy)
}

/// Whether a Volume's own copy of its policy should become the one that is `wanted`.
fn is_stale(live: &Live, wanted: &ChildDisposal, earlier: Option<DeletionPolicy>) -> bool {
    let policy = wanted.policy;
    // A Retain that a person sets on a child that is going is their way out of a stuck deletion.
    let is_overruled = wanted.unconfirmed || live.is_deleted() && earlier == Some(policy);
    live.common().deletion_policy != policy && !(policy == DeletionPolicy::Delete && is_overruled)
}
