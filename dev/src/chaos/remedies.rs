//! What a person does about a machine that can't go on by itself.

use anyhow::Result;
use serde_json::{Value, json};

use super::edits::patched;
use super::{imports, networking};
use crate::harness::{Collection, Json};
use crate::trial::{Estate, NO_SUCH_TYPE, Trial, imported_server};

/// Lifts a pause, and the protection of a machine that is deleted.
pub(super) async fn lift(trial: &Trial, machine: &Value) -> Result<()> {
    let (name, spec) = (machine.name(), &machine["spec"]);
    if spec["paused"] == true {
        trial.unset(name, "paused").await?;
    }
    if spec["deletionProtection"] == true && machine.is_deleted() {
        trial.unset(name, "deletionProtection").await?;
    }
    Ok(())
}

/// The remedies that leave the spec as it is.
pub(super) async fn tidy(trial: &Trial, machine: &Value) -> Result<()> {
    allow_new_secrets(trial, machine).await?;
    if !machine.is("Stalled") {
        return Ok(());
    }
    let (sim, estate) = (&trial.world.sim, Estate::of(&trial.world.sim));
    let mut volumes = trial.world.objects.list("Volume").await?;
    volumes.retain(|it| it.name().starts_with(machine.name()) && !it.is_deleted());
    for volume in volumes {
        if volume.reason() == "Lost" && sim.get(Collection::Volume, volume.cloud_id()).is_none() {
            trial.delete_child(&volume).await?;
        }
        // An import has left two disks of one name, and only a person can choose.
        let disks = estate.named(Collection::Volume, volume.name());
        if volume.reason() == "Conflict" && volume.cloud_id().is_empty() && disks.len() > 1 {
            let delete = |id| sim.try_perform("delete_volume", &[id], Value::Null).is_ok();
            let is_calm = disks.iter().all(|it| it.document["status"] != "DELETING");
            if is_calm && let Some(disk) = disks.iter().find(|it| delete(it.id())) {
                trial.note(format!("user: delete disk {} by hand", disk.id()));
            }
        }
    }
    Ok(())
}

/// The spec with its mistakes corrected. Only a stall makes a person look for them.
pub(super) fn corrected(trial: &Trial, machine: &Value) -> Value {
    let mut spec = networking::correct_rules(trial, machine["spec"].clone());
    if spec["machineType"] == NO_SUCH_TYPE {
        spec["machineType"] = "g2i.2".into();
    }
    if !machine.is("Stalled") || !machine.is_observed() {
        return spec;
    }
    let reports = machine.items("/status/resourceStatuses").iter();
    let mut reasons = reports
        .map(|it| it.text("/reason"))
        .chain([machine.reason()]);
    if reasons.any(|reason| reason == "ReplacementRequired") {
        spec["updatePolicy"] = "Replace".into();
    }
    let (name, estate) = (machine.name(), Estate::of(&trial.world.sim));
    if machine.message().contains("a new server needs networkId")
        && let Some(server) = estate.named(Collection::Server, name).first()
    {
        let network = json!({"id": server.document["nics"][0]["networkId"], "ipv4": null});
        spec = patched(spec, json!({ "network": network }));
    }
    let spec = networking::correct_interfaces(trial, machine, spec);
    let spec = correct_imports(trial, &estate, name, spec);
    correct_sizes(&estate, name, spec)
}

/// Writes down what runs where a take-over hasn't begun, and forgets the IDs that can't be had.
fn correct_imports(trial: &Trial, estate: &Estate, name: &str, spec: Value) -> Value {
    let (sim, servers) = (&trial.world.sim, estate.named(Collection::Server, name));
    let server = imported_server(&spec).and_then(|id| sim.get(Collection::Server, id));
    let children = trial.children(name);
    // An earlier take-over may have got as far as labelling the server.
    let is_pending = |it: &Value| {
        let mark = &it["metadata"]["annotations"]["compute.sostackit.dev/import-pending"];
        it.kind() == "Server" && mark.is_string()
    };
    let has_not_begun = servers.is_empty() || children.iter().any(is_pending);
    let mut failed_disk = None;
    match server.as_ref().filter(|_| has_not_begun) {
        // One that never ran can't be taken over, and it keeps its boot disk.
        Some(it) if it["status"] == "ERROR" => failed_disk = Some(it.text("/bootVolume/id")),
        Some(it) => return imports::take_over(it, spec["importId"].is_null()),
        None => {}
    }
    let is_held = |id: &str| children.iter().any(|child| child.cloud_id() == id);
    let holds_another = |id: &str| {
        // A Volume that has a disk refuses the new ID, so only the machine's entry has it.
        let entries = spec.items("/volumes").iter();
        let entry = entries.filter(|entry| entry["importId"] == id);
        let entry = entry.map(|entry| format!("{name}.{}", entry.text("/name")));
        let entry = Vec::from_iter(entry);
        let names_it = |it: &&Value| it["spec"]["importId"] == id || entry == [it.name()];
        let mut naming = children.iter().filter(names_it);
        let is_refused = |it: &Value| it.reason() == "Conflict" || !it.cloud_id().is_empty();
        !is_held(id) && naming.any(is_refused)
    };
    let is_stale = |id: &str| match sim.get(Collection::Volume, id) {
        Some(_) => holds_another(id) || failed_disk == Some(id),
        None => servers.iter().all(|server| server.id() != id),
    };
    let patch = imports::forget(&spec, is_stale);
    patched(spec, patch)
}

/// An earlier spec may ask for less than a disk has grown to.
fn correct_sizes(estate: &Estate, name: &str, mut spec: Value) -> Value {
    let largest = |prefix: String| {
        let disks = estate
            .resources
            .iter()
            .filter(|it| it.name.starts_with(&prefix));
        let disks = disks.filter(|it| it.collection == Collection::Volume);
        disks.filter_map(|it| it.document["size"].as_i64()).max()
    };
    let boot = largest(format!("{name}.boot."));
    if boot > spec["bootVolume"]["size"].as_i64().or(Some(32)) {
        spec["bootVolume"]["size"] = json!(boot);
    }
    let entries = spec.get_mut("volumes").and_then(Value::as_array_mut);
    for entry in entries.into_iter().flatten() {
        let size = largest(format!("{name}.{}", entry.text("/name")));
        entry["size"] = json!(size.max(entry["size"].as_i64()));
    }
    spec
}

/// A machine that is deleted early can leave disks and no Secret, and its successor can't know that
/// there never was one. A Secret that the operator itself threw away gets no such help.
async fn allow_new_secrets(trial: &Trial, machine: &Value) -> Result<()> {
    let name = machine.name();
    if machine.reason() != "SecretMissing" || machine.is_deleted() || trial.has_dropped_secret(name)
    {
        return Ok(());
    }
    trial.note(format!("user: allow new secrets for {name}"));
    let claim = json!({"compute.sostackit.dev/child": format!("{name}/Secret/{name}-connection")});
    let metadata = json!({"name": format!("{name}-connection"), "annotations": claim});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata});
    trial.world.objects.apply(secret).await.map(drop)
}
