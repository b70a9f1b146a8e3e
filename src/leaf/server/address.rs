//! An address that a machine left on its server, and no longer has an object for.

use crate::{
    api::{PublicIp, Server},
    leaf::{
        identity::Identity,
        kind::Change,
        lifecycle::{Job, safety},
        managed::Item,
        public_ip::associate,
    },
    reconcile::{Step, Topic},
    stackit::wire,
};

/// Takes such an address off. It is found when a retained machine is applied again without it.
pub(super) async fn next(job: &Job<'_, Server>, server: &wire::Server) -> Step<Option<Change>> {
    let nic = server.nics.first().filter(|nic| nic.public_ip.is_some());
    let Some((nic, machine)) =
        nic.zip(safety::owner_uid(job.pass).and(safety::machine_name(job.pass)))
    else {
        return Ok(None);
    };
    let objects = job.pass.context.cache::<PublicIp>();
    let users = Topic::Using("Server", job.pass.neighbour(job.pass.name()));
    if !objects.find(&users).is_empty() {
        return Ok(None);
    }

    let is_here = |ip: &wire::PublicIp| ip.network_interface.as_ref() == Some(&nic.nic_id);
    let listed = job
        .observer_of::<wire::PublicIp>()
        .all(job.look_since())
        .await?;
    let left = listed.iter().filter(|ip| is_here(ip)).find_map(|ip| {
        let owner = Identity::from_labels(&ip.labels)?;
        let is_machines = owner.namespace == job.pass.namespace()
            && job.is_from_this_cluster(&**ip)
            && Item::Machine(machine).is_in(&ip.labels);
        is_machines.then_some((ip, owner))
    });
    let Some((ip, owner)) = left else {
        return Ok(None);
    };
    let children = safety::disposal(job.pass, machine)?.children;
    let mut addresses = children
        .keys()
        .filter_map(|key| key.strip_prefix("PublicIp/"));
    if addresses.any(|name| Identity::new(&owner.namespace, name) == owner) {
        return Ok(None);
    }
    let ip = job.get_fresh::<wire::PublicIp>(&ip.id).await?;
    Ok(ip
        .filter(|ip| is_here(ip))
        .map(|ip| associate(&ip, None, Default::default())))
}
