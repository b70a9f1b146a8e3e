//! Recognising the children that a spec only spells in another way.
//!
//! A child's name holds a digest of the spec's text. So a key with a new comment, or an image named
//! by the ID that it resolved to, would ask for another child. The one that is there stays instead.

use serde_json::{Value as Json, json};

use super::inventory::{Inventory, Live};
use super::readiness::{self, State};
use super::render::{Blueprint, ChildId, ChildKind, Kept};
use crate::api::{CreateAttempt, Resolve, StackitMachine, keys};

/// Whether the spec's image is the one that the boot disk was made from can't be told yet.
#[derive(Debug, PartialEq)]
pub enum Unresolved {
    /// Until this child has looked its name up.
    Lookup(ChildId),
    /// Until this object has an ID, or a record of what it was built from.
    Unknown(ChildId),
}

pub fn recognise(
    machine: &StackitMachine,
    blueprint: &Blueprint,
    inventory: &Inventory,
    resolve: Resolve,
) -> (Kept, Option<Unresolved>) {
    let (spec, names) = (blueprint.effective_spec(), blueprint.written_names());
    let mut search = Search {
        machine,
        inventory,
        kept: Kept::default(),
    };
    let image = &spec["image"];
    let image_spec = json!({
        "lookup": {"name": image["name"]},
        "diskFormat": image["diskFormat"],
        "source": {"url": image["url"], "sha256": image["sha256"]},
    });
    let network = &spec["network"];
    let has_own_network = network.get("id").or(network.get("ref")).is_none();
    for (kind, written, wanted, is_rendered) in [
        ("Network", &names.network, network, has_own_network),
        (
            "KeyPair",
            &names.key_pair,
            &spec["ssh"],
            spec["ssh"].get("publicKey").is_some(),
        ),
        (
            "Image",
            &names.image,
            &image_spec,
            image.get("url").is_some(),
        ),
    ] {
        let is_same = |live: &Live| {
            let built = live.built_or_spec(kind);
            built
                .differences(ChildKind::leaf(kind).create_only(), wanted, resolve)
                .is_empty()
        };
        if is_rendered {
            search.keep(kind, written, is_same);
        }
    }

    let image_object = image["ref"]["name"].as_str().map(String::from);
    let image_name = image_object
        .clone()
        .unwrap_or(search.kept.name("Image", &names.image));
    let image_id = image["id"].as_str().map(String::from);
    let image_id = image_id.or_else(|| resolve("Image", &image_name));
    let disk = search.keep("Volume", &names.boot_volume, |disk| {
        let built = disk.built_or_spec("Volume");
        is_named_for_import(spec, disk)
            || built.has("imageRef", &image_name)
            || image_id
                .as_ref()
                .is_some_and(|id| built.has("source.id", id))
    });

    let is_import = spec
        .get("importId")
        .or(spec["bootVolume"].get("importId"))
        .is_some();
    let is_open = disk.is_none() && image_id.is_none() && !is_import;
    let unresolved = match (image_object, image.get("name")) {
        (Some(name), _) if is_open && search.boot_disks().next().is_some() => {
            Some(Unresolved::Unknown(ChildId::leaf("Image", &name)))
        }
        // A disk from one of the machine's own Images has another name's image, or a URL's.
        (_, Some(_)) if is_open && search.boot_disks().any(|disk| !search.has_own_image(disk)) => {
            Some(Unresolved::Lookup(ChildId::leaf("Image", &image_name)))
        }
        _ => None,
    };
    let unrecorded = inventory
        .of("Volume")
        .find(|(id, live)| disk.is_none() && awaits_record(id, live));
    let unrecorded = unrecorded.map(|(id, _)| Unresolved::Unknown(id.clone()));
    (search.finish(&names.boot_volume), unrecorded.or(unresolved))
}

/// Whether a boot Volume is still finding out about its disk, as after an upgrade or a restore.
fn awaits_record(id: &ChildId, live: &Live) -> bool {
    let was_found = CreateAttempt::of(&live.stored.metadata).is_some_and(|it| it.found);
    live.is_boot_disk()
        && live.built().is_none()
        && (was_found || live.status("volumeId").is_some())
        && !live.is_deleted()
        && readiness::health(id, live).state != State::Stalled
}

