//! A small controller that removes our finalizer from a Secret once its last user is gone.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use kube::{Resource, ResourceExt};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::sleep;
use tracing::{info, warn};

use super::{Credentials, is_deleted, secret, secret_name};
use crate::api::{StackitMachine, keys};
use crate::reconcile::{Cache, ObjectKey, Stored, Topic, Waker};

/// Every change of a user queues its Secret, so changes within this interval are batched.
const BATCH_INTERVAL: Duration = Duration::from_millis(500);
const RETRY_DELAY: Duration = Duration::from_secs(5);

/// The work queue of Secrets to check.
#[derive(Default)]
pub(super) struct Queue {
    due: Mutex<HashSet<ObjectKey>>,
    pushed: Notify,
}

impl Queue {
    /// Queues a Secret, and returns a waker that queues it again.
    pub fn start(self: &Arc<Self>, key: &ObjectKey) -> Waker {
        self.push(key);
        let (queue, key) = (self.clone(), key.clone());
        Waker::new(move || queue.push(&key))
    }

    fn push(&self, key: &ObjectKey) {
        if self.due.lock().insert(key.clone()) {
            self.pushed.notify_one();
        }
    }

    async fn next(&self) -> HashSet<ObjectKey> {
        self.pushed.notified().await;
        std::mem::take(&mut self.due.lock())
    }
}

#[derive(PartialEq, PartialOrd)]
enum Use {
    None,
    /// Objects name it, but none has anything in the cloud to clean up.
    Named,
    Needed,
}

impl Credentials {
    pub(super) async fn release_unused(&self) {
        // An incomplete cache would make every Secret look unused.
        let secrets = loop {
            match (self.context.synced().await, self.secrets().await) {
                (Ok(()), Ok(secrets)) => break secrets,
                _ => sleep(RETRY_DELAY).await,
            }
        };
        // This first queues every Secret, and so finds finalizers that an earlier process left.
        let queue = self.queue.clone();
        secrets.follow(move |key| queue.push(key));
        loop {
            let mut delay = BATCH_INTERVAL;
            for key in self.queue.next().await {
                if protected(&secrets, &key).is_none() && !self.tenants.lock().contains_key(&key) {
                    continue;
                }
                if let Err(error) = self.release_if_unused(&secrets, &key).await {
                    warn!(secret = %key, %error, "can't release a Secret");
                    self.queue.push(&key);
                    delay = RETRY_DELAY;
                }
            }
            sleep(delay).await;
        }
    }

    async fn release_if_unused(&self, secrets: &Cache, key: &ObjectKey) -> kube::Result<()> {
        let tenant = self.tenant(key);
        let new_users = tenant.new_users.lock().await;
        let usage = self.usage(key, &new_users, &tenant.requeue);
        if let Some(stored) = protected(secrets, key).filter(|_| usage < Use::Needed) {
            match secret::set_protected(&self.context, secrets, &stored, false).await {
                Ok(()) => info!(secret = %key, "released a Secret"),
                // The cache is behind. The watch event will queue the Secret again.
                Err(kube::Error::Api(status)) if status.is_conflict() || status.is_not_found() => {}
                Err(error) => return Err(error),
            }
        }

        if usage == Use::None {
            let mut tenants = self.tenants.lock();
            // A third reference, beside the map's and ours, is a pass that is using the locks.
            if Arc::strong_count(&tenant) > 2 {
                self.queue.push(key);
            } else {
                tenants.remove(key);
            }
        }
        Ok(())
    }

    /// How leaves use the Secret. `waker` is woken when that may have changed.
    fn usage(&self, secret: &ObjectKey, new_users: &HashSet<String>, waker: &Waker) -> Use {
        let topic = Topic::Using("Secret", secret.clone());
        let mut usage = Use::None;
        let mut caches = self.context.own_caches();
        caches.retain(|(resource, _)| resource.kind != StackitMachine::kind(&()));
        for (resource, cache) in caches {
            cache.subscribe(topic.clone(), waker);
            let finalizer = keys::finalizer(&resource.kind);
            let mut users = cache.find(&topic);
            // A server may name the Secret only for its user data.
            users.retain(|leaf| secret_name(leaf).as_deref() == Some(&*secret.name));
            for leaf in &users {
                let is_new_user =
                    !is_deleted(leaf) && leaf.uid().is_some_and(|uid| new_users.contains(&uid));
                if is_new_user || leaf.finalizers().contains(&finalizer) {
                    return Use::Needed;
                }
                usage = Use::Named;
            }
        }
        usage
    }
}

/// The Secret, if it has our finalizer.
fn protected(secrets: &Cache, key: &ObjectKey) -> Option<Arc<Stored>> {
    secrets.get(key).filter(|it| secret::is_protected(it))
}
