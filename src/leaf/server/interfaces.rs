//! A server's interfaces: which a new one gets, and attaching and detaching them afterwards.

use super::{first_interface, order};
use crate::{
    api::{
        DeletionPolicy, Kind, Network, NetworkInterface, ObjectRef, SecurityGroup, Server,
        ServerStatus,
    },
    leaf::{
        change::Change, identity::Identity, network_interface::is_on_record, observer::Seen,
        owner::Link, reader::Reader, subject::Subject,
    },
    reconcile::{Blocked, Step},
    stackit::{Request, Resource, wire},
};

type Nic = Seen<wire::NetworkInterface>;

/// The IDs of the spec's NICs, once a new server can have them all. The first must be in `network`,
/// if that is given. They may still be on the server being `replaced`.
pub(super) async fn for_new_server(
    reader: &Reader<'_, Server>,
    network: Option<&str>,
    replaced: Option<&str>,
) -> Step<Vec<String>> {
    let (targets, mut ids) = (&reader.object.spec.interface_refs, Vec::new());
    for target in targets {
        let id = reader.ready_id::<NetworkInterface>(target).await?;
        check_distinct(target, &id, ids.iter())?;
        ids.push(id);
    }
    for (position, (target, id)) in targets.iter().zip(&ids).enumerate() {
        let nic = present(reader, target, id).await?;
        if let Some(network) = network.filter(|it| position == 0 && *it != nic.network_id) {
            return Err(Blocked::invalid_reference(format!(
                "NetworkInterface {} is in network {}, and the spec names {network}: make them \
                 agree, or remove networkId and networkRef",
                target.name, nic.network_id
            )));
        }
        if replaced.is_none() || nic.server_id() != replaced {
            check_free(reader, target, &nic)?;
        } else {
            check_can_be_remade(reader, target, &nic).await?;
        }
    }
    Ok(ids)
}

/// A NIC that came with its server goes with it, and nothing tells which ones did.
async fn check_can_be_remade(reader: &Reader<'_, Server>, target: &ObjectRef, nic: &Nic) -> Step {
    let interface = reader.referent::<NetworkInterface>(target)?;
    if let Some(network) = &interface.spec.network_ref {
        reader.ready_id::<Network>(network).await?;
    }
    for group in &interface.spec.security_group_refs {
        reader.ready_id::<SecurityGroup>(group).await?;
    }
    if is_on_record(&interface, nic) {
        return Ok(());
    }
    let message = format!("waiting for NetworkInterface {} to catch up", target.name);
    Err(Blocked::waiting_for_reference(message))
}

/// Whether a NIC that somebody else put on the last server is free for the next one. One that has a
/// NetworkInterface comes and goes with the spec.
pub(super) fn can_inherit(nic: Nic) -> bool {
    nic.server_id().is_none() && Identity::from_labels(&nic.labels).is_none()
}

/// The NICs that we attached, or are about to. Of a former owner's, only the first counts.
pub(super) fn ours<'a>(subject: &Subject<Server>, server: &'a wire::Server) -> Vec<&'a String> {
    let mut ids = order::recorded(server);
    if !subject.is_labelled(server) {
        ids.truncate(1);
    }
    ids
}

#[derive(Default)]
pub struct Observed {
    /// The spec's interfaces, in order.
    pub wanted: Vec<Wanted>,
    /// NICs that we attached, that the spec doesn't name, and that are still there.
    pub unnamed: Vec<Unnamed>,
    /// NICs that the last server had from others, and whether each is free for this one.
    pub bequeathed: Vec<(String, bool)>,
}

pub struct Wanted {
    pub name: String,
    pub id: Option<String>,
    /// Blocked if it is neither attached nor free to be.
    pub is_attached: Step<bool>,
}

pub struct Unnamed {
    pub id: String,
    /// It is sure to be deleted, and one of the spec's interfaces waits for its address.
    pub is_in_the_way: bool,
}

pub(super) async fn observe(
    reader: &Reader<'_, Server>,
    status: &ServerStatus,
    server: &wire::Server,
) -> Step<Observed> {
    let mut seen = Observed::default();
    for target in &reader.object.spec.interface_refs {
        let id = reader.known_id::<NetworkInterface>(target);
        let is_attached = match &id {
            Ok(id) => {
                check_distinct(target, id, seen.ids())?;
                attached_or_free(reader, server, target, id).await
            }
            Err(blocked) => Err(blocked.clone()),
        };
        let (name, id) = (target.name.clone(), id.ok());
        seen.wanted.push(Wanted {
            name,
            id,
            is_attached,
        });
    }
    // The first ref may have got its ID since the server was found to need no replacement.
    if let Some(Wanted { id: Some(id), .. }) = seen.wanted.first()
        && first_interface::compare(reader, server, id)
            .await?
            .is_some()
    {
        return Err(Blocked::outdated());
    }
    for id in ours(reader, server) {
        if !seen.ids().any(|named| named == id) && is_attached(reader, server, id).await? {
            let is_in_the_way = is_doomed(reader, id) && is_address_wanted(reader, id).await?;
            let id = id.clone();
            seen.unnamed.push(Unnamed { id, is_in_the_way });
        }
    }
    let inherited = status.inherited.iter().flat_map(|it| &it.interfaces);
    for earlier in inherited.filter(|it| it.server_id != server.id) {
        let nic: Option<Nic> = reader.get_fresh(&earlier.nic_id).await?;
        if let Some(nic) = &nic {
            check_not_arriving(reader, server, nic)?;
        }
        let is_free = nic.is_some_and(can_inherit);
        seen.bequeathed.push((earlier.nic_id.clone(), is_free));
    }
    Ok(seen)
}

