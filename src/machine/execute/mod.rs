//! Carrying out a plan.

mod converge;
mod intent;
mod propagate;
mod reclaim;
mod teardown;
mod upgrade;

pub use self::converge::{Applied, converge};
pub use self::intent::Intent;
pub use self::propagate::propagate;
pub use self::teardown::tear_down;
