//! Which volumes go when their server does: a boot volume that came with it, and no other.

use super::replacement::is_outdated;
use crate::{
    api::{Server, ServerSpec, Volume},
    leaf::{change::Change, identity::Identity, reader::Reader},
    reconcile::Step,
    stackit::{Request, wire},
};

/// The next attachment to correct before the server is deleted. An imported server can come with
/// any settings, and the spec's may have been edited.
pub(super) async fn next_correction(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
) -> Step<Option<Change>> {
    for attachment in attachments(reader, server).await? {
        let (id, would_go) = (&attachment.volume_id, attachment.delete_on_termination);
        let goes = server.boot_volume_id() == Some(id)
            && boot_volume_goes(reader, server).unwrap_or(would_go)
            && !belongs_to_a_volume(reader, id).await?;
        if goes != would_go {
            let verb = if goes { "delete" } else { "keep" };
            let request = Request::set_delete_on_termination(&server.id, id, goes);
            let summary = format!("{verb} volume {id} when the server goes");
            return Ok(Some(Change::new(request, summary)));
        }
    }
    Ok(None)
}

pub(super) fn in_spec(spec: &ServerSpec) -> Option<bool> {
    spec.boot_volume.as_ref()?.delete_on_termination
}

/// Whether the boot volume should be deleted with the server. `None` keeps the current setting.
fn boot_volume_goes(reader: &Reader<Server>, server: &wire::Server) -> Option<bool> {
    let spec = &reader.object.spec;
    match (in_spec(spec), &spec.boot_volume_ref) {
        (Some(false), _) => Some(false),
        // The spec describes the boot volume of the next server, not of this one.
        _ if is_outdated(reader, server) && !reader.is_import() => None,
        (_, Some(_)) => Some(false),
        // A disk that this object didn't make keeps the setting that it has.
        (None, None) if reader.is_import() || reader.attempt().is_none_or(|it| it.found) => None,
        _ => Some(true),
    }
}

/// Whether a Volume has the disk or retained it. That Volume's policy decides, then.
async fn belongs_to_a_volume(reader: &Reader<'_, Server>, id: &str) -> Step<bool> {
    let holders = reader.objects_with_id::<Volume>(id);
    let disk = reader.get_fresh::<wire::Volume>(id).await?;
    let is_labelled = disk.is_some_and(|disk| Identity::from_labels(&disk.labels).is_some());
    Ok(is_labelled || !holders.is_empty())
}

/// The server itself tells of its boot volume, which saves a call where it has no other.
async fn attachments(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
) -> Step<Vec<wire::Attachment>> {
    let boot_id = server.boot_volume_id();
    if server.volumes.iter().any(|id| Some(id.as_str()) != boot_id) {
        return reader.attachments(&server.id).await;
    }
    let boot = boot_id.zip(server.boot_volume.as_ref());
    let attachment = boot.map(|(id, boot)| wire::Attachment {
        volume_id: id.into(),
        delete_on_termination: boot.delete_on_termination.unwrap_or(false),
    });
    Ok(Vec::from_iter(attachment))
}
