use super::*;
use crate::api::AddressType::{self, ExternalIp, InternalIp};
use crate::api::MachineAddress;

fn effective(fields: &str, template: Json) -> Result<Json, Error> {
    let machine = machine(yaml(&format!("{{{fields}}}")));
    let blueprint = Blueprint::new(&machine, Some(compile(template)?))?;
    Ok(blueprint.machine.spec)
}

#[test]
fn the_machine_wins_over_defaults_which_win_over_our_own() {
    let defaults = "{region: eu02, machineType: a, image: {name: x}, publicIp: true, userData: u,
                     labels: {a: '1', b: '1'}, bootVolume: {size: 50, performanceClass: p}}";
    let fields = "image: {id: i}, publicIp: false, labels: {b: '2'}, bootVolume: {size: 60}, \
                  userDataFrom: {secretKeyRef: {name: s, key: k}}";
    let mut expected = yaml(
        "{region: eu02, availabilityZone: eu02-1, machineType: a, image: {id: i}, publicIp: false,
          labels: {a: '1', b: '2'}, powerState: Active, volumes: [],
          bootVolume: {size: 60, performanceClass: p, deletionPolicy: Delete},
          userDataFrom: {secretKeyRef: {name: s, key: k}}}",
    );
    expected["projectId"] = PROJECT.into();
    let spec = effective(fields, json!({ "defaults": defaults })).unwrap();
    assert_eq!(spec, expected);
}

#[test]
fn defaults_are_checked_since_admission_never_sees_them() {
    for (defaults, expected) in [
        ("machineTyp: a", "no field machineTyp"),
        ("volumes: [{name: a, sise: 1}]", "no field volumes[0].sise"),
        ("publicIp: maybe", "publicIp: invalid type"),
        ("updatePolicy: Replace", "only on the machine"),
        ("image: {name: a, id: b}", "spec.image takes only one of"),
        ("- a", "must be a mapping"),
    ] {
        assert_refused(effective("", json!({ "defaults": defaults })), expected);
    }
    let bare = |template| render(&machine(json!({})), Some(template));
    assert_refused(bare(json!({})), "spec.machineType is missing");
    let blank = json!({"defaults": "{machineType: a, image: {name: {{ none }} } }"});
    assert_refused(bare(blank), "spec.image needs one of");
}

#[test]
fn values_get_the_schemas_defaults_and_are_checked_against_it() {
    let parameters = yaml(
        "{properties: {disk: {default: {}, properties: {size: {type: integer, default: 7}}}}}",
    );
    let template = json!({"parameters": parameters, "defaults": "bootVolume: {{ values.disk }}"});
    let spec = effective("", template.clone()).unwrap();
    assert_eq!(spec["bootVolume"]["size"], 7);
    let wrong = effective("template: {name: t, values: {disk: {size: big}}}", template);
    let expected = r#"spec.template.values/disk/size: the value is not of type "integer""#;
    assert_refused(wrong, expected);
}

#[test]
fn a_schema_must_be_valid_and_its_references_local_and_bounded() {
    let mut levels = json!({"20": {}});
    for level in 0..20 {
        let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
        levels[level.to_string()] = json!({"allOf": [next, next, next, next]});
    }
    let bomb = json!({"$ref": "#/$defs/0", "$defs": levels});
    for (schema, expected) in [
        (json!({"type": "text"}), "spec.parameters/type"),
        (json!({"$ref": "other.json"}), "spec.parameters"),
        (json!({"$ref": "#"}), "nested deeper"),
        (bomb, "with each $ref filled in"),
    ] {
        assert_refused(compile(json!({ "parameters": schema })), expected);
    }
}

#[test]
fn defaults_are_found_behind_a_reference() {
    let disk = json!({"default": {}, "properties": {"size": {"default": 40}}});
    let template = json!({
        "parameters": {"properties": {"disk": {"$ref": "#/$defs/disk"}}, "$defs": {"disk": disk}},
        "defaults": "bootVolume: {{ values.disk }}",
    });
    assert_eq!(effective("", template).unwrap()["bootVolume"]["size"], 40);
}

#[test]
fn a_templates_own_server_gets_the_machines_update_policy() {
    let spec = "spec: {updatePolicy: Replace, bootVolumeRef: {name: b}}";
    let text = document("Server", "a", spec).replace("v1", "compute.sostackit.dev/v1alpha1");
    let children = resources(&text, json!({})).unwrap();
    assert_eq!(children[0].body["spec"]["updatePolicy"], "InPlace");
}

