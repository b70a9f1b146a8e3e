//! The one cloud lifecycle: find or create, converge, and delete in order.

mod attempt;
mod built;
mod converge;
mod create;
mod import;
mod job;
mod locate;
mod ownership;
mod recovery;
mod safety;
mod teardown;
mod users;
mod write;

use std::{marker::PhantomData, sync::Arc};

use self::job::{Job, LeafPass, Memory};
use super::{Shared, credentials::secret_name, kind::Leaf, owner};
use crate::{
    api::{Reason, USABLE},
    reconcile::{Awaited, Blocked, Ready, Reconciler, Step, Stored, set_condition},
};

/// The reconciler of the leaf kind `L`.
pub(super) struct Lifecycle<L>(pub Arc<Shared>, pub PhantomData<L>);

impl<L: Leaf> Reconciler for Lifecycle<L> {
    type Object = L;
    type Memory = Memory<L::Memory, L::Cloud>;

    async fn apply(&self, pass: &mut LeafPass<L>) -> Step<Ready> {
        pass.object.record_mut().lacks_dependency = false;
        let outcome = async {
            let mut job = Job::begin(pass, &self.0).await?;
            let outcome = job.apply().await;
            if outcome.is_ok() {
                job.forget_give_up().await?;
            }
            Ok((job.poll_while_busy(outcome)?, job.account.secret_deleted))
        };
        let outcome = outcome.await;
        note_usable(&mut pass.object, outcome.as_ref().err());
        match users::note_dependency(pass, outcome)? {
            (ready, None) => Ok(ready),
            (_, Some(secret)) => Err(Blocked::stalled(
                Reason::CredentialsDeleted,
                format!(
                    "Secret {secret} was deleted, and is held back because it is in use: \
                     point spec.credentialsRef at another Secret, or delete this object"
                ),
            )),
        }
    }

    async fn clean_up(&self, pass: &mut LeafPass<L>) -> Step {
        let outcome = teardown::run(pass, &self.0).await;
        users::note_dependency(pass, outcome)
    }

    async fn while_paused(&self, pass: &mut LeafPass<L>) -> Step {
        // This stops background work, such as an upload.
        pass.memory.kind = L::Memory::default();
        pass.memory.watch = Default::default();
        pass.object.record_mut().lacks_dependency = false;
        Ok(())
    }

    fn is_paused(&self, pass: &LeafPass<L>) -> bool {
        pass.object.paused() || owner::is_paused(pass)
    }

    /// One lane per credential, since each has its own rate limit.
    fn lane(&self, object: &Stored) -> String {
        let namespace = object.key().namespace;
        let lane = |name| format!("{namespace}/{name}");
        secret_name(object).map(lane).unwrap_or_default()
    }
}

/// Tells the object's users that they needn't wait for what it waits for.
fn note_usable(object: &mut impl Leaf, blocked: Option<&Blocked>) {
    let generation = object.meta().generation.unwrap_or_default();
    let progress = object.progress_mut();
    match blocked.filter(|it| it.awaits(Awaited::Peer)) {
        Some(it) => {
            let message = "all else is in effect, so it can be attached meanwhile";
            set_condition(progress, generation, USABLE, Some(true), it.reason, message);
        }
        None => progress.conditions.retain(|other| other.type_ != USABLE),
    }
}

impl<L: Leaf> Job<'_, L> {
    async fn apply(&mut self) -> Step<Ready> {
        if let Some(id) = self.object().common().existing_id.clone() {
            return self.watch_only(&id).await;
        }
        if self.object().is_lookup() {
            return self.pin().await;
        }
        self.wait_for_whole_import().await?;
        self.check_scope_edit().await?;
        let cloud = match self.locate().await? {
            Some(cloud) => cloud,
            None => self.create().await.map_err(Blocked::conclusive)?,
        };
        self.converge(cloud).await
    }

    /// Reports on a resource that isn't ours, and never writes to it.
    async fn watch_only(&mut self, id: &str) -> Step<Ready> {
        let Some(cloud) = self.reader().get(id).await? else {
            self.mirror(&L::Cloud::default());
            return Err(self.reader().not_found("existingId", id));
        };
        self.pass.object.set_cloud_id(Some(id.into()));
        self.mirror(&cloud);
        L::health(&cloud)
    }
}
