//! All that a kind may read: the cloud, the catalogue and other objects.
//!
//! Reading one resource or object subscribes to it, so the object wakes when that changes.

use std::{ops::Deref, sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{
    Shared,
    catalogue::Catalogue,
    change::Refusals,
    credentials::Account,
    identity::Identity,
    observer::{Interest, Observer, Seen},
    owner,
    subject::{InCloud, Subject},
};
use crate::{
    api::{Difference, ObjectRef, Server},
    reconcile::{Blocked, PassView, Step, Stored, Topic},
    stackit::{Resource, wire},
};

pub struct Reader<'a, L: InCloud> {
    pub subject: Subject<'a, L>,
    pub pass: &'a PassView<L>,
    pub shared: &'a Shared,
    pub account: ReadAccess<'a>,
    pub refusals: Refusals,
    /// An observation that began after this is fresh enough to act on.
    pub fresh: Instant,
    /// A list that began before this is too old to search.
    pub list_since: Instant,
    /// Since when the object has been waiting for the cloud.
    pub busy_since: Instant,
}

/// Keeps the client, which can write, out of a kind's reach.
pub struct ReadAccess<'a>(&'a Account);

impl<'a> From<&'a Account> for ReadAccess<'a> {
    fn from(account: &'a Account) -> Self {
        Self(account)
    }
}

impl<'a, L: InCloud> Deref for Reader<'a, L> {
    type Target = Subject<'a, L>;

    fn deref(&self) -> &Self::Target {
        &self.subject
    }
}

