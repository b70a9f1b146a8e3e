//! Making a resource, exactly once.

use tokio::time::Instant;

use super::{BUILD_KEY, Job, attempt::Doubt};
use crate::{
    api::Reason,
    leaf::{
        catalogue::Unfit,
        identity::{BUILD, Identity},
        kind::Leaf,
        observer::Seen,
    },
    reconcile::{Blocked, Step},
    stackit::{ErrorKind, Request, Resource},
};

impl<L: Leaf> Job<'_, L> {
    /// Call only when [`Job::locate`] has found nothing.
    pub(super) async fn create(&mut self) -> Step<Seen<L::Cloud>> {
        let request = L::creation(self).await?;
        self.check_not_refused(&request)?;

        // What the request sets must be on record, or a crash and an edit would leave it behind.
        let managed_labels = self.object().common().labels.keys().cloned().collect();
        self.pass.object.record_mut().managed_labels = managed_labels;
        self.pass.memory.doubt = Doubt::Cleared;
        self.record_attempt().await?;
        self.pass.save_status().await?;

        let cloud = self.send_create(&request).await?;
        let id = cloud.id().to_owned();
        self.announce_created(&id);
        // Where an edit can ask for a new resource, the old record is the way back until it works.
        let is_replaceable = L::INFO
            .fields
            .create_only
            .iter()
            .any(|field| field.replaceable);
        if !is_replaceable || self.object().cloud_id().is_none() {
            let build = cloud.labels().get(BUILD);
            self.record_built()
                .set(BUILD_KEY, build.cloned().as_slice());
        }
        self.pass.object.set_cloud_id(Some(id.clone()));
        self.pass.object.record_mut().holder = None;
        if Identity::from_labels(cloud.labels()).is_some() {
            self.observer.created(cloud);
        }
        self.get_fresh(&id).await?.ok_or_else(|| {
            let message = format!("{} {id} can't be read yet", L::Cloud::NOUN);
            Blocked::waiting(Reason::Creating, message)
        })
    }

    async fn send_create(&mut self, request: &Request) -> Step<L::Cloud> {
        self.pass.protect_from_shutdown();
        let reply = self.send(request).await;
        L::invalidate_used(self);
        let made = reply.and_then(|reply| L::created(self, &reply));
        if made.as_ref().err().is_none_or(|e| e.may_have_happened()) {
            let deadline = Instant::now() + self.shared.settings.create_grace;
            self.pass.memory.doubt = Doubt::Until(deadline);
        }
        let error = match made {
            Ok(cloud) => return Ok(cloud),
            Err(error) => error,
        };

        // STACKIT's own words don't say which names are valid. Asking only now costs a create nothing.
        let mut remedy = None;
        if error.kind() == ErrorKind::Invalid
            && let Err(Unfit::Name(nearest)) = self
                .catalogue()
                .check_names(&self.object().spec_json())
                .await
        {
            remedy = Some(nearest);
        }
        let blocked = self.refused(request, &error, Reason::CreateFailed, remedy);
        let for_good = self.pass.object.record_mut().refused_request.is_some();
        if for_good && self.object().cloud_id().is_none() {
            self.withdraw_attempt().await?;
        }
        Err(blocked)
    }

    fn announce_created(&mut self, id: &str) {
        let noun = L::Cloud::NOUN;
        match self.object().cloud_id() {
            None => self
                .pass
                .announce("Created", format!("created {noun} {id}")),
            Some(gone) => {
                let message = format!("{noun} {gone} is gone: created {id} in its place");
                self.pass.warn("Recreated", message);
            }
        }
    }
}
