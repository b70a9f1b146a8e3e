pub mod api;
pub mod cli;
pub mod compose;
pub mod leaf;
pub mod machine;
mod omit_empty;
pub mod operator;
pub mod reconcile;
pub mod stackit;
