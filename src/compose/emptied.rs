//! Emptying an object within a child whose schema is not ours.
//!
//! When an apply removes the last field of an object, the API server leaves a null in its place,
//! and then refuses that. Our own schemas avoid it, and any other kind takes a patch.

use jsonptr::PointerBuf;
use kube::api::{Patch, PatchParams};
use kube::core::Status;
use kube::{Api, ResourceExt};
use serde_json::{Value as Json, json};

use crate::api::keys;
use crate::reconcile::Stored;

/// Applies `manifest` to the `live` child. What it empties is emptied first, if need be.
pub async fn apply(
    api: &Api<Stored>,
    name: &str,
    live: Option<&Stored>,
    manifest: &Json,
) -> kube::Result<Stored> {
    let params = PatchParams::apply(keys::FIELD_MANAGER).force();
    let apply = Patch::Apply(manifest);
    let reply = api.patch(name, &params, &apply).await;
    let (Err(kube::Error::Api(refusal)), Some(live)) = (&reply, live) else {
        return reply;
    };
    let Some(emptied) = refused_as_null(manifest, refusal) else {
        return reply;
    };
    // The null shows that every field there was ours. The version shows that this still holds.
    let version = ("/metadata/resourceVersion", json!(live.resource_version()));
    let values = emptied.iter().map(|path| (path.as_str(), json!({})));
    let replace = |(path, value)| json!({"op": "replace", "path": path, "value": value});
    let patch = values.chain([version]).map(replace).collect();
    let patch = serde_json::from_value(patch).map_err(kube::Error::SerdeError)?;
    let plain = PatchParams {
        field_manager: params.field_manager.clone(),
        ..Default::default()
    };
    api.patch(name, &plain, &Patch::<()>::Json(patch)).await?;
    api.patch(name, &params, &apply).await
}

/// The empty objects of `manifest` that were refused as nulls, unless anything else was refused.
fn refused_as_null(manifest: &Json, refusal: &Status) -> Option<Vec<PointerBuf>> {
    let causes = refusal.details.iter().flat_map(|details| &details.causes);
    // The cause without a field only says that the CEL rules were skipped.
    let causes = causes.filter(|cause| cause.field != "<nil>");
    let found = causes.map(|cause| {
        let is_null = cause.message.ends_with(r#"must be of type object: "null""#);
        find_empty(manifest, &format!(".{}", cause.field)).filter(|_| is_null)
    });
    found
        .collect::<Option<Vec<_>>>()
        .filter(|it| !it.is_empty())
}

/// The empty object at a path such as `.spec.ports[0].selector`, in which a key may hold dots.
fn find_empty(value: &Json, path: &str) -> Option<PointerBuf> {
    let below = |token: &str, step: String, value| {
        let mut pointer = find_empty(value, path.strip_prefix(&step)?)?;
        pointer.push_front(token);
        Some(pointer)
    };
    match value {
        Json::Object(fields) if fields.is_empty() => path.is_empty().then(PointerBuf::new),
        Json::Object(fields) => {
            (fields.iter()).find_map(|(key, value)| below(key, format!(".{key}"), value))
        }
        Json::Array(items) => (items.iter().enumerate())
            .find_map(|(n, item)| below(&n.to_string(), format!("[{n}]"), item)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refusal_of_nothing_but_emptied_objects_is_mended() {
        let manifest = json!({"spec": {"a": {}, "a.b/c": [{"d": {}}], "full": {"e": 1}}});
        let null = r#"must be of type object: "null""#;
        for (causes, expected) in [
            (vec![("spec.a", null), ("<nil>", "")], Some("/spec/a")),
            (vec![("spec.a.b/c[0].d", null)], Some("/spec/a.b~1c/0/d")),
            (vec![("spec.a", null), ("spec.full.e", "too small")], None),
            (vec![("spec.a", "too few fields")], None),
            (vec![("spec.full", null)], None),
            (vec![], None),
        ] {
            let cause = |(field, message)| json!({"field": field, "message": message});
            let causes: Json = causes.into_iter().map(cause).collect();
            let refusal = serde_json::from_value(json!({"details": {"causes": causes}})).unwrap();
            let expected = expected.map(|it| vec![PointerBuf::parse(it).unwrap()]);
            assert_eq!(refused_as_null(&manifest, &refusal), expected, "{causes}");
        }
    }
}
