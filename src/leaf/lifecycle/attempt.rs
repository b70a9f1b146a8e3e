//! Recording a create before it is sent, and knowing whether one may be outstanding.

use std::time::Duration;

use tokio::time::Instant;

use super::{
    Job,
    job::{Backoff, PendingCreate, scope_of},
};
use crate::{
    api::{self, CreateAttempt, import_digest, keys},
    leaf::{identity, kind::Leaf, observer::Interest},
    reconcile::{Blocked, Step},
    stackit::{Request, Resource, Scope},
};

const LONGEST_CREATE_BACKOFF: Duration = Duration::from_secs(120);

impl<L: Leaf> Job<'_, L> {
    /// Writes the finalizer and the annotation for a resource that is about to be created.
    pub(super) async fn record_attempt(&mut self) -> Step {
        let mut attempt = self.new_attempt();
        attempt.after = self.object().cloud_id().map(str::to_owned);
        attempt.imported = self.reader().attempt().and_then(|earlier| earlier.imported);
        self.write_attempt(attempt).await
    }

    /// Records an existing resource, with the import label that it has for this object, or else a
    /// new one if it `is_import`.
    pub(super) async fn record_existing(&mut self, cloud: &L::Cloud, is_import: bool) -> Step {
        let label = cloud.labels().get(identity::IMPORTED).cloned();
        let label = label.filter(|_| self.reader().is_labelled(cloud));
        let new = || is_import.then(|| import_digest(cloud.id()));
        self.record_found(label.or_else(new)).await
    }

    /// Writes the finalizer and the annotation for a resource that exists already.
    pub(super) async fn record_found(&mut self, imported: Option<String>) -> Step {
        let mut attempt = self.reader().attempt().unwrap_or_else(|| {
            let mut attempt = self.new_attempt();
            attempt.found = true;
            attempt
        });
        attempt.imported = attempt.imported.or(imported);
        self.write_attempt(attempt).await
    }

    fn new_attempt(&self) -> CreateAttempt {
        let mut attempt = CreateAttempt::new(self.object().meta());
        let Scope { project, region } = self.scope.clone();
        attempt.place = L::Cloud::REGIONAL.then_some((project, region));
        attempt
    }

    async fn write_attempt(&mut self, attempt: CreateAttempt) -> Step {
        let attempt = serde_json::to_string(&attempt)?;
        let annotation = [(keys::CREATE_ATTEMPT, Some(attempt.as_str()))];
        let pass = &mut *self.pass;
        self.shared.credentials.protect_secret(pass).await?;
        pass.set_finalizer_and_annotations(true, &annotation).await
    }

    /// Removes the finalizer and the annotation once it is certain that nothing was created.
    pub(super) async fn withdraw_attempt(&mut self) -> Step {
        let annotation = [(keys::CREATE_ATTEMPT, None)];
        let pass = &mut *self.pass;
        pass.set_finalizer_and_annotations(false, &annotation).await
    }

    /// Accepts an edit of the project or region, once it is sure that nothing was made in the old.
    pub(super) async fn check_scope_edit(&mut self) -> Step {
        if self.scope == scope_of(self.object().common()) {
            return Ok(());
        }
        let cutoff = self.list_cutoff();
        let Scope { project, region } = self.scope.clone();
        let undo = format!("set projectId to {project} and region to {region} again");
        let found = self.labelled(cutoff).await.map_err(|mut blocked| {
            blocked.message += &format!("; a create was sent there, so mend that, or {undo}");
            blocked
        })?;
        if self.object().cloud_id().is_some() || !found.is_empty() {
            let noun = L::Cloud::NOUN;
            let message = format!("the {noun} was made before that edit, and can't move: {undo}");
            return Err(Blocked::conflict(message));
        }
        self.wait_for_pending_create(cutoff, Blocked::creating)?;
        self.withdraw_attempt().await?;
        Err(Blocked::outdated())
    }

    /// Until when lists may still be missing a resource of this object's.
    pub(super) fn create_pending_until(&self) -> Option<Instant> {
        match self.pass.memory.pending_create {
            PendingCreate::Until(deadline) => Some(deadline),
            PendingCreate::None => None,
            // The process before us may have sent it just as it died. Counting from our own first
            // look needs no agreement between clocks.
            PendingCreate::Unknown => {
                let attempt = self.reader().attempt()?;
                let state = self.object().record().and_then(|r| r.state.as_deref());
                let is_open = attempt.after.as_deref() == self.object().cloud_id()
                    || state == Some("CREATING");
                is_open.then(|| self.pass.arrived + self.shared.settings.create_grace)
            }
        }
    }

    /// Blocks if a lookup that began at `listed_since` may have missed what a create has made.
    pub(super) fn wait_for_pending_create(
        &mut self,
        listed_since: Instant,
        waiting: fn(String) -> Blocked,
    ) -> Step {
        let pending_until = self.create_pending_until();
        let Some(deadline) = pending_until.filter(|until| listed_since < *until) else {
            return Ok(());
        };
        let (labelled, failing_since) = (
            Interest::Labelled(self.identity.clone()),
            self.pass.memory.failing_since,
        );
        let since = failing_since.unwrap_or_else(|| self.busy_since());
        self.observer.expect_change(labelled, since);
        let noun = L::Cloud::NOUN;
        let message = format!("waiting to see whether an earlier request has made the {noun}");
        Err(waiting(message).recheck_after(deadline - Instant::now()))
    }

    /// Holds an unanswered create back for up to as long as creates have been failing. The loop's
    /// own backoff can't, because each wait for a pending create starts it anew.
    pub(super) fn back_off_create(&mut self, request: &Request, why: &Blocked) {
        let memory = &mut self.pass.memory;
        let failing_since = *memory.failing_since.get_or_insert_with(Instant::now);
        let delay = failing_since.elapsed().min(LONGEST_CREATE_BACKOFF);
        memory.backoff = Some(Backoff {
            digest: api::digest(request),
            until: Instant::now() + delay.mul_f64(rand::random_range(0.5..=1.0)),
            why: why.clone(),
            may_last: false,
        });
    }

    /// The oldest list that a search by labels may use. Once a pending create's grace period has
    /// run out, only a list from after that shows that it made nothing.
    pub(super) fn list_cutoff(&self) -> Instant {
        let pending_until = self.create_pending_until();
        let lapsed = pending_until.filter(|until| *until <= Instant::now());
        self.list_since().max(lapsed.unwrap_or(self.pass.arrived))
    }
}
