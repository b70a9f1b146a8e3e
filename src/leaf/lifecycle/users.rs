//! Holding back a delete while another object needs the resource.
//!
//! A foreground deletion reaches all of a machine's children at once, so the order is kept here.

use kube::ResourceExt;

use super::{Job, LeafPass};
use crate::{
    api::{self, LeafKind},
    leaf::kind::{Leaf, User},
    reconcile::{Awaited, Blocked, Step, Topic},
};

impl<L: Leaf> Job<'_, L> {
    pub(super) fn check_unused(&self, cloud: &L::Cloud) -> Step {
        self.check_unused_by::<api::Server>(cloud)?;
        self.check_unused_by::<api::NetworkInterface>(cloud)?;
        self.check_unused_by::<api::Volume>(cloud)
    }

    fn check_unused_by<U: LeafKind>(&self, cloud: &L::Cloud) -> Step {
        let topic = Topic::Using(L::INFO.kind, self.pass.neighbour(self.pass.name()));
        for stored in self.pass.find(&self.pass.context.cache::<U>(), topic) {
            let user = as_user(&stored.decode::<U>()?);
            if let Some(user) = user.filter(|user| L::is_needed_by(cloud, user)) {
                let is_leaving = stored.metadata.deletion_timestamp.is_some();
                let is_doubtful = !is_leaving && !user.is_being_created;
                let (kind, name) = (U::kind(&()), stored.key().name);
                let message = format!("waiting until {kind} {name} no longer uses it");
                return Err(Blocked::in_use(message).doubtful_if(is_doubtful));
            }
        }
        Ok(())
    }
}

/// Sets `status.lacksDependency`, which tells [`as_user`] that the object can't create for now.
pub(super) fn note_dependency<L: Leaf, T>(pass: &mut LeafPass<L>, outcome: Step<T>) -> Step<T> {
    let awaits = matches!(&outcome, Err(blocked) if blocked.awaits(Awaited::Dependency));
    let has_finalizer = pass.has_finalizer();
    let record = pass.object.record_mut();
    record.lacks_dependency = awaits && has_finalizer && record.state.is_none();
    outcome
}

/// `None` if the object has no resource and isn't about to make one. It may be waiting for the
/// deleted object to be created again, so counting it would deadlock.
fn as_user<U: LeafKind>(object: &U) -> Option<User> {
    let state = object.record().and_then(|record| record.state.as_deref());
    let cannot_create = object.record().is_some_and(|it| it.lacks_dependency);
    let has_finalizer = object.finalizers().contains(&api::finalizer(&U::kind(&())));
    (has_finalizer && (state.is_some() || !cannot_create)).then(|| User {
        cloud_id: object.cloud_id().map(Into::into),
        is_being_created: matches!(state, None | Some("CREATING" | "DOWNLOADING")),
    })
}
