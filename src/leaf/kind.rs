//! What a kind adds to the lifecycle.

use std::collections::BTreeMap;

use super::{identity::HOLDER, lifecycle::Job};
use crate::{
    api::{Difference, LeafKind, Reason, Reported},
    reconcile::{Blocked, Ready, Step},
    stackit::{self, LabelPatch, Labels, Reply, Request, Resource},
};

/// Of a name in STACKIT, unless the kind says otherwise.
pub(super) const LONGEST_NAME: usize = 127;

/// Methods that take a [`Job`] may read through it, but never write to the cloud: they return what
/// to write, and the lifecycle decides whether and when to send it.
pub(super) trait Leaf: LeafKind {
    type Cloud: Resource + Default;
    /// Kept between passes, and lost on a restart or a pause.
    type Memory: Default + Send + Sync + 'static;

    /// Whether a resource that vanished is made again.
    const REPLACEABLE: bool = true;

    /// Whether the object only names a resource that it neither manages nor observes.
    fn is_lookup(&self) -> bool {
        false
    }

    /// Answers in place of the lifecycle for such an object.
    fn stand_in(_job: &mut Job<Self>) -> impl Future<Output = Option<Step<Ready>>> + Send {
        async { None }
    }

    /// The request that makes the resource, once everything that it needs is there.
    fn creation(job: &mut Job<Self>) -> impl Future<Output = Step<Request>> + Send;

    /// Discards observations of other resources that the request changes. It is called once the
    /// request was sent, whatever came of it.
    fn invalidate_used(_job: &Job<Self>) {}

    /// Reads the reply to that request.
    fn created(_job: &mut Job<Self>, reply: &Reply) -> stackit::Result<Self::Cloud> {
        reply.resource()
    }

    /// Copies the kind's own fields into the status. Given the default, it clears them.
    fn mirror(&mut self, cloud: &Self::Cloud);

    /// The next step toward the spec, if one is needed. It must include [`Job::label_patch`],
    /// and be blocked
    /// while the resource can take no action.
    fn next(
        job: &mut Job<Self>,
        cloud: &Self::Cloud,
    ) -> impl Future<Output = Step<Option<Action>>> + Send;

    /// What the resource's state means, whatever the spec says.
    fn health(cloud: &Self::Cloud) -> Step<Ready>;

    /// What STACKIT reports of the create-only fields.
    fn reported(
        job: &Job<Self>,
        cloud: &Self::Cloud,
    ) -> impl Future<Output = Step<Reported>> + Send;

    /// What else must be as the spec says before a resource is taken over.
    fn mismatches(
        _job: &Job<Self>,
        _cloud: &Self::Cloud,
    ) -> impl Future<Output = Step<Vec<Difference>>> + Send {
        async { Ok(Vec::new()) }
    }

    /// The ID of a resource to import, where the spec names it in another way than by `importId`.
    fn implied_import(_job: &Job<Self>) -> impl Future<Output = Step<Option<String>>> + Send {
        async { Ok(None) }
    }

    /// The cluster that may write to the resource.
    fn holder(
        _job: &Job<Self>,
        cloud: &Self::Cloud,
    ) -> impl Future<Output = Step<Option<String>>> + Send {
        async { Ok(cloud.labels().get(HOLDER).cloned()) }
    }

    /// Whether a second resource with the same labels can be deleted without asking.
    fn holds_no_data(_cloud: &Self::Cloud) -> bool {
        true
    }

    /// Whether an object that refers to this one still needs the resource.
    fn is_needed_by(_cloud: &Self::Cloud, _user: &User) -> bool {
        true
    }

    /// What must be done before the resource can be deleted safely.
    fn before_delete(
        _job: &mut Job<Self>,
        _cloud: &Self::Cloud,
    ) -> impl Future<Output = Step<Option<Change>>> + Send {
        async { Ok(None) }
    }
}

