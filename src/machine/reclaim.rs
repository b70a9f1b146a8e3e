//! Deleting a resource whose child is gone already.
//!
//! A child that is deleted by hand leaves its resource to the next. If the machine stops wanting it
//! just then, as `kubectl delete stackit --all` has it, no next child would ever come.

use kube::api::{Patch, PatchParams};
use serde_json::json;

use super::inventory::Inventory;
use super::render::{Child, ChildId};
use super::{Pass, adopt};
use crate::api::{self, Disposal, Released, keys};
use crate::reconcile::Step;

/// Makes a child, fit only to be deleted, for each released resource that isn't `wanted`.
pub async fn reclaim(
    pass: &mut Pass,
    inventory: &mut Inventory,
    disposal: &Disposal,
    wanted: &[Child],
) -> Step {
    for (key, entry) in &disposal.children {
        let Some((id, released)) = ChildId::parse_leaf(key).zip(entry.released.as_ref()) else {
            continue;
        };
        if inventory.children.contains_key(&id) || wanted.iter().any(|child| child.id == id) {
            continue;
        }
        let manifest = Patch::Apply(stub(pass, &id, released));
        let api = inventory.store(&id.kind)?.api(pass);
        match api
            .patch(
                &id.name,
                &PatchParams::apply(keys::FIELD_MANAGER),
                &manifest,
            )
            .await
        {
            Ok(reply) => inventory.written(&id, reply),
            // The namespace is being deleted, or the name has passed to a stranger.
            Err(kube::Error::Api(status)) if matches!(status.code, 403 | 409) => {
                let message = format!(
                    "{} of {id} stays in STACKIT: {}",
                    released.id, status.message
                );
                pass.warn("Retained", message);
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

fn stub(pass: &Pass, id: &ChildId, released: &Released) -> serde_json::Value {
    let attempt = json!({
        "object": format!("{}/{}", pass.namespace(), id.name), "uid": "", "after": released.id,
    });
    let mut stub = json!({
        "apiVersion": format!("{}/{}", keys::GROUP, keys::VERSION),
        "kind": id.kind.kind,
        "metadata": {
            "name": id.name,
            "resourceVersion": super::apply::CREATE_ONLY,
            "ownerReferences": [adopt::owner_reference(pass)],
            "finalizers": [api::finalizer(&id.kind.kind)],
            "labels": {keys::MACHINE: pass.name()},
            "annotations": {
                keys::CHILD: id.claim(pass.name()),
                keys::CREATE_ATTEMPT: attempt.to_string(),
                keys::IMPORT_PENDING: "true",
            },
        },
        "spec": {
            "projectId": released.project_id,
            "region": released.region,
            "importId": released.id,
        },
    });
    if let Some(credentials) = &released.credentials_ref {
        stub["spec"]["credentialsRef"] = json!(credentials);
    }
    stub
}
