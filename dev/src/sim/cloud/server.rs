//! A server after its create: updates, actions, service accounts and deletion.

use serde_json::{Value, json};

use super::{
    Cloud,
    Collection::Server,
    Entry, Outcome, Refusal, Reply, Request, attachment,
    catalogue::MachineType,
    items,
    quota::Quota,
    request::require,
    shape::{self, Fields, LABELS, NAME, Shape, Shape::*, is_word},
    snapshot, text,
};
use crate::sim::Quirk;

/// The states in which a server takes changes. A deallocated one must be started first.
pub(super) const ALLOCATED: &[&str] = &["ACTIVE", "INACTIVE"];

pub(super) const HOST_NAME: Shape =
    Text(|name| name.len() <= 63 && name.split('.').all(|part| is_word(part, "-", 63)));
pub(super) const METADATA: Shape = Map(is_metadata_key, |value| {
    value.chars().count() <= 255 && !value.contains('\n')
});
const UPDATE: Fields = &[
    ("name", HOST_NAME),
    ("labels", LABELS),
    ("metadata", METADATA),
];

fn is_metadata_key(key: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_:. ".contains(c);
    (1..=255).contains(&key.len()) && key.chars().all(allowed)
}

pub(super) fn is_mail(mail: &str) -> bool {
    let parts = mail.split_once('@');
    parts.is_some_and(|(user, host)| is_word(user, "-.", 64) && is_word(host, "-.", 190))
}

/// The fields of a server that has come to rest.
pub(super) fn settled(status: &str) -> Value {
    let power = if status == "ACTIVE" {
        "RUNNING"
    } else {
        "STOPPED"
    };
    json!({"status": status, "powerStatus": power})
}

/// The server in the path, if it is in one of the `states` and has no resize under way.
pub(super) fn idle<'a>(
    cloud: &'a Cloud,
    request: &Request,
    states: &[&str],
) -> Result<&'a Entry, Refusal> {
    let server = cloud.target(request, Server)?;
    server.require_status(states, 409)?;
    require!(
        !server.hidden.resizing,
        409,
        "server {} is being resized",
        request.id
    );
    Ok(server)
}

pub fn update(cloud: &mut Cloud, request: &Request) -> Outcome {
    let status = cloud.target(request, Server)?.status();
    require!(
        status != "DEALLOCATED",
        400,
        "a deallocated server cannot be updated"
    );
    cloud.update(request, Server, UPDATE)
}

fn switch(cloud: &mut Cloud, request: &Request, from: &[&str], during: &str, to: &str) -> Outcome {
    idle(cloud, request, from)?;
    let done = settled(to);
    cloud.store.set_status(&request.id, during);
    cloud.later(&request.id, cloud.timings.power, move |cloud, id| {
        cloud.store.patch(id, &done);
        attachment::follow(cloud, id);
    });
    Ok(Reply::empty(202))
}

pub fn start(cloud: &mut Cloud, request: &Request) -> Outcome {
    switch(
        cloud,
        request,
        &["INACTIVE", "DEALLOCATED"],
        "STARTING",
        "ACTIVE",
    )
}

pub fn stop(cloud: &mut Cloud, request: &Request) -> Outcome {
    switch(cloud, request, &["ACTIVE"], "STOPPING", "INACTIVE")
}

pub fn deallocate(cloud: &mut Cloud, request: &Request) -> Outcome {
    switch(cloud, request, ALLOCATED, "DEALLOCATING", "DEALLOCATED")
}

pub fn reboot(cloud: &mut Cloud, request: &Request) -> Outcome {
    switch(cloud, request, &["ACTIVE"], "REBOOTING", "ACTIVE")
}

/// For the first quarter of a resize, the status reads as it did before.
pub fn resize(cloud: &mut Cloud, request: &Request) -> Outcome {
    shape::check(&request.body, &[("machineType", Required(&NAME))])?;
    let server = idle(cloud, request, ALLOCATED)?;
    let (old, new) = (
        text(&server.document["machineType"]),
        text(&request.body["machineType"]),
    );
    require!(old != new, 400, "the server already has machine type {new}");
    let wanted = MachineType::order(cloud, &request.scope, new)?;
    let had = MachineType::named(old).unwrap_or_default();
    let more = [
        (Quota::Vcpu, wanted.vcpus - had.vcpus),
        (Quota::Ram, wanted.ram - had.ram),
    ];
    cloud.check_quotas(&request.scope, more)?;

    let mut result = match cloud.has(Quirk::ResizeKeepsStopped) {
        true => settled(server.status()),
        false => settled("ACTIVE"),
    };
    if !cloud.has(Quirk::ResizeFailsSilently) {
        result["machineType"] = new.into();
    }
    if let Some(hidden) = cloud.store.hidden_mut(&request.id) {
        hidden.resizing = true;
    }
    cloud.later(&request.id, cloud.timings.server / 4, |cloud, id| {
        cloud.store.set_status(id, "RESIZING");
    });
    cloud.later(&request.id, cloud.timings.server, move |cloud, id| {
        cloud.store.change(id, |server, hidden| {
            json_patch::merge(server, &result);
            hidden.resizing = false;
        });
    });
    Ok(Reply::empty(202))
}

pub fn delete(cloud: &mut Cloud, request: &Request) -> Outcome {
    cloud.target(request, Server)?;
    cloud.begin_deletion(&request.id);
    Ok(Reply::empty(204))
}

/// Frees the volumes of a server that is going, or takes along those that have no snapshots.
pub(super) fn release_volumes(cloud: &mut Cloud, id: &str) {
    let Some(server) = cloud.store.get(id) else {
        return;
    };
    let volumes: Vec<_> = (cloud.store.users(id))
        .map(|volume| {
            (
                volume.key.clone(),
                attachment::goes_with_server(server, volume)
                    && snapshot::of(cloud, volume).is_empty(),
            )
        })
        .collect();
    for (volume, goes) in volumes {
        match goes {
            true => cloud.store.remove(&volume),
            false => attachment::free(cloud, &volume),
        }
    }
}

pub fn list_service_accounts(cloud: &mut Cloud, request: &Request) -> Outcome {
    let server = cloud.target(request, Server)?;
    Ok(Reply::items(
        200,
        items(&server.document["serviceAccountMails"]),
    ))
}

pub fn add_service_account(cloud: &mut Cloud, request: &Request) -> Outcome {
    require!(is_mail(&request.part), 400, "invalid service account mail");
    let server = idle(cloud, request, ALLOCATED)?;
    let vacant = items(&server.document["serviceAccountMails"]).is_empty();
    require!(vacant, 409, "the server already has a service account");
    cloud
        .store
        .patch(&request.id, &json!({"serviceAccountMails": [request.part]}));
    Ok(Reply::items(201, [&request.part]))
}

pub fn remove_service_account(cloud: &mut Cloud, request: &Request) -> Outcome {
    let server = idle(cloud, request, ALLOCATED)?;
    if server.document["serviceAccountMails"][0] != request.part {
        return Err(Refusal::not_found("service account"));
    }
    cloud
        .store
        .patch(&request.id, &json!({"serviceAccountMails": []}));
    list_service_accounts(cloud, request)
}
