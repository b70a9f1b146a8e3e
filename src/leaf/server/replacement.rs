//! Telling whether a server is what its spec asks for, and making it anew if not.

use kube::ResourceExt;

use super::creation;
use crate::{
    api::{self, Difference, LeafKind, Reason, Server, UpdatePolicy, keys},
    leaf::{
        identity::ALIAS,
        kind::Action,
        lifecycle::{BUILD_KEY, Job, safety},
    },
    reconcile::{Blocked, Step},
    stackit::{Resource, wire},
};

pub(super) fn build_of(job: &Job<Server>) -> String {
    api::server_build(&job.object().spec_json())
}

/// Whether the server was made from other create-only fields than the spec has now.
pub(super) fn is_outdated(job: &Job<Server>, server: &wire::Server) -> bool {
    let build = build_of(job);
    let is_same_text = job.build_label(server).is_some_and(|label| {
        *label == build
            || job.object().annotations().get(keys::ALIAS) == Some(label)
            || server.labels.get(ALIAS) == Some(&build)
    });
    let is_unknown = job.build_label(server).is_none() && job.built().is_none();
    !(is_same_text || is_unknown || job.is_recorded(server) && asks_for_recorded(job))
}

fn asks_for_recorded(job: &Job<Server>) -> bool {
    job.differences().is_some_and(|all| all.is_empty())
}

/// Notes that a healthy server is what the spec says. This is what ends a replacement.
pub(super) async fn confirm(job: &mut Job<'_, Server>, server: &wire::Server) -> Step {
    if !job.is_recorded(server) {
        job.record_built();
    }
    let mut builds = Vec::from_iter(job.build_label(server).cloned());
    builds.push(build_of(job));
    builds.dedup();
    if let Some(built) = &mut job.pass.object.record_mut().built {
        built.set(BUILD_KEY, &builds);
    }
    job.update_built(server).await
}

/// Whether the machine asks for a new server because the last Server object was deleted.
pub(super) fn is_asked_for(job: &Job<Server>, server: &wire::Server) -> bool {
    let word = safety::last_word(job.pass);
    word.is_some_and(|word| word.replace.as_ref() == Some(&server.id))
}

/// The old server goes only when everything that the new one needs is there.
pub(super) async fn replace(job: &mut Job<'_, Server>, old: &wire::Server) -> Step<Action> {
    let is_asked_for = is_asked_for(job, old);
    // Undoing a replacement that never finished takes another, which the first one's policy covers.
    let is_undo = asks_for_recorded(job) && job.attempt().is_some_and(|it| !it.found);
    if job.object().spec.update_policy != UpdatePolicy::Replace && !is_undo && !is_asked_for {
        let differences = job.differences().filter(|_| job.is_recorded(old));
        let what = differences.map_or(
            "image, boot volume, network, key, user data or placement".into(),
            |differences| Difference::list(&differences),
        );
        let message = format!(
            "server {} was made with another {what} than the spec has now: undo that edit, or set \
             updatePolicy to Replace",
            old.id
        );
        return Err(Blocked::stalled(Reason::ReplacementRequired, message));
    }
    if old.state() != Some("DELETING") {
        // First for its subscription, so that a word which is taken back wakes this object.
        safety::check_may_replace(job.pass).await?;
        creation::check_successor(job, old).await?;
        safety::check_may_replace(job.pass).await?;
    }
    match is_asked_for {
        true => Ok(Action::Remake("its Server object was deleted".into())),
        false if is_outdated(job, old) => {
            Ok(Action::Remake("a create-only field was edited".into()))
        }
        // A ref has turned out to lead to what the server has.
        false => Err(Blocked::outdated()),
    }
}
