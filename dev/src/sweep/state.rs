//! The state of the cloud and the namespace, in a form that is the same for any two good runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::point::without_digests;
use crate::harness::Json;
use crate::trial::{Estate, Trial, decoded};

/// Fields that tell how or when a state was reached, or that are random.
const INCIDENTAL: [&str; 14] = [
    "checked",
    "compute.sostackit.dev/applied",
    "compute.sostackit.dev/create-attempt",
    "createdAt",
    "creationTimestamp",
    "fingerprint",
    "generation",
    "lastTransitionTime",
    "launchedAt",
    "mac",
    "managedFields",
    "observedGeneration",
    "resourceVersion",
    "updatedAt",
];

static UUID: LazyLock<Regex> =
    LazyLock::new(|| pattern("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"([0-9]+)(\.[0-9]+){3}"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// One line for each field of each resource and object, with how often it occurs.
#[derive(Debug, Default, PartialEq)]
pub(super) struct State(BTreeMap<String, usize>);

impl State {
    pub fn differences_from(&self, clean: &Self) -> Vec<String> {
        let lines: BTreeSet<_> = self.0.keys().chain(clean.0.keys()).collect();
        let difference = |line: &String| match self.0.get(line).cmp(&clean.0.get(line)) {
            std::cmp::Ordering::Less => Some(format!("only in the clean run: {line}")),
            std::cmp::Ordering::Equal => None,
            std::cmp::Ordering::Greater => Some(format!("only in this run: {line}")),
        };
        lines.into_iter().filter_map(difference).collect()
    }
}

/// Names each ID and generated value of one run by what it is and the phase that it comes from.
/// So a disk or a password that was made anew differs from one that was kept.
#[derive(Default)]
pub(super) struct Aliases(BTreeMap<String, String>);

impl Aliases {
    pub async fn capture(&mut self, trial: &Trial, phase: &str) -> Result<State> {
        let world = &trial.world;
        let mut things = Vec::new();
        self.learn(&world.namespace, "namespace".into());
        self.learn(&world.sim.account().email, "account".into());
        for resource in Estate::of(&world.sim).resources {
            let name = format!("cloud {:?} {}", resource.collection, resource.name);
            self.learn(resource.id(), format!("{name} from {phase}"));
            things.push((name, resource.document));
        }
        for object in trial.objects() {
            let name = format!("{}/{}", object.kind(), object.name());
            self.learn(object.uid(), format!("{name} from {phase}"));
            things.push((name, Value::clone(&object)));
        }
        for kind in ["Secret", "ConfigMap"] {
            for mut object in world.objects.list(kind).await? {
                let name = format!("{kind}/{}", object.name());
                if kind == "Secret" {
                    self.open(&mut object, phase);
                }
                things.push((name, object));
            }
        }

        let mut state = State::default();
        for (name, thing) in things {
            self.flatten(&format!("{name} "), &thing, &mut state);
        }
        Ok(state)
    }

    fn learn(&mut self, value: &str, alias: String) {
        let alias = || format!("<{alias}>");
        self.0.entry(value.into()).or_insert_with(alias);
    }

    fn open(&mut self, secret: &mut Value, phase: &str) {
        for (key, value) in secret["data"].as_object_mut().into_iter().flatten() {
            let text = decoded(value.text(""));
            if !["host", "user-data"].contains(&key.as_str()) {
                self.learn(text.trim(), format!("{key} from {phase}"));
            }
            // `status.built` has a key without its type.
            if let Some(bare) = text.strip_prefix("ssh-ed25519 ") {
                self.learn(bare.trim(), format!("bare {key} from {phase}"));
            }
            *value = text.into();
        }
    }

    fn flatten(&self, path: &str, value: &Value, state: &mut State) {
        match value {
            Value::Object(fields) => {
                let path = match fields.get("type").and_then(Value::as_str) {
                    Some(type_) => format!("{path}[{type_}]"),
                    None => path.into(),
                };
                for (key, field) in fields {
                    if !INCIDENTAL.contains(&key.as_str()) {
                        self.flatten(&format!("{path}.{key}"), field, state);
                    }
                }
            }
            Value::Array(items) => items.iter().for_each(|it| self.flatten(path, it, state)),
            _ => {
                let text = match value.as_str() {
                    Some(text) if path.ends_with(".userData") => self.mask(&decoded(text)),
                    // Digests of IDs, which differ from run to run. Their number must not.
                    Some(text) if path.contains("dev.managed.") => {
                        format!("{} items", text.len() / 6)
                    }
                    Some(text) => self.mask(text),
                    None => value.to_string(),
                };
                let line = without_digests(&format!("{path} = {text}"));
                *state.0.entry(line).or_default() += 1;
            }
        }
    }

    fn mask(&self, text: &str) -> String {
        let mut known: Vec<_> = self.0.iter().filter(|(it, _)| text.contains(*it)).collect();
        // One value can hold another, as a key holds its account.
        known.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
        let replace = |text: String, (value, alias): (&String, &String)| text.replace(value, alias);
        let text = known.into_iter().fold(text.into(), replace);
        let text = UUID.replace_all(&text, "<id>");
        ADDRESS.replace_all(&text, "$1.*").into_owned()
    }
}
