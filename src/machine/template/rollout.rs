//! Which machines may take their servers down for a template's edit: `maxUnavailable` at a time.
//!
//! A machine queues, sets `status.template.updating` once it is admitted, and clears that when
//! it is Ready again. A restarted operator reads from that field who is updating. Every step but
//! the report touches one machine, so a rollout costs time in proportion to its fleet.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;

use super::library;
use crate::api::{AppliedTemplate, Kind, StackitMachine};
use crate::machine::Pass;
use crate::machine::render::Template;
use crate::reconcile::{Context, ObjectKey, Step, Waker};

#[derive(Default)]
pub struct Rollouts(Mutex<Ledger>);

#[derive(Default)]
struct Ledger {
    fleets: HashMap<String, Fleet>,
    template_of: HashMap<ObjectKey, String>,
}

/// The machines of one template.
#[derive(Default)]
struct Fleet {
    members: HashMap<ObjectKey, Member>,
    updating: BTreeSet<ObjectKey>,
    queue: BTreeMap<ObjectKey, Waker>,
    max_unavailable: usize,
    /// What the queue was last told.
    was_halted: bool,
    watcher: Option<Waker>,
}

#[derive(Clone, Default, PartialEq)]
struct Member {
    revision: Option<String>,
    /// The message of its Stalled condition.
    stall: Option<String>,
    /// The reason of its Reconciling condition.
    wait: Option<String>,
    is_paused: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RolloutState {
    pub total: usize,
    pub updated: usize,
    pub updating: Vec<ObjectKey>,
    /// The machine that stalled while it was updating, and why.
    pub halted_by: Option<(ObjectKey, String)>,
    /// A machine that stalled short of the revision, and why. It holds up no other.
    pub stuck: Option<(ObjectKey, String)>,
    /// A machine that is paused short of the revision. It holds up no other either.
    pub paused: Option<ObjectKey>,
    /// A machine that has a turn, and the reason why it isn't Ready again yet.
    pub awaited: Option<(ObjectKey, String)>,
}

impl Rollouts {
    pub fn start(context: &Context) -> Arc<Self> {
        let (rollouts, cache) = (Arc::new(Self::default()), context.cache::<StackitMachine>());
        let (follower, machines) = (rollouts.clone(), cache.clone());
        library::follow(context, &cache, move |key| {
            let machine = machines.get(key).and_then(|stored| stored.decode().ok());
            follower.observe(key, machine.as_ref());
        });
        rollouts
    }

    /// Whether the machine may take its server down now. Only a template's edit has to queue.
    pub async fn admit(&self, pass: &mut Pass, template: Option<&Template>) -> Step<bool> {
        let Some((template, named)) = template.zip(pass.object.spec.template.clone()) else {
            return Ok(true);
        };
        let first = || AppliedTemplate {
            name: named.name.clone(),
            ..Default::default()
        };
        let applied = pass.object.status_mut().template.clone();
        let mut applied = applied.unwrap_or_else(first);
        if applied.name != named.name || applied.revision.as_ref() == Some(&template.revision) {
            return Ok(true);
        }
        let key = ObjectKey::of(&pass.object.metadata);
        if !self.ask(&applied.name, template.max_unavailable, &key, &pass.waker) {
            return Ok(false);
        }
        applied.updating = true;
        pass.object.status_mut().template = Some(applied);
        pass.save_status().await.map(|()| true)
    }

    /// Whether a failure keeps the machine from its turn. A queued one is woken when that changes.
    pub fn is_halted_for(&self, machine: &StackitMachine) -> bool {
        let ledger = self.0.lock();
        let template = ledger.template_of.get(&ObjectKey::of(&machine.metadata));
        let fleet = template.and_then(|name| ledger.fleets.get(name));
        fleet.is_some_and(|fleet| fleet.failure().is_some())
    }

    /// Gives up a place in a rollout, unless the machine is in the middle of its update.
    pub fn leave_queue(&self, machine: &StackitMachine) {
        let applied = machine.status().and_then(|it| it.template.as_ref());
        if !applied.is_some_and(|applied| applied.updating) {
            self.withdraw(&ObjectKey::of(&machine.metadata));
        }
    }

