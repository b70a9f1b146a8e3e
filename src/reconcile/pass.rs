//! A pass: one run of a reconciler over one object.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use kube::{
    ResourceExt,
    api::{ObjectMeta, Patch, PatchParams},
};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    Awaited, Blocked, Cache, Context, ObjectKey, Step, Stored, Topic, Waker,
    events::{self, PendingEvent},
    room::Reservation,
};
use crate::api::{Kind, Reason, keys};

pub struct Pass<K: Kind, M: ?Sized> {
    /// Change its status freely: the loop saves it on every exit path, if it differs.
    pub object: K,
    pub context: Arc<Context>,
    pub waker: Waker,
    /// The spec was edited, and the edit has not settled yet.
    pub urgent: bool,
    /// When this process first saw the object.
    pub arrived: Instant,
    pub(super) saved_status: K::Status,
    /// A status write failed, and may have taken effect all the same.
    pub(super) status_write_failed: bool,
    /// The latest resource version that holds nothing new for this pass.
    pub(super) handled_version: u128,
    pub(super) events: Vec<PendingEvent>,
    pub(super) events_before_saving: Vec<PendingEvent>,
    pub(super) protected: Arc<AtomicBool>,
    pub(super) reservation: Reservation,
    pub memory: M,
}

/// A pass with its memory hidden, for code that only reads. Any `&Pass` coerces to it.
pub type PassView<K> = Pass<K, dyn Send + Sync>;

impl<K: Kind, M: ?Sized> Pass<K, M> {
    pub fn name(&self) -> &str {
        self.object.meta().name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.object.meta().namespace.as_deref().unwrap_or_default()
    }

    pub fn is_deleted(&self) -> bool {
        self.object.meta().deletion_timestamp.is_some()
    }

    /// The `retry` annotation has a value that no finished pass has acted on.
    pub fn is_retry(&self) -> bool {
        let asked = self.object.annotations().get(keys::RETRY);
        let handled = self.object.progress().and_then(|p| p.last_retry.as_ref());
        asked.is_some() && asked != handled
    }

    /// The key of another object in this one's namespace.
    pub fn neighbour(&self, name: &str) -> ObjectKey {
        ObjectKey::new(self.namespace(), name)
    }

    /// Reads a topic from a cache, and wakes this object when the answer changes.
    pub fn find(&self, cache: &Cache, topic: Topic) -> Vec<Arc<Stored>> {
        cache.subscribe(topic.clone(), &self.waker);
        cache.find(&topic)
    }

    /// Reads one of our objects in the same namespace, and wakes this one when it changes.
    pub fn get<T: Kind>(&self, name: &str) -> Step<Option<T>> {
        let topic = Topic::Named(self.neighbour(name));
        let found = self.find(&self.context.cache::<T>(), topic).pop();
        let decoded = found.map(|stored| stored.decode()).transpose();
        decoded.map_err(|error| {
            let message = format!("{} {name} is malformed: {error}", T::kind(&()));
            Blocked::stalled(Reason::InvalidReference, message).awaiting(Awaited::Dependency)
        })
    }

    /// The cloud ID of a leaf in the same namespace. This object wakes when that leaf changes.
    pub fn cloud_id_of(&self, kind: &str, name: &str) -> Option<String> {
        let mut caches = self.context.own_caches().into_iter();
        let (_, cache) = caches.find(|(resource, _)| resource.kind == kind)?;
        let key = self.neighbour(name);
        cache.subscribe(Topic::Named(key.clone()), &self.waker);
        cache.cloud_id(&key)
    }

    /// Publishes a Normal event when the pass ends.
    pub fn announce(&mut self, reason: impl ToString, message: impl Into<String>) {
        self.events.push(PendingEvent::normal(reason, message));
    }

    /// For a Normal event that takes the place of a record in the status. It is published before
    /// that is saved, so that no crash loses both.
    pub fn announce_before_saving(&mut self, reason: impl ToString, message: impl Into<String>) {
        let event = PendingEvent::normal(reason, message);
        self.events_before_saving.push(event);
    }

    /// Publishes a Warning event when the pass ends. The caller keeps it from repeating.
    pub fn warn(&mut self, reason: impl ToString, message: impl Into<String>) {
        self.events.push(PendingEvent::warning(reason, message));
    }

