//! The annotation in which a leaf records that it may have a cloud resource. It is a stored format.

use kube::api::ObjectMeta;
use serde::{Deserialize, Serialize};

use super::keys;
use crate::json::{apply, omit_empty};

/// Written before a create is sent, and when an existing resource is taken over.
///
/// It is an annotation because that shares its write with the finalizer, and survives a restore
/// that drops the status.
#[apply(omit_empty!)]
#[derive(Default, Serialize, Deserialize)]
pub struct CreateAttempt {
    /// Tells an attempt from a copy of it in a manifest that was saved under another name.
    object: String,
    /// Tells an attempt from a copy of it in a backup.
    uid: String,
    /// The ID that the status held at the time. Once it holds another, the outcome is known.
    pub after: Option<String>,
    /// The resource was there before the object.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub found: bool,
    /// A digest of the ID of the resource that was imported. It stays when that resource is replaced.
    pub imported: Option<String>,
    /// The project and region, which the spec may change until the status has an ID.
    pub place: Option<(String, String)>,
}

impl CreateAttempt {
    /// An empty attempt for this object.
    pub fn new(object: &ObjectMeta) -> Self {
        Self {
            object: full_name(object),
            uid: object.uid.clone().unwrap_or_default(),
            ..Self::default()
        }
    }

    /// Reads the annotation, unless it was copied from an object of another name. An object that
    /// was restored from a backup counts the resource as `found`.
    pub fn of(object: &ObjectMeta) -> Option<Self> {
        let text = object.annotations.as_ref()?.get(keys::CREATE_ATTEMPT)?;
        let stored: Self = serde_json::from_str(text).ok()?;
        let restored = object.uid.as_ref() != Some(&stored.uid);
        (stored.object == full_name(object)).then(|| Self {
            after: stored.after,
            found: stored.found || restored,
            imported: stored.imported,
            place: stored.place.filter(|_| !restored),
            ..Self::new(object)
        })
    }
}

/// What is recorded of the ID of an imported resource. A key pair's own ID wouldn't fit a label.
pub fn import_digest(id: &str) -> String {
    super::digest(&id)
}

fn full_name(object: &ObjectMeta) -> String {
    let parts = [&object.namespace, &object.name];
    parts.map(|part| part.as_deref().unwrap_or("")).join("/")
}