/// A Server or Volume that refers to an object being deleted.
pub(super) struct User {
    pub cloud_id: Option<String>,
    pub is_being_created: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Action {
    Change(Change),
    /// Delete the resource, for this reason, so that it is made again.
    Remake(String),
}

/// One write to an existing resource.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Change {
    pub request: Request,
    /// In the imperative, such as `resize to g2i.4`.
    pub summary: String,
}

impl Change {
    pub fn new(request: Request, summary: impl Into<String>) -> Self {
        let summary = summary.into();
        Self { request, summary }
    }

    /// A PATCH of the fields that `patch` sets, if it sets any.
    pub fn patch<R: Resource>(cloud: &R, patch: &impl serde::Serialize) -> Option<Self> {
        let body = serde_json::to_value(patch).ok()?;
        let fields: Vec<_> = body.as_object()?.keys().map(String::as_str).collect();
        let summary = format!("update {}", fields.join(", "));
        (!fields.is_empty()).then(|| Self::new(Request::update::<R>(cloud.id(), patch), summary))
    }
}

/// What the user set, if the cloud has something else.
pub(super) fn changed<T: Clone + PartialEq>(wanted: &Option<T>, actual: Option<&T>) -> Option<T> {
    wanted.clone().filter(|wanted| Some(wanted) != actual)
}

/// The merge patch that sets `wanted`, removes what we set earlier, and leaves others' keys alone.
///
/// `managed` becomes the keys that are ours, or will be once the patch is sent.
pub(super) fn map_patch(
    wanted: &BTreeMap<String, String>,
    actual: &BTreeMap<String, String>,
    managed: &mut Vec<String>,
) -> LabelPatch {
    managed.retain(|key| !wanted.contains_key(key) && actual.contains_key(key));
    let mut patch: LabelPatch = managed.iter().map(|key| (key.clone(), None)).collect();
    patch.extend(additions(wanted, actual));
    managed.extend(wanted.keys().cloned());
    managed.sort();
    patch
}

pub(super) fn additions(wanted: &Labels, actual: &Labels) -> LabelPatch {
    let differing = wanted.iter().filter(|(k, v)| actual.get(*k) != Some(v));
    differing
        .map(|(key, value)| (key.clone(), Some(value.clone())))
        .collect()
}

/// Such as `server is ACTIVE`.
pub(super) fn describe<R: Resource>(cloud: &R) -> String {
    format!("{} is {}", R::NOUN, cloud.state().unwrap_or("available"))
}

/// For a state that will pass by itself. One that we don't know is taken to be such.
pub(super) fn in_transition<R: Resource>(cloud: &R) -> Blocked {
    let reason = match cloud.state() {
        Some("CREATING" | "DOWNLOADING") => Reason::Creating,
        _ => Reason::Transitioning,
    };
    Blocked::waiting(reason, describe(cloud))
}

/// For a state that only a person can get the resource out of.
pub(super) fn in_error<R: Resource>(cloud: &R) -> Blocked {
    let (state, id) = (describe(cloud), cloud.id());
    let message = format!("{state}: repair or delete {id} in STACKIT");
    Blocked::stalled(Reason::Error, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map(entries: &[(&str, &str)]) -> Labels {
        let owned = entries.iter().map(|(k, v)| (k.to_string(), v.to_string()));
        owned.collect()
    }

    #[test]
    fn only_keys_that_we_set_are_removed() {
        let wanted = map(&[("kept", "1"), ("new", "2")]);
        let actual = map(&[("kept", "1"), ("dropped", "3"), ("foreign", "4")]);
        let mut managed = vec!["dropped".into(), "kept".into()];

        let patch = map_patch(&wanted, &actual, &mut managed);
        let expected = [("dropped".into(), None), ("new".into(), Some("2".into()))];
        assert_eq!(patch, LabelPatch::from(expected));
        assert_eq!(managed, ["dropped", "kept", "new"]);

        assert!(map_patch(&wanted, &wanted, &mut managed).is_empty());
        assert_eq!(managed, ["kept", "new"]);
    }
}
