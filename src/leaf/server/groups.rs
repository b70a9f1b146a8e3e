//! A server's security groups.
//!
//! A server without groups in its spec has the project's `default` group, and one with groups has
//! those instead. Any other group that somebody else attached is left alone.

use crate::{
    api::{Difference, SecurityGroup, Server},
    leaf::{change::Change, reader::Reader},
    reconcile::{Blocked, Step},
    stackit::{Request, Resource, wire},
};

const DEFAULT_GROUP: &str = "default";

pub(super) async fn for_new_server(reader: &Reader<'_, Server>) -> Step<Vec<String>> {
    let ids = wanted(reader).await?;
    check_attachable(reader, &ids).await?;
    Ok(ids)
}

/// Adds the groups that the last server had from others, as far as they still exist. `had_own`
/// says whether that server had any from its spec.
pub(super) async fn add_inherited(
    reader: &Reader<'_, Server>,
    ids: &mut Vec<String>,
    inherited: Vec<String>,
    had_own: bool,
) -> Step {
    let (has_own, mut others, mut had_default) = (!ids.is_empty(), Vec::new(), false);
    for id in inherited.into_iter().filter(|id| !ids.contains(id)) {
        match reader.get::<wire::SecurityGroup>(&id).await? {
            Some(group) if group.name == DEFAULT_GROUP => had_default = true,
            Some(_) => others.push(id),
            None => {}
        }
    }
    // STACKIT adds the default group only to a server that names none.
    if !has_own && !others.is_empty() && (had_default || had_own) {
        others.push(id_of(reader, DEFAULT_GROUP).await?);
    }
    ids.extend(others);
    Ok(())
}

/// How the server's groups differ from those that the spec lists, if we would change them.
pub(super) async fn mismatch(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
) -> Step<Option<Difference>> {
    let listed = &reader.object.spec.security_groups;
    let Some(nic) = server.nics.first().filter(|_| !listed.is_empty()) else {
        return Ok(None);
    };
    let (wanted, attached) = (wanted(reader).await?, &nic.security_groups);
    let differs = wanted.iter().any(|id| !attached.contains(id))
        || unwanted_default(reader, attached, &wanted).await?.is_some();
    let mut actual = Vec::new();
    for id in attached.iter().filter(|_| differs) {
        let group = reader.get::<wire::SecurityGroup>(id).await?;
        actual.push(group.map_or(id.clone(), |group| format!("{id} named {}", group.name)));
    }
    Ok(differs
        .then(|| Difference::new("securityGroups", listed.join(" and "), actual.join(" and "))))
}

#[derive(Default)]
pub struct Observed {
    /// The IDs of the spec's groups.
    pub listed: Vec<String>,
    /// A group that the server should have and lacks. It is fit to be attached.
    pub missing: Option<String>,
    /// The default group, if the server has it and shouldn't. Read only once none is missing.
    pub unwanted_default: Option<String>,
}

/// `ours` are the groups that we attached, or are about to.
pub(super) async fn observe(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
    ours: &[String],
) -> Step<Observed> {
    let mut wanted = wanted(reader).await?;
    let mut seen = Observed {
        listed: wanted.clone(),
        ..Observed::default()
    };
    let is_managed = !wanted.is_empty() || !ours.is_empty();
    let Some(nic) = server.nics.first().filter(|_| is_managed) else {
        return Ok(seen);
    };
    if wanted.is_empty() {
        wanted.push(id_of(reader, DEFAULT_GROUP).await?);
    }
    let attached = &nic.security_groups;
    seen.missing = wanted.iter().find(|id| !attached.contains(id)).cloned();
    if seen.missing.is_some() {
        check_attachable(reader, seen.missing.as_slice()).await?;
    } else {
        seen.unwanted_default = unwanted_default(reader, attached, &wanted).await?;
    }
    Ok(seen)
}

/// The next group to add or remove. Additions come first, so that an edit drops no connection.
pub(super) fn plan(
    server: &wire::Server,
    seen: Observed,
    ours: &mut Vec<String>,
) -> Step<Option<Change>> {
    if seen.listed.is_empty() && ours.is_empty() {
        return Ok(None);
    }
    let attached = match (server.nics.first(), server.state()) {
        (Some(nic), _) => &nic.security_groups,
        (None, Some("DEALLOCATED")) => return Ok(None),
        (None, _) => return Err(Blocked::transitioning("the server has no NIC yet")),
    };
    let is_dropped = |id: &String| attached.contains(id) && !seen.listed.contains(id);
    let dropped: Vec<_> = ours.iter().filter(|id| is_dropped(id)).cloned().collect();
    let mut still_ours = [dropped.as_slice(), &seen.listed].concat();
    still_ours.sort();
    // With `ours` empty we would stop managing groups before the default group is back.
    if seen.missing.is_none() || !still_ours.is_empty() {
        *ours = still_ours;
    }
    if let Some(id) = seen.missing {
        let request = Request::add_security_group(&server.id, &id);
        let summary = format!("add security group {id}");
        return Ok(Some(Change::new(request, summary)));
    }
    let unwanted = seen.unwanted_default.or(dropped.into_iter().next());
    Ok(unwanted.map(|id| {
        let request = Request::remove_security_group(&server.id, &id);
        Change::new(request, format!("remove security group {id}"))
    }))
}

async fn unwanted_default(
    reader: &Reader<'_, Server>,
    attached: &[String],
    wanted: &[String],
) -> Step<Option<String>> {
    for id in attached.iter().filter(|id| !wanted.contains(id)) {
        let group = reader.get::<wire::SecurityGroup>(id).await?;
        if group.is_some_and(|group| group.name == DEFAULT_GROUP) {
            return Ok(Some(id.clone()));
        }
    }
    Ok(None)
}

async fn wanted(reader: &Reader<'_, Server>) -> Step<Vec<String>> {
    let spec = &reader.object.spec;
    let known_id = |target| reader.known_id::<SecurityGroup>(target);
    let refs = spec.security_group_refs.iter();
    let mut ids = refs.map(known_id).collect::<Step<Vec<_>>>()?;
    for name_or_id in &spec.security_groups {
        ids.push(id_of(reader, name_or_id).await?);
    }
    ids.sort();
    ids.dedup();
    Ok(ids)
}

/// A group is attached only with all its rules in place.
async fn check_attachable(reader: &Reader<'_, Server>, ids: &[String]) -> Step {
    let mut by_id = ids.to_vec();
    for target in &reader.object.spec.security_group_refs {
        let id = reader.known_id::<SecurityGroup>(target)?;
        if ids.contains(&id) {
            reader.ready_id::<SecurityGroup>(target).await?;
            by_id.retain(|other| *other != id);
        }
    }
    for id in by_id {
        reader.check_attachable::<wire::SecurityGroup>(&id).await?;
    }
    Ok(())
}

async fn id_of(reader: &Reader<'_, Server>, name_or_id: &str) -> Step<String> {
    // STACKIT takes and reports IDs only in lower case.
    if let Ok(id) = name_or_id.parse::<uuid::fmt::Hyphenated>() {
        return Ok(id.to_string());
    }
    let has_name = |group: &wire::SecurityGroup| group.name == name_or_id;
    let named = reader.list_recent(has_name).await?;
    if let [group] = named.as_slice() {
        return Ok(group.id.clone());
    }
    let count = named.len();
    let message = format!(
        "spec.securityGroups: the project has {count} groups named {name_or_id:?}; \
         give the ID of the one that you mean"
    );
    Err(Blocked::invalid_reference(message).recheck_after(reader.slow_retry()))
}
