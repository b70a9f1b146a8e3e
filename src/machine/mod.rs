//! A machine and its children: render, apply, prune, report.
//!
//! Nothing here knows the STACKIT API. A machine's children are Kubernetes objects, and those of
//! our leaf kinds look after the cloud.

pub(crate) mod adopt;
pub(crate) mod apply;
mod built;
mod composer;
pub(crate) mod connection;
pub(crate) mod disposal;
pub(crate) mod disruption;
mod import;
pub(crate) mod inventory;
mod library;
mod pace;
pub(crate) mod prune;
pub(crate) mod readiness;
mod reclaim;
pub mod render;
pub(crate) mod report;
pub(crate) mod respelling;
mod rollout;
pub(crate) mod steer;
mod teardown;
mod template;
mod workload;

use std::sync::Arc;

pub use render::ChildKind;

use crate::api::StackitMachine;
use crate::reconcile::{self, Context};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Kinds that templates may render, beside ours and [`render::STANDARD_KINDS`].
    pub allowed_kinds: Vec<ChildKind>,
}

type Pass = reconcile::Pass<StackitMachine, composer::Memory>;

/// Reconciles machines and templates until `context.shutdown`. The context must be synced.
pub async fn run(context: Arc<Context>, settings: Settings) {
    let library = library::Library::start(&context);
    let rollouts = rollout::Rollouts::start(&context);
    let templates = template::Templates {
        library: library.clone(),
        rollouts: rollouts.clone(),
    };
    let composer = composer::Composer {
        stores: inventory::Stores::new(&context),
        allowed_kinds: settings.allowed_kinds.into(),
        library,
        rollouts,
    };
    tokio::join!(
        reconcile::run(context.clone(), Arc::new(composer)),
        reconcile::run(context, Arc::new(templates)),
    );
}

impl From<render::Error> for reconcile::Blocked {
    fn from(error: render::Error) -> Self {
        Self::stalled(error.reason, error.to_string())
    }
}
