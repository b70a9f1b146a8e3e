//! What the operator has in the cloud at one moment, and how that differs from a machine's spec.

mod network;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::model::{Model, imported_server};
use super::{CLUSTER_ID, decoded};
use crate::harness::{Collection, Json};
use crate::sim::{Change, Sim};

pub const NAME_LABEL: &str = "sostackit.dev.name";
pub(super) const CLUSTER_LABEL: &str = "sostackit.dev.cluster";

#[derive(Clone)]
pub struct Resource {
    pub collection: Collection,
    /// The name of the object that it was made for.
    pub name: String,
    pub document: Value,
}

impl Resource {
    pub fn id(&self) -> &str {
        match self.collection {
            Collection::KeyPair => self.document.text("/name"),
            _ => self.document.text("/id"),
        }
    }

    /// Whether it is a NIC that keeps this network or security group from being deleted.
    pub fn holds(&self, id: &str) -> bool {
        let groups = self.document.items("/securityGroups");
        self.document["networkId"] == id || groups.contains(&json!(id))
    }

    pub fn machine(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }
}

pub struct Estate {
    pub resources: Vec<Resource>,
    /// The names of the objects whose security group has been deleted at some time.
    lost_groups: BTreeSet<String>,
}

impl Estate {
    pub fn of(sim: &Sim) -> Self {
        let mut resources = Vec::new();
        for collection in Collection::ALL {
            for document in sim.list(collection) {
                let labels = &document["labels"];
                if let Some(name) = labels[NAME_LABEL].as_str().map(String::from)
                    && labels[CLUSTER_LABEL] == CLUSTER_ID
                {
                    resources.push(Resource {
                        collection,
                        name,
                        document,
                    });
                }
            }
        }
        let mut history = sim.history();
        history.retain(|it| {
            it.collection == Collection::SecurityGroup && it.change == Change::Deleted
        });
        let names = history.iter().filter_map(|it| it.labels.get(NAME_LABEL));
        Self {
            resources,
            lost_groups: names.cloned().collect(),
        }
    }

    /// The resources of one kind that were made for the object of this name.
    pub fn named(&self, collection: Collection, name: &str) -> Vec<&Resource> {
        let is_it = |it: &&Resource| it.collection == collection && it.name == name;
        self.resources.iter().filter(is_it).collect()
    }

    /// Holds the cloud against a machine's spec, in which the template's defaults are filled in.
    pub(super) fn audit<'a>(
        &'a self,
        name: &'a str,
        spec: &'a Value,
        sim: &Sim,
        model: &Model,
    ) -> Audit<'a> {
        let mut audit = Audit {
            estate: self,
            name,
            spec,
            earlier_sizes: model.sizes(name),
            importing: model.importing(name),
            amiss: Vec::new(),
            lapsed: Vec::new(),
            needed: BTreeSet::new(),
        };
        let server = audit.server();
        audit.network(server, sim);
        audit.interfaces(server);
        audit.boot_disk(server, sim);
        audit.data_disks(server);
        audit.access(server);
        audit
    }
}

pub(super) struct Audit<'a> {
    estate: &'a Estate,
    name: &'a str,
    spec: &'a Value,
    earlier_sizes: Vec<i64>,
    importing: Vec<Value>,
    /// What the cloud lacks, and what the server has that the spec no longer asks for.
    pub amiss: Vec<String>,
    /// Missing rules that name a group which was deleted. They go with it, and no status can know
    /// of that at once.
    pub lapsed: Vec<String>,
    /// The IDs of the resources that make up the machine.
    pub needed: BTreeSet<&'a str>,
}

