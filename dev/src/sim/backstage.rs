//! The part of [`Sim`] that looks into the cloud, and changes it behind the client's back.
//!
//! What is done here takes no time, meets no fault and is no call, though it is in the history.
//! These methods serve tests, so they panic when asked for the impossible.

use base64::prelude::*;
use serde_json::{Value, json};

use super::{
    Collection, PROJECT, Quirk, Quota, REGION, Sim, World,
    cloud::{
        Entry, Home, Request, Scope, catalogue, image, new_id, security_group, server_nic, text,
    },
    routes,
};

impl Sim {
    /// The truth, oldest first: every project's and account's resources, with details and without
    /// lag. Public images and default groups are left out.
    pub fn list(&self, collection: Collection) -> Vec<Value> {
        self.world().list(collection)
    }

    /// One resource, be it a public image or a default group. A key pair's ID is its name.
    pub fn get(&self, collection: Collection, id: &str) -> Option<Value> {
        let world = self.world();
        world.find(collection, id).map(|it| world.cloud.show(it))
    }

    /// Whether [`list`](Self::list) has nothing for any collection.
    pub fn is_empty(&self) -> bool {
        self.world().cloud.store.all().all(|entry| entry.builtin)
    }

    /// A server's user data, decoded.
    pub fn user_data(&self, server: &str) -> Option<Vec<u8>> {
        let server = self.get(Collection::Server, server)?;
        BASE64_STANDARD.decode(server["userData"].as_str()?).ok()
    }

    /// A server's volume attachments, as the API lists them.
    #[track_caller]
    pub fn attachments(&self, server: &str) -> Vec<Value> {
        let listed = self.perform("list_attachments", &[server], Value::Null);
        listed["items"].as_array().cloned().unwrap_or_default()
    }

    /// Makes a resource in [`PROJECT`] from the body of a create. An image needs no upload.
    /// A NIC names its network as `networkId`.
    #[track_caller]
    pub fn create(&self, collection: Collection, body: Value) -> Value {
        self.create_in(PROJECT, collection, body)
    }

    #[track_caller]
    pub fn create_in(&self, project: &str, collection: Collection, body: Value) -> Value {
        let mut request = self.request(body);
        request.scope.project = project.to_owned();
        let network = (request.body.as_object_mut()).and_then(|it| it.remove("networkId"));
        request.part = text(&network.unwrap_or_default()).to_owned();
        let mut world = self.world();
        let (_, key) = granted(world.by_hand(&collection.operation("create"), &request));
        let key = key.unwrap_or_default();
        if collection == Collection::Image {
            let digest = "0".repeat(128);
            (world.cloud).at_once(|cloud| image::import(cloud, &key, 1 << 20, &digest));
        }
        let made = world.cloud.store.get(&key);
        made.map(|it| world.cloud.show(it)).unwrap_or_default()
    }

    /// Puts back, ID and all, a resource that [`list`](Self::list) showed in another run. It goes
    /// into [`PROJECT`], or to the first account. A server brings those of its NICs that are missing.
    pub fn plant(&self, collection: Collection, mut document: Value) {
        let home = self.request(Value::Null).home(collection);
        let nics = document.as_object_mut().and_then(|it| it.remove("nics"));
        let cloud = &mut self.world().cloud;
        let id = (cloud.store).insert(collection, home.clone(), document, false);
        for nic in nics.iter().filter_map(Value::as_array).flatten() {
            server_nic::plant(cloud, home.clone(), &id, nic);
        }
    }

    /// Carries out any operation under the API's rules, and gives the reply's body.
    /// `ids` are the names in its path, as in `perform("attach_volume", &[server, volume], Null)`.
    /// A NIC needs no network.
    #[track_caller]
    pub fn perform(&self, operation: &str, ids: &[&str], body: Value) -> Value {
        granted(self.try_perform(operation, ids, body))
    }

    /// Like [`perform`](Self::perform), where the cloud may refuse.
    #[track_caller]
    pub fn try_perform(&self, operation: &str, ids: &[&str], body: Value) -> Result<Value, String> {
        let mut request = self.request(body);
        let mut ids = ids.iter().map(|id| id.to_string());
        request.id = ids.next().unwrap_or_default();
        request.part = ids.next().unwrap_or_default();
        let mut world = self.world();
        if let Some(Home::Project(scope)) = world.cloud.store.get(&request.id).map(|it| &it.home) {
            request.scope = scope.clone();
        }
        Ok(world.by_hand(operation, &request)?.0)
    }

    /// Applies a JSON merge patch, under no rules at all. A patch that sets `status` also ends
    /// the transition that the resource is in.
    #[track_caller]
    pub fn edit(&self, collection: Collection, id: &str, patch: Value) {
        assert!(patch.is_object(), "a patch must be an object");
        let mut world = self.world();
        let key = world.key(collection, id);
        if patch.get("status").is_some() {
            world.cloud.interrupt(&key);
        }
        world.cloud.store.patch(&key, &patch);
    }

    /// Makes a resource vanish, even if it is in use or protected.
    #[track_caller]
    pub fn remove(&self, collection: Collection, id: &str) {
        let mut world = self.world();
        let key = world.key(collection, id);
        world.cloud.destroy(&key);
    }

    /// Keeps a collection's resources in the state they are in or are put in, such as CREATING.
    /// Attaching and detaching are transitions of the volume or the NIC.
    pub fn hold(&self, collection: Collection) {
        self.world().cloud.hold(collection);
    }

