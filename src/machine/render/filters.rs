//! The filters that templates may use.
//!
//! Jinja's own filters know nothing of slots. They run in a second environment, behind a wrapper
//! that hands them text where the template had markup. So `upper` or `b64encode` on a captured
//! block works on its values, and no filter can make markup out of a value.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use minijinja::value::{Rest, Serde, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, UndefinedBehavior, Value};
use serde_json::Value as Json;

use super::{cloud_config, limits, nested, slots, yaml};
use crate::api;

const WRAPPED: [&str; 45] = [
    "abs",
    "attr",
    "b64encode",
    "batch",
    "bool",
    "capitalize",
    "chain",
    "count",
    "dictsort",
    "digest",
    "first",
    "float",
    "format",
    "groupby",
    "indent",
    "int",
    "items",
    "join",
    "last",
    "length",
    "lines",
    "list",
    "lower",
    "map",
    "max",
    "min",
    "reject",
    "rejectattr",
    "replace",
    "reverse",
    "round",
    "select",
    "selectattr",
    "shellquote",
    "slice",
    "sort",
    "split",
    "string",
    "sum",
    "title",
    "tojson",
    "trim",
    "unique",
    "upper",
    "urlencode",
];

/// These mark their result as safe, which would turn a value into YAML.
const UNSAFE: [&str; 3] = ["safe", "escape", "e"];

static PLAIN: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut plain = restricted();
    plain.add_filter("b64encode", |text: &str| BASE64_STANDARD.encode(text));
    plain.add_filter("shellquote", |text: String| {
        format!("'{}'", text.replace('\'', r"'\''"))
    });
    plain.add_filter("digest", |state: &State, value: &Value| {
        slots::to_json(state, value).map(|data| api::digest(&data))
    });
    plain.add_filter("tojson", |state: &State, value: &Value| {
        slots::to_json(state, value).map(|data| data.to_string())
    });
    plain
});

/// An environment with our limits and filters.
pub fn environment() -> Environment<'static> {
    let mut env = restricted();
    for name in WRAPPED {
        let wrapper = move |state: &State, arguments: Rest<ValueOrKwargs>| {
            apply(state, name, arguments.into_values())
        };
        env.add_filter(name, wrapper);
    }
    env.add_filter("toyaml", |state: &State, value: &Value| {
        document(state, value).map(|document| nested::to_yaml(&document))
    });
    env.add_filter("cloudconfig", |state: &State, value: &Value| {
        let refuse = |why| Error::new(ErrorKind::InvalidOperation, why);
        cloud_config::check_format(value.as_str().unwrap_or_default()).map_err(refuse)?;
        cloud_config::write(&document(state, value)?).map_err(refuse)
    });
    env
}

fn restricted() -> Environment<'static> {
    let mut env = Environment::new();
    env.set_undefined_behavior(UndefinedBehavior::Strict);
    env.set_fuel(Some(limits::FUEL));
    env.set_recursion_limit(200);
    env.remove_global("debug");
    for name in UNSAFE.into_iter().chain(["pprint", "zip"]) {
        env.remove_filter(name);
    }
    env
}

fn apply(state: &State, name: &str, mut arguments: Vec<Value>) -> Result<Value, Error> {
    let keeps_markup = match arguments.as_slice() {
        [subject, options @ ..] if matches!(name, "indent" | "trim") => {
            subject.is_safe() && !options.iter().any(holds_text)
        }
        _ => false,
    };
    for argument in &mut arguments {
        if !keeps_markup && !argument.is_kwargs() && slots::holds_markup(state, argument)? {
            *argument = Value::from(Serde(slots::to_json(state, argument)?));
        }
    }
    let mut plain = PLAIN.empty_state();
    let result = plain.apply_filter(name, &arguments)?;
    state.consume_fuel(plain.fuel_levels().map_or(0, |(used, _)| used))?;
    Ok(match result.as_str() {
        Some(text) if keeps_markup => Value::from_safe_string(text.to_owned()),
        Some(text) if result.is_safe() => Value::from(text),
        _ => result,
    })
}

fn holds_text(option: &Value) -> bool {
    let is_text = |value: &Value| value.as_str().is_some();
    let mut keywords = option.try_iter().into_iter().flatten();
    is_text(option) || keywords.any(|key| option.get_item(&key).is_ok_and(|value| is_text(&value)))
}

/// The data of a nested document. Markup is parsed first, so the values in it stay values.
fn document(state: &State, value: &Value) -> Result<Json, Error> {
    match value.as_str() {
        Some(markup) if value.is_safe() => slots::metered(state, |budget| {
            let mut documents = yaml::parse(markup, slots::of(state), budget)
                .map_err(|fault| format!("in the nested document: {}", fault.message))?;
            match (documents.pop(), documents.is_empty()) {
                (Some((_, document)), true) => Ok(document),
                (None, _) => Ok(Json::Object(Default::default())),
                _ => Err("a nested document can't hold `---`".into()),
            }
        }),
        _ => slots::to_json(state, value),
    }
}
