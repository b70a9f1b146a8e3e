//! Readiness of Kubernetes' workloads, which have no Ready condition. It follows kstatus, except
//! that a Job is ready when it has completed and not when it has started.

use serde_json::Value as Json;

use super::health::{Health, State, condition, raised};
use crate::api::Reason;
use crate::compose::kind::ChildKind;

/// `None` for a kind that isn't a workload.
pub fn health(kind: &ChildKind, body: &Json) -> Option<Health> {
    let status = &body["status"];
    let replicas = body["spec"]["replicas"].as_i64().unwrap_or(1);
    let health = match (kind.group.as_str(), kind.kind.as_str()) {
        ("apps", "Deployment") => condition(body, "Progressing")
            .filter(|progress| progress["reason"] == "ProgressDeadlineExceeded")
            .map(|late| Health::from_condition(State::Stalled, late))
            .or_else(|| replica_failure(body))
            .unwrap_or_else(|| {
                counted(
                    status,
                    replicas,
                    &[
                        "replicas",
                        "updatedReplicas",
                        "readyReplicas",
                        "availableReplicas",
                    ],
                )
            }),
        ("apps", "ReplicaSet") => replica_failure(body).unwrap_or_else(|| {
            counted(
                status,
                replicas,
                &["replicas", "readyReplicas", "availableReplicas"],
            )
        }),
        ("apps", "StatefulSet") => stateful_set(body, replicas),
        ("apps", "DaemonSet") => counted(
            status,
            status["desiredNumberScheduled"].as_i64().unwrap_or(0),
            &["updatedNumberScheduled", "numberReady", "numberAvailable"],
        ),
        ("batch", "Job") => match raised(body, "Failed") {
            Some(failed) => Health::from_condition(State::Stalled, failed),
            None => done_if(
                raised(body, "Complete").is_some(),
                "the job has not completed",
            ),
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
        return done_if(
            false,
            &format!("updatedReplicas is {updated}, not {}", replicas - kept),
        );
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
    done_if(
        status["phase"] == "Succeeded" || raised(body, "Ready").is_some(),
        "the pod is not ready",
    )
}

/// Ready when each of these counts is as wanted.
fn counted(status: &Json, wanted: i64, counts: &[&str]) -> Health {
    let mut counts = counts
        .iter()
        .map(|count| (count, status[count].as_i64().unwrap_or(0)));
    match counts.find(|(_, actual)| *actual != wanted) {
        Some((count, actual)) => done_if(false, &format!("{count} is {actual}, not {wanted}")),
        None => done_if(
            status["observedGeneration"].is_i64(),
            "its controller has not seen it yet",
        ),
    }
}

fn done_if(done: bool, otherwise: &str) -> Health {
    match done {
        true => Health::new(State::Ready, Reason::Available, "available"),
        false => Health::waiting(Reason::Transitioning, otherwise),
    }
}
