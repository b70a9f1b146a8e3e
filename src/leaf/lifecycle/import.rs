//! Resources that were made elsewhere: taking one over, or only noting its ID.

use kube::ResourceExt;

use super::Job;
use crate::{
    api::{Built, Reason, keys},
    leaf::{kind::Leaf, observer::Seen},
    reconcile::{Blocked, Ready, Step},
    stackit::{Resource, Scope},
};

impl<L: Leaf> Job<'_, L> {
    /// The resource that the spec says to take over, if it says so and there is one.
    pub(super) async fn to_import(&self) -> Step<Option<Seen<L::Cloud>>> {
        let id = match &self.object().common().import_id {
            Some(id) => Some(id.clone()),
            None => L::search(&self.reader()).await?,
        };
        match id {
            Some(id) => self.reader().get(&id).await,
            None => Ok(None),
        }
    }

    /// Resolves a lookup once, and keeps the ID. The resource is neither managed nor observed, so
    /// the object stays Ready if STACKIT withdraws it.
    pub(super) async fn pin(&mut self) -> Step<Ready> {
        let Scope { project, region } = &self.scope;
        let is_here =
            |built: &Built| built.has("projectId", project) && built.has("region", region);
        if !self.reader().built().is_none_or(is_here) {
            self.pass.object.set_cloud_id(None);
            self.pass.object.record_mut().built = None;
        }
        let reader = self.reader();
        let id = match reader.object.cloud_id() {
            // The lookup is repeated only for a resource that is both withdrawn and given up.
            Some(id)
                if !self.is_given_up(id) || reader.get_fresh::<L::Cloud>(id).await?.is_some() =>
            {
                id.to_owned()
            }
            _ => L::search(&reader).await?.ok_or_else(Blocked::outdated)?,
        };
        if reader.built().is_none() {
            self.record_built();
        }
        self.check_as_built(&id)?;
        let message = format!("pinned to {} {id}", L::Cloud::NOUN);
        self.pass.object.set_cloud_id(Some(id));
        self.pass.object.record_mut().state = Some("AVAILABLE".into());
        Ok(Ready::new(Reason::Available, message))
    }

    pub(super) async fn import(&mut self, cloud: &L::Cloud) -> Step {
        let _one_at_a_time = self.shared.importing.lock().await;
        self.check_importable(cloud)?;
        self.adopt(cloud, true).await?;
        self.pass.save_status().await
    }

    fn check_importable(&self, cloud: &L::Cloud) -> Step {
        self.reader().check_namespace(cloud)?;
        let Some(other_manager) = self.reader().other_manager(cloud) else {
            return Ok(());
        };
        let message = format!(
            "spec.importId: {} {} is held by {other_manager}; delete that with deletionPolicy Retain \
             first, or use existingId to observe it",
            L::Cloud::NOUN,
            cloud.id(),
        );
        Err(Blocked::conflict(message))
    }

    /// Blocks while the owner is importing a server, and reports in `status.readyToImport` whether
    /// this part matches. No finalizer or label is written, so a failed import can simply be
    /// deleted.
    pub(super) async fn wait_for_whole_import(&mut self) -> Step {
        self.pass.object.record_mut().ready_to_import = false;
        let object = self.object();
        if !object.annotations().contains_key(keys::IMPORT_PENDING) || object.cloud_id().is_some() {
            return Ok(());
        }
        if let Some(cloud) = self.to_import().await? {
            self.check_importable(&cloud)?;
            self.check_matches(&cloud, true).await?;
        } else if let Some(id) = &object.common().import_id
            && self.labelled(self.list_since()).await?.is_empty()
        {
            return Err(self.reader().not_found("importId", id));
        }
        self.pass.object.record_mut().ready_to_import = true;
        let message = "waiting until the server and all that is named with it match the spec";
        Err(Blocked::waiting(Reason::WaitingForImport, message))
    }
}
