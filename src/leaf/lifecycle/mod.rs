//! The one cloud lifecycle: find or create, converge, and delete in order.

mod attempt;
mod built;
mod converge;
mod create;
mod import;
mod job;
mod labels;
mod locate;
mod ownership;
mod references;
pub(super) mod safety;
mod teardown;
mod users;
mod write;

use std::{marker::PhantomData, sync::Arc};

use serde::Deserialize;

pub use self::built::mismatch;
use self::job::Memory;
pub(super) use self::{built::BUILD_KEY, job::Job, labels::recall, locate::lost};
use super::{Shared, kind::Leaf};
use crate::{
    api::{ObjectRef, Reason},
    reconcile::{Blocked, Pass, Ready, Reconciler, Step, Stored},
};

type LeafPass<L> = Pass<L, Memory<L>>;

pub(super) struct Lifecycle<L> {
    shared: Arc<Shared>,
    kind: PhantomData<L>,
}

impl<L> Lifecycle<L> {
    pub fn new(shared: Arc<Shared>) -> Self {
        let kind = PhantomData;
        Self { shared, kind }
    }
}

impl<L: Leaf> Reconciler for Lifecycle<L> {
    type Object = L;
    type Memory = Memory<L>;

    async fn apply(&self, pass: &mut LeafPass<L>) -> Step<Ready> {
        let mut job = Job::begin(pass, &self.shared).await?;
        let outcome = job.apply().await;
        let ready = job.poll_while_busy(outcome)?;
        match &job.account.secret_deleted {
            None => Ok(ready),
            Some(secret) => Err(Blocked::stalled(
                Reason::CredentialsDeleted,
                format!(
                    "Secret {secret} was deleted, and is held back because it is in use: \
                     point spec.credentialsRef at another Secret, or delete this object"
                ),
            )),
        }
    }

    async fn clean_up(&self, pass: &mut LeafPass<L>) -> Step {
        teardown::run(pass, &self.shared).await
    }

    async fn while_paused(&self, pass: &mut LeafPass<L>) -> Step {
        // This stops background work, such as an upload.
        pass.memory.kind = L::Memory::default();
        Ok(())
    }

    fn is_paused(&self, pass: &LeafPass<L>) -> bool {
        pass.object.paused() || safety::owner_is_paused(pass)
    }

    /// One lane per credential, since each has its own rate limit.
    fn lane(&self, object: &Stored) -> String {
        #[derive(Deserialize)]
        struct View {
            spec: Spec,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Spec {
            credentials_ref: ObjectRef,
        }
        let namespace = object.key().namespace;
        let view = object.decode_body::<View>();
        view.map(|view| format!("{namespace}/{}", view.spec.credentials_ref.name))
            .unwrap_or_default()
    }
}

impl<L: Leaf> Job<'_, L> {
    async fn apply(&mut self) -> Step<Ready> {
        if let Some(id) = self.object().common().existing_id.clone() {
            return self.observe(&id).await;
        }
        if let Some(outcome) = L::stand_in(self).await {
            return outcome;
        }
        self.wait_for_whole_import().await?;
        self.check_place().await?;
        let cloud = match self.locate().await? {
            Some(cloud) => cloud,
            None => self.create().await.map_err(Blocked::conclusive)?,
        };
        self.converge(cloud).await
    }

    /// Reports on a resource that isn't ours, and never writes to it.
    async fn observe(&mut self, id: &str) -> Step<Ready> {
        let Some(cloud) = self.get(id).await? else {
            self.mirror(&L::Cloud::default());
            return Err(self.not_found("existingId", id));
        };
        self.pass.object.set_cloud_id(Some(id.into()));
        self.mirror(&cloud);
        L::health(&cloud)
    }
}
