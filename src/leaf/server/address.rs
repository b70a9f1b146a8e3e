//! A server's public address, where no PublicIp object stands for it.

use super::first_nic;
use crate::{
    api::{InheritedAddress, PublicIp, Server, ServerStatus},
    leaf::{
        change::Change,
        identity::Identity,
        managed::Item,
        observer::Seen,
        owner::{self, Link, Owner},
        public_ip::associate,
        reader::Reader,
    },
    reconcile::{Step, Topic},
    stackit::wire,
};

pub enum Observed {
    /// There is none, or an object looks after it.
    Nothing,
    /// It is somebody else's, and stays.
    Inherited(InheritedAddress),
    /// It was on the last server, and is free for this NIC.
    ToCarry(Seen<wire::PublicIp>, String),
    /// The machine left it there, as when a retained one is applied again without its address.
    LeftBehind(Seen<wire::PublicIp>),
}

pub(super) async fn observe(
    reader: &Reader<'_, Server>,
    status: &ServerStatus,
    server: &wire::Server,
) -> Step<Observed> {
    let objects = reader.pass.context.cache::<PublicIp>();
    let is_named = |kind, name: &str| {
        let users = Topic::Using(kind, reader.pass.neighbour(name));
        !objects.find(&users).is_empty()
    };
    let interface = reader.object.spec.interface_refs.first();
    if is_named("Server", reader.pass.name())
        || interface.is_some_and(|it| is_named("NetworkInterface", &it.name))
    {
        return Ok(Observed::Nothing);
    }
    let before = status
        .inherited
        .as_ref()
        .and_then(|it| it.public_ip.clone());
    // A deallocated server shows no NIC.
    let Some(nic) = first_nic(server) else {
        return Ok(before.map_or(Observed::Nothing, Observed::Inherited));
    };
    match (nic.public_ip.clone(), before) {
        (Some(ip), _) => {
            let nic_id = nic.nic_id.clone();
            let inherited = Observed::Inherited(InheritedAddress { ip, nic_id });
            let left = left_behind(reader, nic).await?;
            Ok(left.map_or(inherited, Observed::LeftBehind))
        }
        (None, Some(before)) if before.nic_id != nic.nic_id => follow(reader, before, nic).await,
        (None, _) => Ok(Observed::Nothing),
    }
}

pub(super) fn plan(seen: Observed, status: &mut ServerStatus) -> Option<Change> {
    let (inherited, change) = match seen {
        Observed::Nothing => (None, None),
        Observed::Inherited(address) => (Some(address), None),
        Observed::ToCarry(ip, nic) => return Some(associate(&ip, Some(nic), Default::default())),
        Observed::LeftBehind(ip) => (None, Some(associate(&ip, None, Default::default()))),
    };
    status.inherited.get_or_insert_default().public_ip = inherited;
    change
}

/// What has become of the last server's address.
async fn follow(
    reader: &Reader<'_, Server>,
    before: InheritedAddress,
    nic: &wire::Nic,
) -> Step<Observed> {
    let is_it = |it: &wire::PublicIp| {
        it.ip.as_ref() == Some(&before.ip) && Identity::from_labels(&it.labels).is_none()
    };
    let Some(listed) = reader.list(is_it).await?.pop() else {
        return Ok(Observed::Nothing);
    };
    Ok(
        match reader.get_fresh::<wire::PublicIp>(&listed.id).await? {
            Some(ip) if ip.network_interface.is_none() => Observed::ToCarry(ip, nic.nic_id.clone()),
            Some(ip) if ip.network_interface.as_ref() == Some(&nic.nic_id) => {
                Observed::Inherited(before)
            }
            _ => Observed::Nothing,
        },
    )
}

async fn left_behind(
    reader: &Reader<'_, Server>,
    nic: &wire::Nic,
) -> Step<Option<Seen<wire::PublicIp>>> {
    let Some(machine) = Link::by_reference(&reader.object.metadata) else {
        return Ok(None);
    };
    let is_here = |ip: &wire::PublicIp| ip.network_interface.as_ref() == Some(&nic.nic_id);
    let listed = reader.list(is_here).await?;
    let left = listed.iter().find_map(|ip| {
        let owner = Identity::from_labels(&ip.labels)?;
        let is_machines = owner.namespace == reader.pass.namespace()
            && reader.is_from_this_cluster(&**ip)
            && Item::Machine(machine.name).is_in(&ip.labels);
        is_machines.then_some((ip, owner))
    });
    let Some((ip, owner)) = left else {
        return Ok(None);
    };
    let machine = Owner::watched(reader.pass).ok_or_else(|| owner::undecided(&machine.title()))?;
    let children = &machine.disposal()?.children;
    let keys = children.keys();
    let mut addresses = keys.filter_map(|key| key.strip_prefix("PublicIp/"));
    if addresses.any(|name| Identity::new(&owner.namespace, name) == owner) {
        return Ok(None);
    }
    let ip = reader.get_fresh::<wire::PublicIp>(&ip.id).await?;
    Ok(ip.filter(|ip| is_here(ip)))
}
