//! `cloudconfig` refuses what cloud-init would read otherwise once it is written again.

use super::*;

fn through(filters: &str, block: &str) -> Result<Json, Error> {
    let secret = document(
        "Secret",
        "a",
        &format!("stringData:\n  k: {{{{ config | {filters} }}}}"),
    );
    let text = format!("{{% set config %}}\n{block}\n{{% endset %}}\n{secret}");
    let children = resources(&text, json!({}))?;
    Ok(children[0].body["stringData"]["k"].clone())
}

#[test]
fn a_first_line_that_asks_for_another_format_is_refused() {
    for header in [
        "## template: jinja",
        "  ##Template:Jinja",
        "#cloud-config-archive",
        "#cloud-config-jsonp",
        "#cloud-boothook",
        "#include-once",
        "#part-handler",
        "#!/bin/sh",
        "MIME-Version: 1.0",
    ] {
        let block = format!("{header}\n#cloud-config\nhostname: a");
        assert_refused(through("cloudconfig", &block), "first line");
    }
}

#[test]
fn its_own_header_and_comments_change_nothing() {
    for header in ["#cloud-config", "# a note", "#cloud-config\n#!/no/header"] {
        let written = through("cloudconfig", &format!("{header}\nhostname: a"));
        assert_eq!(written.unwrap(), "#cloud-config\nhostname: \"a\"\n");
    }
}

#[test]
fn what_is_no_mapping_is_refused() {
    assert_refused(through("cloudconfig", "- a"), "takes a mapping");
    assert_refused(through("string | cloudconfig", "a: b"), "takes a mapping");
}

#[test]
fn a_tag_is_refused_unless_it_says_what_is_so_anyway() {
    for filter in ["cloudconfig", "toyaml"] {
        for node in ["!!binary aGk=", "!!int '3'", "!!set {b}", "!mine [b]"] {
            assert_refused(through(filter, &format!("a: {node}")), "the tag !");
        }
    }
    let agreeing = through("toyaml", "!!map {a: !!seq [!!int 3, !!str 3]}");
    assert_eq!(agreeing.unwrap(), "a:\n  - 3\n  - \"3\"\n");
}
