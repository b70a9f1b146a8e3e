//! What the kinds use to describe their schemas.
//!
//! - [`is`] bounds single fields.
//! - [`valid`] refuses specs that can never work.
//! - [`emptying`] lets an apply empty a map or an object.

pub mod columns;
pub mod emptying;
pub mod is;
mod node;
pub mod valid;

pub use columns::Column;
pub use node::{Node, any_set};
