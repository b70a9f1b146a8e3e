//! Lets go of a Secret once its last user is gone.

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
use crate::reconcile::{Cache, ObjectKey, Topic, Waker};

/// Every change of a user asks for a review, so those of this long are folded into one.
const REVIEW_INTERVAL: Duration = Duration::from_millis(500);
const RETRY_DELAY: Duration = Duration::from_secs(5);

/// The Secrets that are due for a review.
#[derive(Default)]
pub(super) struct Reviews {
    due: Mutex<HashSet<ObjectKey>>,
    asked: Notify,
}

impl Reviews {
    /// Asks for a first review, and returns the means to ask for more.
    pub fn start(self: &Arc<Self>, key: &ObjectKey) -> Waker {
        self.ask(key);
        let (reviews, key) = (self.clone(), key.clone());
        Waker::new(move || reviews.ask(&key))
    }

    fn ask(&self, key: &ObjectKey) {
        if self.due.lock().insert(key.clone()) {
            self.asked.notify_one();
        }
    }

    async fn next(&self) -> HashSet<ObjectKey> {
        self.asked.notified().await;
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
        // This begins with every Secret, and so finds what an earlier process left held.
        let reviews = self.reviews.clone();
        secrets.follow(move |key| reviews.ask(key));
        loop {
            let mut delay = REVIEW_INTERVAL;
            for key in self.reviews.next().await {
                let is_held = secrets.get(&key).is_some_and(|it| secret::is_held(&it));
                if !is_held && !self.tenants.lock().contains_key(&key) {
                    continue;
                }
                if let Err(error) = self.review(&secrets, &key).await {
                    warn!(secret = %key, %error, "can't release a Secret");
                    self.reviews.ask(&key);
                    delay = RETRY_DELAY;
                }
            }
            sleep(delay).await;
        }
    }

    async fn review(&self, secrets: &Cache, key: &ObjectKey) -> kube::Result<()> {
        let tenant = self.tenant(key);
        let claimants = tenant.claimants.lock().await;
        let usage = self.usage(key, &claimants, &tenant.review);
        let held = secrets.get(key).filter(|secret| secret::is_held(secret));
        if let Some(held) = held.filter(|_| usage < Use::Needed) {
            match secret::set_held(&self.context, secrets, &held, false).await {
                Ok(()) => info!(secret = %key, "released a Secret"),
                // The watch is about to bring the news, and with it another review.
                Err(kube::Error::Api(status)) if status.is_conflict() || status.is_not_found() => {}
                Err(error) => return Err(error),
            }
        }

        if usage == Use::None {
            let mut tenants = self.tenants.lock();
            // Beyond the map's and ours, a reference is a pass that relies on this tenant's locks.
            if Arc::strong_count(&tenant) > 2 {
                self.reviews.ask(key);
            } else {
                tenants.remove(key);
            }
        }
        Ok(())
    }

    /// `waker` is woken when the answer may have changed.
    fn usage(&self, secret: &ObjectKey, claimants: &HashSet<String>, waker: &Waker) -> Use {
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
                let is_claiming =
                    !is_deleted(leaf) && leaf.uid().is_some_and(|uid| claimants.contains(&uid));
                if is_claiming || leaf.finalizers().contains(&finalizer) {
                    return Use::Needed;
                }
                usage = Use::Named;
            }
        }
        usage
    }
}