impl Observed {
    fn ids(&self) -> impl Iterator<Item = &String> {
        self.wanted.iter().flat_map(|it| &it.id)
    }

    /// What the labels should hold. `None` leaves them alone, while the first is unknown.
    pub(super) fn to_record(&self) -> Option<Vec<String>> {
        let all = self.ids().chain(self.unnamed.iter().map(|it| &it.id));
        let is_known = self.wanted.first().is_none_or(|first| first.id.is_some());
        is_known.then(|| all.cloned().collect())
    }
}

/// The next NIC to detach or attach. Those that somebody else attached are left alone.
pub(super) fn plan(
    server: &wire::Server,
    seen: Observed,
    status: &mut ServerStatus,
) -> Step<Option<Change>> {
    // While a ref has no ID, it may yet turn out to be one of those that look dropped.
    let all_known = seen.ids().count() == seen.wanted.len();
    let may_go = |it: &&Unnamed| all_known || it.is_in_the_way && seen.to_record().is_some();
    // A spec without interfaces keeps the first one that the server has.
    let mut dropped = seen.unnamed.iter().skip(seen.wanted.is_empty().into());
    if let Some(Unnamed { id, .. }) = dropped.find(may_go) {
        let request = Request::detach_nic(&server.id, id);
        return Ok(Some(Change::new(request, format!("detach NIC {id}"))));
    }
    let attach = |id: &str, whose: &str| {
        let request = Request::attach_nic(&server.id, id);
        Change::new(request, format!("attach NIC {id} ({whose})"))
    };
    // The guest numbers them as they come, so none may overtake another.
    for wanted in seen.wanted {
        if let (false, Some(id)) = (wanted.is_attached?, wanted.id) {
            return Ok(Some(attach(&id, &wanted.name)));
        }
    }
    for (id, is_free) in seen.bequeathed {
        if is_free {
            return Ok(Some(attach(&id, "of the last server")));
        }
        if let Some(inherited) = &mut status.inherited {
            inherited.interfaces.retain(|it| it.nic_id != id);
        }
    }
    Ok(None)
}

/// A deallocated server lists no NIC, but each NIC still names the server.
pub(super) async fn is_attached(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
    id: &str,
) -> Step<bool> {
    let is_listed = order::listed(server, id).is_some();
    if is_listed || !server.nics.is_empty() && !server.is_parked() {
        return Ok(is_listed);
    }
    let is_here = |nic: Nic| nic.server_id() == Some(&server.id);
    Ok(reader.get(id).await?.is_some_and(is_here)
        || reader.get_fresh(id).await?.is_some_and(is_here))
}

async fn attached_or_free(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
    target: &ObjectRef,
    id: &str,
) -> Step<bool> {
    let is_off = server.state() == Some("DEALLOCATED");
    if order::listed(server, id).is_some() || is_off && is_attached(reader, server, id).await? {
        return Ok(true);
    }
    let nic = present(reader, target, id).await?;
    check_not_arriving(reader, server, &nic)?;
    reader.ready_id::<NetworkInterface>(target).await?;
    check_free(reader, target, &nic).map(|()| false)
}

/// For a NIC that the server doesn't list. It may name the server first.
fn check_not_arriving(reader: &Reader<Server>, server: &wire::Server, nic: &Nic) -> Step {
    if nic.server_id() != Some(&server.id) || server.state() == Some("DEALLOCATED") {
        return Ok(());
    }
    reader.expect_change::<wire::NetworkInterface>(&nic.id);
    let message = format!("the server doesn't list NIC {} yet", nic.id);
    Err(Blocked::transitioning(message))
}

/// Whether only the server keeps the NIC from being deleted. Detaching any other frees no address,
/// and one that has an owner may be retained whatever its own policy says.
fn is_doomed(reader: &Reader<Server>, id: &str) -> bool {
    let objects = reader.objects_with_id::<NetworkInterface>(id);
    let mut objects = objects
        .iter()
        .flat_map(|it| it.decode::<NetworkInterface>());
    objects.any(|it| {
        let common = &it.spec.common;
        it.metadata.deletion_timestamp.is_some()
            && common.deletion_policy == DeletionPolicy::Delete
            && common.existing_id.is_none()
            && Link::of(&it).is_none()
    })
}

