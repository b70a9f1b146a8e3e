//! Telling whether a server is what its spec asks for, and making it anew if not.

use kube::ResourceExt;

use super::{creation, first_interface, records::build_of, take_over};
use crate::{
    api::{Built, Difference, LeafKind, Reason, Server, ServerStatus, UpdatePolicy, keys},
    leaf::{
        catalogue::Claim,
        change::Action,
        identity::ALIAS,
        owner,
        reader::Reader,
        subject::{BUILD_KEY, Subject},
    },
    reconcile::{Blocked, Step},
    stackit::{Resource, wire},
};

/// Whether the server was made from other create-only fields than the spec has now.
pub(super) fn is_outdated(reader: &Reader<Server>, server: &wire::Server) -> bool {
    let build = build_of(reader);
    let is_same_text = reader.build_label(server).is_some_and(|label| {
        *label == build
            || reader.object.annotations().get(keys::ALIAS) == Some(label)
            || server.labels.get(ALIAS) == Some(&build)
    });
    let is_unknown = reader.build_label(server).is_none() && reader.built().is_none();
    !(is_same_text
        || is_unknown
        || reader.is_recorded(server) && asks_for_recorded(&reader.differences()))
}

/// Whether only a new server can be what the spec says.
pub(super) async fn is_due(reader: &Reader<'_, Server>, server: &wire::Server) -> Step<bool> {
    Ok(is_outdated(reader, server) || first_interface::misfit(reader, server).await?.is_some())
}

fn asks_for_recorded(differences: &Option<Vec<Difference>>) -> bool {
    differences.as_ref().is_some_and(|all| all.is_empty())
}

/// The `status.built` of a healthy server that matches the spec. Storing it ends a replacement.
pub(super) async fn confirmed(reader: &Reader<'_, Server>, server: &wire::Server) -> Step<Built> {
    let recorded = reader.built().filter(|_| reader.is_recorded(server));
    let mut built = recorded.map_or_else(|| reader.built_from_spec(), Built::clone);
    let mut builds = Vec::from_iter(reader.build_label(server).cloned());
    builds.push(build_of(reader));
    builds.dedup();
    built.set(BUILD_KEY, &builds);
    first_interface::confirm(reader, server, &mut built).await?;
    let reported = take_over::reported_with_disk(reader, server, Some(&built)).await?;
    built.learn(Server::INFO.fields.create_only, reported);
    Ok(built)
}

/// Whether the machine asks for a new server because the last Server object was deleted.
pub(super) fn is_asked_for(reader: &Reader<Server>, server: &wire::Server) -> bool {
    let entry = owner::cached_entry(reader.pass);
    entry.is_some_and(|entry| entry.replace.as_ref() == Some(&server.id))
}

pub struct Observed {
    pub is_asked_for: bool,
    pub differences: Option<Vec<Difference>>,
    /// Whether the machine agrees, and everything that the new server needs is there.
    pub checks: Step,
    /// Read again after the checks, which take time.
    pub is_outdated: bool,
}

pub(super) async fn observe(
    reader: &Reader<'_, Server>,
    status: &ServerStatus,
    old: &wire::Server,
    claim: &mut Option<Claim>,
) -> Step<Observed> {
    let (is_asked_for, mut differences) = (is_asked_for(reader, old), reader.differences());
    if let Some(differences) = &mut differences {
        let misfit = first_interface::misfit(reader, old).await?;
        differences.extend(first_interface::edit(reader, old, misfit));
    }
    let checks = async {
        check_allowed(reader, old, is_asked_for, &differences)?;
        if old.state() != Some("DELETING") {
            // The first check subscribes to the machine, so this object wakes if it withdraws.
            owner::check_may_replace(reader.pass).await?;
            creation::check_successor(reader, status, old, claim).await?;
            owner::check_may_replace(reader.pass).await?;
        }
        Ok(())
    };
    let checks = checks.await;
    Ok(Observed {
        is_asked_for,
        differences,
        checks,
        is_outdated: is_due(reader, old).await?,
    })
}

pub(super) fn plan(subject: &Subject<Server>, old: &wire::Server, seen: Observed) -> Step<Action> {
    check_allowed(subject, old, seen.is_asked_for, &seen.differences)?;
    seen.checks?;
    match (seen.is_asked_for, seen.is_outdated) {
        (true, _) => Ok(Action::Remake("its Server object was deleted".into())),
        (_, true) => Ok(Action::Remake("a create-only field was edited".into())),
        // A ref has turned out to lead to what the server has.
        _ => Err(Blocked::outdated()),
    }
}

fn check_allowed(
    subject: &Subject<Server>,
    old: &wire::Server,
    is_asked_for: bool,
    differences: &Option<Vec<Difference>>,
) -> Step {
    // Reverting an unfinished replacement takes another one, which needs no second permission.
    let is_undo = asks_for_recorded(differences) && subject.attempt().is_some_and(|it| !it.found);
    if subject.object.spec.update_policy == UpdatePolicy::Replace || is_undo || is_asked_for {
        return Ok(());
    }
    let what = match differences {
        Some(differences) if subject.is_recorded(old) => Difference::list(differences),
        _ => "image, boot volume, network, first interface, key, user data or placement".into(),
    };
    let message = format!(
        "server {} was made with another {what} than the spec has now: undo that edit, or set \
         updatePolicy to Replace",
        old.id
    );
    Err(Blocked::stalled(Reason::ReplacementRequired, message))
}
