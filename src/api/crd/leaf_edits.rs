//! Rules that refuse edits of a leaf which its cloud resource cannot follow.
//!
//! An edit is judged against `status.built`, once the status holds an ID. Until both are there it
//! is admitted, so that a spec can be mended, and the operator stalls if it came too late.

use super::cel::{NEW, OLD, has, is_among, matches_built, reported, unchanged};
use crate::api::LeafInfo;
use crate::api::fields::{self, Field};
use crate::api::schema::Node;

const NEW_OBJECT: &str = "make a new object instead";

pub fn add(root: &mut Node, leaf: &LeafInfo) {
    let (noun, id) = (leaf.noun, leaf.id_field);
    root.bound_built(64);
    let existing = |spec| format!("({} ? {spec}.existingId : '')", has(spec, "existingId"));
    let fixed = format!("cannot be changed; {NEW_OBJECT}");
    root.allow_edit(
        "existingId",
        &[&format!("{} == {}", existing(NEW), existing(OLD))],
        &fixed,
    );

    let no_id = format!("!({})", reported(id));
    // CEL: no resource of ours depends on the create-only fields.
    let unbound = format!("{no_id} || {} != ''", existing(OLD));
    let names_own =
        format!("!has(self.spec.importId) || self.spec.importId == oldSelf.status.{id}");
    root.allow_edit(
        "importId",
        &[&unchanged("importId"), &unbound, &names_own],
        &format!("cannot name another {noun} than the one in the status; {NEW_OBJECT}"),
    );

    // Nothing can be read from another project, so these freeze even where there is no record.
    for Field { path, .. } in fields::PLACE {
        let as_built = is_among(&format!("{NEW}.{path}"), &format!("'{path}'"), "");
        let as_built = format!("{} && {as_built}", reported("built"));
        root.allow_edit(
            path,
            &[&unchanged(path), &no_id, leaf.may_move, &as_built],
            &fixed,
        );
    }

    let unrecorded = format!("!({})", reported("built"));
    for field in leaf.fields.create_only {
        let (exception, remedy) = match field.replaceable {
            true => (
                "self.spec.updatePolicy == 'Replace'",
                "set updatePolicy: Replace, which needs bootVolumeRef, or make a new object",
            ),
            false => (field.unless.unwrap_or("false"), NEW_OBJECT),
        };
        let as_built = matches_built(field, NEW, &format!("'{}'", field.path));
        root.allow_edit(
            field.path,
            &[
                &unchanged(field.path),
                &unbound,
                &unrecorded,
                &as_built,
                exception,
            ],
            &format!("cannot be changed once the {noun} exists; {remedy}"),
        );
    }

    for path in leaf.fields.grow_only {
        root.allow_edit(
            path,
            &[
                &format!("!has(self.spec.{path})"),
                // It may have been grown by hand.
                &format!("has(oldSelf.spec.{path}) && self.spec.{path} >= oldSelf.spec.{path}"),
                &format!(
                    "!({}) || self.spec.{path} >= oldSelf.status.{path}",
                    reported(path)
                ),
            ],
            &format!("cannot shrink; copy the data to a smaller {noun} instead"),
        );
    }
}
