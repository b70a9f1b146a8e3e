//! What applying a render would do to a server that exists.

use std::fmt;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::api::{
    self, FIRST_INTERFACE, FIRST_NIC, NetworkInterfaceSpec, PowerState, Reason, Resolve,
    ServerSpec, ServerStatus, StackitMachineSpec, UpdatePolicy, machine_fields,
};
use crate::compose::{Child, ChildId, Inventory, Live, readiness};
use crate::machine::leaves::{self, LeafObject};
use crate::reconcile::{Blocked, Step};

/// What an edit of a Server's spec costs.
#[derive(Clone, Debug, PartialEq)]
pub enum Disruption {
    /// It is resized, which takes it down for a while if it `is_running`.
    Resize {
        is_running: bool,
    },
    Stop,
    /// These fields can't change on a server.
    Replace(Vec<&'static str>),
    /// It is no longer rendered.
    Delete,
}

impl Disruption {
    /// Judges a Server's new spec against what was built. A spec that can't be read is left for
    /// admission to refuse.
    pub fn of(id: &ChildId, live: &Live, wanted: &Json, resolve: Resolve) -> Option<Self> {
        if !id.kind.is("Server") || !manages_resource(id, live) {
            return None;
        }
        let (old, new): (ServerSpec, _) = (live.spec()?, ServerSpec::deserialize(wanted).ok()?);
        let built = leaves::built_or_spec(id, live);
        let differences = built.differences(id.kind.create_only(), wanted, resolve);
        let mut fields = Vec::from_iter(differences.iter().map(|it| it.path));
        if api::first_interface_change(&built, &new, resolve).is_some() {
            fields.push(FIRST_INTERFACE);
        }
        let is_under_way = new.update_policy == UpdatePolicy::Replace
            && (old.interface_refs.first()).is_none_or(|it| Some(it) == new.interface_refs.first())
            && api::server_build(&json!(old)) == api::server_build(&json!(new));
        if !fields.is_empty() && !is_under_way {
            return Some(Self::Replace(fields));
        }
        let is_running = old.power_state == PowerState::Active;
        if is_running && new.power_state != PowerState::Active {
            return Some(Self::Stop);
        }
        let types = [old.machine_type, live.status::<ServerStatus>().machine_type];
        (!types.contains(&new.machine_type)).then_some(Self::Resize { is_running })
    }

    /// Whether the next server can't have the first interface of this one.
    pub fn changes_first_interface(&self) -> bool {
        let moves = |field: &&str| is_network(field) || *field == FIRST_INTERFACE;
        matches!(self, Self::Replace(fields) if fields.iter().any(moves))
    }
}

fn is_network(field: &str) -> bool {
    matches!(field, "networkRef" | "networkId")
}

/// For a server whose first interface has no object yet, so that no record can show the change.
fn lacks_fixed_address(server: &Child, live: &Live, children: &[Child]) -> Option<Disruption> {
    let status: ServerStatus = live.status();
    let first = server
        .typed_spec::<ServerSpec>()?
        .interface_refs
        .into_iter()
        .next()?;
    let first = ChildId::leaf("NetworkInterface", &first.name);
    let interface = children.iter().find(|child| child.id == first)?;
    let wanted = interface
        .typed_spec::<NetworkInterfaceSpec>()?
        .ipv4_address?;
    // STACKIT lists NICs in any order, so each in the network of the first may be that one.
    let listed = status.first_nic().filter(|it| it.ipv4.is_some())?;
    let mut nics = status.nics.iter().chain([listed]);
    let differs =
        !nics.any(|it| it.network_id == listed.network_id && it.ipv4.as_ref() == Some(&wanted));
    let is_unrecorded = status.record.built.as_ref()?.value(FIRST_NIC).is_none();
    (is_unrecorded && differs).then(|| Disruption::Replace(vec![FIRST_INTERFACE]))
}

fn manages_resource(id: &ChildId, live: &Live) -> bool {
    live.cloud_id(&id.kind).is_some() && !live.is_deleted() && !live.only_observes()
}

/// Completes "Server/web ...".
impl fmt::Display for Disruption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let on_machine = |field: &&str| match *field {
            "bootVolumeRef" => "image (bootVolumeRef)".into(),
            FIRST_INTERFACE => format!("its private address ({field})"),
            _ if is_network(field) => format!("network ({field})"),
            "keypairRef" | "keypairName" => format!("ssh ({field})"),
            other => other.to_owned(),
        };
        match self {
            Self::Resize { .. } => f.write_str("is down while it is resized"),
            Self::Stop => f.write_str("is stopped"),
            Self::Replace(fields) => {
                let fields: Vec<_> = fields.iter().map(on_machine).collect();
                write!(f, "needs a new server to change {}", fields.join(", "))
            }
            Self::Delete => f.write_str("is no longer rendered, and would be deleted"),
        }
    }
}

