use super::*;

#[track_caller]
fn assert_text_refused(text: &str, expected: &str) {
    let values = json!({"big": "x".repeat(100_000)});
    assert_refused(resources(text, values), expected);
}

#[test]
fn errors_give_the_line_and_column_in_the_source() {
    let after_a_loop = "{% for i in range(9) %}\n# {{ i }}{% endfor %}\ndata: a: b";
    let (syntax_error, typo) = ("data: {{ 1 + }}", "data: {{ values.typo }}");
    let unlisted = "data: {{ generated.other }}";
    for (rest, expected) in [
        (
            syntax_error,
            "spec.resources, line 4, column 14: syntax error",
        ),
        (typo, "line 4, column 10: `values.typo` is undefined"),
        (after_a_loop, "line 6, column 8: the output is not YAML"),
        (unlisted, "line 4, column 10: generated.other"),
        ("data: {{ machine.status.ip }}", "serverId and addresses"),
    ] {
        assert_text_refused(&document("ConfigMap", "a", rest), expected);
    }
    let second = document("ConfigMap", "a", "") + "kind: Secret";
    assert_text_refused(&second, "line 6, column 1: the document needs apiVersion");
}

#[test]
fn runaway_work_is_refused() {
    for text in [
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{{ 'x' * 99999999 }}",
        "{% set n = namespace(s='x') %}{% for i in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
        "{% for i in range(9999) %}# {{ values.big }}\n{% endfor %}",
        "{% for i in range(9999) %}{% set a = values.big | upper %}{% endfor %}",
        "{{ values.big | replace('x', values.big) }}",
        "{{ 'a\nb' | indent(9999999999) }}",
    ] {
        assert_text_refused(text, "too much work");
    }
    let recursive = "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}";
    assert_text_refused(recursive, "recursion limit");
}

#[test]
fn huge_and_deep_output_is_refused() {
    let grown = |times, step, end| {
        format!(
            "{{% set n = namespace(a=1) %}}{{% for i in range({times}) %}}{{% set n.a = {step} %}}{{% endfor %}}{end}"
        )
    };
    let level = |n: i32| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    let aliases: String = (1..=12).map(level).collect();
    let repeated = "{% set a %}{{ values.big }}{% endset %}{{ a * 99 }}";
    let too_many = "more than 100000 nodes";
    for (text, expected) in [
        (grown(50, "[n.a, n.a]", "{{ n.a }}"), too_many),
        (grown(50, "[n.a, n.a]", "{{ n.a | string }}"), too_many),
        (grown(10000, "[n.a]", "{{ n.a }}"), "deeper than 64"),
        (grown(99999, "[[[[[[[[n.a]]]]]]]]", ""), "too much work"),
        ("- ".repeat(5000), "deeper than 64"),
        (repeated.into(), "larger than 4 MiB"),
        (format!("a0: &a0 x\n{aliases}"), too_many),
    ] {
        assert_text_refused(&text, expected);
    }
}

#[test]
fn the_most_disks_and_rules_that_admission_takes_fit_within_the_limits_of_a_render() {
    use crate::api::limits::{MAX_RULES, MAX_VOLUMES};
    let disks = (0..MAX_VOLUMES).map(|n| format!("{{name: v{n}, size: 1}},"));
    let disks = String::from_iter(disks);
    for (list, end) in [("firewall", "from: 10.0.0.0/8"), ("egress", "toGroup: db")] {
        let rules = String::from_iter((1..=MAX_RULES).map(|n| format!("{{port: {n}, {end}}},")));
        let machine = minimal_with(&format!("volumes: [{disks}], {list}: [{rules}]"));
        assert!(render(&machine, None).unwrap().len() > MAX_VOLUMES);
    }
}

#[test]
fn a_very_long_expression_is_refused() {
    let sum = |terms| format!("# {{{{ 1{} }}}}", "+1".repeat(terms));
    let expected = "line 1, column 3: this tag is longer than 8 KiB";
    assert_text_refused(&sum(60_000), expected);
    resources(&sum(2000), json!({})).unwrap();
}

#[test]
fn a_machine_has_at_most_200_children() {
    let each = document("ConfigMap", "'c{{ i }}'", "");
    let many = |count| format!("{{% for i in range({count}) %}}{each}{{% endfor %}}");
    assert_eq!(resources(&many(200), json!({})).unwrap().len(), 200);
    assert_text_refused(&many(201), "at most 200 children");
    let with_builtin = render(&minimal_with(""), Some(json!({"resources": many(197)})));
    assert_refused(with_builtin, "at most 200 children");
}

#[test]
fn a_child_stays_in_its_namespace_and_of_an_allowed_kind() {
    let config_map = |metadata| document("ConfigMap", metadata, "");
    let secret = |name, rest| document("Secret", name, rest);
    let owned = config_map("a, ownerReferences: []");
    let labelled = config_map("a, labels: {compute.sostackit.dev/machine: b}");
    for (text, expected) in [
        (config_map("a, namespace: other"), "machine's namespace"),
        (owned, "ownerReferences can't be set"),
        (labelled, "set by the operator"),
        (config_map("../secrets/a"), "no valid name"),
        (config_map("a").repeat(2), "rendered twice"),
        (secret("web-connection", ""), "kept for the operator"),
        (secret("a", "stringData: {port: 1}"), "put quotes"),
        (document("Pod", "a", ""), "--allow-kind Pod"),
    ] {
        assert_text_refused(&text, expected);
    }

    let allowing = |kind: &str, api_version: &str| {
        let text = document(kind, "a", "").replace("v1", api_version);
        let template = Some(compile(json!({ "resources": text })).unwrap());
        let allowed = [format!("{kind}.{api_version}").parse().unwrap()];
        preview(&minimal_with(""), template, &Observed::default(), &allowed)
    };
    allowing("Deployment", "apps/v1").unwrap();
    let nested = allowing("StackitMachine", "compute.sostackit.dev/v1alpha1");
    assert_refused(nested, "can never be");
}

#[test]
fn a_kind_on_the_command_line_needs_its_version() {
    for text in [
        "",
        "deployment.apps/v1",
        "Deployment.apps",
        "Deployment.apps/",
        "apps/v1",
    ] {
        assert!(text.parse::<ChildKind>().is_err(), "{text}");
    }
}

#[test]
fn generated_values_go_only_into_a_secrets_data() {
    for expression in [
        "generated.password",
        "generated.password | b64encode",
        "generated.password | reverse | digest",
        "generated | tojson",
        "generated.password[3]",
    ] {
        let data = format!("data: {{k: '{{{{ {expression} }}}}'}}");
        let config_map = document("ConfigMap", "a", &data);
        assert_text_refused(&config_map, "ConfigMap/a depends on one");
        resources(&document("Secret", "a", &data), json!({})).unwrap();
    }
    let annotated = "a, annotations: {k: '{{ generated.password }}'}";
    let secret = document("Secret", annotated, "");
    assert_text_refused(&secret, "Secret/a depends on one");
    let defaults = json!({"defaults": "userData: {{ generated.password }}"});
    assert_refused(compile(defaults), "only into a Secret");
}

#[test]
fn no_error_quotes_a_generated_value() {
    let text = "{% if generated.password | length > 9 %}{{ {}[generated.password].a }}{% endif %}";
    for text in [
        text.to_owned(),
        document("Secret", "'{{ generated.password }}'", ""),
    ] {
        let message = resources(&text, json!({})).unwrap_err().to_string();
        assert!(!message.contains("<generated password>"), "{message}");
    }
}
