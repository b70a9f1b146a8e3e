//! Which of a machine's interfaces stands for one that its spec asks for.
//!
//! An interface's name holds a digest of its network and its fixed address. Writing down the address
//! that it was assigned, or dropping a fixed one, gives another name and must keep the interface.
//! So must moving a fixed address to another entry, since no second interface can have it.

use kube::ResourceExt;

use crate::api::{Built, FIRST_INTERFACE, Resolve, ServerSpec, ServerStatus, StackitMachine, keys};
use crate::compose::{ChildId, ChildKind, Inventory, Live};
use crate::machine::leaves;
use crate::machine::render::{Blueprint, Interface, Kept, is_interface_for};

const KIND: &str = "NetworkInterface";

/// An interface that exists in the cloud.
struct Existing {
    name: String,
    /// The name that the spec last gave it, which tells whose entry it is.
    written: String,
    id: String,
    built: Built,
}

/// Adds to `kept`, which must have the Network's name already.
pub fn keep_names(
    machine: &StackitMachine,
    mut wanted: Vec<Interface>,
    inventory: &Inventory,
    resolve: Resolve,
    kept: &mut Kept,
) {
    let (owner, existing) = (machine.name_any(), existing(machine, inventory));
    let server = inventory.get("Server", &owner);
    let given = server.and_then(Live::spec::<ServerSpec>);
    let given = given.map(|it| it.interface_refs).unwrap_or_default();
    let server: ServerStatus = server.map(|it| it.status()).unwrap_or_default();
    let built_with = server.record.built.unwrap_or_default();
    let is_attached =
        |it: &&Existing| (server.nics.iter()).any(|nic| nic.nic_id.as_ref() == Some(&it.id));

    let fits = |it: &Existing, fixed| {
        let fields = ChildKind::leaf(KIND).create_only();
        it.built.differences(fields, fixed, resolve).is_empty()
    };
    for interface in &mut wanted {
        if let Some(network) = interface.fixed.pointer_mut("/networkRef/name") {
            *network = (kept.name("Network", network.as_str().unwrap_or_default())).into();
        }
    }

    let mut chosen = Vec::new();
    for Interface { entry, name, fixed } in &wanted {
        let fitting = (existing.iter()).filter(|it| {
            is_interface_for(&owner, entry.as_deref(), &it.written) && fits(it, fixed)
        });
        let by_name = by_name(machine, name, inventory);
        // Any address fits a spec that names none. A choice that the Server has been given stands.
        // Else the server's own comes first: during a replacement the old one, as an undo needs.
        let is_settled = |it: &&Existing| {
            by_name.as_ref() == Some(&it.name) && given.iter().any(|to| to.name == it.name)
        };
        let was_built_with = |it: &&Existing| built_with.has(FIRST_INTERFACE, &it.name);
        let in_use = (fitting.clone().find(is_settled))
            .or_else(|| fitting.clone().find(was_built_with))
            .or_else(|| fitting.clone().find(is_attached));
        // One that a running server doesn't have was made for an address that is withdrawn.
        let may_be_spare = server.nics.is_empty() || fixed.get("ipv4Address").is_some();
        let spare = fitting.clone().find(|_| may_be_spare);
        let name_of = |it: &Existing| it.name.clone();
        chosen.push(in_use.map(name_of).or(by_name).or(spare.map(name_of)));
    }

    // What no entry keeps for itself passes to the one that asks for its address.
    let (held, mut dropped): (Vec<_>, Vec<_>) =
        (existing.iter()).partition(|it| chosen.iter().flatten().any(|name| *name == it.name));
    dropped.retain(|it| is_further(&owner, &it.name));
    for (Interface { entry, name, fixed }, mut found) in wanted.iter().zip(chosen) {
        let has_one = held.iter().any(|it| found.as_ref() == Some(&it.name));
        if !has_one
            && entry.is_some()
            && fixed.get("ipv4Address").is_some()
            && let Some(position) = dropped.iter().position(|it| fits(it, fixed))
        {
            found = Some(dropped.remove(position).name.clone());
        }
        if let Some(found) = found.filter(|found| found != name) {
            let key = format!("{KIND}/{name}");
            if inventory.get(KIND, name).is_some() || existing.iter().any(|it| it.name == *name) {
                kept.taken.insert(key.clone());
            }
            kept.names.insert(key, found);
        }
    }

    let first = (existing.iter()).filter(|it| is_interface_for(&owner, None, &it.name));
    let first = first.min_by_key(|it| !built_with.has(FIRST_INTERFACE, &it.name));
    kept.interface_network_id = first.and_then(|it| Some(it.built.value("networkId")?.into()));
}

fn is_further(machine: &str, name: &str) -> bool {
    let entry = name.rsplit('.').nth(1);
    entry.is_some() && is_interface_for(machine, entry, name)
}

/// The name that the spec last gave the child.
fn last_written(machine: &StackitMachine, id: &ChildId, inventory: &Inventory) -> String {
    let kept = machine.status.iter().flat_map(|it| &it.kept_names);
    let mut keys = kept.filter(|(_, name)| **name == id.name);
    let recorded = keys.find_map(|(key, _)| key.strip_prefix(KIND)?.strip_prefix('/'));
    let alias = || inventory.live(id)?.annotation(keys::ALIAS);
    recorded.or_else(alias).unwrap_or(&id.name).into()
}

