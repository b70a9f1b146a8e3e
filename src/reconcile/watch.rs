//! Keeping a cache filled from the API server.

use std::{
    collections::{HashMap, HashSet},
    pin::pin,
    sync::Arc,
    time::Duration,
};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use futures::TryStreamExt;
use kube::{
    Client, ResourceExt,
    api::{ApiResource, WatchEvent},
};
use tokio::{sync::watch, task::JoinSet, time::Instant};

use super::{Cache, Selection, cache::Indexer, listing::Listing};

/// How long the API server is asked to keep a watch open.
const WATCH_SECONDS: u32 = 290;
/// A watch that ends this close to its time has run its course.
const WATCH_TOLERANCE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq)]
enum SyncState {
    Listing,
    Failing(String),
    Done,
}

/// A cache and the watches that fill it, one per namespace. They stop when this is dropped.
pub(super) struct Watch {
    pub cache: Arc<Cache>,
    syncs: Vec<watch::Receiver<SyncState>>,
    _tasks: JoinSet<()>,
}

impl Watch {
    /// Watches the given namespaces, or the whole cluster if there are none.
    pub fn start(
        client: &Client,
        resource: &ApiResource,
        selection: Selection,
        namespaces: &[String],
        indexer: Indexer,
    ) -> Self {
        let cache = Arc::new(Cache::new(indexer));
        let mut scopes: Vec<_> = namespaces.iter().cloned().map(Some).collect();
        if scopes.is_empty() {
            scopes.push(None);
        }
        let mut tasks = JoinSet::new();
        let start = |namespace: Option<String>| {
            let (sync, synced) = watch::channel(SyncState::Listing);
            let reflector = Reflector {
                listing: Listing::new(client, resource, selection, namespace.as_deref()),
                cache: cache.clone(),
                kind: resource.kind.clone(),
                namespace,
                sync,
            };
            tasks.spawn(reflector.run());
            synced
        };
        let syncs = scopes.into_iter().map(start).collect();
        Self {
            cache,
            syncs,
            _tasks: tasks,
        }
    }

    /// Waits until the cache is complete, or says why its first list fails.
    pub async fn synced(&self) -> Result<(), String> {
        for sync in &self.syncs {
            let mut sync = sync.clone();
            let sync = sync.wait_for(|sync| *sync != SyncState::Listing).await;
            if let SyncState::Failing(cause) = &*sync.map_err(|closed| closed.to_string())? {
                return Err(cause.clone());
            }
        }
        Ok(())
    }
}

struct Reflector {
    listing: Listing,
    cache: Arc<Cache>,
    kind: String,
    namespace: Option<String>,
    sync: watch::Sender<SyncState>,
}

impl Reflector {
    /// A watch that breaks off is not resumed, but follows a new list. etcd may have been restored
    /// meanwhile, and the API server would then wait in silence for the version that we ask for.
    async fn run(self) {
        let mut delays = backoff();
        loop {
            if let Err(error) = self.list_and_watch(&mut delays).await {
                self.report(error);
            }
            tokio::time::sleep(delays.next().unwrap_or_default()).await;
        }
    }

    async fn list_and_watch(&self, delays: &mut ExponentialBackoff) -> kube::Result<()> {
        let mut version = self.list().await?;
        self.sync.send_replace(SyncState::Done);
        let scope = self.namespace.as_deref();
        loop {
            let (began, from) = (Instant::now(), version.clone());
            let mut events = pin!(self.listing.watch(&from, WATCH_SECONDS).await?);
            *delays = backoff();
            while let Some(event) = events.try_next().await? {
                match event {
                    WatchEvent::Added(object) | WatchEvent::Modified(object) => {
                        version = object.resource_version().unwrap_or_default();
                        self.cache.watched(scope, object);
                    }
                    WatchEvent::Deleted(object) => {
                        version = object.resource_version().unwrap_or_default();
                        self.cache.deleted(scope, &object);
                    }
                    WatchEvent::Bookmark(mark) => version = mark.metadata.resource_version,
                    WatchEvent::Error(status) => return Err(kube::Error::Api(status)),
                }
            }
            let asked = Duration::from_secs(WATCH_SECONDS.into());
            if began.elapsed().abs_diff(asked) > WATCH_TOLERANCE {
                return Ok(());
            }
        }
    }

    /// Makes the cache agree with a new list, and returns that list's version.
    async fn list(&self) -> kube::Result<String> {
        let scope = self.namespace.as_deref();
        let cached = || {
            let all = self.cache.all().into_iter();
            all.filter(|it| scope.is_none() || it.metadata.namespace == self.namespace)
        };
        let before: HashMap<_, _> = cached().map(|it| (it.key(), it.version())).collect();
        let mut seen = HashSet::new();
        let listed = self.listing.list(|version, objects| {
            self.cache
                .listing(scope, version.parse().unwrap_or_default());
            for object in objects {
                let key = object.key();
                self.cache.listed(before.get(&key).copied(), object);
                seen.insert(key);
            }
        });
        let version = listed.await?;
        for key in cached().map(|it| it.key()).filter(|it| !seen.contains(it)) {
            let before = before.get(&key).copied();
            self.cache
                .unlisted(key, before, version.parse().unwrap_or_default());
        }
        Ok(version)
    }

    fn report(&self, error: kube::Error) {
        let cause = match error {
            kube::Error::Api(status) => status.message,
            other => other.to_string(),
        };
        tracing::warn!(kind = self.kind, cause, "watch failed");
        if *self.sync.borrow() != SyncState::Done {
            self.sync.send_replace(SyncState::Failing(cause));
        }
    }
}

fn backoff() -> ExponentialBackoff {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(100))
        .with_max_delay(Duration::from_secs(5))
        .with_jitter()
        .without_max_times()
        .build()
}
