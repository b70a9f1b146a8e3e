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

use super::{Scope, address, items, new_id, quota, request::require, text, timestamp};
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
    Nic,
    Backup,
    Snapshot,
}

impl Collection {
    /// The kinds that the operator makes.
    pub const ALL: [Self; 8] = [
        Self::Network,
        Self::Volume,
        Self::Image,
        Self::Server,
        Self::SecurityGroup,
        Self::PublicIp,
        Self::KeyPair,
        Self::Nic,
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
            Self::Nic => "nic",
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
    pub plug: Plug,
    /// A server that accepted a resize, whatever its status says.
    pub resizing: bool,
    /// An attached volume that goes with its server.
    pub delete_on_termination: bool,
    /// A public image that only `all=true` lists.
    pub superseded: bool,
    /// Where a network's search for a free address goes on.
    pub next_host: u32,
}

/// How a NIC sits on its server.
#[derive(Default)]
pub struct Plug {
    /// Orders the server's NICs.
    pub place: u32,
    /// The server has claimed it, and neither of them shows that yet.
    pub pending: bool,
    /// It was made for the server, and goes when it leaves it.
    pub implicit: bool,
    pub network_name: String,
}

impl Plug {
    /// Whether the NIC has its address, and no call can find it yet.
    pub fn is_unborn(&self) -> bool {
        self.implicit && self.pending
    }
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

    /// What this resource uses: other resources, private addresses, and a place on a server.
    fn references(&self) -> Vec<String> {
        let document = &self.document;
        let mut ids = vec![&document["serverId"], &document["networkInterface"]];
        let rules = items(&document["rules"]).iter();
        ids.extend(rules.map(|rule| &rule["remoteSecurityGroupId"]));
        ids.push(&document["networkId"]);
        ids.extend(items(&document["securityGroups"]));
        let addresses = ["ipv4", "ipv6"].map(|family| document[family].as_str());
        let addresses = addresses.into_iter().flatten();
        let addresses = addresses.map(|it| address::key(text(&document["networkId"]), it));
        let ids = ids.into_iter().filter_map(Value::as_str).map(str::to_owned);
        let place = document["device"].as_str().map(nics_key);
        ids.chain(addresses).chain(place).collect()
    }
}

/// Under this key, the store knows a server's NICs. Its own key is for its volumes.
fn nics_key(server: &str) -> String {
    format!("{server}/nics")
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

    /// The resources that refer to a resource or an address.
    pub fn users<'a>(&'a self, used: &str) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.resolve(self.users.get(used))
    }

    pub fn user_keys(&self, used: &str) -> Vec<String> {
        self.users(used).map(|user| user.key.clone()).collect()
    }

    pub fn was_ever_used(&self, used: &str) -> bool {
        self.users.contains_key(used)
    }

    /// The NICs that a server has, or has claimed.
    pub fn nics<'a>(&'a self, server: &str) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.users(&nics_key(server))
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
        if !matches!(collection, Collection::PublicIp | Collection::Nic) {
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
        self.forget_text_around(&entry);
        for used in entry.references() {
            let users = self.users.entry(used).or_default();
            users.insert(entry.order, entry.key.clone());
        }
        self.entries.insert(entry.key.clone(), entry);
    }

    fn take(&mut self, key: &str) -> Option<Entry> {
        let entry = self.entries.remove(key)?;
        self.count(&entry, -1);
        self.forget_text_around(&entry);
        for used in entry.references() {
            self.users.entry(used).or_default().remove(&entry.order);
        }
        Some(entry)
    }

    fn count(&mut self, entry: &Entry, sign: i64) {
        for (quota, amount) in quota::demands(entry.collection, &entry.document) {
            *self.usage.entry((entry.home.clone(), quota)).or_default() += sign * amount;
        }
    }

    /// A server shows its volumes, its NICs and their public IPs. A NIC shows its server's state.
    fn forget_text_around(&mut self, entry: &Entry) {
        let document = &entry.document;
        let nic = self.get(text(&document["networkInterface"]));
        let nic = nic.map_or(document, |nic| &nic.document);
        let servers = [&document["serverId"], &nic["device"]].map(|it| text(it).to_owned());
        let nics = self.user_keys(&nics_key(&entry.key));
        for key in servers.iter().chain(&nics) {
            if let Some(entry) = self.entries.get_mut(key) {
                entry.text = Default::default();
            }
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
