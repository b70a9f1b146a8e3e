//! Values are data.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const EVERYWHERE: &str = r#"
{% macro pair(key, value) %}{{ key }}: {{ value }}{% endmacro %}
{% macro wrapped() %}[{{ caller() }}]{% endmacro %}
{% set v = values.v %}
{% set block %}a: {{ v }}
b: [{{ v }}]{% endset %}
{% set text %}<{{ v }}>{% endset %}
apiVersion: v1
kind: ConfigMap
metadata: {name: a} # {{ v }}
data:
  plain: {{ v }}
  inside: a{{ v }}b
  double: "{{ v }}"
  single: '{{ v }}'
  literal: |-
    {{ v }}
  flow: [{{ v }}, {k: {{ v }}}]
  key: {{ "{" if false }}
    {{ v }}: 1
  macro:
    {{ pair(v, v) }}
  call: {% call wrapped() %}{{ v }}{% endcall %}
  block:
    {{ block | indent(4) }}
  joined: {{ text ~ v }}
  added: {{ v + text }}
  listed: {{ [text, v] | join }}
  replaced: {{ text | replace("no such text", v) }}
  trimmed: {{ text | trim }}
  upper: {% filter upper %}x{{ v }}{% endfilter %}
  encoded: {{ text | b64encode }}
  json: {{ [v] | map("tojson") | first }}
  data: {{ {"k": [v, text]} }}
  raw: {% autoescape false %}{{ v }}{% endautoescape %}
  nested: {{ block | cloudconfig }}
  nestedKey: {{ {v: [{v: v}]} | toyaml }}
"#;

fn hostile() -> impl Strategy<Value = String> {
    let pieces = [
        "\n",
        "\r\n",
        "\n---\n",
        ": ",
        "- ",
        "#",
        "\"",
        "'",
        "\\",
        "{{ 7 * 7 }}",
        "{% raw %}",
        "[",
        "}",
        ",",
        "&a",
        "*a",
        "!!int ",
        "|",
        "<<",
        "null",
        "no",
        "0644",
        "12:30",
        " ",
        "\t",
        "\0",
        "\u{85}",
        "\u{2028}",
        "\u{FEFF}",
        "\u{E000}",
        "\u{E000}0\u{E000}",
    ];
    let piece = prop_oneof![3 => prop::sample::select(pieces.to_vec()).prop_map(String::from), 1 => ".{0,4}"];
    prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_value_changes_a_documents_structure(v in hostile()) {
        let children = resources(EVERYWHERE, json!({ "v": v })).unwrap();
        prop_assert_eq!(children.len(), 1);
        let mut data = children[0].body["data"].clone();
        for nested in ["nested", "nestedKey"] {
            data[nested] = yaml(data[nested].as_str().unwrap());
        }
        let (v, text) = (v.as_str(), format!("<{v}>"));
        let block = json!({"a": v, "b": [v]});
        prop_assert_eq!(data, json!({
            "plain": v, "inside": format!("a{v}b"), "double": v, "single": v, "literal": v,
            "flow": [v, {"k": v}], "key": {v: 1}, "macro": {v: v}, "call": [v], "block": block,
            "joined": format!("{text}{v}"), "added": format!("{v}{text}"),
            "listed": format!("{text}{v}"), "replaced": text, "trimmed": text,
            "upper": format!("x{v}").to_uppercase(), "encoded": BASE64_STANDARD.encode(&text),
            "json": json!(v).to_string(), "data": {"k": [v, text]}, "raw": v,
            "nested": block, "nestedKey": {v: [{v: v}]},
        }));
    }
}

fn data(text: &str) -> Result<Json, Error> {
    let text = document("ConfigMap", "a", &format!("data: {text}"));
    let children = resources(&text, json!({"n": 3, "t": "3"}))?;
    Ok(children[0].body["data"].clone())
}

#[test]
fn a_value_keeps_its_type_only_when_it_stands_alone_and_unquoted() {
    let text =
        r#"[{{ values.n }}, "{{ values.n }}", {{ values.t }}, {{ values.n }}0, !!str {{ true }}]"#;
    assert_eq!(data(text).unwrap(), json!([3, "3", "3", "30", "true"]));
}

#[test]
fn the_authors_own_scalars_read_as_kubectl_reads_them() {
    let text = "[yes, 'yes', 0644, 0x1F, 1_000, -2, 0, 1.5, 1e3, 10.0.0.1, 1gb, -inf, ~]";
    let expected = json!([
        true, "yes", 420, 31, 1000, -2, 0, 1.5, 1000.0, "10.0.0.1", "1gb", "-inf", null
    ]);
    assert_eq!(data(text).unwrap(), expected);
    let merged = data("[&a {k: 1, l: 1}, {<<: *a, l: 2}]").unwrap();
    assert_eq!(merged[1], json!({"k": 1, "l": 2}));
}

#[test]
fn a_value_used_as_a_key_overwrites_no_other() {
    assert_refused(data("{3: a, {{ values.t }}: b}"), "appears twice");
}

#[test]
fn no_filter_marks_a_value_as_safe() {
    for filter in ["safe", "escape", "e", "map('safe') | first"] {
        let text = format!("{{{{ [values.t] | {filter} }}}}");
        assert_refused(data(&text), "unknown filter");
    }
}

#[test]
fn shellquote_makes_one_word() {
    let quoted = data(r#"{{ "it's $a" | shellquote }}"#).unwrap();
    assert_eq!(quoted, r"'it'\''s $a'");
}

#[test]
fn a_bom_crlf_and_empty_documents_change_nothing() {
    let clean = document("ConfigMap", "a", "data:\n  k: |\n    text");
    let odd = format!("\u{FEFF}---\n---\n# nothing\n---\n{clean}").replace('\n', "\r\n");
    let without_end = clean.trim_end_matches("---\n");
    for text in [&odd, without_end] {
        assert!(resources(text, json!({})).unwrap() == resources(&clean, json!({})).unwrap());
    }
}
