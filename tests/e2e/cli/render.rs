//! `render`, and the reading of files that `diff` shares.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::process::Scratch;

use super::{items, offline, program, redis_template, transcript, with_file};

const EXAMPLE: &str = include_str!("../../../examples/machine.yaml");

fn render(input: impl AsRef<[u8]>) -> String {
    transcript(&offline(&["render", "-f", "-"], input))
}

#[test]
fn the_smallest_machine_gives_five_children_with_their_defaults() {
    insta::assert_snapshot!("smallest", render(EXAMPLE));
}

#[test]
fn a_template_in_the_input_is_used_and_its_secrets_are_masked() {
    let files =
        ["redis.yaml", "redis-machine.yaml"].map(|file| format!("examples/templates/{file}"));
    let output = offline(&["render", "-n", "shop", "-f", &files[0], &files[1]], "");
    insta::assert_snapshot!("redis", transcript(&output));
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let object: Value = serde_saphyr::from_str(EXAMPLE).unwrap();
    let other = json!({"apiVersion": "infrastructure.cluster.x-k8s.io/v1alpha1", "kind": MACHINE});
    let exported = json!({"metadata": {"uid": "1", "generation": 2}, "status": {"serverId": "x"}});
    let utf16 = format!("\u{feff}{EXAMPLE}");
    let variants: [Vec<u8>; 9] = [
        format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n")).into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("---\n---\n# \u{e000}\n{EXAMPLE}---\n{other}\n---\n").into(),
        format!("{EXAMPLE}  labels:\n  publicIp: no\n").into(),
        format!("{object:#}").replace("  ", "\t").into(),
        format!("{other}\n{object}\n").into(),
        json!({"apiVersion": "v1", "kind": "List", "items": [other, object]})
            .to_string()
            .into(),
        merged(object.clone(), exported).to_string().into(),
        EXAMPLE.replace("name: web", "<<: {name: web}").into(),
    ];
    let sized = |size| render(format!("{EXAMPLE}  bootVolume: {{size: {size}}}\n"));
    assert_eq!(sized("32.0"), sized("32"));
    let expected = render(EXAMPLE);
    for variant in variants {
        assert_eq!(
            render(&variant),
            expected,
            "{}",
            String::from_utf8_lossy(&variant)
        );
    }
}

#[test]
fn a_folder_gives_its_manifests_and_with_r_those_below() {
    let folder = Scratch::new().unwrap();
    std::fs::create_dir(folder.join("below")).unwrap();
    for (file, name) in [
        ("b.json", "b"),
        ("a.yml", "a"),
        ("below/c.yaml", "c"),
        ("d.txt", "d"),
    ] {
        folder
            .write(file, machine(name, json!({})).to_string())
            .unwrap();
    }
    let servers = |more: &[&str]| {
        let args = [&["render", "-o", "json", "-f", "."], more].concat();
        let children = items(&program(folder.path(), &args).output().unwrap());
        let servers = children.iter().filter(|child| child.kind() == "Server");
        servers.map(|server| server.name()).collect::<String>()
    };
    assert_eq!(servers(&[]), "ab");
    assert_eq!(servers(&["-R"]), "abc");
}