/// The child that has the name which is `written`, or has stood for it before.
fn by_name(machine: &StackitMachine, written: &str, inventory: &Inventory) -> Option<String> {
    let status = machine.status.as_ref();
    let earlier = status.and_then(|it| it.kept_names.get(&format!("{KIND}/{written}")));
    let named = |is_it: &dyn Fn(&ChildId, Option<&str>) -> bool| {
        let mut children = inventory.of(KIND);
        let found = children.find(|(id, live)| is_it(id, live.annotation(keys::ALIAS)));
        found.map(|(id, _)| id.name.clone())
    };
    (earlier.cloned())
        .or_else(|| named(&|_, alias| alias == Some(written)))
        .or_else(|| named(&|id, _| id.name == written))
}

/// That includes one whose child was deleted by hand, and is about to be made again.
fn existing(machine: &StackitMachine, inventory: &Inventory) -> Vec<Existing> {
    let held = inventory.of(KIND).filter_map(|(id, live)| {
        Some(Existing {
            name: id.name.clone(),
            written: last_written(machine, id, inventory),
            id: live.cloud_id(&id.kind)?.into(),
            built: leaves::built_or_spec(id, live),
        })
    });
    let disposal = machine.status.iter().flat_map(|it| &it.disposal);
    let released = disposal
        .flat_map(|it| &it.children)
        .filter_map(|(key, it)| {
            let child = ChildId::parse_leaf(key).filter(|id| id.kind.is(KIND))?;
            let released = it.released.clone()?;
            Some(Existing {
                written: last_written(machine, &child, inventory),
                name: child.name,
                id: released.id,
                built: released.built?,
            })
        });
    held.chain(released).collect()
}

/// Whether the child is an interface in whose place the spec asks for another.
pub fn has_successor(
    id: &ChildId,
    machine: &StackitMachine,
    blueprint: &Blueprint,
    inventory: &Inventory,
) -> bool {
    let (owner, written) = (machine.name_any(), last_written(machine, id, inventory));
    let succeeds = |it: &Interface| is_interface_for(&owner, it.entry.as_deref(), &written);
    id.kind.is(KIND) && blueprint.interfaces().iter().any(succeeds)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::reconcile::Stored;

    /// The address of the interface that stands for the first one, or `new`. Each of `existing` is
    /// an address, with a `=` if it was fixed, a `*` if the server was built with it, and a `+` if
    /// the server has it now. A `>` marks the one that the Server names, and a `!` gives the
    /// server an interface that has no object.
    fn chosen(existing: &str, network: &str) -> String {
        let machine = |network: &str| {
            let spec = format!("{{projectId: p, network: {{{network}}}}}");
            StackitMachine::new("web", serde_saphyr::from_str(&spec).unwrap())
        };
        let wanted = |network: &str| {
            Blueprint::new(&machine(network), None)
                .unwrap()
                .interfaces()
        };
        let mut inventory = Inventory::default();
        let mut add = |kind, name: &str, spec, status| {
            let object = json!({"metadata": {"name": name}, "spec": spec, "status": status});
            let stored: Stored = serde_json::from_value(object).unwrap();
            inventory.insert(ChildId::leaf(kind, name), stored.into());
        };
        let (mut spec, mut server) = (json!({"projectId": "p"}), json!({}));
        for text in existing.split_whitespace() {
            let address = text.trim_matches(['=', '*', '+', '!', '>']);
            let fixed = text
                .contains('=')
                .then(|| format!("ipv4Address: {address}"));
            let name = wanted(&fixed.unwrap_or_default()).remove(0).name;
            let built =
                json!({"networkRef": ["web"], "networkId": ["lan"], "ipv4Address": [address]});
            if text.contains('>') {
                spec["interfaceRefs"] = json!([{"name": name}]);
            }
            add(
                KIND,
                &name,
                json!({}),
                json!({"nicId": address, "built": built}),
            );
            if text.contains('*') {
                server["built"] = json!({FIRST_INTERFACE: [name]});
            }
            if text.contains('+') {
                server["nics"] = json!([{"nicId": address}]);
            }
        }
        if existing.contains('!') {
            server["nics"] = json!([{"nicId": "implicit"}]);
        }
        add("Server", "web", spec, server);
        let (mut kept, written) = (Kept::default(), wanted(network).remove(0).name);
        keep_names(
            &machine(network),
            wanted(network),
            &inventory,
            &|_, _| None,
            &mut kept,
        );
        let id = ChildId::leaf(KIND, &kept.name(KIND, &written));
        let is_taken = id.name != written && inventory.get(KIND, &written).is_some();
        assert_eq!(!kept.taken.is_empty(), is_taken, "{existing}");
        let found = inventory.live(&id).and_then(|it| it.cloud_id(&id.kind));
        found.unwrap_or("new").into()
    }

    #[test]
    fn an_interface_stays_for_as_long_as_it_has_what_the_spec_asks_for() {
        for (existing, network, expected) in [
            ("a*+", "ipv4Address: a", "a"),
            ("a*+", "ipv4Address: b", "new"),
            ("a*+", "id: lan", "a"),
            ("a*+", "id: wan", "new"),
            ("=a*+", "", "a"),
            // There is no server yet.
            ("a", "ipv4Address: a", "a"),
            ("=a", "", "a"),
            // The replacement is unfinished, and then finished.
            ("a* =b+>", "", "a"),
            ("a =b*+>", "", "b"),
            // It finished just as the undo was applied.
            ("a> =b*+", "", "a"),
            ("=b!", "", "new"),
        ] {
            assert_eq!(
                chosen(existing, network),
                expected,
                "{network} with {existing}"
            );
        }
    }
}
