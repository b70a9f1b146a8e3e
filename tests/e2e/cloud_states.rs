//! The states that STACKIT's resources get into, and what the operator makes of each.

mod background;
mod failed;
mod refused;
mod reserved;

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::sim::{Quirk, Quota};

const RETRY: &str = "compute.sostackit.dev/retry";
const GIVE_UP: &str = "compute.sostackit.dev/give-up";

fn with_data(size: i64) -> Value {
    json!({"volumes": [{"name": "data", "size": size}]})
}

fn volume(name: &str, spec: Value) -> Value {
    object(
        "Volume",
        name,
        merged(json!({"availabilityZone": "eu01-1"}), spec),
    )
}

fn disk(size: i64) -> Value {
    volume("disk", json!({"size": size}))
}

async fn in_state(world: &World, kind: &str, name: &str, state: &str) -> Value {
    let is_so = |it: &Value| it["status"]["state"] == state;
    world.wait(kind, name, &format!("is {state}"), is_so).await
}

/// Sets `retry`, and waits until a leaf has acted on it.
async fn retry(world: &World, kind: &str, name: &str) {
    world.annotate(kind, name, RETRY, "now").await;
    let has_acted = |it: &Value| it["status"]["lastRetry"] == "now";
    world.wait(kind, name, "has tried again", has_acted).await;
}
