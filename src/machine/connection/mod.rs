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
pub use retention::protect;
use serde_json::{Value as Json, json};
pub use values::predates_values;

use super::Pass;
use super::plan::Situation;
use super::render::{self, HOST};
use crate::api::{StackitMachine, keys};
use crate::compose::{self, ChildId, ChildKind, Live, Store};
use crate::reconcile::{Selection, Step, Stored, Topic};

#[derive(Clone)]
pub struct Connection {
    id: ChildId,
    secret: Option<Arc<Live>>,
}

impl Connection {
    /// Reads the Secret, and wakes the machine when it changes.
    pub async fn watch(pass: &Pass) -> Step<Self> {
        let mut secret = find(pass).await?;
        if secret.is_none() {
            // Without our label, as one made by hand is, it shows only among all Secrets.
            let (resource, name) = (resource(), id(pass.name()).name);
            let all = pass
                .context
                .cache_of(&resource, Selection::Metadata)
                .await?;
            all.subscribe(Topic::Named(pass.neighbour(&name)), &pass.waker);
            secret = api(pass).get_opt(&name).await?.map(Arc::new);
        }
        Self::of(pass.name(), secret)
    }

    /// Takes the Secret that has the machine's name for it, unless that is a stranger's.
    pub fn of(machine: &str, secret: Option<Arc<Stored>>) -> Step<Self> {
        let id = id(machine);
        let check = |it: &Arc<Stored>| compose::check_adoptable::<StackitMachine>(machine, &id, it);
        secret.iter().try_for_each(check)?;
        let secret = secret.map(|it| Live::new(it).into());
        Ok(Self { id, secret })
    }

    /// The Secret as the cache has it. A stranger's counts as none.
    pub async fn cached(pass: &Pass) -> Step<Self> {
        Self::of(pass.name(), find(pass).await?).or_else(|_| Self::of(pass.name(), None))
    }

    /// Like [`Connection::cached`], from the API server.
    pub async fn fetch(pass: &Pass) -> Step<Self> {
        let secret = api(pass).get_opt(&id(pass.name()).name).await?;
        Self::of(pass.name(), secret.map(Arc::new)).or_else(|_| Self::of(pass.name(), None))
    }

    /// Keeps `host` and the list of retained disks up to date.
    pub async fn update(
        &mut self,
        pass: &Pass,
        situation: &Situation<'_>,
        host: Option<&str>,
    ) -> Step {
        let Some(secret) = &self.secret else {
            return Ok(());
        };
        let retained = self.retained(situation);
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

    /// Patches or creates the Secret. Either fails rather than overwrite an unseen value.
    async fn write(&mut self, pass: &Pass, mut change: Json) -> Step {
        let store = store(pass).await?;
        change["metadata"]["labels"][keys::MACHINE] = pass.name().into();
        let written = if let Some(Live { stored, .. }) = self.secret.as_deref() {
            change["metadata"]["resourceVersion"] = json!(stored.resource_version());
            store.merge(&pass.context, stored, change).await?
        } else {
            change["metadata"]["name"] = self.id.name.as_str().into();
            (change["apiVersion"], change["kind"]) = ("v1".into(), "Secret".into());
            let (client, namespace) = (pass.context.client.clone(), pass.namespace());
            let secrets = Api::<DynamicObject>::namespaced_with(client, namespace, &store.resource);
            let params = PostParams {
                field_manager: Some(keys::FIELD_MANAGER.into()),
                ..Default::default()
            };
            let secret = serde_json::from_value(change)?;
            secrets.create(&params, &secret).await?.into()
        };
        store.cache.written(written.clone());
        self.secret = Some(Live::new(written.into()).into());
        Ok(())
    }

    pub fn value(&self, key: &str) -> Option<String> {
        let encoded = self.secret.as_ref()?.body["data"][key].as_str()?;
        let value = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
        (!value.is_empty()).then_some(value)
    }

    /// The items of an annotation that holds a comma-separated list.
    fn listed(&self, key: &str) -> BTreeSet<String> {
        let list = self.secret.as_ref().and_then(|it| it.annotation(key));
        let items = list.unwrap_or_default().split(',');
        items.filter(|it| !it.is_empty()).map(Into::into).collect()
    }
}

fn join(items: &BTreeSet<String>) -> String {
    Vec::from_iter(items.iter().map(String::as_str)).join(",")
}

pub fn id(machine: &str) -> ChildId {
    let name = render::connection_secret(machine);
    ChildId::new(&ChildKind::new("v1", "Secret"), &name)
}

fn resource() -> ApiResource {
    ApiResource::erase::<Secret>(&())
}

fn api(pass: &Pass) -> Api<Stored> {
    pass.context.api(&resource(), Some(pass.namespace()))
}

async fn store(pass: &Pass) -> Step<Store> {
    let (context, resource) = (&pass.context, resource());
    let cache = context
        .cache_of(&resource, Selection::Labelled(keys::MACHINE))
        .await?;
    Ok(Store { resource, cache })
}

async fn find(pass: &Pass) -> Step<Option<Arc<Stored>>> {
    let topic = Topic::Named(pass.neighbour(&id(pass.name()).name));
    Ok(pass.find(&store(pass).await?.cache, topic).pop())
}
