//! What a resource was built from, and whether a spec still asks for that. It is a stored format.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::fields::{Field, Form};

/// Recorded for a ref that admission can't resolve, and for a value that STACKIT doesn't tell.
/// Admission then admits any value that is set. The operator compares what a ref leads to.
pub const UNKNOWN: &str = "*";
/// The most spellings that are kept of one value.
pub const MAX_SPELLINGS: usize = 4;

/// For each create-only field, the values that mean what was built: the one that the spec had, and
/// the one that STACKIT reports. A field that isn't listed had its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Built(BTreeMap<String, Vec<String>>);

/// What STACKIT reports of create-only fields, by their paths. `None` means that it
/// reports nothing, which matches any spec.
pub type Reported = Vec<(&'static str, Option<String>)>;

/// The cloud ID of the object of a kind and name, if it has one.
pub type Resolve<'a> = &'a (dyn Fn(&str, &str) -> Option<String> + Sync);

/// A field in which a spec asks for something else than there is.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub path: &'static str,
    wanted: String,
    actual: String,
}

impl Built {
    /// The record of a resource that is made from `spec`, or is found to match it.
    pub fn from_spec(fields: &[Field], spec: &Json) -> Self {
        let mut built = Self::default();
        for field in fields {
            // Kept even where it is ignored, since what makes it so may be dropped later.
            let field = Field {
                ignored_with: field.ignored_with.filter(|_| field.form != Form::Secret),
                ..*field
            };
            let Some(value) = field.value(spec).filter(|value| value != field.default) else {
                continue;
            };
            built.add(field.path, value);
            if let (Form::Secret, Some(Json::String(text))) = (field.form, field.written(spec)) {
                built.add(field.path, text.chars().count().to_string());
            }
        }
        built
    }

    /// Adds what STACKIT chose, so that putting that value in the spec is no change.
    pub fn learn(&mut self, fields: &[Field], reported: Reported) {
        for (path, value) in reported {
            let Some(value) = value else { continue };
            match fields.iter().find(|field| field.path == path) {
                Some(field) => self.add_spelling(field, field.normalise(&value)),
                None => self.add(path, value),
            }
        }
        for field in fields {
            if let Form::Ref { id, .. } = field.form
                && self.value(id).is_some()
            {
                self.add_spelling(field, UNKNOWN.into());
            }
        }
    }

    fn add_spelling(&mut self, field: &Field, value: String) {
        if self.accepts(field, &value) {
            return;
        }
        if !self.0.contains_key(field.path) {
            self.add(field.path, field.default);
        }
        self.add(field.path, value);
    }

    pub fn add(&mut self, path: &str, value: impl Into<String>) {
        let (values, value) = (self.0.entry(path.into()).or_default(), value.into());
        if values.len() < MAX_SPELLINGS && !values.contains(&value) {
            values.push(value);
        }
    }

    pub fn set(&mut self, path: impl Into<String>, values: &[String]) {
        match values {
            [] => self.0.remove(&path.into()),
            _ => self.0.insert(path.into(), values.into()),
        };
    }

    pub fn spellings(&self, path: &str) -> &[String] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    /// The first recorded value that is neither empty nor [`UNKNOWN`].
    pub fn value(&self, path: &str) -> Option<&str> {
        let mut spellings = self.spellings(path).iter().map(String::as_str);
        spellings.find(|value| !matches!(*value, "" | UNKNOWN))
    }

    pub fn has(&self, path: &str, value: &str) -> bool {
        self.spellings(path).iter().any(|known| known == value)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn accepts(&self, field: &Field, value: &str) -> bool {
        match self.0.contains_key(field.path) {
            true => self.has(field.path, value),
            false => value == field.default,
        }
    }

    /// The fields in which `spec` asks for something else. That includes an unresolved ref.
    pub fn differences(&self, fields: &[Field], spec: &Json, resolve: Resolve) -> Vec<Difference> {
        let difference = |field: &Field| {
            let wanted = field.wanted(spec)?;
            let may_be_same = || match field.form {
                Form::Ref { kind, id } if !wanted.is_empty() => {
                    resolve(kind, &wanted).is_some_and(|resolved| self.has(id, &resolved))
                }
                _ => !wanted.is_empty() && self.has(field.path, UNKNOWN),
            };
            let actual = self.value(field.path).unwrap_or(field.default);
            let is_same = self.accepts(field, &wanted) || may_be_same();
            (!is_same).then(|| Difference::of(field, &wanted, actual))
        };
        fields.iter().filter_map(difference).collect()
    }
}

/// The fields that `spec` sets, and in which STACKIT reports something else.
pub fn contradictions(fields: &[Field], spec: &Json, reported: &Reported) -> Vec<Difference> {
    let contradiction = |field: &Field| {
        let (_, actual) = reported.iter().find(|(path, _)| *path == field.path)?;
        let (wanted, actual) = (field.value(spec)?, field.normalise(actual.as_ref()?));
        (wanted != actual && actual != UNKNOWN).then(|| Difference::of(field, &wanted, &actual))
    };
    fields.iter().filter_map(contradiction).collect()
}

impl Difference {
    pub fn new(path: &'static str, wanted: impl fmt::Display, actual: impl fmt::Display) -> Self {
        let shown = |value: String| match value.is_empty() {
            true => "none".into(),
            false => value,
        };
        Self {
            path,
            wanted: shown(wanted.to_string()),
            actual: shown(actual.to_string()),
        }
    }

