//! What a machine reads of its leaves, rendered or live.

use kube::ResourceExt;
use serde::de::DeserializeOwned;

use crate::api::{
    self, Built, CommonSpec, CreateAttempt, DeletionPolicy, ImageSpec, Record, StackitMachine,
    VolumeSpec, keys,
};
use crate::compose::{Child, ChildId, Live};

/// What rendered and live children have in common.
pub trait LeafObject {
    fn typed_spec<T: DeserializeOwned>(&self) -> Option<T>;

    /// `boot` or `volumes/<entry>`, on one of the machine's own disks.
    fn disk_role(&self) -> Option<&str>;

    fn is_boot_disk(&self) -> bool {
        self.disk_role() == Some("boot")
    }

    /// A spec that can't be read counts as Retain, so that it destroys nothing.
    fn common(&self) -> CommonSpec {
        self.typed_spec().unwrap_or_else(|| CommonSpec {
            deletion_policy: DeletionPolicy::Retain,
            ..CommonSpec::default()
        })
    }

    /// Whether it only names a resource, and never writes to it.
    fn only_observes(&self) -> bool {
        self.common().existing_id.is_some() || self.is_lookup()
    }

    fn is_lookup(&self) -> bool {
        self.typed_spec::<ImageSpec>()
            .is_some_and(|spec| spec.lookup.is_some())
    }

    /// The server whose boot disk or address it takes over.
    fn imports_from_server(&self) -> Option<String> {
        // An address has the field under the same name.
        self.typed_spec::<VolumeSpec>()?.import_from_server
    }

    fn is_import(&self) -> bool {
        self.common().import_id.is_some() || self.imports_from_server().is_some()
    }
}

impl LeafObject for Child {
    fn typed_spec<T: DeserializeOwned>(&self) -> Option<T> {
        T::deserialize(&self.body["spec"]).ok()
    }

    fn disk_role(&self) -> Option<&str> {
        self.body["metadata"]["annotations"][keys::DISK].as_str()
    }
}

impl LeafObject for Live {
    fn typed_spec<T: DeserializeOwned>(&self) -> Option<T> {
        self.spec()
    }

    fn disk_role(&self) -> Option<&str> {
        self.annotation(keys::DISK)
    }
}

/// What the leaf has recorded of the create-only fields of its resource.
pub fn built(live: &Live) -> Option<Built> {
    live.status::<Record>().built
}

/// Until a leaf has a record, its spec is the best guess.
pub fn built_or_spec(id: &ChildId, live: &Live) -> Built {
    built(live).unwrap_or_else(|| Built::from_spec(id.kind.create_only(), &live.body["spec"]))
}

pub fn attempt(live: &Live) -> Option<CreateAttempt> {
    CreateAttempt::of(&live.stored.metadata)
}

/// Whether the leaf has its finalizer, and so has taken responsibility for a resource.
pub fn is_claiming(id: &ChildId, live: &Live) -> bool {
    let finalizer = api::finalizer(&id.kind.kind);
    live.stored.finalizers().contains(&finalizer)
}

/// Whether the leaf has a resource that ties the machine to a project.
pub fn is_in_place(id: &ChildId, live: &Live) -> bool {
    live.cloud_id(&id.kind).is_some() && !id.kind.is("KeyPair") && !live.is_lookup()
}

/// Whether the leaf only compares its spec with the cloud, because the import hasn't begun.
pub fn is_import_pending(live: &Live) -> bool {
    live.annotation(keys::IMPORT_PENDING).is_some()
}

/// Whether a child of this name was deleted, and has left its resource to the next.
pub fn is_released(machine: &StackitMachine, id: &ChildId) -> bool {
    let disposal = machine.status.as_ref().and_then(|it| it.disposal.as_ref());
    let entry = disposal.and_then(|it| it.children.get(&id.to_string()));
    entry.is_some_and(|it| it.released.is_some())
}
