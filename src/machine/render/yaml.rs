//! Parses rendered text into documents, filling the slots as it goes.
//!
//! This works on the parser's events because a scalar's style matters: `{{ 3 }}` is a number,
//! and `"{{ 3 }}"` is a text.

use std::collections::HashMap;

use serde_json::{Map, Value as Json};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Tag};

use super::limits::Budget;
use super::slots::{MARK, Slots};

/// What is wrong, at a byte offset in the parsed text.
pub struct Fault {
    pub offset: usize,
    pub message: String,
}

/// The documents of `text` that aren't empty, each with the offset at which it starts.
pub(super) fn parse(
    text: &str,
    slots: &Slots,
    budget: &mut Budget,
) -> Result<Vec<(usize, Json)>, Fault> {
    documents(text, Some(slots), budget)
}

/// The same for a file that a person wrote, which has no slots.
pub fn parse_file(text: &str) -> Result<Vec<(usize, Json)>, Fault> {
    documents(text, None, &mut Budget::for_file(text))
}

fn documents(
    text: &str,
    slots: Option<&Slots>,
    budget: &mut Budget,
) -> Result<Vec<(usize, Json)>, Fault> {
    let mut builder = Builder {
        slots,
        budget,
        open: Vec::new(),
        anchors: HashMap::new(),
    };
    let mut documents = Vec::new();
    let mut start = 0;
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| Fault {
            offset: error.marker().byte_offset().unwrap_or_default(),
            message: format!("{} is not YAML: {}", builder.budget.subject, error.info()),
        })?;
        let offset = span.start.byte_offset().unwrap_or_default();
        if builder.open.is_empty() {
            start = offset;
        }
        let completed = builder.take(event);
        match completed.map_err(|message| Fault { offset, message })? {
            None | Some(Json::Null) => {}
            Some(document) => documents.push((start, document)),
        }
    }
    Ok(documents)
}

struct Builder<'a> {
    slots: Option<&'a Slots>,
    budget: &'a mut Budget,
    /// The collections that have started and not ended, with their anchors.
    open: Vec<(usize, Collection)>,
    anchors: HashMap<usize, Json>,
}

enum Collection {
    List(Vec<Json>),
    Mapping(Mapping),
}

#[derive(Default)]
struct Mapping {
    own: Map<String, Json>,
    /// What `<<` has brought in. The mapping's own entries win over it.
    merged: Map<String, Json>,
    /// The key that waits for its value.
    key: Option<Key>,
    /// A value was filled into that key, so no message may quote it.
    key_has_value: bool,
}

enum Key {
    Name(String),
    Merge,
}

impl Builder<'_> {
    /// Takes one event, and returns the document that it completes.
    fn take(&mut self, event: Event) -> Result<Option<Json>, String> {
        let depth = self.open.len();
        if self.slots.is_some() {
            check_tag(&event)?;
        }
        let (anchor, node) = match event {
            Event::SequenceStart(_, anchor, _) => {
                return self.start(anchor, Collection::List(Vec::new()));
            }
            Event::MappingStart(_, anchor, _) => {
                self.budget.add_mapping();
                return self.start(anchor, Collection::Mapping(Mapping::default()));
            }
            Event::SequenceEnd | Event::MappingEnd => match self.open.pop() {
                Some((anchor, Collection::List(items))) => (anchor, items.into()),
                Some((anchor, Collection::Mapping(mut mapping))) => {
                    mapping.merged.append(&mut mapping.own);
                    (anchor, mapping.merged.into())
                }
                None => return Ok(None),
            },
            Event::Scalar(text, style, anchor, tag) => {
                if let Some((_, Collection::Mapping(mapping))) = self.open.last_mut()
                    && mapping.key.is_none()
                {
                    mapping.key_has_value = text.contains(MARK);
                    mapping.key = Some(match (&*text, style) {
                        ("<<", ScalarStyle::Plain) => Key::Merge,
                        _ => Key::Name(fill(self.slots, &text, self.budget)?),
                    });
                    return Ok(None);
                }
                (anchor, self.scalar(&text, style, tag.as_deref())?)
            }
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor);
                let node = node.ok_or("an alias points at itself or a key")?;
                self.budget.spend_on(node, depth)?;
                (0, node.clone())
            }
            _ => return Ok(None),
        };
        if anchor != 0 {
            self.budget.spend_on(&node, 0)?;
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some((_, parent)) => parent.add(node).map(|()| None),
            None => Ok(Some(node)),
        }
    }

    fn start(&mut self, anchor: usize, collection: Collection) -> Result<Option<Json>, String> {
        self.open.push((anchor, collection));
        self.budget.spend(0, self.open.len()).map(|()| None)
    }

    fn scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
    ) -> Result<Json, String> {
        let is_text = style != ScalarStyle::Plain
            || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
        if !is_text && let Some(value) = self.slots.and_then(|slots| slots.whole(text)) {
            self.budget.spend_on(value, self.open.len())?;
            return Ok(value.clone());
        }
        let filled = fill(self.slots, text, self.budget)?;
        // The type comes from the text before it is filled, so that no value decides it.
        let typed = literal(text).filter(|_| !is_text);
        Ok(typed.unwrap_or(Json::String(filled)))
    }
}

