//! A cloud resource, and whether it is the one that a spec describes.

use std::time::Instant;

use serde_json::Value;

use crate::harness::Json;

/// A machine type that can't be ordered.
pub const NO_SUCH_TYPE: &str = "g2i.3";

pub struct Thing {
    pub id: String,
    /// The name of its object, such as `web.data`.
    pub name: String,
    pub born: Instant,
    pub by_hand: bool,
    pub kind: Kind,
}

/// `None` is for a resource that came and went before anyone had a look at it.
pub enum Kind {
    Server(Option<Build>),
    BootDisk(Option<Boot>),
    DataDisk,
    Address,
    Interface(Option<Place>),
    Other,
}

/// What only a new server can change.
pub struct Build {
    pub boot: Boot,
    pub first: Place,
    /// Null unless it came from the field `userData`.
    pub user_data: Value,
    pub has_key: bool,
}

pub struct Boot {
    pub id: String,
    pub by_hand: bool,
    /// `None` for an image from a URL.
    pub image: Option<&'static str>,
}

/// What only a new interface can change.
pub struct Place {
    pub network: Network,
    pub address: Value,
}

pub struct Network {
    pub id: String,
    pub by_hand: bool,
    pub prefix_length: Value,
    /// STACKIT chose the prefix.
    pub is_default: bool,
}

impl Thing {
    pub fn machine(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// The entry of `volumes` that has this disk's name.
    pub(super) fn namesake<'a>(&self, spec: &'a Value) -> Option<&'a Value> {
        let (_, name) = self.name.split_once('.')?;
        spec.items("/volumes").iter().find(|it| it["name"] == name)
    }

    /// The same, unless it names another disk by ID.
    pub(super) fn entry<'a>(&self, spec: &'a Value) -> Option<&'a Value> {
        let is_this = |entry: &&Value| entry.get("importId").is_none_or(|id| *id == self.id);
        self.namesake(spec).filter(is_this)
    }

    /// What a spec says about this interface, if it still lists it.
    pub(super) fn settings<'a>(&self, spec: &'a Value) -> Option<&'a Value> {
        match entry_of(&self.name) {
            Some(entry) => spec
                .items("/interfaces")
                .iter()
                .find(|it| it["name"] == entry),
            None => Some(&spec["network"]),
        }
    }

    pub(super) fn is_part_of(&self, spec: &Value) -> bool {
        match &self.kind {
            Kind::BootDisk(boot) => boot.as_ref().is_some_and(|boot| boot.fits(spec)),
            Kind::DataDisk => self.entry(spec).is_some(),
            Kind::Address => spec["publicIp"] == true,
            Kind::Interface(place) => (place.as_ref().zip(self.settings(spec)))
                .is_some_and(|(place, settings)| place.fits(spec, settings)),
            Kind::Server(_) | Kind::Other => true,
        }
    }
}

impl Build {
    pub(super) fn fits(&self, spec: &Value) -> bool {
        self.boot.fits(spec)
            && self.first.fits(spec, &spec["network"])
            && self.user_data == spec["userData"]
            && self.has_key != spec["ssh"].is_null()
    }
}

impl Boot {
    fn fits(&self, spec: &Value) -> bool {
        match spec["bootVolume"]["importId"].as_str() {
            Some(id) => id == self.id,
            None if spec["image"].is_null() => self.by_hand,
            None if self.by_hand && imported_server(spec).is_some() => true,
            None => self.image == spec["image"]["name"].as_str(),
        }
    }
}

impl Place {
    /// `settings` are the spec's `network`, or one of its `interfaces`.
    fn fits(&self, spec: &Value, settings: &Value) -> bool {
        let is_there = match settings["network"]["id"].as_str() {
            Some(id) => id == self.network.id,
            None => self.network.fits(spec),
        };
        is_there
            && settings
                .get("ipv4Address")
                .is_none_or(|it| *it == self.address)
    }
}

impl Network {
    pub(super) fn fits(&self, spec: &Value) -> bool {
        let network = &spec["network"];
        match (network["id"].as_str(), &network["ipv4"]["prefixLength"]) {
            (Some(id), _) => id == self.id,
            // A machine that imports by an override still gets a network of its own by default.
            (None, Value::Null) if self.by_hand => spec["importId"].is_string(),
            (None, Value::Null) => self.is_default,
            (None, length) => !self.by_hand && *length == self.prefix_length,
        }
    }
}

/// The entry of `interfaces` that an interface is named after, as in `web.lan.0123456789`. The first
/// interface has none.
pub fn entry_of(interface: &str) -> Option<&str> {
    let (_, rest) = interface.split_once('.')?;
    Some(rest.split_once('.')?.0)
}

pub fn has_own_group(spec: &Value) -> bool {
    spec["firewall"].is_array() || spec["egress"].is_array()
}

/// The group at the other end of a firewall's rule.
pub fn named_group(rule: &Value) -> Option<&str> {
    rule["fromGroup"].as_str().or(rule["toGroup"].as_str())
}

/// The ID of the server that a spec takes over, by either route.
pub fn imported_server(spec: &Value) -> Option<&str> {
    let by_override = spec.pointer("/overrides/0/patch/0/value");
    spec.get("importId").or(by_override)?.as_str()
}

/// The IDs of all that a spec takes over by name.
pub fn imports(spec: &Value) -> impl Iterator<Item = &str> {
    let disks = spec.items("/volumes").iter().chain([&spec["bootVolume"]]);
    let disks = disks.filter_map(|disk| disk["importId"].as_str());
    disks.chain(imported_server(spec))
}
