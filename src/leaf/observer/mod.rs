//! The only place that polls the cloud.
//!
//! One [`Observer`] per credential, project, region and kind serves every object. It lists once
//! per drift interval, reads sooner what is in flight, and wakes an object when its resource
//! changes. It stops when nobody is subscribed any more.

mod schedule;
mod snapshot;

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

pub use self::snapshot::{Interest, Seen};
use self::{
    schedule::{Next, Schedule},
    snapshot::{Known, Snapshot},
};
use super::{credentials::Account, identity::Identity};
use crate::{
    reconcile::Waker,
    stackit::{Client, Error, ErrorKind, Resource, Result, Scope},
};

/// The kind of resource, [`Account::key`] and the scope.
type Key = (TypeId, Arc<str>, Scope);
type Registry = Arc<Mutex<HashMap<Key, Arc<dyn Any + Send + Sync>>>>;

pub struct Observers {
    drift_interval: Duration,
    registry: Registry,
}

impl Observers {
    pub fn new(drift_interval: Duration) -> Self {
        Self {
            drift_interval,
            registry: Registry::default(),
        }
    }

    pub fn of<R: Resource>(&self, account: &Account, scope: &Scope) -> Arc<Observer<R>> {
        let mut scope = scope.clone();
        if !R::REGIONAL {
            scope.project.clear();
            scope.region.clear();
        }
        let key = (TypeId::of::<R>(), account.key.clone(), scope.clone());

        let mut registry = self.registry.lock();
        let running = registry.get(&key).cloned();
        if let Some(observer) = running.and_then(|any| any.downcast::<Observer<R>>().ok()) {
            return observer;
        }
        let observer = Arc::new(Observer {
            scope,
            client: account.client.clone(),
            state: Mutex::new(State {
                snapshot: Snapshot::default(),
                schedule: Schedule::new(self.drift_interval),
                failure: None,
                blind_spot: None,
            }),
            replan: Notify::new(),
            list_ended: Notify::new(),
        });
        registry.insert(key.clone(), observer.clone());
        tokio::spawn(observer.clone().run(self.registry.clone(), key));
        observer
    }
}

pub struct Observer<R> {
    scope: Scope,
    client: Client,
    state: Mutex<State<R>>,
    replan: Notify,
    list_ended: Notify,
}

struct State<R> {
    snapshot: Snapshot<R>,
    schedule: Schedule,
    /// Why the latest list failed, if it did.
    failure: Option<Failure>,
    /// Why the latest list can't show that something is missing, if it can't.
    blind_spot: Option<Error>,
}

struct Failure {
    began: Instant,
    error: Error,
    /// Access was denied twice in a row, so reads fail instead of using the snapshot.
    locked_out: bool,
}

impl<R: Resource> Observer<R> {
    /// The resource as last seen, which is `None` only after a 404. Wakes `waker` when it changes.
    pub async fn get(&self, id: &str, waker: &Waker) -> Result<Option<Seen<R>>> {
        self.subscribe(Interest::Id(id.into()), waker);
        // After a restart, one list answers for the whole fleet.
        if self.known(id)?.is_none() {
            self.listed_since(None).await?;
        }
        match self.known(id)? {
            Some(Known::Present(seen)) => Ok(Some(seen)),
            Some(Known::Gone) => Ok(None),
            Some(Known::Stale) | None => self.fetch(id).await,
        }
    }

    /// Like [`Observer::get`], from a read that began no earlier than `since`.
    pub async fn get_since(
        &self,
        id: &str,
        since: Instant,
        waker: &Waker,
    ) -> Result<Option<Seen<R>>> {
        self.subscribe(Interest::Id(id.into()), waker);
        match self.known(id)? {
            Some(Known::Present(seen)) if seen.at >= since => Ok(Some(seen)),
            _ => self.fetch(id).await,
        }
    }

    /// The resources labelled for an object, in a list that began no earlier than `since`.
    pub async fn find(
        &self,
        identity: &Identity,
        since: Instant,
        waker: &Waker,
    ) -> Result<Vec<Seen<R>>> {
        self.subscribe(Interest::Labelled(identity.clone()), waker);
        self.listed_since(Some(since)).await?;
        self.conclusive(self.labelled(identity, waker))
    }

    /// Like [`Observer::find`], from whatever is known now.
    pub fn labelled(&self, identity: &Identity, waker: &Waker) -> Vec<Seen<R>> {
        self.subscribe(Interest::Labelled(identity.clone()), waker);
        self.state.lock().snapshot.labelled(identity)
    }

    /// The resources that match, from a list that began no earlier than `since`.
    pub async fn filter(
        &self,
        since: Instant,
        is_wanted: impl Fn(&R) -> bool,
    ) -> Result<Vec<Seen<R>>> {
        self.listed_since(Some(since)).await?;
        let (listed, mut found) = (self.state.lock().snapshot.all(), Vec::new());
        for seen in listed.into_iter().filter(|seen| is_wanted(seen)) {
            let latest = match self.known(seen.id())? {
                Some(Known::Stale) => self.fetch(seen.id()).await?,
                _ => Some(seen),
            };
            found.extend(latest.filter(|seen| is_wanted(seen)));
        }
        self.conclusive(found)
    }

    /// The result of a search, unless it is empty and may have overlooked something.
    fn conclusive(&self, found: Vec<Seen<R>>) -> Result<Vec<Seen<R>>> {
        match &self.state.lock().blind_spot {
            Some(error) if found.is_empty() => Err(error.clone()),
            _ => Ok(found),
        }
    }