    /// Whether the machine may update. If not, it is queued, and woken when it may.
    fn ask(
        &self,
        template: &str,
        max_unavailable: usize,
        machine: &ObjectKey,
        waker: &Waker,
    ) -> bool {
        let mut ledger = self.0.lock();
        let fleet = ledger.join(machine, template);
        fleet.max_unavailable = max_unavailable;
        if !fleet.updating.contains(machine) {
            fleet.queue.insert(machine.clone(), waker.clone());
        }
        fleet.advance();
        fleet.updating.contains(machine)
    }

    /// The machine neither is updating nor wants to any more.
    fn withdraw(&self, machine: &ObjectKey) {
        let ledger = &mut *self.0.lock();
        let template = ledger.template_of.get(machine);
        if let Some(fleet) = template.and_then(|name| ledger.fleets.get_mut(name)) {
            fleet.withdraw(machine);
        }
    }

    /// How far a revision has got. `waker` is woken when that may have changed.
    pub fn state(&self, template: &str, revision: &str, waker: &Waker) -> RolloutState {
        let mut ledger = self.0.lock();
        let fleet = ledger.fleets.entry(template.into()).or_default();
        fleet.watcher = Some(waker.clone());
        let members = fleet.members.iter();
        let behind = members.filter(|(_, member)| member.revision.as_deref() != Some(revision));
        let updated = fleet.members.len() - behind.clone().count();
        let paused = behind.clone().filter(|(_, member)| member.is_paused);
        let mut updating = fleet.updating.iter();
        let awaited = updating.find_map(|key| Some((key, fleet.members.get(key)?.wait.as_ref()?)));
        let stuck = behind.filter_map(|(key, member)| Some((key, member.stall.as_ref()?)));
        let owned = |(machine, why): (&ObjectKey, &String)| (machine.clone(), why.clone());
        RolloutState {
            total: fleet.members.len(),
            updated,
            updating: fleet.updating.iter().cloned().collect(),
            halted_by: fleet.failure().map(owned),
            stuck: stuck.min().map(owned),
            paused: paused.map(|(key, _)| key).min().cloned(),
            awaited: awaited.map(owned),
        }
    }

    fn observe(&self, key: &ObjectKey, machine: Option<&StackitMachine>) {
        let mut ledger = self.0.lock();
        let machine = machine.filter(|machine| machine.metadata.deletion_timestamp.is_none());
        let Some((machine, template)) = machine.and_then(|m| Some((m, m.spec.template.as_ref()?)))
        else {
            return ledger.leave(key);
        };
        let applied = machine.status().and_then(|it| it.template.as_ref());
        let applied = applied.filter(|applied| applied.name == template.name);
        let updating = applied.is_some_and(|applied| applied.updating);
        let condition = |type_| machine.progress()?.condition(type_);
        let revision = applied.and_then(|applied| applied.revision.clone());
        let member = Member {
            revision: revision.filter(|_| !updating),
            stall: condition("Stalled").map(|it| it.message.clone()),
            wait: condition("Reconciling")
                .filter(|_| updating)
                .map(|it| it.reason.clone()),
            is_paused: machine.paused(),
        };
        let fleet = ledger.join(key, &template.name);
        // Only at first sight. Later `ask` and `withdraw` know better, since the cache lags.
        if updating && !fleet.members.contains_key(key) {
            fleet.updating.insert(key.clone());
        }
        fleet.replace(key, Some(member));
    }
}

impl Ledger {
    fn join(&mut self, machine: &ObjectKey, template: &str) -> &mut Fleet {
        if self.template_of.get(machine).map(String::as_str) != Some(template) {
            self.leave(machine);
            self.template_of.insert(machine.clone(), template.into());
        }
        self.fleets.entry(template.into()).or_default()
    }

