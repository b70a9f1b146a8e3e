//! Everything that the operator runs against on one machine: a simulated STACKIT, a real
//! Kubernetes control plane, and the harness that joins them for tests, the demo and the benchmark.

pub mod bench;
pub mod chaos;
pub mod cluster;
pub mod demo;
pub mod harness;
pub mod probe;
pub mod process;
pub mod sim;
pub mod sweep;
pub mod tools;
pub mod trial;

use std::path::Path;

/// The root of the checkout that this crate was built from.
pub fn repository() -> &'static Path {
    let dev = Path::new(env!("CARGO_MANIFEST_DIR"));
    dev.parent().unwrap_or(dev)
}
