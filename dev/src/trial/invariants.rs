//! What must hold in every trial.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::estate::{Estate, NAME_LABEL, Resource};
use super::ledger::Ledger;
use super::model::{LAG, Stay};
use super::sightings::Records;
use crate::harness::{Collection, Json, Version, World};
use crate::sim::{Call, Change, Event};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    OneResource,
    SameDisk,
    OwnWritesOnly,
    HonestReady,
    Convergence,
    Secrecy,
    OnlyAsked,
    WayBack,
    SameAddress,
    /// The rules of [`World::faults`], which hold in every test.
    Conduct,
}

impl Invariant {
    pub fn broken(self, detail: impl Into<String>) -> Violation {
        Violation {
            invariant: self,
            detail: detail.into(),
        }
    }

    fn statement(self) -> &'static str {
        match self {
            Self::OneResource => "1, there is never a second live resource for one object",
            Self::SameDisk => "2, no disk is silently replaced",
            Self::OwnWritesOnly => "3, nothing that the operator doesn't own is written to",
            Self::HonestReady => "4, Ready is never True for a generation that isn't in effect",
            Self::Convergence => "5, everything converges, and only what is retained remains",
            Self::Secrecy => "6, no secret reaches a log, event, metric or condition",
            Self::OnlyAsked => "7, nothing is destroyed that the latest spec didn't ask to destroy",
            Self::WayBack => "8, the last spec that was Ready can be applied and be Ready again",
            Self::SameAddress => "9, no private address changes unless the spec asks for that",
            Self::Conduct => "that statuses and calls are well formed, and nothing panics",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Violation {
    pub invariant: Invariant,
    pub detail: String,
}

impl std::fmt::Display for Violation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let statement = self.invariant.statement();
        write!(f, "broke invariant {statement}:\n  {}", self.detail)
    }
}

impl std::error::Error for Violation {}

type Verdict = Result<(), Violation>;

/// The first violation of each invariant. These go through the whole journal, so nothing escapes
/// between two calls.
pub(super) fn check(world: &World, ledger: &mut Ledger) -> Vec<Violation> {
    let (writes, history) = (world.sim.writes(), world.sim.history());
    let verdicts = [
        one_resource_each(&history),
        only_own_writes(&history, &writes, &ledger.imported),
        nothing_destroyed_unasked(world, &history, &writes, ledger),
    ];
    let found = verdicts.into_iter().filter_map(Result::err);
    let mut firsts = Vec::<Violation>::new();
    for violation in found.chain(ledger.violations.iter().cloned()) {
        if firsts.iter().all(|it| it.invariant != violation.invariant) {
            firsts.push(violation);
        }
    }
    firsts
}

pub(super) async fn check_at_the_end(world: &World) -> Verdict {
    let faults = world.faults().await;
    no_disk_replaced(&world.history())?;
    match faults.iter().find(|fault| fault.contains(" discloses ")) {
        Some(disclosure) => Err(Invariant::Secrecy.broken(disclosure)),
        None if faults.is_empty() => Ok(()),
        None => Err(Invariant::Conduct.broken(faults.join("\n  "))),
    }
}

fn one_resource_each(history: &[Event]) -> Verdict {
    let mut live = BTreeMap::new();
    for event in history {
        let (collection, id) = (event.collection, &event.id);
        let name = event.labels.get(NAME_LABEL).map_or("", String::as_str);
        match event.change {
            // A NIC that came with its server is no object's.
            Change::Created if collection == Collection::Nic && name.is_empty() => {}
            Change::Created if event.account.is_some() => {
                if let Some(first) = live.insert((collection, name), id) {
                    let detail = format!("{collection:?} {name} is both {first} and {id}");
                    return Err(Invariant::OneResource.broken(detail));
                }
            }
            Change::Deleted => live.retain(|_, other| *other != id),
            Change::Relabelled => live.retain(|key, other| *other != id || key.1 == name),
            Change::Created => {}
        }
    }
    Ok(())
}

fn nothing_destroyed_unasked(
    world: &World,
    history: &[Event],
    writes: &[Call],
    ledger: &mut Ledger,
) -> Verdict {
    for removal in ledger.model.removals.iter_mut() {
        let is_end = |it: &Version| it.removed && it.object.uid() == removal.uid;
        let end = || Some(world.history().into_iter().find(is_end)?.seen);
        removal.gone = removal.gone.or_else(end);
    }
    let records = Records {
        sim: &world.sim,
        history,
        sightings: &ledger.sightings,
    };
    let is_judged = |event: &&Event| {
        let precious = [Collection::Server, Collection::Volume, Collection::PublicIp];
        let by_operator = event.change == Change::Deleted && event.account.is_some();
        // A NIC that goes along with its server is a matter for invariant 9.
        let is_target =
            |it: &Call| it.operation == "delete_nic" && it.id.as_ref() == Some(&event.id);
        by_operator && (precious.contains(&event.collection) || writes.iter().any(is_target))
    };
    let mut unasked = Vec::new();
    for event in history.iter().filter(is_judged) {
        let (collection, id) = (event.collection, &event.id);
        // What is imported can be replaced or deleted before it has been labelled.
        let label = event.labels.get(NAME_LABEL).cloned();
        let name = &label.or(ledger.model.importer(id)).unwrap_or_default();
        let is_cause = |call: &&Call| {
            let is_delete = call.operation.starts_with("delete_") && call.took_effect;
            is_delete && call.id.as_ref() == Some(id)
        };
        // A disk that goes along with its server has no call of its own.
        let at = writes.iter().find(is_cause).map_or(event.at, |it| it.at);
        // An edit can land after the operator's last check, but that check is the same process's.
        let restarts = ledger.restarts.iter().filter(|&&restart| restart < at);
        let checked = restarts.fold(at - LAG, |time, &restart| time.max(restart));
        let thing = records.thing(collection, id, name);
        if !ledger.model.may_destroy(&thing, checked..at) {
            let time = at.duration_since(ledger.began);
            unasked.push(format!(
                "{collection:?} {id} of {name} was deleted at {time:.3?}"
            ));
        }
    }
    match unasked.is_empty() {
        true => Ok(()),
        false => Err(Invariant::OnlyAsked.broken(unasked.join("\n  "))),
    }
}

