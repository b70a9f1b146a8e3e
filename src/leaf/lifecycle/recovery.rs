//! Giving up on a resource: by ourselves if it never worked, or else on a person's word.

use std::time::Duration;

use kube::ResourceExt;
use tokio::time::Instant;

use super::Job;
use crate::{
    api::{Failure, keys},
    leaf::{
        blocked::how_to_give_up,
        change::{Recovery, Tries},
        kind::Leaf,
    },
    reconcile::{Blocked, Step},
    stackit::{Resource, wire},
};

/// After this many failures in a row, a person is asked.
const MOST_FAILURES: i64 = 4;

/// What this process has seen of the object's latest resource. The status can't stand in for it:
/// a disk that was CREATING when the operator stopped may have been used since.
#[derive(Default)]
pub(super) struct Watch {
    id: String,
    /// It was seen while it was being made, and never in working order.
    is_unused: bool,
    failed_at: Option<Instant>,
}

impl Watch {
    pub fn of_new(id: &str) -> Self {
        Self {
            id: id.into(),
            is_unused: true,
            failed_at: None,
        }
    }
}

impl<L: Leaf> Job<'_, L> {
    /// Call with every read of the object's resource.
    pub(super) fn keep_watch(&mut self, cloud: &L::Cloud) {
        let is_own_work = self.reader().attempt().is_some_and(|it| !it.found);
        let watch = &mut self.pass.memory.watch;
        if watch.id != cloud.id() {
            *watch = Watch::default();
            watch.id = cloud.id().into();
        }
        match cloud.state() {
            Some("CREATING" | "DOWNLOADING") => watch.is_unused = is_own_work,
            // A resource can be in these without ever having worked.
            Some("RESTORING-BACKUP" | "ERROR_RESTORING-BACKUP" | "ERROR" | "FAILED") => {}
            Some(wire::UNUSABLE_KEY | "DELETING" | "DELETED") => {}
            _ => {
                (watch.is_unused, watch.failed_at) = (false, None);
                self.pass.object.record_mut().failure = None;
            }
        }
    }

    /// Whether the resource in the status is on record as having failed before it ever worked.
    pub(super) fn never_worked(&self) -> bool {
        let failure = self.object().record().and_then(|it| it.failure.as_ref());
        failure.is_some_and(|it| self.object().cloud_id() == Some(it.id.as_str()))
    }

    /// Blocked unless it is time to delete a failed resource, so that it is made again.
    pub(super) fn check_recovery(&mut self, id: &str, recovery: Recovery) -> Step {
        if !(recovery.is_proven || self.pass.memory.watch.is_unused || self.never_worked()) {
            return Err(recovery.cause.left_for_repair(id));
        }
        let generation = self.object().meta().generation.unwrap_or_default();
        let on_record = &mut self.pass.object.record_mut().failure;
        let failure = counted(on_record.take(), id, generation, recovery.tries);
        let count = on_record.insert(failure).count;
        if self.is_given_up(id) {
            return Ok(());
        }
        let failed_at = &mut self.pass.memory.watch.failed_at;
        let waited = failed_at.get_or_insert_with(Instant::now).elapsed();
        let left = self.shared.settings.slow_retry().checked_sub(waited);
        check_due(recovery, count, left, &how_to_give_up::<L>(id))
    }

    /// Whether a person has given up on this very resource. An owner never passes that word down.
    pub(super) fn is_given_up(&self, id: &str) -> bool {
        let word = self.object().annotations().get(keys::GIVE_UP);
        word.is_some_and(|word| word == id)
    }

    /// Removes that word from an object that works, so that it can't apply to a later failure.
    pub(super) async fn forget_give_up(&mut self) -> Step {
        if !self.object().annotations().contains_key(keys::GIVE_UP) {
            return Ok(());
        }
        self.pass.save_status().await?;
        let (finalizer, annotation) = (self.pass.has_finalizer(), [(keys::GIVE_UP, None)]);
        let pass = &mut *self.pass;
        pass.set_finalizer_and_annotations(finalizer, &annotation)
            .await
    }
}

/// The record once the resource of this ID has failed. It counts only the first time it is seen.
fn counted(earlier: Option<Failure>, id: &str, generation: i64, tries: Tries) -> Failure {
    let earlier = earlier.filter(|it| it.generation == generation);
    let counts = tries == Tries::AFew && earlier.as_ref().is_none_or(|it| it.id != id);
    Failure {
        id: id.into(),
        count: earlier
            .map_or(0, |it| it.count)
            .saturating_add(counts.into()),
        generation,
    }
}

/// `left` is what remains of the pause between two tries.
fn check_due(recovery: Recovery, failures: i64, left: Option<Duration>, give_up: &str) -> Step {
    let Recovery { cause, tries, .. } = recovery;
    let on_request = format!("to have it deleted and made again, {give_up}");
    match (tries, left) {
        (Tries::OnRequest, _) => Err(cause.with_remedy(&on_request)),
        (Tries::AFew, _) if failures >= MOST_FAILURES => {
            Err(cause.with_remedy(&format!("{failures} in a row have failed: {on_request}")))
        }
        (_, None) => Ok(()),
        (Tries::AFew, Some(left)) => {
            let failed = Blocked::failed(cause.reason, cause.message).recheck_after(left);
            Err(failed
                .doubtful_if(false)
                .with_remedy("it never worked, and is made again shortly"))
        }
        (Tries::Unlimited, Some(left)) => {
            let remedy = "trying again slowly, or choose another machine type";
            Err(cause.with_remedy(remedy).recheck_after(left))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Tries::*, *};
    use crate::{api::Reason, reconcile::Blockage::*};

    #[test]
    fn each_resource_counts_once_a_shortage_never_and_an_edit_starts_anew() {
        let mut record = None;
        for (id, generation, tries, count) in [
            ("a", 1, AFew, 1),
            ("a", 1, AFew, 1),
            ("b", 1, Unlimited, 1),
            ("c", 1, AFew, 2),
            ("c", 2, AFew, 1),
        ] {
            let failure = counted(record.take(), id, generation, tries);
            assert_eq!(record.insert(failure).count, count, "{id} at {generation}");
        }
    }

    #[test]
    fn another_try_follows_a_pause_until_the_tries_are_used_up() {
        let later = Some(Duration::from_secs(1));
        for (tries, failures, left, expected) in [
            (AFew, 1, later, Err(Failed)),
            (AFew, MOST_FAILURES - 1, None, Ok(())),
            (AFew, MOST_FAILURES, None, Err(Stalled)),
            (Unlimited, 0, later, Err(Stalled)),
            (Unlimited, MOST_FAILURES, None, Ok(())),
            (OnRequest, 0, None, Err(Stalled)),
        ] {
            let cause = Blocked::stalled(Reason::Error, "");
            let recovery = Recovery {
                cause,
                is_proven: true,
                tries,
            };
            let due = check_due(recovery, failures, left, "").map_err(|it| it.blockage);
            assert_eq!(due, expected, "{tries:?} after {failures}");
        }
    }
}