/// Refuses a render that the machine's policy doesn't allow, which admission can't always see.
/// Otherwise gives the servers that it takes down.
pub fn check(
    spec: &StackitMachineSpec,
    children: &[Child],
    inventory: &Inventory,
    has_run: bool,
    resolve: Resolve,
) -> Step<Vec<(ChildId, Disruption)>> {
    check_place(spec, children, inventory)?;
    let may_replace = spec.update_policy == Some(UpdatePolicy::Replace);
    let mut disruptions = Vec::new();
    for (id, live) in inventory.of("Server") {
        let rendered = children.iter().find(|child| child.id == *id);
        let disruption = match rendered {
            Some(child) if child.deferred.is_some() => None,
            Some(child) => match Disruption::of(id, live, &child.body["spec"], resolve) {
                Some(it) if it.changes_first_interface() => Some(it),
                other => lacks_fixed_address(child, live, children).or(other),
            },
            None => manages_resource(id, live).then_some(Disruption::Delete),
        };
        let Some(disruption) = disruption else {
            continue;
        };
        let is_allowed = match disruption {
            Disruption::Resize { .. } | Disruption::Stop => true,
            Disruption::Delete => may_replace,
            Disruption::Replace(_) => {
                let spec = rendered.and_then(Child::typed_spec::<ServerSpec>);
                // With no record this may be the edit that puts things right. The leaf can tell.
                let is_unknown =
                    leaves::built(live).is_none() && !readiness::is_ready(id, inventory);
                spec.is_some_and(|it| it.update_policy == UpdatePolicy::Replace) || is_unknown
            }
        };
        if !is_allowed {
            let alternative = match may_replace {
                true => ", only a Server with a bootVolumeRef can be replaced",
                false => OR_REPLACE,
            };
            return Err(refuse(format!("{id} {disruption}"), alternative));
        }
        disruptions.push((id.clone(), disruption));
    }
    if has_run && !may_replace {
        check_boot_disk(children, inventory)?;
    }
    Ok(disruptions)
}

const OR_REPLACE: &str = ", or set spec.updatePolicy to Replace";

fn refuse(cause: String, alternative: &str) -> Blocked {
    let message = format!("{cause}; undo that edit of the machine or its template{alternative}");
    Blocked::stalled(Reason::ReplacementRequired, message)
}

/// Refuses a new boot disk, since there is no Server to refuse it while that object is made again.
fn check_boot_disk(children: &[Child], inventory: &Inventory) -> Step {
    let mut rendered = children.iter().filter(|child| child.is_boot_disk());
    let old = inventory.of("Volume").find(|(_, disk)| disk.is_boot_disk());
    match old.filter(|_| !rendered.any(|disk| inventory.children.contains_key(&disk.id))) {
        Some((id, _)) => Err(refuse(
            format!("the boot disk {id} {}", Disruption::Delete),
            OR_REPLACE,
        )),
        None => Ok(()),
    }
}

/// Disks can't follow a machine elsewhere, so no policy allows a move.
fn check_place(spec: &StackitMachineSpec, children: &[Child], inventory: &Inventory) -> Step {
    let wanted = [
        Some(&spec.project_id),
        spec.region.as_ref(),
        spec.availability_zone.as_ref(),
    ];
    for Child { id, .. } in children.iter().filter(|child| child.builtin) {
        let Some(live) = inventory.live(id).filter(|it| leaves::is_in_place(id, it)) else {
            continue;
        };
        let built = leaves::built(live).unwrap_or_default();
        for (field, wanted) in machine_fields::PLACE.into_iter().zip(wanted) {
            let place = built.value(field).or(live.body["spec"][field].as_str());
            if let Some((wanted, place)) =
                wanted.zip(place).filter(|(wanted, place)| wanted != place)
            {
                let cause = format!(
                    "{field} is now {wanted:?}, but {id} is in {place:?}, and a machine can't move"
                );
                return Err(refuse(cause, ""));
            }
        }
    }
    Ok(())
}
