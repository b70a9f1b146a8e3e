use super::*;

const LAN: &str = "{name: lan, network: {id: lan}}";

fn specs(fields: &str, template: Option<Json>) -> Vec<Json> {
    let children = render(&minimal_with(fields), template).unwrap();
    let interfaces = children
        .iter()
        .filter(|it| it.id.kind.is("NetworkInterface"));
    interfaces.map(|it| it.body["spec"].clone()).collect()
}

fn names(fields: &str) -> Vec<String> {
    let children = render(&minimal_with(fields), None).unwrap();
    let refs = child(&children, "Server").body["spec"]["interfaceRefs"].clone();
    let refs: Vec<crate::api::ObjectRef> = serde_json::from_value(refs).unwrap_or_default();
    refs.into_iter().map(|it| it.name).collect()
}

fn on_server(operations: &str) -> String {
    format!("overrides: [{{kind: Server, patch: [{operations}]}}]")
}

#[test]
fn the_server_has_its_interfaces_in_the_order_of_the_spec() {
    let fields = format!("interfaces: [{{name: z, ref: {{name: vip}}}}, {LAN}]");
    // printf '{"networkId":"lan"}' | sha256sum
    assert_eq!(names(&fields), ["web", "vip", "web.lan.1018266a6f"]);
}

#[test]
fn only_another_network_or_address_renames_the_first_interface() {
    let first = |fields: &str| names(fields).remove(0);
    assert_eq!(first("network: {nicSecurity: false, dhcp: false}"), "web");
    let by_override = on_server("{op: replace, path: /spec/networkId, value: b}");
    let by_override = format!("network: {{id: a}}, {by_override}");
    assert_eq!(first(&by_override), first("network: {id: b}"));
    assert_eq!(specs(&by_override, None)[0]["networkId"], "b");
    let all = [
        "",
        "network: {id: a}",
        "network: {id: b}",
        "network: {routed: false}",
        "network: {ipv4Address: 10.0.0.9}",
        "importId: s",
    ];
    assert_eq!(BTreeSet::from(all.map(first)).len(), all.len());
}

#[test]
fn no_entrys_name_gives_the_name_of_another_interface() {
    let fixed = "network: {ipv4Address: 10.0.0.9}";
    let digest = names(fixed).remove(0).replace("web.", "");
    let all = names(&format!(
        "{fixed}, interfaces: [{{name: '{digest}', network: {{id: a}}}}]"
    ));
    for (name, is_first) in all.iter().zip([true, false]) {
        assert_eq!(is_interface_for("web", None, name), is_first);
        assert_eq!(is_interface_for("web", Some(&digest), name), !is_first);
    }
}

#[test]
fn every_interface_with_security_gets_the_groups_that_overrides_leave_on_the_server() {
    let overrides = on_server(
        "{op: add, path: /spec/securityGroupRefs/-, value: {name: more}}, \
         {op: add, path: /spec/securityGroups, value: [g]}",
    );
    let open = "{name: open, network: {id: a}, nicSecurity: false}";
    let fields = format!("firewall: [], interfaces: [{open}, {LAN}], {overrides}");
    let groups = |spec: &Json| json!([spec["securityGroups"], spec["securityGroupRefs"]]);
    let (all, none) = (
        yaml("[[g], [{name: web}, {name: more}]]"),
        json!([null, null]),
    );
    let given = Vec::from_iter(specs(&fields, None).iter().map(groups));
    assert_eq!(given, [all.clone(), none.clone(), all]);
    let children = render(&minimal_with(&fields), None).unwrap();
    assert_eq!(groups(&child(&children, "Server").body["spec"]), none);
}

#[test]
fn a_server_that_is_only_observed_gets_no_interface() {
    let fields = on_server("{op: add, path: /spec/existingId, value: s}");
    assert!(names(&fields).is_empty() && specs(&fields, None).is_empty());
}

#[test]
fn settings_of_the_first_interface_choose_no_network() {
    let imported = specs("importId: s, network: {nicSecurity: false}", None).remove(0);
    assert_eq!(imported["importFromServer"], "s");
    assert_eq!(imported.get("networkRef"), None);

    let template = json!({"defaults": "network: {ref: {name: shop}, nicSecurity: false}"});
    for (network, expected) in [
        ("{ipv4Address: a}", "[{name: shop}, null, a, false]"),
        ("{id: b, nicSecurity: true}", "[null, b, null, true]"),
        ("{}", "[{name: web}, null, null, false]"),
    ] {
        let fields = format!("template: {{name: t}}, network: {network}");
        let spec = specs(&fields, Some(template.clone())).remove(0);
        let given = ["networkRef", "networkId", "ipv4Address", "nicSecurity"].map(|it| &spec[it]);
        assert_eq!(json!(given), yaml(expected), "{network}");
    }
}

#[test]
#[rustfmt::skip]
fn what_could_not_take_effect_is_refused() {
    let address = "overrides: [{kind: NetworkInterface, patch: [{op: add, path: /spec/ipv4Address, value: a}]}]";
    let ahead = on_server("{op: add, path: /spec/interfaceRefs/0, value: {name: other}}");
    for (fields, expected) in [
        ("firewall: [], network: {nicSecurity: false}", "would have no effect"),
        ("interfaces: [{name: a}]", "each entry of spec.interfaces"),
        ("interfaces: [{name: a.b, network: {id: a}}]", "each entry of spec.interfaces"),
        ("interfaces: [{name: a, ref: {name: b}, nicSecurity: true}]", "each entry of spec.interfaces"),
        (&format!("interfaces: [{LAN}, {LAN}]"), "each entry of spec.interfaces"),
        (address, "/spec/ipv4Address must stay absent"),
        (&ahead, "/spec/interfaceRefs/0 must stay"),
    ] {
        assert_refused(render(&minimal_with(fields), None), expected);
    }
}
