//! From a ref in the spec to the ID of a resource that is safe to use.

use super::Reader;
use crate::{
    api::ObjectRef,
    leaf::{observer::Seen, subject::InCloud},
    reconcile::{Blocked, Step},
    stackit::{Resource, wire},
};

impl<L: InCloud> Reader<'_, L> {
    /// The object that a ref names, whether or not it is Ready.
    pub fn referent<T: InCloud>(&self, target: &ObjectRef) -> Step<T> {
        let referent = self.pass.get::<T>(&target.name)?;
        let referent = referent.ok_or_else(|| waiting_for::<T>(target))?;
        let (theirs, ours) = (referent.common(), self.object.common());
        let apart = (&theirs.project_id, &theirs.region) != (&ours.project_id, &ours.region);
        if apart && T::Cloud::REGIONAL {
            let message = format!(
                "{} {} is in project {}, region {}: refer to one in this object's project and region",
                T::kind(&()),
                target.name,
                theirs.project_id,
                theirs.region,
            );
            return Err(Blocked::invalid_reference(message));
        }
        Ok(referent)
    }

    /// The referent's cloud ID, for recognising a resource that is in use already.
    pub fn known_id<T: InCloud>(&self, target: &ObjectRef) -> Step<String> {
        let id = self.referent::<T>(target)?.cloud_id().map(str::to_owned);
        id.ok_or_else(|| waiting_for::<T>(target))
    }

    /// The referent's cloud ID, once it is fit to be put to a new use.
    pub async fn ready_id<T: InCloud>(&self, target: &ObjectRef) -> Step<String> {
        let referent = self.referent::<T>(target)?;
        let generation = referent.meta().generation.unwrap_or_default();
        let is_ready = referent.progress().is_some_and(|p| p.is_ready(generation))
            && referent.meta().deletion_timestamp.is_none();
        let id = referent.cloud_id().filter(|_| is_ready);
        let id = id.ok_or_else(|| waiting_for::<T>(target))?;
        if referent.common().existing_id.is_some() {
            self.check_attachable::<T::Cloud>(id).await?;
        }
        Ok(id.into())
    }

    /// Checks a resource that was named by its ID. If there is none, STACKIT will say so.
    pub async fn check_attachable<R: Resource>(&self, id: &str) -> Step {
        let found = self.get::<R>(id).await?;
        found.map_or(Ok(()), |cloud| self.check_namespace(&*cloud))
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

    /// Resolves a pair of fields such as `networkId` and `networkRef`.
    pub async fn id_or_ref<T: InCloud>(
        &self,
        id: &Option<String>,
        target: &Option<ObjectRef>,
    ) -> Step<Option<String>> {
        match (target, id) {
            (Some(target), _) => self.ready_id::<T>(target).await.map(Some),
            (None, Some(id)) => {
                self.check_attachable::<T::Cloud>(id).await?;
                Ok(Some(id.clone()))
            }
            (None, None) => Ok(None),
        }
    }
}

/// The same words for missing and for not Ready, which saves a status write.
fn waiting_for<T: InCloud>(target: &ObjectRef) -> Blocked {
    let (kind, name) = (T::kind(&()), &target.name);
    let message = format!("waiting for {kind} {name} to exist and be Ready");
    Blocked::waiting_for_reference(message)
}
