//! Writing a document for cloud-init.
//!
//! It is parsed and written anew, which drops its comments. But cloud-init picks the format by the
//! first line, so one that asks for another is refused. `## template: jinja` can't be passed on
//! either: the guest would run Jinja over the values too, and over expressions that we have quoted.

use serde_json::Value as Json;

use super::nested;

const HEADER: &str = "#cloud-config";

/// How the other formats start, in lower case and without blanks. They are `INCLUSION_TYPES_MAP` in
/// cloud-init's `handlers/__init__.py`, and the headers of a MIME message.
const OTHER_FORMATS: [&str; 9] = [
    "##template:",
    "#cloud-config-archive",
    "#cloud-config-jsonp",
    "#cloud-boothook",
    "#include",
    "#part-handler",
    "#!",
    "content-type:",
    "mime-version:",
];

/// Checks the author's text, before it is parsed.
pub fn check_format(text: &str) -> Result<(), String> {
    let first = text.trim_start().lines().next().unwrap_or_default();
    let mut first = first.to_lowercase();
    if let Some(rest) = first.strip_prefix("##") {
        first = format!("##{}", rest.trim_start());
    }
    match OTHER_FORMATS.iter().any(|it| first.starts_with(it)) {
        false => Ok(()),
        true => Err(format!(
            "the first line asks cloud-init for Jinja (## template: jinja) or another format, and \
             cloudconfig writes only plain {HEADER}; remove that line, or leave out the filter"
        )),
    }
}

pub fn write(document: &Json) -> Result<String, String> {
    match document {
        Json::Object(_) => Ok(format!("{HEADER}\n{}", nested::to_yaml(document))),
        _ => Err(
            "cloudconfig takes a mapping, or a set block that holds one, since cloud-init \
                  ignores anything else; a filter before it may have made the block one text"
                .into(),
        ),
    }
}