    /// Ends a [`hold`](Self::hold). Transitions that are overdue finish at once.
    pub fn release(&self, collection: Collection) {
        self.world().cloud.release(collection);
    }

    pub fn set_quirk(&self, quirk: Quirk, on: bool) {
        self.world().cloud.set_quirk(quirk, on);
    }

    /// Sets the limit for each project. At first there is none.
    pub fn set_quota(&self, quota: Quota, limit: i64) {
        self.world().cloud.limits.insert(quota, limit);
    }

    /// The ID of the default security group of [`PROJECT`].
    pub fn default_security_group(&self) -> String {
        let scope = self.request(Value::Null).scope;
        security_group::default_group(&mut self.world().cloud, &scope)
    }

    /// Puts a security group on a NIC, beside those that it has, as a load balancer does.
    #[track_caller]
    pub fn add_group_to_nic(&self, nic: &str, group: &str) {
        let mut world = self.world();
        let found = world.find(Collection::Nic, nic);
        let groups = found.and_then(|it| it.document["securityGroups"].as_array().cloned());
        let groups = [groups.unwrap_or_default(), vec![json!(group)]].concat();
        let mut request = self.request(json!({"securityGroups": groups}));
        request.id = nic.to_owned();
        granted(world.by_hand("update_nic", &request));
    }

    /// The ID of the newest x86 build of `Ubuntu 24.04`, `Ubuntu 22.04` or `Debian 12`.
    #[track_caller]
    pub fn public_image(&self, name: &str) -> String {
        let id = catalogue::current_image(&self.world().cloud, name).map(|it| it.key.clone());
        id.unwrap_or_else(|| panic!("no public image {name:?}"))
    }

    /// Adds a public image with these fields, and gives its ID.
    pub fn publish_image(&self, fields: Value) -> String {
        catalogue::publish(&mut self.world().cloud, &fields)
    }

    /// Publishes a new build under the same name, and gives its ID.
    /// The old build still works, but only `all=true` lists it.
    #[track_caller]
    pub fn publish_patch(&self, name: &str) -> String {
        let id = catalogue::patch_image(&mut self.world().cloud, name);
        id.unwrap_or_else(|| panic!("no public image {name:?}"))
    }

    #[track_caller]
    pub fn withdraw_image(&self, id: &str) {
        self.remove(Collection::Image, id);
    }

    /// Takes a machine type out of the catalogue. Servers that have it keep it.
    pub fn retire_machine_type(&self, name: &str) {
        self.world().cloud.retired_types.insert(name.to_owned());
    }

    /// The ID of a new affinity group in [`PROJECT`].
    pub fn add_affinity_group(&self) -> String {
        let (id, scope) = (new_id(), self.request(Value::Null).scope);
        self.world().cloud.affinity_groups.insert(id.clone(), scope);
        id
    }

    /// The ID of a new snapshot in [`PROJECT`], of a volume that no call shows. The size is in GB.
    pub fn add_snapshot(&self, zone: &str, size: i64) -> String {
        let id = new_id();
        let snapshot = json!({
            "id": id, "volumeId": new_id(), "status": "AVAILABLE", "size": size, "labels": {},
            "availabilityZone": zone,
        });
        self.plant(Collection::Snapshot, snapshot);
        id
    }

    /// The ID of a new backup in [`PROJECT`], whose volume is gone.
    pub fn add_backup(&self, size: i64) -> String {
        let id = new_id();
        let backup = json!({
            "id": id, "volumeId": new_id(), "status": "AVAILABLE", "size": size, "labels": {},
        });
        self.plant(Collection::Backup, backup);
        id
    }

    fn request(&self, body: Value) -> Request {
        Request {
            account: self.account.email.clone(),
            scope: Scope {
                project: PROJECT.to_owned(),
                region: REGION.to_owned(),
            },
            body,
            ..Request::default()
        }
    }
}

impl World {
    fn find(&self, collection: Collection, id: &str) -> Option<&Entry> {
        let store = &self.cloud.store;
        let wanted = |entry: &&Entry| entry.collection == collection && entry.id() == id;
        match collection {
            Collection::KeyPair => store.all().filter(wanted).min_by_key(|entry| entry.order),
            _ => store.get(id).filter(wanted),
        }
    }

    #[track_caller]
    fn key(&self, collection: Collection, id: &str) -> String {
        match self.find(collection, id) {
            Some(entry) => entry.key.clone(),
            None => panic!("no {collection:?} {id}"),
        }
    }

    /// The reply's body, and the key of the resource that it shows.
    #[track_caller]
    fn by_hand(
        &mut self,
        operation: &str,
        request: &Request,
    ) -> Result<(Value, Option<String>), String> {
        let Some(handler) = routes::handler(operation) else {
            panic!("no operation {operation:?}");
        };
        match self.cloud.at_once(|cloud| handler(cloud, request)) {
            Ok(reply) => Ok((
                serde_json::from_str(&reply.body).unwrap_or_default(),
                reply.key,
            )),
            Err(refusal) => Err(format!(
                "{operation} by hand was refused: {}",
                refusal.message
            )),
        }
    }
}

#[track_caller]
fn granted<T>(outcome: Result<T, String>) -> T {
    match outcome {
        Ok(value) => value,
        Err(refusal) => panic!("{refusal}"),
    }
}
