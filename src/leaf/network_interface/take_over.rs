//! Taking over the NIC that a server has already, so that it keeps its address and keeps running.

use kube::ResourceExt;

use super::{Nic, renamed};
use crate::{
    api::{
        CreateAttempt, Difference, InheritedSettings, Kind, LeafKind, Network, NetworkInterface,
        ObjectRef, Server, keys,
    },
    leaf::{
        identity::Identity, managed::Item, observer::Seen, owner::Link, reader::Reader,
        server::first_nic_candidates,
    },
    reconcile::{Blocked, Step},
    stackit::{Resource, wire},
};

/// The NIC that `importFromServer` or `importFromServerRef` leads to. Blocked while a server may
/// yet turn out to have one, since a NIC made meanwhile would be a second.
pub(super) async fn search(reader: &Reader<'_, NetworkInterface>) -> Step<Option<String>> {
    let spec = &reader.object.spec;
    let (by_id, by_ref) = (&spec.import_from_server, &spec.import_from_server_ref);
    if by_id.is_none() && by_ref.is_none() {
        return renamed::search(reader).await;
    }
    let object = server_object(reader)?;
    if let Some(server) = &object
        && server.record().is_some_and(|it| it.successor.is_some())
    {
        let name = server.name_any();
        let message = format!("another cluster has taken over Server {name}: follow its message");
        return Err(Blocked::conflict(message));
    }
    let own = reader.labelled::<Nic>(reader.identity).await?;
    let mut ours = own
        .iter()
        .filter(|nic| reader.is_from_this_cluster(&***nic));
    let has_own = ours.clone().next().is_some();
    // A free one may be left from an earlier address, and is no reason to give up the server's.
    if has_own && (by_id.is_some() || ours.any(|nic| nic.server_id().is_some())) {
        return Ok(None);
    }
    if let Some(server) = reader.server_to_import_from(by_id).await? {
        let first = first_nic(reader, object.as_ref(), &server).await?;
        return Ok(first.map(|nic| nic.id.clone()));
    }
    // The search by labels tells a person of a NIC that this cluster's predecessor may have made.
    let may_be_inherited = !has_own && !own.is_empty() && !reader.cluster.id_is_chosen;
    let Some(target) = by_ref.as_ref().filter(|_| !may_be_inherited) else {
        return Ok(None);
    };
    let first = match server_of(reader, target, object.as_ref()).await? {
        Some(server) => first_nic(reader, object.as_ref(), &server).await?,
        None => None,
    };
    let is_free = |nic: &Seen<Nic>| {
        Identity::from_labels(&nic.labels).is_none() || renamed::is_abandoned(reader, nic)
    };
    // A spec that asks for something else gets a NIC of its own, for the server's successor.
    match first.filter(is_free) {
        Some(nic) if fits(reader, &nic)? => Ok(Some(nic.id.clone())),
        _ => renamed::search(reader).await,
    }
}

/// Whether the NIC has the network and the address that the spec asks for.
pub(super) fn fits(reader: &Reader<NetworkInterface>, nic: &Nic) -> Step<bool> {
    let address = &reader.object.spec.ipv4_address;
    let is_in_network = network_id(reader)?.is_none_or(|id| id == nic.network_id);
    Ok(is_in_network && (address.is_none() || *address == nic.ipv4))
}

pub(super) fn mismatches(reader: &Reader<NetworkInterface>, nic: &Nic) -> Step<Vec<Difference>> {
    let mut differences = Vec::new();
    if let Some(kind) = nic.kind.as_deref().filter(|_| nic.is_part_of_network()) {
        differences.push(Difference::new("type", "server", kind));
    }
    if let Some(target) = &reader.object.spec.network_ref {
        // Until a machine's import has begun, its Network gets no ID.
        let wanted = match only_compares(reader) {
            true => reader.named_id::<Network>(target)?,
            false => network_id(reader)?,
        };
        if wanted.as_ref() != Some(&nic.network_id) {
            let wanted = wanted.unwrap_or("a new network".into());
            differences.push(Difference::new("networkRef", wanted, &nic.network_id));
        }
    }
    Ok(differences)
}

fn only_compares(reader: &Reader<NetworkInterface>) -> bool {
    let annotations = reader.object.annotations();
    annotations.contains_key(keys::IMPORT_PENDING)
}

/// The groups on a NIC that is being taken over, and that its machine had put there by way of the
/// Server. They are the interface's from now on, and go when they leave its spec.
pub(super) async fn groups_of_server(
    reader: &Reader<'_, NetworkInterface>,
    nic: &Nic,
) -> Step<Vec<String>> {
    let is_handed_on = !reader.is_labelled(nic) && Link::of(reader.object).is_some();
    let target = reader.object.spec.import_from_server_ref.as_ref();
    let Some((target, id)) = target.zip(nic.server_id()).filter(|_| is_handed_on) else {
        return Ok(Vec::new());
    };
    let identity = Identity::new(reader.pass.namespace(), &target.name);
    let server = reader.get::<wire::Server>(id).await?;
    let server = server.filter(|it| Identity::from_labels(&it.labels) == Some(identity));
    // Early releases kept the record in the status alone, and a deallocated server takes no label.
    let status = server_object(reader)?.and_then(|it| it.status);
    let status = status.filter(|it| it.server_id.as_deref() == Some(id));
    let recorded = status.unwrap_or_default().attached_security_groups;
    let was_its = |id: &&String| {
        let mut labels = server.iter().map(|server| &server.labels);
        recorded.contains(id) || labels.any(|labels| Item::SecurityGroup(id).is_in(labels))
    };
    Ok(nic
        .security_groups
        .iter()
        .filter(was_its)
        .cloned()
        .collect())
}

