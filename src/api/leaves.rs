//! The one list of leaf kinds.

use super::LeafInfo;

/// Gives the list to another macro. A kind comes after those that it refers to.
macro_rules! with_leaf_kinds {
    ($use_them:ident) => {
        $use_them! {
            Network, Image, Volume, SecurityGroup, KeyPair, NetworkInterface, Server, PublicIp
        }
    };
}
pub(crate) use with_leaf_kinds;

macro_rules! infos {
    ($($kind:ident),*) => { &[$(<super::$kind as super::LeafKind>::INFO),*] };
}
pub const LEAVES: &[&LeafInfo] = with_leaf_kinds!(infos);

impl LeafInfo {
    pub fn of(kind: &str) -> Option<&'static Self> {
        LEAVES.iter().copied().find(|info| info.kind == kind)
    }
}