    /// Lets this pass finish if the operator is asked to stop. Other passes are dropped.
    pub fn protect_from_shutdown(&self) {
        self.protected.store(true, Ordering::SeqCst);
    }

    /// Asks for `bytes` beyond [`Reconciler::memory`](super::Reconciler::memory). If they aren't
    /// free, the pass must end at once with this error, and the next one begins when they are.
    pub fn reserve(&mut self, bytes: usize) -> Step {
        self.context.room.grow(&mut self.reservation, bytes)
    }

    pub fn has_finalizer(&self) -> bool {
        self.object.finalizers().contains(&Self::finalizer())
    }

    pub async fn add_finalizer(&mut self) -> Step {
        self.set_finalizer_and_annotations(true, &[]).await
    }

    /// Adds or removes our finalizer and sets or removes annotations, in one write, if anything
    /// differs. The write fails unless this pass has the latest version of the object.
    pub async fn set_finalizer_and_annotations(
        &mut self,
        finalizer: bool,
        annotations: &[(&str, Option<&str>)],
    ) -> Step {
        let current = |key: &str| self.object.annotations().get(key).map(String::as_str);
        let annotated = annotations.iter().all(|(key, new)| current(key) == *new);
        if annotated && self.has_finalizer() == finalizer {
            return Ok(());
        }

        let mut finalizers = self.object.finalizers().to_vec();
        if self.has_finalizer() != finalizer {
            finalizers.retain(|other| *other != Self::finalizer());
            finalizers.extend(finalizer.then(Self::finalizer));
        }
        let annotations = annotations.iter().map(|(key, new)| (*key, *new));
        let patch = Patch::Merge(json!({"metadata": {
            "resourceVersion": self.handled_version.to_string(),
            "finalizers": finalizers,
            "annotations": annotations.collect::<Value>(),
        }}));
        let api = self.context.api_for::<K>(self.object.meta());
        let reply = api.patch(self.name(), &params(), &patch).await;
        let written = reply.map_err(outdated_if_gone)?;
        self.object.meta_mut().clone_from(&written.metadata);
        self.take_reply(written);
        Ok(())
    }

    /// Saves the status now, for a record that must be safe before the next action.
    pub async fn save_status(&mut self) -> Step {
        let due = std::mem::take(&mut self.events_before_saving);
        events::publish(&self.context.client, self.object.object_ref(&()), due).await;
        if *self.object.status_mut() == self.saved_status {
            return Ok(());
        }
        let status = self.object.status_mut().clone();
        let guard = match self.object.meta().namespace {
            // Not the resource version: a conflict with a spec edit would lose a new cloud ID.
            Some(_) => json!({"op": "test", "path": "/metadata/uid", "value": self.object.uid()}),
            // Operators that serve different namespaces all write to a cluster-scoped object.
            None => {
                let version = self.handled_version.to_string();
                json!({"op": "replace", "path": "/metadata/resourceVersion", "value": version})
            }
        };
        let write = json!({"op": "add", "path": "/status", "value": status});
        let patch = Patch::<()>::Json(serde_json::from_value(json!([guard, write]))?);
        let api = self.context.api_for::<K>(self.object.meta());
        let reply = api.patch_status(self.name(), &params(), &patch).await;
        self.status_write_failed = reply.is_err();
        self.take_reply(reply.map_err(outdated_if_gone)?);
        self.saved_status = status;
        Ok(())
    }

    /// Caches the reply to our write. If nobody else changed the object, it causes no new pass.
    fn take_reply(&mut self, written: Stored) {
        let ours = ObjectMeta {
            resource_version: written.metadata.resource_version.clone(),
            ..self.object.meta().clone()
        };
        if ours == written.metadata {
            self.handled_version = written.version();
        }
        self.context.cache::<K>().written(written);
    }

    fn finalizer() -> String {
        keys::finalizer(&K::kind(&()))
    }
}

pub(super) fn params() -> PatchParams {
    PatchParams {
        field_manager: Some(keys::FIELD_MANAGER.into()),
        ..PatchParams::default()
    }
}

pub(super) fn outdated_if_gone(error: kube::Error) -> Blocked {
    match error {
        kube::Error::Api(status) if status.is_not_found() => Blocked::outdated(),
        other => other.into(),
    }
}