    fn of(field: &Field, wanted: &str, actual: &str) -> Self {
        let shown = |value: &str| match field.form {
            Form::Secret if !value.is_empty() => format!("text with the digest {value}"),
            // The start of a key only names its type.
            Form::PublicKey if !value.is_empty() => {
                let start = value.ceil_char_boundary(value.len().saturating_sub(16));
                format!("a key that ends in {}", value.split_at(start).1)
            }
            _ => value.into(),
        };
        Self::new(field.path, shown(wanted), shown(actual))
    }

    /// Such as `size (the spec has 9, STACKIT has 10)`.
    pub fn list(differences: &[Self]) -> String {
        let each = differences.iter().map(|it| {
            let Self {
                path,
                wanted,
                actual,
            } = it;
            format!("{path} (the spec has {wanted}, STACKIT has {actual})")
        });
        each.collect::<Vec<_>>().join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::{LeafInfo, LeafKind, Server};

    /// The paths in which `now` differs from what was made from `then` and is `reported`.
    fn changed(kind: &str, then: &str, reported: &[(&'static str, &str)], now: &str) -> String {
        let spec = |text| serde_saphyr::from_str::<Json>(&format!("{{{text}}}")).unwrap();
        let fields = LeafInfo::of(kind).unwrap().fields.create_only;
        let mut built = Built::from_spec(fields, &spec(then));
        let reported = reported.iter().map(|(k, v)| (*k, Some(v.to_string())));
        built.learn(fields, reported.collect());
        let resolve = |_: &str, name: &str| Some(format!("id-of-{name}"));
        let differences = built.differences(fields, &spec(now), &resolve);
        let paths: Vec<_> = differences.iter().map(|it| it.path).collect();
        paths.join(" ")
    }

    #[test]
    #[rustfmt::skip]
    fn another_spelling_is_no_change_and_another_value_is() {
        let class = [("performanceClass", "fast")];
        let network = [("networkId", "id-of-lan")];
        for (kind, then, reported, now, expected) in [
            ("Volume", "", &class[..], "performanceClass: fast", ""),
            ("Volume", "", &class, "performanceClass: slow", "performanceClass"),
            ("Volume", "source: {id: a, type: backup}", &[], "", ""),
            ("Volume", "", &[], "source: {id: a, type: backup}", "source.id source.type"),
            ("KeyPair", "publicKey: ssh-rsa AAAA me", &[], r#"publicKey: "ssh-rsa  AAAA\n""#, ""),
            ("KeyPair", "publicKey: ssh-rsa AAAA", &[], "publicKey: ssh-rsa BBBB", "publicKey"),
            ("Image", "source: {url: a, sha256: AB}", &[], "source: {url: b, sha256: ab}", ""),
            ("Image", "source: {url: a, sha256: ab}", &[], "source: {url: a}", ""),
            ("Image", "source: {url: a, sha256: ab}", &[], "source: {url: b}", "source.url"),
            ("Image", "source: {url: a, sha256: ab}", &[], "source: {url: a, sha256: cd}", "source.sha256"),
            ("Network", "", &[], "routed: true, vpcId: ''", ""),
            ("Network", "routed: false", &[], "", "routed"),
            ("Server", "networkRef: {name: lan}", &network, "networkId: id-of-lan", ""),
            ("Server", "networkId: id-of-lan", &network, "networkRef: {name: lan}", ""),
            ("Server", "networkId: id-of-lan", &network, "networkRef: {name: wan}", "networkRef"),
            ("Server", "keypairRef: {name: k}", &[("keypairName", "n")], "keypairName: 'n'", ""),
            ("Server", "keypairRef: {name: k}", &[("keypairName", "n")], "", "keypairRef"),
            ("Server", "", &[("keypairName", "imported")], "", ""),
            ("Server", "userData: a", &[], "userData: b", "userData"),
            ("Server", "userData: a", &[], "", "userData"),
            ("Server", "bootVolumeRef: {name: b}", &[], "bootVolumeRef: {name: b}, imageId: i", ""),
        ] {
            assert_eq!(changed(kind, then, reported, now), expected, "{{{then}}} to {{{now}}}");
        }
    }

    #[test]
    fn a_secret_is_neither_recorded_nor_shown() {
        let spec = |text| serde_json::json!({ "userData": text });
        let built = Built::from_spec(Server::INFO.fields.create_only, &spec("hunter2"));
        let differences = built.differences(
            Server::INFO.fields.create_only,
            &spec("hunter3"),
            &|_, _| None,
        );
        let shown = format!("{built:?} {}", Difference::list(&differences));
        assert!(shown.contains("userData") && !shown.contains("hunter"));
    }
}
