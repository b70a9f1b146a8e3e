//! The life of a machine that has every feature.

use anyhow::Result;
use serde_json::{Value, json};

use crate::harness::{Cascade, machine, merged};
use crate::trial::{CREDENTIALS, IMAGES, LAN, Stage, TEMPLATE, Trial, in_lan};

const NAME: &str = "web";

/// One thing that a user does, and waits for.
pub(super) struct Phase {
    pub name: &'static str,
    /// `None` deletes the machine.
    pub machine: Option<Value>,
}

impl Phase {
    pub async fn begin(&self, trial: &Trial) -> Result<()> {
        match &self.machine {
            Some(machine) => trial.apply(machine).await,
            None => trial.delete(NAME, Cascade::Background).await,
        }
    }
}

pub(super) fn phases(stage: &Stage) -> Vec<Phase> {
    let scratch = |name| json!({"name": name, "size": 2, "deletionPolicy": "Delete"});
    let open = |port| json!({"port": port, "from": "203.0.113.0/24"});
    let fixed = json!({"ipv4Address": format!("{LAN}.40"), "nicSecurity": false});
    let lan = merged(in_lan("lan"), fixed);
    let created = json!({
        "template": {"name": TEMPLATE},
        "credentialsRef": {"name": CREDENTIALS},
        "updatePolicy": "Replace",
        "bootVolume": {"size": 20},
        "network": {"ipv4": {"prefixLength": 24}},
        "volumes": [{"name": "data", "size": 5}, scratch("cache")],
        "interfaces": [lan, in_lan("old")],
        "publicIp": true,
        "firewall": [open(22), {"port": 7946, "fromGroup": NAME}],
        "ssh": {"generate": true},
        "labels": {"team": "web"},
        "powerState": "Inactive",
    });
    let edit = json!({
        "machineType": "g2i.4",
        "bootVolume": {"size": 30},
        "volumes": [{"name": "data", "size": 8}, scratch("spool")],
        "network": {"allowedAddresses": ["192.0.2.7"]},
        "interfaces": [lan, in_lan("new")],
        "firewall": [open(443)],
        "egress": [{"port": 7946, "toGroup": NAME}],
        "labels": {"team": null, "tier": "front"},
        "metadata": {"role": "web"},
        "serviceAccountMails": ["web@sa.stackit.cloud"],
        "powerState": "Active",
    });
    let rebuild = json!({"image": {"name": IMAGES[1]}});
    let replacement = json!({
        "image": stage.image_from_url(),
        "network": {"ipv4": {"prefixLength": 26}},
        "powerState": "Deallocated",
    });
    let edited = merged(created.clone(), edit);
    let rebuilt = merged(edited.clone(), rebuild);
    let replaced = merged(edited.clone(), replacement);
    let phases = [
        ("create", Some(created)),
        ("edit", Some(edited)),
        ("rebuild", Some(rebuilt)),
        ("replace", Some(replaced)),
        ("delete", None),
    ];
    let phase = |(name, spec): (_, Option<Value>)| Phase {
        name,
        machine: spec.map(|spec| machine(NAME, spec)),
    };
    phases.map(phase).into()
}
