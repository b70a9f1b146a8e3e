//! What applying a render would do to a server that exists.

use serde_json::Value as Json;

use super::inventory::{Inventory, Live};
use super::render::{Blueprint, Child, ChildId};
use super::{built, readiness};
use crate::api::{self, Built, LeafKind, Reason, Resolve, Server};
use crate::reconcile::{Blocked, Step};

/// What an edit of a Server's spec costs.
#[derive(Clone, Debug, PartialEq)]
pub enum Disruption {
    None,
    /// The server stops for a while, or for good.
    Restart,
    /// These fields can't change on a server.
    Replace(Vec<&'static str>),
}

/// Judges a Server's new spec against what was built.
pub fn of_server(live: &Live, rendered: &Json, resolve: Resolve) -> Disruption {
    let changed = changes(&live.built_or_spec("Server"), rendered, resolve);
    if !changed.is_empty() {
        return Disruption::Replace(changed);
    }
    let (spec, wanted) = (&live.body["spec"], &rendered["machineType"]);
    let is_resize = spec["machineType"] != *wanted && live.body["status"]["machineType"] != *wanted;
    match is_resize || is_on(spec) && !is_on(rendered) {
        true => Disruption::Restart,
        false => Disruption::None,
    }
}

fn changes(built: &Built, spec: &Json, resolve: Resolve) -> Vec<&'static str> {
    let differences = built.differences(Server::INFO.fields.create_only, spec, resolve);
    differences.iter().map(|it| it.path).collect()
}

/// Whether a Server spec asks for a running server.
pub fn is_on(spec: &Json) -> bool {
    spec["powerState"]
        .as_str()
        .is_none_or(|state| state == "Active")
}

/// Refuses a render that the machine's policy doesn't allow, which admission can't see when it
/// comes from a template. Otherwise tells whether it would take a server down.
pub fn check(
    blueprint: &Blueprint,
    children: &[Child],
    inventory: &Inventory,
    has_run: bool,
    resolve: Resolve,
) -> Step<bool> {
    let spec = blueprint.effective_spec();
    check_place(spec, children, inventory)?;
    let mut disruptive = false;
    for (id, live) in inventory
        .of("Server")
        .filter(|(_, live)| is_running_ours(live))
    {
        let rendered = children.iter().find(|child| child.id == *id);
        let (cause, policy) = match rendered {
            Some(child) if child.deferred.is_some() => continue,
            Some(Child { body, .. }) => match of_server(live, &body["spec"], resolve) {
                Disruption::None => continue,
                // With no record this may be the edit that puts things right. The leaf can tell.
                Disruption::Replace(_)
                    if live.built().is_none() && !readiness::is_ready(id, inventory) =>
                {
                    (None, &Json::Null)
                }
                // It is under way.
                Disruption::Replace(_)
                    if body["spec"]["updatePolicy"] == "Replace"
                        && api::server_build(&live.body["spec"])
                            == api::server_build(&body["spec"]) =>
                {
                    continue;
                }
                Disruption::Restart => (None, &Json::Null),
                Disruption::Replace(fields) => {
                    let cause = format!("needs a new server to change {}", describe(&fields));
                    (Some(cause), &body["spec"]["updatePolicy"])
                }
            },
            None => (
                Some("is no longer rendered, and would be deleted".into()),
                &spec["updatePolicy"],
            ),
        };
        if let Some(cause) = cause.filter(|_| policy != "Replace") {
            let remedy = match spec["updatePolicy"] == "Replace" {
                true => "only a Server with a bootVolumeRef can be replaced",
                false => "or set spec.updatePolicy to Replace",
            };
            let message =
                format!("{id} {cause}; undo that edit of the machine or its template, {remedy}");
            return Err(Blocked::stalled(Reason::ReplacementRequired, message));
        }
        disruptive = true;
    }
    if has_run && spec["updatePolicy"] != "Replace" {
        check_boot_disk(children, inventory)?;
    }
    Ok(disruptive)
}

pub fn is_running_ours(server: &Live) -> bool {
    let observed_only = server.body["spec"].get("existingId").is_some();
    server.status("serverId").is_some() && !server.is_deleted() && !observed_only
}

/// Names a Server's fields along with the machine fields that give them.
pub fn describe(fields: &[&str]) -> String {
    let named = fields.iter().map(|field| match *field {
        "bootVolumeRef" => "image (bootVolumeRef)".into(),
        "networkRef" | "networkId" => format!("network ({field})"),
        "keypairRef" | "keypairName" => format!("ssh ({field})"),
        other => other.to_owned(),
    });
    named.collect::<Vec<_>>().join(", ")
}

/// A server that is being made again must come back on its disk, though no Server can object.
fn check_boot_disk(children: &[Child], inventory: &Inventory) -> Step {
    let mut rendered = children.iter().filter(|child| child.is_boot_disk());
    if rendered.any(|disk| inventory.children.contains_key(&disk.id)) {
        return Ok(());
    }
    let old = inventory.of("Volume").find(|(_, disk)| disk.is_boot_disk());
    old.map_or(Ok(()), |(id, _)| {
        let message = format!(
            "the boot disk {id} is no longer rendered, and would be deleted; undo that edit of \
             the machine or its template, or set spec.updatePolicy to Replace"
        );
        Err(Blocked::stalled(Reason::ReplacementRequired, message))
    })
}

/// Disks can't follow a machine elsewhere, so no policy allows a move.
fn check_place(spec: &Json, children: &[Child], inventory: &Inventory) -> Step {
    let is_builtin = |id: &ChildId| {
        children
            .iter()
            .any(|child| child.builtin && child.id == *id)
    };
    for (id, live) in &inventory.children {
        if !built::is_in_place(id, live) || !is_builtin(id) {
            continue;
        }
        for field in ["projectId", "region", "availabilityZone"] {
            let built = live.built();
            let written = live.body["spec"][field].as_str();
            let place = built
                .as_ref()
                .and_then(|built| built.value(field))
                .or(written);
            if let Some(place) = place.filter(|place| spec[field] != *place) {
                let message = format!(
                    "{field} is now {}, but {id} is in {place:?}, and a machine can't move; undo \
                     that edit of the machine or its template",
                    spec[field]
                );
                return Err(Blocked::stalled(Reason::ReplacementRequired, message));
            }
        }
    }
    Ok(())
}
