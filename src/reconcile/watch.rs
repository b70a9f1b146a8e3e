//! Keeping a cache filled from the API server.

use std::{collections::HashMap, pin::pin, sync::Arc, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};
use futures::{Stream, StreamExt, TryStreamExt};
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject},
    core::PartialObjectMeta,
    runtime::watcher::{self, Event, watcher},
};
use serde_json::json;
use tokio::{sync::watch, task::JoinSet};

use super::{Cache, ObjectKey, Stored, cache::Indexer};

/// How much of a kind a cache holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selection {
    Everything,
    /// Only objects that have this label.
    Labelled(&'static str),
    /// Every object, but none of its content.
    Metadata,
}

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
            let events = events(client.clone(), resource, selection, namespace.as_deref());
            let reflector = Reflector {
                cache: cache.clone(),
                kind: resource.kind.clone(),
                namespace,
                sync,
            };
            tasks.spawn(reflector.run(events));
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

pub(super) fn api<K>(client: Client, resource: &ApiResource, namespace: Option<&str>) -> Api<K>
where
    K: kube::Resource<DynamicType = ApiResource, Scope = kube::core::DynamicResourceScope>,
{
    match namespace {
        Some(namespace) => Api::namespaced_with(client, namespace, resource),
        None => Api::all_with(client, resource),
    }
}

fn events(
    client: Client,
    resource: &ApiResource,
    selection: Selection,
    namespace: Option<&str>,
) -> futures::stream::BoxStream<'static, watcher::Result<Event<Stored>>> {
    let config = watcher::Config::default();
    let config = match selection {
        Selection::Everything => config,
        Selection::Labelled(key) => config.labels(key),
        Selection::Metadata => {
            let api = api::<PartialObjectMeta<Stored>>(client, resource, namespace);
            return watcher(api, config).map_ok(without_content).boxed();
        }
    };
    watcher(api(client, resource, namespace), config).boxed()
}

fn without_content(event: Event<PartialObjectMeta<Stored>>) -> Event<Stored> {
    let stored = |partial: PartialObjectMeta<Stored>| {
        Stored::from(DynamicObject {
            types: None,
            metadata: partial.metadata,
            data: json!({}),
        })
    };
    match event {
        Event::Init => Event::Init,
        Event::InitApply(partial) => Event::InitApply(stored(partial)),
        Event::InitDone => Event::InitDone,
        Event::Apply(partial) => Event::Apply(stored(partial)),
        Event::Delete(partial) => Event::Delete(stored(partial)),
    }
}

struct Reflector {
    cache: Arc<Cache>,
    kind: String,
    namespace: Option<String>,
    sync: watch::Sender<SyncState>,
}

impl Reflector {
    async fn run(self, events: impl Stream<Item = watcher::Result<Event<Stored>>>) {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(100))
            .with_max_delay(Duration::from_secs(5))
            .with_jitter()
            .without_max_times();
        let mut delays = backoff.build();
        let mut unlisted = HashMap::new();
        let mut events = pin!(events);
        while let Some(event) = events.next().await {
            // Even a list that fails opens with `Init`, so that does not reset the backoff.
            if !matches!(event, Err(_) | Ok(Event::Init)) {
                delays = backoff.build();
            }
            match event {
                Ok(Event::Init) => unlisted = self.cached(),
                Ok(Event::InitApply(object)) => {
                    unlisted.remove(&object.key());
                    self.cache.watched(object);
                }
                Ok(Event::InitDone) => {
                    for gone in std::mem::take(&mut unlisted).values() {
                        self.cache.deleted(gone);
                    }
                    self.sync.send_replace(SyncState::Done);
                }
                Ok(Event::Apply(object)) => self.cache.watched(object),
                Ok(Event::Delete(object)) => self.cache.deleted(&object),
                Err(error) => {
                    self.report(&error);
                    tokio::time::sleep(delays.next().unwrap_or_default()).await;
                }
            }
        }
    }

    fn cached(&self) -> HashMap<ObjectKey, Arc<Stored>> {
        let in_scope = |object: &Arc<Stored>| {
            self.namespace.is_none() || object.metadata.namespace == self.namespace
        };
        let cached = self.cache.all().into_iter().filter(in_scope);
        cached.map(|object| (object.key(), object)).collect()
    }

    fn report(&self, error: &watcher::Error) {
        let cause = match error {
            watcher::Error::InitialListFailed(kube::Error::Api(status)) => status.message.clone(),
            other => other.to_string(),
        };
        tracing::warn!(kind = self.kind, cause, "watch failed");
        if *self.sync.borrow() != SyncState::Done {
            self.sync.send_replace(SyncState::Failing(cause));
        }
    }
}
