//! Server-side apply of the children that differ.

use futures::{StreamExt, stream};
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::{Value as Json, json};

use super::inventory::{self, Inventory, Live};
use super::render::{Child, ChildId};
use super::{Pass, adopt, readiness, steer};
use crate::api::{self, Reason, keys};
use crate::reconcile::{Blocked, Step, Stored};

/// Writes in flight for one machine.
pub const CONCURRENCY: usize = 8;

/// No object has this resource version. An apply that demands it can create, and nothing else.
pub const CREATE_ONLY: &str = "1";

/// Each wave refers to names of earlier ones, so it goes only once those are surely ours.
const WAVES: [&str; 3] = ["Volume", "Server", "PublicIp"];

struct Write<'a> {
    id: &'a ChildId,
    desired: Json,
    digest: String,
}

/// Applies every child that is due and differs. `confirmed` says that this pass has already
/// checked the machine against the API server.
pub async fn apply(
    pass: &mut Pass,
    inventory: &mut Inventory,
    children: &[Child],
    confirmed: bool,
) -> Step {
    let due = children.iter().filter(|child| is_due(child, inventory));
    let mut writes: Vec<_> = due
        .filter_map(|child| difference(pass, inventory, child))
        .collect();
    let mut held = Ok(());
    writes.retain(
        |write| match pass.memory.fights.check(write.id, &write.digest) {
            Ok(()) => true,
            Err(blocked) => {
                held = Err(blocked);
                false
            }
        },
    );
    if !writes.is_empty() && !confirmed {
        inventory::confirm_machine(pass).await?;
    }

    let wave = |write: &Write| WAVES.iter().position(|kind| write.id.kind.is(kind));
    writes.sort_by_key(wave);
    for writes in writes.chunk_by(|one, other| wave(one) == wave(other)) {
        let sends: Vec<_> = writes
            .iter()
            .map(|write| send(pass, inventory, write))
            .collect();
        let replies: Vec<_> = stream::iter(sends).buffered(CONCURRENCY).collect().await;
        let mut outcome = Ok(());
        for (write, reply) in writes.iter().zip(replies) {
            match reply {
                Ok(reply) => take_reply(pass, inventory, write, reply),
                Err(blocked) => {
                    pass.memory.unconfirmed.insert(write.id.clone());
                    outcome = outcome.and(Err(blocked));
                }
            }
        }
        outcome?;
    }
    held
}

/// Whether no child differs from what is live.
pub fn is_in_step(pass: &Pass, inventory: &Inventory, children: &[Child]) -> bool {
    children
        .iter()
        .all(|child| difference(pass, inventory, child).is_none())
}

fn is_due(child: &Child, inventory: &Inventory) -> bool {
    child.deferred.is_none()
        && match inventory.children.get(&child.id) {
            Some(live) => !live.is_deleted(),
            None => unready_dependency(child, inventory).is_none(),
        }
}

pub fn unready_dependency<'a>(child: &'a Child, inventory: &Inventory) -> Option<&'a ChildId> {
    child
        .depends_on
        .iter()
        .find(|id| !readiness::is_ready(id, inventory))
}

/// The digest in the annotation shows a field that we dropped, and the comparison shows one that
/// somebody else changed.
fn difference<'a>(pass: &Pass, inventory: &Inventory, child: &'a Child) -> Option<Write<'a>> {
    let mut desired = child.stored_form();
    let live = inventory.children.get(&child.id);
    steer::mark_own_credentials(&pass.object, &child.id, &mut desired);
    let digest = api::digest(&desired);
    let in_step = live.is_some_and(|live| {
        let seen = our_part(&child.id, live, &desired);
        let normalised = || pass.memory.normalised.get(&child.id) == Some(&api::digest(&seen));
        live.annotation(keys::APPLIED) == Some(&digest) && (seen == desired || normalised())
    });
    (!in_step).then_some(Write {
        id: &child.id,
        desired,
        digest,
    })
}

