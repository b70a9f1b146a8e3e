pub mod api;
pub mod cli;
pub mod compose;
mod json;
pub mod leaf;
pub mod machine;
pub mod operator;
pub mod reconcile;
pub mod stackit;
