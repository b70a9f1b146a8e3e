//! Telling the children that go what to do with their resources.

use kube::ResourceExt;

use super::Situation;
use crate::api::{ChildDisposal, Disposal, Order, OrderAction, Record, Released, ServerSpec};
use crate::compose::{Child, ChildId, Live};
use crate::machine::leaves::{self, LeafObject, is_claiming};

const STILL_NEEDED: &str = "its machine no longer owns it, and may still need it";

/// How far a pass has got. No order is given that the pass could not follow up.
#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    /// The render is not put into effect, so every child waits.
    Held,
    /// The render may be applied, so a child that is deleted by hand can be made again.
    Applying,
    /// It is applied, and these children are no longer needed.
    Applied(Vec<ChildId>),
    /// The same, but the Servers wait for a turn, and aren't as the machine asks.
    PartlyApplied(Vec<ChildId>),
    /// The machine is deleted.
    TearingDown,
    /// The machine is deleted, and its children stay.
    Orphaning,
}

impl Situation<'_> {
    pub(super) fn add_orders(&self, id: &ChildId, stage: &Stage, entry: &mut ChildDisposal) {
        let (live, earlier) = (self.inventory.live(id), self.earlier(id));
        let is_awaited = self.child(id).is_some() && !self.is_deleted();
        entry.released = earlier
            .and_then(|it| it.released.clone())
            .filter(|released| match live {
                Some(live) => {
                    !is_claiming(id, live) || live.stored.uid().as_ref() == Some(&released.by)
                }
                None if *stage == Stage::Orphaning => false,
                None => is_awaited || *stage == Stage::Held || self.reason_to_retain(id).is_none(),
            });
        entry.replace = earlier.and_then(|it| it.replace.clone()).filter(|old| {
            let now = live.and_then(|live| live.cloud_id(&id.kind));
            is_awaited && now.is_none_or(|now| now == old) && self.reason_to_retain(id).is_none()
        });
        let Some(live) = live else { return };

        let child = self.child(id).filter(|child| child.deferred.is_none());
        let (action, because) = match (stage, child) {
            (Stage::TearingDown, _) => self.last_order(id),
            (Stage::Applied(orphans) | Stage::PartlyApplied(orphans), None)
                if orphans.contains(id) =>
            {
                self.last_order(id)
            }
            (Stage::Applying | Stage::Applied(_) | Stage::PartlyApplied(_), Some(child))
                if live.is_deleted() =>
            {
                (self.hand_over(child, live, entry), None)
            }
            (Stage::Applied(_), Some(_)) if id.kind.is("Server") => {
                entry.applied_generation = live.stored.metadata.generation;
                return;
            }
            _ => return,
        };
        entry.order = Some(Order {
            uid: live.stored.uid().unwrap_or_default(),
            action,
            because,
            disowned: false,
        });
    }

    /// For an inventory of former children, which an orphaning or a restore has disowned. One that
    /// is being deleted asks what becomes of its resource.
    pub fn answer_former(&self, disposal: &mut Disposal) {
        for (id, live) in &self.inventory.children {
            if !live.is_deleted() || !id.kind.is_leaf() {
                continue;
            }
            let is_dropped = self
                .rendered
                .is_some_and(|all| self.inventory.unrendered(all).any(|(it, _)| it == id));
            let (action, because) = match is_dropped {
                true => self.last_order(id),
                false => (OrderAction::Retain, Some(STILL_NEEDED.into())),
            };
            let entry = disposal.children.entry(id.to_string());
            entry.or_insert_with(|| self.policy(id)).order = Some(Order {
                uid: live.stored.uid().unwrap_or_default(),
                action,
                because,
                disowned: true,
            });
        }
    }

    /// For a child that has no successor.
    fn last_order(&self, id: &ChildId) -> (OrderAction, Option<String>) {
        let because = self.reason_to_retain(id);
        // A Server takes off its own disks, but an address points at it, and an interface has the
        // machine's groups.
        let is_tied = id.kind.is("PublicIp") || id.kind.is("NetworkInterface");
        let action = match because {
            None => OrderAction::Delete,
            Some(_) if is_tied && !self.is_deleted() => OrderAction::Detach,
            Some(_) => OrderAction::Retain,
        };
        (action, because)
    }

    /// For a child that was deleted by hand, and is made again.
    fn hand_over(&self, child: &Child, live: &Live, entry: &mut ChildDisposal) -> OrderAction {
        let (id, spec) = (&child.id, &child.body["spec"]);
        let may_go = self.reason_to_retain(id).is_none();
        // Deleting it is the one way to put into effect what it can't change, such as a new key.
        let differs = leaves::built(live).is_some_and(|built| {
            !built
                .differences(id.kind.create_only(), spec, &|_, _| None)
                .is_empty()
        });
        if may_go && !id.kind.is_precious() && differs {
            return OrderAction::Delete;
        }

        // Deleting the object of a disk that has vanished is how a person asks for an empty one.
        let is_lost = id.kind.is("Volume") && live.status::<Record>().state.is_none();
        let cloud_id = live
            .cloud_id(&id.kind)
            .filter(|_| !live.only_observes() && !is_lost);
        if is_claiming(id, live) {
            let place = live.common();
            entry.released = cloud_id.map(|cloud_id| Released {
                by: live.stored.uid().unwrap_or_default(),
                id: cloud_id.into(),
                project_id: place.project_id,
                region: place.region,
                credentials_ref: place.credentials_ref,
                built: leaves::built(live),
                imported: leaves::attempt(live).and_then(|it| it.imported),
            });
        }
        if may_go
            && child
                .typed_spec::<ServerSpec>()
                .is_some_and(|it| it.boot_volume_ref.is_some())
        {
            entry.replace = cloud_id.map(Into::into).or(entry.replace.take());
        }
        OrderAction::HandOver
    }
}
