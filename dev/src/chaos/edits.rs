//! Random edits of a machine's spec, and of its template.

use rand::{RngExt, rngs::StdRng};
use serde_json::{Value, json};

use super::{imports, networking, pick};
use crate::harness::{Json, PUBLIC_KEY, SECRET_MARK, merged};
use crate::trial::{IMAGES, NO_SUCH_TYPE, Revision, Stage, Trial};

const OPTIONAL: [&str; 15] = [
    "bootVolume",
    "deletionPolicy",
    "deletionProtection",
    "egress",
    "firewall",
    "interfaces",
    "labels",
    "network",
    "powerState",
    "publicIp",
    "securityGroupRefs",
    "ssh",
    "updatePolicy",
    "userData",
    "volumes",
];

/// One doesn't compile, and the other fails only when it is rendered.
const FLAWS: [&str; 2] = ["{% if %}", "metadata: {{ values.missing.field }}"];

pub(super) struct Editor {
    image_from_url: Value,
    /// Counts up, since disks can only grow.
    size: i64,
}

impl Editor {
    pub fn new(stage: &Stage) -> Self {
        Self {
            image_from_url: stage.image_from_url(),
            size: 32,
        }
    }

    /// One to three changes in one edit.
    pub fn edit(
        &mut self,
        trial: &Trial,
        machine: &str,
        mut spec: Value,
        dice: &mut StdRng,
    ) -> Value {
        for _ in 0..dice.random_range(1..=3) {
            let patch = self.patch(trial, machine, &spec, dice);
            spec = patched(spec, patch);
        }
        spec
    }

    /// An edit that asks for a new server, which may be one that can't be had.
    pub fn replacement(&mut self, spec: Value, dice: &mut StdRng) -> Value {
        let changes = [self.image(dice), self.user_data()];
        let mut patch = merged(pick(dice, changes), json!({"updatePolicy": "Replace"}));
        if dice.random_bool(0.3) {
            patch["machineType"] = NO_SUCH_TYPE.into();
        }
        patched(spec, patch)
    }

    fn patch(&mut self, trial: &Trial, machine: &str, spec: &Value, dice: &mut StdRng) -> Value {
        self.size += 1;
        match dice.random_range(0..33) {
            0 => json!({"machineType": pick(dice, ["g2i.2", "g2i.4"])}),
            1 | 2 => json!({"powerState": pick(dice, ["Active", "Inactive", "Deallocated"])}),
            3 => json!({"bootVolume": {"size": self.size}}),
            4 | 5 => json!({"publicIp": spec["publicIp"] != true}),
            6 | 25.. => networking::patch(trial, machine, spec, dice),
            7 => json!({"labels": {"team": pick(dice, ["red", "blue"])}}),
            8 => self.user_data(),
            9 => self.image(dice),
            10 => {
                let ipv4 = json!({"prefixLength": pick(dice, [24, 26])});
                json!({"network": {"id": null, "ipv4": ipv4}})
            }
            11 => json!({"deletionPolicy": policy(dice)}),
            12 => json!({"bootVolume": {"deletionPolicy": policy(dice)}}),
            13 => json!({"deletionProtection": spec["deletionProtection"] != true}),
            14 => json!({"updatePolicy": pick(dice, ["InPlace", "Replace", "Replace"])}),
            15 => json!({"paused": spec["paused"] != true}),
            // The same key, spelt in two ways.
            16 if spec["template"].is_null() => {
                json!({"ssh": {"publicKey": format!("{PUBLIC_KEY}{}", pick(dice, ["", "\n"]))}})
            }
            17..20 => removal(spec, dice),
            20 => {
                let mut entry = self.entry("brought", dice);
                entry["importId"] = imports::disk(trial).into();
                json!({"volumes": with_entry(spec.items("/volumes"), "brought", Some(entry))})
            }
            _ => {
                let name = pick(dice, ["data", "cache", "log", "brought"]);
                let listed = spec.items("/volumes").iter().find(|it| it["name"] == name);
                let entry = match (listed, dice.random_range(0..4)) {
                    (None, _) => Some(self.entry(name, dice)),
                    (Some(entry), 0) => Some(merged(entry.clone(), json!({"size": self.size}))),
                    (Some(entry), 1) => Some(with_policy(entry.clone(), dice)),
                    (Some(_), _) => None,
                };
                json!({"volumes": with_entry(spec.items("/volumes"), name, entry)})
            }
        }
    }

