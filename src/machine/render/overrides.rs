//! A machine's JSON patches on its rendered children.

use json_patch::{CopyOperation, MoveOperation, PatchOperation};
use serde::Deserialize;
use serde_json::Value as Json;

use super::limits::{self, Budget};
use super::{Error, child};
use crate::api::{Reason, keys};
use crate::compose::Child;

const IDENTITY: [&str; 4] = [
    "/apiVersion",
    "/kind",
    "/metadata/name",
    "/metadata/namespace",
];

/// The machine has fields of its own for these, and enforces them on every leaf.
const POLICY: [&str; 2] = ["/spec/paused", "/spec/updatePolicy"];

/// What ties the built-in children together. Lists among them may gain entries.
const WIRING: [&str; 13] = [
    "/spec/projectId",
    "/spec/region",
    "/spec/availabilityZone",
    "/spec/imageRef",
    "/spec/bootVolumeRef",
    "/spec/networkRef",
    "/spec/keypairRef",
    "/spec/serverRef",
    "/spec/volumeRefs",
    "/spec/securityGroupRefs",
    "/spec/interfaceRefs",
    "/spec/interfaceRefs/0",
    "/spec/importFromServerRef",
];

/// A built-in interface is named after these, so that an edit of the machine asks for another.
const INTERFACE: [&str; 3] = ["/spec/networkId", "/spec/networkRef", "/spec/ipv4Address"];

#[derive(Deserialize)]
struct Override {
    kind: String,
    name: Option<String>,
    #[serde(default)]
    patch: Vec<PatchOperation>,
}

pub fn check_size(overrides: &Json) -> Result<(), Error> {
    limits::check_input("spec.overrides", overrides)
        .map_err(|why| Error::new(Reason::InvalidOverride, why))
}

/// Applies `overrides` in order. A template's own resources are out of reach unless it is `open`.
pub fn apply(overrides: &Json, children: &mut [Child], open: bool) -> Result<(), Error> {
    let mut budget = Budget::default();
    for (index, entry) in overrides.as_array().into_iter().flatten().enumerate() {
        apply_one(entry, children, open, &mut budget).map_err(|why| {
            let message = format!("spec.overrides[{index}]: {why}");
            Error::new(Reason::InvalidOverride, message)
        })?;
    }
    Ok(())
}

fn apply_one(
    entry: &Json,
    children: &mut [Child],
    open: bool,
    budget: &mut Budget,
) -> Result<(), String> {
    let Override { kind, name, patch } = Override::deserialize(entry).map_err(|e| e.to_string())?;
    let matches = |child: &Child| {
        child.id.kind.kind == kind && name.as_ref().is_none_or(|name| *name == child.id.name)
    };
    let reachable = |child: &Child| child.builtin || open;
    let is_target = |child: &Child| matches(child) && reachable(child);
    if !children.iter().any(is_target) {
        if let Some(Child { id, .. }) = children.iter().find(|child| matches(child)) {
            return Err(format!(
                "{id} belongs to the template, which doesn't set allowOverrides"
            ));
        }
        let others = children.iter().filter(|child| reachable(child));
        let ids = Vec::from_iter(others.map(|child| child.id.to_string())).join(", ");
        let name = name.as_deref().unwrap_or("*");
        return Err(format!("{kind}/{name} matches no child; there are: {ids}"));
    }
    for child in children.iter_mut().filter(|child| is_target(child)) {
        patch_child(child, &patch, budget).map_err(|why| format!("{}: {why}", child.id))?;
    }
    Ok(())
}

fn patch_child(
    child: &mut Child,
    patch: &[PatchOperation],
    budget: &mut Budget,
) -> Result<(), String> {
    let before = child.body.clone();
    for operation in patch {
        if child.id.kind.is_secret() && discloses(operation) {
            let path = operation.path();
            return Err(format!("{path}: a Secret's data can't be taken out of it"));
        }
        budget.spend_on(payload(operation, &child.body), operation.path().count())?;
        json_patch::patch_unsafe(&mut child.body, std::slice::from_ref(operation))
            .map_err(|error| format!("{}: {}", operation.path(), error.kind))?;
    }
    child::drop_nulls(&mut child.body);

    for pointer in protected(child, &before) {
        let (needed, given) = (before.pointer(&pointer), child.body.pointer(&pointer));
        let kept = match (needed, given) {
            (Some(Json::Array(needed)), Some(Json::Array(given))) => {
                needed.iter().all(|entry| given.contains(entry))
            }
            _ => needed == given,
        };
        if !kept {
            let show = |value: Option<&Json>| value.map_or("absent".into(), Json::to_string);
            // What is copied or moved may be the user data.
            let carries = |it| matches!(it, &PatchOperation::Copy(_) | &PatchOperation::Move(_));
            let (needed, given) = match patch.iter().any(carries) {
                true => (show(needed), "something else".into()),
                false => (show(needed), show(given)),
            };
            return Err(format!(
                "{pointer} must stay {needed}, but the override makes it {given}"
            ));
        }
    }
    child::check_shape(&child.id.kind, &child.body)
}

/// What an operation puts in place. A few bytes of `copy` can double a child's size.
fn payload<'a>(operation: &'a PatchOperation, body: &'a Json) -> &'a Json {
    match operation {
        PatchOperation::Add(add) => &add.value,
        PatchOperation::Replace(replace) => &replace.value,
        PatchOperation::Copy(CopyOperation { from, .. })
        | PatchOperation::Move(MoveOperation { from, .. }) => {
            from.resolve(body).unwrap_or(&Json::Null)
        }
        PatchOperation::Remove(_) | PatchOperation::Test(_) => &Json::Null,
    }
}

/// Whoever may edit a machine need not be allowed to read its generated values.
fn discloses(operation: &PatchOperation) -> bool {
    let (PatchOperation::Copy(CopyOperation { from, path })
    | PatchOperation::Move(MoveOperation { from, path })) = operation
    else {
        return false;
    };
    let is_data = |pointer: &jsonptr::Pointer| {
        let field = pointer.first();
        field.is_some_and(|field| matches!(field.encoded(), "data" | "stringData"))
    };
    (from.is_root() || is_data(from)) && !is_data(path)
}

fn protected(child: &Child, before: &Json) -> Vec<String> {
    let mut pointers = IDENTITY.to_vec();
    pointers.push("/metadata/ownerReferences");
    if child.id.kind.is_leaf() {
        pointers.extend(POLICY);
    }
    if child.builtin {
        pointers.extend(WIRING.into_iter().filter(|it| before.pointer(it).is_some()));
    }
    if child.builtin && child.id.kind.is("NetworkInterface") {
        pointers.extend(INTERFACE);
    }
    if before["metadata"]["annotations"].get(keys::DISK).is_some() {
        // A disk's policy follows the machine's spec even when nothing renders.
        pointers.push("/spec/deletionPolicy");
    }
    let own_keys = child::own_keys(before).chain(child::own_keys(&child.body));
    let own_keys = own_keys.map(|(section, key)| {
        jsonptr::PointerBuf::from_tokens(["metadata", section, key]).to_string()
    });
    let pointers = pointers.into_iter().map(String::from);
    pointers.chain(own_keys).collect()
}
