//! An address that a machine left on its server, and no longer has an object for.

use crate::{
    api::{PublicIp, Server},
    leaf::{
        identity::Identity,
        managed::Item,
        observer::Seen,
        owner::{self, Link, Owner},
        reader::Reader,
    },
    reconcile::{Step, Topic},
    stackit::wire,
};

/// There is one when a retained machine is applied again without its address.
pub(super) async fn left_behind(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
) -> Step<Option<Seen<wire::PublicIp>>> {
    let nic = server.nics.first().filter(|nic| nic.public_ip.is_some());
    let Some((nic, machine)) = nic.zip(Link::by_reference(&reader.object.metadata)) else {
        return Ok(None);
    };
    let objects = reader.pass.context.cache::<PublicIp>();
    let users = Topic::Using("Server", reader.pass.neighbour(reader.pass.name()));
    if !objects.find(&users).is_empty() {
        return Ok(None);
    }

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
