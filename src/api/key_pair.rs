//! KeyPair: an SSH public key.

use kube::CustomResourceExt;

use super::fields::{Fields, Form, field};
use super::schema::{Column, Node, is, valid};
use super::{CommonSpec, LeafInfo, Progress, Record, kind::leaf_kind};
use crate::json::{api_struct, apply, custom_resource};

/// An SSH public key on STACKIT. It belongs to the service account, and its name is its ID, so
/// `existingId` and `importId` take a name.
#[apply(custom_resource!)]
#[kube(kind = "KeyPair", namespaced, status = "KeyPairStatus")]
pub struct KeyPairSpec {
    #[serde(flatten)]
    pub common: CommonSpec,
    /// Name in STACKIT. Default: one that is unique to this object and cluster. Create-only.
    #[schemars(transform = is::key_pair_name)]
    pub name: Option<String>,
    /// An RSA, Ed25519 or ECDSA key in OpenSSH format. Required for a new key pair. Create-only.
    #[schemars(transform = is::public_key)]
    pub public_key: Option<String>,
}

/// The key pair as last observed.
#[apply(api_struct!)]
pub struct KeyPairStatus {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub record: Record,
    /// Name of the key pair in STACKIT.
    pub keypair_name: Option<String>,
    /// MD5 fingerprint of the key.
    pub fingerprint: Option<String>,
}

#[rustfmt::skip]
const FIELDS: Fields = Fields {
    in_place: &[],
    grow_only: &[],
    create_only: &[
        field("name").open(),
        field("publicKey").form(Form::PublicKey).open(),
    ],
};

const INFO: LeafInfo = LeafInfo {
    kind: "KeyPair",
    noun: "key pair",
    id_field: "keypairName",
    is_precious: false,
    // It belongs to the account.
    may_move: "true",
    fields: FIELDS,
    columns: &[
        Column::text("Key-Pair", ".status.keypairName"),
        Column::wide("Fingerprint", ".status.fingerprint"),
    ],
    rules,
    crd: KeyPair::crd,
};

fn rules(root: &mut Node) {
    valid::required(&mut valid::leaf(root, is::key_pair_name), &["publicKey"]);
}

leaf_kind!(KeyPair, KeyPairStatus, keypair_name);