    /// Reads ahead of the drift interval until a change is seen. The longer something has been in
    /// flight, the less often it is read.
    pub fn expect_change(&self, interest: Interest, in_flight_since: Instant) {
        self.state.lock().schedule.poll(interest, in_flight_since);
        self.replan.notify_one();
    }

    /// Takes the reply to a create as an observation.
    pub fn created(&self, resource: R, grace: Duration) {
        let id = resource.id().to_owned();
        let until = Instant::now() + grace;
        (self.state.lock().snapshot.newborn).insert(id.as_str().into(), until);
        self.record(&id, Some(resource), Instant::now());
    }

    /// Discards every observation of `id` that began before now. Call it after any write.
    pub fn invalidate(&self, id: &str) {
        self.state.lock().snapshot.invalidate(id);
    }

    fn subscribe(&self, interest: Interest, waker: &Waker) {
        self.state.lock().snapshot.subscribers.add(interest, waker);
    }

    fn known(&self, id: &str) -> Result<Option<Known<R>>> {
        let state = self.state.lock();
        match &state.failure {
            Some(failure) if failure.locked_out => Err(failure.error.clone()),
            _ => Ok(state.snapshot.known(id)),
        }
    }

    async fn listed_since(&self, since: Option<Instant>) -> Result<()> {
        loop {
            let list_ended = self.list_ended.notified();
            {
                let mut state = self.state.lock();
                let listed = state.snapshot.listed_at;
                match &state.failure {
                    Some(failure) if failure.locked_out => return Err(failure.error.clone()),
                    _ if listed.is_some() && listed >= since => return Ok(()),
                    Some(failure) if Some(failure.began) >= since => {
                        return Err(failure.error.clone());
                    }
                    _ => state.schedule.want_list(since),
                }
            }
            self.replan.notify_one();
            list_ended.await;
        }
    }

    async fn fetch(&self, id: &str) -> Result<Option<Seen<R>>> {
        let at = Instant::now();
        let resource = self.client.get::<R>(&self.scope, id).await?;
        Ok(self.record(id, resource, at))
    }

    fn record(&self, id: &str, resource: Option<R>, at: Instant) -> Option<Seen<R>> {
        let seen = resource.map(|resource| Seen::new(resource, at));
        let mut state = self.state.lock();
        let changes = state.snapshot.read(id, seen.clone(), at);
        state.schedule.saw(&changes);
        seen
    }

    async fn list(&self) {
        let began = Instant::now();
        let listed = self.client.survey::<R>(&self.scope).await;

        let mut state = self.state.lock();
        let earlier = state.failure.take();
        let error = listed.as_ref().err();
        let retry_after = error.map(|it| it.retry_after().unwrap_or_default());
        match listed {
            Ok(survey) => {
                let changes = state.snapshot.listed(survey.resources, began);
                state.snapshot.doubt(survey.partial);
                state.schedule.saw(&changes);
                let was_blind =
                    std::mem::replace(&mut state.blind_spot, survey.blind_spot).is_some();
                if earlier.is_some() || was_blind && state.blind_spot.is_none() {
                    state.snapshot.subscribers.wake_all();
                }
            }
            Err(error) => state.failed(earlier, error, began),
        }
        let size = state.snapshot.len();
        state.schedule.list_ended(size, retry_after);
        self.list_ended.notify_waiters();
    }

    async fn run(self: Arc<Self>, registry: Registry, key: Key) {
        loop {
            let next = self.state.lock().schedule.next(Instant::now());
            match next {
                Next::DriftList if self.retire(&registry, &key) => return,
                Next::List | Next::DriftList => {
                    let observer = self.clone();
                    tokio::spawn(async move {
                        observer.list().await;
                        observer.replan.notify_one();
                    });
                }
                Next::Get(id) => {
                    let observer = self.clone();
                    tokio::spawn(async move {
                        // A failed read is logged by the client, and the poll comes round again.
                        _ = observer.fetch(&id).await;
                        observer.state.lock().schedule.get_ended(id);
                        observer.replan.notify_one();
                    });
                }
                Next::Sleep(until) => {
                    _ = tokio::time::timeout_at(until, self.replan.notified()).await
                }
            }
        }
    }

    /// Leaves the registry if nobody uses this observer or is subscribed to it.
    fn retire(self: &Arc<Self>, registry: &Registry, key: &Key) -> bool {
        let mut registry = registry.lock();
        let subscribers = &mut self.state.lock().snapshot.subscribers;
        subscribers.sweep();
        let held_only_by_registry_and_task = Arc::strong_count(self) == 2;
        let unused = held_only_by_registry_and_task && subscribers.is_empty();
        unused && registry.remove(key).is_some()
    }
}

impl<R> State<R> {
    /// One denial may be a glitch, and an outage says nothing about the resources, so neither
    /// disturbs a fleet that is Ready.
    fn failed(&mut self, earlier: Option<Failure>, error: Error, began: Instant) {
        let denied =
            |error: &Error| matches!(error.kind(), ErrorKind::Forbidden | ErrorKind::Unauthorized);
        let locked_out = denied(&error) && earlier.as_ref().is_some_and(|f| denied(&f.error));
        if locked_out && earlier.is_some_and(|failure| !failure.locked_out) {
            self.snapshot.subscribers.wake_all();
        }
        self.failure = Some(Failure {
            began,
            error,
            locked_out,
        });
    }
}
