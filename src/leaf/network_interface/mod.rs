//! NetworkInterface. Attaching and detaching are the Server's work.

mod creation;
mod renamed;
mod take_over;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, net::IpAddr};

use ipnet::IpNet;
use serde_json::json;

use super::{
    change::{Action, Change},
    groups::{self, NamesGroups},
    kind::Leaf,
    managed::Item,
    reader::Reader,
    settings::{self, Setting},
    subject::Subject,
};
use crate::{
    api::{
        Difference, InheritedSettings, LeafKind, NetworkInterface, NetworkInterfaceStatus, Reason,
        Reported, Server,
    },
    reconcile::{Ready, Step, Topic},
    stackit::{self, Reply, Request, wire},
};

type Nic = wire::NetworkInterface;

const ALLOWED: &str = "allowedAddresses";
const SECURITY: &str = "nicSecurity";

/// What should become of the NIC's groups.
#[derive(Clone, Default)]
pub struct Groups {
    /// The IDs of the spec's groups.
    listed: Vec<String>,
    /// Those that it should have and lacks. They are fit to be attached.
    missing: Vec<String>,
    /// Those that it has and shouldn't.
    unwanted: Vec<String>,
}

#[derive(Default)]
pub struct Observed {
    /// The groups that were its Server's, on a NIC that is being taken over.
    handed_on: Vec<String>,
    /// `None` while its groups are left as they are. A read that fails holds up only the groups.
    groups: Option<Step<Groups>>,
}

impl Leaf for NetworkInterface {
    type Memory = ();
    type Observed = Observed;
    const RECREATES: bool = true;
    const REWRITES_SHARED_LISTS: bool = true;

    fn is_disposable(cloud: &Nic) -> bool {
        cloud.server_id().is_none()
    }

    async fn creation(reader: &Reader<'_, Self>, _: &mut Self::Status) -> Step<Request> {
        creation::request(reader).await
    }

    fn after_create(
        _: &Reader<Self>,
        reply: stackit::Result<Reply>,
        status: &mut Self::Status,
        _: &mut (),
    ) -> stackit::Result<Nic> {
        let nic = reply?.resource()?;
        // The address is on record from the moment that the ID is.
        Self::mirror(&nic, status);
        Ok(nic)
    }

    fn mirror(cloud: &Nic, status: &mut Self::Status) {
        status.ipv6.clone_from(&cloud.ipv6);
        status.mac.clone_from(&cloud.mac);
        status.server_id = cloud.server_id().map(Into::into);
        // The rest outlives the NIC, since the next one is made from it.
        if !cloud.id.is_empty() {
            status.network_id = Some(cloud.network_id.clone());
            status.ipv4.clone_from(&cloud.ipv4);
            (status.attached_security_groups, status.inherited) = ours_and_others(cloud);
        }
    }

    async fn observe(reader: &Reader<'_, Self>, cloud: &Nic, _: &mut ()) -> Step<Self::Observed> {
        follow_servers(reader, cloud);
        // The first labels end the hand-over, so none is written before this is known.
        let handed_on = take_over::groups_of_server(reader, cloud).await?;
        let groups = observe_groups(reader, cloud, &handed_on).await.transpose();
        Ok(Observed { handed_on, groups })
    }

    fn plan(
        subject: &Subject<Self>,
        cloud: &Nic,
        observed: Self::Observed,
        status: &mut NetworkInterfaceStatus,
    ) -> Step<Option<Action>> {
        if let Some(change) = renamed::rename(subject, cloud) {
            return Ok(Some(Action::Change(change)));
        }
        let groups = observed.groups.transpose();
        let attached = &cloud.security_groups;
        let (mut ours, mut next) = (own_groups(subject, cloud), attached.clone());
        ours.extend(observed.handed_on);
        match &groups {
            Ok(Some(seen)) => {
                next.retain(|id| !seen.unwanted.contains(id));
                next.extend(seen.missing.iter().cloned());
                // A dropped group stays on record until STACKIT shows that it is off.
                ours.retain(|id| seen.unwanted.contains(id));
                ours.extend(seen.listed.iter().cloned());
            }
            // Security without the groups would cut the server off.
            Err(blocked) if !cloud.is_secured() => return Err(blocked.clone()),
            _ => {}
        }
        let mut settings = Vec::from(settings_of(subject.object, cloud));
        settings.push(Setting::new("securityGroups", &next, attached).unrecorded());
        let items = Vec::from_iter(ours.iter().map(|id| Item::SecurityGroup(id)));
        match settings::update(subject, cloud, None, &settings, &items, &mut status.record)? {
            Some(change) => Ok(Some(Action::Change(change))),
            None => groups.map(|_| None),
        }
    }

