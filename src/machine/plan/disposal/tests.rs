use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::*;
use crate::api::OrderAction;
use crate::machine::render::{self, Observed};
use crate::reconcile::Stored;

/// A machine, and the children and record that the operator has for it so far.
#[derive(Default)]
struct Story {
    generation: i64,
    inventory: Inventory,
    disposal: Disposal,
}

impl Story {
    fn machine(&self, fields: &str) -> StackitMachine {
        let spec = format!("{{projectId: p, machineType: t, image: {{name: os}}, {fields}}}");
        let mut machine = StackitMachine::new("web", serde_saphyr::from_str(&spec).unwrap());
        machine.metadata.generation = Some(self.generation);
        machine
    }

    /// An edit that the operator never sees.
    fn miss(&mut self) -> &mut Self {
        self.generation += 1;
        self
    }

    /// An edit that the operator sees and applies. Nothing is ever pruned.
    fn see(&mut self, fields: &str) -> &mut Self {
        let machine = self.miss().machine(fields);
        let children = render::preview(&machine, None, &Observed::default(), &[]).unwrap();
        for Child { id, body, .. } in &children {
            let mut object = body.clone();
            object["metadata"]["uid"] = id.to_string().into();
            object["metadata"]["finalizers"] = json!([crate::api::finalizer(&id.kind.kind)]);
            object["status"] = json!({"volumeId": format!("id-of-{}", id.name)});
            let stored: Stored = serde_json::from_value(object).unwrap();
            self.inventory.insert(id.clone(), stored.into());
        }
        let is_rendered = |id: &&ChildId| children.iter().any(|child| child.id == **id);
        let orphans = self.inventory.children.keys().filter(|id| !is_rendered(id));
        let stage = Stage::Applied(orphans.cloned().collect());
        self.disposal = self
            .situation(&machine, Some(&children), None)
            .disposal(&stage);
        self
    }

    fn situation<'a>(
        &'a self,
        machine: &'a StackitMachine,
        rendered: Option<&'a [Child]>,
        template: Option<&'a TemplateOutline>,
    ) -> Situation<'a> {
        Situation {
            machine,
            earlier: &self.disposal,
            template,
            rendered,
            inventory: &self.inventory,
        }
    }

    fn order(&self, child: &str) -> Option<OrderAction> {
        Some(self.disposal.children[child].order.as_ref()?.action)
    }
}

const SCRATCH: &str = "volumes: [{name: data, size: 1, deletionPolicy: Delete}]";
const KEPT: &str = "volumes: [{name: data, size: 1}]";
const DATA: &str = "Volume/web.data";

#[test]
fn what_an_edit_drops_is_destroyed_unless_something_says_otherwise() {
    use OrderAction::{Delete, Detach, Retain};
    let before = format!("{SCRATCH}, publicIp: true, firewall: []");
    for (after, expected) in [
        ("", [Delete, Delete, Delete]),
        ("deletionProtection: true", [Retain, Detach, Delete]),
        ("deletionPolicy: Retain", [Retain, Detach, Delete]),
        (
            "volumes: [{name: other, importId: id-of-web.data}]",
            [Retain, Delete, Delete],
        ),
        (
            "volumes: [{name: other, ref: {name: web.data}}]",
            [Retain, Delete, Delete],
        ),
    ] {
        let mut story = Story::default();
        story.see(&before).see(after);
        let orders = [DATA, "PublicIp/web", "SecurityGroup/web"].map(|it| story.order(it));
        assert_eq!(orders, expected.map(Some), "{after}");
        assert_eq!(story.order("Server/web"), None);
    }
}

#[test]
fn nothing_precious_is_destroyed_after_an_edit_that_was_missed() {
    let mut story = Story::default();
    story
        .see(&format!("{SCRATCH}, publicIp: true, firewall: []"))
        .miss()
        .see("");
    let orders = [DATA, "PublicIp/web", "SecurityGroup/web"].map(|it| story.order(it));
    let expected = [
        OrderAction::Retain,
        OrderAction::Detach,
        OrderAction::Delete,
    ];
    assert_eq!(orders, expected.map(Some));
}

