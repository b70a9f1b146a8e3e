//! Each resource as it was last seen, so that it can be judged once it is gone.

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::{Value, json};

use super::decoded;
use super::estate::{Estate, Resource, prefix_length};
use super::model::{Boot, Build, Kind, Network, Place, Thing};
use crate::harness::{Collection, Json, SECRET_MARK};
use crate::sim::{Change, Event, Sim};

/// The public images that users boot from.
pub const IMAGES: [&str; 2] = ["Ubuntu 24.04", "Debian 12"];

/// By ID, with the time of the first sighting.
#[derive(Default)]
pub(super) struct Sightings(BTreeMap<String, (Instant, Resource)>);

impl Sightings {
    pub fn take(&mut self, estate: &Estate) {
        for resource in &estate.resources {
            let first = self.0.get(resource.id()).map(|(first, _)| *first);
            let sighting = (first.unwrap_or_else(Instant::now), resource.clone());
            self.0.insert(resource.id().into(), sighting);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &(Instant, Resource)> {
        self.0.values()
    }

    fn document(&self, id: &str) -> Option<&Value> {
        self.0.get(id).map(|(_, resource)| &resource.document)
    }
}

/// Describes resources for the model, from the cloud's own records.
pub(super) struct Records<'a> {
    pub sim: &'a Sim,
    pub history: &'a [Event],
    pub sightings: &'a Sightings,
}

impl Records<'_> {
    pub fn thing(&self, collection: Collection, id: &str, name: &str) -> Thing {
        let kind = match collection {
            Collection::Server => Kind::Server(self.build(id)),
            Collection::Volume if name.contains(".boot.") => Kind::BootDisk(self.boot(id)),
            Collection::Volume => Kind::DataDisk,
            Collection::PublicIp => Kind::Address,
            Collection::Nic => {
                Kind::Interface(self.sightings.document(id).map(|it| self.place(it)))
            }
            _ => Kind::Other,
        };
        Thing {
            id: id.into(),
            name: name.into(),
            born: self.birth(id).map_or_else(Instant::now, |event| event.at),
            by_hand: self.is_by_hand(id),
            kind,
        }
    }

    fn build(&self, id: &str) -> Option<Build> {
        let server = self.sightings.document(id)?;
        let user_data = decoded(server.text("/userData"));
        Some(Build {
            boot: self.boot(server.text("/bootVolume/id"))?,
            first: self.place(&server["nics"][0]),
            user_data: json!(user_data.contains(SECRET_MARK).then_some(user_data)),
            has_key: !server.text("/keypairName").is_empty(),
        })
    }

    fn boot(&self, id: &str) -> Option<Boot> {
        let source = self.sightings.document(id)?.text("/source/id");
        let is_source = |name: &&str| self.sim.public_image(name) == source;
        Some(Boot {
            id: id.into(),
            by_hand: self.is_by_hand(id),
            image: IMAGES.into_iter().find(is_source),
        })
    }

    fn place(&self, nic: &Value) -> Place {
        Place {
            network: self.network(nic.text("/networkId")),
            address: nic["ipv4"].clone(),
        }
    }

    fn network(&self, id: &str) -> Network {
        let mut creates = self.sim.calls("create_network").into_iter();
        let create = creates.find(|call| call.id.as_deref() == Some(id));
        let document = self.sightings.document(id);
        Network {
            id: id.into(),
            by_hand: self.is_by_hand(id),
            prefix_length: document.map_or(Value::Null, prefix_length),
            is_default: create.is_some_and(|call| call.body["ipv4"]["prefixLength"].is_null()),
        }
    }

    fn is_by_hand(&self, id: &str) -> bool {
        self.birth(id).is_some_and(|event| event.account.is_none())
    }

    /// The last, since a key pair's ID is its name.
    fn birth(&self, id: &str) -> Option<&Event> {
        let mut events = self.history.iter();
        events.rfind(|event| event.change == Change::Created && event.id == id)
    }
}