#[test]
fn each_refusal_gives_file_line_and_remedy() {
    let edit = |from, to| EXAMPLE.replace(from, to);
    let add = |fields: &str| format!("{EXAMPLE}{fields}\n");
    let template = |resources: &str| {
        let head = "apiVersion: compute.sostackit.dev/v1alpha1\nkind: MachineTemplate\nmetadata: {name: t}";
        let machine = add("  template: {name: t}");
        format!("{machine}---\n{head}\nspec:\n  resources: |\n    # first\n    {resources}\n")
    };
    let patch = "[{op: add, path: /spec/configdrive, value: true}]";
    let aliases = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    let listed = json!({"kind": "List", "items": [machine("a", json!({})), machine("b", json!({"size": 1}))]});
    let cases = [
        ("misspelt field", edit("machineType", "machinetype")),
        (
            "field in a list",
            add("  volumes:\n    - {name: a, size: 1}\n    - name: b\n      sise: 1"),
        ),
        (
            "field without a like",
            edit("name: Ubuntu", "flavour: Ubuntu"),
        ),
        ("item of a JSON list", format!("{listed:#}")),
        (
            "misspelt metadata",
            edit("metadata:", "metadata:\n  lables: {}"),
        ),
        ("misspelt kind", edit("StackitMachine", "StackitMaschine")),
        ("misspelt group", edit("sostackit", "stackit")),
        ("no kind", edit("kind:", "Kind:")),
        ("missing field", edit("  projectId", "  #")),
        (
            "several faults",
            add("  powerState: off\n  bootVolume: {size: 0}\n  labels: {a: 1}"),
        ),
        ("pattern", edit("5f0c1d52-", "")),
        (
            "user data is not quoted",
            add("  userData: {password: hunter2}"),
        ),
        ("rule", add("    id: 5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a")),
        ("rule on the name", edit("name: web", "name: web.example")),
        (
            "entry twice",
            add("  volumes:\n    - {name: a, size: 1}\n    - {name: a, size: 2}"),
        ),
        ("key twice", add("  machineType: g2i.4")),
        ("object twice", format!("{EXAMPLE}---\n{EXAMPLE}")),
        ("not YAML", edit("    name: Ubuntu", "\tname: Ubuntu")),
        (
            "alias bomb",
            format!("a0: &a0 x\n{}", aliases.collect::<String>()),
        ),
        (
            "nothing of ours",
            "apiVersion: v1\nkind: ConfigMap\n".into(),
        ),
        ("missing template", add("  template: {name: redis}")),
        ("broken template", template("{% if %}")),
        ("template that fails", template("{{ values.nope }}")),
        (
            "kind not allowed",
            template("{apiVersion: v1, kind: Pod, metadata: {name: a}}"),
        ),
        (
            "invalid child",
            add(&format!("  overrides: [{{kind: Server, patch: {patch}}}]")),
        ),
    ];
    let mut seen: String = cases
        .map(|(case, input)| format!("# {case}\n{}\n", render(input)))
        .concat();
    seen += &render(b"kind: A\nname: M\xfcller\n");
    seen += &transcript(&offline(&["render", "-f", "nowhere.yaml"], ""));
    let elsewhere = edit("metadata:", "metadata:\n  namespace: a");
    seen += &transcript(&offline(&["render", "-n", "b", "-f", "-"], elsewhere));
    insta::assert_snapshot!("refusals", seen);
}

#[tokio::test]
async fn render_gives_the_same_children_as_the_operator() {
    let world = World::start().await;
    let template = redis_template(&world);
    let web = machine(
        "web",
        json!({
            "volumes": [{"name": "data", "size": 10}],
            "firewall": [{"port": 22, "from": "203.0.113.0/24"}],
            "network": {"ipv4": {"prefixLength": 24}},
            "publicIp": true,
            "ssh": {"publicKey": PUBLIC_KEY},
            "userData": "#cloud-config\n",
            "labels": {"team": "web", "public": "yes"},
            "overrides": [{"kind": "Server", "patch": [{"op": "add", "path": "/spec/name", "value": "www"}]}],
        }),
    );
    let cache = object(
        MACHINE,
        "cache",
        json!({"template": {"name": template.name()}}),
    );
    let manifests = [&template, &web, &cache];
    for manifest in manifests {
        world.apply(manifest.clone()).await;
    }
    let args = ["render", "-o", "json", "-n", &world.namespace];
    let rendered = items(&with_file(&world, &args, &manifests).await);

    let mut reported = 0;
    for name in ["web", "cache"] {
        reported += world
            .ready(MACHINE, name)
            .await
            .items("/status/resourceStatuses")
            .len();
    }
    assert_eq!(rendered.len(), reported);
    for child in rendered {
        let live = world.get(child.kind(), child.name()).await;
        let metadata = &live["metadata"];
        assert_eq!(
            &merged(metadata.clone(), child["metadata"].clone()),
            metadata
        );
        if LEAF_KINDS.contains(&child.kind()) {
            assert_eq!(child["spec"], live["spec"]);
        }
    }
    world.remove("MachineTemplate", template.name()).await;
    world.finish().await;
}
