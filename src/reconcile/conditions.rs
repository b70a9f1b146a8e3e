//! From an outcome to the conditions that kstatus, Flux, Helm and Argo CD read.

use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{Condition, Time},
    jiff::Timestamp,
};
use kube::api::ObjectMeta;

use super::{Blockage, Blocked, Ready, Step};
use crate::api::{Progress, Reason};

const READY: &str = "Ready";
const RECONCILING: &str = "Reconciling";
const STALLED: &str = "Stalled";
const PAUSED: &str = "Paused";

/// In bytes. It is the API server's limit for an event's note.
const LONGEST_MESSAGE: usize = 1024;

pub(super) enum Outcome {
    Ready(Ready),
    Blocked(Blocked),
    Paused { deleted: bool },
}

impl Outcome {
    pub fn into_step(self) -> Step {
        match self {
            Self::Blocked(blocked) => Err(blocked),
            Self::Ready(_) | Self::Paused { .. } => Ok(()),
        }
    }
}

/// Writes an outcome into the conditions, and tells whether Ready now says something else.
pub(super) fn record(progress: &mut Progress, generation: i64, outcome: &Outcome) -> bool {
    let (ready, raised, reason, message): (_, &[&str], _, &str) = match outcome {
        Outcome::Ready(ready) => (Some(true), &[], ready.reason, &ready.message),
        Outcome::Paused { deleted: false } => (
            None,
            &[PAUSED],
            Reason::Paused,
            "paused: nothing is checked or changed until spec.paused is false",
        ),
        Outcome::Paused { deleted: true } => (
            Some(false),
            &[PAUSED, STALLED],
            Reason::Paused,
            "the pause blocks deletion: set spec.paused to false to finish it",
        ),
        Outcome::Blocked(blocked) => {
            let raised: &[&str] = match blocked.blockage {
                Blockage::Inconclusive if progress.is_ready(generation) => return false,
                Blockage::Stalled => &[STALLED],
                _ => &[RECONCILING],
            };
            (Some(false), raised, blocked.reason, &blocked.message)
        }
    };

    progress.observed_generation = generation;
    for type_ in [RECONCILING, STALLED, PAUSED] {
        if raised.contains(&type_) {
            set_condition(progress, generation, type_, Some(true), reason, message);
        } else {
            progress.conditions.retain(|other| other.type_ != type_);
        }
    }
    set_condition(progress, generation, READY, ready, reason, message)
}

/// Sets one condition, where a `status` of `None` is Unknown. Tells whether it now says something
/// else. The transition time moves only with the status.
pub fn set_condition(
    progress: &mut Progress,
    generation: i64,
    type_: &str,
    status: Option<bool>,
    reason: Reason,
    message: &str,
) -> bool {
    let mut new = Condition {
        type_: type_.into(),
        status: status
            .map_or("Unknown", |on| if on { "True" } else { "False" })
            .into(),
        reason: reason.to_string(),
        message: shorten(message).into(),
        observed_generation: Some(generation),
        last_transition_time: now(),
    };
    let Some(old) = progress.conditions.iter_mut().find(|c| c.type_ == type_) else {
        progress.conditions.push(new);
        return true;
    };
    if old.status == new.status {
        new.last_transition_time = old.last_transition_time.clone();
    }
    let same = old.status == new.status && old.reason == new.reason && old.message == new.message;
    *old = new;
    !same
}

/// Since when the object has not been Ready. `None` if it is.
pub(super) fn unready_since(progress: &Progress, metadata: &ObjectMeta) -> Option<Timestamp> {
    match progress.condition(READY) {
        Some(ready) if ready.status == "True" => None,
        Some(ready) => Some(ready.last_transition_time.0),
        None => Some(metadata.creation_timestamp.as_ref()?.0),
    }
}

pub(super) fn shorten(message: &str) -> &str {
    let (kept, _) = message.split_at(message.floor_char_boundary(LONGEST_MESSAGE));
    kept
}

/// In whole seconds, as the API server stores it, so that a saved status compares equal.
fn now() -> Time {
    Time(Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(outcomes: impl IntoIterator<Item = (i64, Outcome)>) -> Vec<String> {
        let mut progress = Progress::default();
        for (generation, outcome) in outcomes {
            record(&mut progress, generation, &outcome);
        }
        let conditions = progress.conditions.iter();
        let mut shown: Vec<_> = conditions
            .map(|c| format!("{}={}", c.type_, c.status))
            .collect();
        shown.sort();
        shown
    }

    fn ready() -> Outcome {
        Outcome::Ready(Ready::new(Reason::Active, ""))
    }

    fn blocked(how: fn(Reason, &'static str) -> Blocked) -> Outcome {
        Outcome::Blocked(how(Reason::Error, ""))
    }

    #[test]
    fn reconciling_and_stalled_never_stand_together() {
        let (waiting, stalled) = (|| blocked(Blocked::waiting), || blocked(Blocked::stalled));
        let shown = after([(1, waiting()), (1, stalled())]);
        assert_eq!(shown, ["Ready=False", "Stalled=True"]);
        let shown = after([(1, stalled()), (1, waiting())]);
        assert_eq!(shown, ["Ready=False", "Reconciling=True"]);
        assert_eq!(after([(1, stalled()), (1, ready())]), ["Ready=True"]);
    }

    #[test]
    fn a_failed_look_keeps_ready_only_for_the_same_generation() {
        let unknown = || blocked(Blocked::inconclusive);
        assert_eq!(after([(1, ready()), (1, unknown())]), ["Ready=True"]);
        let shown = after([(1, ready()), (2, unknown())]);
        assert_eq!(shown, ["Ready=False", "Reconciling=True"]);
    }

    #[test]
    fn a_pause_makes_readiness_unknown() {
        let shown = after([(1, ready()), (2, Outcome::Paused { deleted: false })]);
        assert_eq!(shown, ["Paused=True", "Ready=Unknown"]);
    }
}
