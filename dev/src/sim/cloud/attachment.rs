//! Volumes on servers. A volume's `serverId` is the one record of its attachment.

use serde_json::{Value, json};

use super::{
    Cloud,
    Collection::{Server, Volume},
    Entry, Outcome, Refusal, Reply, Request,
    request::require,
    server,
    shape::{self, Fields, Shape::Flag},
    text,
};

const MOST_PER_SERVER: usize = 25;
const SETTINGS: Fields = &[("deleteOnTermination", Flag)];

/// Whether a server has claimed the volume, and the volume doesn't show which.
pub(super) fn is_pending(volume: &Entry) -> bool {
    matches!(volume.status(), "RESERVED" | "ATTACHING")
}

/// The volumes that a server lists, its boot volume among them. One that has no host lists those
/// that are reserved for it.
pub(super) fn attached<'a>(
    cloud: &'a Cloud,
    server: &str,
) -> impl Iterator<Item = &'a Entry> + use<'a> {
    let is_new = cloud.store.get(server).map(Entry::status) == Some("CREATING");
    let is_listed = move |volume: &&Entry| match volume.status() {
        "RESERVED" => !is_new,
        status => status != "ATTACHING",
    };
    cloud.store.users(server).filter(is_listed)
}

/// Gives a volume the status that follows from its server's.
pub(super) fn come_to_rest(cloud: &mut Cloud, key: &str) {
    let volume = cloud.store.get(key);
    let server = volume.and_then(|it| cloud.store.get(text(&it.document["serverId"])));
    let status = match server.map(Entry::status) {
        None => "AVAILABLE",
        Some("DEALLOCATED") => "RESERVED",
        Some(_) => "ATTACHED",
    };
    cloud.store.set_status(key, status);
}

/// Reserves the volumes of a server that has left its host, or attaches them on its return.
pub(super) fn follow(cloud: &mut Cloud, server: &str) {
    let volumes = cloud.store.users(server);
    let steady = volumes.filter(|it| matches!(it.status(), "ATTACHED" | "RESERVED"));
    for key in Vec::from_iter(steady.map(|it| it.key.clone())) {
        come_to_rest(cloud, &key);
    }
}

fn is_boot_volume(server: &Entry, volume: &str) -> bool {
    server.document["bootVolume"]["id"] == volume
}

pub(super) fn goes_with_server(server: &Entry, volume: &Entry) -> bool {
    match is_boot_volume(server, &volume.key) {
        true => server.document["bootVolume"]["deleteOnTermination"] == true,
        false => volume.hidden.delete_on_termination,
    }
}

fn describe(server: &Entry, volume: &Entry) -> Value {
    let goes = goes_with_server(server, volume);
    json!({"serverId": server.key, "volumeId": volume.key, "deleteOnTermination": goes})
}

/// The server and the volume of the attachment in the path.
fn find<'a>(cloud: &'a Cloud, request: &Request) -> Result<(&'a Entry, &'a Entry), Refusal> {
    let server = cloud.target(request, Server)?;
    let volume = attached(cloud, &request.id).find(|volume| volume.key == request.part);
    Ok((
        server,
        volume.ok_or_else(|| Refusal::not_found("volume attachment"))?,
    ))
}

pub fn list(cloud: &mut Cloud, request: &Request) -> Outcome {
    let server = cloud.target(request, Server)?;
    let all = attached(cloud, &request.id).map(|volume| describe(server, volume));
    Ok(Reply::items(200, all.collect::<Vec<_>>()))
}

pub fn get(cloud: &mut Cloud, request: &Request) -> Outcome {
    let (server, volume) = find(cloud, request)?;
    Ok(Reply::json(200, &describe(server, volume)))
}

/// Refuses a volume that a server in `zone` can't have.
pub(super) fn check_attachable(volume: &Entry, zone: &str) -> Result<(), Refusal> {
    volume.require_status(&["AVAILABLE"], 400)?;
    let (id, volume_zone) = (&volume.key, text(&volume.document["availabilityZone"]));
    require!(
        volume_zone == zone,
        400,
        "volume {id} is in availability zone {volume_zone}, and the server in {zone}"
    );
    Ok(())
}

pub(super) fn check_count(volumes: usize) -> Result<(), Refusal> {
    require!(
        volumes <= MOST_PER_SERVER,
        403,
        "The maximum allowed number of disk devices ({MOST_PER_SERVER}) has been exceeded"
    );
    Ok(())
}

pub fn attach(cloud: &mut Cloud, request: &Request) -> Outcome {
    if !request.body.is_null() {
        shape::check(&request.body, SETTINGS)?;
    }
    let server = server::idle(cloud, request, server::ALLOCATED)?;
    let volume = cloud.find(request, Volume, &request.part)?;
    check_attachable(volume, text(&server.document["availabilityZone"]))?;
    check_count(cloud.store.users(&request.id).count() + 1)?;

    let goes = request.body["deleteOnTermination"] == true;
    cloud.store.change(&request.part, |volume, hidden| {
        volume["serverId"] = json!(request.id);
        hidden.delete_on_termination = goes;
    });
    cloud.transition(
        &request.part,
        "ATTACHING",
        cloud.timings.attach,
        json!({"status": "ATTACHED"}),
    );
    let body =
        json!({"serverId": request.id, "volumeId": request.part, "deleteOnTermination": goes});
    Ok(Reply::json(202, &body))
}

pub fn update(cloud: &mut Cloud, request: &Request) -> Outcome {
    shape::check(&request.body, SETTINGS)?;
    let (server, _) = find(cloud, request)?;
    if let Some(goes) = request.body["deleteOnTermination"].as_bool() {
        if is_boot_volume(server, &request.part) {
            cloud
                .store
                .patch(&request.id, &json!({"bootVolume": request.body}));
        } else if let Some(hidden) = cloud.store.hidden_mut(&request.part) {
            hidden.delete_on_termination = goes;
        }
    }
    get(cloud, request)
}

pub fn detach(cloud: &mut Cloud, request: &Request) -> Outcome {
    let (server, volume) = find(cloud, request)?;
    require!(
        !is_boot_volume(server, &volume.key),
        400,
        "Cannot detach a root device volume"
    );
    server::idle(cloud, request, server::ALLOCATED)?;
    volume.require_status(&["ATTACHED"], 400)?;
    let detached = json!({"status": "AVAILABLE", "serverId": null});
    cloud.transition(&request.part, "DETACHING", cloud.timings.attach, detached);
    Ok(Reply::empty(204))
}

/// Takes a volume off a server that is going. A resize in progress goes on.
pub(super) fn free(cloud: &mut Cloud, key: &str) {
    let status = cloud.store.get(key).map_or("", Entry::status);
    if matches!(status, "RESERVED" | "ATTACHING" | "ATTACHED" | "DETACHING") {
        cloud.interrupt(key);
        cloud.store.set_status(key, "AVAILABLE");
    }
    cloud.store.change(key, |volume, hidden| {
        json_patch::merge(volume, &json!({"serverId": null}));
        hidden.delete_on_termination = false;
    });
}
