//! A pass over a leaf, together with its way into the cloud.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{LeafPass, attempt::Doubt, write::Writes};
use crate::{
    api::{CommonSpec, CreateAttempt, Reason},
    leaf::{
        Shared,
        catalogue::Catalogue,
        credentials::Account,
        identity::{self, Identity},
        kind::Leaf,
        observer::{Interest, Observer, Seen},
    },
    reconcile::{Blockage, Blocked, Step},
    stackit::{self, ErrorKind, Resource, Scope},
};

/// The poll that woke a pass is as good as a read that the pass makes itself.
const STILL_FRESH: Duration = Duration::from_secs(1);

pub struct Memory<L: Leaf> {
    pub kind: L::Memory,
    pub(super) doubt: Doubt,
    pub(super) writes: Writes<L::Cloud>,
    pub(super) busy_since: Option<Instant>,
    /// When a retry or the deletion asked for a lookup newer than the first.
    pub(super) look_since: Option<Instant>,
    pub(super) deleting: bool,
}

impl<L: Leaf> Default for Memory<L> {
    fn default() -> Self {
        Self {
            kind: L::Memory::default(),
            doubt: Doubt::default(),
            writes: Writes::default(),
            busy_since: None,
            look_since: None,
            deleting: false,
        }
    }
}

pub struct Job<'a, L: Leaf> {
    pub pass: &'a mut LeafPass<L>,
    pub shared: &'a Shared,
    pub account: Account,
    pub scope: Scope,
    pub identity: Identity,
    pub(super) observer: Arc<Observer<L::Cloud>>,
    /// An observation that began after this is fresh enough to act on.
    pub(super) fresh: Instant,
}

impl<'a, L: Leaf> Job<'a, L> {
    pub(super) async fn begin(pass: &'a mut LeafPass<L>, shared: &'a Shared) -> Step<Self> {
        let now = Instant::now();
        let is_retry = pass.is_retry();
        if is_retry {
            pass.object.record_mut().refused_request = None;
            pass.memory.writes = Writes::default();
            pass.memory.look_since = Some(now);
        }
        let account = shared.credentials.account_for(pass).await?;
        let attempted = CreateAttempt::of(pass.object.meta()).and_then(|attempt| attempt.place);
        let scope = match attempted {
            Some((project, region)) => Scope { project, region },
            None => scope_of(pass.object.common()),
        };
        let observer = shared.observers.of(&account, &scope);
        if is_retry && let Some(id) = pass.object.cloud_id() {
            observer.invalidate(id);
        }
        Ok(Self {
            identity: Identity::new(pass.namespace(), pass.name()),
            fresh: now.checked_sub(STILL_FRESH).unwrap_or(now),
            pass,
            shared,
            account,
            scope,
            observer,
        })
    }

    pub fn object(&self) -> &L {
        &self.pass.object
    }

    /// The name in STACKIT: the one in the spec, or the object's, cut to what STACKIT allows.
    pub fn cloud_name(&self, chosen: &Option<String>, longest: usize) -> String {
        let default = || identity::shorten(self.pass.name(), longest);
        chosen.clone().unwrap_or_else(default)
    }

    /// The name to change to, if any. An imported resource keeps its own unless the spec sets one.
    pub fn new_name(&self, chosen: &Option<String>, longest: usize, now: &str) -> Option<String> {
        let keeps = chosen.is_none() && self.is_import();
        Some(self.cloud_name(chosen, longest)).filter(|name| name != now && !keeps)
    }

    /// What the object's project can order.
    pub fn catalogue(&self) -> Arc<Catalogue> {
        let max_age = self.shared.settings.drift_interval;
        self.shared
            .catalogues
            .of(&self.account, &self.scope, max_age)
    }

    /// A lookup must see everything that existed by this time.
    pub fn look_since(&self) -> Instant {
        self.pass.memory.look_since.unwrap_or(self.pass.arrived)
    }

    /// The observer of any kind in this object's project, with this object's credentials.
    pub fn observer_of<R: Resource>(&self) -> Arc<Observer<R>> {
        self.shared.observers.of(&self.account, &self.scope)
    }

    /// A resource as last seen. This object wakes when it changes.
    pub async fn get<R: Resource>(&self, id: &str) -> Step<Option<Seen<R>>> {
        Ok(self.observer_of().get(id, &self.pass.waker).await?)
    }

    /// Like [`Job::get`], but fresh enough to act on.
    pub async fn get_fresh<R: Resource>(&self, id: &str) -> Step<Option<Seen<R>>> {
        let (observer, waker) = (self.observer_of(), &self.pass.waker);
        Ok(observer.get_since(id, self.fresh, waker).await?)
    }

    /// Has a resource read sooner than the drift interval, until it changes.
    pub fn expect_change<R: Resource>(&mut self, id: &str) {
        let since = self.busy_since();
        let interest = Interest::Id(id.into());
        self.observer_of::<R>().expect_change(interest, since);
    }

    pub(super) fn busy_since(&mut self) -> Instant {
        *self.pass.memory.busy_since.get_or_insert_with(Instant::now)
    }

    /// Keeps the object's own resource polled for as long as the outcome waits on it.
    pub(super) fn poll_while_busy<T>(&mut self, outcome: Step<T>) -> Step<T> {
        use Reason::{Creating, Deleting, InUse, Transitioning};
        match &outcome {
            Err(blocked)
                if blocked.blockage == Blockage::Waiting
                    && matches!(blocked.reason, Creating | Transitioning | Deleting | InUse) =>
            {
                if let Some(id) = self.object().cloud_id().map(str::to_owned) {
                    self.expect_change::<L::Cloud>(&id);
                }
            }
            _ => self.pass.memory.busy_since = None,
        }
        outcome
    }

    pub(super) fn mirror(&mut self, cloud: &L::Cloud) {
        self.pass.object.record_mut().state = cloud.state().map(Into::into);
        self.pass.object.mirror(cloud);
    }

    pub fn not_found(&self, field: &str, id: &str) -> Blocked {
        let (noun, Scope { project, region }) = (L::Cloud::NOUN, &self.scope);
        let message = format!(
            "spec.{field}: there is no {noun} {id} in project {project}, region {region}; \
             check all three"
        );
        Blocked::stalled(Reason::NotFound, message)
    }
}

pub(super) fn scope_of(spec: &CommonSpec) -> Scope {
    Scope {
        project: spec.project_id.clone(),
        region: spec.region.clone(),
    }
}

/// A read that failed. The observer goes on trying, and wakes its objects when it gets through.
impl From<stackit::Error> for Blocked {
    fn from(error: stackit::Error) -> Self {
        let look_again = Duration::from_secs(30);
        match error.kind() {
            ErrorKind::Unauthorized | ErrorKind::Forbidden => {
                let remedy = "check the key, spec.projectId and the account's role in the project";
                Self::stalled(Reason::AccessDenied, format!("{error}; {remedy}"))
                    .recheck_after(look_again)
            }
            ErrorKind::Invalid | ErrorKind::NotFound => {
                let remedy = "check spec.projectId and spec.region";
                Self::stalled(Reason::Error, format!("{error}; {remedy}")).recheck_after(look_again)
            }
            _ => Self::inconclusive(Reason::CloudUnavailable, error.to_string())
                .recheck_after(error.retry_after().unwrap_or_default()),
        }
    }
}
