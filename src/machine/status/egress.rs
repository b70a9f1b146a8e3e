//! Telling a user that a group which the machine joins undoes its `egress`.
//!
//! STACKIT allows what any group of an interface allows. Other machines share those groups, so we
//! can't narrow them.

use crate::api::{Kind, Reason, SecurityGroup, SecurityGroupSpec, StackitMachineSpec};
use crate::machine::Pass;
use crate::reconcile::set_condition;

const EGRESS_OPEN: &str = "EgressOpen";

/// `spec` has the template's defaults.
pub fn report(pass: &mut Pass, spec: &StackitMachineSpec) {
    let joined = spec.security_group_refs.iter().flatten();
    let mut joined = joined.filter(|_| spec.egress.is_some());
    let open = joined.find(|target| {
        let group = pass.get::<SecurityGroup>(&target.name).ok().flatten();
        group.is_some_and(|group| lets_all_out(&group.spec))
    });
    let generation = pass.object.metadata.generation.unwrap_or_default();
    let progress = pass.object.progress_mut();
    let Some(open) = open else {
        return progress.conditions.retain(|it| it.type_ != EGRESS_OPEN);
    };
    let message = format!(
        "spec.egress limits nothing, because SecurityGroup {} lets everything out: set \
         restrictEgress on that group",
        open.name
    );
    let (status, reason) = (Some(true), Reason::EgressOpen);
    if set_condition(progress, generation, EGRESS_OPEN, status, reason, &message) {
        pass.warn(reason, message);
    }
}

/// A group that was made elsewhere has egress rules of its own, which its spec doesn't show.
fn lets_all_out(group: &SecurityGroupSpec) -> bool {
    !group.sets_egress() && group.common.existing_id.is_none() && group.common.import_id.is_none()
}
