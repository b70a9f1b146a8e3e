//! The effective spec: the machine's fields, over the template's `defaults`, over our own.

use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use super::{Error, child, interfaces};
use crate::api::{DEFAULT_BOOT_VOLUME_GB, DEFAULT_REGION, InterfaceSettings, StackitMachineSpec};
use crate::conceal::without_value;

/// These must hold even when nothing renders, or are about one server. So only the machine can set them.
const MACHINE_ONLY: [&str; 7] = [
    "deletionPolicy",
    "deletionProtection",
    "importId",
    "overrides",
    "paused",
    "template",
    "updatePolicy",
];

/// Merged key by key. Any other field of the machine replaces the default whole.
const MERGED: [&str; 3] = ["bootVolume", "labels", "metadata"];

const IMAGE_SOURCES: &[&str] = &["name", "id", "ref", "url"];

/// Fields of which exactly one, or at most one, may be set.
const CHOICES: [(&str, &[&str]); 4] = [
    ("/image", IMAGE_SOURCES),
    ("/ssh", &["publicKey", "generate", "keypairName"]),
    ("/network", &["id", "ref"]),
    ("", &["userData", "userDataFrom"]),
];

/// Each list of rules, with the two fields that can give a rule's other end.
const RULE_ENDS: [(&str, &str, &str); 2] = [
    ("firewall", "from", "fromGroup"),
    ("egress", "to", "toGroup"),
];

/// Puts a template's `defaults` under the fields that the machine sets itself.
pub fn merge(spec: &mut Json, mut defaults: Json) -> Result<(), String> {
    child::drop_nulls(&mut defaults);
    let Json::Object(mut defaults) = defaults else {
        return Err("the output must be a mapping of machine fields".into());
    };
    if let Some(field) = MACHINE_ONLY.iter().find(|it| defaults.contains_key(**it)) {
        return Err(format!("{field} can be set only on the machine itself"));
    }
    check_fields(spec, &defaults)?;
    if spec.get("userData").or(spec.get("userDataFrom")).is_some() {
        defaults.retain(|field, _| !field.starts_with("userData"));
    }
    if let Some(network) = defaults.remove("network") {
        merge_network(spec, network);
    }
    for (field, default) in defaults {
        match MERGED.contains(&field.as_str()) {
            true => fill(&mut spec[field], default),
            false if spec.get(&field).is_none() => spec[field] = default,
            false => {}
        }
    }
    // One spelling for each meaning, since digests in names are taken from it.
    let typed = StackitMachineSpec::deserialize(&*spec).map_err(|it| without_value(&it))?;
    *spec = to_json(&typed);
    Ok(())
}

/// The network is one field, and so is each setting of the first interface. So a machine that only
/// fixes its address stays in its template's network.
fn merge_network(spec: &mut Json, mut default: Json) {
    let is_named = interfaces::names_network(spec);
    if is_named && let Some(fields) = default.as_object_mut() {
        fields.retain(|field, _| InterfaceSettings::FIELDS.contains(&field.as_str()));
    }
    if spec.get("network").is_none() {
        spec["network"] = json!({});
    }
    fill(&mut spec["network"], default);
}

pub fn to_json(spec: &StackitMachineSpec) -> Json {
    let mut spec = json!(spec);
    child::drop_nulls(&mut spec);
    spec
}

/// Adds our own defaults, and refuses what admission could not see.
pub fn complete(spec: &mut Json) -> Result<(), Error> {
    let own =
        json!({"region": DEFAULT_REGION, "powerState": "Active", "publicIp": false, "volumes": []});
    fill(spec, own);
    let zone = format!("{}-1", spec["region"].as_str().unwrap_or_default());
    fill(spec, json!({ "availabilityZone": zone }));
    let boot_volume = json!({"size": DEFAULT_BOOT_VOLUME_GB, "deletionPolicy": "Delete"});
    fill(&mut spec["bootVolume"], boot_volume);

    // The order of these lists means nothing, so it must not show in any child.
    if let Some(Json::Array(volumes)) = spec.get_mut("volumes") {
        volumes.sort_by_cached_key(|volume| volume["name"].to_string());
    }
    for list in ["firewall", "egress", "securityGroupRefs"] {
        if let Some(Json::Array(items)) = spec.get_mut(list) {
            items.sort_by_cached_key(Json::to_string);
            items.dedup();
        }
    }

    for (list, cidr, group) in RULE_ENDS {
        let mut rules = spec[list].as_array().into_iter().flatten();
        if rules.any(|rule| rule.get(cidr).is_some() == rule.get(group).is_some()) {
            let message =
                format!("each rule of spec.{list} needs exactly one of {cidr} and {group}");
            return Err(Error::failed(message));
        }
    }
    interfaces::check_entries(spec)?;
    for (pointer, choice) in CHOICES {
        let is_set = |field: &&&str| {
            spec.pointer(&format!("{pointer}/{field}"))
                .is_some_and(|value| *value != false)
        };
        if choice.iter().filter(is_set).count() > 1 {
            let (field, choice) = (pointer.replace('/', "."), choice.join(", "));
            let message = format!("spec{field} takes only one of {choice}");
            return Err(Error::failed(message));
        }
    }
    Ok(())
}

/// The built-in templates can't do without these.
pub fn require_server_fields(spec: &Json) -> Result<(), Error> {
    let import = spec.get("importId").or(spec["bootVolume"].get("importId"));
    let required = [Some("machineType"), import.is_none().then_some("image")];
    let mut required = required.into_iter().flatten();
    if let Some(field) = required.find(|field| spec.get(field).is_none()) {
        return Err(Error::failed(format!(
            "spec.{field} is missing; set it on the machine or in the template's defaults"
        )));
    }
    match spec.get("image") {
        Some(image) if IMAGE_SOURCES.iter().all(|it| image.get(it).is_none()) => {
            let choice = IMAGE_SOURCES.join(", ");
            Err(Error::failed(format!("spec.image needs one of {choice}")))
        }
        _ => Ok(()),
    }
}

fn fill(target: &mut Json, defaults: Json) {
    for (field, default) in defaults.as_object().into_iter().flatten() {
        if target.get(field).is_none() {
            target[field] = default.clone();
        }
    }
}

/// Defaults pass no admission, so each must come through the spec's own type whole.
fn check_fields(spec: &Json, defaults: &Map<String, Json>) -> Result<(), String> {
    for (field, default) in defaults {
        let alone = json!({"projectId": spec["projectId"], field: default});
        let typed = StackitMachineSpec::deserialize(alone);
        let typed = typed.map_err(|error| format!("{field}: {}", without_value(&error)))?;
        if let Some(lost) = first_lost(default, &to_json(&typed)[field]) {
            return Err(format!("a machine has no field {field}{lost}"));
        }
    }
    Ok(())
}

/// The path of the first thing in `written` that says something and is missing from `kept`.
fn first_lost(written: &Json, kept: &Json) -> Option<String> {
    let lost = match written {
        Json::Bool(false) => None,
        Json::Object(fields) => fields.iter().find_map(|(field, value)| {
            first_lost(value, &kept[field]).map(|lost| format!(".{field}{lost}"))
        }),
        Json::Array(items) => items.iter().enumerate().find_map(|(index, item)| {
            first_lost(item, &kept[index]).map(|lost| format!("[{index}]{lost}"))
        }),
        _ => kept.is_null().then(String::new),
    }?;
    // If all of it is missing, the path ends here.
    Some(if kept.is_null() { String::new() } else { lost })
}
