//! Recognising the children that a spec only spells in another way.
//!
//! A child's name holds a digest of the spec's text. So a key with a new comment, or an image named
//! by the ID that it resolved to, would ask for another child. The one that is there stays instead.

use kube::ResourceExt;
use serde_json::json;

use super::{import, interfaces};
use crate::api::{
    ARCHITECTURE_KEY, Built, DEFAULT_ARCHITECTURE, DEFAULT_SIZE_KEY, Kind, Resolve, StackitMachine,
    StackitMachineSpec, VolumeSpec, VolumeStatus, is_digest, keys,
};
use crate::compose::readiness::{self, State};
use crate::compose::{ChildId, Inventory, Live};
use crate::machine::leaves::{self, LeafObject};
use crate::machine::render::{Blueprint, Kept};

/// Whether the spec's image is the one that the boot disk was made from can't be told yet.
#[derive(Debug, PartialEq)]
pub enum Unresolved {
    /// Until this child has looked its name up.
    Lookup(ChildId),
    /// Until this object has an ID, or a record of what it was built from.
    Unknown(ChildId),
}

/// Tells the blueprint what to keep.
pub fn keep_names(
    machine: &StackitMachine,
    blueprint: &mut Blueprint,
    inventory: &Inventory,
    resolve: Resolve,
) -> Option<Unresolved> {
    let (spec, names) = (blueprint.spec(), blueprint.written_names());
    let mut search = Search {
        machine,
        inventory,
        kept: Kept::default(),
    };
    let (image, network) = (
        spec.image.clone().unwrap_or_default(),
        spec.network.clone().unwrap_or_default(),
    );
    let key = spec.ssh.as_ref().and_then(|ssh| ssh.public_key.as_ref());
    let file = image.url.as_ref().map(|url| {
        json!({"diskFormat": image.disk_format, "source": {"url": url, "sha256": image.sha256}})
    });
    let lookup = image
        .name
        .as_ref()
        .map(|name| json!({"lookup": {"name": name, "architecture": image.architecture}}));
    let is_own = network.id.is_none() && network.r#ref.is_none();
    for (kind, written, wanted) in [
        ("Network", &names.network, is_own.then(|| json!(network))),
        (
            "KeyPair",
            &names.key_pair,
            key.map(|key| json!({ "publicKey": key })),
        ),
        ("Image", &names.image, file.or(lookup)),
    ] {
        let Some(wanted) = wanted else { continue };
        search.keep(kind, written, |id, live| {
            let built = leaves::built_or_spec(id, live);
            built
                .differences(id.kind.create_only(), &wanted, resolve)
                .is_empty()
                && (kind != "Image" || live.is_lookup() || has_architecture(spec, &built))
        });
    }

    let image_object = image.r#ref.as_ref().map(|it| it.name.clone());
    let image_name = image_object.unwrap_or(search.kept.name("Image", &names.image));
    let image_id = image.id.or_else(|| resolve("Image", &image_name));
    let server = server_import(&machine.name_any(), spec);
    let disk = search.keep("Volume", &names.boot_volume, |id, disk| {
        let built = leaves::built_or_spec(id, disk);
        is_named_for_import(server.as_ref(), spec, disk)
            || is_being_taken_over(machine, inventory, id)
            || built.has("imageRef", &image_name)
            || image_id
                .as_ref()
                .is_some_and(|id| built.has("source.id", id))
    });

    let is_open = image_id.is_none() && server.is_none() && boot_import(spec).is_none();
    let image_child = ChildId::leaf("Image", &image_name);
    let unresolved = if disk.is_some() {
        None
    } else if let Some((id, _)) = inventory
        .of("Volume")
        .find(|(id, it)| awaits_record(id, it))
    {
        Some(Unresolved::Unknown(id.clone()))
    } else if is_open && image.r#ref.is_some() {
        search
            .boot_disks()
            .next()
            .map(|_| Unresolved::Unknown(image_child))
    } else {
        // A disk from one of the machine's own Images has another name's image, or a URL's.
        let may_be_same = search.boot_disks().any(|disk| !search.has_own_image(disk));
        (is_open && image.name.is_some() && may_be_same).then_some(Unresolved::Lookup(image_child))
    };
    let mut kept = search.finish(spec, &names.boot_volume);
    interfaces::keep_names(
        machine,
        blueprint.interfaces(),
        inventory,
        resolve,
        &mut kept,
    );
    blueprint.kept = kept;
    unresolved
}

/// Whether a file was registered with the spec's architecture. A boot disk keeps the one that its
/// image had, so another takes a new Image, although an Image alone changes it in place.
fn has_architecture(spec: &StackitMachineSpec, image: &Built) -> bool {
    let is_overridden = || {
        let mut overrides = spec.overrides.iter().filter(|it| it.kind == "Image");
        overrides.any(|it| json!(it.patch).to_string().contains("architecture"))
    };
    let registered = image
        .value(ARCHITECTURE_KEY)
        .unwrap_or(DEFAULT_ARCHITECTURE);
    match spec.image.as_ref().and_then(|it| it.architecture) {
        Some(wanted) => json!(wanted) == registered,
        None => registered == DEFAULT_ARCHITECTURE || is_overridden(),
    }
}

/// The server that the machine takes over, which an override may name too.
pub(super) fn server_import(machine: &str, spec: &StackitMachineSpec) -> Option<String> {
    let overrides = (spec.overrides.iter())
        .filter(|it| it.kind == "Server" && it.name.as_ref().is_none_or(|name| name == machine));
    let mut operations = overrides.flat_map(|it| &it.patch).rev();
    let overridden = operations.find(|operation| operation.path() == "/spec/importId");
    match overridden {
        Some(operation) => json!(operation)["value"].as_str().map(Into::into),
        None => spec.import_id.clone(),
    }
}

