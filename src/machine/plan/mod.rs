//! What to do about a machine, given its render and its live children. There is no I/O here.
//!
//! The operator carries the [`Plan`] out, and `diff` prints it.

mod disposal;
mod disruption;
mod import;
mod interfaces;
mod meanwhile;
mod observed;
mod respelling;

use serde_json::json;

pub use self::disposal::{Situation, Stage, TemplateOutline};
pub use self::disruption::Disruption;
pub use self::import::{finishing_take_over, take_over};
pub use self::meanwhile::{Meanwhile, meanwhile};
pub use self::observed::observe;
pub use self::respelling::{Unresolved, keep_names};
use super::leaves::LeafObject;
use super::render::Blueprint;
use crate::api::{Reason, Resolve, StackitMachine, keys};
use crate::compose::{self, Child, ChildId, Inventory, readiness};
use crate::reconcile::{Blocked, Step};

/// The children that a machine asks for.
pub struct Rendering {
    pub blueprint: Blueprint,
    pub children: Vec<Child>,
    pub unresolved: Option<Unresolved>,
}

impl Rendering {
    pub fn new(
        machine: &StackitMachine,
        blueprint: Blueprint,
        mut children: Vec<Child>,
        unresolved: Option<Unresolved>,
    ) -> Self {
        // A deletion passes the machine's credentials on, and must leave these alone.
        for child in children.iter_mut().filter(|child| child.id.kind.is_leaf()) {
            if child.common().credentials_ref != machine.spec.credentials_ref {
                child.body["metadata"]["annotations"][keys::OWN_CREDENTIALS] = json!("true");
            }
        }
        Self {
            blueprint,
            children,
            unresolved,
        }
    }
}

pub struct Plan {
    /// Leaves that only look at the cloud, and whose answer the changes depend on. Until they have
    /// it, they are applied in place of the render.
    pub probes: Step<Option<Vec<Child>>>,
    /// Blocked if the machine's policy doesn't allow them.
    pub changes: Step<Changes>,
}

/// What comes with applying the render.
pub struct Changes {
    /// The servers that it takes down.
    pub disruptions: Vec<(ChildId, Disruption)>,
    /// Children that the spec now names by `ref`, which says that the machine doesn't own them.
    pub disowned: Vec<ChildId>,
    /// Children that are no longer rendered, and can go now.
    pub orphans: Vec<ChildId>,
    /// Children that are no longer rendered, and go once the server is ready without them. Undoing
    /// the edit needs them.
    pub superseded: Vec<ChildId>,
}

pub fn plan(
    machine: &StackitMachine,
    rendering: &Rendering,
    inventory: &Inventory,
    resolve: Resolve,
) -> Plan {
    Plan {
        probes: probes(rendering, inventory),
        changes: changes(machine, rendering, inventory, resolve),
    }
}

fn probes(rendering: &Rendering, inventory: &Inventory) -> Step<Option<Vec<Child>>> {
    let children = &rendering.children;
    match &rendering.unresolved {
        None => import::probes(rendering, inventory),
        Some(Unresolved::Lookup(id)) => {
            let image = children.iter().filter(|it| it.id == *id);
            Ok(Some(image.cloned().collect()))
        }
        Some(Unresolved::Unknown(id)) => {
            let message = format!(
                "waiting for {id}, to tell whether the image has changed; check that it exists and is Ready"
            );
            Err(Blocked::waiting(Reason::WaitingForReference, message).doubtful())
        }
    }
}

fn changes(
    machine: &StackitMachine,
    rendering: &Rendering,
    inventory: &Inventory,
    resolve: Resolve,
) -> Step<Changes> {
    let (blueprint, children) = (&rendering.blueprint, &rendering.children);
    let status = machine.status.as_ref();
    let has_run = status.is_some_and(|it| it.server_id.is_some());
    let mut changes = Changes {
        disruptions: disruption::check(blueprint.spec(), children, inventory, has_run, resolve)?,
        disowned: Vec::new(),
        orphans: Vec::new(),
        superseded: Vec::new(),
    };
    // A server's groups are on its interfaces.
    let is_server_part = |id: &ChildId| id.kind.is("Server") || id.kind.is("NetworkInterface");
    let mut parts = children.iter().filter(|child| is_server_part(&child.id));
    let servers_are_ready = parts.all(|part| {
        part.deferred.is_none()
            && compose::is_applied(part, inventory)
            && readiness::is_ready(&part.id, inventory)
    });
    for (id, live) in inventory.unrendered(children) {
        let undo_needs_it = live.is_boot_disk()
            || id.kind.is_leaf() && !id.kind.is_precious()
            || interfaces::has_successor(id, machine, blueprint, inventory);
        if blueprint.refers_to(id) && !live.is_deleted() {
            changes.disowned.push(id.clone());
        } else if undo_needs_it && !servers_are_ready {
            changes.superseded.push(id.clone());
        } else {
            changes.orphans.push(id.clone());
        }
    }
    Ok(changes)
}
