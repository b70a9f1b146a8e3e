//! Deleting a resource, and being sure that it is gone.

use tokio::time::Instant;

use super::{
    Job, LeafPass,
    job::PendingCreate,
    safety::{self, Verdict},
};
use crate::{
    api::{CreateAttempt, Purpose, Reason},
    leaf::{Shared, blocked::describe, change::Change, kind::Leaf, observer::Seen},
    reconcile::{Awaited, Blockage, Blocked, Step},
    stackit::{Request, Resource},
};

pub(super) async fn run<L: Leaf>(pass: &mut LeafPass<L>, shared: &Shared) -> Step {
    let common = pass.object.common();
    let never_had_one =
        pass.object.cloud_id().is_none() && CreateAttempt::of(pass.object.meta()).is_none();
    if never_had_one || common.existing_id.is_some() || pass.object.is_lookup() {
        return Ok(());
    }
    if !std::mem::replace(&mut pass.memory.deleting, true) {
        pass.memory.list_since = Some(Instant::now());
        pass.memory.kind = L::Memory::default();
    }
    let verdict = match safety::is_likely_deleted(&*pass) {
        true => Verdict::Delete,
        false => safety::verdict(&*pass).await?,
    };
    match carry_out(pass, shared, &verdict).await {
        // The verdict may have come from a cache. If it is to retain after all, whatever blocks
        // the delete no longer matters.
        Err(blocked) if verdict == Verdict::Delete && !blocked.awaits(Awaited::Deletion) => {
            match safety::verdict(&*pass).await? {
                Verdict::Delete => Err(blocked),
                other => carry_out(pass, shared, &other).await,
            }
        }
        outcome => outcome,
    }
}

async fn carry_out<L: Leaf>(pass: &mut LeafPass<L>, shared: &Shared, verdict: &Verdict) -> Step {
    let why = match verdict {
        Verdict::Delete => return begin(pass, shared).await?.delete_everything().await,
        Verdict::Retain(why) => why,
        Verdict::Detach(why) => {
            begin(pass, shared).await?.detach().await?;
            why
        }
        Verdict::HandOver(id) => {
            begin(pass, shared).await?.hand_over(id.as_deref()).await?;
            "its machine still needs it, and makes this object again"
        }
    };
    retain(pass, why);
    Ok(())
}

async fn begin<'a, L: Leaf>(pass: &'a mut LeafPass<L>, shared: &'a Shared) -> Step<Job<'a, L>> {
    let job = Job::begin(pass, shared).await.map_err(|mut blocked| {
        blocked.message += ". To leave the resource in STACKIT, set deletionPolicy to Retain";
        blocked
    })?;
    // `credentialsRef` may have been corrected since the deletion began.
    shared.credentials.protect_secret(job.pass).await?;
    Ok(job)
}

fn retain<L: Leaf>(pass: &mut LeafPass<L>, why: &str) {
    let id = pass.object.cloud_id().unwrap_or("(if one was made)");
    let message = format!("{} {id} stays in STACKIT: {why}", L::Cloud::NOUN);
    pass.announce("Retained", message);
}

