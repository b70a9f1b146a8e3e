//! What the API server's answer to an apply means for the owner.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value as Json, json};

use super::child::ChildId;
use crate::api::{Reason, keys};
use crate::conceal::conceal;
use crate::reconcile::Blocked;

/// The least wait before a refused child is sent again.
const FIRST_RETRY: Duration = Duration::from_secs(2);

/// The API server and its admission policies quote what was `sent`, and any of that may be secret.
pub fn explain(id: &ChildId, sent: &Json, mut error: kube::Error) -> Blocked {
    let kube::Error::Api(status) = &mut error else {
        return error.into();
    };
    // A body that doesn't fit the kind's schema is answered with a 500.
    let invalid = matches!(status.code, 400 | 413 | 422)
        || status
            .message
            .starts_with("failed to create typed patch object");
    let decoded = decoded_data(id, sent);
    status.message = conceal(&status.message, content(sent).chain([&decoded]));
    let message = if invalid && id.kind.is_secret() {
        let causes = status.details.iter().flat_map(|details| &details.causes);
        let fields: String = causes.map(|cause| format!(", {}", cause.field)).collect();
        format!("{id} was refused as invalid{fields}")
    } else {
        format!("{id} was refused: {}", status.message)
    };
    match status.code {
        // An admission policy answers like a schema does, and nothing tells when it is lifted.
        _ if invalid => Blocked::refused(Reason::ApplyFailed, message).recheck_after(FIRST_RETRY),
        403 => Blocked::failed(Reason::ApplyFailed, message),
        _ => error.into(),
    }
}

/// All of a manifest that its author chose, apart from the name.
fn content(manifest: &Json) -> impl Iterator<Item = &Json> {
    let fields = manifest.as_object().into_iter().flatten();
    let fields =
        fields.filter(|(key, _)| !matches!(key.as_str(), "apiVersion" | "kind" | "metadata"));
    let marks = ["labels", "annotations"].map(|it| manifest["metadata"][it].as_object());
    let marks = marks.into_iter().flatten().flatten();
    let marks = marks.filter(|(key, _)| !key.starts_with(keys::GROUP));
    fields.chain(marks).map(|(_, value)| value)
}

fn decoded_data(id: &ChildId, manifest: &Json) -> Json {
    let data = manifest["data"].as_object().filter(|_| id.kind.is_secret());
    let decoded = data.into_iter().flatten().filter_map(|(_, value)| {
        let bytes = BASE64_STANDARD.decode(value.as_str()?).ok()?;
        Some(json!(String::from_utf8_lossy(&bytes)))
    });
    decoded.collect()
}
