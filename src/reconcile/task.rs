//! The task that runs one pass: decode, pause, apply or clean up, then report.

use std::{
    collections::BTreeMap,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use kube::{
    Resource, ResourceExt,
    api::{ApiResource, Patch},
};
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use tokio::time::Instant;
use tracing::Instrument;

use super::{
    Blockage, Blocked, Context, Pass, Reconciler, Step, Stored, Waker,
    conditions::{self, Outcome, Pause},
    events::{self, PendingEvent},
    pass,
    patience::Patience,
    room::Reservation,
};
use crate::api::{self, Checked, Kind, Reason, keys};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(120);

/// What one pass leaves for the next, and for the controller.
#[derive(Default)]
pub(super) struct ObjectState<M> {
    pub handled_version: u128,
    pub recheck: Option<Duration>,
    /// The object is ready, stalled or paused.
    pub settled: bool,
    status_write_failed: bool,
    /// What the last pass asked of [`Pass::reserve`].
    extra_bytes: usize,
    failures: u32,
    /// The generation and `retry` value that failed. A new one starts without backoff.
    failures_of: (Option<i64>, Option<String>),
    patience: Patience,
    memory: M,
}

pub(super) struct Task<R: Reconciler> {
    pub context: Arc<Context>,
    pub reconciler: Arc<R>,
    pub stored: Arc<Stored>,
    pub waker: Waker,
    pub urgent: bool,
    pub arrived: Instant,
    pub state: Box<ObjectState<R::Memory>>,
}

type PassOf<R> = Pass<<R as Reconciler>::Object, <R as Reconciler>::Memory>;

impl<R: Reconciler> Task<R> {
    pub async fn run(mut self) -> Box<ObjectState<R::Memory>> {
        let kind = R::Object::kind(&());
        let span = tracing::info_span!("reconcile", %kind, object = %self.stored.key());
        let shutdown = self.context.shutdown.clone();
        let protected = Arc::new(AtomicBool::new(false));
        {
            let mut work = pin!(self.work(protected.clone()).instrument(span));
            let interrupted = shutdown.run_until_cancelled(&mut work).await.is_none();
            if interrupted && protected.load(Ordering::SeqCst) {
                work.await;
            }
        }
        self.state
    }

    async fn work(&mut self, protected: Arc<AtomicBool>) {
        let (base, extra) = (self.reconciler.memory(&self.stored), self.state.extra_bytes);
        let reservation = self.context.room.reserve(base, extra).await;
        let began = Instant::now();
        self.state.handled_version = self.stored.version();
        if let Err(blocked) = self.reread_after_failed_write().await {
            return self.schedule(Some(blocked));
        }
        let blocked = match self.stored.decode::<R::Object>() {
            Ok(object) => self.reconcile(object, reservation, protected).await.err(),
            Err(error) => self.report_malformed(&error).await.err(),
        };
        let kind = R::Object::kind(&());
        let metrics = &self.context.metrics;
        metrics.passed(&kind, began.elapsed(), blocked.as_ref());
        self.schedule(blocked);
    }

    /// A pass writes the whole status, so it must start from the latest. After a write whose reply
    /// was lost, the cache may not have that yet.
    async fn reread_after_failed_write(&mut self) -> Step {
        if !self.state.status_write_failed {
            return Ok(());
        }
        let api = self.context.api_for::<R::Object>(&self.stored.metadata);
        let latest = api.get(&self.stored.name_any()).await;
        let latest = latest.map_err(pass::outdated_if_gone)?;
        if latest.uid() != self.stored.uid() {
            return Err(Blocked::outdated());
        }
        self.context.cache::<R::Object>().written(latest.clone());
        self.stored = latest.into();
        self.state.status_write_failed = false;
        Ok(())
    }

    async fn reconcile(
        &mut self,
        mut object: R::Object,
        reservation: Reservation,
        protected: Arc<AtomicBool>,
    ) -> Step {
        let mut pass = Pass {
            saved_status: object.status_mut().clone(),
            status_write_failed: false,
            object,
            memory: std::mem::take(&mut self.state.memory),
            context: self.context.clone(),
            waker: self.waker.clone(),
            urgent: self.urgent,
            arrived: self.arrived,
            handled_version: self.stored.version(),
            events: Vec::new(),
            events_before_saving: Vec::new(),
            protected,
            reservation,
        };
        let retry = pass.object.annotations().get(keys::RETRY).cloned();
        let asked = (pass.object.meta().generation, retry);
        if asked != self.state.failures_of {
            (self.state.failures, self.state.failures_of) = (0, asked);
        }

        let is_paused = self.reconciler.is_paused(&pass);
        let ended = match self.dispatch(&mut pass, is_paused).await {
            Some(outcome) => self.report(&mut pass, outcome, is_paused).await,
            None => Ok(()),
        };
        self.publish(pass.events).await;
        self.state.handled_version = pass.handled_version;
        self.state.status_write_failed = pass.status_write_failed;
        self.state.extra_bytes = pass.reservation.extra;
        self.state.memory = pass.memory;
        ended
    }

    /// Runs the reconciler. `None` for a deleted object without our finalizer: it gets no status.
    async fn dispatch(&self, pass: &mut PassOf<R>, is_paused: bool) -> Option<Outcome> {
        if pass.is_deleted() && !pass.has_finalizer() {
            return None;
        }
        if is_paused {
            let checked = pass.object.progress_mut().checked.clone();
            let pause = match checked {
                _ if pass.is_deleted() => Pause::Deleted,
                Some(checked) if checked.spec == spec_digest(&self.stored) => Pause::Unedited,
                _ => Pause::Edited,
            };
            let step = self.reconciler.while_paused(pass).await;
            return Some(step.map_or_else(Outcome::Blocked, |()| Outcome::Paused(pause)));
        }
        let outcome = if pass.is_deleted() {
            Outcome::Blocked(self.finalize(pass).await.err()?)
        } else {
            let step = self.reconciler.apply(pass).await;
            step.map_or_else(Outcome::Blocked, Outcome::Ready)
        };
        let retry = pass.object.annotations().get(keys::RETRY).cloned();
        pass.object.progress_mut().last_retry = retry;
        Some(outcome)
    }

    async fn finalize(&self, pass: &mut PassOf<R>) -> Step {
        self.reconciler.clean_up(pass).await?;
        // Before the finalizer goes, or a crash could lose the event that a resource was retained.
        pass.events.append(&mut pass.events_before_saving);
        self.publish(std::mem::take(&mut pass.events)).await;
        pass.set_finalizer_and_annotations(false, &[]).await
    }

    async fn report(
        &mut self,
        pass: &mut PassOf<R>,
        mut outcome: Outcome,
        is_paused: bool,
    ) -> Step {
        if matches!(&outcome, Outcome::Blocked(b) if b.blockage == Blockage::Outdated) {
            return outcome.into_step();
        }
        let metadata = &self.stored.metadata;
        let generation = metadata.generation.unwrap_or_default();
        let progress = pass.object.progress_mut();
        let unready_since = conditions::unready_since(progress, metadata);
        let limit = self.context.stall_after;
        self.state.patience.judge(&mut outcome, progress, limit);
        let changed = conditions::record(progress, generation, &outcome);
        if !is_paused {
            let (spec, ready) = (spec_digest(&self.stored), progress.is_ready(generation));
            progress.checked = Some(Checked { spec, ready });
        }
        pass.save_status().await?;

        match (&outcome, unready_since) {
            (Outcome::Ready(ready), Some(since)) => {
                let kind = R::Object::kind(&());
                self.context.metrics.became_ready(&kind, since);
                if R::ANNOUNCES_READY {
                    pass.announce(ready.reason, &ready.message);
                }
            }
            (Outcome::Blocked(blocked), _) if changed && blocked.blockage != Blockage::Waiting => {
                pass.warn(blocked.reason, &blocked.message);
            }
            _ => {}
        }
        outcome.into_step()
    }

    /// Touches only the conditions, since the rest of the status can't be read back.
    async fn report_malformed(&self, error: &serde_json::Error) -> Step {
        let message = format!("the object can't be read: {error}; correct that field");
        let blocked = Blocked::stalled(Reason::MalformedResource, &message);
        let metadata = &self.stored.metadata;
        let (before, mut progress) = (self.stored.progress(), self.stored.progress());
        let generation = metadata.generation.unwrap_or_default();
        conditions::record(&mut progress, generation, &Outcome::Blocked(blocked));
        if progress == before {
            return Ok(());
        }
        let warning = PendingEvent::warning(Reason::MalformedResource, message);
        self.publish(vec![warning]).await;

        let api = self.context.api_for::<R::Object>(metadata);
        let (name, patch) = (self.stored.name_any(), json!({ "status": progress }));
        api.patch_status(&name, &pass::params(), &Patch::Merge(patch))
            .await?;
        Ok(())
    }

    async fn publish(&self, events: Vec<PendingEvent>) {
        let resource = ApiResource::erase::<R::Object>(&());
        events::publish(
            &self.context.client,
            self.stored.object_ref(&resource),
            events,
        )
        .await;
    }

    fn schedule(&mut self, blocked: Option<Blocked>) {
        let state = &mut self.state;
        state.settled = blocked.as_ref().is_none_or(Blocked::needs_person);
        state.recheck = blocked.as_ref().and_then(|blocked| blocked.recheck);
        let patience = blocked.as_ref().and_then(|it| state.patience.left(it));
        match blocked.filter(Blocked::backs_off) {
            None => state.failures = 0,
            Some(blocked) => {
                let delay = backoff(state.failures).max(state.recheck.unwrap_or_default());
                tracing::debug!(cause = blocked.message, ?delay, "backing off");
                state.failures = state.failures.saturating_add(1);
                state.recheck = Some(delay);
            }
        }
        state.recheck = state.recheck.into_iter().chain(patience).min();
    }
}

/// Of the spec as it is stored, apart from `paused`. Its fields stay text, since they can be large.
fn spec_digest(object: &Stored) -> String {
    #[derive(Default, Deserialize)]
    struct Body {
        spec: BTreeMap<String, Box<RawValue>>,
    }
    let Body { spec } = object.decode_body().unwrap_or_default();
    let fields = spec.iter().filter(|(field, _)| *field != "paused");
    api::digest(&Vec::from_iter(
        fields.map(|(field, value)| (field, value.get())),
    ))
}

/// Doubles with each failure, less up to half at random, so that a fleet doesn't retry in step.
fn backoff(failures: u32) -> Duration {
    let full = FIRST_BACKOFF.saturating_mul(2u32.saturating_pow(failures));
    full.min(LONGEST_BACKOFF)
        .mul_f64(rand::random_range(0.5..=1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_grows_to_a_limit_and_is_spread_out() {
        assert!(backoff(0) <= FIRST_BACKOFF);
        assert!(backoff(3) >= FIRST_BACKOFF * 4);
        let longest: Vec<_> = (0..50).map(|_| backoff(u32::MAX)).collect();
        let range = LONGEST_BACKOFF / 2..=LONGEST_BACKOFF;
        assert!(longest.iter().all(|delay| range.contains(delay)));
        assert!(longest.iter().any(|delay| *delay != longest[0]));
    }
}