async fn send(pass: &Pass, inventory: &Inventory, write: &Write<'_>) -> Step<Stored> {
    let mut manifest = write.desired.clone();
    let metadata = &mut manifest["metadata"];
    metadata["ownerReferences"] = json!([adopt::owner_reference(pass)]);
    metadata["annotations"][keys::APPLIED] = write.digest.as_str().into();
    for (key, value) in steer::annotations(pass, write.id) {
        metadata["annotations"][key] = value.into();
    }
    match inventory.children.get(write.id) {
        Some(live) => metadata["uid"] = json!(live.stored.uid()),
        None => metadata["resourceVersion"] = CREATE_ONLY.into(),
    }
    let api = inventory.store(&write.id.kind)?.api(pass);
    let params = PatchParams::apply(keys::FIELD_MANAGER).force();
    let reply = api
        .patch(&write.id.name, &params, &Patch::Apply(manifest))
        .await;
    reply.map_err(|error| explain(write.id, error))
}

fn take_reply(pass: &mut Pass, inventory: &mut Inventory, write: &Write, reply: Stored) {
    inventory.written(write.id, reply);
    let memory = &mut pass.memory;
    memory.fights.record(write.id, &write.digest);
    memory.unconfirmed.remove(write.id);
    // The API server may store another spelling, such as `500m` for `0.5`. That is no difference.
    let seen = inventory
        .children
        .get(write.id)
        .map(|live| our_part(write.id, live, &write.desired));
    match seen.filter(|seen| *seen != write.desired) {
        Some(seen) => memory
            .normalised
            .insert(write.id.clone(), api::digest(&seen)),
        None => memory.normalised.remove(write.id),
    };
}

pub fn explain(id: &ChildId, error: kube::Error) -> Blocked {
    let kube::Error::Api(status) = &error else {
        return error.into();
    };
    // A body that doesn't fit the kind's schema is answered with a 500.
    let invalid = matches!(status.code, 400 | 413 | 422)
        || status
            .message
            .starts_with("failed to create typed patch object");
    if invalid && id.kind.is_secret() {
        // The message may quote the content.
        let causes = status.details.iter().flat_map(|details| &details.causes);
        let fields: String = causes.map(|cause| format!(", {}", cause.field)).collect();
        Blocked::stalled(
            Reason::ApplyFailed,
            format!("{id} was refused as invalid{fields}"),
        )
    } else if invalid {
        Blocked::stalled(
            Reason::ApplyFailed,
            format!("{id} was refused: {}", status.message),
        )
    } else if status.code == 403 {
        Blocked::failed(
            Reason::ApplyFailed,
            format!("{id} was refused: {}", status.message),
        )
    } else {
        error.into()
    }
}

/// The live object, cut down to the fields that `desired` has.
fn our_part(id: &ChildId, live: &Live, desired: &Json) -> Json {
    let mut part = project(&live.body, desired, !id.kind.is_leaf());
    part["metadata"] = project(&json!(live.stored.metadata), &desired["metadata"], false);
    // The items of a list of one of Kubernetes' own kinds come without these.
    for field in ["apiVersion", "kind"] {
        part[field] = desired[field].clone();
    }
    part
}

/// Kubernetes' own kinds leave out what is empty, false or zero. Custom resources keep it.
fn project(live: &Json, desired: &Json, omits_empty: bool) -> Json {
    match (live, desired) {
        (Json::Object(_), Json::Object(fields)) => fields
            .iter()
            .map(|(key, wanted)| (key.clone(), project(&live[key], wanted, omits_empty)))
            .collect(),
        (Json::Array(items), Json::Array(wanted)) if items.len() == wanted.len() => items
            .iter()
            .zip(wanted)
            .map(|(item, wanted)| project(item, wanted, omits_empty))
            .collect(),
        (Json::Null, _) if omits_empty && is_empty(desired) => desired.clone(),
        _ => live.clone(),
    }
}

fn is_empty(value: &Json) -> bool {
    [json!(false), json!(0), json!(""), json!([]), json!({})].contains(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_fields_that_we_set_are_compared() {
        let desired = json!({"ports": [{"port": 1}], "on": false});
        let defaulted = json!({"ports": [{"port": 1, "protocol": "TCP"}], "theirs": 1});
        assert_eq!(project(&defaulted, &desired, true), desired);
        assert_ne!(project(&defaulted, &desired, false), desired);

        for changed in [
            json!([{"port": 2}]),
            json!([{"port": 1}, {"port": 2}]),
            Json::Null,
        ] {
            assert_ne!(
                project(&json!({ "ports": changed }), &desired, true),
                desired
            );
        }
    }
}
