//! CEL about a spec field before and after an edit, for rules on the root.
//!
//! It is spelled with `has()` and `?:`, because the API server cannot bound the cost of comparing
//! optional values.

use crate::api::UNKNOWN;
use crate::api::fields::{Field, Form, Unset};

/// The spec as edited.
pub const NEW: &str = "self.spec";
/// The spec as stored.
pub const OLD: &str = "oldSelf.spec";
/// The stored record of what was built.
pub const BUILT: &str = "oldSelf.status.built";

/// CEL: every step of a dotted path below `base` is there.
pub fn has(base: &str, path: &str) -> String {
    let mut prefix = base.to_owned();
    let steps = path.split('.').map(|step| {
        prefix = format!("{prefix}.{step}");
        format!("has({prefix})")
    });
    steps.collect::<Vec<_>>().join(" && ")
}

/// CEL: the value at `path` is the same below both bases, or is missing from both.
pub fn same(new: &str, old: &str, path: &str) -> String {
    let (has_new, has_old) = (has(new, path), has(old, path));
    format!("({has_new} ? {has_old} && {new}.{path} == {old}.{path} : !({has_old}))")
}

/// CEL: the edit leaves the spec's `path` alone.
pub fn unchanged(path: &str) -> String {
    same(NEW, OLD, path)
}

/// CEL: the stored object's status has `field`.
pub fn reported(field: &str) -> String {
    has("oldSelf", &format!("status.{field}"))
}

/// CEL: the record of what was built has the key that the CEL `key` gives.
pub fn is_recorded(key: &str) -> String {
    format!("({} && {key} in {BUILT})", reported("built"))
}

/// CEL: below `base`, the field asks for what is recorded under the CEL `key`, or may. The record
/// must be there.
pub fn matches_built(field: &Field, base: &str, key: &str) -> String {
    let value = format!(
        "({} ? {} : '{}')",
        has(base, field.path),
        normal_form(field, base),
        field.default
    );
    let is_unset = format!("!({})", has(base, field.path));
    let open = match field.unset {
        Unset::Default => None,
        Unset::Open => Some(is_unset),
        Unset::OpenWith(other) => Some(format!("{is_unset} && {}", has(base, other))),
    };
    let ignored = field.ignored_with.map(|other| has(base, other));
    let recorded = is_among(&value, key, field.default);
    let any: Vec<_> = open.into_iter().chain(ignored).chain([recorded]).collect();
    any.join(" || ")
}

/// CEL: the text that the CEL `value` gives is recorded under the CEL `key`, or may be.
pub fn is_among(value: &str, key: &str, default: &str) -> String {
    format!(
        "({key} in {BUILT} ? {value} in {BUILT}[{key}] || {value} != '' && '{UNKNOWN}' in {BUILT}[{key}] \
         : {value} == '{default}')"
    )
}

/// The counterpart of [`Field::value`]. CEL has no digest, so it compares a secret by its length.
fn normal_form(field: &Field, base: &str) -> String {
    let value = format!("{base}.{}", field.path);
    match field.form {
        Form::Scalar => format!("string({value})"),
        Form::Flag => format!("({value} ? 'true' : 'false')"),
        Form::Hex => format!("{value}.lowerAscii()"),
        Form::PublicKey => format!("{value}.find('AAAA[A-Za-z0-9+/=]*')"),
        Form::Secret => format!("({value} == '' ? '' : string(size({value})))"),
        Form::Ref { .. } => format!("{value}.name"),
        Form::KeyRef => {
            let [secret, config_map] = ["secretKeyRef", "configMapKeyRef"].map(|source| {
                format!("'{source}/' + {value}.{source}.name + '/' + {value}.{source}.key")
            });
            format!("(has({value}.secretKeyRef) ? {secret} : {config_map})")
        }
    }
}