fn is_named_for_import(spec: &Json, disk: &Live) -> bool {
    let server = spec["importId"].as_str();
    let servers = [
        disk.status("serverId"),
        disk.body["spec"]["importFromServer"].as_str(),
    ];
    match spec["bootVolume"]["importId"].as_str() {
        Some(id) => disk.status("volumeId") == Some(id),
        None => server.is_some() && servers.contains(&server),
    }
}

struct Search<'a> {
    machine: &'a StackitMachine,
    inventory: &'a Inventory,
    kept: Kept,
}

impl Search<'_> {
    /// The name of the child that stands for the one `written`, if there is one.
    fn keep(
        &mut self,
        kind: &str,
        written: &str,
        is_same: impl Fn(&Live) -> bool,
    ) -> Option<String> {
        let id = ChildId::leaf(kind, written);
        if self.inventory.children.contains_key(&id) {
            return Some(id.name);
        }
        let status = self.machine.status.as_ref();
        let earlier = status.and_then(|status| status.kept_names.get(&id.to_string()));
        let mut candidates = self
            .inventory
            .of(kind)
            .filter(|(id, live)| self.has_digest_name(id, live));
        let found = candidates.find(|(id, live)| {
            live.annotation(keys::ALIAS) == Some(written)
                || live.cloud_id(&id.kind).is_some() && is_same(live)
        });
        let name = earlier.or(found.map(|(id, _)| &id.name))?.clone();
        self.kept.names.insert(id.to_string(), name.clone());
        Some(name)
    }

    /// A template's children of the same kinds are no candidates.
    fn has_digest_name(&self, id: &ChildId, live: &Live) -> bool {
        let machine = self.machine.metadata.name.as_deref().unwrap_or_default();
        let is_digest =
            |text: &str| text.len() == 10 && text.bytes().all(|c| c.is_ascii_hexdigit());
        match id.name.strip_prefix(machine) {
            _ if id.kind.is("Volume") => live.is_boot_disk(),
            Some("") => id.kind.is("Network"),
            rest => rest
                .and_then(|it| it.strip_prefix('.'))
                .is_some_and(is_digest),
        }
    }

    fn boot_disks(&self) -> impl Iterator<Item = &Live> {
        let disks = self.inventory.of("Volume").map(|(_, live)| live);
        disks.filter(|live| live.is_boot_disk() && live.status("volumeId").is_some())
    }

    fn has_own_image(&self, disk: &Live) -> bool {
        let image = disk.body["spec"]["imageRef"]["name"].as_str();
        image.is_some_and(|name| {
            self.inventory
                .children
                .contains_key(&ChildId::leaf("Image", name))
        })
    }

    fn finish(self, written_disk: &str) -> Kept {
        let name = self.kept.name("Volume", written_disk);
        let disk = self.inventory.children.get(&ChildId::leaf("Volume", &name));
        let built = disk.filter(|_| name != written_disk).and_then(Live::built);
        let source = built.filter(|built| built.has("source.type", "image"));
        let attempt = disk.and_then(|disk| CreateAttempt::of(&disk.stored.metadata));

        let machine = self.machine.metadata.name.as_deref().unwrap_or_default();
        let server = self
            .inventory
            .children
            .get(&ChildId::leaf("Server", machine));
        let status = self.machine.status.as_ref();
        let import_is_done = status.is_some_and(|status| status.server_id.is_some())
            && server.is_none_or(|server| server.body["spec"].get("importId").is_none());
        let network = status.and_then(|status| status.built.as_ref()?.value("network.id"));
        Kept {
            image_id: source.and_then(|built| Some(built.value("source.id")?.into())),
            boot_disk_is_imported: attempt.is_some_and(|it| it.imported.is_some()),
            boot_disk_outlives_server: disk.is_some_and(Live::outlives_server),
            network_id: network.filter(|_| import_is_done).map(Into::into),
            import_is_done,
            ..self.kept
        }
    }
}