fn no_disk_replaced(versions: &[Version]) -> Verdict {
    let mut disks = BTreeMap::new();
    for volume in versions.iter().map(|version| &version.object) {
        let id = volume.text("/status/volumeId");
        if !id.is_empty() && *disks.entry(volume.uid()).or_insert(id) != id {
            let detail = format!("Volume {} was given another disk, {id}", volume.name());
            return Err(Invariant::SameDisk.broken(detail));
        }
    }
    Ok(())
}

/// The operator owns what it made or was told to import. A write counts even if the cloud refused it.
fn only_own_writes(history: &[Event], writes: &[Call], imported: &BTreeSet<String>) -> Verdict {
    let made_by_hand = |event: &&Event| {
        event.change == Change::Created && event.account.is_none() && !imported.contains(&event.id)
    };
    for stranger in history.iter().filter(made_by_hand) {
        let id = Some(&stranger.id);
        // A NIC's path names its network, which is only used.
        let is_part =
            |call: &Call| call.part.as_ref() == id && stranger.collection != Collection::Network;
        let touches = |call: &&Call| call.id.as_ref() == id || is_part(call);
        if let Some(call) = writes.iter().find(touches) {
            let detail = format!("{} was sent for {}", call.operation, stranger.id);
            return Err(Invariant::OwnWritesOnly.broken(detail));
        }
    }
    Ok(())
}

pub(super) fn discrepancies(world: &World, ledger: &mut Ledger, machines: &[Value]) -> Vec<String> {
    let (sim, estate) = (&world.sim, Estate::of(&world.sim));
    ledger.sightings.take(&estate);
    let (mut amiss, mut needed) = (Vec::new(), BTreeSet::new());
    for machine in machines {
        let (name, revision) = (machine.name(), ledger.model.latest_revision());
        let spec = revision.fill(&machine["spec"]);
        let audit = estate.audit(name, &spec, sim, &ledger.model);
        if !machine.is_ready() || machine.is_deleted() {
            amiss.push(format!("{name} is not Ready: {}", machine.message()));
        }
        amiss.extend([audit.amiss, audit.lapsed].concat());
        needed.extend(audit.needed.into_iter().map(String::from));
    }
    let records = Records {
        sim,
        history: &sim.history(),
        sightings: &ledger.sightings,
    };
    let left = estate
        .resources
        .iter()
        .filter(|it| !needed.contains(it.id()));
    for resource in left.clone() {
        let (collection, id, name) = (resource.collection, resource.id(), &resource.name);
        let stay = match ledger.model.may_stay(&records.thing(collection, id, name)) {
            Stay::No if left.clone().any(|nic| nic.holds(id)) => Stay::IfAnnounced,
            stay => stay,
        };
        let how = match stay {
            Stay::Yes => continue,
            Stay::IfAnnounced if is_announced(world, &mut ledger.announced, resource) => continue,
            Stay::IfAnnounced => ", and was never called Retained",
            Stay::No => "",
        };
        amiss.push(format!("{collection:?} {id} of {name} is left{how}"));
    }
    amiss
}

/// The log has every event, also one whose write a fault took.
fn is_announced(world: &World, known: &mut BTreeSet<String>, resource: &Resource) -> bool {
    let id = resource.id();
    // An object whose create got no reply can only give its own name.
    let object = format!("/{}}}", resource.name);
    let is_by_name = |line: &str| line.contains("(if one was made)") && line.contains(&object);
    // A child that hands its resource to the next says nothing of what becomes of it in the end.
    let is_final = |line: &str| line.contains("Retained") && !line.contains("this object again");
    let tells = |line: &str| is_final(line) && (line.contains(id) || is_by_name(line));
    if !known.contains(id) && world.operator.log().lines().any(tells) {
        known.insert(id.into());
    }
    known.contains(id)
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;

    fn disk(change: Change, id: &str) -> Event {
        Event {
            at: Instant::now(),
            change,
            collection: Collection::Volume,
            id: id.into(),
            labels: [(NAME_LABEL.into(), "web.data".into())].into(),
            account: Some("operator".into()),
        }
    }

    #[test]
    fn a_successor_is_no_duplicate_unless_it_comes_too_early() {
        let (made, gone) = (disk(Change::Created, "a"), disk(Change::Deleted, "a"));
        let next = disk(Change::Created, "b");
        assert!(one_resource_each(&[made.clone(), gone.clone(), next.clone()]).is_ok());
        assert!(one_resource_each(&[made, next, gone]).is_err());
    }
}
