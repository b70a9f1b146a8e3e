//! MachineTemplates: compiling them, and spreading an edit over their machines.

mod controller;
mod library;
mod rollout;

pub use self::controller::Templates;
pub use self::rollout::Rollouts;
