//! Keeping secrets out of the output, which often ends up in a CI log.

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

/// Hides a Secret's values, user data and an image's URL in two versions of an object, and still
/// shows which of them differ.
pub fn versions(kind: &ChildKind, before: &mut Json, after: &mut Json) {
    let places = [&*before, &*after].into_iter();
    let places = places.flat_map(|object| [secret_values(kind, object), secret_fields(object)]);
    for place in places.flatten().collect::<BTreeSet<_>>() {
        let differs = before.pointer(&place).zip(after.pointer(&place));
        let differs = differs.is_some_and(|(old, new)| old != new);
        hide(before, &place, if differs { "*** (before)" } else { MASK });
        hide(after, &place, if differs { "*** (after)" } else { MASK });
    }
}

/// Hides the login and the query of each URL in free text, such as a template or a refusal.
pub fn signatures(text: &str) -> String {
    let hide_in = |word: &str| {
        let (scheme, rest) = word.split_once("://")?;
        let url = rest.trim_end_matches(|c: char| c.is_whitespace() || "\"':,}]".contains(c));
        let (address, query) = match url.split_once('?') {
            Some((address, _)) => (address, format!("?{MASK}")),
            None => (url, String::new()),
        };
        let (authority, path) = address.split_at(address.find('/').unwrap_or(address.len()));
        let host = authority.rsplit_once('@');
        let host = host.map_or(authority.into(), |(_, host)| format!("{MASK}@{host}"));
        Some(format!(
            "{scheme}://{host}{path}{query}{}",
            rest.strip_prefix(url)?
        ))
    };
    let words = text.split_inclusive(char::is_whitespace);
    words
        .map(|word| hide_in(word).unwrap_or(word.into()))
        .collect()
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

/// An override can carry any of them too.
fn secret_fields(object: &Json) -> Vec<String> {
    let fields = ["/spec/userData", "/spec/image/url", "/spec/source/url"];
    let mut places = Vec::from(fields.map(String::from));
    for (outer, entry) in items(&object["spec"]["overrides"]) {
        for (inner, operation) in items(&entry["patch"]) {
            let (kind, text) = (&entry["kind"], operation.to_string());
            if kind == "Secret"
                || text.contains("userData")
                || kind == "Image" && text.contains("url")
            {
                places.push(format!("/spec/overrides/{outer}/patch/{inner}/value"));
            }
        }
    }
    places
}

fn items(list: &Json) -> impl Iterator<Item = (usize, &Json)> {
    list.as_array().into_iter().flatten().enumerate()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_login_and_the_query_of_a_url_are_hidden() {
        for (text, expected) in [
            (
                "  url: https://a.b/c@d is it?",
                "  url: https://a.b/c@d is it?",
            ),
            (
                "{url: \"https://a.b/c?sig=é\"}, x",
                "{url: \"https://a.b/c?***\"}, x",
            ),
            ("ftp://me:pw@a.b", "ftp://***@a.b"),
        ] {
            assert_eq!(signatures(text), expected);
        }
    }
}