#[test]
fn overrides_reach_a_templates_resources_only_if_it_allows_them() {
    let machine = minimal_with(
        "overrides: [{kind: ConfigMap, patch: [{op: add, path: /data, value: {k: v}}]}]",
    );
    let template =
        |open| json!({"resources": document("ConfigMap", "a", ""), "allowOverrides": open});
    assert_refused(render(&machine, Some(template(false))), "allowOverrides");
    let children = render(&machine, Some(template(true))).unwrap();
    assert_eq!(child(&children, "ConfigMap").body["data"]["k"], "v");
}

#[test]
fn depends_on_must_name_a_child_and_make_no_cycle() {
    let after = |name, other| {
        let named = format!("{name}, annotations: {{compute.sostackit.dev/depends-on: '{other}'}}");
        document("ConfigMap", &named, "")
    };
    let render = |text: String| render(&minimal_with(""), Some(json!({ "resources": text })));
    let children = render(after("a", "Server/web, Network/web")).unwrap();
    assert_eq!(child(&children, "ConfigMap").depends_on.len(), 2);
    assert_refused(render(after("a", "Server/wbe")), "no child of this machine");
    let cycle = after("a", "ConfigMap/b") + &after("b", "ConfigMap/c") + &after("c", "ConfigMap/b");
    let expected = "cycle: ConfigMap/b -> ConfigMap/c -> ConfigMap/b";
    assert_refused(render(cycle), expected);
}

fn observed(types: &[AddressType]) -> Observed {
    let addresses = types.iter().map(|&r#type| MachineAddress {
        r#type,
        address: format!("10.0.0.{}", 5 + u8::from(r#type == ExternalIp)),
    });
    Observed {
        server_id: Some("s".into()),
        addresses: addresses.collect(),
    }
}

fn deferred(children: &[Child]) -> String {
    let deferred = children.iter().filter(|child| child.deferred.is_some());
    Vec::from_iter(deferred.map(|child| child.id.name.as_str())).join(" ")
}

#[test]
fn only_the_documents_that_read_missing_status_are_deferred() {
    let data = |name, text| document("ConfigMap", name, &format!("data: {{k: '{text}'}}"));
    let text = [
        "{% set status = machine.status %}".into(),
        data("none", "{{ machine.name }}"),
        data("id", "{{ status.serverId | upper }}"),
        data("inner", "{{ status.addresses[0].address }}"),
        data(
            "looped",
            r#"{% for a in status.addresses if a.type == "ExternalIP" %}x{% endfor %}"#,
        ),
        format!(
            "{{% if status.serverId %}}{}{{% endif %}}",
            data("guarded", "x")
        ),
    ];
    let template = compile(json!({"resources": text.concat()})).unwrap();
    let public = "publicIp: true";
    for (fields, observed, expected) in [
        (public, Observed::default(), "id inner looped guarded"),
        (public, observed(&[InternalIp]), "looped"),
        (public, observed(&[InternalIp, ExternalIp]), ""),
        ("", observed(&[InternalIp]), ""),
    ] {
        let machine = minimal_with(fields);
        let children = preview(&machine, Some(template.clone()), &observed, &[]).unwrap();
        assert_eq!(deferred(&children), expected);
    }
}

#[test]
fn a_document_that_needs_the_ipv6_address_waits_for_the_server() {
    let data = "data: {k: '{{ machine.status.addresses[2].address }}'}";
    let children = resources(&document("ConfigMap", "ipv6", data), json!({})).unwrap();
    assert_eq!(deferred(&children), "ipv6");
}

fn redis() -> Blueprint {
    let template = yaml(include_str!("../../../../examples/templates/redis.yaml"));
    let machine = yaml(include_str!(
        "../../../../examples/templates/redis-machine.yaml"
    ));
    let template = compile(template["spec"].clone()).unwrap();
    Blueprint::new(&serde_json::from_value(machine).unwrap(), Some(template)).unwrap()
}

#[test]
fn the_redis_example_waits_for_its_password_and_then_its_address() {
    let password = Generated::from([("password".into(), "hunter2".into())]);
    let children = |generated, observed| redis().children(generated, &observed, &[]).unwrap();
    let waiting = |generated| deferred(&children(generated, Observed::default()));
    assert_eq!(waiting(None), "cache cache-cloud-init cache-redis cache");
    assert_eq!(waiting(Some(&password)), "cache-redis cache");

    let children = children(Some(&password), observed(&[InternalIp]));
    let data = |id| &child(&children, id).body["stringData"];
    let uri = &data("Secret/cache-redis")["uri"];
    assert_eq!(uri, "redis://:hunter2@10.0.0.5:6379");
    let user_data = data("Secret/cache-cloud-init")["user-data"].as_str();
    insta::assert_snapshot!("redis_cloud_config", user_data.unwrap());
}
