//! One object of the input, which knows where it was written.

use std::rc::Rc;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::line;
use super::source::Source;
use crate::cli::admission::Fault;
use crate::machine::render::{self, yaml};

pub struct Document {
    pub body: Json,
    source: Rc<Source>,
    /// Where its YAML document starts.
    offset: usize,
    /// Its path within that document, if it is an item of a list.
    within: String,
}

impl Document {
    /// The objects of a file, with lists taken apart.
    pub(super) fn parse(source: Source) -> Result<Vec<Self>> {
        let parsed = json_stream(&source.text).map_or_else(|| yaml::parse_file(&source.text), Ok);
        let parsed =
            parsed.map_err(|fault| anyhow!("{}: {}", source.place(fault.offset), fault.message))?;
        let (source, mut documents) = (Rc::new(source), Vec::new());
        for (offset, body) in parsed {
            let document = Self {
                body,
                source: source.clone(),
                offset,
                within: String::new(),
            };
            document.unpack(&mut documents);
        }
        Ok(documents)
    }

    fn unpack(mut self, into: &mut Vec<Self>) {
        let is_list = self.kind().ends_with("List");
        let items = self.body.get_mut("items").filter(|_| is_list);
        let Some(items) = items.and_then(Json::as_array_mut).map(std::mem::take) else {
            return into.push(self);
        };
        for (index, body) in items.into_iter().enumerate() {
            let item = Self {
                body,
                source: self.source.clone(),
                offset: self.offset,
                within: format!("{}.items.{index}", self.within),
            };
            item.unpack(into);
        }
    }

    pub fn kind(&self) -> &str {
        self.body["kind"].as_str().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.body["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub fn namespace(&self) -> Option<&str> {
        let namespace = self.body["metadata"]["namespace"].as_str();
        namespace.filter(|name| !name.is_empty())
    }

    pub fn decode<K: DeserializeOwned>(&self) -> Result<K, String> {
        K::deserialize(&self.body).map_err(|error| self.blame(&Fault::new("", error.to_string())))
    }

    /// `file:line` of a field, or of the nearest thing around it that was written.
    pub fn place(&self, path: &str) -> String {
        self.source.place(self.find(path).offset)
    }

    /// A line for a person: file, line, object, field and what is wrong.
    pub fn blame(&self, fault: &Fault) -> String {
        self.line_at(self.place(&fault.path), fault)
    }

    /// Like [`Self::blame`], for a render of this machine or a compile of this template.
    pub fn blame_render(&self, error: &render::Error, template: Option<&Self>) -> String {
        let place = match error.location.as_ref().zip(template) {
            Some((at, template)) if at.source.starts_with("spec.") => {
                let found = template.find(at.source);
                let below = if found.is_literal_block { at.line } else { 0 };
                let line = template.source.line(found.offset) + below;
                format!("{}:{line}", template.source.name)
            }
            // A message that is about one field begins with its path.
            _ => self.place(error.message.split([':', ' ']).next().unwrap_or_default()),
        };
        self.line_at(place, &Fault::new("", error.to_string()))
    }

    fn line_at(&self, place: String, fault: &Fault) -> String {
        let line = match (self.kind(), self.name()) {
            ("", _) | (_, "") => format!("{place}: {fault}"),
            (kind, name) => format!("{place}: {kind}/{name}: {fault}"),
        };
        line.replace('\n', " ")
    }

    fn find(&self, path: &str) -> line::Found {
        let path = format!("{}.{path}", self.within);
        line::find(&self.source.text, self.offset, &path)
    }
}

/// YAML takes one JSON value, but not several in a row, as `jq` prints them.
fn json_stream(text: &str) -> Option<Vec<(usize, Json)>> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Json>();
    let (mut values, mut end) = (Vec::new(), 0);
    while let Some(value) = stream.next() {
        let start = end + text.get(end..)?.find('{')?;
        values.push((start, value.ok().filter(Json::is_object)?));
        end = stream.byte_offset();
    }
    Some(values)
}
