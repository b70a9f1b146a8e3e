//! MachineTemplates and overrides.

mod children;
mod generated;
mod overrides;
mod redis;
mod refusals;
mod rollout;

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

/// The defaults that a machine can't do without.
const MINIMAL: &str = "machineType: g2i.2\nimage: {name: Ubuntu 24.04}\n";

/// The spec of a template that renders nothing but these documents.
pub fn only(documents: &[&str]) -> Value {
    json!({"builtin": false, "resources": documents.join("\n---\n")})
}

#[track_caller]
pub fn assert_says(object: &Value, parts: &[&str]) {
    let message = object.message();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
}

/// Waits until a machine stalls with this text. An edit of its template leaves its generation as it
/// is, so only the text tells one stall from the last.
async fn stalled_saying(world: &World, name: &str, text: &str) -> Value {
    let is_so = |it: &Value| it.is_observed() && it.is("Stalled") && it.message().contains(text);
    let goal = format!("stalls saying {text:?}");
    world.wait(MACHINE, name, &goal, is_so).await
}

async fn until_data(world: &World, name: &str, data: Value) -> Value {
    let goal = format!("holds {data}");
    world
        .wait("ConfigMap", name, &goal, |it| it["data"] == data)
        .await
}

fn sized() -> Value {
    json!({
        "parameters": {"properties": {
            "size": {"type": "integer", "default": 7},
            "note": {"type": "string", "default": "none"},
        }},
        "defaults": format!("{MINIMAL}volumes:\n  - {{name: data, size: {{{{ values.size }}}}}}"),
        "resources": "{apiVersion: v1, kind: ConfigMap, metadata: {name: info},
            data: {note: {{ values.note }}, server: {{ machine.status.serverId }} }}",
    })
}

#[tokio::test]
async fn a_template_checks_values_fills_fields_and_adds_children() {
    let world = World::start().await;
    let own = json!({"machineType": "g2i.4"});
    world.apply_from_template("web", "sized", own).await;
    let web = world.reason(MACHINE, "web", "WaitingForReference").await;
    assert_eq!(web.kstatus(), Kstatus::InProgress);
    assert_says(&web, &[&world.template_name("sized"), "does not exist"]);

    let template = world.set_template("sized", sized()).await;
    world.ready(TEMPLATE, template.name()).await;
    let web = world.ready(MACHINE, "web").await;
    assert_eq!(
        world.in_cloud("Server", "web").await["machineType"],
        "g2i.4"
    );
    assert_eq!(world.in_cloud("Volume", "web.data").await["size"], 7);
    until_data(
        &world,
        "info",
        json!({"note": "none", "server": web.cloud_id()}),
    )
    .await;

    let values = |values| json!({"template": {"values": values}});
    world
        .edit(MACHINE, "web", values(json!({"size": "big"})))
        .await;
    let stalled = world.stalled(MACHINE, "web", "InvalidValues").await;
    assert_says(&stalled, &["values/size", "integer"]);

    let note = "a\"}}\n---\nkind: Secret # {{ 1 + 1 }} *b";
    world
        .edit(MACHINE, "web", values(json!({"size": 9, "note": note})))
        .await;
    world.ready(MACHINE, "web").await;
    until_data(
        &world,
        "info",
        json!({"note": note, "server": web.cloud_id()}),
    )
    .await;
    assert_eq!(world.in_cloud("Volume", "web.data").await["size"], 9);
    world.stays_quiet(2).await;
    world.finish().await;
}

#[tokio::test]
async fn a_machine_keeps_all_it_has_and_can_be_deleted_without_its_template_and_user_data() {
    let world = World::start().await;
    let user_data = "{apiVersion: v1, kind: Secret, metadata: {name: init}, stringData: {k: v}}";
    world.apply(user_data).await;
    let template = world.set_template("sized", sized()).await;
    let spec = json!({"userDataFrom": {"secretKeyRef": {"name": "init", "key": "k"}}});
    world.apply_from_template("web", "sized", spec).await;
    let before = world.ready(MACHINE, "web").await;
    let (info, writes) = (world.get("ConfigMap", "info").await, world.cloud_writes());

    let broken = json!({"resources": "# fine\n# {{ values.note + }}"});
    world.edit(TEMPLATE, template.name(), broken).await;
    let place = "spec.resources, line 2, column 20";
    let template = world
        .stalled(TEMPLATE, template.name(), "InvalidTemplate")
        .await;
    assert_says(&template, &[place]);
    assert_says(
        &stalled_saying(&world, "web", place).await,
        &[template.name()],
    );

    world.remove(TEMPLATE, template.name()).await;
    world.remove("Secret", "init").await;
    world.start_operator().await;
    let web = world.reason(MACHINE, "web", "WaitingForReference").await;
    world.stays_quiet(2).await;
    assert_eq!(web["status"]["addresses"], before["status"]["addresses"]);
    assert_eq!(world.get("ConfigMap", "info").await, info);
    assert_eq!(world.cloud_writes(), writes);

    world.remove(MACHINE, "web").await;
    assert_eq!(world.find("ConfigMap", "info").await, None);
    assert!(world.sim.list(Collection::Server).is_empty());
    assert!(world.sim.list(Collection::Network).is_empty());
    let disks = world.sim.list(Collection::Volume);
    assert_eq!(Vec::from_iter(disks.iter().map(|disk| &disk["size"])), [7]);
    world.finish().await;
}

#[tokio::test]
async fn runaway_templates_are_refused_and_hold_up_no_other_machine() {
    let setup = World::setup().launch(|it| it.flag("--concurrency", 1));
    let world = setup.start().await;
    let aliases = (0..12).map(|n| format!("a{}: &a{0} [*a{n}, *a{n}, *a{n}, *a{n}]\n", n + 1));
    let bomb = format!("a0: &a0 x\n{}", String::from_iter(aliases));
    let runaways = [
        (
            "loop",
            "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
            "too much work",
        ),
        (
            "huge",
            "{% set text = 'x' * 100000 %}a: [{% for n in range(50) %}{{ text }},{% endfor %}]",
            "larger than 4 MiB",
        ),
        (
            "deep",
            "{% for n in range(99) %}[{% endfor %}{% for n in range(99) %}]{% endfor %}",
            "nested deeper than 64",
        ),
        ("bomb", &bomb, "more than 100000 nodes"),
        (
            "many",
            "{% for n in range(201) %}\n---\n\
             {apiVersion: v1, kind: ConfigMap, metadata: {name: c{{ n }}}}\n{% endfor %}",
            "at most 200 children",
        ),
    ];
    for (name, text, _) in runaways {
        world.set_template(name, only(&[text])).await;
        world.apply_from_template(name, name, json!({})).await;
    }
    world.ready_machine("web", json!({})).await;
    for (name, _, refusal) in runaways {
        let machine = stalled_saying(&world, name, refusal).await;
        assert_says(&machine, &["spec.resources, line"]);
    }
    world.stays_quiet(2).await;
    assert_eq!(world.find("ConfigMap", "c0").await, None);
    world.finish().await;
}
