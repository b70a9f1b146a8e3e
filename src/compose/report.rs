//! An owner's conditions and `resourceStatuses`, from its children.

use std::collections::BTreeMap;

use super::child::{Child, ChildId, Deferral};
use super::composer::{Composer, Owner};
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
    pub fn new<O: Owner>(composer: &Composer<O>, rendered: Option<&[Child]>) -> Self {
        let (inventory, mut entries) = (&composer.inventory, BTreeMap::new());
        for (id, live) in &inventory.children {
            let is_wanted = rendered.is_none_or(|all| all.iter().any(|child| child.id == *id));
            let (standing, health) = if is_wanted || live.is_deleted() {
                (Standing::Live, readiness::health(id, live))
            } else {
                let why = "kept until what replaces it is ready";
                (
                    Standing::Superseded,
                    Health::waiting(Reason::Superseded, why),
                )
            };
            entries.insert(id, (id.clone(), standing, health));
        }
        for child @ Child { id, .. } in rendered.unwrap_or_default() {
            let dependency = readiness::unready_dependency(child, inventory);
            let (standing, reason, message) = match (child.deferred, dependency) {
                (Some(deferral), _) => {
                    let message = match deferral {
                        Deferral::Status => format!("waiting for the {}'s status", O::NOUN),
                        Deferral::GeneratedValues => "waiting for generated values".into(),
                    };
                    (Standing::Deferred, Reason::Deferred, message)
                }
                _ if entries.contains_key(id) => continue,
                (None, Some(other)) => {
                    let message = format!("waiting for {other}");
                    (Standing::Unapplied, Reason::WaitingForReference, message)
                }
                (None, None) => (Standing::Live, Reason::Creating, "not applied yet".into()),
            };
            entries.insert(id, (id.clone(), standing, Health::waiting(reason, message)));
        }
        let mut entries: Vec<_> = entries.into_values().collect();
        entries.sort_by_key(|(id, ..)| id.kind.rank());
        Self(entries)
    }

    pub fn health(&self, id: &ChildId) -> Option<&Health> {
        let (.., health) = self.0.iter().find(|(other, ..)| other == id)?;
        Some(health)
    }

    /// Names the child most worth looking at, unless all are ready.
    pub fn check_ready(&self) -> Step {
        let unready = self.0.iter().filter(|(.., it)| it.state != State::Ready);
        let culprit =
            unready.min_by_key(|(_, standing, health)| (health.state != State::Stalled, *standing));
        // If no live child is at work, nothing is left that could end the wait.
        culprit.map_or(Ok(()), |(id, standing, health)| {
            Err(held_up_by(id, health).doubtful_if(*standing != Standing::Live))
        })
    }

    /// Names the child that a deletion waits for. Those that nothing refers to go first.
    pub fn deleting(&self) -> Blocked {
        let stalled = self.0.iter().find(|(.., it)| it.state == State::Stalled);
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
            let live = self.inventory.live(id);
            let message = &health.message[..health.message.floor_char_boundary(LONGEST_MESSAGE)];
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
        let (progress, status) = (self.pass.object.progress_mut(), Some(blocked.is_none()));
        set_condition(progress, generation, type_, status, reason, message);
    }

    /// While the status already shows a wait, delays changes to it by putting back the status from
    /// `before`. Any other outcome is written at once, and so is a change that `is_urgent`.
    pub fn debounce<T>(&mut self, before: O::Status, is_urgent: bool, outcome: Step<T>) -> Step<T> {
        let debounce = &mut self.pass.memory.debounce;
        let status = self.pass.object.status_mut();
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