fn boot_import(spec: &StackitMachineSpec) -> Option<&String> {
    spec.boot_volume.as_ref()?.import_id.as_ref()
}

/// Whether a boot Volume is still finding out about its disk, as after an upgrade or a restore.
fn awaits_record(id: &ChildId, live: &Live) -> bool {
    let was_found = leaves::attempt(live).is_some_and(|it| it.found);
    live.is_boot_disk()
        && leaves::built(live).is_none()
        && (was_found || live.cloud_id(&id.kind).is_some())
        && !live.is_deleted()
        && readiness::health(id, live).state != State::Stalled
}

fn has_written_size(disk: &Live) -> bool {
    let status: VolumeStatus = disk.status();
    let sizes = status.size.zip(status.record.built);
    let is_default = sizes.is_some_and(|(size, it)| it.has(DEFAULT_SIZE_KEY, &size.to_string()));
    status.volume_id.is_some() && disk.body["spec"].get("size").is_some() && !is_default
}

fn is_named_for_import(server: Option<&String>, spec: &StackitMachineSpec, disk: &Live) -> bool {
    let VolumeStatus {
        volume_id,
        server_id,
        ..
    } = disk.status();
    match boot_import(spec) {
        Some(id) => volume_id.as_ref() == Some(id),
        None => server
            .is_some_and(|id| [server_id, disk.imports_from_server()].contains(&Some(id.clone()))),
    }
}

fn is_being_taken_over(machine: &StackitMachine, inventory: &Inventory, disk: &ChildId) -> bool {
    let is_under_way = machine.status().is_some_and(|it| it.take_over.is_some());
    is_under_way && import::boot_disk(machine, inventory).as_ref() == Some(disk)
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
        is_same: impl Fn(&ChildId, &Live) -> bool,
    ) -> Option<String> {
        let id = ChildId::leaf(kind, written);
        let status = self.machine.status.as_ref();
        // A child that has left its resource to the next one is about to be there again.
        if self.inventory.children.contains_key(&id) || leaves::is_released(self.machine, &id) {
            return Some(id.name);
        }
        let earlier = status.and_then(|status| status.kept_names.get(&id.to_string()));
        let mut candidates = self
            .inventory
            .of(kind)
            .filter(|(id, live)| self.has_digest_name(id, live));
        let found = candidates.find(|(id, live)| {
            live.annotation(keys::ALIAS) == Some(written)
                || (live.cloud_id(&id.kind).is_some() || live.is_boot_disk() && live.is_import())
                    && is_same(id, live)
        });
        let name = earlier.or(found.map(|(id, _)| &id.name))?.clone();
        self.kept.names.insert(id.to_string(), name.clone());
        Some(name)
    }

    /// A template's children of the same kinds are no candidates.
    fn has_digest_name(&self, id: &ChildId, live: &Live) -> bool {
        let machine = self.machine.metadata.name.as_deref().unwrap_or_default();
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
        disks
            .filter(|live| live.is_boot_disk() && live.status::<VolumeStatus>().volume_id.is_some())
    }

    fn has_own_image(&self, disk: &Live) -> bool {
        let image = disk.spec::<VolumeSpec>().and_then(|spec| spec.image_ref);
        image.is_some_and(|image| self.inventory.get("Image", &image.name).is_some())
    }

    fn finish(self, spec: &StackitMachineSpec, written_disk: &str) -> Kept {
        let name = self.kept.name("Volume", written_disk);
        let disk = self.inventory.get("Volume", &name);
        let built = disk
            .filter(|_| name != written_disk)
            .and_then(leaves::built);
        let source = built.filter(|built| built.has("source.type", "image"));
        let attempt = disk.and_then(leaves::attempt);

        let machine = self.machine.metadata.name.as_deref().unwrap_or_default();
        let server = self.inventory.get("Server", machine);
        let status = self.machine.status.as_ref();
        let network = status.and_then(|status| status.built.as_ref()?.value("network.id"));
        // Without its `importId`, a Server must name a network.
        let has_network = network.is_some() || spec.network.is_some() || spec.import_id.is_none();
        let has_had_server = status.is_some_and(|status| status.server_id.is_some());
        let import_is_done =
            has_had_server && server.is_none_or(|server| !server.is_import()) && has_network;
        Kept {
            image_id: source.and_then(|built| Some(built.value("source.id")?.into())),
            boot_disk_is_imported: attempt.is_some_and(|it| it.imported.is_some()),
            boot_disk_outlives_server: disk
                .is_some_and(|it| it.status::<VolumeStatus>().outlives_server),
            boot_disk_has_written_size: disk.is_some_and(has_written_size),
            network_id: network.map(Into::into),
            owns_server: has_had_server && status.is_some_and(|it| it.take_over.is_none()),
            import_is_done,
            ..self.kept
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_override_names_the_machines_server_unless_it_is_for_another() {
        for (target, expected) in [
            ("", Some("x")),
            ("name: web,", Some("x")),
            ("name: web.b,", None),
        ] {
            let patch = "[{op: add, path: /spec/importId, value: x}]";
            let spec =
                format!("{{projectId: p, overrides: [{{kind: Server, {target} patch: {patch}}}]}}");
            let found = server_import("web", &serde_saphyr::from_str(&spec).unwrap());
            assert_eq!(found.as_deref(), expected, "{target}");
        }
    }
}
