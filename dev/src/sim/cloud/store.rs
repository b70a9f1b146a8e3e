//! The resources, with indexes that make a write cost the same however many there are.
//!
//! Every change passes through [`Store::change`], which derives quota usage and who uses
//! whom from the document. So an edit by hand keeps them right as well.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, HashMap},
    time::Instant,
};

use serde::Serialize;
use serde_json::Value;

use super::{Scope, items, new_id, quota, request::require, text, timestamp};
use crate::sim::journal::{Change, Event, labels_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub enum Collection {
    Network,
    Volume,
    Image,
    Server,
    SecurityGroup,
    PublicIp,
    KeyPair,
    Backup,
    Snapshot,
}

impl Collection {
    /// The kinds that the operator makes.
    pub const ALL: [Self; 7] = [
        Self::Network,
        Self::Volume,
        Self::Image,
        Self::Server,
        Self::SecurityGroup,
        Self::PublicIp,
        Self::KeyPair,
    ];

    /// The name of an operation on one resource, such as `create_public_ip` for `create`.
    pub fn operation(self, verb: &str) -> String {
        let noun = match self {
            Self::KeyPair => "key pair",
            other => other.noun(),
        };
        format!("{verb}_{}", noun.replace(' ', "_"))
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Network => "network",
            Self::Volume => "volume",
            Self::Image => "image",
            Self::Server => "server",
            Self::SecurityGroup => "security group",
            Self::PublicIp => "public ip",
            Self::KeyPair => "keypair",
            Self::Backup => "backup",
            Self::Snapshot => "snapshot",
        }
    }
}

/// Who can see a resource.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    Project(Scope),
    Account(String),
    Public,
}

impl Home {
    /// The store's key for an ID. Only key pair names can clash between homes.
    pub fn key(&self, id: &str) -> String {
        match self {
            Self::Account(email) => format!("{email}/{id}"),
            _ => id.to_owned(),
        }
    }
}

pub struct Entry {
    pub key: String,
    pub collection: Collection,
    pub home: Home,
    pub document: Value,
    pub hidden: Hidden,
    /// STACKIT's own: a public image or a default group.
    pub builtin: bool,
    /// When a call made it. What was made by hand has been there all along.
    pub ordered_at: Option<Instant>,
    pub order: u64,
    /// The JSON as sent, without and with details. It makes long lists cheap.
    pub text: [OnceCell<String>; 2],
}

/// What the cloud knows about a resource and doesn't show.
#[derive(Default)]
pub struct Hidden {
    /// Steps put on the agenda in an earlier epoch are void.
    pub epoch: u64,
    /// A server whose NIC doesn't exist yet.
    pub nic_pending: bool,
    /// A server that accepted a resize, whatever its status says.
    pub resizing: bool,
    /// An attached volume that goes with its server.
    pub delete_on_termination: bool,
    /// A public image that only `all=true` lists.
    pub superseded: bool,
    /// Where a network's search for a free address goes on.
    pub next_host: u32,
}

impl Entry {
    pub fn id(&self) -> &str {
        text(self.document.get("id").unwrap_or(&self.document["name"]))
    }

    pub fn status(&self) -> &str {
        text(&self.document["status"])
    }

    /// Refuses with `code` unless the status is one of those `allowed`.
    pub(super) fn require_status(&self, allowed: &[&str], code: u16) -> Result<(), super::Refusal> {
        let (noun, id, status) = (self.collection.noun(), self.id(), self.status());
        require!(
            allowed.contains(&status),
            code,
            "{noun} {id} status must be {}, but the current status is {status}",
            allowed.join(" or ")
        );
        Ok(())
    }

    /// What this resource uses: other resources, NICs, and addresses as `network/address`.
    fn references(&self) -> Vec<String> {
        let document = &self.document;
        let mut ids = vec![&document["serverId"], &document["networkInterface"]];
        let rules = items(&document["rules"]).iter();
        ids.extend(rules.map(|rule| &rule["remoteSecurityGroupId"]));
        let mut addresses = Vec::new();
        for nic in items(&document["nics"]) {
            ids.push(&nic["networkId"]);
            ids.extend(items(&nic["securityGroups"]));
            addresses.push(format!(
                "{}/{}",
                text(&nic["networkId"]),
                text(&nic["ipv4"])
            ));
        }
        let ids = ids.into_iter().filter_map(Value::as_str);
        ids.map(str::to_owned).chain(addresses).collect()
    }
}

/// Keys in the order in which their resources were made.
type Keys = BTreeMap<u64, String>;

pub struct Store {
    /// The moment that is being simulated, and the account acting in it.
    pub now: Instant,
    pub actor: Option<String>,
    pub history: Vec<Event>,
    entries: HashMap<String, Entry>,
    homes: HashMap<(Collection, Home), Keys>,
    users: HashMap<String, Keys>,
    nic_owners: HashMap<String, String>,
    usage: HashMap<(Home, quota::Quota), i64>,
    inserted: u64,
}

