//! What is particular to interfaces. One may share another child's fate, where STACKIT can't part them.

use kube::ResourceExt;

use super::Situation;
use crate::api::{DeletionPolicy, NetworkInterfaceSpec, ServerSpec};
use crate::compose::{ChildId, Live};
use crate::machine::leaves::{LeafObject, is_claiming};
use crate::machine::render::is_interface_for;

pub(super) const STILL_IN_USE: &str = "a server or an interface that stays is using it";

impl Situation<'_> {
    /// Whether it is the first interface, or one that the machine's own spec lists.
    pub(super) fn is_asked_for_by_machine(&self, id: &ChildId) -> bool {
        let entries = self.machine.spec.interfaces.iter().flatten();
        let mut entries = entries.map(|it| Some(it.name.as_str())).chain([None]);
        entries.any(|entry| is_interface_for(&self.machine.name_any(), entry, &id.name))
    }

    /// Whether an edit drops the interface along with its network, outside of which its address
    /// means nothing. Keeping the interface would only keep that network from going.
    pub(super) fn goes_with_its_network(&self, id: &ChildId) -> bool {
        let is_dropped = |id: &ChildId| {
            let mut dropped = self
                .rendered
                .into_iter()
                .flat_map(|it| self.inventory.unrendered(it));
            dropped.any(|(other, live)| other == id && !live.only_observes())
        };
        if !id.kind.is("NetworkInterface") || self.is_deleted() || !is_dropped(id) {
            return false;
        }
        let spec = self.inventory.live(id).and_then(Live::spec);
        let network = spec.and_then(|it: NetworkInterfaceSpec| it.network_ref);
        let network = network.map(|it| ChildId::leaf("Network", &it.name));
        let wish = self.policy(id);
        (wish.policy == DeletionPolicy::Delete || wish.unconfirmed)
            && network.is_some_and(|it| is_dropped(&it) && self.reason_to_retain(&it).is_none())
    }

    /// Whether the machine's deletion leaves something behind that can't do without the child.
    pub(super) fn is_used_by_what_stays(&self, id: &ChildId) -> bool {
        // An object that retains its resource goes at once, so the order must outlast it.
        let order = self.earlier(id).and_then(|it| it.order.as_ref());
        let was_so = order.is_some_and(|it| it.because.as_deref() == Some(STILL_IN_USE));
        let mut children = self.inventory.children.iter();
        let needs_it = |(user, live): (&ChildId, &Live)| {
            uses(user, live, id)
                && is_claiming(user, live)
                && self.reason_to_retain(user).is_some()
                && !self.may_be_gone(user, live)
        };
        self.is_deleted() && (was_so || children.any(needs_it))
    }

    /// Whether an earlier prune may have deleted the interface's NIC already. Its network and its
    /// groups then find out from STACKIT whether they are still used.
    fn may_be_gone(&self, id: &ChildId, live: &Live) -> bool {
        let is_dropped = self.rendered.is_some() && self.child(id).is_none();
        id.kind.is("NetworkInterface")
            && is_dropped
            && live.is_deleted()
            && !self.is_used_by_what_stays(id)
    }
}

fn uses(user: &ChildId, live: &Live, id: &ChildId) -> bool {
    let interface = || live.spec::<NetworkInterfaceSpec>();
    let named = match (user.kind.kind.as_str(), id.kind.kind.as_str()) {
        ("Server", "NetworkInterface") => live.spec::<ServerSpec>().map(|it| it.interface_refs),
        ("NetworkInterface", "Network") => interface().map(|it| Vec::from_iter(it.network_ref)),
        ("NetworkInterface", "SecurityGroup") => interface().map(|it| it.security_group_refs),
        _ => None,
    };
    named.into_iter().flatten().any(|it| it.name == id.name)
}
