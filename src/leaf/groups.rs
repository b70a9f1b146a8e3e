//! The security groups that a spec names, by ID, name or ref.
//!
//! A resource without groups in its spec has the project's `default` group, and one with groups has
//! those instead. Any other group that somebody else attached is left alone.

use super::{reader::Reader, subject::InCloud};
use crate::{
    api::{NetworkInterface, ObjectRef, SecurityGroup, Server},
    reconcile::{Blocked, Step},
    stackit::wire,
};

const DEFAULT_GROUP: &str = "default";

pub(super) trait NamesGroups: InCloud {
    /// The spec's `securityGroups` and `securityGroupRefs`.
    fn groups(&self) -> (&[String], &[ObjectRef]);
}

impl NamesGroups for Server {
    fn groups(&self) -> (&[String], &[ObjectRef]) {
        (&self.spec.security_groups, &self.spec.security_group_refs)
    }
}

impl NamesGroups for NetworkInterface {
    fn groups(&self) -> (&[String], &[ObjectRef]) {
        (&self.spec.security_groups, &self.spec.security_group_refs)
    }
}

/// The sorted IDs of the spec's groups.
pub(super) async fn listed<L: NamesGroups>(reader: &Reader<'_, L>) -> Step<Vec<String>> {
    let (names, refs) = reader.object.groups();
    let known_id = |target| reader.known_id::<SecurityGroup>(target);
    let mut ids = refs.iter().map(known_id).collect::<Step<Vec<_>>>()?;
    for name_or_id in names {
        ids.push(id_of(reader, name_or_id).await?);
    }
    ids.sort();
    ids.dedup();
    Ok(ids)
}

/// Like [`listed`], once all are fit to be attached.
pub(super) async fn for_new<L: NamesGroups>(reader: &Reader<'_, L>) -> Step<Vec<String>> {
    let ids = listed(reader).await?;
    check_attachable(reader, &ids).await?;
    Ok(ids)
}

/// Adds the groups that the last resource had from others, as far as they still exist. `had_own`
/// says whether it had any from its spec. A list that stays empty stands for the default group.
pub(super) async fn add_inherited<L: InCloud>(
    reader: &Reader<'_, L>,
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
    if !has_own && !others.is_empty() && (had_default || had_own) {
        others.push(id_of(reader, DEFAULT_GROUP).await?);
    }
    ids.extend(others);
    Ok(())
}

/// The default group, if it is `attached` and not `wanted`.
pub(super) async fn unwanted_default<L: InCloud>(
    reader: &Reader<'_, L>,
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

/// A group is attached only with all its rules in place.
pub(super) async fn check_attachable<L: NamesGroups>(
    reader: &Reader<'_, L>,
    ids: &[String],
) -> Step {
    let mut by_id = ids.to_vec();
    for target in reader.object.groups().1 {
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

/// Adds the default group to a list that has no other.
pub(super) async fn add_default<L: InCloud>(reader: &Reader<'_, L>, ids: &mut Vec<String>) -> Step {
    if ids.is_empty() {
        ids.push(id_of(reader, DEFAULT_GROUP).await?);
    }
    Ok(())
}

async fn id_of<L: InCloud>(reader: &Reader<'_, L>, name_or_id: &str) -> Step<String> {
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
