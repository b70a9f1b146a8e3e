//! Converging a group's rules. A rule can't be edited, only added and removed.

use std::collections::HashSet;

use super::{
    peers::{Peer, Peers},
    traffic::{Traffic, from_cloud, from_spec},
};
use crate::{
    api::{Reason, SecurityGroupSpec},
    leaf::change::Change,
    reconcile::{Blocked, Step},
    stackit::{Request, wire},
};

/// The next rule to add or remove. Additions come first, so that an edit drops no connection.
///
/// A spec without egress rules allows all egress, as a new group does. An imported group then keeps
/// the egress rules that it has.
///
/// A rule that can't be sent or read stalls the group, but only once all others are in order.
pub(super) fn next(
    spec: &SecurityGroupSpec,
    peers: &Peers,
    cloud: &wire::SecurityGroup,
    is_import: bool,
) -> Step<Option<Change>> {
    let (mut wanted, mut actual, mut problem) = (Vec::new(), Vec::new(), None);
    let mut may_stay = HashSet::new();
    for rule in &spec.rules {
        let (group, may_add) = match rule.group_ref.as_ref().map(|it| peers.get(it)) {
            None => (rule.remote_security_group_id.as_deref(), true),
            Some(Some(Peer::Found(id))) => (Some(id.as_str()), true),
            Some(Some(Peer::Awaited { last: Some(id), .. })) => (Some(id.as_str()), false),
            // Without its group, the rule would be for everyone.
            Some(_) => continue,
        };
        match from_spec(rule, group) {
            Ok(traffic) if may_add => wanted.push((traffic, rule.terms.description.clone())),
            Ok(traffic) => may_stay.extend([traffic]),
            Err(blocked) => problem = Some(blocked),
        }
    }
    let sets_egress = spec.sets_egress();
    if !sets_egress && !is_import {
        wanted.extend([false, true].map(|ipv6| (Traffic::all_egress(ipv6), None)));
    }
    let is_managed = |rule: &&wire::Rule| rule.direction != "egress" || sets_egress || !is_import;
    for rule in cloud.rules.iter().filter(is_managed) {
        match from_cloud(rule) {
            Some(traffic) => actual.push((traffic, rule)),
            None => problem = Some(unreadable(rule)),
        }
    }

    let present: HashSet<_> = actual.iter().map(|(traffic, _)| traffic).collect();
    if let Some((missing, description)) = wanted.iter().find(|(t, _)| !present.contains(t)) {
        let request = Request::create_rule(&cloud.id, &missing.to_wire(description));
        return Ok(Some(Change::new(request, format!("allow {missing}"))));
    }
    may_stay.extend(wanted.into_iter().map(|(traffic, _)| traffic));
    if let Some((surplus, rule)) = actual.iter().find(|(t, _)| !may_stay.contains(t)) {
        let request = Request::delete_rule(&cloud.id, &rule.id);
        return Ok(Some(Change::new(
            request,
            format!("stop allowing {surplus}"),
        )));
    }
    problem.map_or(Ok(None), Err)
}

fn unreadable(rule: &wire::Rule) -> Blocked {
    let message = format!(
        "cannot read what rule {} allows; delete it in STACKIT, or upgrade the operator",
        rule.id
    );
    Blocked::stalled(Reason::Error, message)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn plan(spec: Value, cloud: Value, is_import: bool) -> Option<String> {
        let mut rules = vec![
            json!({"id": "e4", "direction": "egress", "ethertype": "IPv4"}),
            json!({"id": "e6", "direction": "egress", "ethertype": "IPv6"}),
        ];
        rules.extend(cloud.as_array().unwrap().clone());
        let cloud = serde_json::from_value(json!({"id": "g", "rules": rules})).unwrap();
        let spec = serde_json::from_value(json!({"projectId": "p", "rules": spec})).unwrap();
        match next(&spec, &Peers::default(), &cloud, is_import) {
            Ok(change) => change.map(|change| change.summary),
            Err(blocked) => Some(blocked.reason.to_string()),
        }
    }

    fn tcp(port: i64) -> Value {
        json!({
            "direction": "ingress", "protocol": {"name": "tcp", "number": 6},
            "portRange": {"min": port, "max": port}, "ipRange": "10.0.0.0/8",
        })
    }

    #[test]
    fn what_stackit_normalises_is_no_change() {
        let spec = json!([
            {"protocol": "6", "port": 1, "endPort": 65535, "cidr": "10.1.2.3/8"},
            {"protocol": "icmp", "cidr": "0.0.0.0/0"},
        ]);
        let cloud = json!([
            {"direction": "ingress", "protocol": {"name": "tcp"}, "ipRange": "10.0.0.0/8"},
            {"direction": "ingress", "protocol": {"number": 1}},
        ]);
        assert_eq!(plan(spec, cloud, false), None);
    }

    #[test]
    fn a_new_rule_is_added_before_the_old_one_is_removed() {
        let spec = || json!([{"port": 443, "cidr": "10.0.0.0/8"}]);
        let added = plan(spec(), json!([tcp(80)]), false);
        assert_eq!(added.unwrap(), "allow tcp port 443 from 10.0.0.0/8");
        let removed = plan(spec(), json!([tcp(80), tcp(443)]), false).unwrap();
        assert_eq!(removed, "stop allowing tcp port 80 from 10.0.0.0/8");
    }

    #[test]
    fn egress_rules_replace_the_default_but_an_import_keeps_its_own() {
        let dns =
            json!({"direction": "egress", "protocol": {"number": 17}, "ipRange": "10.0.0.0/8"});
        let spec = json!([{"direction": "Egress", "protocol": "udp", "cidr": "10.0.0.0/8"}]);
        let removed = plan(spec, json!([dns]), false);
        assert_eq!(removed.unwrap(), "stop allowing everything to 0.0.0.0/0");
        assert_eq!(plan(json!([]), json!([dns]), true), None);
    }

    #[test]
    fn a_stored_rule_that_stackit_would_widen_is_closed_and_then_reported() {
        for (rule, widened) in [
            (json!({"protocol": "icmp", "icmpType": 0}), 1),
            (json!({"protocol": "0"}), 0),
        ] {
            let mut spec = json!([rule]);
            spec[0]["cidr"] = "0.0.0.0/0".into();
            let open = json!([{"direction": "ingress", "protocol": {"number": widened}}]);
            let closed = plan(spec.clone(), open, false).unwrap();
            assert!(closed.starts_with("stop allowing"), "{closed}");
            assert_eq!(plan(spec, json!([]), false).unwrap(), "UpdateFailed");
        }
    }

    #[test]
    fn a_rule_that_cannot_be_read_is_not_taken_for_one_that_allows_everything() {
        for odd in [
            json!({"direction": "sideways"}),
            json!({"direction": "ingress", "ethertype": "IPX"}),
            json!({"direction": "ingress", "protocol": {"name": "new"}}),
            json!({"direction": "ingress", "ipRange": "office"}),
        ] {
            let everything = json!([{"protocol": "any", "cidr": "0.0.0.0/0"}]);
            let added = plan(everything, json!([odd]), false);
            assert_eq!(added.unwrap(), "allow everything from 0.0.0.0/0");
            assert_eq!(plan(json!([]), json!([odd]), false).unwrap(), "Error");
        }
    }
}
