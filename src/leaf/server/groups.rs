//! A server's security groups.
//!
//! A server without groups in its spec has the project's `default` group, and one with groups has
//! those instead. Any other group that somebody else attached is left alone.

use tokio::time::Instant;

use crate::{
    api::{Difference, Kind, Reason, SecurityGroup, Server},
    leaf::{kind::Change, lifecycle::Job},
    reconcile::{Blocked, Step},
    stackit::{Request, Resource, wire},
};

const DEFAULT_GROUP: &str = "default";

pub(super) async fn for_new_server(job: &Job<'_, Server>) -> Step<Vec<String>> {
    let ids = wanted(job).await?;
    check_attachable(job, &ids).await?;
    Ok(ids)
}

/// Adds the groups that the last server had from others, as far as they still exist.
pub(super) async fn add_inherited(
    job: &Job<'_, Server>,
    ids: &mut Vec<String>,
    inherited: Vec<String>,
) -> Step {
    let (has_own, mut others, mut had_default) = (!ids.is_empty(), Vec::new(), false);
    for id in inherited.into_iter().filter(|id| !ids.contains(id)) {
        match job.get::<wire::SecurityGroup>(&id).await? {
            Some(group) if group.name == DEFAULT_GROUP => had_default = true,
            Some(_) => others.push(id),
            None => {}
        }
    }
    let had_own = job
        .object()
        .status()
        .is_some_and(|it| !it.attached_security_groups.is_empty());
    // STACKIT adds the default group only to a server that names none.
    if !has_own && !others.is_empty() && (had_default || had_own) {
        others.push(id_of(job, DEFAULT_GROUP).await?);
    }
    ids.extend(others);
    Ok(())
}

/// How the server's groups differ from those that the spec lists, if we would change them.
pub(super) async fn mismatch(
    job: &Job<'_, Server>,
    server: &wire::Server,
) -> Step<Option<Difference>> {
    let listed = &job.object().spec.security_groups;
    let Some(nic) = server.nics.first().filter(|_| !listed.is_empty()) else {
        return Ok(None);
    };
    let (wanted, attached) = (wanted(job).await?, &nic.security_groups);
    let unwanted = attached.iter().filter(|id| !wanted.contains(id)).collect();
    let differs = wanted.iter().any(|id| !attached.contains(id))
        || default_among(job, unwanted).await?.is_some();
    let mut actual = Vec::new();
    for id in attached.iter().filter(|_| differs) {
        let group = job.get::<wire::SecurityGroup>(id).await?;
        actual.push(group.map_or(id.clone(), |group| format!("{id} named {}", group.name)));
    }
    Ok(differs
        .then(|| Difference::new("securityGroups", listed.join(" and "), actual.join(" and "))))
}

/// The next group to add or remove. Additions come first, so that an edit drops no connection.
pub(super) async fn next(job: &mut Job<'_, Server>, server: &wire::Server) -> Step<Option<Change>> {
    let mut wanted = wanted(job).await?;
    let ours = recorded(job);
    if wanted.is_empty() && ours.is_empty() {
        return Ok(None);
    }
    let attached = match (server.nics.first(), server.state()) {
        (Some(nic), _) => &nic.security_groups,
        (None, Some("DEALLOCATED")) => return Ok(None),
        (None, _) => {
            let message = "the server has no NIC yet";
            return Err(Blocked::waiting(Reason::Transitioning, message));
        }
    };

    let is_dropped = |id: &String| attached.contains(id) && !wanted.contains(id);
    let dropped: Vec<_> = ours.iter().filter(|id| is_dropped(id)).cloned().collect();
    let mut still_ours = [dropped.as_slice(), &wanted].concat();
    still_ours.sort();
    if wanted.is_empty() {
        wanted.push(id_of(job, DEFAULT_GROUP).await?);
    }

    if let Some(id) = wanted.iter().find(|id| !attached.contains(id)) {
        check_attachable(job, std::slice::from_ref(id)).await?;
        // An empty record would end our work before the default group is back.
        if !still_ours.is_empty() {
            *recorded(job) = still_ours;
        }
        let request = Request::add_security_group(&server.id, id);
        return Ok(Some(Change::new(
            request,
            format!("add security group {id}"),
        )));
    }
    *recorded(job) = still_ours;
    let unwanted = attached.iter().filter(|id| !wanted.contains(id)).collect();
    let default = default_among(job, unwanted).await?;
    Ok(default.or(dropped.into_iter().next()).map(|id| {
        let request = Request::remove_security_group(&server.id, &id);
        Change::new(request, format!("remove security group {id}"))
    }))
}

/// The groups that we attached, or are about to.
fn recorded<'a>(job: &'a mut Job<Server>) -> &'a mut Vec<String> {
    &mut job.pass.object.status_mut().attached_security_groups
}

async fn default_among(job: &Job<'_, Server>, ids: Vec<&String>) -> Step<Option<String>> {
    for id in ids {
        let group = job.get::<wire::SecurityGroup>(id).await?;
        if group.is_some_and(|group| group.name == DEFAULT_GROUP) {
            return Ok(Some(id.clone()));
        }
    }
    Ok(None)
}

async fn wanted(job: &Job<'_, Server>) -> Step<Vec<String>> {
    let spec = &job.object().spec;
    let refs = spec.security_group_refs.iter();
    let mut ids = refs
        .map(|t| job.known_id::<SecurityGroup>(t))
        .collect::<Step<Vec<_>>>()?;
    for name_or_id in &spec.security_groups {
        ids.push(id_of(job, name_or_id).await?);
    }
    ids.sort();
    ids.dedup();
    Ok(ids)
}

/// A group is attached only with all its rules in place.
async fn check_attachable(job: &Job<'_, Server>, ids: &[String]) -> Step {
    let mut by_id = ids.to_vec();
    for target in &job.object().spec.security_group_refs {
        let id = job.known_id::<SecurityGroup>(target)?;
        if ids.contains(&id) {
            job.ready_id::<SecurityGroup>(target).await?;
            by_id.retain(|other| *other != id);
        }
    }
    for id in by_id {
        job.check_attachable::<wire::SecurityGroup>(&id).await?;
    }
    Ok(())
}

async fn id_of(job: &Job<'_, Server>, name_or_id: &str) -> Step<String> {
    if uuid::Uuid::try_parse(name_or_id).is_ok() {
        return Ok(name_or_id.into());
    }
    let retry = job.shared.settings.slow_retry();
    let since = Instant::now()
        .checked_sub(retry / 2)
        .unwrap_or(job.look_since());
    let groups = job.observer_of::<wire::SecurityGroup>();
    let groups = groups.all(since.max(job.look_since())).await?;
    let named: Vec<_> = groups
        .iter()
        .filter(|group| group.name == name_or_id)
        .collect();
    match named.as_slice() {
        [group] => Ok(group.id.clone()),
        _ => {
            let count = named.len();
            let message = format!(
                "spec.securityGroups: the project has {count} groups named {name_or_id:?}; \
                 give the ID of the one that you mean"
            );
            Err(Blocked::stalled(Reason::InvalidReference, message).recheck_after(retry))
        }
    }
}
