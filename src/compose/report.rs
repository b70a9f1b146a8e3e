//! An owner's conditions and `resourceStatuses`, from its children.

use std::collections::BTreeMap;

use super::child::{Child, ChildId, Deferral};
use super::composer::{Composer, Owner};
use super::inventory::Inventory;
use super::readiness::{self, Health, State};
use crate::api::{Reason, ResourceStatus};
use crate::reconcile::{Blockage, Blocked, Step, set_condition};

/// A child's message is cut to this many bytes, so that 200 of them still make a small status.
const LONGEST_MESSAGE: usize = 768;

/// Where a child stands, with the likeliest cause of a wait first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Live,
    Unapplied,
    Deferred,
    Superseded,
}

/// The health of each rendered or live child, those that others wait for first.
pub struct Report(Vec<(ChildId, Standing, Health)>);

impl Report {
    /// Without a render that is in effect, the children that count are those that exist.
    pub fn new(inventory: &Inventory, rendered: Option<&[Child]>) -> Self {
        let mut entries = BTreeMap::new();
        for (id, live) in &inventory.children {
            let is_wanted = rendered.is_none_or(|all| all.iter().any(|child| child.id == *id));
            let entry = match is_wanted || live.is_deleted() {
                true => (Standing::Live, readiness::health(id, live)),
                false => (
                    Standing::Superseded,
                    Health::waiting(Reason::Superseded, "kept until what replaces it is ready"),
                ),
            };
            entries.insert(id, entry);
        }
        for child in rendered.unwrap_or_default() {
            let deferred = |what| (Standing::Deferred, Health::waiting(Reason::Deferred, what));
            let entry = match (
                child.deferred,
                readiness::unready_dependency(child, inventory),
            ) {
                (Some(Deferral::Status), _) => deferred("waiting for the machine's status"),
                (Some(Deferral::GeneratedValues), _) => deferred("waiting for generated values"),
                _ if entries.contains_key(&child.id) => continue,
                (None, Some(other)) => (
                    Standing::Unapplied,
                    Health::waiting(Reason::WaitingForReference, format!("waiting for {other}")),
                ),
                (None, None) => (
                    Standing::Live,
                    Health::waiting(Reason::Creating, "not applied yet"),
                ),
            };
            entries.insert(&child.id, entry);
        }
        let entries = entries
            .into_iter()
            .map(|(id, (standing, health))| (id.clone(), standing, health));
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|(id, ..)| id.kind.rank());
        Self(entries)
    }

    pub fn health(&self, id: &ChildId) -> Option<&Health> {
        self.0
            .iter()
            .find(|(other, ..)| other == id)
            .map(|(.., health)| health)
    }

    /// Names the child most worth looking at, unless all are ready.
    pub fn check_ready(&self) -> Step {
        let unready = self
            .0
            .iter()
            .filter(|(.., health)| health.state != State::Ready);
        let culprit =
            unready.min_by_key(|(_, standing, health)| (health.state != State::Stalled, *standing));
        culprit.map_or(Ok(()), |(id, _, health)| Err(held_up_by(id, health)))
    }

    /// Names the child that a deletion waits for. Those that nothing refers to go first.
    pub fn deleting(&self) -> Blocked {
        let stalled = self
            .0
            .iter()
            .find(|(.., health)| health.state == State::Stalled);
        match (stalled, self.0.last()) {
            (Some((id, _, health)), _) => held_up_by(id, health),
            (None, Some((id, _, health))) => {
                Blocked::waiting(Reason::Deleting, held_up_by(id, health).message)
            }
            // The last one went just now. The next pass makes sure of it.
            (None, None) => Blocked::outdated(),
        }
    }
}

fn held_up_by(id: &ChildId, health: &Health) -> Blocked {
    let message = format!("{id}: {}: {}", health.reason, health.message);
    let reason = health.reason.parse().unwrap_or(Reason::ChildNotReady);
    match health.state {
        State::Stalled => Blocked::stalled(reason, message),
        _ => Blocked::waiting(reason, message),
    }
}

impl<O: Owner> Composer<'_, O> {
    /// Writes `resourceStatuses`.
    pub fn publish(&mut self, report: &Report) {
        let entry = |(id, _, health): &(ChildId, Standing, Health)| {
            let live = self.inventory.children.get(id);
            let (message, _) = health
                .message
                .split_at(health.message.floor_char_boundary(LONGEST_MESSAGE));
            ResourceStatus {
                resource: id.into(),
                ready: health.state == State::Ready,
                generation: live.and_then(|live| live.stored.metadata.generation),
                observed_generation: live
                    .and_then(|live| live.body["status"]["observedGeneration"].as_i64()),
                size: None,
                reason: Some(health.reason.clone()),
                message: Some(message.into()),
            }
        };
        *self.pass.object.resource_statuses() = report.0.iter().map(entry).collect();
    }

    /// Sets the condition of one step, which gives `success` unless something blocked it.
    pub fn set_step(&mut self, type_: &str, blocked: Option<&Blocked>, success: (Reason, &str)) {
        let generation = self.pass.object.meta().generation.unwrap_or_default();
        let (reason, message) = blocked.map_or(success, |it| (it.reason, &it.message));
        let progress = self.pass.object.progress_mut();
        set_condition(
            progress,
            generation,
            type_,
            Some(blocked.is_none()),
            reason,
            message,
        );
    }

    /// Holds back news about a wait that the status already shows, by putting back the status from
    /// `before`. All else is written at once, and so is what `is_urgent`.
    pub fn debounce<T>(&mut self, before: O::Status, is_urgent: bool, outcome: Step<T>) -> Step<T> {
        let (debounce, status) = (
            &mut self.pass.memory.debounce,
            self.pass.object.status_mut(),
        );
        let blocked = match outcome {
            Err(blocked) if blocked.blockage == Blockage::Waiting => blocked,
            settled => {
                *debounce = Default::default();
                return settled;
            }
        };
        if let Some(shown) = debounce.shown.clone()
            && (*status != before || shown.message != blocked.message)
            && !is_urgent
            && let Some(left) = debounce.hold()
        {
            *status = before;
            return Err(shown.recheck_after(blocked.recheck.map_or(left, |it| it.min(left))));
        }
        debounce.shown = Some(blocked.clone());
        Err(blocked)
    }
}
