//! What a kind adds to the lifecycle.
//!
//! A kind never writes, to the cloud or to Kubernetes. It reads through a [`Reader`], and returns
//! what to send and what to record. The lifecycle decides whether and when to do so.

use super::{
    change::{Action, Change},
    reader::Reader,
    subject::{InCloud, Subject},
};
use crate::{
    api::{Difference, Reported},
    reconcile::{Ready, Step},
    stackit::{self, Reply, Request},
};

/// Of a name in STACKIT, unless the kind says otherwise.
pub(super) const LONGEST_NAME: usize = 127;

/// A `status` that is passed in is a copy of the object's. The lifecycle keeps what is written to
/// it, even if the step is blocked, and saves that before it sends anything.
pub(super) trait Leaf: InCloud {
    /// Kept between passes, and lost on a restart or a pause.
    type Memory: Default + Send + Sync + 'static;
    /// What [`Leaf::plan`] must know beside the object and its resource.
    type Observed: Default + Send;

    /// Whether a resource that vanished is made again. If not, the object stalls as `Lost`.
    const RECREATES: bool;

    /// Whether a write replaces a list that others add to. It then follows a read of the same pass,
    /// since it would undo whatever they have added since an earlier one.
    const REWRITES_SHARED_LISTS: bool = false;

    /// Whether a second resource with the same labels can be deleted without asking.
    fn is_disposable(cloud: &Self::Cloud) -> bool;

    /// The request that makes the resource, once everything that it needs is there.
    fn creation(
        reader: &Reader<Self>,
        status: &mut Self::Status,
    ) -> impl Future<Output = Step<Request>> + Send;

    /// Decodes the reply to that request. It is called even if the create failed.
    fn after_create(
        _reader: &Reader<Self>,
        reply: stackit::Result<Reply>,
        _status: &mut Self::Status,
        _memory: &mut Self::Memory,
    ) -> stackit::Result<Self::Cloud> {
        reply?.resource()
    }

    /// Copies the kind's own fields into the status. A default `cloud` clears them.
    fn mirror(cloud: &Self::Cloud, status: &mut Self::Status);

    /// What the resource's state means, whatever the spec says.
    fn health(cloud: &Self::Cloud) -> Step<Ready>;

    /// Reads what the plan needs, and no more.
    fn observe(
        _reader: &Reader<Self>,
        _cloud: &Self::Cloud,
        _memory: &mut Self::Memory,
    ) -> impl Future<Output = Step<Self::Observed>> + Send {
        async { Ok(Default::default()) }
    }

    /// The next step toward the spec, if one is needed. This is a pure function. It must include
    /// [`Subject::label_patch`], and be blocked while the resource can take no action.
    fn plan(
        subject: &Subject<Self>,
        cloud: &Self::Cloud,
        observed: Self::Observed,
        status: &mut Self::Status,
    ) -> Step<Option<Action>>;

    /// What STACKIT reports of the create-only fields.
    fn reported(
        reader: &Reader<Self>,
        cloud: &Self::Cloud,
    ) -> impl Future<Output = Step<Reported>> + Send;

    /// What else must be as the spec says before a resource is taken over.
    fn mismatches(
        _reader: &Reader<Self>,
        _cloud: &Self::Cloud,
    ) -> impl Future<Output = Step<Vec<Difference>>> + Send {
        async { Ok(Vec::new()) }
    }

    /// The ID of an existing resource that the spec describes without giving its ID.
    fn search(_reader: &Reader<Self>) -> impl Future<Output = Step<Option<String>>> + Send {
        async { Ok(None) }
    }

    /// Whether what [`Leaf::search`] finds is only noted in the status. If not, it is imported.
    fn is_lookup(&self) -> bool {
        false
    }

    /// Whether an object that refers to this one still needs the resource.
    fn is_needed_by(_cloud: &Self::Cloud, _user: &User) -> bool {
        true
    }

    /// What must be done before the resource can be deleted safely.
    fn before_delete(
        _reader: &Reader<Self>,
        _cloud: &Self::Cloud,
    ) -> impl Future<Output = Step<Option<Change>>> + Send {
        async { Ok(None) }
    }

    /// What must be done before a resource that its machine no longer uses is retained.
    fn before_detach(
        reader: &Reader<Self>,
        cloud: &Self::Cloud,
    ) -> impl Future<Output = Step<Option<Change>>> + Send {
        Self::before_delete(reader, cloud)
    }

    /// Why the resource is retained after all, once STACKIT has refused the delete.
    fn reason_to_stay(
        _reader: &Reader<Self>,
        _cloud: &Self::Cloud,
    ) -> impl Future<Output = Option<String>> + Send {
        async { None }
    }

    /// What a person must remove, as far as can be told, once STACKIT has refused the delete.
    fn obstacle_to_delete(
        _reader: &Reader<Self>,
        _cloud: &Self::Cloud,
    ) -> impl Future<Output = Option<String>> + Send {
        async { None }
    }
}

/// A Server, NetworkInterface or Volume that refers to an object being deleted.
pub(super) struct User {
    pub cloud_id: Option<String>,
    pub is_being_created: bool,
}
