//! The kinds, their schemas and their admission rules. Nothing here does I/O.

mod attempt;
mod built;
mod common;
mod crd;
mod digest;
mod disposal;
pub mod fields;
mod image;
mod key_pair;
pub mod keys;
mod kind;
mod leaves;
pub mod limits;
mod machine;
pub mod machine_fields;
mod machine_parts;
mod machine_status;
mod network;
mod network_interface;
mod public_ip;
mod reason;
mod schema;
mod security_group;
mod server;
mod size;
mod status;
mod template;
mod volume;

pub use attempt::CreateAttempt;
pub use built::*;
pub use common::*;
pub use crd::crds;
pub use digest::digest;
pub use disposal::*;
pub use image::*;
pub use key_pair::*;
pub use keys::*;
pub use kind::{Kind, LeafInfo, LeafKind, Reference};
pub use leaves::LEAVES;
pub(crate) use leaves::with_leaf_kinds;
pub use machine::*;
pub use machine_parts::*;
pub use machine_status::*;
pub use network::*;
pub use network_interface::*;
pub use public_ip::*;
pub use reason::Reason;
pub use security_group::*;
pub use server::*;
pub use size::{MAPPING_NODES, Size};
pub use status::*;
pub use template::*;
pub use volume::*;

#[cfg(test)]
mod tests;
