//! Rules that refuse, on the machine, the edits that a child would refuse later.
//!
//! An edit is judged against `status.built`. What that doesn't cover is let through, and so is an
//! unset field that a template may fill. The composer judges those on the effective spec.

use super::cel::{BUILT, NEW, OLD, has, is_among, is_recorded, matches_built, same, unchanged};
use crate::api::fields::{Field, field};
use crate::api::schema::Node;
use crate::api::{
    DEFAULT_ARCHITECTURE, DEFAULT_BOOT_VOLUME_GB, DEFAULT_REGION, DEFAULT_SIZE_KEY,
    limits::MAX_VOLUMES, machine_fields,
};

const SMALLER: &str = "cannot shrink below the disk's size in status.built";

pub fn add(root: &mut Node) {
    // Each disk has its ID and size beside its fields.
    root.bound_built(64 + (MAX_VOLUMES + 1) * (machine_fields::DISK.len() + 2));
    place(root);
    replacement(root);
    boot_disk(root);
    data_disks(root);
}

fn place(root: &mut Node) {
    let region = or_default("region", &format!("'{DEFAULT_REGION}'"));
    let zone = or_default("availabilityZone", &format!("{region} + '-1'"));
    for (path, value) in [
        ("projectId", format!("{NEW}.projectId")),
        ("region", region),
        ("availabilityZone", zone),
    ] {
        let key = format!("'{path}'");
        root.allow_edit(
            path,
            &[
                &unchanged(path),
                &format!("!{}", is_recorded(&key)),
                &left_to_template(path),
                &is_among(&value, &key, ""),
            ],
            "cannot be changed once something is made there; make a new machine instead",
        );
    }
}

fn replacement(root: &mut Node) {
    let no_server = format!("!{}", is_recorded("'importId'"));
    let replace = "has(self.spec.updatePolicy) && self.spec.updatePolicy == 'Replace'";
    for (field, ..) in machine_fields::of_build() {
        let key = format!("'{}'", field.path);
        let as_built = match field.path {
            "configDrive" => {
                let has_user_data = "has(self.spec.userData) && self.spec.userData != '' \
                                     || has(self.spec.userDataFrom)";
                let value = format!(
                    "({} ? 'true' : 'false')",
                    or_default(field.path, has_user_data)
                );
                is_among(&value, &key, field.default)
            }
            _ => matches_built(&field, NEW, &key),
        };
        root.allow_edit(
            field.path,
            &[
                &unchanged(field.path),
                &no_server,
                replace,
                &left_to_template(field.path),
                &as_built,
                &if field.path.starts_with("image.") { is_import() } else { "false".into() },
            ],
            "can only be changed by making a new server; set updatePolicy: Replace to allow that, or undo the edit",
        );
    }
    root.allow_edit(
        "importId",
        &[
            &unchanged("importId"),
            &no_server,
            &matches_built(&field("importId").open(), NEW, "'importId'"),
        ],
        "cannot name another server than the one that the machine has; make a new machine instead",
    );
}

