//! NICs that were retained, and keep a network or a security group from being deleted.
//!
//! No object is left that could ask for their deletion, so waiting for them would never end.

use super::{identity::Identity, reader::Reader, subject::InCloud};
use crate::{
    api::{Kind, NetworkInterface, StackitMachine},
    stackit::wire,
};

type Nic = wire::NetworkInterface;

/// Names the NICs that use a resource, if there are any and all of them are retained ones. A read
/// that fails gives `None`, which leaves the delete to be tried again.
pub(super) async fn sole_users<L: InCloud>(
    reader: &Reader<'_, L>,
    uses_it: impl Fn(&Nic) -> bool,
) -> Option<String> {
    let is_user = |nic: &Nic| uses_it(nic) && !nic.is_part_of_network();
    let mut names = Vec::new();
    for listed in reader.list_recent(&is_user).await.ok()? {
        let nic = reader.get_fresh::<Nic>(&listed.id).await.ok()?;
        let Some(nic) = nic.filter(|nic| is_user(nic)) else {
            continue;
        };
        if !is_retained(reader, &nic) {
            return None;
        }
        let address = nic.ipv4.as_ref().map(|it| format!(" ({it})"));
        names.push(format!("NIC {}{}", nic.id, address.unwrap_or_default()));
    }
    names.sort();
    let names = Some(names.join(", ")).filter(|it| !it.is_empty())?;
    Some(format!("what was retained earlier still uses it: {names}"))
}

fn is_retained<L: InCloud>(reader: &Reader<L>, nic: &Nic) -> bool {
    nic.server_id().is_none()
        && reader.is_from_this_cluster(nic)
        && Identity::from_labels(&nic.labels)
            .is_some_and(|it| !is_between_objects(reader, &it, nic))
        && reader
            .objects_with_id::<NetworkInterface>(&nic.id)
            .is_empty()
}

/// Whether a child that was deleted by hand has left the NIC to another, which is yet to take it.
fn is_between_objects<L: InCloud>(reader: &Reader<L>, child: &Identity, nic: &Nic) -> bool {
    let machine = child.name.split('.').next().unwrap_or_default();
    let machine = reader.pass.get::<StackitMachine>(machine).ok().flatten();
    let disposal = machine
        .and_then(|it| it.status?.disposal)
        .unwrap_or_default();
    let mut released = disposal.children.into_values().flat_map(|it| it.released);
    let next = reader.pass.get::<NetworkInterface>(&child.name);
    released.any(|it| it.id == nic.id)
        || next.is_ok_and(|next| next.is_some_and(|it| it.cloud_id().is_none()))
}
