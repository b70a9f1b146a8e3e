//! The Secret `<machine>-connection`: generated values, and the host to use them on.
//!
//! A disk remembers the password and the key that it was set up with. So the Secret has no owner,
//! outlives the machine while a disk does, and is never made again behind a disk's back.

mod retention;
mod values;

use std::collections::BTreeSet;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use k8s_openapi::api::core::v1::Secret;
use kube::api::{ApiResource, DynamicObject, PostParams};
use kube::{Api, ResourceExt};
pub use retention::{Disks, disks, protect};
use serde_json::{Value as Json, json};
pub use values::runs_without;

use super::inventory::{Live, Store};
use super::render::{self, ChildId, ChildKind, HOST};
use super::{Pass, adopt};
use crate::api::keys;
use crate::reconcile::{Selection, Step, Stored, Topic};

pub struct Connection {
    id: ChildId,
    secret: Option<Live>,
}

impl Connection {
    /// Reads the Secret, and wakes the machine when it changes.
    pub async fn watch(pass: &Pass) -> Step<Self> {
        let id = id(pass.name());
        let topic = Topic::Named(pass.neighbour(&id.name));
        let mut secret = pass.find(&store(pass).await?.cache, topic.clone()).pop();
        if secret.is_none() {
            // Without our label, as one made by hand is, it shows only among all Secrets.
            pass.context
                .cache_of(&resource(), Selection::Metadata)
                .await?
                .subscribe(topic, &pass.waker);
            secret = api(pass).get_opt(&id.name).await?.map(Arc::new);
        }
        Self::of(pass.name(), secret)
    }

    /// Takes the Secret that has the machine's name for it, unless that is a stranger's.
    pub fn of(machine: &str, secret: Option<Arc<Stored>>) -> Step<Self> {
        let id = id(machine);
        secret
            .iter()
            .try_for_each(|secret| adopt::check_adoptable(machine, &id, secret))?;
        Ok(Self {
            id,
            secret: secret.map(Live::new),
        })
    }

    /// Reads the Secret once, uncached. A stranger's counts as none.
    pub async fn fetch(pass: &Pass) -> Step<Self> {
        let id = id(pass.name());
        let secret = api(pass).get_opt(&id.name).await?;
        let ours = secret.filter(|secret| adopt::check_adoptable(pass.name(), &id, secret).is_ok());
        Ok(Self {
            id,
            secret: ours.map(|secret| Live::new(secret.into())),
        })
    }

    /// Keeps `host` and the list of retained disks up to date.
    pub async fn update(&mut self, pass: &Pass, disks: &Disks, host: Option<&str>) -> Step {
        let Some(secret) = &self.secret else {
            return Ok(());
        };
        let retained = self.retained(disks);
        let host = host.filter(|host| self.value(HOST).as_deref() != Some(host));
        let labelled = secret.stored.labels().contains_key(keys::MACHINE);
        if host.is_none() && retained == self.listed(keys::RETAINED) && labelled {
            return Ok(());
        }
        let mut change = json!({"metadata": {"annotations": {keys::RETAINED: join(&retained)}}});
        if let Some(host) = host {
            change["data"][HOST] = BASE64_STANDARD.encode(host).into();
        }
        self.write(pass, change).await
    }

    /// Both ways fail rather than overwrite a value that we haven't seen.
    async fn write(&mut self, pass: &Pass, mut change: Json) -> Step {
        let store = store(pass).await?;
        change["metadata"]["labels"][keys::MACHINE] = pass.name().into();
        let written = if let Some(Live { stored, .. }) = &self.secret {
            change["metadata"]["resourceVersion"] = json!(stored.resource_version());
            store.merge(pass, stored, change).await?
        } else {
            change["metadata"]["name"] = self.id.name.as_str().into();
            (change["apiVersion"], change["kind"]) = ("v1".into(), "Secret".into());
            let secrets = Api::<DynamicObject>::namespaced_with(
                pass.context.client.clone(),
                pass.namespace(),
                &store.resource,
            );
            let params = PostParams {
                field_manager: Some(keys::FIELD_MANAGER.into()),
                ..Default::default()
            };
            secrets
                .create(&params, &serde_json::from_value(change)?)
                .await?
                .into()
        };
        store.cache.written(written.clone());
        self.secret = Some(Live::new(written.into()));
        Ok(())
    }

    pub fn value(&self, key: &str) -> Option<String> {
        let encoded = self.secret.as_ref()?.body["data"][key].as_str()?;
        String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?)
            .ok()
            .filter(|v| !v.is_empty())
    }

    fn listed(&self, annotation: &str) -> BTreeSet<String> {
        let list = self
            .secret
            .as_ref()
            .and_then(|secret| secret.annotation(annotation));
        list.unwrap_or_default()
            .split(',')
            .filter(|item| !item.is_empty())
            .map(String::from)
            .collect()
    }
}

fn join(items: &BTreeSet<String>) -> String {
    Vec::from_iter(items.iter().map(String::as_str)).join(",")
}

fn id(machine: &str) -> ChildId {
    ChildId {
        kind: ChildKind::new("v1", "Secret"),
        name: render::connection_secret(machine),
    }
}

fn resource() -> ApiResource {
    ApiResource::erase::<Secret>(&())
}

fn api(pass: &Pass) -> Api<Stored> {
    pass.context.api(&resource(), Some(pass.namespace()))
}

async fn store(pass: &Pass) -> Step<Store> {
    let cache = pass
        .context
        .cache_of(&resource(), Selection::Children)
        .await?;
    Ok(Store {
        resource: resource(),
        cache,
    })
}
