//! All that a kind may read: the cloud, the catalogue and other objects.
//!
//! Reading one resource or object subscribes to it, so the object wakes when that changes.

mod references;

use std::{ops::Deref, sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{
    Shared,
    catalogue::Catalogue,
    change::Refusals,
    credentials::Account,
    observer::{Interest, Observer, Seen},
    subject::{InCloud, Subject},
};
use crate::{
    api::Difference,
    reconcile::{PassView, Step},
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
    /// A lookup must see everything that existed by this time.
    pub look_since: Instant,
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
        Ok(self
            .observer_of()
            .filter(self.look_since, is_wanted)
            .await?)
    }

    /// Like [`Reader::list`], but new enough that a slow retry sees what has appeared since.
    pub async fn list_recent<R: Resource>(
        &self,
        is_wanted: impl Fn(&R) -> bool,
    ) -> Step<Vec<Seen<R>>> {
        let recent = Instant::now().checked_sub(self.slow_retry() / 2);
        let since = recent.unwrap_or(self.look_since).max(self.look_since);
        Ok(self.observer_of().filter(since, is_wanted).await?)
    }

    pub async fn attachments(&self, server: &str) -> Step<Vec<wire::Attachment>> {
        Ok(self
            .account
            .0
            .client
            .attachments(self.scope, server)
            .await?)
    }

    pub async fn has_affinity_group(&self, id: &str) -> Step<bool> {
        let client = &self.account.0.client;
        Ok(client.has_affinity_group(self.scope, id).await?)
    }

    /// Has a resource read sooner than the drift interval, until it changes.
    pub fn expect_change<R: Resource>(&self, id: &str) {
        let observer = self.observer_of::<R>();
        observer.expect_change(Interest::Id(id.into()), self.busy_since);
    }

    /// What the object's project can order.
    pub fn catalogue(&self) -> Arc<Catalogue> {
        let max_age = self.shared.settings.drift_interval;
        self.shared
            .catalogues
            .of(self.account.0, self.scope, max_age)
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
}
