//! Reads replies leniently, and lists as they stream in.
//!
//! A single value of the wrong shape counts as absent, since a resource that went unseen would be
//! made a second time. A list, map or object doesn't, because absent would say that it is empty.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tracing::debug;

use super::transport::{MAX_ITEM_BYTES, too_large};
use super::{Error, Result};

/// serde's own text may quote the reply, and with it user data or a token.
pub(super) fn unreadable() -> Error {
    Error::unanswered("STACKIT's reply is not the JSON that was expected")
}

/// What could be read of an object.
#[derive(Debug)]
pub(super) struct Partial<T> {
    pub value: T,
    /// The fields that are empty in `value` only because they could not be read.
    pub unread: Vec<String>,
}

impl<T> Partial<T> {
    pub fn whole(self) -> Result<T> {
        match self.unread.first() {
            None => Ok(self.value),
            Some(field) => Err(Error::unreadable(&format!("the field {field}"))),
        }
    }
}

/// Reads an object whose fields all have defaults.
pub(super) fn lenient<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    partial(json)?.whole()
}

/// Reads an object of which no field may be guessed.
pub(super) fn strict<T: DeserializeOwned>(mut item: Value) -> Option<T> {
    drop_nulls(&mut item);
    T::deserialize(item).ok()
}

fn partial<T: DeserializeOwned>(json: &[u8]) -> Result<Partial<T>> {
    let mut unread = Vec::new();
    if let Ok(value) = serde_json::from_slice(json) {
        return Ok(Partial { value, unread });
    }
    let mut item: Value = serde_json::from_slice(json).map_err(|_| unreadable())?;
    drop_nulls(&mut item);
    let fields = item.as_object_mut().ok_or_else(unreadable)?;
    let empty = [json!([]), json!({})];
    fields.retain(|field, value| {
        let fits = |value: &Value| T::deserialize(json!({field: value})).is_ok();
        if fits(value) {
            return true;
        }
        debug!(field, "a field of STACKIT's reply has an unexpected shape");
        if empty.iter().any(fits) && !empty.contains(value) {
            unread.push(field.clone());
        }
        false
    });
    let value = T::deserialize(item).map_err(|_| unreadable())?;
    Ok(Partial { value, unread })
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

/// Decodes `{"items": [{..}, ..]}` from chunks, holding the text of only one item at a time.
///
/// serde_json can't be fed piecemeal, so this finds where each item ends by counting brackets, and
/// leaves all parsing to it. An item's place in the surrounding text is taken by `{"at": index}`,
/// and parsing that outline at the end proves that the list is whole.
pub(super) struct ListDecoder<T> {
    text: Vec<u8>,
    /// Where in `text` the item being read began.
    item_start: Option<usize>,
    items: Vec<Option<Partial<T>>>,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl<T: DeserializeOwned> ListDecoder<T> {
    /// Inside the reply's object, and inside its array.
    const ITEM_DEPTH: usize = 2;

    pub fn new() -> Self {
        Self {
            text: Vec::new(),
            item_start: None,
            items: Vec::new(),
            depth: 0,
            in_string: false,
            escaped: false,
        }
    }

    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        for &byte in chunk {
            self.text.push(byte);
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'{' | b'[' => self.open(byte),
                b'}' | b']' => self.close()?,
                _ => {}
            }
        }
        if self.text.len() - self.item_start.unwrap_or(0) > MAX_ITEM_BYTES {
            return Err(too_large(MAX_ITEM_BYTES));
        }
        Ok(())
    }

    fn open(&mut self, bracket: u8) {
        if self.depth == Self::ITEM_DEPTH && bracket == b'{' {
            self.item_start = Some(self.text.len() - 1);
        }
        self.depth += 1;
    }

    fn close(&mut self) -> Result<()> {
        self.depth = self.depth.checked_sub(1).ok_or_else(unreadable)?;
        if let Some(start) = self.item_start.take_if(|_| self.depth == Self::ITEM_DEPTH) {
            let item = partial(self.text.split_at(start).1)?;
            self.text.truncate(start);
            self.text
                .extend(format!(r#"{{"at":{}}}"#, self.items.len()).bytes());
            self.items.push(Some(item));
        }
        Ok(())
    }

    /// Fails for a reply without `items`: only a real list may say that nothing is there. An
    /// entry that is no object gives `None`.
    pub fn finish(mut self) -> Result<Vec<Option<Partial<T>>>> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Entry {
            Item { at: usize },
            Other(serde::de::IgnoredAny),
        }
        #[derive(Deserialize)]
        struct Outline {
            // Null is how Go writes an empty list. Naming the function makes the field required.
            #[serde(deserialize_with = "Option::deserialize")]
            items: Option<Vec<Option<Entry>>>,
        }

        // serde would also take an array for a struct.
        let outline = serde_json::from_slice::<Outline>(&self.text)
            .ok()
            .filter(|_| self.text.trim_ascii_start().starts_with(b"{"))
            .ok_or_else(unreadable)?;
        let entries = outline.items.into_iter().flatten().flatten();
        Ok(entries
            .map(|entry| match entry {
                Entry::Item { at } => self.items.get_mut(at)?.take(),
                Entry::Other(_) => None,
            })
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::stackit::wire::Server;

    fn decode<T: DeserializeOwned>(text: &str, chunk: usize) -> Result<Vec<T>> {
        let entries = entries(text, chunk)?.into_iter();
        entries
            .map(|it| it.ok_or_else(unreadable)?.whole())
            .collect()
    }

    fn entries<T: DeserializeOwned>(text: &str, chunk: usize) -> Result<Vec<Option<Partial<T>>>> {
        let mut list = ListDecoder::new();
        text.as_bytes()
            .chunks(chunk)
            .try_for_each(|chunk| list.feed(chunk))?;
        list.finish()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_list_reads_the_same_however_it_is_cut(
            texts in prop::collection::vec(r#"[\\"{}\[\],:aé]{0,8}"#, 0..5),
            chunk in 1..20usize,
        ) {
            let items: Vec<_> = texts.iter().map(|text| json!({text: [{"a": text}]})).collect();
            let reply = json!({"a": [{"at": 0}], "items": items, "z": {"items": {}}});
            prop_assert_eq!(decode::<Value>(&format!("{reply:#}"), chunk).unwrap(), items);
        }
    }

    #[test]
    fn an_odd_value_costs_only_that_value() {
        let odd = json!({
            "id": "a", "name": 7, "status": "NEW-STATE", "volumes": null,
            "labels": {"ours": "yes", "odd": 1}, "nics": [{"nicId": "n", "securityGroups": null}],
        });
        let reply = json!({"items": [null, odd, {"id": "b", "metadata": []}]});
        let servers = decode::<Server>(&reply.to_string(), 7).unwrap();
        let [odd, plain] = &servers[..] else {
            panic!("{servers:?}")
        };
        assert_eq!(
            (&*odd.id, &*plain.id, &*odd.nics[0].nic_id),
            ("a", "b", "n")
        );
        assert_eq!(odd.status.as_deref(), Some("NEW-STATE"));
        assert_eq!(json!(odd.labels), json!({"ours": "yes", "odd": "1"}));
    }

    #[test]
    fn an_odd_list_map_or_object_is_not_taken_as_empty() {
        for (field, odd) in [
            ("volumes", json!(["v", {"id": "w"}])),
            ("serviceAccountMails", json!("a@b.c")),
            ("nics", json!([{"nicId": "n", "securityGroups": [7]}])),
            ("labels", json!(["a=b"])),
            ("metadata", json!(7)),
            ("bootVolume", json!({"deleteOnTermination": "true"})),
        ] {
            let reply = json!({"items": [{"id": "a", field: odd}, "odd"]}).to_string();
            let [Some(server), None] = &entries::<Server>(&reply, 7).unwrap()[..] else {
                panic!("{reply}")
            };
            assert_eq!(server.value.id, "a");
            assert_eq!(server.unread, [field]);
        }
    }

    #[test]
    fn only_a_whole_list_may_say_what_exists() {
        let whole = r#"{"items":[{"id":"a"},{"id":"b"}]}"#;
        let cut = (0..whole.len()).map(|end| &whole[..end]);
        for text in cut.chain([
            "{}",
            "[]",
            "[[]]",
            "[null]",
            "<html>",
            r#"{"items":{}}"#,
            "}",
        ]) {
            assert!(decode::<Server>(text, 4).is_err(), "{text}");
        }
        assert_eq!(decode::<Server>(r#"{"items":null}"#, 4).unwrap(), []);
    }

    #[test]
    fn user_data_is_dropped_as_it_passes_and_an_endless_item_is_refused() {
        let item = format!(r#"{{"id":"a","userData":"{}"}},"#, "x".repeat(60_000));
        let mut list = ListDecoder::<Server>::new();
        list.feed(br#"{"items":["#).unwrap();
        (0..20).for_each(|_| list.feed(item.as_bytes()).unwrap());
        assert!(list.text.capacity() < 3 * item.len());

        list.feed(br#"{"id":""#).unwrap();
        let error = list.feed(&vec![b'x'; MAX_ITEM_BYTES]).unwrap_err();
        assert!(error.to_string().contains("4 MiB"), "{error}");
    }
}
