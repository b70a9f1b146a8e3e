//! The type, pattern and bounds of one value, apart from what lies within it.

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{Draft, PatternOptions, ValidationError, Validator};
use serde_json::Value as Json;

const NESTED: [&str; 3] = ["properties", "items", "additionalProperties"];

pub struct Shape {
    schema: Json,
    validator: Option<Result<Validator, String>>,
}

impl Shape {
    pub fn new(schema: &Json) -> Self {
        let keywords = schema.as_object().into_iter().flatten();
        let own = keywords.filter(|(keyword, _)| !NESTED.contains(&keyword.as_str()));
        Self {
            schema: own
                .map(|(keyword, value)| (keyword, value.clone()))
                .collect(),
            validator: None,
        }
    }

    /// Whether a null is a value here. In place of a map it is the same as none.
    pub fn is_nullable(&self) -> bool {
        self.schema["nullable"] == true && self.schema["type"] != "object"
    }

    /// What is wrong with `value`. It is never quoted, since it may be user data.
    pub fn check(&mut self, value: &Json) -> Vec<String> {
        let validator = self.validator.get_or_insert_with(|| {
            // Kubernetes' schemas stem from draft 4, and its patterns are RE2.
            let options = jsonschema::options().with_draft(Draft::Draft4);
            let options = options.with_pattern_options(PatternOptions::regex());
            options.build(&self.schema).map_err(|it| it.to_string())
        });
        match validator {
            Ok(validator) => (validator.iter_errors(value))
                .filter(|error| !repeats_a_wrong_type(error, &self.schema))
                .map(|error| explain(&error, &self.schema))
                .collect(),
            Err(error) => vec![format!("its schema can't be checked offline: {error}")],
        }
    }
}

/// `enum` lists the right values, so `type` has nothing to add.
fn repeats_a_wrong_type(error: &ValidationError, schema: &Json) -> bool {
    matches!(error.kind(), Kind::Type { .. }) && schema.get("enum").is_some()
}

fn explain(error: &ValidationError, schema: &Json) -> String {
    let is_scalar = error.instance().is_boolean() || error.instance().is_number();
    match error.kind() {
        Kind::Required { property } => {
            format!("{} is required", property.as_str().unwrap_or_default())
        }
        Kind::Type { .. } if schema["type"] == "string" && is_scalar => {
            "it must be a text; put quotes around it".into()
        }
        Kind::Enum { options } => {
            let options = options.as_array().into_iter().flatten();
            let options = options.filter_map(Json::as_str);
            let options: Vec<_> = options.filter(|option| !option.is_empty()).collect();
            format!("use one of {}", options.join(", "))
        }
        Kind::Minimum { limit } => {
            format!("it must be at least {}", limit.as_f64().unwrap_or_default())
        }
        Kind::Maximum { limit } => {
            format!("it must be at most {}", limit.as_f64().unwrap_or_default())
        }
        Kind::Pattern { pattern } => {
            let description = schema["description"].as_str();
            let about = description.and_then(|text| text.split(". ").next());
            let about = about.map(|text| format!(" ({})", text.trim_end_matches('.')));
            format!("it must match {pattern}{}", about.unwrap_or_default())
        }
        _ => error.masked_with("it").to_string(),
    }
}
