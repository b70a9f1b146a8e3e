//! What all controllers share.

use std::{collections::HashMap, sync::Arc, time::Duration};

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{Api, Client, api::ApiResource, api::ObjectMeta};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::{
    Blocked, Cache, Metrics, Selection, Step, Stored,
    cache::{Indexer, index_fields},
    room::Room,
    watch::Watch,
};
use crate::api::{self, Kind, Reason, keys};

/// A Secret or ConfigMap can have 1 MiB, and takes several times that while it is read.
const WHOLE_READS: usize = 4;

pub struct Context {
    pub client: Client,
    /// The watched namespaces. Empty means all.
    pub namespaces: Vec<String>,
    /// How many passes run at once, per kind and lane.
    pub concurrency: usize,
    /// How long a doubtful wait lasts before the object stalls.
    pub stall_after: Duration,
    pub metrics: Metrics,
    /// Once cancelled, controllers start no pass, finish the protected ones and return.
    pub shutdown: CancellationToken,
    pub(super) room: Room,
    whole_reads: Semaphore,
    watches: Mutex<HashMap<(ApiResource, Selection), Arc<Watch>>>,
}

impl Context {
    /// Starts watching our own kinds. Their caches are incomplete until [`Context::synced`].
    pub fn start(
        client: Client,
        namespaces: Vec<String>,
        concurrency: usize,
        stall_after: Duration,
    ) -> Arc<Self> {
        let context = Self {
            client,
            namespaces,
            concurrency,
            stall_after,
            metrics: Metrics::default(),
            shutdown: CancellationToken::new(),
            room: Room::default(),
            whole_reads: Semaphore::new(WHOLE_READS),
            watches: Mutex::default(),
        };
        context.cache::<api::StackitMachine>();
        context.cache::<api::MachineTemplate>();
        macro_rules! watch {
            ($($kind:ident),*) => { $(context.cache::<api::$kind>();)* };
        }
        api::with_leaf_kinds!(watch);
        Arc::new(context)
    }

    /// Waits until the caches of our own kinds are complete, or says why one can't be filled yet.
    pub async fn synced(&self) -> Result<(), String> {
        for (resource, watch) in self.own_watches() {
            let synced = watch.synced().await;
            synced.map_err(|cause| format!("can't list {}: {cause}", resource.plural))?;
        }
        Ok(())
    }

    /// The cache of one of our own kinds.
    pub fn cache<K: Kind>(&self) -> Arc<Cache> {
        let resource = ApiResource::erase::<K>(&());
        let watch = self.watch(resource, Selection::Everything, index_fields::<K>);
        watch.cache.clone()
    }

    /// The caches of all our own kinds.
    pub fn own_caches(&self) -> Vec<(ApiResource, Arc<Cache>)> {
        let watches = self.own_watches().into_iter();
        watches.map(|(kind, w)| (kind, w.cache.clone())).collect()
    }

    /// The complete cache of any namespaced kind, whose watch starts at the first call. Our own
    /// kinds have one cache, whatever the selection.
    pub async fn cache_of(&self, resource: &ApiResource, selection: Selection) -> Step<Arc<Cache>> {
        let selection = match resource.group.as_str() {
            keys::GROUP => Selection::Everything,
            _ => selection,
        };
        let watch = self.watch(resource.clone(), selection, |_| Vec::new());
        watch.synced().await.map_err(|cause| {
            let message = format!("can't watch {}: {cause}", resource.plural);
            Blocked::inconclusive(Reason::Error, message).doubtful()
        })?;
        Ok(watch.cache.clone())
    }

    /// Uncached access to any kind. Give the replies to writes to [`Cache::written`].
    pub fn api(&self, resource: &ApiResource, namespace: Option<&str>) -> Api<Stored> {
        match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, resource),
            None => Api::all_with(self.client.clone(), resource),
        }
    }

    /// Runs the read of a user's Secret or ConfigMap, of which only a few go on at once. Take what
    /// is needed from the result, and drop it before the next wait.
    pub async fn read_whole<T>(&self, read: impl Future<Output = T>) -> T {
        let _turn = self.whole_reads.acquire().await;
        read.await
    }

    pub(super) fn api_for<K: Kind>(&self, object: &ObjectMeta) -> Api<Stored> {
        self.api(&ApiResource::erase::<K>(&()), object.namespace.as_deref())
    }

    /// Whether a kind's CRD is being deleted, or gone. That deletes every object of the kind, which
    /// must not delete their cloud resources. Read uncached.
    pub async fn crd_is_going<K: Kind>(&self) -> Step<bool> {
        self.crd_of_is_going(&K::plural(&())).await
    }

    /// The same, for a kind of ours that is known only by its plural.
    pub async fn crd_of_is_going(&self, plural: &str) -> Step<bool> {
        let crds = Api::<CustomResourceDefinition>::all(self.client.clone());
        let name = format!("{plural}.{}", keys::GROUP);
        let crd = crds.get_metadata_opt(&name).await?;
        Ok(crd.is_none_or(|crd| crd.metadata.deletion_timestamp.is_some()))
    }

    fn own_watches(&self) -> Vec<(ApiResource, Arc<Watch>)> {
        let watches = self.watches.lock();
        let own = watches.iter().filter(|((r, _), _)| r.group == keys::GROUP);
        own.map(|((r, _), watch)| (r.clone(), watch.clone()))
            .collect()
    }

    fn watch(&self, resource: ApiResource, selection: Selection, indexer: Indexer) -> Arc<Watch> {
        let mut watches = self.watches.lock();
        let entry = watches.entry((resource, selection));
        let watch = entry.or_insert_with_key(|(resource, selection)| {
            let cluster_scoped = *resource == ApiResource::erase::<api::MachineTemplate>(&());
            let namespaces: &[String] = if cluster_scoped {
                &[]
            } else {
                &self.namespaces
            };
            Watch::start(&self.client, resource, *selection, namespaces, indexer).into()
        });
        watch.clone()
    }
}