    /// The same whether or not it is attached, so that its owner has nothing new to report.
    fn health(cloud: &Nic) -> Step<Ready> {
        let address = cloud.ipv4.as_ref().or(cloud.ipv6.as_ref());
        let message = format!("the NIC has {}", address.map_or("no address", |it| it));
        Ok(Ready::new(Reason::Available, message))
    }

    async fn reported(_: &Reader<'_, Self>, cloud: &Nic) -> Step<Reported> {
        Ok(vec![
            ("networkId", Some(cloud.network_id.clone())),
            ("ipv4Address", Some(cloud.ipv4.clone().unwrap_or_default())),
        ])
    }

    async fn mismatches(reader: &Reader<'_, Self>, cloud: &Nic) -> Step<Vec<Difference>> {
        take_over::mismatches(reader, cloud)
    }

    async fn search(reader: &Reader<'_, Self>) -> Step<Option<String>> {
        take_over::search(reader).await
    }

    /// STACKIT would pull it out of a running server.
    async fn before_delete(reader: &Reader<'_, Self>, cloud: &Nic) -> Step<Option<Change>> {
        match cloud.server_id() {
            Some(server) => Err(reader.attached_to(server)),
            None => Ok(None),
        }
    }

    /// The machine's groups could never be deleted while a retained NIC had them.
    async fn before_detach(reader: &Reader<'_, Self>, cloud: &Nic) -> Step<Option<Change>> {
        Self::before_delete(reader, cloud).await?;
        let (ours, mut rest) = (own_groups(reader, cloud), cloud.security_groups.clone());
        if ours.is_empty() {
            return Ok(None);
        }
        rest.retain(|id| !ours.contains(id));
        groups::add_default(reader, &mut rest).await?;
        let patch = Change::patch(cloud, &json!({"securityGroups": rest}));
        Ok(patch.filter(|_| rest != cloud.security_groups))
    }
}

/// Whether the object's status has all that it takes to make this NIC again as it is now. One that
/// a server's create made goes with that server.
pub(super) fn is_on_record(interface: &NetworkInterface, nic: &Nic) -> bool {
    interface.status.as_ref().is_some_and(|status| {
        status.nic_id.as_ref() == Some(&nic.id)
            && status.ipv4 == nic.ipv4
            && status.inherited == ours_and_others(nic).1
    })
}

/// The groups that the NIC's labels say we attached, and all that they don't account for.
fn ours_and_others(nic: &Nic) -> (Vec<String>, Option<InheritedSettings>) {
    let sorted = |list: &[String]| list.iter().cloned().collect::<BTreeSet<_>>().into_iter();
    let is_ours = |item: Item| item.is_in(&nic.labels);
    let (ours, others) =
        sorted(&nic.security_groups).partition(|id| is_ours(Item::SecurityGroup(id)));
    let allowed = sorted(&nic.allowed_addresses).filter(|_| !is_ours(Item::Field(ALLOWED)));
    let inherited = InheritedSettings {
        security_groups: others,
        allowed_addresses: allowed.collect(),
        nic_security: (!nic.is_secured() && !is_ours(Item::Field(SECURITY))).then_some(false),
    };
    (ours, Some(inherited).filter(|it| *it != Default::default()))
}

/// The attached groups that we put there for this object.
fn own_groups(subject: &Subject<NetworkInterface>, nic: &Nic) -> Vec<String> {
    let is_ours = |id: &&String| subject.is_managed(nic, Item::SecurityGroup(id));
    let ours = nic.security_groups.iter().filter(is_ours);
    ours.cloned().collect()
}

