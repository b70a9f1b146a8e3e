//! The one list of leaf kinds, and what there is to know of each without its type.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;

use super::fields::Fields;
use super::schema::{Column, Node};

/// Gives the list to another macro. A kind comes after those that it refers to.
macro_rules! with_leaf_kinds {
    ($use_them:ident) => {
        $use_them! { Network, Image, Volume, SecurityGroup, KeyPair, Server, PublicIp }
    };
}
pub(crate) use with_leaf_kinds;

macro_rules! infos {
    ($($kind:ident),*) => { &[$(<super::$kind as super::LeafKind>::INFO),*] };
}
pub const LEAVES: &[&LeafInfo] = with_leaf_kinds!(infos);

pub struct LeafInfo {
    pub kind: &'static str,
    /// What a refusal calls its cloud resource.
    pub noun: &'static str,
    /// The field of the status that holds the cloud ID.
    pub id_field: &'static str,
    /// Whether deleting the resource loses something that making it again can't bring back.
    pub is_precious: bool,
    /// CEL: its project and region may change although it has an ID.
    pub(super) may_move: &'static str,
    pub fields: Fields,
    pub(super) columns: &'static [Column],
    /// Adds the rules that refuse a spec which can never work.
    pub(super) rules: fn(&mut Node),
    pub(super) crd: fn() -> CustomResourceDefinition,
}

impl LeafInfo {
    pub fn of(kind: &str) -> Option<&'static Self> {
        LEAVES.iter().copied().find(|info| info.kind == kind)
    }
}
