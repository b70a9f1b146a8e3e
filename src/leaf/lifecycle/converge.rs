//! Bringing an existing resource in line with the spec, one write at a time.

use super::{Job, job::PendingCreate};
use crate::{
    api::{Purpose, Reason},
    leaf::{
        change::{Action, Change},
        kind::Leaf,
        observer::Seen,
    },
    reconcile::{Awaited, Blocked, Ready, Step, set_condition},
    stackit::{ErrorKind, Request, Resource},
};

const DUPLICATE: &str = "Duplicate";

impl<L: Leaf> Job<'_, L> {
    pub(super) async fn converge(&mut self, mut cloud: Seen<L::Cloud>) -> Step<Ready> {
        // Earlier releases and stackit-compute-operator left neither our annotation nor our labels,
        // so their resources count as imported.
        let is_from_elsewhere = self.object().common().import_id.is_some()
            || self.reader().attempt().is_none() && !self.reader().is_labelled(&cloud);
        let is_import = self.reader().built().is_none() && is_from_elsewhere;
        self.record_existing(&cloud, is_import).await?;
        let mut peer = None;
        loop {
            let holder = self.holder(&cloud).await?;
            self.check_not_taken_over(Some(&cloud), holder.as_ref())?;
            self.record_observation(&cloud, holder);
            self.update_built(&cloud).await?;

            let next = match self.plan(&cloud).await {
                // It may never come, and must not put off the checks below.
                Err(blocked) if blocked.awaits(Awaited::Peer) => {
                    peer = Some(blocked);
                    Ok(None)
                }
                next => next,
            };
            let (change, purpose) = match self.track_accepted_write(&cloud, next)? {
                None => break,
                Some(Action::Change(change)) => (change, Purpose::Update),
                Some(Action::Remake(why)) => (self.remake(&cloud, &why).await?, Purpose::Delete),
                Some(Action::Recover(recovery)) => {
                    self.check_recovery(cloud.id(), recovery)?;
                    let why = "it never worked";
                    (self.remake(&cloud, why).await?, Purpose::Delete)
                }
            };
            let after = self.perform(&cloud, &change, purpose).await?;
            cloud = after.ok_or_else(Blocked::outdated)?;
        }
        self.pass.object.record_mut().refusal = None;
        self.check_as_built(cloud.id())?;
        self.handle_duplicates(&cloud).await?;
        let ready = L::health(&cloud)?;
        peer.map_or(Ok(ready), Err)
    }

    async fn remake(&mut self, cloud: &L::Cloud, why: &str) -> Step<Change> {
        let summary = format!("delete and make again, because {why}");
        self.next_toward_deletion(cloud, summary).await
    }

    async fn plan(&mut self, cloud: &L::Cloud) -> Step<Option<Action>> {
        let mut memory = std::mem::take(&mut self.pass.memory.kind);
        let observed = L::observe(&self.reader(), cloud, &mut memory).await;
        self.pass.memory.kind = memory;

        let mut status = self.pass.object.status_mut().clone();
        let plan = L::plan(&self.reader(), cloud, observed?, &mut status);
        *self.pass.object.status_mut() = status;
        plan
    }

    /// Updates the status from a read of our own resource.
    fn record_observation(&mut self, cloud: &L::Cloud, holder: Option<String>) {
        self.mirror(cloud);
        self.keep_watch(cloud);
        self.pass.memory.failing_since = None;
        if cloud.state().is_some_and(|state| state != "CREATING") {
            self.pass.memory.pending_create = PendingCreate::None;
        }
        let record = self.pass.object.record_mut();
        record.account = Some(self.account.client.account().into());
        if holder.as_ref() == Some(&self.shared.settings.cluster.holder) {
            record.holder = holder;
        }
    }

    /// A create that we took for failed can still make a resource. The one in the status stays, and
    /// the other is deleted if it can hold no data, or else reported.
    async fn handle_duplicates(&mut self, recorded: &L::Cloud) -> Step {
        let noun = L::Cloud::NOUN;
        let mut kept = Vec::new();
        for listed in self.observer.labelled(&self.identity, &self.pass.waker) {
            let id = listed.id();
            if id == recorded.id() || !self.is_held_here(&listed) {
                continue;
            }
            let other = self.reader().get::<L::Cloud>(id).await?;
            let Some(other) = other.filter(|other| other.state() != Some("DELETING")) else {
                continue;
            };
            let is_disposable = L::is_disposable(&other) && !self.is_left_by_earlier_object(&other);
            if !(is_disposable && self.delete_duplicate(&other).await?) {
                kept.push(id.to_owned());
            }
        }

        let generation = self.object().meta().generation.unwrap_or_default();
        let progress = self.pass.object.progress_mut();
        if kept.is_empty() {
            progress.conditions.retain(|other| other.type_ != DUPLICATE);
            return Ok(());
        }
        let message = format!(
            "another {noun} bears this object's labels ({}): check that it isn't needed, then \
             delete it in STACKIT",
            kept.join(", ")
        );
        let (status, reason) = (Some(true), Reason::Duplicate);
        if set_condition(progress, generation, DUPLICATE, status, reason, &message) {
            self.pass.warn(reason, message);
        }
        Ok(())
    }

    /// False if STACKIT refuses, as it does when somebody has put the duplicate to use.
    async fn delete_duplicate(&mut self, duplicate: &L::Cloud) -> Step<bool> {
        let id = duplicate.id();
        let sent = self.send(&Request::delete(duplicate)).await;
        self.observer.invalidate(id);
        match sent {
            Ok(_) => {
                let message = format!("deleted {} {id}, a duplicate", L::Cloud::NOUN);
                self.pass.warn(Reason::Duplicate, message);
                Ok(true)
            }
            Err(error) if matches!(error.kind(), ErrorKind::Conflict | ErrorKind::Invalid) => {
                Ok(false)
            }
            Err(error) => Err(Blocked::inconclusive(Reason::Duplicate, error.to_string())),
        }
    }
}