impl<L: InCloud> Reader<'_, L> {
    /// The observer of any kind in this object's project, with this object's credentials.
    pub fn observer_of<R: Resource>(&self) -> Arc<Observer<R>> {
        self.shared.observers.of(self.account.0, self.scope)
    }

    /// A resource as last seen.
    pub async fn get<R: Resource>(&self, id: &str) -> Step<Option<Seen<R>>> {
        Ok(self.observer_of().get(id, &self.pass.waker).await?)
    }

    /// Like [`Reader::get`], but fresh enough to act on.
    pub async fn get_fresh<R: Resource>(&self, id: &str) -> Step<Option<Seen<R>>> {
        let (observer, waker) = (self.observer_of(), &self.pass.waker);
        Ok(observer.get_since(id, self.fresh, waker).await?)
    }

    pub async fn list<R: Resource>(&self, is_wanted: impl Fn(&R) -> bool) -> Step<Vec<Seen<R>>> {
        let observer = self.observer_of();
        Ok(observer.filter(self.list_since, is_wanted).await?)
    }

    /// Like [`Reader::list`], but new enough that a slow retry sees what has appeared since.
    pub async fn list_recent<R: Resource>(
        &self,
        is_wanted: impl Fn(&R) -> bool,
    ) -> Step<Vec<Seen<R>>> {
        let recent = Instant::now().checked_sub(self.slow_retry() / 2);
        let since = recent.unwrap_or(self.list_since).max(self.list_since);
        Ok(self.observer_of().filter(since, is_wanted).await?)
    }

    /// The resources that any cluster has labelled for an object.
    pub async fn labelled<R: Resource>(&self, identity: &Identity) -> Step<Vec<Seen<R>>> {
        let (observer, waker) = (self.observer_of(), &self.pass.waker);
        Ok(observer.find(identity, self.list_since, waker).await?)
    }

    /// For a resource that can't be deleted while this server has it.
    pub fn attached_to(&self, server: &str) -> Blocked {
        let message = format!("waiting until it is detached from server {server}");
        // Only a Server object would take it off.
        let is_foreign = self.objects_with_id::<Server>(server).is_empty();
        Blocked::in_use(message).doubtful_if(is_foreign)
    }

    /// The server that a volume is RESERVED for. The volume doesn't tell, but the server does.
    pub async fn server_reserving(
        &self,
        volume: &wire::Volume,
    ) -> Step<Option<Seen<wire::Server>>> {
        if !volume.is_reserved() {
            return Ok(None);
        }
        let has_it = |server: &wire::Server| server.has_volume(&volume.id);
        match self.list_recent(has_it).await?.first() {
            Some(server) => self.get(&server.id).await,
            None => Ok(None),
        }
    }

    /// The ID of the server that a volume is attached to, or that keeps it while it has no host.
    pub async fn server_holding(&self, volume: &wire::Volume) -> Step<Option<String>> {
        Ok(match self.server_reserving(volume).await? {
            Some(server) => server.is_parked().then(|| server.id.clone()),
            None => volume.server_id.clone().filter(|_| !volume.is_reserved()),
        })
    }

    /// The objects of a kind whose status has this cloud ID.
    pub fn objects_with_id<K: InCloud>(&self, id: &str) -> Vec<Arc<Stored>> {
        let cache = self.pass.context.cache::<K>();
        self.pass.find(&cache, Topic::Holding(id.into()))
    }

    /// A resource of a kind that isn't worth observing. Nothing wakes the object when it changes.
    pub async fn read_once<R: Resource>(&self, id: &str) -> Step<Option<R>> {
        Ok(self.account.0.client.get(self.scope, id).await?)
    }

    pub async fn attachments(&self, server: &str) -> Step<Vec<wire::Attachment>> {
        let client = &self.account.0.client;
        Ok(client.attachments(self.scope, server).await?)
    }

    pub async fn has_affinity_group(&self, id: &str) -> Step<bool> {
        let client = &self.account.0.client;
        Ok(client.has_affinity_group(self.scope, id).await?)
    }

    /// Polls a resource more often than the drift interval, until it changes.
    pub fn expect_change<R: Resource>(&self, id: &str) {
        let observer = self.observer_of::<R>();
        observer.expect_change(Interest::Id(id.into()), self.busy_since);
    }

    /// The machine types, zones and quotas of the object's project.
    pub fn catalogue(&self) -> Arc<Catalogue> {
        let max_age = self.shared.settings.drift_interval;
        let catalogues = &self.shared.catalogues;
        catalogues.of(self.account.0, self.scope, max_age)
    }

    pub fn slow_retry(&self) -> Duration {
        self.shared.settings.slow_retry()
    }

    /// The create-only fields in which the spec asks for something else than was built.
    pub fn differences(&self) -> Option<Vec<Difference>> {
        let resolve = |kind: &str, name: &str| self.pass.cloud_id_of(kind, name);
        let (fields, spec) = (L::INFO.fields.create_only, self.object.spec_json());
        Some(self.built()?.differences(fields, &spec, &resolve))
    }

    /// The object that a ref names, whether or not it is Ready.
    pub fn referent<T: InCloud>(&self, target: &ObjectRef) -> Step<T> {
        let referent = self.pass.get::<T>(&target.name)?;
        let referent = referent.ok_or_else(|| self.absent::<T>(target))?;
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

    fn absent<T: InCloud>(&self, target: &ObjectRef) -> Blocked {
        let (kind, name) = (T::kind(&()), &target.name);
        if owner::renders(self.pass, &format!("{kind}/{name}")) {
            return waiting_for::<T>(target);
        }
        let message = format!("{kind} {name} does not exist; create it, or correct the name");
        Blocked::waiting_for_reference(message).doubtful()
    }

    /// The referent's cloud ID, for recognising a resource that is in use already.
    pub fn known_id<T: InCloud>(&self, target: &ObjectRef) -> Step<String> {
        let referent = self.referent::<T>(target)?;
        let id = referent.cloud_id().map(str::to_owned);
        id.ok_or_else(|| unready(&referent, target))
    }

    /// The resource that the referent has, or says to take.
    pub fn named_id<T: InCloud>(&self, target: &ObjectRef) -> Step<Option<String>> {
        let referent = self.referent::<T>(target)?;
        let common = referent.common();
        let named = common.import_id.as_ref().or(common.existing_id.as_ref());
        Ok(referent.cloud_id().map(Into::into).or(named.cloned()))
    }

    /// The referent's cloud ID, once it is fit to be put to a new use.
    pub async fn ready_id<T: InCloud>(&self, target: &ObjectRef) -> Step<String> {
        let referent = self.referent::<T>(target)?;
        let generation = referent.meta().generation.unwrap_or_default();
        let is_ready = referent.progress().is_some_and(|p| p.is_usable(generation))
            && referent.meta().deletion_timestamp.is_none();
        let id = referent.cloud_id().filter(|_| is_ready);
        let id = id.ok_or_else(|| unready(&referent, target))?;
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
        if let Some(server) = &server {
            self.check_namespace(&**server)?;
        }
        Ok(server)
    }

    /// Resolves a pair of fields such as `networkId` and `networkRef`.
    pub async fn id_or_ref<T: InCloud>(
        &self,
        id: &Option<String>,
        target: &Option<ObjectRef>,
    ) -> Step<Option<String>> {
        if let Some(target) = target {
            return self.ready_id::<T>(target).await.map(Some);
        }
        let Some(id) = id else { return Ok(None) };
        self.check_attachable::<T::Cloud>(id).await?;
        Ok(Some(id.clone()))
    }
}

fn unready<T: InCloud>(referent: &T, target: &ObjectRef) -> Blocked {
    if !referent.progress().is_some_and(|it| it.holds("Stalled")) {
        return waiting_for::<T>(target);
    }
    let (kind, name) = (T::kind(&()), &target.name);
    let message = format!("waiting for {kind} {name}, which is stalled: follow its message");
    Blocked::waiting_for_reference(message).doubtful()
}

/// The same words for a sibling that is yet to be made and for not Ready, which saves a status write.
fn waiting_for<T: InCloud>(target: &ObjectRef) -> Blocked {
    let (kind, name) = (T::kind(&()), &target.name);
    let message = format!("waiting for {kind} {name} to exist and be Ready");
    Blocked::waiting_for_reference(message)
}
