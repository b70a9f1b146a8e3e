//! A machine's server and addresses, as its children report them.

use crate::api::AddressType::{ExternalIp, InternalIp};
use crate::api::{
    MachineAddress, NetworkInterfaceStatus, NicStatus, PublicIpSpec, PublicIpStatus, ServerSpec,
    ServerStatus,
};
use crate::compose::{Inventory, Live};
use crate::machine::render::Observed;

pub fn observe(machine: &str, inventory: &Inventory) -> Observed {
    // A template may render several servers. The one with the machine's name stands for it.
    let servers = inventory.of("Server");
    let Some((id, server)) = servers.min_by_key(|(id, _)| id.name != machine) else {
        return Observed::default();
    };
    let status: ServerStatus = server.status();
    let (server_id, mut nics) = (status.server_id, status.nics);
    if server_id.is_some() && nics.is_empty() {
        nics = reserved(server, inventory).unwrap_or_default();
    }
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
    let all = (of_nics(|nic| &nic.ipv4).map(|address| (InternalIp, address)))
        .chain(public_ips.map(|address| (ExternalIp, address)))
        .chain(of_nics(|nic| &nic.ipv6).map(|address| (InternalIp, address)));
    for (r#type, address) in all {
        let entry = MachineAddress { r#type, address };
        if !entry.address.is_empty() && !addresses.contains(&entry) {
            addresses.push(entry);
        }
    }
    Observed {
        server_id,
        addresses,
    }
}

/// What the interfaces hold for a server that shows none, as while it is deallocated or replaced.
/// It is all or nothing, so that no address takes another's place in the list.
fn reserved(server: &Live, inventory: &Inventory) -> Option<Vec<NicStatus>> {
    let targets = server.spec::<ServerSpec>()?.interface_refs;
    let interfaces = targets.iter().map(|target| {
        let interface = inventory.get("NetworkInterface", &target.name)?;
        let NetworkInterfaceStatus { ipv4, ipv6, .. } = interface.status();
        (ipv4.is_some() || ipv6.is_some()).then(|| NicStatus {
            ipv4,
            ipv6,
            ..NicStatus::default()
        })
    });
    interfaces.collect()
}
