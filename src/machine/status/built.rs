//! What a machine was built from, gathered from its children for admission to read.

use crate::api::{
    ARCHITECTURE_KEY, Built, DEFAULT_SIZE_KEY, FIRST_INTERFACE, ServerStatus, UNKNOWN,
    VolumeStatus, fields, machine_fields,
};
use crate::compose::{ChildKind, Inventory, Live};
use crate::machine::leaves::{self, LeafObject, is_in_place};
use crate::machine::render::Names;

/// `None` until something is made.
pub fn gather(machine: &str, inventory: &Inventory) -> Option<Built> {
    let mut built = Built::default();
    let children = inventory.children.iter();
    let placed = children.filter(|(id, live)| is_in_place(id, live));
    for record in placed.filter_map(|(_, live)| leaves::built(live)) {
        for path in machine_fields::PLACE {
            if let Some(place) = record.value(path) {
                built.add(path, place);
            }
        }
    }

    let server = inventory.get("Server", machine);
    let server_id = server.and_then(|live| live.status::<ServerStatus>().server_id);
    let server = server_id.zip(server.and_then(leaves::built));
    let boot_disk = server
        .as_ref()
        .and_then(|(_, it)| it.value("bootVolumeRef"));
    for (id, live) in inventory.of("Volume") {
        match live.disk_role() {
            Some("boot") if boot_disk.is_none_or(|name| name == id.name) => {
                add_disk(&mut built, "bootVolume", live);
            }
            None | Some("boot") => {}
            Some(entry) => add_disk(&mut built, &entry.replacen('/', ".", 1), live),
        }
    }
    if let Some((id, server)) = server {
        built.add("importId", id);
        // Going back from a failed replacement names the server that was imported again.
        let disk = inventory.get("Volume", server.value("bootVolumeRef").unwrap_or_default());
        if let Some(id) = disk.and_then(Live::imports_from_server) {
            built.add("importId", id);
        }
        add_server(&mut built, machine, &server, inventory);
    }
    Some(built).filter(|built| !built.is_empty())
}

fn add_disk(built: &mut Built, prefix: &str, live: &Live) {
    let status: VolumeStatus = live.status();
    let Some((id, disk)) = status.volume_id.zip(status.record.built) else {
        return;
    };
    built.add(&format!("{prefix}.importId"), id);
    if let Some(size) = status.size {
        built.add(&format!("{prefix}.size"), size.to_string());
    }
    if prefix == "bootVolume" {
        built.set(
            format!("{prefix}.{DEFAULT_SIZE_KEY}"),
            disk.spellings(DEFAULT_SIZE_KEY),
        );
    }
    for fields::Field { path, .. } in machine_fields::DISK {
        built.set(format!("{prefix}.{path}"), disk.spellings(path));
    }
    add_if_unreported(built, &format!("{prefix}.performanceClass"));
}

/// It follows the refs that the server was built with, so during a replacement it is the old one.
fn add_server(built: &mut Built, machine: &str, server: &Built, inventory: &Inventory) {
    let child = |kind, from: Option<&Built>, path| {
        let name = from?.value(path)?;
        let live = inventory.get(kind, name);
        let is_own = name.split('.').next() == Some(machine);
        // A child of the machine may have been pruned after a respelling, and its record with it.
        live.and_then(leaves::built)
            .or_else(|| is_own.then(|| unknown(kind)))
    };
    let disk = child("Volume", Some(server), "bootVolumeRef");
    let image = child("Image", disk.as_ref(), "imageRef");
    let key_pair = child("KeyPair", Some(server), "keypairRef");
    let network = child("Network", Some(server), "networkRef");
    let interface = child("NetworkInterface", Some(server), FIRST_INTERFACE)
        .unwrap_or_else(|| unknown("NetworkInterface"));
    for (field, kind, path) in machine_fields::of_build() {
        let source = match kind {
            "Volume" => disk.as_ref(),
            "Image" => image.as_ref(),
            "KeyPair" => key_pair.as_ref(),
            "Network" => network.as_ref(),
            "NetworkInterface" => Some(&interface),
            _ => Some(server),
        };
        built.set(field.path, source.map_or(&[], |it| it.spellings(path)));
    }

    if let Some(registered) = image.as_ref().and_then(|it| it.value(ARCHITECTURE_KEY)) {
        built.add("image.architecture", registered);
    }

    // Only the operator can tell where a name leads.
    if image.is_none() {
        built.add("image.name", UNKNOWN);
        built.add("image.architecture", UNKNOWN);
    }
    add_if_unreported(built, "image.id");
    add_if_unreported(built, "network.id");
    built.add("image.ref", UNKNOWN);
    if let Some(own) = server.value("networkRef").filter(|_| network.is_some()) {
        built.set("network.ref", &[own.into(), String::new()]);
    }
    let generated = Names::new(machine, &serde_json::Value::Null).key_pair;
    if key_pair.is_some() && server.has("keypairRef", &generated) {
        built.add("ssh.generate", "true");
    }
}

/// For a value that every resource has, but that STACKIT may not show yet, as the network of a
/// server that is being created.
fn add_if_unreported(built: &mut Built, path: &str) {
    if built.value(path).is_none() {
        built.set(path, &[String::new(), UNKNOWN.into()]);
    }
}

fn unknown(kind: &str) -> Built {
    let mut built = Built::default();
    for field in ChildKind::leaf(kind).create_only() {
        built.set(field.path, &[field.default.into(), UNKNOWN.into()]);
    }
    built
}
