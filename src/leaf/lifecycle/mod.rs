//! The one cloud lifecycle: find or create, converge, and delete in order.

mod attempt;
mod built;
mod converge;
mod create;
mod import;
mod job;
mod locate;
mod ownership;
mod safety;
mod teardown;
mod users;
mod write;

use std::{marker::PhantomData, sync::Arc};

use serde::Deserialize;

use self::job::{Job, Memory};
use super::{Shared, kind::Leaf, owner};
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
        pass.object.record_mut().lacks_dependency = false;
        let outcome = async {
            let mut job = Job::begin(pass, &self.shared).await?;
            let outcome = job.apply().await;
            Ok((job.poll_while_busy(outcome)?, job.account.secret_deleted))
        };
        let outcome = outcome.await;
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
        let outcome = teardown::run(pass, &self.shared).await;
        users::note_dependency(pass, outcome)
    }

    async fn while_paused(&self, pass: &mut LeafPass<L>) -> Step {
        // This stops background work, such as an upload.
        pass.memory.kind = L::Memory::default();
        pass.object.record_mut().lacks_dependency = false;
        Ok(())
    }

    fn is_paused(&self, pass: &LeafPass<L>) -> bool {
        pass.object.paused() || owner::is_paused(pass)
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
            return self.watch_only(&id).await;
        }
        if self.object().is_lookup() {
            return self.pin().await;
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