impl<L: Leaf> Job<'_, L> {
    /// Done once the owner's status has the ID of whatever this object may have made.
    async fn hand_over(&mut self, on_record: Option<&str>) -> Step {
        if self.create_pending_until().is_some() && self.recorded().await?.is_none() {
            let cutoff = self.list_cutoff();
            let mut found = self.labelled(cutoff).await?.into_iter();
            match found.find(|cloud| !self.is_left_by_earlier_object(cloud)) {
                Some(cloud) => {
                    self.pass.object.set_cloud_id(Some(cloud.id().into()));
                    self.mirror(&cloud);
                }
                None => self.wait_for_pending_create(cutoff, Blocked::deleting)?,
            }
        }
        let is_lost = !L::RECREATES && self.object().record().is_some_and(|it| it.state.is_none());
        match on_record == self.object().cloud_id().filter(|_| !is_lost) {
            true => Ok(()),
            false => Err(Blocked::deleting("handing the resource over")),
        }
    }

    /// Frees the resource from its machine, as by dissociating an address.
    async fn detach(&mut self) -> Step {
        let mut found = self.recorded().await?;
        while let Some(cloud) = found {
            if self.held_by_other(&cloud).await?.is_some() {
                break;
            }
            let change = L::before_detach(&self.reader(), &cloud).await;
            let Some(change) = change.map_err(|blocked| self.wait_for(&cloud, blocked))? else {
                break;
            };
            let after = self.perform(&cloud, &change, Purpose::Update).await;
            found = after.map_err(|blocked| self.wait_for(&cloud, blocked))?;
        }
        Ok(())
    }

    async fn delete_everything(&mut self) -> Step {
        // An owner makes such an object to delete what an earlier one released, labelled or not.
        let released = self.reader().attempt().and_then(|attempt| attempt.after);
        if self.object().cloud_id().is_none() && released == self.object().common().import_id {
            self.pass.object.set_cloud_id(released);
        }
        if let Some(cloud) = self.recorded().await?
            && !self.delete(cloud).await?
        {
            return Ok(());
        }
        // The status may not know of every resource: a create can succeed and its reply be lost.
        let cutoff = self.list_cutoff();
        for cloud in self.labelled(cutoff).await? {
            if self.is_left_by_earlier_object(&cloud) {
                continue;
            }
            if self.object().cloud_id().is_none() {
                self.pass.object.set_cloud_id(Some(cloud.id().into()));
            }
            self.pass.memory.pending_create = PendingCreate::None;
            if !self.delete(cloud).await? {
                return Ok(());
            }
        }
        self.wait_for_pending_create(cutoff, Blocked::deleting)
    }

    /// True once the resource is gone, and false if it stays.
    async fn delete(&mut self, mut cloud: Seen<L::Cloud>) -> Step<bool> {
        loop {
            if let Some(other) = self.held_by_other(&cloud).await? {
                retain(self.pass, &format!("it has been taken over by {other}"));
                return Ok(false);
            }
            self.check_unused(&cloud)?;
            match self.delete_step(&cloud).await {
                Ok(None) => return Ok(true),
                Ok(Some(after)) => cloud = after,
                Err(blocked) => {
                    if matches!(blocked.reason, Reason::InUse | Reason::DeleteFailed)
                        && let Some(why) = L::reason_to_stay(&self.reader(), &cloud).await
                    {
                        retain(self.pass, &why);
                        return Ok(false);
                    }
                    return Err(self.wait_for(&cloud, blocked));
                }
            }
        }
    }

    /// Mirrors a resource that isn't gone yet into the status, and keeps it polled.
    fn wait_for(&mut self, cloud: &L::Cloud, mut blocked: Blocked) -> Blocked {
        if self.object().cloud_id() == Some(cloud.id()) {
            self.mirror(cloud);
        }
        if blocked.awaits(Awaited::Creation) || blocked.awaits(Awaited::Transition) {
            (blocked.awaited, blocked.reason) = (Some(Awaited::Deletion), Reason::Deleting);
        }
        if blocked.blockage == Blockage::Waiting {
            self.expect_change(cloud.id());
        }
        blocked
    }

    /// Takes one step toward deletion, and returns the resource as it is afterwards.
    async fn delete_step(&mut self, cloud: &Seen<L::Cloud>) -> Step<Option<Seen<L::Cloud>>> {
        if cloud.at < self.fresh && cloud.state() != Some("DELETING") {
            return self.reader().get_fresh(cloud.id()).await;
        }
        let change = self.next_toward_deletion(cloud, "delete".into()).await?;
        if safety::verdict(&*self.pass).await? != Verdict::Delete {
            return Err(Blocked::outdated());
        }
        self.perform(cloud, &change, Purpose::Delete).await
    }

    /// The next write on the way to deleting a resource. `summary` describes the delete itself.
    pub(super) async fn next_toward_deletion(
        &mut self,
        cloud: &L::Cloud,
        summary: String,
    ) -> Step<Change> {
        if cloud.state() == Some("DELETING") {
            self.pass.memory.pending_create = PendingCreate::None;
            return Err(Blocked::deleting(describe(cloud)));
        }
        let delete = || Change::new(Request::delete(cloud), summary);
        let preparation = L::before_delete(&self.reader(), cloud).await?;
        Ok(preparation.unwrap_or_else(delete))
    }
}
