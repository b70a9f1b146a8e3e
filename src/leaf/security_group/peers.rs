//! The groups that a group's rules name.
//!
//! A rule needs only the other group's ID, and a group is made before its rules. So groups can name
//! each other. Nor does a rule hold a deletion back: STACKIT removes it with the group that it names.

use std::collections::BTreeMap;

use kube::ResourceExt;

use crate::{
    api::{Kind, ObjectRef, SecurityGroup},
    leaf::{identity::Identity, reader::Reader},
    reconcile::{Awaited, Blocked, Step},
    stackit::wire,
};

/// By the name of their objects.
#[derive(Default)]
pub struct Peers(pub(super) BTreeMap<String, Peer>);

pub(super) enum Peer {
    Found(String),
    /// No rule is added for it. Those for `last`, the group that the name stood for, may stay: an
    /// object that is made again, as after a restore, must not cut connections meanwhile.
    Awaited {
        why: Blocked,
        last: Option<String>,
    },
}

impl Peers {
    pub(super) fn get(&self, target: &ObjectRef) -> Option<&Peer> {
        self.0.get(&target.name)
    }

    /// Blocked while a rule waits. Of several causes, it gives the one that most needs a person.
    pub(super) fn check_all_found(&self) -> Step {
        let causes = self.0.values().filter_map(|peer| match peer {
            Peer::Found(_) => None,
            Peer::Awaited { why, .. } => Some(why),
        });
        let Some(mut why) = causes
            .max_by_key(|it| (it.needs_person(), it.doubtful))
            .cloned()
        else {
            return Ok(());
        };
        why.message = format!("a rule lacks its group: {}", why.message);
        Err(why.awaiting(Awaited::Peer))
    }
}

pub(super) async fn observe(
    reader: &Reader<'_, SecurityGroup>,
    cloud: &wire::SecurityGroup,
) -> Step<Peers> {
    let mut peers = Peers::default();
    let own = Peer::Found(cloud.id.clone());
    peers.0.insert(reader.object.name_any(), own);
    for target in reader.object.spec.peers() {
        if peers.get(target).is_none() {
            let peer = find(reader, cloud, target).await?;
            peers.0.insert(target.name.clone(), peer);
        }
    }
    Ok(peers)
}

/// An error is a failed read, which must not be taken for a missing group.
async fn find(
    reader: &Reader<'_, SecurityGroup>,
    cloud: &wire::SecurityGroup,
    target: &ObjectRef,
) -> Step<Peer> {
    let name = &target.name;
    let object = match reader.referent::<SecurityGroup>(target) {
        Ok(object) => object,
        Err(why) => {
            let last = labelled_for(reader, cloud, name).await?;
            return Ok(Peer::Awaited { why, last });
        }
    };
    let waiting = |state| Blocked::waiting_for_reference(format!("SecurityGroup {name} {state}"));
    let unmade = || waiting("has no group in STACKIT yet").doubtful();
    let Some(id) = object.cloud_id() else {
        let common = object.spec.common;
        let last = match common.existing_id.or(common.import_id) {
            None => labelled_for(reader, cloud, name).await?,
            named => named,
        };
        return Ok(Peer::Awaited {
            why: unmade(),
            last,
        });
    };
    let (why, last) = match reader.get::<wire::SecurityGroup>(id).await? {
        None => (unmade(), None),
        Some(group) => match (
            reader.check_namespace(&*group),
            &object.metadata.deletion_timestamp,
        ) {
            (Ok(()), None) => return Ok(Peer::Found(id.into())),
            (Ok(()), Some(_)) => (waiting("is being deleted").doubtful(), Some(id.into())),
            (Err(why), _) => (why, None),
        },
    };
    Ok(Peer::Awaited { why, last })
}

/// Of the groups that our rules name in STACKIT, the one that was made for the object `name`.
async fn labelled_for(
    reader: &Reader<'_, SecurityGroup>,
    cloud: &wire::SecurityGroup,
    name: &str,
) -> Step<Option<String>> {
    let identity = Identity::new(&reader.object.namespace().unwrap_or_default(), name);
    let is_it = |group: &wire::SecurityGroup| {
        reader.is_from_this_cluster(group)
            && Identity::all_of(&group.labels).any(|it| it == identity)
    };
    for id in cloud
        .rules
        .iter()
        .flat_map(|rule| &rule.remote_security_group_id)
    {
        if reader.get(id).await?.is_some_and(|group| is_it(&group)) {
            return Ok(Some(id.clone()));
        }
    }
    Ok(None)
}
