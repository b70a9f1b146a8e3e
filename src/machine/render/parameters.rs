//! A template's JSON Schema for `values`.

use std::iter::successors;

use jsonschema::{PatternOptions, Validator};
use serde_json::Value as Json;

use super::Error;
use super::limits::Budget;
use crate::api::Reason;

/// About what the validator allocates for one fault, beside a copy of its path.
const FAULT_BYTES: usize = 500;
/// What it may take to find out where a value is wrong.
const EXPLANATION_BYTES: usize = 64 << 20;

pub struct Parameters {
    schema: Json,
    validator: Validator,
    /// How many of the schema's nodes are within an `anyOf` or a `oneOf`.
    alternatives: usize,
}

impl Parameters {
    pub fn compile(schema: Json) -> Result<Self, Error> {
        let refuse = |message| Error::new(Reason::InvalidTemplate, message);
        let (_, alternatives) = check_cost(&schema, &schema, &mut Budget::default(), 0)
            .map_err(|why| refuse(format!("spec.parameters, with each $ref filled in: {why}")))?;
        // Patterns run on tenants' text, so they get the engine that takes linear time.
        let options = jsonschema::options().with_pattern_options(PatternOptions::regex());
        let validator = options.build(&schema).map_err(|error| {
            refuse(format!("spec.parameters{}: {error}", error.instance_path()))
        })?;
        Ok(Self {
            schema,
            validator,
            alternatives,
        })
    }

    /// `values` with the schema's defaults, if that is valid.
    pub fn resolve(&self, mut values: Json) -> Result<Json, Error> {
        let budget = &mut Budget::default();
        add_defaults(&self.schema, &self.schema, &mut values, budget).map_err(|why| {
            let message = format!("spec.template.values, with its defaults: {why}; shorten it");
            Error::new(Reason::InvalidValues, message)
        })?;
        if self.validator.is_valid(&values) {
            return Ok(values);
        }
        Err(Error::new(Reason::InvalidValues, self.first_fault(&values)))
    }

    /// An `anyOf` or a `oneOf` that fails gathers every fault of every alternative, which for a long
    /// list can take gigabytes.
    fn first_fault(&self, values: &Json) -> String {
        let at_worst = self.alternatives.saturating_mul(one_fault_each(values, 0));
        let fault = (at_worst <= EXPLANATION_BYTES).then(|| self.validator.validate(values));
        match fault.and_then(Result::err) {
            // A value may be a password.
            Some(it) => {
                let (path, fault) = (it.instance_path(), it.masked_with("the value"));
                format!("spec.template.values{path}: {fault}")
            }
            None => "spec.template.values doesn't match the template's parameters, and is too \
                     large to say where; try it with shorter lists"
                .into(),
        }
    }
}

/// The bytes that a fault for each node would take, below a path of this length.
fn one_fault_each(value: &Json, path: usize) -> usize {
    let fields = value.as_object().into_iter().flatten();
    let fields = fields.map(|(key, it)| one_fault_each(it, path + key.len()));
    let items = value.as_array().into_iter().flatten();
    let items = items.map(|it| one_fault_each(it, path));
    FAULT_BYTES + path + fields.chain(items).sum::<usize>()
}

/// Validation has no limit of its own, and a few references can make it endless. Gives the number of
/// nodes, and of those within an `anyOf` or a `oneOf`.
fn check_cost(
    root: &Json,
    node: &Json,
    budget: &mut Budget,
    depth: usize,
) -> Result<(usize, usize), String> {
    budget.spend(0, depth)?;
    // These change what a reference means, so the pointer would no longer tell.
    let rebased = depth > 0 && node["$id"].is_string();
    let dynamic = ["$dynamicRef", "$recursiveRef"];
    if rebased || dynamic.iter().any(|key| node[key].is_string()) {
        return Err("$dynamicRef, $recursiveRef and an inner $id are not supported".into());
    }
    let referenced = target(root, node);
    if let (Some(reference), None) = (node["$ref"].as_str(), referenced) {
        return Err(format!(
            "{reference:?} is no part of this schema; write #/$defs/name"
        ));
    }
    let fields = node.as_object().into_iter().flatten();
    let fields = fields.map(|(key, inner)| (matches!(key.as_str(), "anyOf" | "oneOf"), inner));
    let others = node.as_array().into_iter().flatten().chain(referenced);
    let (mut nodes, mut alternatives) = (1, 0);
    for (is_choice, inner) in fields.chain(others.map(|inner| (false, inner))) {
        let (all, within) = check_cost(root, inner, budget, depth + 1)?;
        nodes += all;
        alternatives += if is_choice { all } else { within };
    }
    Ok((nodes, alternatives))
}

fn target<'a>(root: &'a Json, schema: &Json) -> Option<&'a Json> {
    root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}

/// As Kubernetes does it: a default fills an absent property of an object that is present. Each item
/// of a list gets a copy, so they are paid for.
fn add_defaults(
    root: &Json,
    schema: &Json,
    value: &mut Json,
    budget: &mut Budget,
) -> Result<(), String> {
    match value {
        Json::Object(fields) => {
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                let mut layers = successors(Some(property), |layer| target(root, layer));
                let default = layers.find_map(|layer| layer.get("default"));
                if let Some(default) = default.filter(|_| !fields.contains_key(name)) {
                    budget.spend(name.len(), 0)?;
                    budget.spend_on(default, 0)?;
                    fields.insert(name.clone(), default.clone());
                }
                if let Some(field) = fields.get_mut(name) {
                    add_defaults(root, property, field, budget)?;
                }
            }
        }
        Json::Array(items) => items
            .iter_mut()
            .try_for_each(|item| add_defaults(root, &schema["items"], item, budget))?,
        _ => {}
    }
    target(root, schema).map_or(Ok(()), |it| add_defaults(root, it, value, budget))
}
