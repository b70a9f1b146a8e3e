//! The one loop that every kind runs.
//!
//! A [`Reconciler`] gets one object in a [`Pass`] and returns a [`Step`]. That result
//! alone decides the conditions, the events and when to requeue it. Whatever the pass read from a
//! [`Cache`] wakes the object when it changes, so no reconciler polls Kubernetes.

mod cache;
mod conditions;
mod context;
mod controller;
mod events;
mod listing;
mod metrics;
mod outcome;
mod pass;
mod patience;
mod queue;
mod room;
mod stored;
mod task;
mod wake;
mod watch;

pub use cache::{Cache, Topic};
pub use conditions::{set_condition, unready_since};
pub use context::Context;
pub use controller::run;
pub use listing::Selection;
pub use metrics::Metrics;
pub use outcome::{Awaited, Blockage, Blocked, Ready, Step};
pub use pass::{Pass, PassView};
pub use stored::{ObjectKey, Stored};
pub use wake::{Subscribers, Waker};

use crate::api::Kind;

/// What a kind adds to the loop. Passes over one object never overlap.
pub trait Reconciler: Send + Sync + 'static {
    type Object: Kind;
    /// Kept between passes over one object, and lost on a restart.
    type Memory: Default + Send + Sync + 'static;

    /// Whether becoming Ready is worth an event.
    const ANNOUNCES_READY: bool = false;

    /// Moves the object toward its spec. Call [`Pass::add_finalizer`] before making anything that
    /// needs cleaning up.
    fn apply(
        &self,
        pass: &mut Pass<Self::Object, Self::Memory>,
    ) -> impl Future<Output = Step<Ready>> + Send;

    /// Runs while a deleted object has its finalizer. Only `Ok` lets the finalizer go.
    fn clean_up(
        &self,
        _pass: &mut Pass<Self::Object, Self::Memory>,
    ) -> impl Future<Output = Step> + Send {
        async { Ok(()) }
    }

    /// Runs in place of both while the object is paused.
    fn while_paused(
        &self,
        _pass: &mut Pass<Self::Object, Self::Memory>,
    ) -> impl Future<Output = Step> + Send {
        async { Ok(()) }
    }

    fn is_paused(&self, pass: &Pass<Self::Object, Self::Memory>) -> bool {
        pass.object.paused()
    }

    /// The bytes to reserve before a pass over the object begins; see [`Pass::reserve`]. A kind
    /// whose passes take little more than the object's own text needs none.
    fn memory(&self, _object: &Stored) -> usize {
        0
    }

    /// Each lane has its own share of concurrency, so a slow one holds up no other.
    fn lane(&self, _object: &Stored) -> String {
        String::new()
    }
}
