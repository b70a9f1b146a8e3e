//! What a server's state means.

use super::termination;
use crate::{
    api::{Reason, ServerSpec},
    leaf::{
        blocked::{describe, in_transition},
        change::{Action, Recovery, Tries},
    },
    reconcile::{Blocked, Ready, Step},
    stackit::{ErrorKind, Resource, wire},
};

/// Whether STACKIT is copying or moving it. It stays in use meanwhile, but takes no change.
pub(super) fn is_occupied(server: &wire::Server) -> bool {
    matches!(
        server.state(),
        Some("BACKING-UP" | "SNAPSHOTTING" | "MIGRATING")
    )
}

/// The state, or for a server that is occupied, the one that it will return to.
pub(super) fn underlying(server: &wire::Server) -> Option<&str> {
    match server.power_status.as_deref() {
        Some("RUNNING") if is_occupied(server) => Some("ACTIVE"),
        Some("STOPPED") if is_occupied(server) => Some("INACTIVE"),
        _ => server.state(),
    }
}

/// Blocked unless the server is at rest, whatever its guest is doing.
pub(super) fn steady(server: &wire::Server) -> Step<Ready> {
    let state = describe(server);
    let ready = |reason| Ok(Ready::new(reason, &state));
    match underlying(server) {
        Some("ACTIVE") => ready(Reason::Active),
        Some("INACTIVE") => ready(Reason::Inactive),
        Some("DEALLOCATED") => ready(Reason::Deallocated),
        Some("RESCUE" | "PAUSED") => Err(Blocked::stalled(
            Reason::Suspended,
            format!("{state}, and is left alone until that is ended in STACKIT"),
        )),
        Some("ERROR") => {
            let cause = server.error_message.as_deref().unwrap_or("no reason given");
            let reason = match ErrorKind::of_shortage(cause) {
                Some(ErrorKind::Capacity) => Reason::NoCapacity,
                Some(_) => Reason::QuotaExceeded,
                None => Reason::Error,
            };
            Err(Blocked::stalled(reason, format!("{state}: {cause}")))
        }
        _ => Err(in_transition(server)),
    }
}

pub(super) fn check_not_crashed(server: &wire::Server) -> Step {
    let (Some("ACTIVE"), Some(power @ ("CRASHED" | "ERROR"))) =
        (server.state(), server.power_status.as_deref())
    else {
        return Ok(());
    };
    let message = format!(
        "the server's power status is {power}: reboot it in STACKIT, or set powerState to Inactive \
         and then to Active"
    );
    Err(Blocked::stalled(Reason::Error, message))
}

pub(super) fn never_ran(server: &wire::Server) -> bool {
    server.state() == Some("ERROR")
        && server.launched_at.is_none()
        && (server.nics.is_empty() || is_aborted(server))
}

/// Only a build fails with these words, and it may have got as far as a NIC.
fn is_aborted(server: &wire::Server) -> bool {
    let words = server.error_message.as_ref();
    words.is_some_and(|it| it.contains("Failed to allocate the network"))
}

/// For a server in ERROR. One that never ran has written nothing, so it can be made again.
pub(super) fn recover(spec: &ServerSpec, server: &wire::Server, cause: Blocked) -> Step<Action> {
    let words = server.error_message.as_deref().unwrap_or_default();
    let shortage = ErrorKind::of_shortage(words);
    if !never_ran(server) {
        return Err(cause.left_for_repair(&server.id));
    }
    let is_proven = is_aborted(server) || shortage.is_some();
    if is_proven && spec.machine_type.as_ref() != Some(&server.machine_type) {
        return Ok(Action::Remake("it could not be started".into()));
    }
    let keeps_disk = spec.boot_volume_ref.is_none() && termination::in_spec(spec) == Some(false);
    let (cause, tries) = match shortage {
        _ if keeps_disk => (
            cause.with_remedy("each try leaves a boot volume behind"),
            Tries::OnRequest,
        ),
        Some(ErrorKind::Quota | ErrorKind::Capacity) => (cause, Tries::Unlimited),
        _ => (cause, Tries::AFew),
    };
    Ok(Action::Recover(Recovery {
        cause,
        is_proven,
        tries,
    }))
}
