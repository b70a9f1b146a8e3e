//! Sending a write: only after a fresh read, not twice, and not again once it was refused.

use std::time::Duration;

use tokio::time::Instant;

use super::job::{Accepted, Backoff, Job, PendingCreate};
use crate::{
    api::{self, Purpose, Reason, Refusal},
    leaf::{
        change::{Change, Refusals},
        kind::Leaf,
        observer::Seen,
    },
    reconcile::{Awaited, Blocked, Step},
    stackit::{self, ErrorKind, Priority, Reply, Request, Resource},
};

const SLOWLY: &str = "trying again slowly";

impl<L: Leaf> Job<'_, L> {
    /// Uses the latest plan to tell whether the last accepted write has taken effect.
    pub(super) fn track_accepted_write<T>(
        &mut self,
        cloud: &L::Cloud,
        plan: Step<Option<T>>,
    ) -> Step<Option<T>> {
        let (settle_time, generation) = (self.settle_time(), self.object().meta().generation);
        let memory = &mut self.pass.memory;
        match (&plan, &mut memory.accepted) {
            // The spec was reverted while a write is pending, so the resource only seems to match.
            (Ok(None), Some(write))
                if !write.has_run
                    && write.generation != generation
                    && *write.before == *cloud
                    && write.at.elapsed() < settle_time =>
            {
                let message = "STACKIT was asked for a change that the spec has since taken back";
                let left = settle_time.saturating_sub(write.at.elapsed());
                return Err(Blocked::transitioning(message).recheck_after(left));
            }
            (Ok(None), _) => (memory.accepted, memory.backoff) = (None, None),
            (Err(blocked), Some(accepted)) if blocked.awaits(Awaited::Transition) => {
                accepted.has_run = true;
            }
            _ => {}
        }
        plan
    }

    /// How long an accepted write may take to show.
    fn settle_time(&self) -> Duration {
        self.shared.settings.slow_retry() / 2
    }

    /// Sends a change if `cloud` is fresh, and returns the resource as it is now. The caller then
    /// plans again, so a change planned from an old observation is never sent.
    pub(super) async fn perform(
        &mut self,
        cloud: &Seen<L::Cloud>,
        change: &Change,
        purpose: Purpose,
    ) -> Step<Option<Seen<L::Cloud>>> {
        let (noun, id) = (L::Cloud::NOUN, cloud.id());
        self.refusals().check(&change.request)?;
        self.check_not_pending(change, purpose)?;
        if cloud.at < self.fresh {
            return self.reader().get_fresh(id).await;
        }
        self.check_spec_is_current()?;
        self.pass.save_status().await?;

        let deletes = change.request == Request::delete(&**cloud);
        let sent = self.send(&change.request).await;
        self.observer.invalidate(id);
        self.fresh = Instant::now();
        match sent {
            Ok(_) => {
                self.pass.memory.pending_create = PendingCreate::None;
                self.pass.memory.accepted = Some(Accepted {
                    digest: api::digest(&change.request),
                    before: cloud.clone(),
                    generation: self.object().meta().generation,
                    at: Instant::now(),
                    has_run: false,
                });
                let reason = if deletes { "Deleted" } else { "Updated" };
                let message = format!("{noun} {id}: {}", change.summary);
                self.pass.announce(reason, message);
                self.reader().get_fresh(id).await
            }
            Err(error) => {
                // A 404 may be about the resource, a part that has just gone from it, or something
                // that the request refers to. It takes a read to tell.
                if error.kind() == ErrorKind::NotFound {
                    let now = self.reader().get_fresh::<L::Cloud>(id).await?;
                    if now.as_ref().is_none_or(|now| **now != **cloud) {
                        return Ok(now);
                    }
                }
                let mut remedy = None;
                if deletes && matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Conflict) {
                    remedy = L::obstacle_to_delete(&self.reader(), cloud).await;
                }
                let blocked = self.refused(&change.request, &error, purpose, remedy);
                if self.refusals().check(&change.request).is_err() {
                    // Knowing that it is refused, the next plan may have something else to do.
                    self.pass.waker.wake();
                }
                Err(blocked)
            }
        }
    }

    pub(super) async fn send(&mut self, request: &Request) -> stackit::Result<Reply> {
        let priority = match self.pass.urgent {
            true => Priority::Urgent,
            false => Priority::Normal,
        };
        let client = &self.account.client;
        let reply = client.send(&self.scope, request, priority).await;
        self.pass.memory.busy_since = Some(Instant::now());
        reply
    }

    /// A long run of writes must give way to a pause, an edit or a deletion.
    fn check_spec_is_current(&self) -> Step {
        let key = self.pass.neighbour(self.pass.name());
        let latest = self.pass.context.cache::<L>().get(&key);
        let generation = latest.and_then(|latest| latest.metadata.generation);
        match generation == self.object().meta().generation {
            true => Ok(()),
            false => Err(Blocked::outdated()),
        }
    }

    pub(super) fn refusals(&self) -> Refusals {
        let now = Instant::now();
        let backoff = self.pass.memory.backoff.as_ref();
        let lapsed = backoff.filter(|it| it.until <= now && it.may_last);
        let backoff = backoff.filter(|it| it.until > now).map(|it| {
            let why = it.why.clone().recheck_after(it.until - now);
            (it.digest.clone(), why)
        });
        let invalid = self.object().record().and_then(|it| it.refusal.clone());
        // Earlier releases recorded a refused delete, which no edit could mend.
        let invalid = invalid.filter(|it| it.purpose != Purpose::Delete);
        let invalid =
            invalid.map(|it| (it.digest, Blocked::stalled(failed(it.purpose), it.message)));
        Refusals {
            standing: backoff.into_iter().chain(invalid).collect(),
            lapsed: lapsed.map(|it| (it.digest.clone(), it.why.clone())),
        }
    }

    /// STACKIT can show the old state for a while after it accepts a write, and can drop a write
    /// without a word.
    fn check_not_pending(&mut self, change: &Change, purpose: Purpose) -> Step {
        let (digest, settle_time) = (api::digest(&change.request), self.settle_time());
        let memory = &mut self.pass.memory;
        let Some(accepted) = memory.accepted.as_ref().filter(|a| a.digest == digest) else {
            return Ok(());
        };
        let left = settle_time.saturating_sub(accepted.at.elapsed());
        if !accepted.has_run && !left.is_zero() {
            let message = format!("STACKIT was asked to {}", change.summary);
            return Err(Blocked::transitioning(message).recheck_after(left));
        }
        memory.accepted = None;
        let message = format!(
            "STACKIT agreed to {}, but it had no effect; trying again slowly",
            change.summary
        );
        let why = Blocked::failed(failed(purpose), message);
        Err(self.back_off(&change.request, why, true))
    }

    /// Turns a failed write into a condition, and remembers it if it mustn't be repeated at once.
    pub(super) fn refused(
        &mut self,
        request: &Request,
        error: &stackit::Error,
        purpose: Purpose,
        remedy: Option<String>,
    ) -> Blocked {
        self.pass.object.record_mut().refusal = None;
        let failure = failed(purpose);
        let stalled = |reason, remedy| Blocked::stalled(reason, format!("{error}; {remedy}"));
        let to_delete = |default| {
            let remedy = remedy.as_deref().unwrap_or(default);
            format!("{error}; {remedy}, or set deletionPolicy to Retain")
        };
        let slowly = match error.kind() {
            ErrorKind::Invalid if purpose == Purpose::Delete => {
                Blocked::stalled(failure, to_delete("mend that")).with_remedy(SLOWLY)
            }
            ErrorKind::Invalid if error.depends_on_state(request) => stalled(failure, SLOWLY),
            ErrorKind::Invalid => {
                let default = "change the spec, or set the retry annotation";
                let blocked = stalled(failure, remedy.as_deref().unwrap_or(default));
                // In the status, so that a restart doesn't send it again either.
                let refusal = Refusal {
                    digest: api::digest(request),
                    purpose,
                    message: blocked.message.clone(),
                };
                self.pass.object.record_mut().refusal = Some(refusal);
                return blocked;
            }
            ErrorKind::Unauthorized => return error.clone().into(),
            ErrorKind::Forbidden if purpose == Purpose::Delete => stalled(
                failure,
                "give the account the right, or set deletionPolicy to Retain",
            ),
            ErrorKind::Forbidden => error.clone().into(),
            ErrorKind::NotFound => stalled(
                Reason::InvalidReference,
                "check the IDs and names in the spec, which must be visible to this account",
            )
            .awaiting(Awaited::Dependency),
            ErrorKind::Quota => stalled(
                Reason::QuotaExceeded,
                "free some of the project's quota or have it raised",
            ),
            ErrorKind::TooManyDisks => stalled(
                Reason::QuotaExceeded,
                "give the server fewer disks, or a machine type that takes more",
            ),
            ErrorKind::Capacity => Blocked::failed(
                Reason::NoCapacity,
                format!("{error}; trying again slowly, or choose another machine type"),
            ),
            ErrorKind::Conflict if purpose == Purpose::Delete => {
                return Blocked::failed(Reason::InUse, to_delete("remove what uses it"));
            }
            ErrorKind::Conflict => return Blocked::failed(failure, error.to_string()),
            ErrorKind::Throttled | ErrorKind::Transient | ErrorKind::Unreadable => {
                return Blocked::failed(Reason::CloudUnavailable, error.to_string())
                    .recheck_after(error.retry_after().unwrap_or_default());
            }
        };
        // A disk is RESERVED only until its server has started.
        let may_last =
            error.kind() != ErrorKind::Capacity && !error.to_string().contains("RESERVED");
        self.back_off(request, slowly, may_last)
    }

    fn back_off(&mut self, request: &Request, why: Blocked, may_last: bool) -> Blocked {
        let delay = self.shared.settings.slow_retry();
        let delay = delay.mul_f64(rand::random_range(0.75..=1.0));
        self.pass.memory.backoff = Some(Backoff {
            digest: api::digest(request),
            until: Instant::now() + delay,
            why: why.clone(),
            may_last,
        });
        why.recheck_after(delay)
    }
}

fn failed(purpose: Purpose) -> Reason {
    match purpose {
        Purpose::Create => Reason::CreateFailed,
        Purpose::Update => Reason::UpdateFailed,
        Purpose::Delete => Reason::DeleteFailed,
    }
}
