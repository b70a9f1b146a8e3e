//! What is learnt when the operator writes a machine's status: invariants 4 and 9, and the ground for 8.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::Value;

use super::estate::{Estate, Resource};
use super::ledger::Ledger;
use super::model::{LAG, Revision, entry_of, imports, named_group};
use super::proxy::{ApiWrite, Witness};
use super::sightings::Records;
use super::{Invariant, SHARED_GROUP, Trial};
use crate::harness::{Collection, Json, World};

/// A machine as it was when it was last Ready.
pub(super) struct LastReady {
    uid: String,
    spec: Value,
    revision: usize,
    at: Instant,
    /// Its resources by ID, with their names and sizes.
    parts: BTreeMap<String, (String, Option<i64>)>,
    interfaces: Vec<Resource>,
}

impl LastReady {
    /// Whether a disk has grown or given way to another, or another server has come to run.
    fn is_outgrown_by(&self, machine: &str, first_seen: Instant, resource: &Resource) -> bool {
        let (document, part) = (&resource.document, self.parts.get(resource.id()));
        let is_successor = || {
            let mut parts = self.parts.values();
            self.at < first_seen && parts.any(|(name, _)| *name == resource.name)
        };
        resource.machine() == machine
            && match (resource.collection, part) {
                (Collection::Volume, Some((_, size))) => document["size"].as_i64() > *size,
                (Collection::Volume, None) => is_successor(),
                (Collection::Server, None) => {
                    is_successor() && !matches!(document.text("/status"), "CREATING" | "ERROR")
                }
                _ => false,
            }
    }
}

impl Trial {
    /// The spec and revision on which a machine was last Ready.
    pub fn last_ready(&self, machine: &Value) -> Option<(Value, Revision)> {
        let ledger = self.ledger.lock();
        let last = ledger.last_ready.get(machine.name());
        let last = last.filter(|last| last.uid == machine.uid())?;
        let revision = ledger.model.revisions.get(last.revision)?;
        Some((last.spec.clone(), revision.clone()))
    }

    /// Whether invariant 8 holds the operator to the machine's last Ready spec.
    pub fn has_way_back(&self, name: &str) -> bool {
        let (sim, mut ledger) = (&self.world.sim, self.ledger.lock());
        ledger.sightings.take(&Estate::of(sim));
        let Some(last) = ledger.last_ready.get(name) else {
            return false;
        };
        let exists = |id| {
            let found = sim.get(Collection::Volume, id);
            let found = found.or_else(|| sim.get(Collection::Server, id));
            found.is_some_and(|it| it["status"] != "DELETING")
        };
        let mut sightings = ledger.sightings.all();
        let rules = ["/firewall", "/egress"].map(|list| last.spec.items(list));
        let mut groups = rules.into_iter().flatten().filter_map(named_group);
        imports(&last.spec).all(exists)
            && groups.all(|it| [name, SHARED_GROUP].contains(&it) || ledger.model.wants_group(it))
            && !sightings.any(|(first, it)| last.is_outgrown_by(name, *first, it))
    }
}

/// Holds each status that calls a machine Ready against the cloud as it is when that is written.
/// A watch would show it too late, when the next edit may be under way.
pub(super) fn witness(world: Arc<World>, ledger: Arc<Mutex<Ledger>>) -> Witness {
    Box::new(move |write| {
        note_dropped_secret(&world, &ledger, write);
        if write.resource != "stackitmachines" || !write.is_status {
            return None;
        }
        let (estate, world, ledger) = (Estate::of(&world.sim), world.clone(), ledger.clone());
        ledger.lock().sightings.take(&estate);
        let at = Instant::now();
        Some(Box::new(move |machine| {
            let mut ledger = ledger.lock();
            ledger.model.observed(&machine);
            if machine.is_ready() {
                judge_ready(&world, &mut ledger, &estate, &machine, at);
            }
        }))
    })
}

fn judge_ready(world: &World, ledger: &mut Ledger, estate: &Estate, machine: &Value, at: Instant) {
    let (name, mut amiss) = (machine.name(), Vec::new());
    // An edit of a template is no new generation, so Ready may speak of an earlier revision.
    let oldest = ledger.last_ready.get(name).map_or(0, |last| last.revision);
    let revisions = ledger.model.revisions.clone().into_iter().enumerate();
    for (index, revision) in revisions.skip(oldest) {
        if revision.flaw.is_some() {
            continue;
        }
        let spec = revision.fill(&machine["spec"]);
        let audit = estate.audit(name, &spec, &world.sim, &ledger.model);
        amiss = audit.amiss;
        if amiss.is_empty() {
            let parts = estate
                .resources
                .iter()
                .filter(|it| audit.needed.contains(it.id()));
            let interfaces = parts.clone().filter(|it| it.collection == Collection::Nic);
            let interfaces: Vec<_> = interfaces.cloned().collect();
            judge_addresses(world, ledger, name, &interfaces);
            let in_use = parts.clone().map(|it| (it.id().into(), it.name.clone()));
            ledger.model.ready(machine, index, in_use.collect(), at);
            let sized = |it: &Resource| (it.name.clone(), it.document["size"].as_i64());
            let last = LastReady {
                uid: machine.uid().into(),
                spec: machine["spec"].clone(),
                revision: index,
                at,
                interfaces,
                parts: parts.map(|it| (it.id().into(), sized(it))).collect(),
            };
            ledger.last_ready.insert(name.into(), last);
            return;
        }
    }
    // Nor is the deletion of a Server object, which a status can't know of at once.
    let mut removals = ledger.model.removals.iter();
    let is_behind = removals.any(|it| it.kind == "Server" && it.name == name && at < it.at + LAG);
    if !is_behind && !ledger.tampered.contains(name) {
        let generation = &machine["metadata"]["generation"];
        let detail = format!("at generation {generation}, {}", amiss.join("; "));
        let violation = Invariant::HonestReady.broken(detail);
        ledger.violations.push(violation);
    }
}

/// Holds the interfaces of a Ready machine against those with which it was last Ready.
fn judge_addresses(world: &World, ledger: &mut Ledger, machine: &str, now: &[Resource]) {
    let before = ledger.last_ready.get(machine).map(|it| &it.interfaces);
    for old in before.into_iter().flatten() {
        let new = now
            .iter()
            .find(|it| entry_of(&it.name) == entry_of(&old.name));
        let [was, is] = [Some(old), new].map(|it| it.map_or("", |it| it.document.text("/ipv4")));
        let is_unasked = || {
            let records = Records {
                sim: &world.sim,
                history: &world.sim.history(),
                sightings: &ledger.sightings,
            };
            (ledger.model).has_kept(&records.thing(Collection::Nic, old.id(), &old.name))
        };
        if was != is && is_unasked() {
            let detail = format!("{} went from {was} to {is}", old.name);
            (ledger.violations).push(Invariant::SameAddress.broken(detail));
        }
    }
}

fn note_dropped_secret(world: &World, ledger: &Mutex<Ledger>, write: &ApiWrite) {
    if let Some(machine) = write.name.strip_suffix("-connection")
        && write.verb == "delete"
    {
        let mut left = Estate::of(&world.sim).resources.into_iter();
        if left.any(|it| it.collection == Collection::Volume && it.machine() == machine) {
            ledger.lock().secret_dropped.insert(machine.into());
        }
    }
}
