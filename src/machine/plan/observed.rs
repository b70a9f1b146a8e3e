//! A machine's server and addresses, as its children report them.

use crate::api::{NicStatus, PublicIpSpec, PublicIpStatus, ServerStatus};
use crate::compose::Inventory;
use crate::machine::render::{EXTERNAL_IP, INTERNAL_IP, Observed};

pub fn observe(machine: &str, inventory: &Inventory) -> Observed {
    // A template may render several servers. The one with the machine's name stands for it.
    let server = inventory
        .of("Server")
        .min_by_key(|(id, _)| id.name != machine);
    let Some((id, server)) = server else {
        return Observed::default();
    };
    let ServerStatus {
        server_id, nics, ..
    } = server.status();
    let of_nics = |field: fn(&NicStatus) -> &Option<String>| {
        nics.iter().filter_map(move |nic| field(nic).clone())
    };
    let public_ips = inventory.of("PublicIp").filter_map(|(_, ip)| {
        let points_here =
            ip.spec::<PublicIpSpec>()?.server_ref?.name == id.name && !ip.is_deleted();
        ip.status::<PublicIpStatus>().ip.filter(|_| points_here)
    });
    let public_ips = public_ips.chain(of_nics(|nic| &nic.public_ip));

    let mut addresses = Vec::new();
    let all = (of_nics(|nic| &nic.ipv4).map(|address| (INTERNAL_IP, address)))
        .chain(public_ips.map(|address| (EXTERNAL_IP, address)))
        .chain(of_nics(|nic| &nic.ipv6).map(|address| (INTERNAL_IP, address)));
    for entry in all {
        if !entry.1.is_empty() && !addresses.contains(&entry) {
            addresses.push(entry);
        }
    }
    Observed {
        server_id,
        addresses,
    }
}
