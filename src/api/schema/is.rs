//! What a single field may hold. Each function narrows the schema of the fields that name it.
//!
//! Every string and list that a CEL rule reads needs a bound here, or the API server assumes the
//! worst and refuses the rule as too costly.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use crate::api::limits::*;

const DNS_LABEL: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const HOST_LABEL: &str = "[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?";
const CLOUD_NAME: &str = "^[A-Za-z0-9]([A-Za-z0-9 /._-]*[A-Za-z0-9])?$";
const MAIL: &str = r"^[^@\s/]+@[a-z0-9-]+(\.[a-z0-9-]+)+$";

fn text(schema: &mut Schema, pattern: &str, max_length: usize) {
    schema.insert("pattern".into(), pattern.into());
    schema.insert("maxLength".into(), max_length.into());
}

fn range(schema: &mut Schema, minimum: i64, maximum: i64) {
    schema.insert("minimum".into(), minimum.into());
    schema.insert("maximum".into(), maximum.into());
}

fn strings(pattern: &str, max_length: usize) -> Value {
    json!({"type": "string", "pattern": pattern, "maxLength": max_length})
}

/// Also accepts `""`, which stackit-compute-operator reads as unset.
pub fn or_blank(schema: &mut Schema) {
    if let Some(Value::String(pattern)) = schema.get_mut("pattern") {
        pattern.push_str("|^$");
    }
}

pub fn uuid(schema: &mut Schema) {
    text(schema, "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$", 36);
}

pub fn region(schema: &mut Schema) {
    text(schema, "^[a-z]+[0-9]+$", 16);
}

pub fn zone(schema: &mut Schema) {
    text(schema, &format!("^{DNS_LABEL}$"), 32);
}

pub fn dns_label(schema: &mut Schema) {
    text(schema, &format!("^{DNS_LABEL}$"), 63);
}

pub fn object_name(schema: &mut Schema) {
    text(schema, &format!(r"^{DNS_LABEL}(\.{DNS_LABEL})*$"), 253);
}

pub fn data_key(schema: &mut Schema) {
    text(schema, "^[-._A-Za-z0-9]+$", 253);
}

pub fn host_name(schema: &mut Schema) {
    text(schema, &format!(r"^{HOST_LABEL}(\.{HOST_LABEL})*$"), 63);
}

pub fn cloud_name(schema: &mut Schema) {
    text(schema, CLOUD_NAME, 127);
}

pub fn key_pair_name(schema: &mut Schema) {
    text(schema, "^[A-Za-z0-9@._-]+$", 127);
}

pub fn public_key(schema: &mut Schema) {
    let kinds = "ssh-rsa|ssh-ed25519|ecdsa-sha2-nistp(256|384|521)";
    text(
        schema,
        &format!(r"^({kinds})[ \t]+[A-Za-z0-9+/]+={{0,3}}([ \t].*)?\s*$"),
        8192,
    );
}

pub fn search_term(schema: &mut Schema) {
    text(schema, r"\S", 255);
}

pub fn description(schema: &mut Schema) {
    schema.insert("maxLength".into(), 255.into());
}

pub fn url(schema: &mut Schema) {
    text(schema, r"^https?://[^\s/?#]\S*$", MAX_URL_LENGTH);
}

pub fn sha256(schema: &mut Schema) {
    text(schema, "^[0-9a-fA-F]{64}$", 64);
}

pub fn disk_size(schema: &mut Schema) {
    range(schema, 1, MAX_VOLUME_GB);
}

pub fn port(schema: &mut Schema) {
    range(schema, 1, 65_535);
}

pub fn octet(schema: &mut Schema) {
    range(schema, 0, 255);
}

pub fn protocol(schema: &mut Schema) {
    let names = "any|ah|dccp|egp|esp|gre|icmp|igmp|ipip|ipv6-(encap|frag|icmp|nonxt|opts|route)\
                 |ospf|pgm|rsvp|sctp|tcp|udp|udplite|vrrp";
    let numbers = "[1-9]?[0-9]|1[0-9][0-9]|2[0-4][0-9]|25[0-5]";
    text(schema, &format!("^({names}|{numbers})$"), 16);
}

/// Long enough for any prefix or address. CEL checks the form, and gives the better message.
pub fn cidr(schema: &mut Schema) {
    schema.insert("maxLength".into(), 49.into());
}

pub fn security_groups(schema: &mut Schema) {
    schema.insert("maxItems".into(), MAX_SECURITY_GROUPS.into());
    schema.insert("items".into(), strings(CLOUD_NAME, 127));
}

pub fn service_accounts(schema: &mut Schema) {
    schema.insert("maxItems".into(), 1.into());
    schema.insert("items".into(), strings(MAIL, 255));
}

pub fn service_account(schema: &mut Schema) {
    text(schema, MAIL, 255);
}

pub fn labels(schema: &mut Schema) {
    let value = "^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$";
    schema.insert("maxProperties".into(), MAX_LABELS.into());
    schema.insert("additionalProperties".into(), strings(value, 63));
}

pub fn metadata(schema: &mut Schema) {
    schema.insert("maxProperties".into(), MAX_METADATA.into());
    schema.insert("additionalProperties".into(), strings("^.*$", 255));
}

pub fn conditions(schema: &mut Schema) {
    schema.insert("x-kubernetes-list-type".into(), "map".into());
    schema.insert("x-kubernetes-list-map-keys".into(), json!(["type"]));
}

pub fn any_object(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

pub fn json_patch(_: &mut SchemaGenerator) -> Schema {
    let pointer = |description: &str| json!({"type": "string", "description": description, "pattern": "^(/([^~]|~[01])*)?$", "maxLength": 1024});
    json_schema!({
        "type": "array",
        "maxItems": MAX_OVERRIDES,
        "items": {
            "type": "object",
            "required": ["op", "path"],
            "properties": {
                "op": {
                    "type": "string",
                    "description": "The operation.",
                    "enum": ["add", "remove", "replace", "move", "copy", "test"],
                },
                "path": pointer("JSON pointer to the target, such as `/spec/configDrive`."),
                "from": pointer("JSON pointer to the source of a `move` or `copy`."),
                "value": {
                    "description": "The value of an `add`, `replace` or `test`.",
                    "x-kubernetes-preserve-unknown-fields": true,
                },
            },
        },
    })
}
