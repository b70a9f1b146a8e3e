//! Every watched object of one kind, indexed, and shared by all controllers.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use kube::ResourceExt;
use parking_lot::Mutex;

use super::{ObjectKey, Stored, Subscribers, Waker};
use crate::api::{Kind, MachineTemplate, keys};

/// A query that a cache answers without a scan, and that a pass can subscribe to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// The object of this name.
    Named(ObjectKey),
    /// The objects whose controller has this UID.
    OwnedBy(Arc<str>),
    /// The objects that have this owner's name in one of our labels, and no controller.
    Disowned(ObjectKey),
    /// The objects whose spec names this object of this kind.
    Using(&'static str, ObjectKey),
    /// The leaves whose status holds this cloud ID.
    Holding(Arc<str>),
    /// The object of this name, while it is paused.
    Paused(ObjectKey),
}

/// Gives the topics that depend on a kind's own fields.
pub(super) type Indexer = fn(&Stored) -> Vec<Topic>;

pub(super) fn index_fields<K: Kind>(stored: &Stored) -> Vec<Topic> {
    let Ok(object) = stored.decode::<K>() else {
        return Vec::new();
    };
    let own_namespace = stored.metadata.namespace.as_deref().unwrap_or_default();
    let uses = object.references().into_iter().map(|reference| {
        let cluster_scoped = reference.kind == <MachineTemplate as kube::Resource>::kind(&());
        let namespace = if cluster_scoped { "" } else { own_namespace };
        Topic::Using(reference.kind, ObjectKey::new(namespace, &reference.name))
    });
    let holds = object.cloud_id().map(|id| Topic::Holding(id.into()));
    let pauses = object.paused().then(|| Topic::Paused(stored.key()));
    uses.chain(holds).chain(pauses).collect()
}

type Handler = Box<dyn Fn(&ObjectKey) + Send>;

pub struct Cache {
    indexer: Indexer,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    objects: HashMap<ObjectKey, Entry>,
    index: HashMap<Topic, HashSet<ObjectKey>>,
    /// How far each watch has got, by its namespace. That of a cluster-wide one is empty.
    watched_to: HashMap<String, u128>,
    subscribers: Subscribers<Topic>,
    handlers: Vec<Handler>,
}

struct Entry {
    object: Arc<Stored>,
    topics: Box<[Topic]>,
}

impl Cache {
    pub(super) fn new(indexer: Indexer) -> Self {
        let state = Mutex::default();
        Self { indexer, state }
    }

    pub fn get(&self, key: &ObjectKey) -> Option<Arc<Stored>> {
        Some(self.state.lock().objects.get(key)?.object.clone())
    }

    /// The ID in a leaf's status.
    pub fn cloud_id(&self, key: &ObjectKey) -> Option<String> {
        let state = self.state.lock();
        let mut topics = state.objects.get(key)?.topics.iter();
        topics.find_map(|topic| match topic {
            Topic::Holding(id) => Some(id.to_string()),
            _ => None,
        })
    }

    pub fn all(&self) -> Vec<Arc<Stored>> {
        let state = self.state.lock();
        state.objects.values().map(|e| e.object.clone()).collect()
    }

    /// The objects under a topic, in order of name.
    pub fn find(&self, topic: &Topic) -> Vec<Arc<Stored>> {
        let state = self.state.lock();
        let mut keys: Vec<_> = match topic {
            Topic::Named(key) => vec![key],
            indexed => state.index.get(indexed).into_iter().flatten().collect(),
        };
        keys.sort();
        let entries = keys.into_iter().filter_map(|key| state.objects.get(key));
        entries.map(|entry| entry.object.clone()).collect()
    }

    /// Wakes `waker` at the next change under a topic. Subscribe before reading, or a change may
    /// slip in between.
    pub fn subscribe(&self, topic: Topic, waker: &Waker) {
        self.state.lock().subscribers.add(topic, waker);
    }

    /// Calls `handler` for every object now, and after every change from now on. It runs under the
    /// cache's lock, so it should only pass the key on.
    pub fn follow(&self, handler: impl Fn(&ObjectKey) + Send + 'static) {
        let mut state = self.state.lock();
        state.objects.keys().for_each(&handler);
        state.handlers.push(Box::new(handler));
    }

    /// Takes the API server's reply to a write, so that the next pass sees it even if the watch
    /// hasn't caught up.
    pub fn written(&self, object: Stored) {
        let key = object.key();
        let entry = self.entry(object);
        let mut state = self.state.lock();
        // Once the watch is past this version, the object may be gone already.
        let watched_to = state.watched_to.get(&*key.namespace);
        if watched_to.or(state.watched_to.get("")) < Some(&entry.object.version()) {
            state.insert_if_newer(key, entry);
        }
    }

    /// Notes the version of a new list. After a restore of etcd, that is lower than before.
    pub(super) fn listing(&self, namespace: Option<&str>, version: u128) {
        self.state.lock().advance(namespace, version);
    }

    /// Takes an object from a list, of which the cache had version `before` when the list was
    /// asked for. The list is later than that, whatever the numbers say.
    pub(super) fn listed(&self, before: Option<u128>, object: Stored) {
        if Some(object.version()) == before {
            return;
        }
        let (key, entry) = (object.key(), self.entry(object));
        let mut state = self.state.lock();
        match state.version(&key) == before {
            true => state.replace(key, Some(entry)),
            false => state.insert_if_newer(key, entry),
        }
    }

