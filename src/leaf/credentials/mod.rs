//! Which STACKIT account an object acts as: the one in the Secret that it names, or the operator's.

mod own;
mod release;
mod secret;
mod tenant;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use kube::api::ApiResource;
use parking_lot::Mutex;
use serde::Deserialize;

use crate::api::{LeafKind, ObjectRef};
use crate::reconcile::{Blocked, Cache, Context, ObjectKey, Pass, Selection, Step, Stored, Topic};
use crate::stackit::{Client, ConfigError, Connector, Credential};
use own::OwnKey;
use release::Queue;
use tenant::Tenant;

/// The STACKIT client for one object.
#[derive(Clone, Debug)]
pub struct Account {
    /// Identifies `client` within this process. It survives a key rotation, so caches that are
    /// keyed by it do too.
    pub key: Arc<str>,
    pub client: Client,
    /// The Secret's name, if someone has deleted it and only finalizers keep it.
    pub secret_deleted: Option<String>,
}

impl Account {
    /// The account for a credential just read from `source`. A rotated key keeps the client.
    fn renewed(
        previous: Option<&Self>,
        source: &str,
        credential: Credential,
        connector: &Connector,
    ) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        match previous {
            Some(previous) if previous.client.rotate(&credential) => previous.clone(),
            _ => Self {
                key: format!("{source}#{}", SERIAL.fetch_add(1, Ordering::Relaxed)).into(),
                client: connector.client(credential),
                secret_deleted: None,
            },
        }
    }
}

pub struct Credentials {
    context: Arc<Context>,
    connector: Connector,
    own: OwnKey,
    tenants: Mutex<HashMap<ObjectKey, Arc<Tenant>>>,
    queue: Arc<Queue>,
}

impl Credentials {
    /// Reads the operator's own credential from the environment. It need not have one. That
    /// credential serves only `key_namespaces`, or every namespace if there are none.
    pub fn new(
        context: Arc<Context>,
        connector: Connector,
        key_namespaces: Vec<String>,
    ) -> Result<Self, ConfigError> {
        Ok(Self {
            own: OwnKey::load(connector.clone(), key_namespaces)?,
            context,
            connector,
            tenants: Mutex::default(),
            queue: Arc::default(),
        })
    }

    /// The account that an object acts as. The object is woken when that changes.
    pub async fn account_for<K: LeafKind, M>(&self, pass: &Pass<K, M>) -> Step<Account> {
        let Some(key) = secret_key(pass) else {
            return self.own.account_for(pass.namespace(), &pass.waker);
        };
        let tenant = self.tenant(&key);
        let mut login = tenant.login.lock().await;
        let (_, stored) = self.find_secret(pass, &key).await?;
        let version = stored.resource_version().unwrap_or_default();
        if login.version.as_ref() != Some(&version) {
            let secret = secret::read(&self.context, &key).await?;
            let secret = secret.ok_or_else(|| missing(&key))?;
            login.load(&version, &key, &secret, &self.connector);
        }
        Ok(Account {
            secret_deleted: is_deleted(&stored).then(|| key.name.to_string()),
            ..login.account()?
        })
    }

    /// Puts our finalizer on the object's Secret, which cleanup will need. Call this before the
    /// object gets its own finalizer, and on every later pass. It writes only if ours is missing.
    pub async fn protect_secret<K: LeafKind, M>(&self, pass: &Pass<K, M>) -> Step {
        let Some(key) = secret_key(pass) else {
            return Ok(());
        };
        let tenant = self.tenant(&key);
        let mut new_users = tenant.new_users.lock().await;
        let (secrets, stored) = self.find_secret(pass, &key).await?;
        let uid = pass.object.uid().unwrap_or_default();
        if pass.has_finalizer() {
            new_users.remove(&uid);
        } else {
            new_users.insert(uid);
        }

        match (secret::is_protected(&stored), is_deleted(&stored)) {
            (true, _) => Ok(()),
            (false, false) => {
                Ok(secret::set_protected(&self.context, &secrets, &stored, true).await?)
            }
            // A deleted Secret takes no new finalizer, but existing resources may still use it.
            (false, true) if pass.has_finalizer() => Ok(()),
            (false, true) => Err(Blocked::waiting_for_reference(format!(
                "Secret {} is being deleted; create it again, or change credentialsRef",
                key.name
            ))
            .doubtful()),
        }
    }

    /// Reloads the operator's key files, and removes our finalizer from unused Secrets. Returns
    /// when the operator shuts down.
    pub async fn run(self: Arc<Self>) {
        let work = async { tokio::join!(self.own.reload(), self.release_unused()) };
        self.context.shutdown.run_until_cancelled(work).await;
    }

    fn tenant(&self, key: &ObjectKey) -> Arc<Tenant> {
        let mut tenants = self.tenants.lock();
        let new = || {
            Arc::new(Tenant {
                login: Default::default(),
                new_users: Default::default(),
                requeue: self.queue.start(key),
            })
        };
        tenants.entry(key.clone()).or_insert_with(new).clone()
    }

    /// The metadata of all Secrets. Their content is never watched.
    async fn secrets(&self) -> Step<Arc<Cache>> {
        let resource = ApiResource::erase::<Secret>(&());
        self.context.cache_of(&resource, Selection::Metadata).await
    }

    async fn find_secret<K: LeafKind, M>(
        &self,
        pass: &Pass<K, M>,
        key: &ObjectKey,
    ) -> Step<(Arc<Cache>, Arc<Stored>)> {
        let secrets = self.secrets().await?;
        let found = pass.find(&secrets, Topic::Named(key.clone())).pop();
        Ok((secrets, found.ok_or_else(|| missing(key))?))
    }
}

/// The object's Secret. It is always in the object's own namespace, which keeps tenants apart.
fn secret_key<K: LeafKind, M>(pass: &Pass<K, M>) -> Option<ObjectKey> {
    let reference = pass.object.common().credentials_ref.as_ref()?;
    Some(pass.neighbour(&reference.name))
}

/// The name of the Secret in a stored leaf's `spec.credentialsRef`.
pub(super) fn secret_name(leaf: &Stored) -> Option<String> {
    #[derive(Deserialize)]
    struct View {
        spec: Spec,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Spec {
        credentials_ref: ObjectRef,
    }
    Some(leaf.decode_body::<View>().ok()?.spec.credentials_ref.name)
}

fn is_deleted(object: &Stored) -> bool {
    object.metadata.deletion_timestamp.is_some()
}

fn missing(secret: &ObjectKey) -> Blocked {
    let name = &secret.name;
    let message = format!("Secret {name} does not exist; create it, or correct credentialsRef");
    Blocked::waiting_for_reference(message).doubtful()
}
