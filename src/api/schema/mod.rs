//! What the kinds use to describe their schemas.
//!
//! - [`is`] bounds single fields.
//! - [`valid`] refuses specs that can never work, and [`interface`] such settings of a NIC.
//! - [`emptying`] lets an apply empty a map or an object.

pub mod columns;
pub mod emptying;
pub mod interface;
pub mod is;
mod node;
pub mod valid;

pub use columns::Column;
pub use node::{Node, any_set};
