//! What reaches live leaves without a render: pause, deletion policy and `retry`.
//!
//! These must work while the template is broken or gone, and during deletion. A deletion also passes
//! on `credentialsRef`, so that one which waits for a mistyped Secret can be put right.

use futures::{StreamExt, stream};
use kube::ResourceExt;
use serde_json::{Value as Json, json};

use super::inventory::{Inventory, Live};
use super::render::ChildId;
use super::{Pass, apply};
use crate::api::{ChildDisposal, DeletionPolicy, Disposal, Kind, StackitMachine, keys};
use crate::reconcile::Step;

/// Policies come from the status. `earlier` is what that held when the pass began.
pub async fn steer(pass: &mut Pass, inventory: &mut Inventory, earlier: &Disposal) -> Step {
    let mut outcome = Ok(());
    let mut patches = Vec::new();
    for (id, live) in inventory
        .children
        .iter()
        .filter(|(id, _)| id.kind.is_leaf())
    {
        let Some(patch) = patch_for(pass, id, live, earlier) else {
            continue;
        };
        match pass.memory.fights.check(id, &patch.to_string()) {
            Ok(()) => patches.push((id.clone(), live.stored.clone(), patch)),
            Err(contested) => outcome = Err(contested),
        }
    }
    let sends = patches.iter().map(|(id, object, patch)| async {
        inventory
            .store(&id.kind)?
            .merge(pass, object, patch.clone())
            .await
    });
    let sends: Vec<_> = sends.collect();
    let replies: Vec<_> = stream::iter(sends)
        .buffered(apply::CONCURRENCY)
        .collect()
        .await;
    for ((id, _, patch), reply) in patches.iter().zip(replies) {
        match reply {
            Ok(reply) => {
                pass.memory.fights.record(id, &patch.to_string());
                inventory.written(id, reply);
            }
            Err(blocked) => outcome = Err(blocked),
        }
    }
    outcome
}

/// The annotations that a child gets from its machine. An apply carries them too, to save a write.
pub fn annotations(pass: &Pass, id: &ChildId) -> Vec<(&'static str, String)> {
    let machine = &pass.object;
    let holds_data = id.kind.is("Server") || id.kind.is("Volume");
    let all = [
        (
            keys::RETRY,
            machine.annotations().get(keys::RETRY).map(String::as_str),
        ),
        (
            keys::USES_CONNECTION,
            (holds_data && pass.memory.has_connection).then_some("true"),
        ),
    ];
    let set = all.into_iter().filter(|_| id.kind.is_leaf());
    set.filter_map(|(key, value)| Some((key, value?.to_owned())))
        .collect()
}

/// Marks credentials that steering must leave alone.
pub fn mark_own_credentials(machine: &StackitMachine, id: &ChildId, desired: &mut Json) {
    if id.kind.is_leaf() && desired["spec"]["credentialsRef"] != json!(machine.spec.credentials_ref)
    {
        desired["metadata"]["annotations"][keys::OWN_CREDENTIALS] = "true".into();
    }
}

fn patch_for(pass: &Pass, id: &ChildId, live: &Live, earlier: &Disposal) -> Option<Json> {
    let (mut patch, spec) = (Json::Null, &live.body["spec"]);
    for (key, value) in annotations(pass, id) {
        if live.annotation(key) != Some(&value) {
            patch["metadata"]["annotations"][key] = value.into();
        }
    }
    let disposal = pass
        .object
        .status()
        .and_then(|status| status.disposal.as_ref());
    let entry = disposal.and_then(|disposal| disposal.children.get(&id.to_string()));
    if let Some(ChildDisposal {
        policy,
        unconfirmed,
        ..
    }) = entry.filter(|_| id.kind.is("Volume"))
    {
        let before = earlier.children.get(&id.to_string()).map(|it| it.policy);
        // A Retain that a person sets on a child that is going is their way out of a stuck deletion.
        let is_overruled = *policy == DeletionPolicy::Delete
            && (*unconfirmed || live.is_deleted() && before == Some(*policy));
        if spec["deletionPolicy"] != json!(policy) && !is_overruled {
            patch["spec"]["deletionPolicy"] = json!(policy);
        }
    }
    let credentials = json!(pass.object.spec.credentials_ref);
    let follows_machine = live.annotation(keys::OWN_CREDENTIALS).is_none();
    if (pass.is_deleted() || live.is_deleted())
        && follows_machine
        && spec["credentialsRef"] != credentials
    {
        patch["spec"]["credentialsRef"] = credentials;
    }
    // The mark tells our pause from one that a person set on the child, which we leave alone.
    let paused = pass.object.paused();
    let marked = live.annotation(keys::PAUSED_BY_OWNER).is_some();
    if paused && spec["paused"] != true || !paused && marked {
        patch["spec"]["paused"] = paused.into();
        patch["metadata"]["annotations"][keys::PAUSED_BY_OWNER] = json!(paused.then_some("true"));
    }
    Some(patch).filter(|patch| !patch.is_null())
}
