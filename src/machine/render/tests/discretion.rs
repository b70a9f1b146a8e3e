//! No refusal quotes a value, which may be a password.

use super::*;

fn values() -> Json {
    json!({"word": "hunter2", "pin": 271828})
}

/// What the refusal gives away, in any case.
fn disclosure<T>(result: Result<T, Error>) -> Option<String> {
    let message = result.err().expect("it is refused").to_string();
    let lower = message.to_lowercase();
    (lower.contains("hunter2") || lower.contains("271828")).then_some(message)
}

fn with_template(template: Json) -> Result<Vec<Child>, Error> {
    let fields = format!("template: {{name: t, values: {}}}", values());
    render(&minimal_with(&fields), Some(template))
}

#[test]
fn a_schema_names_only_the_path() {
    let schemas = [
        "{properties: {word: {minLength: 12}}}",
        "{properties: {word: {enum: [a]}}}",
        "{properties: {pin: {maximum: 9}}}",
        "{anyOf: [{required: [a]}, {required: [b]}]}",
        "{not: {required: [word]}}",
    ];
    let refusals = schemas.map(|it| with_template(json!({"parameters": yaml(it)})));
    assert_eq!(
        Vec::from_iter(refusals.into_iter().filter_map(disclosure)),
        [""; 0]
    );
}

#[test]
fn a_render_names_only_the_place() {
    let data = |text: &str| document("ConfigMap", "a", &format!("data: {text}"));
    let after = "a, annotations: {compute.sostackit.dev/depends-on: {{ values.word | upper }} }";
    let documents = [
        document("ConfigMap", "{{ values.word | upper }} ", ""),
        document("ConfigMap", "a, {{ values.word }}: 1", ""),
        document("ConfigMap", after, ""),
        data("{ {{ values.word | upper }}: a, {{ values.word | upper }}: b}"),
        data("{{ values.pin // 0 }}"),
        data("{{ [1] | map(values.word) | list }}"),
    ];
    let defaults = [
        "publicIp: {{ values.word | upper }}",
        "powerState: {{ values.word | upper }}",
        "machineType: {{ values.pin }}",
        "{{ values.word }}: 1",
    ];
    let refusals = (documents.iter().map(|it| resources(it, values())))
        .chain(defaults.map(|it| with_template(json!({"defaults": it}))));
    assert_eq!(Vec::from_iter(refusals.filter_map(disclosure)), [""; 0]);
}

#[test]
fn an_override_does_not_show_what_it_copies() {
    let copy = "{op: copy, from: /spec/userData, path: /metadata/name}";
    let fields = format!("userData: hunter2, overrides: [{{kind: Server, patch: [{copy}]}}]");
    assert_eq!(disclosure(render(&minimal_with(&fields), None)), None);
}
