//! The cloud itself: resources, the rules between them, and time. It does no I/O.
//!
//! A resource is the JSON document that the API shows. An operation checks a request, changes
//! documents, and puts the rest of its work on the agenda. Nothing runs in the background:
//! whoever takes the lock first catches up with the agenda.

mod address;
pub mod affinity_group;
mod agenda;
pub mod attachment;
pub mod backup;
pub mod catalogue;
pub mod contrary;
pub mod image;
pub mod key_pair;
pub mod network;
pub mod nic;
pub mod public_ip;
pub mod quota;
mod request;
pub mod rule;
pub mod security_group;
pub mod server;
pub mod server_create;
pub mod server_nic;
pub mod shape;
pub mod snapshot;
mod store;
mod view;
pub mod volume;

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

pub use self::{
    request::{Outcome, Refusal, Reply, Request, Scope},
    store::{Collection, Entry, Home, Store},
};
use super::{Quirk, Timings};

pub struct Cloud {
    pub store: Store,
    pub timings: Timings,
    /// How long a new resource is missing from lists.
    pub list_lag: Duration,
    pub limits: HashMap<quota::Quota, i64>,
    /// Where each affinity group is, by its ID.
    pub affinity_groups: HashMap<String, Scope>,
    /// Machine types that servers may have, but that can't be ordered any more.
    pub retired_types: HashSet<String>,
    pub upload_signatures: HashMap<String, String>,
    quirks: HashSet<Quirk>,
    agenda: agenda::Agenda,
    url: String,
    default_groups: HashMap<Scope, String>,
    /// Numbers prefixes and addresses.
    serial: u32,
}

impl Cloud {
    pub fn new(url: String, timings: Timings) -> Self {
        let mut cloud = Self {
            store: Store::new(),
            timings,
            list_lag: Duration::ZERO,
            limits: HashMap::new(),
            affinity_groups: HashMap::new(),
            retired_types: HashSet::new(),
            upload_signatures: HashMap::new(),
            quirks: HashSet::new(),
            agenda: agenda::Agenda::default(),
            url,
            default_groups: HashMap::new(),
            serial: 0,
        };
        catalogue::publish_images(&mut cloud);
        cloud
    }

    pub fn set_quirk(&mut self, quirk: Quirk, on: bool) {
        if on {
            self.quirks.insert(quirk);
        } else {
            self.quirks.remove(&quirk);
        }
        self.store.forget_all_text();
    }

    fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    fn next_serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    /// The resource with this ID, if the caller can see it.
    fn find(&self, request: &Request, collection: Collection, id: &str) -> Result<&Entry, Refusal> {
        let home = request.home(collection);
        let entry = self.store.get(&home.key(id)).filter(|entry| {
            let is_near = entry.home == home || entry.home == Home::Public;
            entry.collection == collection && is_near && !entry.hidden.plug.is_unborn()
        });
        entry.ok_or_else(|| Refusal::not_found(collection.noun()))
    }

    /// The resource in the request's path.
    fn target(&self, request: &Request, collection: Collection) -> Result<&Entry, Refusal> {
        self.find(request, collection, &request.id)
    }

    /// Stores `defaults`, overlaid with what the caller `wants`, as a new resource.
    fn add(
        &mut self,
        request: &Request,
        collection: Collection,
        mut defaults: Value,
        wants: &Value,
    ) -> Result<String, Refusal> {
        defaults["labels"] = json!({});
        json_patch::merge(&mut defaults, wants);
        self.check_quotas(&request.scope, quota::demands(collection, &defaults))?;
        let home = request.home(collection);
        Ok(self.store.insert(collection, home, defaults, false))
    }

    /// Merges a patch of the given shape into the resource in the path, and shows the result.
    fn update(
        &mut self,
        request: &Request,
        collection: Collection,
        fields: shape::Fields,
    ) -> Outcome {
        shape::check(&request.body, fields)?;
        let key = self.target(request, collection)?.key.clone();
        self.store.patch(&key, &request.body);
        Ok(self.reply(200, &key))
    }

    /// Shows `during` now, and merges `done` after a while.
    fn transition(&mut self, key: &str, during: &str, takes: Duration, done: Value) {
        self.store.set_status(key, during);
        self.later(key, takes, move |cloud, key| cloud.store.patch(key, &done));
    }

    /// Drops whatever the resource was doing, and lets it go after a while.
    fn begin_deletion(&mut self, key: &str) {
        if self.store.get(key).map(Entry::status) != Some("DELETING") {
            self.interrupt(key);
            self.store.set_status(key, "DELETING");
            self.later(key, self.timings.delete, Self::destroy);
        }
    }

    /// Removes a resource at once, in use or not, and whatever cannot outlast it.
    pub fn destroy(&mut self, key: &str) {
        match self.store.get(key).map(|entry| entry.collection) {
            Some(Collection::Server) => server::release_volumes(self, key),
            Some(Collection::SecurityGroup) => security_group::erase_mentions(self, key),
            Some(Collection::Network) => nic::vanish_with(self, key),
            Some(Collection::Nic) => nic::release_public_ip(self, key),
            _ => {}
        }
        self.store.remove(key);
        server_nic::for_each(self, key, server_nic::release);
    }
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub fn timestamp() -> String {
    format!("{:.0}", Timestamp::now())
}

/// The string in a field; empty if there is none.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a list; none if the field is absent.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The number in a field; 0 if there is none.
fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or_default()
}

/// A copy of an object, less some fields.
fn without(value: &Value, fields: &[&str]) -> Value {
    let all = value.as_object().into_iter().flatten();
    let kept = all.filter(|(name, _)| !fields.contains(&name.as_str()));
    Value::Object(kept.map(|(k, v)| (k.clone(), v.clone())).collect())
}