impl<'a> Audit<'a> {
    fn server(&mut self) -> &'a Value {
        let (spec, server) = (self.spec, self.named(Collection::Server, self.name));
        let power = spec["powerState"].as_str().unwrap_or("Active");
        self.expect("power", &json!(power.to_uppercase()), &server["status"]);
        self.expect("machineType", &spec["machineType"], &server["machineType"]);
        let user_data = json!(decoded(server.text("/userData")));
        if !self.was_imported_with(server, "userData") {
            self.expect("userData", &spec["userData"], &user_data);
        }
        let labels = server["labels"].as_object().into_iter().flatten();
        for (key, _) in labels.filter(|(key, _)| !key.starts_with("sostackit.dev.")) {
            if spec["labels"].get(key).is_none() {
                self.amiss.push(format!("{} has label {key}", self.name));
            }
        }
        server
    }

    fn boot_disk(&mut self, server: &Value, sim: &Sim) {
        let disk = self.by_id(Collection::Volume, server.text("/bootVolume/id"));
        self.expect_size("boot size", &self.spec["bootVolume"]["size"], &disk["size"]);
        let source = &disk["source"]["id"];
        if let Some(image) = self.spec["image"]["name"].as_str() {
            // The image has no effect on a disk that is imported, alone or with its server.
            let is_imported = self.spec["bootVolume"]["importId"] == disk["id"]
                || disk["labels"]["sostackit.dev.imported"].is_string()
                    && self
                        .importing
                        .iter()
                        .any(|it| it["image"] == self.spec["image"]);
            if !is_imported {
                self.expect("image", &json!(sim.public_image(image)), source);
            }
        } else if !self.spec["image"].is_null() {
            // The disk may have outlived the image that it was made from.
            let mut images = self.all(Collection::Image);
            let image = images.find(|image| image.machine() == self.name);
            self.need(Collection::Image, image);
        }
    }

    fn data_disks(&mut self, server: &Value) {
        // The disks of a deallocated server don't name it.
        let has = |disk: &Value| server.items("/volumes").contains(&disk["id"]);
        let at_rest = match server.text("/status") {
            "DEALLOCATED" => "RESERVED",
            _ => "ATTACHED",
        };
        for entry in self.spec.items("/volumes") {
            let name = format!("{}.{}", self.name, entry.text("/name"));
            // An imported disk may have a retained namesake.
            let disks = self.estate.named(Collection::Volume, &name).into_iter();
            let disk = disks.max_by_key(|it| has(&it.document));
            let disk = self.need(Collection::Volume, disk);
            self.expect(&format!("ID of {name}"), &entry["importId"], &disk["id"]);
            self.expect_size(&format!("size of {name}"), &entry["size"], &disk["size"]);
            let attached = json!([disk["status"], has(disk)]);
            self.expect(&name, &json!([at_rest, true]), &attached);
        }
        for disk in self.all(Collection::Volume) {
            if has(&disk.document) && !self.needed.contains(disk.id()) {
                self.amiss.push(format!("{} is attached", disk.name));
            }
        }
    }

    fn access(&mut self, server: &Value) {
        let (spec, nic) = (self.spec, &server["nics"][0]);
        if spec["publicIp"] == true {
            let address = self.named(Collection::PublicIp, self.name);
            self.expect("IP's NIC", &nic["nicId"], &address["networkInterface"]);
        }
        if self.was_imported_with(server, "ssh") {
            let mut keys = self.all(Collection::KeyPair);
            let key = keys.find(|key| key.machine() == self.name);
            self.need(Collection::KeyPair, key);
        } else if !spec["ssh"].is_null() {
            self.by_id(Collection::KeyPair, server.text("/keypairName"));
        }
        for address in self.all(Collection::PublicIp) {
            let is_on_server =
                !nic.is_null() && address.document["networkInterface"] == nic["nicId"];
            if is_on_server && !self.needed.contains(address.id()) {
                self.amiss
                    .push(format!("{} still has a PublicIp", self.name));
            }
        }
    }

    fn all(&self, collection: Collection) -> impl Iterator<Item = &'a Resource> + use<'a> {
        let resources = self.estate.resources.iter();
        resources.filter(move |resource| resource.collection == collection)
    }

    /// An import takes the key and the user data to be what the spec says.
    fn was_imported_with(&self, server: &Value, field: &str) -> bool {
        let is_same = |it: &Value| match field {
            "ssh" => !it[field].is_null(),
            _ => it[field] == self.spec[field],
        };
        let imports = |it: &&Value| imported_server(it) == server["id"].as_str();
        !self.spec[field].is_null() && self.importing.iter().filter(imports).any(is_same)
    }

    fn named(&mut self, collection: Collection, name: &str) -> &'a Value {
        self.need(collection, self.all(collection).find(|it| it.name == name))
    }

    fn by_id(&mut self, collection: Collection, id: &str) -> &'a Value {
        self.need(collection, self.all(collection).find(|it| it.id() == id))
    }

    fn need(&mut self, collection: Collection, resource: Option<&'a Resource>) -> &'a Value {
        let Some(resource) = resource else {
            self.amiss
                .push(format!("{} lacks a {collection:?}", self.name));
            return &Value::Null;
        };
        self.needed.insert(resource.id());
        for (key, value) in self.spec["labels"].as_object().into_iter().flatten() {
            let what = format!("label {key} of {collection:?} {}", resource.name);
            self.expect(&what, value, &resource.document["labels"][key]);
        }
        &resource.document
    }

    /// Null asks for nothing.
    /// A size that is taken back may have reached STACKIT already, and no disk shrinks.
    fn expect_size(&mut self, what: &str, wanted: &Value, actual: &Value) {
        let was_asked_for = actual
            .as_i64()
            .is_some_and(|size| self.earlier_sizes.contains(&size));
        if !(was_asked_for && actual.as_i64() > wanted.as_i64()) {
            self.expect(what, wanted, actual);
        }
    }

    fn expect(&mut self, what: &str, wanted: &Value, actual: &Value) {
        if !wanted.is_null() && wanted != actual {
            let name = self.name;
            self.amiss
                .push(format!("{name}: {what} is {actual}, not {wanted}"));
        }
    }
}

pub(super) fn prefix_length(network: &Value) -> Value {
    let prefix = network.text("/ipv4/prefixes/0").rsplit('/').next();
    json!(prefix.and_then(|length| length.parse::<u8>().ok()))
}