/// Whether an interface of the spec that has no NIC yet asks for the address of this one.
async fn is_address_wanted(reader: &Reader<'_, Server>, id: &str) -> Step<bool> {
    let targets = reader.object.spec.interface_refs.iter();
    let objects = targets.flat_map(|target| reader.referent::<NetworkInterface>(target));
    // Until it has stalled, it may yet take this very NIC over.
    let has_stalled = |it: &NetworkInterface| it.progress().is_some_and(|it| it.holds("Stalled"));
    let unmade = objects.filter(|it| it.cloud_id().is_none() && has_stalled(it));
    let addresses = Vec::from_iter(unmade.filter_map(|it| it.spec.ipv4_address));
    if addresses.is_empty() {
        return Ok(false);
    }
    let nic = reader.get::<wire::NetworkInterface>(id).await?;
    Ok(nic.is_some_and(|nic| nic.ipv4.as_ref().is_some_and(|it| addresses.contains(it))))
}

/// If the NIC went with the last server, this read is what tells its object to make it again.
async fn present(reader: &Reader<'_, Server>, target: &ObjectRef, id: &str) -> Step<Nic> {
    reader.get_fresh(id).await?.ok_or_else(|| {
        let message = format!(
            "waiting until NetworkInterface {} has a NIC again",
            target.name
        );
        Blocked::waiting_for_reference(message).doubtful()
    })
}

fn check_free(reader: &Reader<Server>, target: &ObjectRef, nic: &Nic) -> Step {
    let Some(other) = nic.server_id() else {
        return Ok(());
    };
    reader.expect_change::<wire::NetworkInterface>(&nic.id);
    let message = format!(
        "NetworkInterface {} is attached to server {other}, and is never taken from it: detach it \
         there",
        target.name
    );
    Err(Blocked::in_use(message).doubtful())
}

fn check_distinct<'a>(
    target: &ObjectRef,
    id: &str,
    mut earlier: impl Iterator<Item = &'a String>,
) -> Step {
    if !earlier.any(|other| other == id) {
        return Ok(());
    }
    Err(Blocked::invalid_reference(format!(
        "spec.interfaceRefs: {} leads to NIC {id}, and so does an earlier entry; remove one",
        target.name
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `a` is attached, `+a` free, `!a` on another server and `?a` without an ID.
    fn wanted(text: &str) -> Wanted {
        let name = text.trim_start_matches(['+', '!', '?']).to_owned();
        let is_attached = match text.chars().next() {
            Some('!') => Err(Blocked::in_use("")),
            Some('?') => Err(Blocked::waiting_for_reference("")),
            sign => Ok(sign != Some('+')),
        };
        let id = Some(name.clone()).filter(|_| !text.starts_with('?'));
        Wanted {
            name,
            id,
            is_attached,
        }
    }

    /// `x*` has an address that the spec wants.
    fn unnamed(text: &str) -> Unnamed {
        Unnamed {
            id: text.trim_end_matches('*').into(),
            is_in_the_way: text.ends_with('*'),
        }
    }

    #[test]
    #[rustfmt::skip]
    fn interfaces_come_in_order_and_go_only_when_they_are_surely_dropped() {
        for (spec, others, bequeathed, labels, expected) in [
            ("", "", None, Some(""), "nothing"),
            ("a c b", "", None, Some("a c b"), "nothing"),
            ("a +b +c", "", None, Some("a b c"), "attach NIC b (b)"),
            ("+a b", "", None, Some("a b"), "attach NIC a (a)"),
            ("a ?b +c", "", None, Some("a c"), "WaitingForReference"),
            ("a !b +c", "", None, Some("a b c"), "InUse"),
            ("a +b", "x", None, Some("a b x"), "detach NIC x"),
            // Two servers that exchange their interfaces must not wait for each other.
            ("a !b", "x", None, Some("a b x"), "detach NIC x"),
            ("a ?b", "x", None, Some("a x"), "WaitingForReference"),
            ("a ?b", "x y*", None, Some("a x y"), "detach NIC y"),
            ("?a", "x*", None, None, "WaitingForReference"),
            ("", "x", None, Some("x"), "nothing"),
            ("", "x y", None, Some("x y"), "detach NIC y"),
            ("a", "", Some(true), Some("a"), "attach NIC z (of the last server)"),
            ("a", "", Some(false), Some("a"), "nothing"),
            ("a +b", "", Some(true), Some("a b"), "attach NIC b (b)"),
        ] {
            let seen = Observed {
                wanted: spec.split_whitespace().map(wanted).collect(),
                unnamed: others.split_whitespace().map(unnamed).collect(),
                bequeathed: Vec::from_iter(bequeathed.map(|is_free| ("z".into(), is_free))),
            };
            assert_eq!(seen.to_record().map(|ids| ids.join(" ")).as_deref(), labels, "{spec}, {others}");
            let planned = match plan(&Default::default(), seen, &mut Default::default()) {
                Ok(change) => change.map_or("nothing".into(), |it| it.summary),
                Err(blocked) => blocked.reason.to_string(),
            };
            assert_eq!(planned, expected, "{spec}, {others}");
        }
    }
}
