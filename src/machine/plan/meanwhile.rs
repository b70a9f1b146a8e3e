//! The part of a render that takes no server down, and so needn't wait for a turn in a rollout.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Changes, Disruption};
use crate::api::{self, Kind, StackitMachine, keys, machine_fields};
use crate::compose::{Child, ChildId, Inventory, Live};
use crate::machine::render::GROUP_FIELDS;

pub struct Meanwhile {
    pub children: Vec<Child>,
    /// The orphans that the servers can do without already.
    pub orphans: Vec<ChildId>,
    /// The rest.
    held_back: Vec<Json>,
}

impl Meanwhile {
    /// Of what is held back, and of the machine's own say in that. So it changes too if the machine
    /// comes to ask for the very value that its template is waiting for.
    pub fn digest(&self, machine: &StackitMachine) -> String {
        let spec = json!(machine.spec);
        let of_build = machine_fields::of_build().map(|(field, ..)| field.path);
        let paths = of_build.chain(["machineType", "powerState"]);
        let own = paths.map(|path| path.split('.').fold(&spec, |node, step| &node[step]));
        api::digest(&(&self.held_back, Vec::from_iter(own)))
    }
}

/// An object that a spec names, by kind and name.
type Named = (String, String);

/// `None` if a server is no longer rendered, since all that it uses would go before it.
pub fn meanwhile(
    rendered: &[Child],
    changes: &Changes,
    inventory: &Inventory,
) -> Option<Meanwhile> {
    let (mut children, mut held_back) = (rendered.to_vec(), Vec::new());
    for (id, disruption) in &changes.disruptions {
        let server = children.iter_mut().find(|it| it.id == *id)?;
        held_back.push(keep_running(server, inventory.live(id)?, disruption));
    }

    // What only the next server needs, such as its boot disk and that one's image, isn't made yet.
    let used = references_of(children.iter().filter(|it| it.id.kind.is("Server")));
    let mut for_next = &references_of(rendered.iter().filter(|it| it.id.kind.is("Server"))) - &used;
    for_next.extend(references_of(
        children
            .iter()
            .filter(|it| for_next.contains(&name(&it.id))),
    ));
    let needed = references_of(
        children
            .iter()
            .filter(|it| !for_next.contains(&name(&it.id))),
    );
    let can_wait = |Child { id, .. }: &mut Child| {
        let name = name(id);
        for_next.contains(&name) && !needed.contains(&name) && inventory.live(id).is_none()
    };
    held_back.extend(children.extract_if(.., can_wait).map(|it| it.body));

    let orphans = changes.orphans.iter();
    Some(Meanwhile {
        children,
        orphans: orphans
            .filter(|id| !used.contains(&name(id)))
            .cloned()
            .collect(),
        held_back,
    })
}

/// Puts the live values back into the fields that take a server down, and gives those it took out.
fn keep_running(server: &mut Child, live: &Live, disruption: &Disruption) -> Json {
    let mut fields = vec!["machineType"];
    if live.body["spec"]["powerState"] == "Active" {
        fields.push("powerState");
    }
    if let Disruption::Replace(_) = disruption {
        let create_only = server.id.kind.create_only().iter();
        fields.extend(create_only.filter_map(|it| it.path.split('.').next()));
        let alias = live.annotation(keys::ALIAS).map(Json::from);
        set(
            &mut server.body["metadata"]["annotations"],
            keys::ALIAS,
            alias,
        );
    }
    if disruption.changes_first_interface() {
        fields.push("interfaceRefs");
        // A Server that names no interface has the groups itself.
        fields.extend(GROUP_FIELDS);
    }
    let mut taken = json!({});
    for field in fields {
        let running = live.body["spec"].get(field);
        let wanted = set(&mut server.body["spec"], field, running.cloned());
        if wanted.as_ref() != running {
            taken[field] = json!(wanted);
        }
    }
    taken
}

/// Sets or removes a field, and gives what it held.
fn set(object: &mut Json, field: &str, value: Option<Json>) -> Option<Json> {
    let fields = object.as_object_mut()?;
    match value {
        Some(value) => fields.insert(field.into(), value),
        None => fields.remove(field),
    }
}

fn references_of<'a>(children: impl Iterator<Item = &'a Child>) -> BTreeSet<Named> {
    let references = |Child { id, body, .. }: &Child| match id.kind.kind.as_str() {
        "Server" => Some(api::Server::deserialize(body).ok()?.references()),
        "Volume" => Some(api::Volume::deserialize(body).ok()?.references()),
        "NetworkInterface" => Some(api::NetworkInterface::deserialize(body).ok()?.references()),
        _ => None,
    };
    let all = children.filter_map(references).flatten();
    all.map(|to| (to.kind.into(), to.name)).collect()
}

fn name(id: &ChildId) -> Named {
    (id.kind.kind.clone(), id.name.clone())
}
