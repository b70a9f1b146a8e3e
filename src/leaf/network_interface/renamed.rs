//! A NIC that bears another name of the same interface of a machine.
//!
//! The name ends in a digest of the network and the fixed address. A machine that is applied anew,
//! with the address written down or dropped, no longer knows the name that its NIC bears.

use kube::ResourceExt;
use serde_json::json;

use super::{Nic, take_over::fits};
use crate::{
    api::{NetworkInterface, is_digest, keys},
    leaf::{
        change::Change,
        identity::{Identity, NAME},
        owner::Link,
        reader::Reader,
        subject::Subject,
    },
    reconcile::Step,
    stackit::wire,
};

/// One that fits the spec, and is on the machine's server or has the very address that is wanted.
pub(super) async fn search(reader: &Reader<'_, NetworkInterface>) -> Step<Option<String>> {
    let is_importing = (reader.object.annotations()).contains_key(keys::IMPORT_PENDING);
    let Some(machine) = Link::of(reader.object).filter(|_| !is_importing) else {
        return Ok(None);
    };
    let own = reader.labelled::<Nic>(reader.identity).await?;
    if own.iter().any(|nic| reader.is_from_this_cluster(&**nic)) {
        return Ok(None);
    }
    let own_server = Some(Identity::new(reader.pass.namespace(), machine.name));
    for nic in reader.list(|nic| is_renamed(reader, nic)).await? {
        if !is_abandoned(reader, &nic) || !fits(reader, &nic)? {
            continue;
        }
        let server = match nic.server_id() {
            Some(id) => reader.get::<wire::Server>(id).await?,
            None => None,
        };
        let is_wanted = match server {
            Some(server) => Identity::from_labels(&server.labels) == own_server,
            None => reader.object.spec.ipv4_address.is_some(),
        };
        if is_wanted {
            return Ok(Some(nic.id.clone()));
        }
    }
    Ok(None)
}

/// Whether another object of this cluster and namespace had the NIC, and none has it now.
pub(super) fn is_abandoned(reader: &Reader<NetworkInterface>, nic: &Nic) -> bool {
    former_name(reader, nic).is_some() && reader.other_manager(nic).is_none()
}

/// The name changes before all else, so that what the labels record counts as this object's.
pub(super) fn rename(subject: &Subject<NetworkInterface>, nic: &Nic) -> Option<Change> {
    let patch = json!({"labels": {NAME: subject.identity.name}});
    is_renamed(subject, nic).then(|| Change::patch(nic, &patch))?
}

fn is_renamed(subject: &Subject<NetworkInterface>, nic: &Nic) -> bool {
    let is_same = |former: String| stem(&former) == stem(&subject.identity.name);
    former_name(subject, nic).is_some_and(is_same) && Link::of(subject.object).is_some()
}

fn former_name(subject: &Subject<NetworkInterface>, nic: &Nic) -> Option<String> {
    // An alias is the newer name, and may be that of another entry.
    let former = Identity::all_of(&nic.labels).last()?;
    let is_near =
        former.namespace == subject.identity.namespace && subject.is_from_this_cluster(nic);
    (is_near && !subject.is_labelled(nic)).then_some(former.name)
}

fn stem(name: &str) -> &str {
    let parts = name.rsplit_once('.').filter(|(_, end)| is_digest(end));
    parts.map_or(name, |(start, _)| start)
}