async fn observe_groups(
    reader: &Reader<'_, NetworkInterface>,
    nic: &Nic,
    handed_on: &[String],
) -> Step<Option<Groups>> {
    let attached = &nic.security_groups;
    let was_turned_off = reader.is_managed(nic, Item::Field(SECURITY));
    if !wanted_security(reader.object).unwrap_or(nic.is_secured() || was_turned_off) {
        return Ok(Some(Groups {
            unwanted: attached.clone(),
            ..Groups::default()
        }));
    }
    let listed = groups::listed(reader).await?;
    let mut ours = own_groups(reader, nic);
    ours.extend_from_slice(handed_on);
    if listed.is_empty() && ours.is_empty() && nic.is_secured() {
        return Ok(None);
    }
    let mut wanted = listed.clone();
    groups::add_default(reader, &mut wanted).await?;
    let missing = Vec::from_iter(wanted.iter().filter(|id| !attached.contains(id)).cloned());
    groups::check_attachable(reader, &missing).await?;
    ours.retain(|id| !wanted.contains(id));
    ours.extend(groups::unwanted_default(reader, attached, &wanted).await?);
    Ok(Some(Groups {
        listed,
        missing,
        unwanted: ours,
    }))
}

/// Groups and allowed addresses work only with security, so a spec that has any asks for it.
fn wanted_security(interface: &NetworkInterface) -> Option<bool> {
    let (spec, (names, refs)) = (&interface.spec, interface.groups());
    let allows_more = spec.allowed_addresses.iter().flatten().next().is_some();
    let is_implied = allows_more || !names.is_empty() || !refs.is_empty();
    spec.nic_security.or(is_implied.then_some(true))
}

fn wanted_addresses(interface: &NetworkInterface) -> Option<Vec<String>> {
    match interface.spec.nic_security {
        // STACKIT turns security off only once those of others are gone too.
        Some(false) => Some(Vec::new()),
        _ => interface.spec.allowed_addresses.as_deref().map(normal_form),
    }
}

fn settings_of(interface: &NetworkInterface, nic: &Nic) -> [Setting; 2] {
    let allowed = normal_form(&nic.allowed_addresses);
    let allowed = Setting::new(ALLOWED, wanted_addresses(interface), allowed);
    [
        allowed.unordered().or([""; 0]),
        Setting::new(SECURITY, wanted_security(interface), nic.nic_security).or(true),
    ]
}

/// One spelling for each address or prefix, and each once, since STACKIT refuses a duplicate.
fn normal_form(addresses: &[String]) -> Vec<String> {
    let spell = |text: &String| {
        let address = || text.parse::<IpAddr>().map(IpNet::from);
        match text.parse::<IpNet>().or_else(|_| address()) {
            Ok(net) if net.prefix_len() == net.max_prefix_len() => net.addr().to_string(),
            Ok(net) => net.trunc().to_string(),
            Err(_) => text.clone(),
        }
    };
    Vec::from_iter(addresses.iter().map(spell).collect::<BTreeSet<_>>())
}

/// Reads the NIC again when a Server shows that it has come or gone, and not a drift interval later.
fn follow_servers(reader: &Reader<NetworkInterface>, nic: &Nic) {
    let pass = reader.pass;
    let users = Topic::Using(NetworkInterface::INFO.kind, pass.neighbour(pass.name()));
    let mut servers = pass.find(&pass.context.cache::<Server>(), users);
    if let Some(id) = nic.server_id() {
        servers.extend(reader.objects_with_id::<Server>(id));
    }
    let statuses = servers
        .iter()
        .filter_map(|it| it.decode::<Server>().ok()?.status);
    for status in statuses {
        let shows_it = status
            .nics
            .iter()
            .any(|it| it.nic_id.as_ref() == Some(&nic.id));
        let is_on_it = nic.server_id().is_some() && nic.server_id() == status.server_id.as_deref();
        // A server that is being made, or is deallocated, shows no NIC at all.
        let tells = !status.nics.is_empty() || status.record.state.is_none();
        if tells && shows_it != is_on_it {
            reader.expect_change::<Nic>(&nic.id);
        }
    }
}
