//! A cursor for adding rules to a generated schema.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    JSON, JSONSchemaProps, JSONSchemaPropsOrArray, ValidationRule,
};
use serde_json::{Value, json};

use crate::api::MAX_SPELLINGS;

/// One place in a schema. Its rules see the value there as `self`.
pub struct Node<'a>(&'a mut JSONSchemaProps);

impl<'a> Node<'a> {
    pub fn new(schema: &'a mut JSONSchemaProps) -> Self {
        Self(schema)
    }

    /// The node at a dotted path, in which `*` stands for a list's items.
    ///
    /// Paths are constants, so one that is not in the schema is a bug, and panics in every test.
    pub fn at(&mut self, path: &str) -> Node<'_> {
        let found = path
            .split('.')
            .try_fold(&mut *self.0, |schema, step| match step {
                "*" => items(schema),
                name => schema.properties.as_mut()?.get_mut(name),
            });
        Node(found.unwrap_or_else(|| panic!("the schema has no {path}")))
    }

    /// Readies the root of a derived schema for the API server and for `kubectl explain`.
    pub fn tidy(&mut self) {
        tidy(self.0);
        let about = self
            .at("spec")
            .0
            .description
            .replace("The desired state.".into());
        self.0.description = about;
    }

    pub fn default(&mut self, value: Value) {
        self.0.default = Some(JSON(value));
    }

    /// Lets a schemars transform, such as those of [`super::is`], set this string's bounds.
    pub fn narrow(&mut self, transform: impl FnOnce(&mut schemars::Schema)) {
        let mut bounds = schemars::Schema::default();
        transform(&mut bounds);
        self.0.pattern = bounds
            .get("pattern")
            .and_then(Value::as_str)
            .map(Into::into);
        self.0.max_length = bounds.get("maxLength").and_then(Value::as_i64);
    }

    /// The schema itself, for the few keywords that have no method here.
    pub fn schema(&mut self) -> &mut JSONSchemaProps {
        self.0
    }

    /// Bounds `status.built`, or the API server refuses the rules that search it as too costly.
    pub fn bound_built(&mut self, keys: usize) {
        let spelling = json!({"type": "string", "maxLength": 8192});
        let spellings = json!({"type": "array", "maxItems": MAX_SPELLINGS, "items": spelling});
        let mut built = self.at("status.built");
        built.schema().max_properties = keys.try_into().ok();
        built.schema().additional_properties = serde_json::from_value(spellings).ok();
    }

    /// Makes `name` identify the items of this list, so that none can appear twice.
    pub fn keyed_by_name(&mut self) {
        self.0.x_kubernetes_list_type = Some("map".into());
        self.0.x_kubernetes_list_map_keys = Some(vec!["name".into()]);
    }

    /// Refuses a value for which the CEL `rule` is false.
    pub fn require(&mut self, rule: impl Into<String>, message: impl Into<String>) -> &mut Self {
        self.add(ValidationRule {
            rule: rule.into(),
            message: Some(message.into()),
            ..Default::default()
        })
    }

    /// Refuses an edit of the spec's `field` unless one of the CEL `conditions` holds.
    ///
    /// This belongs on the root, where a rule sees the status, and sees fields come and go.
    pub fn allow_edit(&mut self, field: &str, conditions: &[&str], message: &str) -> &mut Self {
        if conditions.contains(&"true") {
            return self;
        }
        self.add(ValidationRule {
            rule: Vec::from_iter(conditions.iter().copied().filter(|it| *it != "false"))
                .join(" || "),
            message: Some(format!("{field} {message}")),
            // A path cannot lead into a list.
            field_path: field.split("[]").next().map(|path| format!(".spec.{path}")),
            reason: Some("FieldValueForbidden".into()),
            ..Default::default()
        })
    }

    pub fn at_most_one(&mut self, fields: &[&str]) -> &mut Self {
        self.require(
            format!("{} <= 1", count(fields)),
            format!("set only one of {}", listed(fields)),
        )
    }

    pub fn exactly_one(&mut self, fields: &[&str]) -> &mut Self {
        self.require(
            format!("{} == 1", count(fields)),
            format!("set exactly one of {}", listed(fields)),
        )
    }

    /// Refuses `field` beside any of `others`.
    pub fn excludes(&mut self, field: &str, others: &[&str]) -> &mut Self {
        let rule = format!("!has(self.{field}) || !({})", any_set(others));
        self.require(
            rule,
            format!("{field} excludes {}; remove one side", listed(others)),
        )
    }

    /// Refuses `field` without `other`.
    pub fn needs(&mut self, field: &str, other: &str) -> &mut Self {
        self.require(
            format!("!has(self.{field}) || has(self.{other})"),
            format!("{field} needs {other}"),
        )
    }

    fn add(&mut self, rule: ValidationRule) -> &mut Self {
        self.0
            .x_kubernetes_validations
            .get_or_insert_default()
            .push(rule);
        self
    }
}

/// CEL: at least one of the fields of `self` is set.
pub fn any_set(fields: &[&str]) -> String {
    let terms = fields.iter().map(|it| format!("has(self.{it})"));
    terms.collect::<Vec<_>>().join(" || ")
}

fn count(fields: &[&str]) -> String {
    let terms = fields.iter().map(|it| format!("(has(self.{it}) ? 1 : 0)"));
    terms.collect::<Vec<_>>().join(" + ")
}

fn listed(fields: &[&str]) -> String {
    match fields.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => fields.concat(),
    }
}

pub(super) fn items(schema: &mut JSONSchemaProps) -> Option<&mut JSONSchemaProps> {
    match schema.items.as_mut()? {
        JSONSchemaPropsOrArray::Schema(items) => Some(items),
        JSONSchemaPropsOrArray::Schemas(_) => None,
    }
}

fn tidy(schema: &mut JSONSchemaProps) {
    // The API server then drops a null, so that "unset" has one spelling.
    schema.nullable = None;
    if let Some(values) = &mut schema.enum_ {
        values.retain(|value| !value.0.is_null());
    }
    schema.title = None;
    if let Some(description) = &mut schema.description {
        *description = description.replace('\n', " ");
    }
    schema
        .properties
        .iter_mut()
        .flatten()
        .for_each(|(_, property)| tidy(property));
    items(schema).into_iter().for_each(tidy);
}