    fn entry(&self, name: &str, dice: &mut StdRng) -> Value {
        with_policy(json!({"name": name, "size": self.size}), dice)
    }

    fn user_data(&mut self) -> Value {
        self.size += 1;
        json!({"userData": format!("#cloud-config\n# {SECRET_MARK} {}\n", self.size)})
    }

    fn image(&self, dice: &mut StdRng) -> Value {
        let [first, second] = IMAGES.map(|name| json!({ "name": name }));
        let image = pick(dice, [first, second, self.image_from_url.clone()]);
        let [name, url, format] = ["name", "url", "diskFormat"].map(|field| &image[field]);
        json!({
            "image": {"name": name, "url": url, "diskFormat": format},
            "bootVolume": {"importId": null},
        })
    }
}

/// Two edits in a row: a disk's policy changes, and then its entry goes.
pub(super) fn change_policy_then_drop(spec: &Value, dice: &mut StdRng) -> Option<[Value; 2]> {
    let entries = spec.items("/volumes");
    let entry = entries.get(dice.random_range(0..entries.len().max(1)))?;
    let policy = match entry["deletionPolicy"] == "Delete" {
        true => pick(dice, [json!("Retain"), Value::Null]),
        false => json!("Delete"),
    };
    let changed = merged(entry.clone(), json!({ "deletionPolicy": policy }));
    let volumes = [Some(changed), None].map(|it| with_entry(entries, entry.text("/name"), it));
    Some(volumes.map(|volumes| patched(spec.clone(), json!({ "volumes": volumes }))))
}

/// Breaks the template, or mends it and changes a default.
pub(super) fn revise(revision: Revision, dice: &mut StdRng) -> Revision {
    let defaults = revision.defaults;
    if revision.flaw.is_none() && dice.random_bool(0.25) {
        let flaw = Some(pick(dice, FLAWS));
        return Revision { defaults, flaw };
    }
    let patch = match dice.random_range(0..6) {
        0 => json!({"publicIp": pick(dice, [json!(true), Value::Null])}),
        1 => json!({"bootVolume": {"deletionPolicy": policy(dice)}}),
        2 => json!({"powerState": pick(dice, [json!("Inactive"), Value::Null])}),
        _ => {
            let name = pick(dice, ["spool", "work"]);
            let entry = with_policy(json!({"name": name, "size": 1}), dice);
            let entry = dice.random_bool(0.6).then_some(entry);
            json!({"volumes": with_entry(defaults.items("/volumes"), name, entry)})
        }
    };
    let defaults = patched(defaults, patch);
    Revision {
        defaults,
        flaw: None,
    }
}

/// Merges the patch, and leaves out the fields that end up empty.
pub(super) fn patched(spec: Value, patch: Value) -> Value {
    let mut spec = merged(spec, patch);
    if let Some(fields) = spec.as_object_mut() {
        fields.retain(|_, value| *value != json!({}) && *value != json!([]));
    }
    spec
}

/// Removes one of the optional fields that are set, or else every `importId`.
fn removal(spec: &Value, dice: &mut StdRng) -> Value {
    let mut set = OPTIONAL.to_vec();
    set.retain(|field| spec.get(field).is_some());
    match set.get(dice.random_range(0..set.len() + 2)) {
        Some(&field) => json!({field: null}),
        None => imports::forget(spec, |_| true),
    }
}

pub(super) fn with_entry(entries: &[Value], name: &str, entry: Option<Value>) -> Vec<Value> {
    let others = entries.iter().filter(|it| it["name"] != name);
    others.cloned().chain(entry).collect()
}

fn with_policy(entry: Value, dice: &mut StdRng) -> Value {
    merged(entry, json!({"deletionPolicy": policy(dice)}))
}

fn policy(dice: &mut StdRng) -> Option<&'static str> {
    pick(dice, [None, Some("Retain"), Some("Delete"), Some("Delete")])
}
