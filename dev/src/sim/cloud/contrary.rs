//! The quirks that break an assumption of the operator's. They are there for the probe to find,
//! and lie around the operations, so that the rules of the cloud itself stay plain.

use serde_json::{Value, json};

use super::{
    Cloud, Collection::Backup, Outcome, Refusal, Request, items, shape::mismatch, text, without,
};
use crate::sim::{
    Quirk::{self, *},
    routes::Handler,
};

/// Carries out a call that came over HTTP.
pub fn serve(cloud: &mut Cloud, operation: &str, handler: Handler, request: &Request) -> Outcome {
    let quirks = cloud.quirks.clone();
    if quirks.is_empty() {
        return handler(cloud, request);
    }
    let mut heard = request.clone();
    for quirk in &quirks {
        mishear(*quirk, operation, &mut heard.body)?;
    }
    let mut reply = handler(cloud, &heard)?;
    let subject = reply.key.as_ref().unwrap_or(&request.id);
    for quirk in &quirks {
        overdo(cloud, *quirk, operation, request, subject);
    }
    if let Ok(mut body) = serde_json::from_str::<Value>(&reply.body) {
        for quirk in quirks {
            misreport(cloud, quirk, operation, &mut body);
        }
        reply.body = body.to_string();
    }
    Ok(reply)
}

/// Changes or refuses the body of a request.
fn mishear(quirk: Quirk, operation: &str, body: &mut Value) -> Result<(), Refusal> {
    let patch = match (quirk, operation) {
        (NoDotsInVolumeLabels, "create_volume" | "update_volume")
            if body["labels"].to_string().contains('.') =>
        {
            return Err(mismatch("/labels", "string does not match regex"));
        }
        (AnyPerformanceClass, "create_volume") => json!({"performanceClass": null}),
        (SecondDefaultGroup, "create_security_group") => json!({"name": "unchecked"}),
        (BootDiskAlwaysStays, "create_server") if body["bootVolume"].is_object() => {
            json!({"bootVolume": {"deleteOnTermination": false}})
        }
        (PatchDetachesAddress, "update_public_ip") => {
            if let Some(fields) = body.as_object_mut() {
                fields.entry("networkInterface").or_insert(Value::Null);
            }
            return Ok(());
        }
        _ => return Ok(()),
    };
    json_patch::merge(body, &patch);
    Ok(())
}

/// Does more than an accepted call asked for. `subject` is what it made or was aimed at.
fn overdo(cloud: &mut Cloud, quirk: Quirk, operation: &str, request: &Request, subject: &str) {
    match (quirk, operation) {
        (SecondDefaultGroup, "create_security_group") => {
            cloud.store.patch(subject, &request.body);
        }
        (BackupGoesWithVolume, "delete_volume") => {
            let backups = cloud.store.at_home(Backup, request.home(Backup));
            let own = backups.filter(|it| it.document["volumeId"] == subject);
            for backup in Vec::from_iter(own.map(|it| it.key.clone())) {
                cloud.destroy(&backup);
            }
        }
        (ImplicitNicStays | GivenNicGoes, "delete_server") => {
            for nic in Vec::from_iter(cloud.store.nics(subject).map(|it| it.key.clone())) {
                let goes = quirk == GivenNicGoes;
                cloud
                    .store
                    .change(&nic, |_, hidden| hidden.plug.implicit = goes);
            }
        }
        (DisksAttachLate, "create_server") => {
            let volumes = items(&request.body["volumes"]).to_vec();
            cloud.later(subject, cloud.timings.server, move |cloud, _| {
                for volume in &volumes {
                    let done = json!({"status": "ATTACHED"});
                    cloud.transition(text(volume), "ATTACHING", cloud.timings.attach, done);
                }
            });
        }
        _ => {}
    }
}

/// Changes the body of a reply.
fn misreport(cloud: &Cloud, quirk: Quirk, operation: &str, body: &mut Value) {
    let is_deallocated = body["status"] == "DEALLOCATED";
    let listed = body.get_mut("items").and_then(Value::as_array_mut);
    match (quirk, operation, listed) {
        (StaleVolumeLists, "list_volumes", Some(volumes)) => {
            (volumes.iter_mut()).for_each(|it| it["status"] = "CREATING".into());
        }
        (ListsOmitRules, "list_security_groups", Some(groups)) => {
            (groups.iter_mut()).for_each(|it| *it = without(it, &["rules"]));
        }
        (UnlistedMachineType, "list_machine_types", Some(types)) => {
            types.retain(|it| it["name"] != "c1.1");
        }
        (MissingVolumeSource, "get_volume", _) => *body = without(body, &["source"]),
        (NeverBootable, "get_volume", _) => body["bootable"] = false.into(),
        (DeallocatedKeepsDisks, "get_volume", _) => {
            let volume = cloud.store.get(text(&body["id"]));
            let server = volume.and_then(|it| cloud.store.get(text(&it.document["serverId"])));
            if let Some(server) = server.filter(|it| it.status() == "DEALLOCATED") {
                json_patch::merge(body, &json!({"status": "ATTACHED", "serverId": server.key}));
            }
        }
        (DeallocatedHidesMetadata, "get_server", _) if is_deallocated => {
            *body = without(body, &["metadata"]);
        }
        (DeallocatedHidesLaunch, "get_server", _) if is_deallocated => {
            *body = without(body, &["launchedAt"]);
        }
        (DeallocatedHidesDevice, "get_nic", _) => {
            let server = cloud.store.get(text(&body["device"]));
            if server.is_some_and(|it| it.status() == "DEALLOCATED") {
                *body = without(body, &["device"]);
            }
        }
        (NewestNicFirst, "list_servers", Some(servers)) => {
            (servers.iter_mut()).for_each(|it| misreport(cloud, quirk, "get_server", it));
        }
        (NewestNicFirst, "get_server", _) => {
            if let Some(Value::Array(nics)) = body.get_mut("nics") {
                nics.reverse();
            }
        }
        _ => {}
    }
}
