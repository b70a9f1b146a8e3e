//! What a render takes from the machine as it was built, so that another spelling changes nothing.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::interfaces;
use crate::api::{self, DEFAULT_ARCHITECTURE, LeafKind, Network, Server, digest, fields, keys};
use crate::compose::{Child, ChildId};

/// The default is a machine of which nothing is built yet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kept {
    /// The names that children keep, by the `Kind/name` that the spec gives them.
    pub names: BTreeMap<String, String>,
    /// The keys of `names` that are still another child's name. As an alias, one would make that
    /// child take the resource for a duplicate of its own.
    pub taken: BTreeSet<String>,
    /// The image that a boot disk which keeps its name was made from.
    pub image_id: Option<String>,
    /// The boot disk was imported, though the spec may no longer say so.
    pub boot_disk_is_imported: bool,
    /// It came with a server that would have left it behind.
    pub boot_disk_outlives_server: bool,
    /// The boot disk exists, and has a size that its Volume asked for.
    pub boot_disk_has_written_size: bool,
    /// The machine has or has had a server, and isn't in the middle of taking it over.
    pub owns_server: bool,
    /// The machine has had its server, so a new Server object has nothing to import.
    pub import_is_done: bool,
    /// The network of that server.
    pub network_id: Option<String>,
    /// The network of its first interface, which is known even if the server lists none.
    pub interface_network_id: Option<String>,
}

/// A child that can't change in place has a digest in its name, so that an edit asks for another.
/// Running machines depend on these names: a new formula would replace every server.
#[derive(Clone, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Names {
    pub image: String,
    pub boot_volume: String,
    pub key_pair: String,
    pub network: String,
}

impl Names {
    /// As the spec is written.
    pub fn new(machine: &str, spec: &Json) -> Self {
        let mut image = spec["image"].clone();
        if let Json::Object(fields) = &mut image {
            fields.retain(|field, value| field != "architecture" || value != DEFAULT_ARCHITECTURE);
        }
        let image = digest(&image);
        let settings = Network::INFO.fields.create_only.iter().filter_map(|field| {
            let pointer = format!("/{}", field.path.replace('.', "/"));
            Some((pointer.clone(), spec["network"].pointer(&pointer)?.clone()))
        });
        // `routed: true` is what STACKIT does anyway.
        let settings: serde_json::Map<_, _> = settings.filter(|(_, it)| *it != true).collect();
        Self {
            image: format!("{machine}.{image}"),
            boot_volume: format!("{machine}.boot.{image}"),
            key_pair: format!("{machine}.{}", digest(&spec["ssh"]["publicKey"])),
            network: match settings.is_empty() {
                true => machine.to_owned(),
                false => format!("{machine}.{}", digest(&settings)),
            },
        }
    }
}

/// Whether an imported server stays in the network that it has.
pub(super) fn keeps_network(spec: &Json) -> bool {
    spec.get("importId").is_some() && !interfaces::names_network(spec)
}

impl Kept {
    pub fn name(&self, kind: &str, written: &str) -> String {
        let kept = self.names.get(&format!("{kind}/{written}"));
        kept.map_or(written, String::as_str).into()
    }

    pub(super) fn rename(&self, written: &Names) -> Names {
        Names {
            image: self.name("Image", &written.image),
            boot_volume: self.name("Volume", &written.boot_volume),
            key_pair: self.name("KeyPair", &written.key_pair),
            network: self.name("Network", &written.network),
        }
    }

    /// Annotates each child that keeps an old name with the one that the spec gives it, since a
    /// cluster that is rebuilt from the spec alone looks for that.
    pub(super) fn add_aliases(&self, children: &mut [Child], machine: &Json) {
        for child in children.iter_mut().filter(|child| child.builtin) {
            let alias = match child.id.kind.is("Server") {
                true => self.server_alias(&child.body["spec"], machine),
                false => self.written_name(&child.id).map(String::from),
            };
            if let Some(alias) = alias {
                child.body["metadata"]["annotations"][keys::ALIAS] = alias.into();
            }
        }
    }

    fn server_alias(&self, spec: &Json, machine: &Json) -> Option<String> {
        let mut written = spec.clone();
        for field in Server::INFO.fields.create_only {
            if let (fields::Form::Ref { kind, .. }, Some(name)) = (field.form, field.value(spec))
                && let Some(name) = self.written_name(&ChildId::leaf(kind, &name))
            {
                written[field.path]["name"] = name.into();
            }
        }
        if self.import_is_done && self.network_id.is_some() && keeps_network(machine) {
            written["networkId"] = Json::Null;
        }
        (written != *spec).then(|| api::server_build(&written))
    }

    fn written_name(&self, id: &ChildId) -> Option<&str> {
        let kept = self.names.iter().filter(|(_, kept)| **kept == id.name);
        let kept = kept.filter(|(written, _)| !self.taken.contains(*written));
        let mut written = kept.filter_map(|(written, _)| written.split_once('/'));
        written.find_map(|(kind, name)| id.kind.is(kind).then_some(name))
    }
}