/// What others had put on the server, for an interface that has no NIC of that server to take over.
pub(super) fn inherited_by_server(reader: &Reader<NetworkInterface>) -> Step<InheritedSettings> {
    let inherited = server_object(reader)?.and_then(|server| server.status?.inherited);
    Ok(InheritedSettings {
        security_groups: inherited.unwrap_or_default().security_groups,
        ..Default::default()
    })
}

pub(super) fn server_object(reader: &Reader<NetworkInterface>) -> Step<Option<Server>> {
    match &reader.object.spec.import_from_server_ref {
        Some(target) => reader.pass.get(&target.name),
        None => Ok(None),
    }
}

/// The server that a Server has or will find. `None` once it is sure that the next is made with us.
async fn server_of(
    reader: &Reader<'_, NetworkInterface>,
    target: &ObjectRef,
    object: Option<&Server>,
) -> Step<Option<Seen<wire::Server>>> {
    if object.is_some_and(|it| it.common().existing_id.is_some()) {
        return Ok(None);
    }
    let named = object.and_then(|it| {
        it.cloud_id()
            .map(Into::into)
            .or(it.common().import_id.clone())
    });
    let (name, namespace) = (&target.name, reader.pass.namespace());
    if let Some(server) = reader.server_to_import_from(&named).await? {
        // The import may yet fail or be withdrawn, and we would be left with a stranger's NIC.
        if object.is_some_and(|it| it.cloud_id().is_none()) && !only_compares(reader) {
            let message = format!(
                "waiting until Server {name} has taken over server {}",
                server.id
            );
            return Err(Blocked::waiting_for_reference(message).doubtful());
        }
        return Ok(Some(server));
    }
    let labelled = reader
        .labelled::<wire::Server>(&Identity::new(namespace, name))
        .await?;
    let mut is_open = false;
    for listed in labelled {
        if !reader.is_from_this_cluster(&*listed) {
            // The Server stalls until a person says whether this cluster succeeds that one.
            is_open |= !reader.cluster.id_is_chosen;
        } else if let Some(server) = reader.get::<wire::Server>(&listed.id).await? {
            return Ok(Some(server));
        }
    }
    if is_open || object.is_some_and(|server| may_get_own_nic(server, reader.pass.name())) {
        let message =
            format!("waiting until Server {name} has a server, or waits for this interface");
        return Err(Blocked::waiting_for_reference(message).doubtful());
    }
    Ok(None)
}

/// Whether a Server without a server may be making one, or have made one, without this interface.
fn may_get_own_nic(server: &Server, interface: &str) -> bool {
    let names_it = (server.references().iter())
        .any(|it| it.kind == NetworkInterface::INFO.kind && it.name == interface);
    let has_tried = CreateAttempt::of(&server.metadata).is_some();
    !names_it || has_tried && !server.record().is_some_and(|it| it.lacks_dependency)
}

/// `None` if the server has none and will get none.
async fn first_nic(
    reader: &Reader<'_, NetworkInterface>,
    object: Option<&Server>,
    server: &wire::Server,
) -> Step<Option<Seen<Nic>>> {
    let (id, address) = (&server.id, &reader.object.spec.ipv4_address);
    // Until an import has begun, the Network may have no ID.
    let network = network_id(reader).ok().flatten();
    let candidates = first_nic_candidates(reader, object, network.clone(), server);
    let is_asked_for = |id: &&&String| {
        server.nics.iter().any(|nic| {
            nic.nic_id == ***id
                && network.as_ref().is_none_or(|it| *it == nic.network_id)
                && (address.is_none() || *address == nic.ipv4)
        })
    };
    let first = candidates.iter().find(is_asked_for).or(candidates.first());
    match (first, server.state()) {
        (Some(first), _) => reader.get(first).await,
        // It shows no NIC, but its NICs still name it.
        (None, Some("DEALLOCATED")) => {
            let is_on_it = |nic: &Nic| nic.server_id() == Some(id);
            let mut nics = reader.list_recent(is_on_it).await?;
            if let (2.., Some(network)) = (nics.len(), network_id(reader)?) {
                nics.retain(|nic| nic.network_id == network);
            }
            let message = format!(
                "server {id} is deallocated, and doesn't tell which NIC is its first: start it once"
            );
            let unknown = Blocked::waiting_for_reference(message).doubtful();
            let only = nics.pop().filter(|_| nics.is_empty());
            only.map(Some)
                .ok_or(unknown.recheck_after(reader.slow_retry()))
        }
        (None, Some("ERROR")) => Ok(None),
        (None, _) => {
            reader.expect_change::<wire::Server>(id);
            let message = format!("waiting for server {id} to have a NIC");
            Err(Blocked::waiting_for_reference(message))
        }
    }
}

/// The network that the spec names, if it names one.
fn network_id(reader: &Reader<NetworkInterface>) -> Step<Option<String>> {
    let spec = &reader.object.spec;
    let Some(target) = &spec.network_ref else {
        return Ok(spec.network_id.clone());
    };
    match reader.named_id::<Network>(target)? {
        None => reader.known_id::<Network>(target).map(Some),
        named => Ok(named),
    }
}
