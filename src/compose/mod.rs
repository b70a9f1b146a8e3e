//! Keeping an owner's children as they are rendered: adopt, apply, prune, report.
//!
//! It serves any [`Owner`], and doesn't decide what the children are or when one may go.

mod adopt;
mod apply;
mod child;
mod composer;
mod emptied;
mod inventory;
mod kind;
mod pace;
mod prune;
pub mod readiness;
mod refusal;
mod report;
mod store;

pub use self::{
    adopt::check_adoptable,
    apply::is_applied,
    child::{Child, ChildId, Deferral},
    composer::{Composer, Memory, Owner, Pass},
    inventory::{Inventory, Live},
    kind::{ChildKind, STANDARD_KINDS},
    prune::only_this,
    refusal::explain,
    report::Report,
    store::{Store, Stores, discover},
};
