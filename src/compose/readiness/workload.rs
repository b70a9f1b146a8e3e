//! Readiness of Kubernetes' workloads, which have no Ready condition. It follows kstatus, except
//! that a Job is ready when it has completed and not when it has started.

use serde_json::Value as Json;

use super::health::{Health, State, condition, raised};
use crate::api::Reason;
use crate::compose::kind::ChildKind;

/// The counts in a Deployment's status that must reach `spec.replicas`.
const DEPLOYMENT_COUNTS: [&str; 4] = [
    "replicas",
    "updatedReplicas",
    "readyReplicas",
    "availableReplicas",
];
const REPLICA_SET_COUNTS: [&str; 3] = ["replicas", "readyReplicas", "availableReplicas"];

/// `None` for a kind that isn't a workload.
pub fn health(kind: &ChildKind, body: &Json) -> Option<Health> {
    let status = &body["status"];
    let replicas = body["spec"]["replicas"].as_i64().unwrap_or(1);
    let health = match (kind.group.as_str(), kind.kind.as_str()) {
        ("apps", "Deployment") => condition(body, "Progressing")
            .filter(|progress| progress["reason"] == "ProgressDeadlineExceeded")
            .map(|late| Health::from_condition(State::Stalled, late))
            .or_else(|| replica_failure(body))
            .unwrap_or_else(|| counted(status, replicas, &DEPLOYMENT_COUNTS)),
        ("apps", "ReplicaSet") => {
            replica_failure(body).unwrap_or_else(|| counted(status, replicas, &REPLICA_SET_COUNTS))
        }
        ("apps", "StatefulSet") => stateful_set(body, replicas),
        ("apps", "DaemonSet") => counted(
            status,
            status["desiredNumberScheduled"].as_i64().unwrap_or(0),
            &["updatedNumberScheduled", "numberReady", "numberAvailable"],
        ),
        ("batch", "Job") => match (raised(body, "Failed"), raised(body, "Complete")) {
            (Some(failed), _) => Health::from_condition(State::Stalled, failed),
            (None, complete) => done_if(complete.is_some(), "the job has not completed"),
        },
        ("", "Pod") => pod(body),
        ("", "PersistentVolumeClaim") => {
            done_if(status["phase"] == "Bound", "the claim is not bound")
        }
        _ => return None,
    };
    Some(health)
}

fn replica_failure(body: &Json) -> Option<Health> {
    raised(body, "ReplicaFailure").map(|failure| Health::from_condition(State::Waiting, failure))
}

fn stateful_set(body: &Json, replicas: i64) -> Health {
    let (status, strategy) = (&body["status"], &body["spec"]["updateStrategy"]);
    let kept = strategy["rollingUpdate"]["partition"].as_i64().unwrap_or(0);
    let updated = status["updatedReplicas"].as_i64().unwrap_or(0);
    if strategy["type"] != "OnDelete" && updated < replicas - kept {
        let message = format!("updatedReplicas is {updated}, not {}", replicas - kept);
        return Health::waiting(Reason::Transitioning, message);
    }
    counted(status, replicas, &["replicas", "readyReplicas"])
}

fn pod(body: &Json) -> Health {
    let status = &body["status"];
    let containers = status["containerStatuses"].as_array().into_iter().flatten();
    let mut waits = containers.map(|container| &container["state"]["waiting"]);
    if let Some(crashing) = waits.find(|wait| wait["reason"] == "CrashLoopBackOff") {
        return Health::from_condition(State::Stalled, crashing);
    }
    if status["phase"] == "Failed" {
        let message = status["message"].as_str().unwrap_or("the pod has failed");
        return Health::new(State::Stalled, Reason::Error, message);
    }
    let is_ready = status["phase"] == "Succeeded" || raised(body, "Ready").is_some();
    done_if(is_ready, "the pod is not ready")
}

/// Ready when each of these counts is as wanted.
fn counted(status: &Json, wanted: i64, counts: &[&str]) -> Health {
    for count in counts {
        let actual = status[count].as_i64().unwrap_or(0);
        if actual != wanted {
            return done_if(false, &format!("{count} is {actual}, not {wanted}"));
        }
    }
    let is_seen = status["observedGeneration"].is_i64();
    done_if(is_seen, "its controller has not seen it yet")
}

fn done_if(done: bool, otherwise: &str) -> Health {
    match done {
        true => Health::new(State::Ready, Reason::Available, "available"),
        false => Health::waiting(Reason::Transitioning, otherwise),
    }
}
