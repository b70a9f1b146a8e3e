//! Other people in the same project: what they own, and what they do to one of our machines.

use rand::{RngExt, rngs::StdRng};
use serde_json::{Value, json};

use super::users::MACHINES;
use crate::harness::{Collection, Json, World, merged};
use crate::trial::{Estate, LAN_ID, NAME_LABEL, STRANGERS_PREFIX, Trial};

pub(super) struct Strangers {
    /// The one machine that they touch. The others' statuses have no excuse.
    victim: &'static str,
    /// A disk of their own.
    disk: String,
    /// A security group of their own, as a load balancer has.
    group: String,
}

impl Strangers {
    /// Makes resources that look like ours: with our names and no labels, or with the labels of
    /// the same object in another cluster.
    pub fn arrive(trial: &Trial, victim: &'static str) -> Self {
        let world = &trial.world;
        let disk = json!({"availabilityZone": "eu01-1", "size": 1});
        for machine in MACHINES {
            for (collection, name, body) in [
                (Collection::Network, machine.into(), json!({})),
                (
                    Collection::Nic,
                    machine.into(),
                    json!({"networkId": LAN_ID}),
                ),
                (Collection::SecurityGroup, machine.into(), json!({})),
                (
                    Collection::Server,
                    machine.into(),
                    world.server_by_hand(machine),
                ),
                (Collection::Volume, format!("{machine}.log"), disk.clone()),
            ] {
                let body = merged(body, json!({ "name": name }));
                let labels = json!({"labels": twin_labels(world, collection, &name)});
                world.sim.create(collection, body.clone());
                world.sim.create(collection, merged(body, labels));
            }
        }
        trial.expect_tampering(victim);
        let disk = world.sim.create(Collection::Volume, disk);
        let disk = disk.text("/id").into();
        let group = world
            .sim
            .create(Collection::SecurityGroup, json!({"name": "balancer"}));
        let group = group.text("/id").into();
        Self {
            victim,
            disk,
            group,
        }
    }

    /// Changes something behind the operator's back, if it exists and the cloud allows it.
    pub fn meddle(&self, trial: &Trial, dice: &mut StdRng) {
        let (world, victim) = (&trial.world, self.victim);
        let estate = Estate::of(&world.sim);
        let find = |collection, name: &str| {
            let mut all = estate.resources.iter();
            let found = all.find(|it| it.collection == collection && it.name == name);
            found.map_or(&Value::Null, |it| &it.document)
        };
        let log = format!("{victim}.log");
        let server = find(Collection::Server, victim).text("/id");
        let nics = find(Collection::Server, victim).items("/nics");
        let further = nics.get(1).map_or("", |nic| nic.text("/nicId"));
        let disk = find(Collection::Volume, &log).text("/id");
        let address = find(Collection::PublicIp, victim).text("/id");
        let group = find(Collection::SecurityGroup, victim);
        let is_ingress = |rule: &&Value| rule["direction"] == "ingress";
        let rule = group.items("/rules").iter().find(is_ingress);
        let (group, rule) = (group.text("/id"), rule.map_or("", |rule| rule.text("/id")));

        let perform = |operation, ids: &[&str], body| {
            if world.sim.try_perform(operation, ids, body).is_ok() {
                trial.note(format!("stranger: {operation} of {victim} {ids:?}"));
            }
        };
        match dice.random_range(0..14) {
            0 => perform("stop_server", &[server], Value::Null),
            1 => perform("delete_server", &[server], Value::Null),
            2 => perform(
                "update_server",
                &[server],
                json!({"labels": {"team": null}}),
            ),
            3 => perform("detach_volume", &[server, disk], Value::Null),
            4 => perform("attach_volume", &[server, &self.disk], Value::Null),
            5 => perform("delete_rule", &[group, rule], Value::Null),
            6 => perform("remove_security_group", &[server, group], Value::Null),
            7 => perform("remove_public_ip", &[server, address], Value::Null),
            8 => {
                perform("remove_public_ip", &[server, address], Value::Null);
                perform("delete_public_ip", &[address], Value::Null);
            }
            9 => perform("add_security_group", &[server, &self.group], Value::Null),
            10 => perform("detach_nic", &[server, further], Value::Null),
            11 => perform("delete_nic", &[further], Value::Null),
            12 => {
                let first = nics.first().map_or("", |nic| nic.text("/nicId"));
                perform(
                    "update_nic",
                    &[first],
                    json!({"allowedAddresses": [STRANGERS_PREFIX]}),
                );
            }
            _ => {
                perform("detach_volume", &[server, disk], Value::Null);
                perform("delete_volume", &[disk], Value::Null);
            }
        }
    }
}

fn twin_labels(world: &World, collection: Collection, name: &str) -> Value {
    let kind = match collection {
        Collection::Nic => "NetworkInterface".into(),
        other => format!("{other:?}"),
    };
    json!({
        "sostackit.dev.cluster": "elsewhere",
        "sostackit.dev.holder": "elsewhere",
        "sostackit.dev.namespace": world.namespace,
        "sostackit.dev.kind": kind,
        NAME_LABEL: name,
    })
}