    /// Drops an object that the list of this version lacks, unless we have written it since.
    pub(super) fn unlisted(&self, key: ObjectKey, before: Option<u128>, list: u128) {
        let mut state = self.state.lock();
        let cached = state.version(&key);
        if cached == before || cached <= Some(list) {
            state.replace(key, None);
        }
    }

    pub(super) fn watched(&self, namespace: Option<&str>, object: Stored) {
        let key = object.key();
        let version = object.version();
        let known = self.get(&key).is_some_and(|had| had.version() >= version);
        let entry = (!known).then(|| self.entry(object));
        let mut state = self.state.lock();
        state.advance(namespace, version);
        if let Some(entry) = entry {
            state.insert_if_newer(key, entry);
        }
    }

    /// Drops the object, unless the cache has a later one of the same name.
    pub(super) fn deleted(&self, namespace: Option<&str>, object: &Stored) {
        let key = object.key();
        let mut state = self.state.lock();
        state.advance(namespace, object.version());
        if state.version(&key) <= Some(object.version()) {
            state.replace(key, None);
        }
    }

    fn entry(&self, object: Stored) -> Entry {
        let mut topics = (self.indexer)(&object);
        match object.controller_uid() {
            Some(uid) => topics.push(Topic::OwnedBy(uid.into())),
            None => {
                let labels = object.labels().iter();
                let ours = labels.filter(|(key, _)| key.starts_with(keys::GROUP));
                let owner = |name| ObjectKey::new(&object.key().namespace, name);
                topics.extend(ours.map(|(_, name)| Topic::Disowned(owner(name))));
            }
        }
        Entry {
            object: Arc::new(object),
            topics: topics.into(),
        }
    }
}

impl State {
    fn version(&self, key: &ObjectKey) -> Option<u128> {
        Some(self.objects.get(key)?.object.version())
    }

    fn advance(&mut self, namespace: Option<&str>, version: u128) {
        let namespace = namespace.unwrap_or_default();
        self.watched_to.insert(namespace.into(), version);
    }

    fn insert_if_newer(&mut self, key: ObjectKey, entry: Entry) {
        if self.version(&key) < Some(entry.object.version()) {
            self.replace(key, Some(entry));
        }
    }

    fn replace(&mut self, key: ObjectKey, new: Option<Entry>) {
        let old = self.objects.remove(&key);
        for topic in old.iter().flat_map(|old| &old.topics) {
            self.subscribers.wake(topic);
            if let Some(keys) = self.index.get_mut(topic) {
                keys.remove(&key);
                if keys.is_empty() {
                    self.index.remove(topic);
                }
            }
        }
        if let Some(new) = new {
            for topic in &new.topics {
                self.subscribers.wake(topic);
                let keys = self.index.entry(topic.clone()).or_default();
                keys.insert(key.clone());
            }
            self.objects.insert(key.clone(), new);
        }
        self.handlers.iter().for_each(|handler| handler(&key));
        self.subscribers.wake(&Topic::Named(key));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn object(version: u32, owner: &str) -> Stored {
        let owner = json!({
            "apiVersion": "v1", "kind": "Owner", "name": "o", "uid": owner, "controller": true,
        });
        let metadata = json!({
            "namespace": "n", "name": "a",
            "resourceVersion": version.to_string(), "ownerReferences": [owner],
        });
        serde_json::from_value(json!({ "metadata": metadata })).unwrap()
    }

    fn owned_by(cache: &Cache, owner: &str) -> usize {
        cache.find(&Topic::OwnedBy(owner.into())).len()
    }

    #[test]
    fn a_lagging_watch_does_not_undo_our_own_write() {
        let cache = Cache::new(|_| Vec::new());
        cache.written(object(10, "new"));
        cache.watched(None, object(9, "old"));
        assert_eq!((owned_by(&cache, "old"), owned_by(&cache, "new")), (0, 1));
    }

    #[test]
    fn a_late_reply_does_not_bring_back_a_deleted_object() {
        let cache = Cache::new(|_| Vec::new());
        cache.watched(None, object(1, "a"));
        cache.deleted(None, &object(3, "a"));
        cache.written(object(2, "a"));
        assert!(cache.all().is_empty());
        assert_eq!(owned_by(&cache, "a"), 0);
    }

    #[test]
    fn a_list_wins_over_what_was_cached_before_it_but_not_over_a_later_write() {
        let (cache, key) = (Cache::new(|_| Vec::new()), ObjectKey::new("n", "a"));
        cache.watched(None, object(90, "lost"));
        cache.listing(None, 20);
        cache.listed(Some(90), object(10, "restored"));
        assert_eq!(owned_by(&cache, "restored"), 1);

        cache.written(object(22, "ours"));
        cache.listed(Some(10), object(21, "theirs"));
        cache.unlisted(key.clone(), Some(10), 21);
        assert_eq!(owned_by(&cache, "ours"), 1);
        cache.unlisted(key, Some(22), 5);
        assert!(cache.all().is_empty());
    }

    #[test]
    fn what_we_wrote_while_a_list_was_asked_for_goes_if_that_list_is_later() {
        let cache = Cache::new(|_| Vec::new());
        cache.watched(None, object(10, "a"));
        cache.written(object(21, "a"));
        cache.unlisted(ObjectKey::new("n", "a"), Some(10), 25);
        assert!(cache.all().is_empty());
    }

    #[test]
    fn the_deletion_of_a_predecessor_leaves_its_successor() {
        let cache = Cache::new(|_| Vec::new());
        cache.written(object(5, "new"));
        cache.deleted(None, &object(4, "old"));
        assert_eq!(owned_by(&cache, "new"), 1);
    }
}
