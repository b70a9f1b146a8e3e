//! Making a resource, exactly once.

use tokio::time::Instant;

use super::{Job, job::PendingCreate, recovery::Watch};
use crate::{
    api::Purpose,
    leaf::{
        catalogue::Unfit,
        identity::{BUILD, Identity},
        kind::Leaf,
        observer::Seen,
        owner,
        subject::BUILD_KEY,
    },
    reconcile::{Blocked, Step},
    stackit::{ErrorKind, Request, Resource},
};

impl<L: Leaf> Job<'_, L> {
    /// Call only when [`Job::locate`] has found nothing.
    pub(super) async fn create(&mut self) -> Step<Seen<L::Cloud>> {
        let mut status = self.pass.object.status_mut().clone();
        let request = L::creation(&self.reader(), &mut status).await?;
        *self.pass.object.status_mut() = status;
        self.refusals().check(&request)?;
        owner::check_not_gone(&*self.pass)?;

        // What the request sets must be on record, or a crash and an edit would leave it behind.
        let managed_labels = self.object().common().labels.keys().cloned().collect();
        self.pass.object.record_mut().managed_labels = managed_labels;
        self.pass.memory.pending_create = PendingCreate::None;
        self.record_attempt().await?;
        self.pass.save_status().await?;

        let cloud = self.send_create(&request).await?;
        let id = cloud.id().to_owned();
        self.announce_created(&id);
        self.pass.memory.watch = Watch::of_new(&id);
        // A replacement keeps the old `status.built` until it works, so the edit can be undone.
        if !L::INFO.fields.is_replaceable() || self.object().cloud_id().is_none() {
            let build = cloud.labels().get(BUILD).cloned();
            self.record_built().set(BUILD_KEY, build.as_slice());
        }
        self.pass.object.set_cloud_id(Some(id.clone()));
        self.pass.object.record_mut().holder = None;
        if Identity::from_labels(cloud.labels()).is_some() {
            self.observer
                .created(cloud, self.shared.settings.create_grace);
        }
        self.reader().get_fresh(&id).await?.ok_or_else(|| {
            let message = format!("{} {id} can't be read yet", L::Cloud::NOUN);
            Blocked::creating(message)
        })
    }

    async fn send_create(&mut self, request: &Request) -> Step<L::Cloud> {
        self.pass.protect_from_shutdown();
        let reply = self.send(request).await;
        let mut status = self.pass.object.status_mut().clone();
        let mut memory = std::mem::take(&mut self.pass.memory.kind);
        let made = L::after_create(&self.reader(), reply, &mut status, &mut memory);
        (*self.pass.object.status_mut(), self.pass.memory.kind) = (status, memory);
        if made.as_ref().err().is_none_or(|e| e.may_have_happened()) {
            let deadline = Instant::now() + self.shared.settings.create_grace;
            self.pass.memory.pending_create = PendingCreate::Until(deadline);
        }
        let error = match made {
            Ok(cloud) => return Ok(cloud),
            Err(error) => error,
        };

        // STACKIT's error doesn't list the valid names. Only a failed create pays for this read.
        let mut remedy = None;
        if error.kind() == ErrorKind::Invalid {
            let (catalogue, spec) = (self.reader().catalogue(), self.object().spec_json());
            if let Err(Unfit::Name(nearest)) = catalogue.check_names(&spec).await {
                remedy = Some(nearest);
            }
        }
        let blocked = self.refused(request, &error, Purpose::Create, remedy);
        if error.kind() == ErrorKind::Transient && error.may_have_happened() {
            self.back_off_create(request, &blocked);
        }
        let for_good = self.pass.object.record_mut().refusal.is_some();
        if for_good && self.object().cloud_id().is_none() {
            self.withdraw_attempt().await?;
        }
        Err(blocked)
    }

    fn announce_created(&mut self, id: &str) {
        let noun = L::Cloud::NOUN;
        let Some(gone) = self.object().cloud_id() else {
            let message = format!("created {noun} {id}");
            return self.pass.announce("Created", message);
        };
        let message = format!("{noun} {gone} is gone: created {id} in its place");
        self.pass.warn("Recreated", message);
    }
}
