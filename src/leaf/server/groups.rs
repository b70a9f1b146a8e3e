//! Adding and removing a server's security groups.

use super::{first_interface::likeliest, first_nic, order};
pub(super) use crate::leaf::groups::{add_inherited, for_new as for_new_server};
use crate::{
    api::{Difference, NetworkInterface, Server, ServerStatus},
    leaf::{
        change::Change,
        groups::{self, check_attachable, unwanted_default},
        reader::Reader,
    },
    reconcile::{Blocked, Step},
    stackit::{Request, Resource, wire},
};

/// How the server's groups differ from those that the spec lists, if we would change them.
pub(super) async fn mismatch(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
) -> Step<Option<Difference>> {
    let listed = &reader.object.spec.security_groups;
    let Some(nic) = likeliest(reader, server).filter(|_| !listed.is_empty()) else {
        return Ok(None);
    };
    let (wanted, attached) = (groups::listed(reader).await?, &nic.security_groups);
    let differs = wanted.iter().any(|id| !attached.contains(id))
        || unwanted_default(reader, attached, &wanted).await?.is_some();
    let mut actual = Vec::new();
    for id in attached.iter().filter(|_| differs) {
        let group = reader.get::<wire::SecurityGroup>(id).await?;
        actual.push(group.map_or(id.clone(), |group| format!("{id} named {}", group.name)));
    }
    Ok(differs
        .then(|| Difference::new("securityGroups", listed.join(" and "), actual.join(" and "))))
}

/// Who looks after the groups.
pub enum Observed {
    OnServer(Own),
    /// The first interface isn't Ready. It may be taking the NIC over, and reads our record for that.
    BeingHandedOver,
    /// With the groups that others put on the first.
    OnInterfaces(Vec<String>),
}

#[derive(Default)]
pub struct Own {
    /// The NIC whose groups were looked at, if any were.
    pub nic_id: Option<String>,
    /// The IDs of the spec's groups.
    pub listed: Vec<String>,
    /// A group that the server should have and lacks. It is fit to be attached.
    pub missing: Option<String>,
    /// The default group, if the server has it and shouldn't. Read only once none is missing.
    pub unwanted_default: Option<String>,
}

/// `ours` are the groups that we attached, or are about to.
pub(super) async fn observe(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
    ours: &[String],
) -> Step<Observed> {
    let Some(first) = reader.object.spec.interface_refs.first() else {
        return observe_own(reader, server, ours)
            .await
            .map(Observed::OnServer);
    };
    if reader.ready_id::<NetworkInterface>(first).await.is_err() {
        return Ok(Observed::BeingHandedOver);
    }
    let status = reader.referent::<NetworkInterface>(first)?.status;
    let inherited = status.and_then(|it| it.inherited).unwrap_or_default();
    Ok(Observed::OnInterfaces(inherited.security_groups))
}

async fn observe_own(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
    ours: &[String],
) -> Step<Own> {
    let mut wanted = groups::listed(reader).await?;
    let mut seen = Own {
        listed: wanted.clone(),
        ..Own::default()
    };
    let is_managed = !wanted.is_empty() || !ours.is_empty();
    let Some(nic) = likeliest(reader, server).filter(|_| is_managed) else {
        return Ok(seen);
    };
    seen.nic_id = Some(nic.nic_id.clone());
    groups::add_default(reader, &mut wanted).await?;
    let attached = &nic.security_groups;
    seen.missing = wanted.iter().find(|id| !attached.contains(id)).cloned();
    if seen.missing.is_some() {
        check_attachable(reader, seen.missing.as_slice()).await?;
    } else {
        seen.unwanted_default = unwanted_default(reader, attached, &wanted).await?;
    }
    Ok(seen)
}

pub(super) fn plan(
    server: &wire::Server,
    seen: Observed,
    status: &mut ServerStatus,
) -> Step<Option<Change>> {
    match seen {
        Observed::OnServer(own) => plan_own(server, own, &mut status.attached_security_groups),
        Observed::BeingHandedOver if status.attached_security_groups.is_empty() => Ok(None),
        Observed::BeingHandedOver => Err(Blocked::waiting_for_reference(
            "waiting until the first interface is Ready, and has taken the security groups over",
        )),
        Observed::OnInterfaces(of_others) => {
            status.attached_security_groups.clear();
            // An interface that is made to take the place of the first starts with these.
            status.inherited.get_or_insert_default().security_groups = of_others;
            Ok(None)
        }
    }
}

/// The next group to add or remove. Additions come first, so that an edit drops no connection.
fn plan_own(server: &wire::Server, seen: Own, ours: &mut Vec<String>) -> Step<Option<Change>> {
    if seen.listed.is_empty() && ours.is_empty() {
        return Ok(None);
    }
    let nic = seen.nic_id.and_then(|id| order::listed(server, &id));
    let attached = match (nic.or(first_nic(server)), server.state()) {
        (Some(nic), _) => &nic.security_groups,
        (None, Some("DEALLOCATED")) => return Ok(None),
        (None, _) => return Err(Blocked::transitioning("the server has no NIC yet")),
    };
    let is_dropped = |id: &String| attached.contains(id) && !seen.listed.contains(id);
    let dropped: Vec<_> = ours.iter().filter(|id| is_dropped(id)).cloned().collect();
    let mut still_ours = [dropped.as_slice(), &seen.listed].concat();
    still_ours.sort();
    // With `ours` empty we would stop managing groups before the default group is back.
    if seen.missing.is_none() || !still_ours.is_empty() {
        *ours = still_ours;
    }
    if let Some(id) = seen.missing {
        let request = Request::add_security_group(&server.id, &id);
        let summary = format!("add security group {id}");
        return Ok(Some(Change::new(request, summary)));
    }
    let unwanted = seen.unwanted_default.or(dropped.into_iter().next());
    Ok(unwanted.map(|id| {
        let request = Request::remove_security_group(&server.id, &id);
        Change::new(request, format!("remove security group {id}"))
    }))
}
