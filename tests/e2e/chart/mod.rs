//! The chart, installed by real Helm. No pod runs here, so [`kubelet`] stands in.

mod documented;
mod kubelet;
mod life;
mod protection;
mod values;

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::tools::Tool;

const RELEASE: &str = "stackit-machine";

async fn helm(world: &World, args: &[&str]) -> anyhow::Result<String> {
    world.tool(Tool::Helm, args).await.stdout().await
}

/// Installs or upgrades the release in the world's namespace.
async fn install(world: &World, chart: &str, values: Value) {
    let values = merged(chart_values(), values);
    let values = merged(json!({"driftInterval": "400ms", "cloudQps": 1000}), values);
    let file = world.dir.write("values.json", values.to_string()).unwrap();
    let file = format!("--values={}", file.display());
    let args = ["upgrade", "--install", RELEASE, chart, &file];
    helm(world, &args).await.unwrap();
}

/// Values for a release that keeps to the world's namespace, and so can share a cluster.
fn namespaced(world: &World) -> Value {
    json!({"crds": {"install": false}, "watchNamespaces": [world.namespace]})
}
