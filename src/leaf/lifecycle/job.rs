//! The state of one reconcile pass over a leaf, and what is kept between passes.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

use super::recovery::Watch;
use crate::{
    api::{CommonSpec, CreateAttempt},
    leaf::{
        Shared,
        credentials::Account,
        identity::Identity,
        kind::Leaf,
        observer::{Interest, Observer, Seen},
        reader::Reader,
        subject::{InCloud, Subject},
    },
    reconcile::{Awaited, Blocked, Pass, Step},
    stackit::{Resource, Scope},
};

/// The poll that woke a pass is as good as a read that the pass makes itself.
const STILL_FRESH: Duration = Duration::from_secs(1);

pub type LeafPass<L> = Pass<L, Memory<<L as Leaf>::Memory, <L as InCloud>::Cloud>>;

/// What is kept between the passes of one object, whose resource is an `R`.
#[derive(Default)]
pub struct Memory<M, R> {
    pub kind: M,
    pub(super) pending_create: PendingCreate,
    /// When the first of a run of creates went unanswered.
    pub(super) failing_since: Option<Instant>,
    pub(super) accepted: Option<Accepted<R>>,
    pub(super) backoff: Option<Backoff>,
    pub(super) busy_since: Option<Instant>,
    /// When the latest retry or the deletion began. Each needs a list from after that.
    pub(super) list_since: Option<Instant>,
    pub(super) deleting: bool,
    pub(super) watch: Watch,
}

/// Whether a resource may exist that reads don't show yet.
#[derive(Clone, Copy, Default)]
pub(super) enum PendingCreate {
    /// This process has sent no create, so only the object can tell.
    #[default]
    Unknown,
    Until(Instant),
    None,
}

/// A write that STACKIT accepted, and whose effect hasn't shown yet.
pub(super) struct Accepted<R> {
    pub digest: String,
    /// The resource before the write.
    pub before: Seen<R>,
    /// The generation of the spec that asked for the write.
    pub generation: Option<i64>,
    pub at: Instant,
    /// The resource has been in transition since, so the effect should show by now.
    pub has_run: bool,
}

/// A write that is pointless to repeat soon.
pub(super) struct Backoff {
    pub digest: String,
    pub until: Instant,
    pub why: Blocked,
    /// The cause may well last until a person acts.
    pub may_last: bool,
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
            pass.object.record_mut().refusal = None;
            (pass.memory.accepted, pass.memory.backoff) = (None, None);
            pass.memory.list_since = Some(now);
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
            fresh: (now
                .checked_sub(STILL_FRESH)
                .filter(|_| !L::REWRITES_SHARED_LISTS))
            .unwrap_or(now),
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

    /// A list that began before this is too old to search.
    pub fn list_since(&self) -> Instant {
        self.pass.memory.list_since.unwrap_or(self.pass.arrived)
    }

    pub fn reader(&self) -> Reader<'_, L> {
        Reader {
            subject: Subject {
                object: &self.pass.object,
                cluster: &self.shared.settings.cluster,
                scope: &self.scope,
                identity: &self.identity,
            },
            pass: &*self.pass,
            shared: self.shared,
            account: (&self.account).into(),
            refusals: self.refusals(),
            fresh: self.fresh,
            list_since: self.list_since(),
            busy_since: self.pass.memory.busy_since.unwrap_or_else(Instant::now),
        }
    }

    /// Polls a resource of the object's kind more often than the drift interval, until it changes.
    pub fn expect_change(&mut self, id: &str) {
        let since = self.busy_since();
        self.observer.expect_change(Interest::Id(id.into()), since);
    }

    pub(super) fn busy_since(&mut self) -> Instant {
        *self.pass.memory.busy_since.get_or_insert_with(Instant::now)
    }

    /// Keeps the object's own resource polled for as long as the outcome waits on it.
    pub(super) fn poll_while_busy<T>(&mut self, outcome: Step<T>) -> Step<T> {
        use Awaited::{Creation, Deletion, Release, Transition};
        match outcome.as_ref().err().and_then(|blocked| blocked.awaited) {
            Some(Creation | Transition | Deletion | Release) => {
                let since = self.busy_since();
                if let Some(id) = self.object().cloud_id() {
                    self.observer.expect_change(Interest::Id(id.into()), since);
                }
            }
            _ => self.pass.memory.busy_since = None,
        }
        outcome
    }

    pub(super) fn mirror(&mut self, cloud: &L::Cloud) {
        self.pass.object.record_mut().state = cloud.state().map(Into::into);
        L::mirror(cloud, self.pass.object.status_mut());
    }
}

pub(super) fn scope_of(spec: &CommonSpec) -> Scope {
    Scope {
        project: spec.project_id.clone(),
        region: spec.region.clone(),
    }
}
