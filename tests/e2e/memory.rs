//! Whatever tenants bring, the process stays within its memory.

use serde_json::{Value, json};
use stackit_machine::machine::render::limits::INPUT_NODES;
use stackit_machine_dev::harness::*;

/// What docs/limits.md allows beside the fleet.
const BOUND_MIB: u64 = 128;
/// The stack of the thread that renders, which the kernel counts although little of it is touched.
const STACK_MIB: u64 = 256;

/// The most memory that we know how to get for Jinja's fuel.
const RUNAWAY: &str = "{% set n = namespace(a=1) %}{% for i in range(99999) %}\
                       {% set n.a = {1: {1: {1: {1: {1: {1: n.a} } } } } } %}{% endfor %}";

/// No monitor, which would keep a copy of each version of these objects.
async fn world_at_rest() -> (World, f64) {
    let setup = World::setup().unmonitored().patience(3 * PATIENCE);
    let world = setup.try_start().await.unwrap();
    world.ready_machine("first", json!({})).await;
    let at_rest = world.operator.peak_mebibytes().unwrap();
    world.operator.kill();
    (world, at_rest)
}

async fn start_capped(world: &World, mebibytes: u64) {
    world.start_operator().await;
    world.operator.cap_memory(mebibytes).unwrap();
}

fn assert_within_bound(world: &World, at_rest: f64) {
    let peak = world.operator.peak_mebibytes().unwrap();
    println!("{at_rest:.0} MiB at rest, {peak:.0} MiB at the peak");
    assert!(peak - at_rest < BOUND_MIB as f64);
}

fn mappings(count: usize) -> Value {
    json!({"list": vec![json!({"a": 1}); count]})
}

/// Each copy doubles a value.
fn doubling(copies: usize) -> Value {
    let copy = |n| json!({"op": "copy", "from": "/spec/x", "path": format!("/spec/x/c{n}")});
    let mut patch = vec![json!({"op": "add", "path": "/spec/x", "value": {"a": 1}})];
    patch.extend((0..copies).map(copy));
    json!({"overrides": [{"kind": "Network", "patch": patch}]})
}

