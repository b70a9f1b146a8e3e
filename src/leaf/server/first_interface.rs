//! A server's first interface, which only a new server can exchange for another.
//!
//! It is no part of the build digest, since a server that names the NIC it has is still the same.

use super::{interfaces, order};
use crate::{
    api::{self, Built, Difference, FIRST_INTERFACE, FIRST_NIC, NetworkInterface, Server},
    leaf::reader::Reader,
    reconcile::Step,
    stackit::{Resource, wire},
};

/// Set if the server has another first NIC than the spec names. A ref without an ID may yet turn
/// out to lead to the one that it has.
pub(super) async fn misfit(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
) -> Step<Option<Difference>> {
    match wanted(reader) {
        Some(wanted) => compare(reader, server, &wanted).await,
        None => Ok(None),
    }
}

/// Like [`misfit`], for a ref that is resolved already.
pub(super) async fn compare(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
    wanted: &str,
) -> Step<Option<Difference>> {
    let actual = match actual(reader.built(), server) {
        Some(id) if id == wanted => None,
        Some(id) => is_kept(reader, server, id).await?.then_some(id),
        None if server.state() == Some("DEALLOCATED") => {
            let has_it = interfaces::is_attached(reader, server, wanted).await?;
            (!has_it).then_some("another")
        }
        None => None,
    };
    Ok(actual.map(|actual| Difference::new(FIRST_INTERFACE, format!("{wanted} first"), actual)))
}

/// A first NIC that somebody took off or deleted leaves its place free, and costs no server.
async fn is_kept(reader: &Reader<'_, Server>, server: &wire::Server, id: &str) -> Step<bool> {
    match (server.state(), &server.launched_at) {
        // One that never found a host has no NIC, and takes none.
        (Some("ERROR"), None) => Ok(reader.get::<wire::NetworkInterface>(id).await?.is_some()),
        _ => interfaces::is_attached(reader, server, id).await,
    }
}

/// How the spec's first interface differs from that of the last server that worked.
pub(super) fn edit(
    reader: &Reader<Server>,
    server: &wire::Server,
    misfit: Option<Difference>,
) -> Option<Difference> {
    let built = reader.built()?;
    if reader.is_recorded(server) && !is_superseded(built, server) {
        return misfit;
    }
    let resolve = |kind: &str, name: &str| reader.pass.cloud_id_of(kind, name);
    api::first_interface_change(built, &reader.object.spec, &resolve)
}

/// Whether the record is of a server with another first NIC, which the build label doesn't show.
pub(super) fn is_superseded(built: &Built, server: &wire::Server) -> bool {
    let both = built.value(FIRST_NIC).zip(actual(Some(built), server));
    both.is_some_and(|(recorded, actual)| recorded != actual)
}

/// Brings the record of a server that matches its spec up to date.
pub(super) fn confirm(reader: &Reader<Server>, server: &wire::Server, built: &mut Built) {
    if is_superseded(built, server) {
        let from_spec = reader.built_from_spec();
        for path in [FIRST_INTERFACE, FIRST_NIC, "networkId", "networkRef"] {
            built.set(path, from_spec.spellings(path));
        }
    }
    let id = wanted(reader).filter(|id| actual(Some(built), server) == Some(id));
    if let Some((id, target)) = id.zip(reader.object.spec.interface_refs.first()) {
        built.set(FIRST_NIC, &[id]);
        built.set(FIRST_INTERFACE, std::slice::from_ref(&target.name));
    }
}

fn wanted(reader: &Reader<Server>) -> Option<String> {
    let target = reader.object.spec.interface_refs.first()?;
    reader.known_id::<NetworkInterface>(target).ok()
}

/// The ID of the first NIC, attached or not. STACKIT's order counts only where we have no record.
fn actual<'a>(built: Option<&Built>, server: &'a wire::Server) -> Option<&'a str> {
    let noted = || order::listed(server, built?.value(FIRST_NIC)?);
    let listed = || Some(&noted().or(order::first_nic(server))?.nic_id);
    let id = order::recorded(server).first().copied().or_else(listed);
    id.map(String::as_str)
}