fn boot_disk(root: &mut Node) {
    let no_disk = format!("!{}", is_recorded("'bootVolume.importId'"));
    // Another image means another boot disk, so the old one's size and class don't bind it.
    let image = machine_fields::of_build().map(|(field, ..)| field);
    let image = image.filter(|field| field.path.starts_with("image."));
    let as_built =
        image.map(|it| format!("({})", matches_built(&it, NEW, &format!("'{}'", it.path))));
    let new_disk = format!(
        "!{} || !({})",
        same_image(),
        as_built.collect::<Vec<_>>().join(" && ")
    );
    let size = "bootVolume.size";
    let grown = format!(
        "{} && {} && self.spec.{size} >= oldSelf.spec.{size}",
        has("oldSelf.spec", size),
        has(NEW, size)
    );
    let wanted = or_default(size, &DEFAULT_BOOT_VOLUME_GB.to_string());
    let has_default_size = format!(
        "'{size}' in {BUILT} && {}",
        is_among(
            &format!("{BUILT}['{size}'][0]"),
            &format!("'bootVolume.{DEFAULT_SIZE_KEY}'"),
            ""
        )
    );
    root.allow_edit(
        size,
        &[
            &unchanged(size),
            &grown,
            &no_disk,
            &left_to_template(size),
            &format!("!({}) && ({} || {has_default_size})", has(NEW, size), is_import()),
            &at_least_built(&wanted, &format!("'{size}'")),
            &new_disk,
        ],
        &format!("{SMALLER} (unset, it is {DEFAULT_BOOT_VOLUME_GB} or what the image needed); only a change of image makes a new boot disk"),
    );
    let fixed = [
        field("bootVolume.performanceClass").open(),
        field("bootVolume.importId").open(),
        field("bootVolume.encryption.keyringId"),
        field("bootVolume.encryption.keyId"),
        field("bootVolume.encryption.keyVersion"),
        field("bootVolume.encryption.serviceAccount"),
    ];
    for field @ Field { path, .. } in &fixed {
        let as_built = matches_built(field, NEW, &format!("'{path}'"));
        root.allow_edit(
            path,
            &[
                &unchanged(path),
                &no_disk,
                &left_to_template(path),
                &as_built,
                &new_disk,
            ],
            "is fixed for the life of the disk; only a change of image makes a new boot disk",
        );
    }
    let keeps_import = ["importId", "bootVolume.importId"]
        .map(|path| format!("{} && {}", has(NEW, path), unchanged(path)));
    root.allow_edit(
        "image",
        &[
            &same_image(),
            &no_disk,
            &format!("!({})", keeps_import.join(" || ")),
            "!has(self.spec.image) || !has(oldSelf.spec.image)",
            &format!("{} && {}", has(NEW, "image.sha256"), unchanged("image.sha256")),
        ],
        "has no effect on an imported boot disk; to get a new one, remove importId in the same edit",
    );
}

fn data_disks(root: &mut Node) {
    // Spares every other write, such as one to the status, the searches below.
    let untouched = "!has(self.spec.volumes) || has(oldSelf.spec.volumes) && self.spec.volumes == oldSelf.spec.volumes";
    let key = |path: &str| format!("('volumes.' + n.name + '.{path}')");
    let mut each_entry = |path: &str, as_before: String, as_built: String, message: &str| {
        let rule = format!(
            "self.spec.volumes.all(n, !{} || {as_built} || has(oldSelf.spec.volumes) \
             && oldSelf.spec.volumes.exists(o, o.name == n.name && {as_before}))",
            is_recorded(&key("importId")),
        );
        root.allow_edit(&format!("volumes[].{path}"), &[untouched, &rule], message);
    };
    each_entry(
        "size",
        "has(o.size) && n.size >= o.size".into(),
        format!("!has(n.size) || {}", at_least_built("n.size", &key("size"))),
        &format!("{SMALLER}; add a smaller disk of another name, and copy the data"),
    );
    let import = field("importId").open();
    for field @ Field { path, .. } in machine_fields::DISK.iter().chain([&import]) {
        each_entry(
            path,
            same("n", "o", path),
            matches_built(field, "n", &key(path)),
            "is fixed for the life of the disk; add an entry of another name instead",
        );
    }
}

/// CEL: the edit leaves `image` alone, or only spells its default architecture out.
fn same_image() -> String {
    let path = "image.architecture";
    let [new, old] = [NEW, OLD].map(|spec| {
        format!(
            "({} ? {spec}.{path} : '{DEFAULT_ARCHITECTURE}')",
            has(spec, path)
        )
    });
    let paths = machine_fields::of_build().map(|(field, ..)| field.path);
    let others = paths.filter(|it| it.starts_with("image.") && *it != path);
    let others = Vec::from_iter(others.map(unchanged)).join(" && ");
    format!("({others} && {new} == {old})")
}

/// CEL: the edited spec imports its boot disk.
fn is_import() -> String {
    format!(
        "{} || {}",
        has(NEW, "importId"),
        has(NEW, "bootVolume.importId")
    )
}

/// CEL: the edited field, or else the CEL `default`.
fn or_default(path: &str, default: &str) -> String {
    format!("({} ? {NEW}.{path} : {default})", has(NEW, path))
}

/// CEL: after the edit, a template may fill the field.
fn left_to_template(path: &str) -> String {
    format!("has({NEW}.template) && !({})", has(NEW, path))
}

/// CEL: the disk is not known to be larger than `size`.
fn at_least_built(size: &str, key: &str) -> String {
    format!("!({key} in {BUILT}) || {size} >= int({BUILT}[{key}][0])")
}