impl Collection {
    fn add(&mut self, node: Json) -> Result<(), String> {
        match self {
            Self::List(items) => items.push(node),
            Self::Mapping(Mapping {
                own,
                merged,
                key,
                key_has_value,
            }) => match key.take() {
                Some(Key::Name(name)) if own.contains_key(&name) && *key_has_value => {
                    return Err("the key that a value gives appears twice".into());
                }
                Some(Key::Name(name)) if own.contains_key(&name) => {
                    return Err(format!("the key {name:?} appears twice"));
                }
                Some(Key::Name(name)) => drop(own.insert(name, node)),
                Some(Key::Merge) => merge(merged, node)?,
                None => return Err("a key must be a text".into()),
            },
        }
        Ok(())
    }
}

/// The output has no tags, so one that changes a node's meaning, such as `!!binary`, would be lost.
fn check_tag(event: &Event) -> Result<(), String> {
    let Some(tag) = event.tag() else {
        return Ok(());
    };
    let plain = event
        .scalar()
        .filter(|(_, style)| *style == ScalarStyle::Plain);
    let agreeing: &[&str] = match (event, plain.and_then(|(text, _)| literal(text))) {
        (Event::SequenceStart(..), _) => &["seq"],
        (Event::MappingStart(..), _) => &["map"],
        (_, Some(Json::Null)) => &["str", "null"],
        (_, Some(Json::Bool(_))) => &["str", "bool"],
        (_, Some(Json::Number(_))) => &["str", "int", "float"],
        _ => &["str"],
    };
    match agreeing.iter().any(|it| tag.is_yaml_core_schema_tag(it)) {
        true => Ok(()),
        false => Err(format!(
            "the tag {} would be lost; remove it, and give binary content as base64 text",
            tag.original()
        )),
    }
}

fn fill(slots: Option<&Slots>, text: &str, budget: &mut Budget) -> Result<String, String> {
    match slots {
        Some(slots) => slots.fill(text, budget),
        None => budget.spend(text.len(), 0).map(|()| text.into()),
    }
}

fn merge(into: &mut Map<String, Json>, source: Json) -> Result<(), String> {
    match source {
        Json::Array(sources) => sources
            .into_iter()
            .try_for_each(|source| merge(into, source)),
        Json::Object(fields) => {
            for (key, value) in fields {
                into.entry(key).or_insert(value);
            }
            Ok(())
        }
        _ => Err("`<<` takes a mapping or a list of mappings".into()),
    }
}

/// What an unquoted scalar means if it isn't a text, by YAML 1.1 as kubectl reads it.
pub fn literal(text: &str) -> Option<Json> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Json::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Some(true.into())
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(false.into())
        }
        _ if text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => number(text),
        _ => None,
    }
}

fn number(text: &str) -> Option<Json> {
    let text = text.replace('_', "");
    let (digits, radix) = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix)))
        .filter(|(digits, _)| digits.starts_with(|c: char| c.is_ascii_hexdigit()))
        .unwrap_or((&text, 10));
    match i64::from_str_radix(digits, radix) {
        Ok(integer) => Some(integer.into()),
        Err(_) => serde_json::Number::from_f64(text.parse().ok()?).map(Json::Number),
    }
}