    fn leave(&mut self, machine: &ObjectKey) {
        let Some(template) = self.template_of.remove(machine) else {
            return;
        };
        if let Some(fleet) = self.fleets.get_mut(&template) {
            fleet.withdraw(machine);
            fleet.replace(machine, None);
            // Whoever watched it has just been woken, and will subscribe again.
            if fleet.members.is_empty() && fleet.updating.is_empty() && fleet.queue.is_empty() {
                self.fleets.remove(&template);
            }
        }
    }
}

impl Fleet {
    fn replace(&mut self, machine: &ObjectKey, new: Option<Member>) {
        if self.members.get(machine) == new.as_ref() {
            return;
        }
        self.members.remove(machine);
        self.members.extend(new.map(|new| (machine.clone(), new)));
        self.notify();
        self.advance();
    }

    fn withdraw(&mut self, machine: &ObjectKey) {
        if self.updating.remove(machine) | self.queue.remove(machine).is_some() {
            self.notify();
            self.advance();
        }
    }

    fn advance(&mut self) {
        let is_halted = self.failure().is_some();
        if std::mem::replace(&mut self.was_halted, is_halted) != is_halted {
            self.queue.values().for_each(|waker| waker.wake());
        }
        while self.updating.len() < self.max_unavailable
            && !self.queue.is_empty()
            && self.failure().is_none()
            && let Some((machine, waker)) = self.queue.pop_first()
        {
            self.updating.insert(machine);
            waker.wake();
            self.notify();
        }
    }

    fn failure(&self) -> Option<(&ObjectKey, &String)> {
        self.updating
            .iter()
            .find_map(|key| Some((key, self.members.get(key)?.stall.as_ref()?)))
    }

    fn notify(&mut self) {
        self.watcher.take().inspect(|watcher| watcher.wake());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn key(name: &str) -> ObjectKey {
        ObjectKey::new("n", name)
    }

    fn observe(rollouts: &Rollouts, name: &str, status: Value) {
        let spec = json!({"projectId": "p", "template": {"name": "t"}});
        let machine = json!({"metadata": {}, "spec": spec, "status": status});
        rollouts.observe(&key(name), Some(&serde_json::from_value(machine).unwrap()));
    }

    fn ask(rollouts: &Rollouts, max: usize, name: &str) -> bool {
        rollouts.ask("t", max, &key(name), &Waker::new(|| ()))
    }

    #[test]
    fn the_next_is_admitted_when_a_machine_finishes_or_goes() {
        let rollouts = Rollouts::default();
        let admitted = ["a", "b", "c", "d"].map(|name| ask(&rollouts, 2, name));
        assert_eq!(admitted, [true, true, false, false]);
        rollouts.withdraw(&key("a"));
        assert!(!ask(&rollouts, 2, "d"));
        assert!(ask(&rollouts, 2, "c"));
        rollouts.observe(&key("b"), None);
        assert!(ask(&rollouts, 2, "d"));
    }

    #[test]
    fn an_update_that_began_before_a_restart_still_counts() {
        let rollouts = Rollouts::default();
        let updating = json!({"template": {"name": "t", "updating": true}});
        observe(&rollouts, "b", updating);
        assert!(!ask(&rollouts, 1, "a"));
        assert!(ask(&rollouts, 1, "b"));
    }

    #[test]
    fn one_failure_halts_the_rollout_even_below_max_unavailable() {
        let rollouts = Rollouts::default();
        assert!(ask(&rollouts, 5, "a"));
        let stalled = json!({"type": "Stalled", "status": "True", "reason": "Error",
                             "message": "no", "lastTransitionTime": "2025-01-01T00:00:00Z"});
        observe(&rollouts, "a", json!({"conditions": [stalled]}));
        assert!(!ask(&rollouts, 5, "b"));
        let state = || rollouts.state("t", "r", &Waker::new(|| ()));
        assert_eq!(state().halted_by, Some((key("a"), "no".into())));

        let updated = json!({"template": {"name": "t", "revision": "r"}});
        observe(&rollouts, "a", updated);
        assert!(ask(&rollouts, 5, "b"));
        assert_eq!(state().updated, 1);
    }
}
