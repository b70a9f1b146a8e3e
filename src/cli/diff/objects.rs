//! Trying the input's own objects on the API server.

use kube::api::{Patch, PatchParams};
use kube::core::Status;
use serde_json::{Value as Json, json};

use super::change::Change;
use crate::api::keys;
use crate::cli::admission::Fault;
use crate::cli::cluster::{Cluster, own_resource};
use crate::cli::input::Document;
use crate::cli::mask;
use crate::compose::{ChildId, Live};
use crate::machine::plan::Disruption;
use crate::reconcile::Stored;

/// What storing `after` would do, for an object that the input itself has.
pub fn change(
    document: &Document,
    before: Option<&Live>,
    after: &Live,
) -> anyhow::Result<Option<Change>> {
    let id = ChildId::leaf(document.kind(), document.name());
    let spec = &after.body["spec"];
    let disruption = before.and_then(|live| Disruption::of(&id, live, spec, &|_, _| None));
    Change::between(&id, before, after, disruption.as_ref())
}

/// The object as it is, if it is there, and as it would be.
///
/// The document stands for the whole spec. An apply would drop a field only in the name of the
/// manager that set it, and we can't know whether that will be kubectl, Argo CD or Flux.
pub async fn try_document(
    cluster: &Cluster,
    document: &Document,
) -> kube::Result<(Option<Live>, Live)> {
    let api = cluster.api(&own_resource(document.kind()), document.namespace());
    let before = api.get_opt(document.name()).await?;
    let patch = match &before {
        Some(live) => Patch::Json(edit(&json!(live.metadata), &document.body)),
        None => Patch::Apply(&document.body),
    };
    let params = PatchParams::apply(keys::FIELD_MANAGER)
        .dry_run()
        .validation_strict();
    let after = api.patch(document.name(), &params, &patch).await?;
    let live = |stored: Stored| Live::new(stored.into());
    Ok((before.map(live), live(after)))
}

/// Labels and annotations are only added to, since controllers set their own.
fn edit(metadata: &Json, written: &Json) -> json_patch::Patch {
    let set = |path: &[&str], value| {
        let path = jsonptr::PointerBuf::from_tokens(path.iter().copied());
        json_patch::PatchOperation::Add(json_patch::AddOperation { path, value })
    };
    let mut operations = vec![set(&["spec"], written["spec"].clone())];
    for section in ["labels", "annotations"] {
        if let Some(added) = written["metadata"].get(section) {
            let mut all = metadata[section].clone();
            json_patch::merge(&mut all, added);
            operations.push(set(&["metadata", section], all));
        }
    }
    json_patch::Patch(operations)
}

/// The causes of a refusal, without the labels that the API server puts before each.
pub fn faults(status: Status) -> Vec<Fault> {
    let causes = status.details.into_iter().flat_map(|it| it.causes);
    let mut faults: Vec<_> = causes
        .map(|cause| {
            let labels = ["Forbidden: ", "Invalid value: ", "\"object\": "];
            let message = labels
                .into_iter()
                .fold(&*cause.message, str::trim_start_matches);
            Fault::new(cause.field.replace("<nil>", ""), mask::signatures(message))
        })
        .collect();
    if faults.is_empty() {
        faults.push(Fault::new("", mask::signatures(&status.message)));
    }
    faults
}
