//! A schema as a tree, so that only the parts that a manifest uses are ever compiled.
//!
//! Compiling every pattern and rule would take far longer than rendering a machine.

use std::collections::{BTreeMap, HashSet};

use kube::core::cel::{self, CompiledSchema};
use serde_json::Value as Json;

use super::Fault;
use super::shape::Shape;

const RULES: &str = "x-kubernetes-validations";

pub struct Node {
    shape: Shape,
    rules: Option<Rules>,
    fields: BTreeMap<String, Node>,
    /// The schema of each item of a list, or of each value of a map.
    each: Option<Box<Node>>,
    /// The field that tells the items of a list apart.
    item_key: Option<String>,
}

struct Rules {
    /// The node's whole schema, with no rules but its own.
    schema: Json,
    compiled: Option<CompiledSchema>,
    /// CEL compiles a regex at each use, and children repeat their machine's labels.
    passed: HashSet<Json>,
}

impl Node {
    /// Builds the tree, and takes the rules out of `schema` at every level.
    pub fn extract(schema: &mut Json) -> Self {
        let properties = schema.get_mut("properties").and_then(Json::as_object_mut);
        let fields = (properties.into_iter().flatten())
            .map(|(name, field)| (name.clone(), Self::extract(field)))
            .collect();
        let each = ["items", "additionalProperties"]
            .into_iter()
            .find_map(|keyword| {
                let each = schema.get_mut(keyword).filter(|each| each.is_object())?;
                Some(Box::new(Self::extract(each)))
            });
        Self {
            rules: Rules::extract(schema),
            shape: Shape::new(schema),
            item_key: schema["x-kubernetes-list-map-keys"][0]
                .as_str()
                .map(String::from),
            fields,
            each,
        }
    }

    /// Refuses unknown fields. Like kubectl, it drops those that are null and reads `40.0` as `40`.
    pub fn check_fields(&mut self, value: &mut Json, path: &str, faults: &mut Vec<Fault>) {
        let number = value.as_f64().filter(|_| value.is_f64());
        if let Some(whole) = number.and_then(|number| number.to_string().parse::<i64>().ok()) {
            *value = whole.into();
        }
        if let Json::Object(fields) = value {
            for name in fields.keys() {
                if !self.fields.is_empty() && !self.fields.contains_key(name) {
                    let known = self.fields.keys().map(String::as_str);
                    faults.push(Fault::unknown(&join(path, name), "field", name, known));
                }
            }
            fields.retain(|name, value| {
                let node = self.fields.get(name).or(self.each.as_deref());
                !value.is_null() || node.is_none_or(|node| node.shape.is_nullable())
            });
        }
        self.descend(value, path, faults, Self::check_fields);
    }

    pub fn check_values(&mut self, value: &mut Json, path: &str, faults: &mut Vec<Fault>) {
        for why in self.shape.check(value) {
            faults.push(Fault::new(path, why));
        }
        if let (Some(key), Some(items)) = (&self.item_key, value.as_array()) {
            let mut seen = HashSet::new();
            for (index, item) in items.iter().enumerate() {
                if let Some(name) = item.get(key).filter(|name| !seen.insert(*name)) {
                    let message = format!("{name} is there twice; give each entry its own");
                    faults.push(Fault::new(format!("{path}[{index}].{key}"), message));
                }
            }
        }
        self.descend(value, path, faults, Self::check_values);
    }

    pub fn check_rules(&mut self, value: &mut Json, path: &str, faults: &mut Vec<Fault>) {
        for broken in self.rules.iter_mut().flat_map(|rules| rules.check(value)) {
            let below = broken.field_path.trim_start_matches('.');
            faults.push(Fault::new(join(path, below), broken.message));
        }
        self.descend(value, path, faults, Self::check_rules);
    }

    fn descend(
        &mut self,
        value: &mut Json,
        path: &str,
        faults: &mut Vec<Fault>,
        visit: fn(&mut Self, &mut Json, &str, &mut Vec<Fault>),
    ) {
        match (value, self.each.as_deref_mut()) {
            (Json::Array(items), Some(each)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    visit(each, item, &format!("{path}[{index}]"), faults);
                }
            }
            (Json::Object(fields), mut each) => {
                for (name, field) in fields {
                    if let Some(node) = self.fields.get_mut(name).or(each.as_deref_mut()) {
                        visit(node, field, &join(path, name), faults);
                    }
                }
            }
            _ => {}
        }
    }
}

impl Rules {
    fn extract(schema: &mut Json) -> Option<Self> {
        let mut rules = schema.as_object_mut()?.remove(RULES)?;
        // A rule that compares with the stored object says nothing about a new one.
        let is_for_edits = |it: &Json| it["rule"].as_str().is_some_and(|it| it.contains("oldSelf"));
        rules.as_array_mut()?.retain(|rule| !is_for_edits(rule));
        rules.get(0)?;
        let mut schema = schema.clone();
        schema[RULES] = rules;
        Some(Self {
            schema,
            compiled: None,
            passed: HashSet::new(),
        })
    }

    fn check(&mut self, value: &Json) -> Vec<cel::ValidationError> {
        if self.passed.contains(value) {
            return Vec::new();
        }
        let compiled = self
            .compiled
            .get_or_insert_with(|| cel::compile_schema(&self.schema));
        let broken = cel::validate_compiled(compiled, value, None).err();
        self.passed.extend(broken.is_none().then(|| value.clone()));
        broken.into_iter().flatten().collect()
    }
}

fn join(path: &str, name: &str) -> String {
    match (path, name) {
        ("", only) | (only, "") => only.into(),
        _ => format!("{path}.{name}"),
    }
}
