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
    Paused(Pause),
}

/// What has been asked of a paused object since its last pass before the pause.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pause {
    Unedited,
    Edited,
    Deleted,
}

impl Outcome {
    pub fn into_step(self) -> Step {
        match self {
            Self::Blocked(blocked) => Err(blocked),
            Self::Ready(_) | Self::Paused(_) => Ok(()),
        }
    }
}

/// Writes an outcome into the conditions, and tells whether Ready now says something else.
pub(super) fn record(progress: &mut Progress, generation: i64, outcome: &Outcome) -> bool {
    let is_still_ready = progress.is_ready(generation) && !progress.holds(PAUSED);
    let (summary, reason, message) = match outcome {
        Outcome::Ready(ready) => (READY, ready.reason, ready.message.clone()),
        Outcome::Paused(pause) => while_paused(progress, generation, *pause),
        Outcome::Blocked(it) if it.blockage == Blockage::Inconclusive && is_still_ready => {
            return false;
        }
        Outcome::Blocked(it) if it.needs_person() => (STALLED, it.reason, it.message.clone()),
        Outcome::Blocked(it) => (RECONCILING, it.reason, it.message.clone()),
    };
    let pause = matches!(outcome, Outcome::Paused(_)).then(|| match (summary, reason) {
        (STALLED, Reason::Paused) => message.as_str(),
        _ => "paused: nothing is checked or changed until spec.paused is false",
    });

    progress.observed_generation = generation;
    let raised = |type_| (summary == type_).then_some((reason, message.as_str()));
    for (type_, cause) in [
        (RECONCILING, raised(RECONCILING)),
        (STALLED, raised(STALLED)),
        (PAUSED, pause.map(|message| (Reason::Paused, message))),
    ] {
        match cause {
            Some((why, text)) => {
                _ = set_condition(progress, generation, type_, Some(true), why, text)
            }
            None => progress.conditions.retain(|other| other.type_ != type_),
        }
    }
    let is_ready = Some(summary == READY);
    set_condition(progress, generation, READY, is_ready, reason, &message)
}

/// A pause alone leaves Ready or Stalled as it was. Whatever it holds back takes a person.
fn while_paused(
    progress: &Progress,
    generation: i64,
    pause: Pause,
) -> (&'static str, Reason, String) {
    let as_it_is = |type_: &'static str| {
        let condition = progress.condition(type_).filter(|it| it.status == "True")?;
        Some((
            type_,
            condition.reason.parse().ok()?,
            condition.message.clone(),
        ))
    };
    let because = |summary, message: &str| (summary, Reason::Paused, message.to_owned());
    let was_ready = progress.checked.as_ref().is_some_and(|it| it.ready);
    let holds_back = "the pause holds back an edit or unfinished work: set spec.paused to false";
    match pause {
        Pause::Deleted => because(
            STALLED,
            "the pause blocks deletion: set spec.paused to false to finish it",
        ),
        _ if progress.is_ready(generation) || pause == Pause::Unedited && was_ready => {
            as_it_is(READY).unwrap_or_else(|| because(READY, "it was Ready when it was paused"))
        }
        Pause::Unedited => as_it_is(STALLED).unwrap_or_else(|| because(STALLED, holds_back)),
        Pause::Edited => because(STALLED, holds_back),
    }
}

/// Whether the status already shows this as a stall.
pub(super) fn is_stalled_by(progress: &Progress, blocked: &Blocked) -> bool {
    let stalled = progress.condition(STALLED);
    stalled.is_some_and(|it| it.message == shorten(&blocked.message))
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
pub fn unready_since(progress: &Progress, metadata: &ObjectMeta) -> Option<Timestamp> {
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
            if !matches!(outcome, Outcome::Paused(_)) {
                progress.checked.get_or_insert_default().ready = progress.is_ready(generation);
            }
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
    fn a_pause_keeps_ready_unless_it_holds_something_back() {
        let paused = |generation, pause| (generation, Outcome::Paused(pause));
        let (unedited, edited) = (|| paused(3, Pause::Unedited), || paused(2, Pause::Edited));
        let kept = ["Paused=True", "Ready=True"];
        assert_eq!(after([(1, ready()), unedited()]), kept);
        assert_eq!(after([(1, ready()), edited(), unedited()]), kept);
        let stalled = ["Paused=True", "Ready=False", "Stalled=True"];
        assert_eq!(after([(1, ready()), edited()]), stalled);
        assert_eq!(after([(1, ready()), paused(2, Pause::Deleted)]), stalled);
        assert_eq!(after([(1, blocked(Blocked::waiting)), unedited()]), stalled);
        assert_eq!(after([(1, blocked(Blocked::stalled)), unedited()]), stalled);
    }

    #[test]
    fn a_failed_look_after_a_pause_does_not_vouch_for_it() {
        let (paused, unknown) = (
            Outcome::Paused(Pause::Unedited),
            blocked(Blocked::inconclusive),
        );
        let shown = after([(1, ready()), (1, paused), (1, unknown)]);
        assert_eq!(shown, ["Ready=False", "Reconciling=True"]);
    }
}
