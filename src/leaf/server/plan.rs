//! Which one action a steady server takes next.

use crate::{
    api::{PowerState, Reason, ServerSpec},
    leaf::kind::Change,
    reconcile::Step,
    stackit::{Request, Resource, wire},
};

/// Picks from the `updates` that are due and a change of power state.
///
/// An update that waits for something holds up nothing else, unless it is itself under way.
pub(super) fn choose(
    spec: &ServerSpec,
    server: &wire::Server,
    updates: &[Step<Option<Change>>],
) -> Step<Option<Change>> {
    let mut blocked = updates.iter().filter_map(|update| update.as_ref().err());
    if let Some(under_way) = blocked.clone().find(|b| b.reason == Reason::Transitioning) {
        return Err(under_way.clone());
    }
    let update = updates.iter().flatten().flatten().next().cloned();

    let id = &server.id;
    let power = |request, summary: &str| Some(Change::new(request, summary));
    let change = match (server.state(), spec.power_state, update) {
        // A deallocated server takes no update, and can't go straight to INACTIVE.
        (Some("DEALLOCATED"), PowerState::Deallocated, None) => None,
        (Some("DEALLOCATED"), ..) => power(Request::start_server(id), "start"),
        (Some("ACTIVE"), PowerState::Inactive, _) => power(Request::stop_server(id), "stop"),
        (_, _, Some(update)) => Some(update),
        (_, PowerState::Deallocated, _) => power(Request::deallocate_server(id), "deallocate"),
        (Some("INACTIVE"), PowerState::Active, _) => power(Request::start_server(id), "start"),
        _ => None,
    };
    match blocked.next() {
        Some(blocked) if change.is_none() => Err(blocked.clone()),
        _ => Ok(change),
    }
}

/// The next service account to remove or add. Removals come first, since a server can have only one.
///
/// `managed` stays set after the field is dropped from the spec, until our accounts are off again.
pub(super) fn service_accounts(
    spec: &ServerSpec,
    server: &wire::Server,
    managed: &mut bool,
) -> Option<Change> {
    let actual = &server.service_account_mails;
    *managed = spec.service_account_mails.is_some() || (*managed && !actual.is_empty());
    if !*managed {
        return None;
    }
    let wanted = spec.service_account_mails.as_deref().unwrap_or_default();
    if let Some(mail) = actual.iter().find(|mail| !wanted.contains(mail)) {
        let request = Request::remove_service_account(&server.id, mail);
        return Some(Change::new(
            request,
            format!("remove service account {mail}"),
        ));
    }
    let mail = wanted.iter().find(|mail| !actual.contains(mail))?;
    let request = Request::add_service_account(&server.id, mail);
    Some(Change::new(request, format!("add service account {mail}")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::reconcile::Blocked;

    fn plan(state: &str, power: &str, kind: &str, updates: &[Step<Option<Change>>]) -> String {
        let spec = json!({"projectId": "p", "powerState": power});
        let resize = Change::new(
            Request::resize_server("s", kind),
            format!("resize to {kind}"),
        );
        let updates = &[updates, &[Ok((kind != "small").then_some(resize))]].concat();
        let server = json!({"id": "s", "status": state, "machineType": "small"});
        let spec = serde_json::from_value(spec).unwrap();
        match choose(&spec, &serde_json::from_value(server).unwrap(), updates) {
            Ok(change) => change.map_or("nothing".into(), |change| change.summary),
            Err(blocked) => blocked.reason.to_string(),
        }
    }

    #[test]
    fn power_and_size_converge_in_an_order_that_stackit_allows() {
        for (state, power, machine_type, expected) in [
            ("ACTIVE", "Active", "small", "nothing"),
            ("ACTIVE", "Inactive", "small", "stop"),
            ("ACTIVE", "Deallocated", "small", "deallocate"),
            ("ACTIVE", "Deallocated", "large", "resize to large"),
            ("INACTIVE", "Active", "large", "resize to large"),
            ("INACTIVE", "Active", "small", "start"),
            ("INACTIVE", "Inactive", "small", "nothing"),
            ("INACTIVE", "Deallocated", "small", "deallocate"),
            ("DEALLOCATED", "Deallocated", "small", "nothing"),
            ("DEALLOCATED", "Deallocated", "large", "start"),
            ("DEALLOCATED", "Inactive", "small", "start"),
        ] {
            assert_eq!(
                plan(state, power, machine_type, &[]),
                expected,
                "{state} to {power}"
            );
        }
    }

    #[test]
    fn a_missing_disk_holds_up_nothing_but_one_being_attached_does() {
        let waiting = |reason| [Err(Blocked::waiting(reason, ""))];
        let missing = waiting(Reason::WaitingForReference);
        assert_eq!(plan("ACTIVE", "Inactive", "small", &missing), "stop");
        assert_eq!(
            plan("ACTIVE", "Active", "small", &missing),
            "WaitingForReference"
        );
        let attaching = waiting(Reason::Transitioning);
        assert_eq!(
            plan("ACTIVE", "Inactive", "small", &attaching),
            "Transitioning"
        );
    }
}
