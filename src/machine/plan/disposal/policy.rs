//! Working out a child's deletion policy, or that it can't be known.

use serde_json::json;

use super::Situation;
use crate::api::{self, ChildDisposal, DeletionPolicy, VolumeStatus};
use crate::compose::ChildId;
use crate::machine::leaves::LeafObject;

use DeletionPolicy::{Delete, Retain};

impl Situation<'_> {
    pub fn policy(&self, id: &ChildId) -> ChildDisposal {
        let (policy, is_confirmed) = match (self.child(id), self.rendered) {
            _ if self.names_another_disk(id) => self.dropped(id),
            (Some(child), _) => (child.common().deletion_policy, true),
            (None, None) => self.without_render(id),
            (None, Some(children)) if children.iter().any(|it| it.may_become(id)) => {
                (self.last(id), self.is_last_current(id))
            }
            (None, Some(_)) => self.dropped(id),
        };
        ChildDisposal {
            policy,
            unconfirmed: !is_confirmed && id.kind.is_leaf(),
            ..ChildDisposal::default()
        }
    }

    /// The spec says nothing about the child any more, so what counts is what it said last.
    fn dropped(&self, id: &ChildId) -> (DeletionPolicy, bool) {
        let mut rendered = self.rendered.unwrap_or_default().iter();
        let successor = rendered.find(|it| it.is_boot_disk() && self.role(id) == Some("boot"));
        if let Some(successor) = successor {
            let retains = successor.common().deletion_policy == Retain;
            if let Some(policy) = self.boot_disk_policy().or(retains.then_some(Retain)) {
                return (policy, true);
            }
        }
        // With no record, as after an orphaning, the default for a boot disk or an address stands.
        let has_default =
            successor.is_some() || self.machine.spec.template.is_none() && !id.kind.is("Volume");
        let is_sure = !id.kind.is_precious()
            || self.is_last_current(id)
            || has_default && self.earlier(id).is_none();
        let was_retained =
            self.last(id) == Retain && self.earlier(id).is_none_or(|it| !it.unconfirmed);
        match is_sure {
            true => (self.last(id), true),
            // It stays for good, since no later spec can say what its policy was.
            false => (Retain, was_retained),
        }
    }

    /// What the machine's own spec settles, and what a template could not have changed.
    fn without_render(&self, id: &ChildId) -> (DeletionPolicy, bool) {
        let spec = &self.machine.spec;
        let has_template = spec.template.is_some();
        match self.role(id).map(|role| role.strip_prefix("volumes/")) {
            Some(Some(name)) if !has_template || !spec.volumes.is_empty() => {
                return match spec.volumes.iter().find(|entry| entry.name == name) {
                    Some(entry) => (entry.deletion_policy.unwrap_or(Retain), true),
                    None => self.dropped(id),
                };
            }
            Some(None)
                if self.boot_disk_policy().is_none()
                    && self
                        .inventory
                        .live(id)
                        .is_some_and(|live| live.status::<VolumeStatus>().outlives_server) =>
            {
                return (Retain, true);
            }
            Some(None) if !has_template || self.boot_disk_policy().is_some() => {
                return (self.boot_disk_policy().unwrap_or(Delete), true);
            }
            _ => {}
        }

        // A template that is gone counts as the last revision that rendered.
        if has_template && self.template.is_none() {
            match self.earlier(id) {
                Some(earlier) if self.earlier.rendered_spec == Some(self.spec_digest()) => {
                    return (earlier.policy, true);
                }
                // Stored by a release that kept no record, and gave any Volume the default Delete.
                None if self.earlier.rendered_spec.is_none() => {
                    let is_sure = self.role(id).is_some() || !id.kind.is("Volume");
                    return (if is_sure { self.last(id) } else { Retain }, is_sure);
                }
                _ => {}
            }
        }
        let (builtin, has_resources) = match self.template {
            Some(template) => (template.builtin, template.has_resources),
            None => (true, has_template),
        };
        let is_builtin = builtin && Some(&id.name) == self.machine.metadata.name.as_ref();
        let is_beyond_template = match id.kind.kind.as_str() {
            "Volume" => false,
            "Server" => is_builtin || !has_resources,
            "PublicIp" => is_builtin && spec.public_ip == Some(true) || !has_resources,
            "NetworkInterface" => builtin && self.is_asked_for_by_machine(id) || !has_resources,
            _ => true,
        };
        (
            self.last(id),
            is_beyond_template && !self.may_override_policy(id),
        )
    }

    /// Whether the spec now imports another disk under this Volume's name, and so speaks of that.
    fn names_another_disk(&self, id: &ChildId) -> bool {
        let spec = &self.machine.spec;
        let named = match (
            self.child(id),
            self.role(id).map(|it| it.strip_prefix("volumes/")),
        ) {
            (Some(child), _) => child.common().import_id,
            (None, Some(Some(name))) => {
                let entry = spec.volumes.iter().find(|entry| entry.name == name);
                entry.and_then(|entry| entry.import_id.clone())
            }
            (None, _) => None,
        };
        let disk = self.inventory.live(id).filter(|_| id.kind.is("Volume"));
        let held = disk.and_then(|it| {
            it.status::<VolumeStatus>()
                .volume_id
                .or(it.common().import_id)
        });
        let released = self.earlier(id).and_then(|it| it.released.as_ref());
        let held = held.or(released
            .filter(|_| id.kind.is("Volume"))
            .map(|it| it.id.clone()));
        named.zip(held).is_some_and(|(named, held)| named != held)
    }

    fn may_override_policy(&self, id: &ChildId) -> bool {
        let overrides = self.machine.spec.overrides.iter();
        let mut operations = overrides
            .filter(|it| it.kind == id.kind.kind)
            .flat_map(|it| &it.patch);
        operations.any(|operation| "/spec/deletionPolicy".starts_with(operation.path().as_str()))
    }

    /// The last policy on record, or else the child's own copy.
    fn last(&self, id: &ChildId) -> DeletionPolicy {
        let copy = || Some(self.inventory.live(id)?.common().deletion_policy);
        let recorded = self.earlier(id).map(|it| it.policy);
        recorded.or_else(copy).unwrap_or(Retain)
    }

    /// Whether at most one edit has been made since the last policy was confirmed. Of two, the
    /// first could have changed it.
    fn is_last_current(&self, id: &ChildId) -> bool {
        let generation = self.machine.metadata.generation.unwrap_or_default();
        let template_edits = match (&self.earlier.template, self.template) {
            (Some(then), Some(now)) if then.uid == now.version.uid => {
                now.version.generation - then.generation
            }
            (_, Some(_)) => return false,
            (_, None) => 0,
        };
        let edits = generation - self.earlier.generation;
        self.earlier(id).is_some_and(|earlier| !earlier.unconfirmed)
            && edits >= 0
            && edits + template_edits <= 1
    }

    /// A digest of all that a template can see, without the fields that say when and how to act.
    pub(super) fn spec_digest(&self) -> String {
        let mut spec = json!(self.machine.spec);
        for field in [
            "paused",
            "deletionProtection",
            "deletionPolicy",
            "credentialsRef",
        ] {
            spec[field].take();
        }
        api::digest(&spec)
    }

    fn boot_disk_policy(&self) -> Option<DeletionPolicy> {
        self.machine.spec.boot_volume.as_ref()?.deletion_policy
    }

    /// `boot` or `volumes/<entry>`, for one of the machine's own disks.
    fn role(&self, id: &ChildId) -> Option<&str> {
        self.inventory.live(id)?.disk_role()
    }
}
