//! What an edit does to addresses.

use crate::api::{
    NetworkInterfaceSpec, NetworkInterfaceStatus, PublicIpStatus, ServerSpec, ServerStatus,
};
use crate::compose::{Child, ChildId, Inventory, Live};
use crate::machine::leaves::LeafObject;
use crate::machine::plan::{Changes, Disruption};

/// The address that a PublicIp or a NetworkInterface stands for.
pub fn held_by(id: &ChildId, live: &Live) -> Option<String> {
    match id.kind.is("NetworkInterface") {
        true => live.status::<NetworkInterfaceStatus>().ipv4,
        false => live.status::<PublicIpStatus>().ip,
    }
}

/// A note for each private address that a Server has `before` and may not have `after`.
pub fn lost_by(
    id: &ChildId,
    before: &Live,
    after: &Live,
    disruption: Option<&Disruption>,
) -> Vec<String> {
    let interfaces = |live: &Live| live.spec::<ServerSpec>().map(|it| it.interface_refs);
    let is_server = id.kind.is("Server") && before.cloud_id(&id.kind).is_some();
    let Some((old, new)) = interfaces(before)
        .zip(interfaces(after))
        .filter(|_| is_server)
    else {
        return Vec::new();
    };
    let status: ServerStatus = before.status();
    let first = status.first_nic().and_then(|nic| nic.ipv4.as_ref());
    let first = first.map_or("its private address".into(), |ip| {
        format!("the address {ip}")
    });
    let mut notes = Vec::from_iter(match disruption {
        Some(it) if it.changes_first_interface() => Some(format!("{first} changes")),
        Some(Disruption::Replace(_)) if new.is_empty() => Some(format!("{first} may change")),
        _ => None,
    });
    let dropped = old.iter().skip(1).filter(|it| !new.contains(it));
    notes.extend(dropped.map(|it| format!("it loses the address of NetworkInterface {}", it.name)));
    notes
}

/// The server whose first interface a new child takes over, since that has had no object so far.
pub fn taken_from<'a>(
    child: &Child,
    inventory: &'a Inventory,
    planned: &Changes,
) -> Option<&'a str> {
    let spec = child.typed_spec::<NetworkInterfaceSpec>()?;
    let server = ChildId::leaf("Server", &spec.import_from_server_ref?.name);
    let mut disruptions = planned.disruptions.iter();
    let moves = disruptions.any(|(id, it)| *id == server && it.changes_first_interface());
    let live = inventory.live(&server)?;
    let has_object = inventory.live(&child.id).is_some()
        || !live.spec::<ServerSpec>()?.interface_refs.is_empty();
    live.cloud_id(&server.kind)
        .filter(|_| !moves && !has_object)
}
