//! Keeping a Secret's values and user data out of the output, which often ends up in a CI log.

use std::collections::BTreeSet;

use jsonptr::PointerBuf;
use serde_json::Value as Json;

use crate::compose::ChildKind;

const MASK: &str = "***";

/// Hides the values of `object`, if it is a Secret.
pub fn secret(kind: &ChildKind, object: &mut Json) {
    for place in secret_values(kind, object) {
        hide(object, &place, MASK);
    }
}

/// Hides secrets and user data in two versions of an object, and still shows which of them differ.
pub fn versions(kind: &ChildKind, before: &mut Json, after: &mut Json) {
    let places = [&*before, &*after].into_iter();
    let places = places.flat_map(|object| [secret_values(kind, object), user_data(object)]);
    for place in places.flatten().collect::<BTreeSet<_>>() {
        let differs = before.pointer(&place).zip(after.pointer(&place));
        let differs = differs.is_some_and(|(old, new)| old != new);
        hide(before, &place, if differs { "*** (before)" } else { MASK });
        hide(after, &place, if differs { "*** (after)" } else { MASK });
    }
}

fn hide(object: &mut Json, place: &str, mask: &str) {
    if let Some(value) = object.pointer_mut(place) {
        *value = mask.into();
    }
}

fn secret_values(kind: &ChildKind, object: &Json) -> Vec<String> {
    let mut places = Vec::new();
    if !kind.is_secret() {
        return places;
    }
    for section in ["data", "stringData"] {
        for (key, _) in object[section].as_object().into_iter().flatten() {
            places.push(PointerBuf::from_tokens([section, key.as_str()]).to_string());
        }
    }
    places
}

/// An override can carry user data, or a value for a Secret.
fn user_data(object: &Json) -> Vec<String> {
    let mut places = vec!["/spec/userData".to_owned()];
    for (outer, entry) in items(&object["spec"]["overrides"]) {
        for (inner, operation) in items(&entry["patch"]) {
            if entry["kind"] == "Secret" || operation.to_string().contains("userData") {
                places.push(format!("/spec/overrides/{outer}/patch/{inner}/value"));
            }
        }
    }
    places
}

fn items(list: &Json) -> impl Iterator<Item = (usize, &Json)> {
    list.as_array().into_iter().flatten().enumerate()
}
