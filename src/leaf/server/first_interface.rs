//! A server's first interface, which only a new server can exchange for another.
//!
//! It is no part of the build digest, since a server that names the NIC it has is still the same.

use super::{interfaces, order};
use crate::{
    api::{
        self, Built, Difference, FIRST_INTERFACE, FIRST_NIC, LeafKind, Network, NetworkInterface,
        Server,
    },
    leaf::{reader::Reader, subject::InCloud},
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
    let actual = match actual(reader, server, wanted) {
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
    let actual = on_record(Some(built), server).or(server.nics.first().map(|nic| &nic.nic_id));
    let both = built.value(FIRST_NIC).zip(actual);
    both.is_some_and(|(recorded, actual)| recorded != actual)
}

/// Brings the record of a server that matches its spec up to date.
pub(super) async fn confirm(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
    built: &mut Built,
) -> Step {
    if is_superseded(built, server) {
        let from_spec = reader.built_from_spec();
        for path in [FIRST_INTERFACE, FIRST_NIC, "networkId", "networkRef"] {
            built.set(path, from_spec.spellings(path));
        }
    }
    let Some((id, target)) = wanted(reader).zip(reader.object.spec.interface_refs.first()) else {
        return Ok(());
    };
    let is_first = match actual(reader, server, &id) {
        Some(actual) => actual == id,
        None => interfaces::is_attached(reader, server, &id).await?,
    };
    if is_first {
        built.set(FIRST_NIC, &[id]);
        built.set(FIRST_INTERFACE, std::slice::from_ref(&target.name));
    }
    Ok(())
}

fn wanted(reader: &Reader<Server>) -> Option<String> {
    let target = reader.object.spec.interface_refs.first()?;
    reader.known_id::<NetworkInterface>(target).ok()
}

/// The ID of the first NIC, attached or not. It is the `wanted` one if that may be the first.
fn actual<'a>(reader: &Reader<Server>, server: &'a wire::Server, wanted: &str) -> Option<&'a str> {
    let ids = candidates(reader, Some(reader.object), None, server);
    let id = ids.iter().find(|id| **id == wanted).or(ids.first());
    id.copied().map(String::as_str)
}

/// The first NIC, if the server lists it.
pub(super) fn likeliest<'a>(
    reader: &Reader<Server>,
    server: &'a wire::Server,
) -> Option<&'a wire::Nic> {
    let ids = candidates(reader, Some(reader.object), None, server);
    order::listed(server, ids.first()?)
}

/// The IDs of the NICs that may be the first of the server of `object`, the likeliest first.
///
/// STACKIT lists them in any order. So with no record of the first, it is any in the network that
/// the server was built in, or that its spec or the caller names.
pub fn candidates<'a, L: InCloud>(
    reader: &Reader<L>,
    object: Option<&Server>,
    named: Option<String>,
    server: &'a wire::Server,
) -> Vec<&'a String> {
    let built = object.and_then(|it| it.record()?.built.as_ref());
    if let Some(id) = on_record(built, server) {
        return vec![id];
    }
    let of_spec = object.and_then(|it| match &it.spec.network_ref {
        Some(target) => reader.named_id::<Network>(target).ok()?,
        None => it.spec.network_id.clone(),
    });
    let of_build = built.and_then(|it| it.value("networkId")).map(String::from);
    let within = |network: String| (server.nics.iter()).filter(move |it| it.network_id == network);
    let networks = [of_build, of_spec, named].into_iter().flatten();
    let mut nics = Vec::from_iter(networks.flat_map(within));
    if let (true, Some(listed)) = (nics.is_empty(), server.nics.first()) {
        nics.extend(within(listed.network_id.clone()));
    }
    nics.into_iter().map(|nic| &nic.nic_id).collect()
}

fn on_record<'a>(built: Option<&Built>, server: &'a wire::Server) -> Option<&'a String> {
    let noted = || Some(&order::listed(server, built?.value(FIRST_NIC)?)?.nic_id);
    order::recorded(server).first().copied().or_else(noted)
}
