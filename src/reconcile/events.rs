//! Kubernetes events.
//!
//! kube's `Recorder` isn't used: it keeps the first text of a repeated reason, and holds every
//! event in memory for minutes. The loop publishes only on change, so nothing needs aggregating.

use k8s_openapi::{
    api::{core::v1::ObjectReference, events::v1::Event},
    apimachinery::pkg::apis::meta::v1::MicroTime,
    jiff::Timestamp,
};
use kube::{
    Api, Client,
    api::{ObjectMeta, PostParams},
};

use super::conditions::shorten;
use crate::api::keys;

pub(super) struct PendingEvent {
    warning: bool,
    reason: String,
    message: String,
}

impl PendingEvent {
    pub fn normal(reason: impl ToString, message: impl Into<String>) -> Self {
        Self {
            warning: false,
            reason: reason.to_string(),
            message: message.into(),
        }
    }

    pub fn warning(reason: impl ToString, message: impl Into<String>) -> Self {
        Self {
            warning: true,
            ..Self::normal(reason, message)
        }
    }
}

pub(super) async fn publish(client: &Client, regarding: ObjectReference, all: Vec<PendingEvent>) {
    for pending in all {
        publish_one(client, regarding.clone(), pending).await;
    }
}

/// Logs the event too, so it survives when it can't be created, as in a deleted namespace.
async fn publish_one(client: &Client, regarding: ObjectReference, pending: PendingEvent) {
    let (reason, message) = (pending.reason, pending.message);
    match pending.warning {
        true => tracing::warn!(reason, "{message}"),
        false => tracing::info!(reason, "{message}"),
    }

    let namespace = regarding.namespace.as_deref().unwrap_or("default");
    let events = Api::<Event>::namespaced(client.clone(), namespace);
    let event = Event {
        metadata: ObjectMeta {
            generate_name: regarding.name.as_ref().map(|name| format!("{name}-")),
            ..ObjectMeta::default()
        },
        type_: Some(if pending.warning { "Warning" } else { "Normal" }.into()),
        action: Some("Reconcile".into()),
        reason: Some(reason),
        note: Some(shorten(&message).into()),
        regarding: Some(regarding),
        event_time: Some(MicroTime(Timestamp::now())),
        reporting_controller: Some(keys::FIELD_MANAGER.into()),
        reporting_instance: Some(keys::FIELD_MANAGER.into()),
        ..Event::default()
    };
    if let Err(error) = events.create(&PostParams::default(), &event).await {
        tracing::debug!(%error, "could not publish an event");
    }
}
