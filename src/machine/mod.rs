//! A machine and its children. A pass goes through the folders in this order:
//!
//! 1. [`render`] gives the children that the spec and the template ask for.
//! 2. [`plan`] decides what to do with those and the live ones. It is pure, and `diff` prints it.
//! 3. `execute` carries the plan out.
//! 4. `status` reports.
//!
//! Nothing here calls STACKIT. The children are Kubernetes objects, and the leaves among them look
//! after the cloud.

pub(crate) mod connection;
mod controller;
mod execute;
mod footprint;
pub(crate) mod leaves;
pub(crate) mod plan;
pub mod render;
mod renderer;
mod status;
mod template;

use std::sync::Arc;

use crate::api::{Kind, ResourceStatus, StackitMachine, keys};
use crate::compose::{self, ChildKind, Owner, Stores};
use crate::reconcile::{self, Context};

type Pass = compose::Pass<StackitMachine>;
type Composer<'a> = compose::Composer<'a, StackitMachine>;

impl Owner for StackitMachine {
    const NOUN: &str = "machine";
    const LABEL: &str = keys::MACHINE;

    fn resource_statuses(&mut self) -> &mut Vec<ResourceStatus> {
        &mut self.status_mut().resource_statuses
    }

    fn child_kinds(&mut self) -> &mut Vec<String> {
        &mut self.status_mut().child_kinds
    }
}

/// Reconciles machines and templates until `context.shutdown`. The context must be synced.
/// Templates may render `allowed_kinds` beside ours and [`compose::STANDARD_KINDS`].
pub async fn run(context: Arc<Context>, allowed_kinds: Vec<ChildKind>) {
    let templates = Arc::new(template::Templates::start(&context));
    let machines = controller::Machines {
        stores: Stores::new(&context, StackitMachine::LABEL),
        allowed_kinds: allowed_kinds.into(),
        templates: templates.clone(),
    };
    tokio::join!(
        reconcile::run(context.clone(), Arc::new(machines)),
        reconcile::run(context, templates),
    );
}

impl From<render::Error> for reconcile::Blocked {
    fn from(error: render::Error) -> Self {
        Self::stalled(error.reason, error.to_string())
    }
}
