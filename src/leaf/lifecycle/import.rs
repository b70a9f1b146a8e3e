//! Taking over a resource that was made elsewhere.

use kube::ResourceExt;

use super::Job;
use crate::{
    api::{Reason, keys},
    leaf::{identity, kind::Leaf, observer::Seen},
    reconcile::{Blocked, Step},
    stackit::{Resource, wire},
};

impl<L: Leaf> Job<'_, L> {
    /// Whether the resource, or the one that it replaced, was made elsewhere.
    pub fn is_import(&self) -> bool {
        self.attempt().is_some_and(|it| it.imported.is_some())
    }

    /// The mark that the resource bears for this object, or else a new one if it `is_import`.
    pub(super) fn import_mark(&self, cloud: &L::Cloud, is_import: bool) -> Option<String> {
        let label = cloud
            .labels()
            .get(identity::IMPORTED)
            .filter(|_| self.is_labelled(cloud));
        label
            .cloned()
            .or_else(|| is_import.then(|| identity::imported(cloud.id())))
    }

    /// The resource that the spec says to take over, if it says so and there is one.
    pub(super) async fn to_import(&self) -> Step<Option<Seen<L::Cloud>>> {
        let id = match &self.object().common().import_id {
            Some(id) => Some(id.clone()),
            None => L::implied_import(self).await?,
        };
        match id {
            Some(id) => self.get(&id).await,
            None => Ok(None),
        }
    }

    /// The server that an `importFromServer` names, unless it is gone.
    pub async fn server_to_import_from(
        &self,
        id: &Option<String>,
    ) -> Step<Option<Seen<wire::Server>>> {
        let Some(id) = id else { return Ok(None) };
        let server = self.get::<wire::Server>(id).await?;
        server
            .iter()
            .try_for_each(|it| self.check_namespace(&**it))?;
        Ok(server)
    }

    pub(super) async fn import(&mut self, cloud: &L::Cloud) -> Step {
        let _one_at_a_time = self.shared.importing.lock().await;
        self.check_importable(cloud)?;
        self.adopt(cloud, true).await?;
        self.pass.save_status().await
    }

    fn check_importable(&self, cloud: &L::Cloud) -> Step {
        self.check_namespace(cloud)?;
        let Some(rival) = self.rival(cloud) else {
            return Ok(());
        };
        let message = format!(
            "spec.importId: {} {} is held by {rival}; delete that with deletionPolicy Retain \
             first, or use existingId to observe it",
            L::Cloud::NOUN,
            cloud.id(),
        );
        Err(Blocked::stalled(Reason::Conflict, message))
    }

    /// Blocks while the object's machine is taking over a server, and says whether this part of it
    /// matches. Nothing is claimed or written, so an import that fails can simply be deleted.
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
            && self.labelled(self.look_since()).await?.is_empty()
        {
            return Err(self.not_found("importId", id));
        }
        self.pass.object.record_mut().ready_to_import = true;
        let message = "waiting until the server and all that is named with it match the spec";
        Err(Blocked::waiting(Reason::WaitingForImport, message))
    }
}
