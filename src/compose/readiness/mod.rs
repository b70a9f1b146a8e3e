//! Whether a child is ready, and why not.

mod health;
mod workload;

use serde_json::Value as Json;

pub use self::health::{Health, State};
use self::health::{condition, raised};
use super::child::{Child, ChildId};
use super::inventory::{Inventory, Live};
use crate::api::{Reason, keys};

pub(super) fn unready_dependency<'a>(
    child: &'a Child,
    inventory: &Inventory,
) -> Option<&'a ChildId> {
    child.depends_on.iter().find(|id| !is_ready(id, inventory))
}

pub fn is_ready(id: &ChildId, inventory: &Inventory) -> bool {
    let live = inventory.live(id);
    live.is_some_and(|live| health(id, live).state == State::Ready)
}

pub fn health(id: &ChildId, live: &Live) -> Health {
    let health = reported(id, live);
    let retry = live.annotation(keys::RETRY);
    match health.state {
        State::Stalled if retry.is_some() && retry != live.body["status"]["lastRetry"].as_str() => {
            Health::waiting(Reason::Transitioning, "trying again")
        }
        State::Ready if live.is_deleted() => deleting(),
        _ => health,
    }
}

fn deleting() -> Health {
    Health::waiting(Reason::Deleting, "being deleted")
}

fn reported(id: &ChildId, live: &Live) -> Health {
    let (body, generation) = (&live.body, live.stored.metadata.generation);
    let is_behind = |report: &Json| {
        let seen = report["observedGeneration"].as_i64();
        seen.is_some() && seen < generation
    };
    let ready = condition(body, "Ready");
    let silent = id.kind.is_leaf() && ready.is_none();
    if silent || is_behind(&body["status"]) || ready.is_some_and(is_behind) {
        let message = "its latest spec is not in effect yet";
        return match live.is_deleted() {
            true => deleting(),
            false => Health::waiting(Reason::Transitioning, message),
        };
    }
    let raised = |type_| raised(body, type_).filter(|condition| !is_behind(condition));
    // Beside `Paused`, our other conditions say how things stood before the pause.
    let paused = raised("Paused").filter(|_| id.kind.group == keys::GROUP && !live.is_deleted());
    match (paused, body["spec"]["paused"] == true, raised("Stalled")) {
        // It follows its owner's pause, and has yet to look again when that ends.
        (Some(paused), false, _) => return Health::from_condition(State::Waiting, paused),
        (Some(paused), true, None) if raised("Ready").is_some() => {
            return Health::from_condition(State::Ready, paused);
        }
        _ => {}
    }
    if let Some(stalled) = raised("Stalled") {
        return Health::from_condition(State::Stalled, stalled);
    }
    if let Some(health) = workload::health(&id.kind, body) {
        return health;
    }
    match raised("Reconciling").or(ready) {
        Some(ready) if ready["type"] == "Ready" && ready["status"] == "True" => {
            Health::from_condition(State::Ready, ready)
        }
        Some(other) => Health::from_condition(State::Waiting, other),
        None => Health::new(State::Ready, Reason::Applied, "applied"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{State::*, *};
    use crate::{compose::ChildKind, reconcile::Stored};

    fn state(kind: &str, spec: Json, status: Json) -> State {
        let kind = kind.parse().unwrap_or_else(|_| ChildKind::leaf("Server"));
        let object = json!({"metadata": {"generation": 2}, "spec": spec, "status": status});
        let live = Live::new(serde_json::from_value::<Stored>(object).unwrap().into());
        health(&ChildId::new(&kind, "a"), &live).state
    }

    fn with(type_: &str, status: &str, generation: i64) -> Json {
        json!({"conditions": [{"type": type_, "status": status, "observedGeneration": generation}]})
    }

    #[test]
    fn a_leaf_counts_only_with_a_report_on_its_latest_spec() {
        let leaf = |status| state("", json!({}), status);
        assert_eq!(leaf(with("Ready", "True", 2)), Ready);
        assert_eq!(leaf(with("Ready", "True", 1)), Waiting);
        assert_eq!(leaf(with("Ready", "Unknown", 2)), Waiting);
        assert_eq!(leaf(Json::Null), Waiting);
    }

    #[test]
    fn a_leaf_that_its_owner_paused_counts_only_once_it_has_looked_again() {
        for (summary, own_pause) in [("Ready", Ready), ("Stalled", Stalled)] {
            let raised =
                ["Ready", "Paused", summary].map(|it| json!({"type": it, "status": "True"}));
            let status = json!({"conditions": raised});
            assert_eq!(state("", json!({}), status.clone()), Waiting);
            assert_eq!(state("", json!({"paused": true}), status), own_pause);
        }
    }

    #[test]
    fn other_kinds_follow_the_standard_conditions_if_they_have_any() {
        let other = |status| state("Widget.example.com/v1", json!({}), status);
        assert_eq!(other(Json::Null), Ready);
        assert_eq!(other(with("Stalled", "True", 2)), Stalled);
        assert_eq!(other(with("Reconciling", "True", 2)), Waiting);
        assert_eq!(other(with("Ready", "False", 2)), Waiting);
    }

    #[test]
    fn workloads_are_ready_when_their_rollout_is_done() {
        let deployment = |status| state("Deployment.apps/v1", json!({"replicas": 2}), status);
        let counts = |all| {
            json!({"observedGeneration": 2, "replicas": all, "updatedReplicas": 2,
                   "readyReplicas": 2, "availableReplicas": 2})
        };
        assert_eq!(deployment(json!({})), Waiting);
        assert_eq!(deployment(counts(3)), Waiting);
        assert_eq!(deployment(counts(2)), Ready);
        let late = json!({"observedGeneration": 2, "conditions": [
            {"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]});
        assert_eq!(deployment(late), Stalled);

        let job = |status| state("Job.batch/v1", json!({}), status);
        assert_eq!(job(json!({})), Waiting);
        assert_eq!(job(with("Failed", "True", 2)), Stalled);
        assert_eq!(job(with("Complete", "True", 2)), Ready);
        assert_eq!(state("DaemonSet.apps/v1", json!({}), json!({})), Waiting);
    }
}
