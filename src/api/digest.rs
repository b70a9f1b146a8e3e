//! Short, stable digests for child names and cloud labels.

use serde::Serialize;
use sha2::{Digest, Sha256};

const LENGTH: usize = 10;

/// Ten hex digits of SHA-256 over the value's JSON, with keys sorted.
///
/// Digests are stored in names and labels, so this format can never change.
pub fn digest(value: &impl Serialize) -> String {
    // Only maps with keys that are not strings have no JSON form, and nothing here has such keys.
    let mut json = serde_json::to_value(value).unwrap_or_default();
    json.sort_all_objects();
    let mut digits = hex::encode(Sha256::digest(json.to_string()));
    digits.truncate(LENGTH);
    digits
}

/// Whether the text could be a [`digest`].
pub fn is_digest(text: &str) -> bool {
    text.len() == LENGTH && text.bytes().all(|c| c.is_ascii_hexdigit())
}