#[test]
fn without_a_render_only_what_no_template_could_change_is_destroyed() {
    let broken = TemplateOutline {
        builtin: true,
        has_resources: true,
        ..TemplateOutline::default()
    };
    let destroyed = |fields: &str| {
        let mut story = Story::default();
        story.see(&format!("{SCRATCH}, publicIp: true"));
        let machine = story
            .miss()
            .machine(&format!("template: {{name: t}}, {fields}"));
        let situation = story.situation(&machine, None, Some(&broken));
        let ids = story.inventory.children.keys();
        let doomed = ids.filter(|id| situation.reason_to_retain(id).is_none());
        doomed
            .map(|id| id.kind.kind.clone())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(destroyed(""), "Image Network NetworkInterface Server");
    let settled = format!("{SCRATCH}, publicIp: true, bootVolume: {{deletionPolicy: Delete}}");
    assert_eq!(
        destroyed(&settled),
        "Image Network NetworkInterface PublicIp Server Volume Volume"
    );
    let patch: Json = json!([{"op": "add", "path": "/spec/deletionPolicy", "value": "Retain"}]);
    let overridden = format!("overrides: [{{kind: Server, patch: {patch}}}]");
    assert_eq!(destroyed(&overridden), "Image Network NetworkInterface");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    /// Each step is a spec, and whether the operator sees it.
    #[test]
    fn a_dropped_disk_goes_only_if_the_last_spec_that_had_it_said_delete(
        steps in prop::collection::vec((prop::sample::select(&[SCRATCH, KEPT, ""]), any::<bool>()), 0..6),
    ) {
        let mut story = Story::default();
        story.see(SCRATCH);
        for (spec, is_seen) in &steps {
            match is_seen {
                true => story.see(spec),
                false => story.miss(),
            };
        }
        let is_destroyed = story.see("").order(DATA) == Some(OrderAction::Delete);
        let mut specs = steps.iter().map(|(spec, _)| *spec);
        let is_asked_for = specs.rfind(|spec| !spec.is_empty()) != Some(KEPT);
        prop_assert!(!is_destroyed || is_asked_for);
        if steps.iter().all(|(_, is_seen)| *is_seen) {
            prop_assert_eq!(is_destroyed, is_asked_for);
        }
    }
}

#[test]
fn a_disk_of_a_server_that_was_never_taken_over_stays_when_the_server_object_has_gone() {
    let mut story = Story::default();
    let children = &mut story.see("importId: s").inventory.children;
    children.retain(|id, _| id.kind.is("Volume"));
    let machine = story.machine("importId: s");
    let rendered = render::preview(&machine, None, &Observed::default(), &[]).unwrap();
    let disk = story.inventory.children.keys().next().unwrap();
    for rendered in [Some(&rendered[..]), None] {
        let reason = story
            .situation(&machine, rendered, None)
            .reason_to_retain(disk);
        assert!(reason.unwrap().contains("never finished taking over"));
    }
}

#[test]
fn an_entry_that_names_another_disk_has_no_word_on_the_one_that_is_there() {
    let other = "volumes: [{name: data, importId: other, deletionPolicy: Delete}]";
    let mut story = Story::default();
    let machine = story.see(KEPT).miss().machine(other);
    let rendered = render::preview(&machine, None, &Observed::default(), &[]).unwrap();
    let disk = ChildId::parse_leaf(DATA).unwrap();
    for rendered in [Some(&rendered[..]), None] {
        let situation = story.situation(&machine, rendered, None);
        assert!(situation.reason_to_retain(&disk).is_some());
    }
}

#[test]
#[rustfmt::skip]
fn an_interface_that_an_edit_replaces_is_an_address_unless_its_network_goes_too() {
    use OrderAction::{Delete, Detach};
    let (address, prefix) = ("network: {ipv4Address: 10.0.0.9}", "network: {routed: false}");
    let retain = "overrides: [{kind: NetworkInterface, patch: [{op: add, path: /spec/deletionPolicy, value: Retain}]}]";
    for (before, is_edit_missed, after, expected) in [
        ("", false, address.to_owned(), Delete),
        ("", true, address.into(), Detach),
        ("", false, format!("{address}, deletionProtection: true"), Detach),
        ("", false, format!("{address}, deletionPolicy: Retain"), Detach),
        ("", true, format!("{prefix}, deletionProtection: true"), Delete),
        (retain, false, prefix.into(), Detach),
    ] {
        let mut story = Story::default();
        story.see(before);
        if is_edit_missed {
            story.miss();
        }
        assert_eq!(story.see(&after).order("NetworkInterface/web"), Some(expected), "{after}");
    }
}

#[test]
fn what_a_retained_server_uses_stays_even_once_its_object_has_gone() {
    let fields = "firewall: [], publicIp: true, overrides: [{kind: Server, patch: \
                  [{op: add, path: /spec/deletionPolicy, value: Retain}]}]";
    let mut story = Story::default();
    let mut machine = story.see(fields).machine(fields);
    machine.metadata.deletion_timestamp = serde_json::from_str("\"2027-01-01T00:00:00Z\"").ok();
    let rendered = render::preview(&machine, None, &Observed::default(), &[]).unwrap();
    for gone in ["", "Server", "NetworkInterface"] {
        story.inventory.children.retain(|id, _| !id.kind.is(gone));
        let situation = story.situation(&machine, Some(&rendered), None);
        story.disposal = situation.disposal(&Stage::TearingDown);
        let orders = ["Network/web", "SecurityGroup/web", "PublicIp/web"].map(|it| story.order(it));
        let expected = [
            OrderAction::Retain,
            OrderAction::Retain,
            OrderAction::Delete,
        ];
        assert_eq!(orders, expected.map(Some), "without {gone}");
    }
}
