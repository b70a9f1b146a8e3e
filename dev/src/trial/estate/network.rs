//! The part of an audit that is about a machine's interfaces and its firewall.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Audit, NAME_LABEL, prefix_length};
use crate::harness::{Collection, Json};
use crate::sim::Sim;
use crate::trial::model::{entry_of, has_own_group};
use crate::trial::surroundings::{SHARED_GROUP, SHARED_GROUP_ID, STRANGERS_PREFIX};

/// A rule's direction, its first port, and the prefix or the name of the group at its other end.
type Rule<'a> = (&'a str, Option<i64>, &'a str);

impl<'a> Audit<'a> {
    pub(super) fn network(&mut self, server: &Value, sim: &Sim) {
        let (wanted, id) = (&self.spec["network"], server.text("/nics/0/networkId"));
        self.expect("network", &wanted["id"], &json!(id));
        // A server that was taken over keeps its network.
        let is_foreign = |network: Value| network["labels"][NAME_LABEL].is_null();
        let is_kept =
            wanted["ipv4"].is_null() && sim.get(Collection::Network, id).is_some_and(is_foreign);
        if wanted["id"].is_null() && !is_kept {
            let length = prefix_length(self.by_id(Collection::Network, id));
            self.expect("prefixLength", &wanted["ipv4"]["prefixLength"], &length);
        }
    }

    pub(super) fn interfaces(&mut self, server: &Value) {
        let (spec, nics, groups) = (self.spec, server.items("/nics"), self.groups());
        self.interface(
            None,
            &spec["network"],
            nics.get(..1).unwrap_or_default(),
            &groups,
        );
        for entry in spec.items("/interfaces") {
            let further = nics.get(1..).unwrap_or_default();
            self.interface(entry["name"].as_str(), entry, further, &groups);
        }
        let (found, wanted) = (nics.len(), 1 + spec.items("/interfaces").len());
        self.expect("number of NICs", &json!(wanted), &json!(found));
    }

    /// Finds the interface of an entry among `nics`. The first has no entry.
    fn interface(
        &mut self,
        entry: Option<&str>,
        wanted: &Value,
        nics: &[Value],
        groups: &BTreeSet<&str>,
    ) {
        let what = |field| format!("{field} of interface {}", entry.unwrap_or("0"));
        let own = self.all(Collection::Nic);
        let mut own = own.filter(|it| it.machine() == self.name && entry_of(&it.name) == entry);
        let found = own.find_map(|it| Some((it, nics.iter().find(|nic| nic["nicId"] == it.id())?)));
        self.need(Collection::Nic, found.map(|(resource, _)| resource));
        let Some((_, nic)) = found else {
            return;
        };

        let is_secured = wanted["nicSecurity"] != false;
        self.expect(
            &what("network"),
            &wanted["network"]["id"],
            &nic["networkId"],
        );
        self.expect(&what("address"), &wanted["ipv4Address"], &nic["ipv4"]);
        self.expect(
            &what("nicSecurity"),
            &json!(is_secured),
            &nic["nicSecurity"],
        );
        let [asked, mut allowed] = [wanted, nic].map(|it| texts(it, "/allowedAddresses"));
        // A field that the spec doesn't set is left to others.
        if wanted["allowedAddresses"].is_null() {
            allowed.remove(STRANGERS_PREFIX);
        }
        self.expect(&what("allowedAddresses"), &json!(asked), &json!(allowed));

        // The default group, and those of strangers, are no concern of the spec's.
        let mut applied = texts(nic, "/securityGroups");
        applied.retain(|id| self.group_name(id).is_some());
        let asked = BTreeSet::from_iter(groups.iter().filter(|_| is_secured));
        self.expect(&what("groups"), &json!(asked), &json!(applied));
    }

    /// The IDs of the groups that the machine must be in.
    fn groups(&mut self) -> BTreeSet<&'a str> {
        let joins = !self.spec.items("/securityGroupRefs").is_empty();
        let mut ids = BTreeSet::from_iter(joins.then_some(SHARED_GROUP_ID));
        if has_own_group(self.spec) {
            let group = self.named(Collection::SecurityGroup, self.name);
            self.rules(group);
            ids.insert(group.text("/id"));
        }
        ids
    }

    fn rules(&mut self, group: &'a Value) {
        let (wanted, name) = (wanted_rules(self.spec), self.name);
        let rule = |it: &'a Value| {
            let remote = it["remoteSecurityGroupId"].as_str();
            // A range of every address is as good as none.
            let range = it["ipRange"]
                .as_str()
                .filter(|range| !range.ends_with("/0"));
            let peer = remote.map_or(range.unwrap_or_default(), |id| {
                self.group_name(id).unwrap_or(id)
            });
            (it.text("/direction"), it["portRange"]["min"].as_i64(), peer)
        };
        let found: BTreeSet<Rule> = group.items("/rules").iter().map(rule).collect();
        for rule in found.difference(&wanted) {
            self.amiss.push(format!("{name} allows {rule:?}"));
        }
        for rule @ (_, _, peer) in wanted.difference(&found) {
            let list = match *peer != name && self.estate.lost_groups.contains(*peer) {
                true => &mut self.lapsed,
                false => &mut self.amiss,
            };
            list.push(format!("{name} doesn't allow {rule:?}"));
        }
    }

    /// The name of the object that stands for a group.
    fn group_name(&self, id: &str) -> Option<&'a str> {
        let own = self.all(Collection::SecurityGroup).find(|it| it.id() == id);
        let shared = (id == SHARED_GROUP_ID).then_some(SHARED_GROUP);
        own.map(|it| it.name.as_str()).or(shared)
    }
}

fn wanted_rules(spec: &Value) -> BTreeSet<Rule<'_>> {
    let mut rules = BTreeSet::from_iter(spec["egress"].is_null().then_some(("egress", None, "")));
    for (direction, list, peers) in [
        ("ingress", "/firewall", ["from", "fromGroup"]),
        ("egress", "/egress", ["to", "toGroup"]),
    ] {
        for rule in spec.items(list) {
            let peer = peers.iter().find_map(|field| rule[field].as_str());
            rules.insert((direction, rule["port"].as_i64(), peer.unwrap_or_default()));
        }
    }
    rules
}

fn texts<'a>(value: &'a Value, pointer: &str) -> BTreeSet<&'a str> {
    value
        .items(pointer)
        .iter()
        .filter_map(Value::as_str)
        .collect()
}
