//! Keeps values out of the text that is parsed as YAML.
//!
//! `{{ x }}` prints a token and puts the value aside. The parser sees the author's text and
//! tokens only, and values are filled into the finished tree. What a macro or a `set` block
//! captures is such text too. Jinja marks it as safe, and we call it *markup*. Nothing else may
//! ever carry that mark, since markup is printed as it is.

use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, Output, State, Value};
use serde_json::Value as Json;

use super::limits::Budget;

/// A token is a slot's number between two of these.
pub const MARK: char = '\u{E000}';

/// The values printed so far in one render.
#[derive(Default)]
pub struct Slots {
    values: Vec<Json>,
}

impl Slots {
    /// The value, if `text` is one token and nothing else.
    pub fn whole(&self, text: &str) -> Option<&Json> {
        self.get(text.strip_prefix(MARK)?.strip_suffix(MARK)?)
    }

    /// `text` with each token replaced by its value. What is filled in is not searched again.
    pub fn fill(&self, text: &str, budget: &mut Budget) -> Result<String, String> {
        let mut filled = String::new();
        for (position, piece) in text.split(MARK).enumerate() {
            let start = filled.len();
            match (position % 2 == 1).then(|| self.get(piece)) {
                None => filled.push_str(piece),
                Some(Some(Json::String(text))) => filled.push_str(text),
                Some(Some(scalar @ (Json::Bool(_) | Json::Number(_)))) => {
                    filled.push_str(&scalar.to_string());
                }
                Some(Some(Json::Null)) => {
                    return Err("none can't be part of a text; give it a default".into());
                }
                Some(Some(_)) => {
                    let remedy = "print it alone and without quotes, or through tojson or toyaml";
                    return Err(format!(
                        "a list or mapping can't be part of a text; {remedy}"
                    ));
                }
                Some(None) => return Err("a captured block was cut inside a value".into()),
            }
            budget.spend(filled.len() - start, 0)?;
        }
        Ok(filled)
    }

    fn get(&self, number: &str) -> Option<&Json> {
        self.values.get(number.parse::<usize>().ok()?)
    }
}

/// The slots of the render that `state` belongs to.
pub fn of<'a>(state: &'a State) -> &'a Slots {
    static NONE: Slots = Slots { values: Vec::new() };
    state.get_extension().unwrap_or(&NONE)
}

/// Jinja's formatter: prints markup as it is, and a token for everything else.
pub fn print(out: &mut Output, state: &mut State, value: &Value) -> Result<(), Error> {
    if value.is_undefined() {
        // Only `x if false` gets here, which prints nothing. Any other undefined value has failed.
        return Ok(());
    }
    if value.is_safe() {
        return Ok(out.write_str(value.as_str().unwrap_or_default())?);
    }
    let value = to_json(state, value)?;
    let slots = &mut state.get_or_insert_extension_with(Slots::default).values;
    write!(out, "{MARK}{}{MARK}", slots.len())?;
    slots.push(value);
    Ok(())
}

/// The data in a value, with any markup filled in. It costs fuel by its size.
pub fn to_json(state: &State, value: &Value) -> Result<Json, Error> {
    metered(state, |budget| convert(value, of(state), budget, 0))
}

/// Whether there is markup anywhere in a value. It costs fuel by the value's size.
pub fn holds_markup(state: &State, value: &Value) -> Result<bool, Error> {
    metered(state, |budget| find_markup(value, budget, 0))
}

/// Runs `work` within the limits on output, and charges the render for it.
pub fn metered<T>(
    state: &State,
    work: impl FnOnce(&mut Budget) -> Result<T, String>,
) -> Result<T, Error> {
    let mut budget = Budget::default();
    let result = work(&mut budget).map_err(|why| Error::new(ErrorKind::InvalidOperation, why))?;
    state.consume_fuel(budget.fuel())?;
    Ok(result)
}

fn convert(
    value: &Value,
    slots: &Slots,
    budget: &mut Budget,
    depth: usize,
) -> Result<Json, String> {
    let text = value.as_str();
    if value.kind() == ValueKind::Map {
        budget.add_mapping();
    }
    budget.spend(text.map_or(0, str::len), depth)?;
    let mut inner = |item: &Value| convert(item, slots, budget, depth + 1);
    match (value.kind(), text) {
        (_, Some(markup)) if value.is_safe() => slots.fill(markup, budget).map(Json::String),
        (_, Some(text)) => Ok(text.into()),
        (ValueKind::None | ValueKind::Bool | ValueKind::Number, _) => {
            serde_json::to_value(value).map_err(|error| error.to_string())
        }
        (ValueKind::Seq | ValueKind::Iterable, _) => {
            items(value).map(|item| inner(&item)).collect()
        }
        (ValueKind::Map, _) => items(value)
            .map(|key| {
                let item = inner(&value.get_item(&key).unwrap_or_default())?;
                Ok(match inner(&key)? {
                    Json::String(key) => (key, item),
                    other => (other.to_string(), item),
                })
            })
            .collect(),
        (ValueKind::Undefined, _) => Err("a list or mapping holds an undefined value".into()),
        (other, _) => Err(format!("a value of type {other} can't be printed")),
    }
}

fn find_markup(value: &Value, budget: &mut Budget, depth: usize) -> Result<bool, String> {
    budget.spend(0, depth)?;
    let mut found = value.is_safe();
    let kind = value.kind();
    if matches!(kind, ValueKind::Seq | ValueKind::Iterable | ValueKind::Map) {
        for item in items(value) {
            found |= find_markup(&item, budget, depth + 1)?;
            if kind == ValueKind::Map {
                let entry = value.get_item(&item).unwrap_or_default();
                found |= find_markup(&entry, budget, depth + 1)?;
            }
        }
    }
    Ok(found)
}

fn items(value: &Value) -> impl Iterator<Item = Value> {
    value.try_iter().into_iter().flatten()
}
