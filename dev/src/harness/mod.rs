//! The operator between a real control plane and a simulated STACKIT.
//!
//! A [`World`] has its own namespace, cloud and operator process. Its helpers panic with a report
//! of everything that happened; `world.objects` and `world.operator` return errors instead.
//!
//! ```no_run
//! # use serde_json::json;
//! # use stackit_machine_dev::harness::*;
//! # async fn test() {
//! let world = World::start().await;
//! world.apply(machine("web", json!({"powerState": "Inactive"}))).await;
//! world.ready(MACHINE, "web").await;
//! assert_eq!(world.in_cloud("Server", "web").await["status"], "INACTIVE");
//! world.stays_quiet(3).await;
//! world.finish().await;
//! # }
//! ```

mod cloud;
mod host;
mod manifests;
mod monitor;
mod objects;
mod operator;
mod status;
mod templates;
mod tooling;
mod verdict;
mod wait;
mod world;

use std::time::Duration;

pub use crate::cluster::Cascade;
pub use crate::sim::{Collection, Effect, Fault, PROJECT};
pub use cloud::collection;
pub use manifests::{PUBLIC_KEY, key_secret, machine, merged, namespace, object};
pub use monitor::Version;
pub use operator::{Launch, Operator, build, operator_binary};
pub use status::{Json, Kstatus, broken_rules};
pub use tooling::{chart, chart_values, in_repository, render_chart};
pub use verdict::SECRET_MARK;
pub use world::{CREATE_GRACE, DRIFT_INTERVAL, Setup, World};

pub const MACHINE: &str = "StackitMachine";
pub const TEMPLATE: &str = "MachineTemplate";

pub const LEAF_KINDS: [&str; 8] = [
    "Network",
    "Volume",
    "Image",
    "Server",
    "SecurityGroup",
    "PublicIp",
    "KeyPair",
    "NetworkInterface",
];

/// How long anything may take. Only a failing test waits this long, so it suits a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Every kind of ours.
fn kinds() -> impl Iterator<Item = &'static str> {
    LEAF_KINDS.into_iter().chain([MACHINE, TEMPLATE])
}