#[tokio::test]
async fn small_manifests_that_make_large_trees_fit_under_a_cap_and_hold_up_no_other_tenant() {
    let (world, at_rest) = world_at_rest().await;
    let config_maps = |count: usize, data: &str| {
        format!(
            "{{% for n in range({count}) %}}\n---\n{{apiVersion: v1, kind: ConfigMap, metadata: \
             {{name: '{{{{ machine.name }}}}-{{{{ n }}}}'}}, data: {{a: {data}}}}}\n{{% endfor %}}"
        )
    };
    let filled = json!({"properties": {"b": {"default": "x".repeat(100_000)}}});
    let filled = json!({"properties": {"list": {"items": filled}}});
    let texts = json!({"items": {"type": "string"}});
    for (name, mut spec) in [
        (
            "echo",
            json!({"resources": config_maps(1, "{{ values | tojson }}")}),
        ),
        (
            "texts",
            json!({"resources": config_maps(15, "{{ values.text }}")}),
        ),
        ("filled", json!({"parameters": filled})),
        (
            "lists",
            json!({"parameters": {"additionalProperties": texts}}),
        ),
        (
            "either",
            json!({"parameters": {"additionalProperties": {"anyOf": [texts]}}}),
        ),
        ("runaway", json!({"resources": RUNAWAY})),
    ] {
        spec["builtin"] = false.into();
        world.set_template(name, spec).await;
    }
    let with = |template, values| json!({"template": {"name": world.template_name(template), "values": values}});
    let (most, text) = (INPUT_NODES / 12 - 2, json!({"text": "x".repeat(250_000)}));
    let mut operations = doubling(99)["overrides"][0].take();
    operations["name"] = "none".into();
    let many_faults = json!({"k".repeat(100_000): vec![1; 25_000]});
    // How many machines have each spec, and what they say in the end. Nothing means Ready.
    let cases = [
        (2, with("echo", mappings(30_000)), "the limit is 100000"),
        (2, with("echo", mappings(8_000)), "the limit is 30000"),
        (4, with("echo", mappings(most)), ""),
        (4, with("texts", text), ""),
        (2, with("filled", mappings(most)), "with its defaults"),
        (48, with("filled", mappings(40)), ""),
        (
            1,
            with("lists", many_faults.clone()),
            "spec.template.values",
        ),
        (1, with("either", many_faults), "too large to say where"),
        (2, with("runaway", json!({})), "too much work"),
        (
            2,
            json!({"overrides": vec![operations; 30]}),
            "the limit is 30000",
        ),
        (16, doubling(12), "was refused"),
        (2, doubling(14), "more than 100000 nodes"),
    ];
    let tenants = [0, 1, 2, 3].map(|tenant| format!("{}-{tenant}", world.namespace));
    for tenant in &tenants {
        world.apply(namespace(tenant)).await;
        let flag = format!("--namespace={tenant}");
        world.operator.configure(|it| it.arg(flag));
    }
    let mut machines = Vec::new();
    for (case, (count, spec, end)) in cases.iter().enumerate() {
        for (index, tenant) in tenants.iter().cycle().take(*count).enumerate() {
            let (name, objects) = (
                format!("m{case}-{index}"),
                world.objects.in_namespace(tenant),
            );
            // An apply is read as YAML, whose keys are shorter.
            let (api, manifest) = (objects.api(MACHINE), machine(&name, spec.clone()));
            let manifest = serde_json::from_value(manifest).unwrap();
            api.create(&Default::default(), &manifest).await.unwrap();
            machines.push((objects, name, *end));
        }
    }

    start_capped(&world, STACK_MIB + BOUND_MIB).await;
    world.ready_machine("plain", json!({})).await;
    for (objects, name, end) in &machines {
        let has_ended = async || {
            let machine = objects.get(MACHINE, name).await.unwrap()?;
            (machine.is_ready() || machine.is("Stalled")).then_some(machine)
        };
        let machine = world.eventually(&format!("{name} ends"), has_ended).await;
        let said = machine.message();
        assert!(said.contains(end), "{name}: {said}");
        assert_eq!(machine.is_ready(), end.is_empty(), "{name}: {said}");
    }
    assert_within_bound(&world, at_rest);
    for name in ["echo", "texts", "filled", "lists", "either", "runaway"] {
        world.delete(TEMPLATE, &world.template_name(name)).await;
    }
}

#[tokio::test]
async fn large_secrets_fit_under_a_cap_whether_they_are_listed_watched_or_read() {
    let (world, at_rest) = world_at_rest().await;
    let copy = "x".repeat(250_000);
    let add_unrelated = async |numbers: std::ops::Range<usize>| {
        let tools = [
            "kubectl.kubernetes.io/last-applied-configuration",
            "kapp.k14s.io/original",
        ];
        for (number, key) in numbers.zip(tools.into_iter().cycle()) {
            let metadata = json!({"name": format!("s{number}"), "annotations": {key: copy}});
            let secret = serde_json::from_value(json!({"metadata": metadata})).unwrap();
            let secrets = world.objects.api("Secret");
            secrets.create(&Default::default(), &secret).await.unwrap();
        }
    };
    add_unrelated(0..300).await;
    let data = json!({"stringData": {"boot": "#!/bin/sh", "other": "x".repeat(1_000_000)}});
    world.apply(merged(key_secret("big", ""), data)).await;
    let from = json!({"userDataFrom": {"secretKeyRef": {"name": "big", "key": "boot"}}});
    let spec = merged(world.server_spec(), from);
    let servers = Vec::from_iter((0..16).map(|index| format!("web-{index}")));
    for name in &servers {
        world.apply(object("Server", name, spec.clone())).await;
    }

    start_capped(&world, BOUND_MIB).await;
    for name in &servers {
        world.ready("Server", name).await;
    }
    add_unrelated(300..320).await;
    // The watch brings this Secret after all the others.
    let spec = json!({"credentialsRef": {"name": "key"}});
    world.apply(key_secret("key", &world.sim.key_json())).await;
    world.apply(object("Network", "last", spec)).await;
    world.ready("Network", "last").await;
    assert_within_bound(&world, at_rest);
    world.delete("Namespace", &world.namespace).await;
}
