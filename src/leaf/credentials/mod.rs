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

use crate::api::LeafKind;
use crate::reconcile::{Blocked, Cache, Context, ObjectKey, Pass, Selection, Step, Stored, Topic};
use crate::stackit::{Client, ConfigError, Connector, Credential};
use own::OwnKey;
use release::Reviews;
use tenant::Tenant;

/// The means to call STACKIT for one object.
#[derive(Clone, Debug)]
pub struct Account {
    /// Equal exactly for clones of one `client`, so whatever is kept under it follows a rotated key.
    /// It means nothing outside this process.
    pub key: Arc<str>,
    pub client: Client,
    /// The Secret's name, if someone has deleted it and only finalizers keep it.
    pub secret_deleted: Option<String>,
}

impl Account {
    /// The account that `source` gives now. A new key for the same account keeps the client.
    fn succeeding(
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
    reviews: Arc<Reviews>,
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
            reviews: Arc::default(),
        })
    }

    /// The object is woken when the answer changes.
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
            login.take(version, &key, &secret, &self.connector);
        }
        Ok(Account {
            secret_deleted: is_deleted(&stored).then(|| key.name.to_string()),
            ..login.account()?
        })
    }

    /// Keeps the object's Secret from vanishing while it is needed to clean up. Call this before the
    /// object gets its finalizer, and on every later pass. It makes no call if nothing is to do.
    pub async fn hold<K: LeafKind, M>(&self, pass: &Pass<K, M>) -> Step {
        let Some(key) = secret_key(pass) else {
            return Ok(());
        };
        let tenant = self.tenant(&key);
        let mut claimants = tenant.claimants.lock().await;
        let (secrets, stored) = self.find_secret(pass, &key).await?;
        let uid = pass.object.uid().unwrap_or_default();
        if pass.has_finalizer() {
            claimants.remove(&uid);
        } else {
            claimants.insert(uid);
        }

        match (secret::is_held(&stored), is_deleted(&stored)) {
            (true, _) => Ok(()),
            (false, false) => Ok(secret::set_held(&self.context, &secrets, &stored, true).await?),
            // Kubernetes allows no new finalizer now. What exists may still use the time left.
            (false, true) if pass.has_finalizer() => Ok(()),
            (false, true) => Err(Blocked::waiting_for_reference(format!(
                "Secret {} is being deleted; create it again, or change credentialsRef",
                key.name
            ))),
        }
    }

    /// Follows the operator's key files, and lets go of Secrets that are no longer used. Returns
    /// when the operator shuts down.
    pub async fn run(self: Arc<Self>) {
        let work = async { tokio::join!(self.own.follow(), self.release_unused()) };
        self.context.shutdown.run_until_cancelled(work).await;
    }

    fn tenant(&self, key: &ObjectKey) -> Arc<Tenant> {
        let mut tenants = self.tenants.lock();
        let new = || {
            Arc::new(Tenant {
                login: Default::default(),
                claimants: Default::default(),
                review: self.reviews.start(key),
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

/// Always in the object's own namespace, which is what keeps tenants apart.
fn secret_key<K: LeafKind, M>(pass: &Pass<K, M>) -> Option<ObjectKey> {
    let reference = pass.object.common().credentials_ref.as_ref()?;
    Some(pass.neighbour(&reference.name))
}

/// The name of the Secret in a stored leaf's `spec.credentialsRef`.
pub(super) fn secret_name(leaf: &Stored) -> Option<String> {
    let body = leaf.decode_body::<serde_json::Value>().ok()?;
    Some(body.pointer("/spec/credentialsRef/name")?.as_str()?.into())
}

fn is_deleted(object: &Stored) -> bool {
    object.metadata.deletion_timestamp.is_some()
}

fn missing(secret: &ObjectKey) -> Blocked {
    let name = &secret.name;
    let message = format!("Secret {name} does not exist; create it, or correct credentialsRef");
    Blocked::waiting_for_reference(message)
}
