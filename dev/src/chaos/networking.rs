//! Random edits of a machine's interfaces and firewall, and the remedies for those that can't work.

use rand::{RngExt, rngs::StdRng};
use serde_json::{Value, json};

use super::edits::{patched, with_entry};
use super::pick;
use super::users::MACHINES;
use crate::harness::{Collection, Json, merged};
use crate::trial::{Estate, LAN, SHARED_GROUP, Trial, entry_of, in_lan, named_group};

pub(super) fn patch(trial: &Trial, machine: &str, spec: &Value, dice: &mut StdRng) -> Value {
    match dice.random_range(0..10) {
        0..3 => json!({"network": setting(trial, machine, None, dice)}),
        3..6 => {
            let name = pick(dice, ["lan", "side"]);
            let listed = spec
                .items("/interfaces")
                .iter()
                .find(|it| it["name"] == name);
            let entry = match (listed, dice.random_range(0..3)) {
                (None, 0) => Some(merged(
                    in_lan(name),
                    setting(trial, machine, Some(name), dice),
                )),
                (None, _) => Some(in_lan(name)),
                (Some(_), 0) => None,
                (Some(it), _) => Some(merged(
                    it.clone(),
                    setting(trial, machine, Some(name), dice),
                )),
            };
            json!({"interfaces": with_entry(spec.items("/interfaces"), name, entry)})
        }
        6 | 7 => json!({"firewall": rules(["from", "fromGroup"], dice)}),
        8 => json!({"egress": rules(["to", "toGroup"], dice)}),
        _ => json!({"securityGroupRefs": [{"name": SHARED_GROUP}]}),
    }
}

/// Sets or removes one setting of an interface. The first interface has no entry.
fn setting(trial: &Trial, machine: &str, entry: Option<&str>, dice: &mut StdRng) -> Value {
    match dice.random_range(0..7) {
        0 => json!({"nicSecurity": false, "allowedAddresses": null}),
        1 => json!({"nicSecurity": pick(dice, [Some(true), None]), "allowedAddresses": null}),
        2 => {
            let allowed = pick(
                dice,
                [&["192.0.2.7"][..], &["192.0.2.8", "198.51.100.0/24"]],
            );
            json!({"nicSecurity": null, "allowedAddresses": allowed})
        }
        3 => json!({"ipv4Address": null}),
        _ => json!({"ipv4Address": address(trial, machine, entry, dice)}),
    }
}

/// The address that the interface has, one that is free, or one that another may have.
fn address(trial: &Trial, machine: &str, entry: Option<&str>, dice: &mut StdRng) -> String {
    let mut nics = Estate::of(&trial.world.sim).resources;
    nics.retain(|it| it.collection == Collection::Nic && it.machine() == machine);
    let nic = nics.iter().rfind(|it| entry_of(&it.name) == entry);
    let now = nic.map_or(format!("{LAN}.3"), |it| it.document.text("/ipv4").into());
    let prefix = now.rsplit_once('.').map_or(LAN, |(prefix, _)| prefix);
    // Each interface has addresses of its own, so that no other machine bars its way back.
    let machine = MACHINES
        .iter()
        .position(|it| *it == machine)
        .unwrap_or_default();
    let own = 40 + 6 * machine + 3 * usize::from(entry == Some("side"));
    let free = format!("{prefix}.{}", own + dice.random_range(0..3));
    pick(
        dice,
        [now.clone(), free.clone(), free, format!("{prefix}.3")],
    )
}

/// One or two rules, each for a prefix or a group. The group may be one that doesn't exist.
fn rules([by_prefix, by_group]: [&str; 2], dice: &mut StdRng) -> Vec<Value> {
    let ports = pick(dice, [&[22][..], &[80, 443]]);
    let rule = |port: &i32| match dice.random_range(0..5) {
        0 | 1 => json!({"port": port, by_prefix: "203.0.113.0/24"}),
        2 => json!({"port": port, by_group: SHARED_GROUP}),
        _ => json!({"port": port, by_group: pick(dice, MACHINES)}),
    };
    ports.iter().map(rule).collect()
}

/// Drops the rules that name a group which no machine is going to make.
pub(super) fn correct_rules(trial: &Trial, mut spec: Value) -> Value {
    for list in ["firewall", "egress"] {
        if let Some(Value::Array(rules)) = spec.get_mut(list) {
            rules.retain(|rule| named_group(rule).is_none_or(|name| trial.wants_group(name)));
        }
    }
    spec
}

/// Gives up the settings that a stalled machine complains of.
pub(super) fn correct_interfaces(trial: &Trial, machine: &Value, mut spec: Value) -> Value {
    if machine.message().contains("nicSecurity is false") {
        spec = patched(spec, json!({"network": {"nicSecurity": null}}));
    }
    let mut refused = trial.children(machine.name());
    refused.retain(|it| it.kind() == "NetworkInterface" && it.is("Stalled") && !it.is_deleted());
    let correct = |entry: Option<&str>, settings: &mut Value| {
        let is_for_it = |it: &Value| {
            entry_of(it.name()) == entry && it["spec"]["ipv4Address"] == settings["ipv4Address"]
        };
        if refused.iter().any(is_for_it) {
            json_patch::merge(settings, &json!({"ipv4Address": null}));
        }
    };
    if let Some(first) = spec.get_mut("network") {
        correct(None, first);
    }
    for entry in spec
        .get_mut("interfaces")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        correct(entry["name"].clone().as_str(), entry);
    }
    spec
}
