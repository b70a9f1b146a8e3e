//! Deleting a resource whose child is gone already.
//!
//! A child that is deleted by hand leaves its resource to the next. If the machine stops wanting it
//! just then, as `kubectl delete stackit --all` has it, no next child would ever come.

use serde_json::{Value as Json, json};

use crate::api::{self, Kind, Released, keys};
use crate::compose::{Child, ChildId};
use crate::machine::{Composer, Pass};
use crate::reconcile::Step;

/// Makes a child, fit only to be deleted, for each released resource that isn't `wanted`.
pub async fn reclaim(composer: &mut Composer<'_>, wanted: &[Child]) -> Step {
    let status = composer.pass.object.status();
    let disposal = status.and_then(|it| it.disposal.as_ref());
    let entries = disposal.into_iter().flat_map(|it| &it.children);
    let released =
        entries.filter_map(|(key, it)| ChildId::parse_leaf(key).zip(it.released.clone()));
    for (id, released) in released.collect::<Vec<_>>() {
        if composer.inventory.children.contains_key(&id) || wanted.iter().any(|it| it.id == id) {
            continue;
        }
        let manifest = stub(composer.pass, &id, &released);
        if let Some(refusal) = composer.create(&id, manifest).await? {
            let message = format!("{} of {id} stays in STACKIT: {refusal}", released.id);
            composer.pass.warn("Retained", message);
        }
    }
    Ok(())
}

fn stub(pass: &Pass, id: &ChildId, released: &Released) -> Json {
    let object = format!("{}/{}", pass.namespace(), id.name);
    let attempt = json!({"object": object, "uid": "", "after": released.id});
    let mut stub = json!({
        "apiVersion": format!("{}/{}", keys::GROUP, keys::VERSION),
        "kind": id.kind.kind,
        "metadata": {
            "name": id.name,
            "finalizers": [api::finalizer(&id.kind.kind)],
            "labels": {keys::MACHINE: pass.name()},
            "annotations": {
                keys::CHILD: id.claim(pass.name()),
                keys::CREATE_ATTEMPT: attempt.to_string(),
                keys::IMPORT_PENDING: "true",
            },
        },
        "spec": {"projectId": released.project_id, "region": released.region, "importId": released.id},
    });
    if let Some(credentials) = &released.credentials_ref {
        stub["spec"]["credentialsRef"] = json!(credentials);
    }
    stub
}
