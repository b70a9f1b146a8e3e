//! What follows for the built-in children from where the server and its boot disk come from.
//!
//! It runs after the overrides, since one of those may be what names the server.

use serde_json::Value as Json;

use super::Kept;
use crate::api::DEFAULT_BOOT_VOLUME_GB;
use crate::compose::Child;
use crate::machine::leaves::LeafObject;

/// `boot_volume` is that field of the spec without our own defaults.
pub fn link(children: &mut Vec<Child>, kept: &Kept, boot_volume: &Json) {
    let is_server = |child: &Child| child.builtin && child.id.kind.is("Server");
    let server = children.iter().find(|child| is_server(child));
    let server_id = server.and_then(|server| server.body["spec"].get("importId").cloned());

    let mut needless_image = None;
    for child in children.iter_mut().filter(|child| child.builtin) {
        let (is_server, is_boot_disk) = (is_server(child), child.is_boot_disk());
        let Json::Object(spec) = &mut child.body["spec"] else {
            continue;
        };
        if is_server && kept.import_is_done {
            spec.remove("importId");
        }
        let is_named = spec.contains_key("importId") || spec.contains_key("existingId");
        if let Some(id) = &server_id
            && (is_boot_disk || child.id.kind.is("PublicIp"))
            && !is_named
        {
            spec.insert("importFromServer".into(), id.clone());
        }
        let is_import = spec.contains_key("importId") || server_id.is_some();
        if is_boot_disk && (is_import || kept.boot_disk_is_imported) {
            spec.remove("source");
            needless_image = spec.remove("imageRef");
        }
        // The Volume can read what its image needs. An override may have replaced our default.
        let is_from_image = spec.contains_key("imageRef")
            || spec.get("source").is_some_and(|it| it["type"] == "image");
        let is_default = spec
            .get("size")
            .is_some_and(|it| *it == DEFAULT_BOOT_VOLUME_GB);
        let follows_image = is_from_image && is_default && !kept.boot_disk_has_written_size;
        if is_boot_disk && (is_import || follows_image) && boot_volume.get("size").is_none() {
            spec.remove("size");
        }
        let has_no_policy = boot_volume.get("deletionPolicy").is_none();
        if is_boot_disk && kept.boot_disk_outlives_server && has_no_policy {
            spec.insert("deletionPolicy".into(), "Retain".into());
        }
    }
    // The disk's Image goes if it only looks a name up. One that is copied from a URL stays: it is
    // a resource that the spec asks for.
    let image_name = needless_image.as_ref().map(|it| &it["name"]);
    children.retain(|child| {
        let is_named = image_name.is_some_and(|name| *name == child.id.name);
        !(is_named && child.builtin && child.body["spec"].get("lookup").is_some())
    });
}
