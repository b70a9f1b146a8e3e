//! Writes the YAML of a nested document.
//!
//! The result often becomes a server's user data, where one changed byte asks for a new server.
//! So the format is ours and not a library's. Every text is quoted, which makes YAML 1.1 readers
//! such as cloud-init agree with YAML 1.2 ones.

use serde_json::Value as Json;

use super::yaml;

pub fn to_yaml(document: &Json) -> String {
    let mut out = String::new();
    write(&mut out, document, 0);
    out
}

/// Writes `node` from the current position, which is column `indent`, to the end of a line.
fn write(out: &mut String, node: &Json, indent: usize) {
    let margin = |out: &mut String| {
        if out.ends_with('\n') {
            out.push_str(&" ".repeat(indent));
        }
    };
    match node {
        Json::Array(items) if is_block(node) => {
            for item in items {
                margin(out);
                out.push_str("- ");
                write(out, item, indent + 2);
            }
        }
        Json::Object(fields) if is_block(node) => {
            for (key, value) in fields {
                margin(out);
                match is_word(key) {
                    true => out.push_str(key),
                    false => out.push_str(&quoted(key)),
                }
                out.push_str(if is_block(value) { ":\n" } else { ": " });
                write(out, value, indent + 2);
            }
        }
        Json::String(text) => out.push_str(&(quoted(text) + "\n")),
        other => out.push_str(&format!("{other}\n")),
    }
}

fn is_block(node: &Json) -> bool {
    node.as_array().is_some_and(|items| !items.is_empty())
        || node.as_object().is_some_and(|fields| !fields.is_empty())
}

fn is_word(key: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(is_plain)
        && yaml::literal(key).is_none()
}

fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            ' '..='~' => out.push(c),
            ..='\u{FFFF}' => out.push_str(&format!("\\u{:04X}", u32::from(c))),
            _ => out.push_str(&format!("\\U{:08X}", u32::from(c))),
        }
    }
    out + "\""
}
