//! What goes over the wire: for each resource, how it reads, a body to create it, and a patch.
//!
//! Reading is lenient: every field has a default, and states are open strings. Bodies leave out
//! whatever is unset, because STACKIT refuses most nulls and gives the others a meaning.

mod backup;
mod catalogue;
mod image;
mod key_pair;
mod network;
mod network_interface;
mod public_ip;
mod security_group;
mod server;
mod snapshot;
mod volume;

use std::collections::BTreeMap;

use serde::de::{Deserialize, DeserializeOwned, Deserializer};
use serde_json::Value;

pub use self::{
    backup::*, catalogue::*, image::*, key_pair::*, network::*, network_interface::*, public_ip::*,
    security_group::*, server::*, snapshot::*, volume::*,
};

pub type Labels = BTreeMap<String, String>;

/// Labels to merge in. `None` removes a key, and keys that aren't named stay.
pub type LabelPatch = BTreeMap<String, Option<String>>;

/// Something that can be listed, read, created, patched and deleted.
pub trait Resource: DeserializeOwned + Clone + PartialEq + Send + Sync + 'static {
    /// What messages call it.
    const NOUN: &str;
    /// The path segment of its collection.
    const COLLECTION: &str;
    /// Whether it lives in a project and region.
    const REGIONAL: bool = true;
    /// Whether a new one can have the ID of one that is gone.
    const REUSES_IDS: bool = false;
    /// The query that reads need in order to see all of it.
    const QUERY: Option<&str> = None;
    const LIST_QUERY: Option<&str> = Self::QUERY;

    fn id(&self) -> &str;
    fn labels(&self) -> &Labels;
    /// `None` for the kinds that have no status.
    fn state(&self) -> Option<&str> {
        None
    }
    /// The collection and ID of what it is written through, if that isn't the project.
    fn parent(&self) -> Option<[&str; 2]> {
        None
    }
    /// While its labels can't be changed: the ID of the volume that has the current ones.
    fn labels_kept_on(&self) -> Option<&str> {
        None
    }
}

/// The methods of [`Resource`] that only return a field.
macro_rules! accessors {
    (id: $id:ident $(, state: $state:ident)?) => {
        fn id(&self) -> &str {
            &self.$id
        }
        fn labels(&self) -> &Labels {
            &self.labels
        }
        $(fn state(&self) -> Option<&str> {
            self.$state.as_deref()
        })?
    };
}
use accessors;

/// Reads every entry as text. We find our resources by label, so one entry of another type must
/// neither make the whole map unreadable nor pass for absent.
fn string_entries<'de, D: Deserializer<'de>>(map: D) -> Result<Labels, D::Error> {
    let entries = BTreeMap::<String, Value>::deserialize(map)?.into_iter();
    Ok(entries
        .filter_map(|(key, value)| match value {
            Value::Null => None,
            Value::String(text) => Some((key, text)),
            Value::Bool(_) | Value::Number(_) => Some((key, value.to_string())),
            Value::Array(_) | Value::Object(_) => Some((key, String::new())),
        })
        .collect())
}