impl Store {
    pub fn new() -> Self {
        Self {
            now: Instant::now(),
            actor: None,
            history: Vec::new(),
            entries: HashMap::new(),
            homes: HashMap::new(),
            users: HashMap::new(),
            nic_owners: HashMap::new(),
            usage: HashMap::new(),
            inserted: 0,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.entries.get(key)
    }

    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub fn at_home(&self, collection: Collection, home: Home) -> impl Iterator<Item = &Entry> {
        self.resolve(self.homes.get(&(collection, home)))
    }

    /// The resources that refer to a resource, NIC or address.
    pub fn users<'a>(&'a self, used: &str) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.resolve(self.users.get(used))
    }

    pub fn user_keys(&self, used: &str) -> Vec<String> {
        self.users(used).map(|user| user.key.clone()).collect()
    }

    pub fn nic_owner(&self, nic: &str) -> Option<&Entry> {
        self.get(self.nic_owners.get(nic)?)
    }

    pub fn usage(&self, scope: &Scope, quota: quota::Quota) -> i64 {
        let key = (Home::Project(scope.clone()), quota);
        self.usage.get(&key).copied().unwrap_or_default()
    }

    fn resolve<'a>(&'a self, keys: Option<&'a Keys>) -> impl Iterator<Item = &'a Entry> {
        let keys = keys.into_iter().flat_map(Keys::values);
        keys.filter_map(|key| self.get(key))
    }

    /// Adds a resource, with an ID and timestamps where its kind has them, and gives its key.
    pub fn insert(
        &mut self,
        collection: Collection,
        home: Home,
        mut document: Value,
        builtin: bool,
    ) -> String {
        if collection != Collection::KeyPair && document.get("id").is_none() {
            document["id"] = new_id().into();
        }
        if collection != Collection::PublicIp {
            document["updatedAt"] = timestamp().into();
            if document.get("createdAt").is_none() {
                document["createdAt"] = document["updatedAt"].clone();
            }
        }
        self.inserted += 1;
        let mut entry = Entry {
            key: String::new(),
            collection,
            home: home.clone(),
            document,
            hidden: Hidden::default(),
            builtin,
            ordered_at: (self.actor.is_some() && !builtin).then_some(self.now),
            order: self.inserted,
            text: Default::default(),
        };
        let key = home.key(entry.id());
        entry.key = key.clone();
        let neighbours = self.homes.entry((collection, home)).or_default();
        neighbours.insert(entry.order, key.clone());
        self.record(Change::Created, &entry);
        self.put(entry);
        key
    }

    /// Changes a resource, if it still exists.
    pub fn change(&mut self, key: &str, change: impl FnOnce(&mut Value, &mut Hidden)) {
        let Some(mut entry) = self.take(key) else {
            return;
        };
        let labels = entry.document["labels"].clone();
        if let Some(updated) = entry.document.get_mut("updatedAt") {
            *updated = timestamp().into();
        }
        change(&mut entry.document, &mut entry.hidden);
        entry.text = Default::default();
        if entry.document["labels"] != labels {
            self.record(Change::Relabelled, &entry);
        }
        self.put(entry);
    }

    pub fn patch(&mut self, key: &str, patch: &Value) {
        self.change(key, |document, _| json_patch::merge(document, patch));
    }

    pub fn set_status(&mut self, key: &str, status: &str) {
        self.change(key, |document, _| document["status"] = status.into());
    }

    /// For what no reply shows, so that neither `updatedAt` nor the text changes.
    pub fn hidden_mut(&mut self, key: &str) -> Option<&mut Hidden> {
        Some(&mut self.entries.get_mut(key)?.hidden)
    }

    pub fn remove(&mut self, key: &str) {
        if let Some(entry) = self.take(key) {
            self.record(Change::Deleted, &entry);
            let neighbours = self.homes.entry((entry.collection, entry.home));
            neighbours.or_default().remove(&entry.order);
        }
    }

    pub fn forget_all_text(&mut self) {
        for entry in self.entries.values_mut() {
            entry.text = Default::default();
        }
    }

    fn put(&mut self, entry: Entry) {
        self.count(&entry, 1);
        for nic in items(&entry.document["nics"]) {
            let nic = text(&nic["nicId"]).to_owned();
            self.nic_owners.insert(nic, entry.key.clone());
        }
        for used in entry.references() {
            self.forget_text(&used);
            let users = self.users.entry(used).or_default();
            users.insert(entry.order, entry.key.clone());
        }
        self.entries.insert(entry.key.clone(), entry);
    }

    fn take(&mut self, key: &str) -> Option<Entry> {
        let entry = self.entries.remove(key)?;
        self.count(&entry, -1);
        for nic in items(&entry.document["nics"]) {
            self.nic_owners.remove(text(&nic["nicId"]));
        }
        for used in entry.references() {
            self.forget_text(&used);
            self.users.entry(used).or_default().remove(&entry.order);
        }
        Some(entry)
    }

    fn count(&mut self, entry: &Entry, sign: i64) {
        for (quota, amount) in quota::demands(entry.collection, &entry.document) {
            *self.usage.entry((entry.home.clone(), quota)).or_default() += sign * amount;
        }
    }

    /// A server shows its users: the volumes on it, and the public IP on its NIC.
    fn forget_text(&mut self, used: &str) {
        let key = self.nic_owners.get(used).map_or(used, String::as_str);
        if let Some(entry) = self.entries.get_mut(key) {
            entry.text = Default::default();
        }
    }

    fn record(&mut self, change: Change, entry: &Entry) {
        if !entry.builtin {
            self.history.push(Event {
                at: self.now,
                change,
                collection: entry.collection,
                id: entry.id().to_owned(),
                labels: labels_of(&entry.document),
                account: self.actor.clone(),
            });
        }
    }
}
