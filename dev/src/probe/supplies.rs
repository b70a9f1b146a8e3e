//! The zone, image and machine type that the experiments use, chosen by reading alone.

use std::fmt;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{
    Args,
    api::{Api, text},
};

/// In GB. An image may state no minimum, and still need a few.
const SMALLEST_BOOT_DISK: u64 = 10;

pub struct Supplies {
    pub zone: String,
    pub machine_type: String,
    /// Every machine type in the catalogue.
    pub listed_types: Vec<String>,
    image: Value,
    boot_size: u64,
}

impl Supplies {
    pub async fn choose(api: &Api, args: &Args) -> Result<Self> {
        let zones = api.zones().await?;
        let first = zones.iter().filter_map(Value::as_str).min();
        let zone = args.availability_zone.as_deref().or(first);

        let images = api.list("images").await?.into_iter();
        let builds = images.filter(|image| {
            let is_x86 = matches!(text(&image["config"]["architecture"]), "" | "x86");
            image["name"] == args.image && image["scope"] == "public" && is_x86
        });
        let image = builds.max_by_key(|image| text(&image["createdAt"]).to_owned());
        let image = image.context("no public x86 image has that name; give another --image")?;

        let types = api.list("machine-types").await?;
        let fitting = (types.iter()).filter(|it| it["ram"].as_u64() >= image["minRam"].as_u64());
        let smallest = fitting.min_by_key(|it| (it["vcpus"].as_u64(), it["ram"].as_u64()));
        let smallest = smallest.map(|it| text(&it["name"]));
        let machine_type = args.machine_type.as_deref().or(smallest);
        let least = image["minDiskSize"].as_u64().unwrap_or_default();

        Ok(Self {
            zone: (zone.context("STACKIT lists no zone; give --availability-zone")?).into(),
            machine_type: (machine_type.context("no type fits; give --machine-type")?).into(),
            listed_types: types.iter().map(|it| text(&it["name"]).into()).collect(),
            boot_size: least.max(SMALLEST_BOOT_DISK),
            image,
        })
    }

    /// The create of an empty 1 GB volume.
    pub fn volume(&self) -> Value {
        json!({"availabilityZone": self.zone, "size": 1})
    }

    /// The create of a server whose boot disk goes with it. It has no key, so nobody can log in.
    pub fn server(&self, network: &str, group: &str) -> Value {
        let source = json!({"type": "image", "id": self.image["id"]});
        json!({
            "machineType": self.machine_type, "availabilityZone": self.zone,
            "networking": {"networkId": network}, "securityGroups": [group],
            "bootVolume": {"source": source, "size": self.boot_size, "deleteOnTermination": true},
        })
    }
}

impl fmt::Display for Supplies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (zone, machine_type) = (&self.zone, &self.machine_type);
        let (image, size) = (text(&self.image["name"]), self.boot_size);
        write!(
            f,
            "The zone is {zone}. A server is a {machine_type} with {image} on a {size} GB boot disk."
        )
    }
}
