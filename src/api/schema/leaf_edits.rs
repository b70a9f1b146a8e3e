//! Rules that refuse edits of a leaf which its cloud resource cannot follow.
//!
//! An edit is judged against `status.built`, once the status holds an ID. Until both are there it
//! is admitted, so that a spec can be mended, and the operator stalls if it came too late.

use super::field::{NEW, OLD, has, is_among, matches_built, reported, unchanged};
use super::node::Node;
use crate::api::fields::{self, Field};

const NEW_OBJECT: &str = "make a new object instead";

/// The rules of one leaf kind.
struct Leaf<'a, 'schema> {
    root: &'a mut Node<'schema>,
    noun: &'static str,
    /// CEL: no cloud resource depends on the create-only fields.
    unbound: String,
}

impl<'a, 'schema> Leaf<'a, 'schema> {
    /// Adds the rules of every leaf. `id` is the status field that holds the cloud ID.
    fn new(root: &'a mut Node<'schema>, noun: &'static str, id: &str) -> Self {
        root.bound_built(64);
        let existing = |spec| format!("({} ? {spec}.existingId : '')", has(spec, "existingId"));
        root.allow_edit(
            "existingId",
            &[&format!("{} == {}", existing(NEW), existing(OLD))],
            &format!("cannot be changed; {NEW_OBJECT}"),
        );
        let unbound = format!("!({}) || {} != ''", reported(id), existing(OLD));
        root.allow_edit(
            "importId",
            &[
                &unchanged("importId"),
                &unbound,
                "!has(self.spec.importId)",
                &format!("self.spec.importId == oldSelf.status.{id}"),
            ],
            &format!("cannot name another {noun} than the one in the status; {NEW_OBJECT}"),
        );
        Self {
            root,
            noun,
            unbound,
        }
    }

    /// Nothing can be read from another project, so these freeze even where there is no record.
    fn fixed_place(&mut self, id: &str) -> &mut Self {
        // A lookup makes nothing, and is simply done again.
        let is_lookup = if id == "imageId" {
            "has(self.spec.lookup)"
        } else {
            "false"
        };
        for Field { path, .. } in fields::PLACE {
            let as_built = is_among(&format!("{NEW}.{path}"), &format!("'{path}'"), "");
            self.root.allow_edit(
                path,
                &[
                    &unchanged(path),
                    &format!("!({})", reported(id)),
                    is_lookup,
                    &format!("{} && {as_built}", reported("built")),
                ],
                &format!("cannot be changed; {NEW_OBJECT}"),
            );
        }
        self
    }

    fn create_only(&mut self, fields: &[Field]) -> &mut Self {
        self.create_only_unless(&[], NEW_OBJECT, fields)
    }

    fn create_only_unless<'f>(
        &mut self,
        exceptions: &[&str],
        remedy: &str,
        fields: impl IntoIterator<Item = &'f Field>,
    ) -> &mut Self {
        let message = format!("cannot be changed once the {} exists; {remedy}", self.noun);
        let unrecorded = format!("!({})", reported("built"));
        for field in fields {
            let (same, as_built) = (
                unchanged(field.path),
                matches_built(field, NEW, &format!("'{}'", field.path)),
            );
            let conditions = [&[&same, &*self.unbound, &unrecorded, &as_built], exceptions];
            self.root
                .allow_edit(field.path, &conditions.concat(), &message);
        }
        self
    }
}

fn in_project<'a, 'schema>(
    root: &'a mut Node<'schema>,
    noun: &'static str,
    id: &str,
) -> Leaf<'a, 'schema> {
    let mut leaf = Leaf::new(root, noun, id);
    leaf.fixed_place(id);
    leaf
}

pub fn network(root: &mut Node) {
    in_project(root, "network", "networkId").create_only(fields::NETWORK);
}

pub fn volume(root: &mut Node) {
    in_project(root, "volume", "volumeId").create_only(fields::VOLUME);
    root.allow_edit(
        "size",
        &[
            "!has(self.spec.size)",
            // It may have been grown by hand.
            "has(oldSelf.spec.size) && self.spec.size >= oldSelf.spec.size",
            &format!("!({})", reported("size")),
            "self.spec.size >= oldSelf.status.size",
        ],
        "cannot shrink; copy the data to a smaller volume instead",
    );
}

pub fn image(root: &mut Node) {
    // An image is registered before its data is fetched, so a wrong URL or digest shows only later.
    let awaiting_data = format!(
        "{} && oldSelf.status.state == 'CREATING' && has(oldSelf.spec.source) && has(self.spec.source) \
         && !(has(oldSelf.status.upload) && oldSelf.status.upload.verified)",
        reported("state"),
    );
    let is_content =
        |field: &&Field| matches!(field.path.split('.').next(), Some("source" | "checksum"));
    let (content, others): (Vec<_>, Vec<_>) = fields::IMAGE.iter().partition(is_content);
    in_project(root, "image", "imageId")
        .create_only_unless(&[], NEW_OBJECT, others)
        .create_only_unless(&[&awaiting_data], NEW_OBJECT, content);
}

pub fn server(root: &mut Node) {
    let remedy = "set updatePolicy: Replace, which needs bootVolumeRef, or make a new object";
    let (replaceable, fixed): (Vec<_>, Vec<_>) =
        fields::SERVER.iter().partition(|field| field.replaceable);
    in_project(root, "server", "serverId")
        .create_only_unless(&[], NEW_OBJECT, fixed)
        .create_only_unless(
            &["self.spec.updatePolicy == 'Replace'"],
            remedy,
            replaceable,
        );
}

pub fn security_group(root: &mut Node) {
    in_project(root, "security group", "securityGroupId").create_only(fields::SECURITY_GROUP);
}

pub fn public_ip(root: &mut Node) {
    in_project(root, "address", "publicIpId");
}

/// A key pair belongs to the account, so its project and region may change.
pub fn key_pair(root: &mut Node) {
    Leaf::new(root, "key pair", "keypairName").create_only(fields::KEY_PAIR);
}
