//! The writes that a kind can ask for.

use super::blocked::describe;
use crate::{
    api::{self, Reason},
    reconcile::{Blocked, Step},
    stackit::{LabelPatch, Labels, Request, Resource},
};

#[derive(Debug, PartialEq)]
pub(super) enum Action {
    Change(Change),
    /// Delete the resource, for this reason, so that it is made again.
    Remake(String),
    /// The resource has failed, and may never have worked. If so, it is made again.
    Recover(Recovery),
}

#[derive(Debug, PartialEq)]
pub(super) struct Recovery {
    /// What STACKIT says, without a remedy.
    pub cause: Blocked,
    /// The resource itself shows that it never worked. If not, we must have watched it fail.
    pub is_proven: bool,
    pub tries: Tries,
}

/// How often a resource that never worked is made again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tries {
    AFew,
    /// For a shortage, which ends by itself.
    Unlimited,
    /// Only when a person gives up on it.
    OnRequest,
}

impl Action {
    /// For a failed resource whose state is all that STACKIT tells.
    pub fn recover(cloud: &impl Resource) -> Self {
        Self::Recover(Recovery {
            cause: Blocked::stalled(Reason::Error, describe(cloud)),
            is_proven: false,
            tries: Tries::AFew,
        })
    }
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
        (!fields.is_empty()).then(|| Self::new(Request::update(cloud, patch), summary))
    }
}

/// The merge patch that sets `wanted`, removes what we set earlier, and leaves others' keys alone.
///
/// `managed` becomes the keys that are ours, or will be once the patch is sent.
pub(super) fn map_patch(wanted: &Labels, actual: &Labels, managed: &mut Vec<String>) -> LabelPatch {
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

/// Requests that failed: the digest of each, and the reason.
#[derive(Clone, Default)]
pub(super) struct Refusals {
    /// These must not be sent again for now.
    pub standing: Vec<(String, Blocked)>,
    /// This one may be, though nothing says that its cause is gone.
    pub lapsed: Option<(String, Blocked)>,
}

impl Refusals {
    pub fn check(&self, request: &Request) -> Step {
        check_not_among(&self.standing, request)
    }

    /// For a request that a deallocated server must be started for. A guest that is meant to be off
    /// must not boot every few minutes, only for the same refusal.
    pub fn check_before_start(&self, request: &Request) -> Step {
        self.check(request)?;
        let remedy = "set the retry annotation to have the deallocated server started for that";
        check_not_among(self.lapsed.as_slice(), request).map_err(|why| why.with_remedy(remedy))
    }
}

fn check_not_among(refused: &[(String, Blocked)], request: &Request) -> Step {
    let digest = api::digest(request);
    let found = refused.iter().find(|(other, _)| *other == digest);
    found.map_or(Ok(()), |(_, why)| Err(why.clone()))
}

/// Adds to a sorted list in a status.
pub(super) fn add_sorted<'a>(list: &mut Vec<String>, more: impl IntoIterator<Item = &'a String>) {
    list.extend(more.into_iter().cloned());
    list.sort();
    list.dedup();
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
