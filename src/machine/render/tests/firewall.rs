use super::*;

/// The group's `restrictEgress` and `rules`, and the names of the groups that the machine joins.
fn rendered(fields: &str, defaults: &str) -> Result<Json, Error> {
    let template = json!({"defaults": format!("{{{defaults}}}")});
    let children = render(&minimal_with(fields), Some(template))?;
    let group = children.iter().find(|it| it.id.kind.is("SecurityGroup"));
    let group = group.map(|it| &it.body["spec"]);
    let refs = children
        .iter()
        .map(|it| &it.body["spec"]["securityGroupRefs"]);
    let refs = refs.filter_map(Json::as_array).flatten();
    let joins = Json::from_iter(refs.map(|it| it["name"].clone()));
    let own = group.map(|it| json!([it["restrictEgress"], it["rules"]]));
    Ok(json!({"own": own, "joins": joins}))
}

#[test]
#[rustfmt::skip]
fn a_machine_has_its_own_group_for_either_direction_beside_those_that_it_joins() {
    let shared = "securityGroupRefs: [{name: shared}]";
    for (fields, defaults, expected) in [
        ("", "", "own: null, joins: []"),
        ("egress: []", "", "own: [true, []], joins: [web]"),
        (shared, "", "own: null, joins: [shared]"),
        ("securityGroupRefs: [{name: web}]", "", "own: null, joins: [web]"),
        ("firewall: [], securityGroupRefs: [{name: z}, {name: web}, {name: a}]", "", "own: [null, []], joins: [web, a, z]"),
        ("firewall: [{protocol: vrrp, fromGroup: web}]", "", "own: [null, [{protocol: vrrp, groupRef: {name: web}}]], joins: [web]"),
        ("egress: [{toGroup: '123'}]", "", "own: [true, [{direction: Egress, groupRef: {name: '123'}}]], joins: [web]"),
        ("", "egress: [{port: 53, to: 10.0.0.0/8}]", "own: [true, [{direction: Egress, port: 53, cidr: 10.0.0.0/8}]], joins: [web]"),
        ("egress: []", "egress: [{toGroup: db}]", "own: [true, []], joins: [web]"),
        ("", shared, "own: null, joins: [shared]"),
        ("securityGroupRefs: []", shared, "own: null, joins: []"),
    ] {
        let expected = yaml(&format!("{{{expected}}}"));
        assert_eq!(rendered(fields, defaults).unwrap(), expected, "{fields} over {defaults}");
    }
}

#[test]
#[rustfmt::skip]
fn a_default_rule_has_exactly_one_other_end() {
    for (defaults, expected) in [
        ("firewall: [{port: 22}]", "spec.firewall needs exactly one of from and fromGroup"),
        ("egress: [{to: 10.0.0.0/8, toGroup: db}]", "spec.egress needs exactly one of to and toGroup"),
        ("egress: [{toGroup: db, prot: udp}]", "no field egress[0].prot"),
    ] {
        assert_refused(rendered("", defaults), expected);
    }
}
