//! What the kinds use to describe their schemas.
//!
//! - [`is`] bounds single fields.
//! - [`valid`] refuses specs that can never work.

pub mod columns;
pub mod is;
mod node;
pub mod valid;

pub use columns::Column;
pub use node::{Node, any_set};
