//! `/_sim`: faults and counts over HTTP, for those who run the simulator as a program.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    Json, Router,
    extract::State,
    http::StatusCode,
    routing::{get, post},
};
use serde_json::Value;

use super::{Collection, Fault, Shared};

type Sim = State<Arc<Shared>>;

pub fn router() -> Router<Arc<Shared>> {
    Router::new()
        .route("/faults", post(inject).delete(clear_faults))
        .route("/counts", get(counts))
        .route("/resources", get(resources))
        .route("/violations", get(violations))
}

async fn inject(sim: Sim, Json(fault): Json<Fault>) -> Result<StatusCode, (StatusCode, String)> {
    match sim.world().faults.add(fault) {
        Ok(_) => Ok(StatusCode::NO_CONTENT),
        Err(message) => Err((StatusCode::UNPROCESSABLE_ENTITY, message)),
    }
}

async fn clear_faults(sim: Sim) -> StatusCode {
    sim.world().faults.clear();
    StatusCode::NO_CONTENT
}

async fn counts(sim: Sim) -> Json<BTreeMap<&'static str, usize>> {
    Json(sim.world().counts())
}

async fn resources(sim: Sim) -> Json<BTreeMap<Collection, Vec<Value>>> {
    let world = sim.world();
    let mut all = BTreeMap::from(Collection::ALL.map(|it| (it, world.list(it))));
    all.extend([Collection::Snapshot, Collection::Backup].map(|it| (it, world.list(it))));
    // This path asks for no token.
    for resource in all.values_mut().flatten().filter_map(Value::as_object_mut) {
        resource.remove("userData");
    }
    Json(all)
}

async fn violations(State(sim): Sim) -> Result<Json<Vec<String>>, StatusCode> {
    let found = tokio::task::spawn_blocking(move || sim.violations()).await;
    found.map(Json).or(Err(StatusCode::INTERNAL_SERVER_ERROR))
}
