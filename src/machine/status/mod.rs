//! A machine's status, from its children's.

mod built;
mod egress;

use super::Composer;
use super::execute::Applied;
use super::leaves::LeafObject;
use super::plan::{self, Rendering};
use crate::api::{Built, Kind, Reason, VolumeStatus};
use crate::compose::{ChildId, Report};
use crate::reconcile::{Blockage, Blocked, Ready, Step};

const RENDERED: (Reason, &str) = (Reason::Rendered, "the children are rendered");
const APPLIED: (Reason, &str) = (Reason::Applied, "the children are applied");
const ALL_READY: (Reason, &str) = (Reason::Available, "every child is ready");

/// Writes the status of a live machine, and gives the outcome of the pass.
pub fn report(
    composer: &mut Composer,
    rendering: &Step<Rendering>,
    applied: Step<Applied>,
) -> Step<Ready> {
    let failure = rendering.as_ref().err().or(applied.as_ref().err()).cloned();
    let says_nothing =
        |it: &Blocked| matches!(it.blockage, Blockage::Outdated | Blockage::Inconclusive);
    if let Some(blocked) = failure.clone().filter(says_nothing) {
        return Err(blocked);
    }
    if let Ok(rendering) = rendering {
        egress::report(composer.pass, rendering.blueprint.spec());
    }
    let before = composer.pass.object.status_mut().clone();
    let rendering = rendering.as_ref();
    let (in_effect, queue) = match &applied {
        Ok(Applied::Queued { is_halted, .. }) => (None, Some(queued(composer, *is_halted))),
        // A take-over's Server is applied although it is deferred.
        Ok(Applied::Probes(probes)) if rendering.is_ok_and(|it| it.unresolved.is_none()) => {
            (Some(&probes[..]), None)
        }
        _ => (rendering.ok().map(|it| &it.children[..]), None),
    };
    let report = Report::new(composer, in_effect);
    describe(composer, &report);

    let server = report.health(&ChildId::leaf("Server", composer.pass.name()));
    let ready = (report.check_ready()).and_then(|()| check_former_gone(composer));
    let ready = ready.map(|()| match server {
        Some(it) => Ready::new(it.reason.parse().unwrap_or(Reason::Available), &it.message),
        None => Ready::new(ALL_READY.0, ALL_READY.1),
    });
    let unapplied = failure.as_ref().or(queue.as_ref());
    composer.set_step("Rendered", rendering.err(), RENDERED);
    composer.set_step("Applied", unapplied, APPLIED);
    composer.set_step("ResourcesReady", ready.as_ref().err(), ALL_READY);

    // A machine in the queue runs on as it is, so it is Ready unless its own spec waits too.
    let queue = queue.filter(|_| {
        matches!(
            applied,
            Ok(Applied::Queued {
                holds_own_edit: true,
                ..
            })
        )
    });
    let machine = &mut composer.pass.object;
    // Admission judges edits by the server's ID, so that can't wait.
    let is_urgent = machine.status_mut().server_id != before.server_id;
    composer.debounce(before, is_urgent, failure.or(queue).map_or(ready, Err))
}

/// A prune that an orphaning interrupted goes on, although the child can't be adopted any more.
fn check_former_gone(composer: &Composer) -> Step {
    let former = composer.former_children().children;
    let mut going = former
        .iter()
        .filter(|(id, it)| id.kind.is_leaf() && it.is_deleted());
    going.next().map_or(Ok(()), |(id, live)| {
        let message = format!("waiting until {id} of an earlier machine of this name is gone");
        let is_stalled = live.stored.progress().holds("Stalled");
        Err(Blocked::waiting(Reason::Deleting, message).doubtful_if(is_stalled))
    })
}

fn queued(composer: &Composer, is_halted: bool) -> Blocked {
    let mut message =
        "the template's edit takes the server down, and waits for its turn".to_owned();
    if is_halted && let Some(template) = &composer.pass.object.spec.template {
        let name = &template.name;
        message += &format!("; the rollout is halted, and MachineTemplate {name} says by what");
    }
    Blocked::waiting(Reason::WaitingForRollout, message).doubtful_if(is_halted)
}

/// Writes the status of a deleted machine that still has children.
pub fn teardown(composer: &mut Composer) -> Step {
    let before = composer.pass.object.status_mut().clone();
    let report = Report::new(composer, None);
    describe(composer, &report);
    let blocked = report.deleting();
    composer.set_step("ResourcesReady", Some(&blocked), ALL_READY);
    composer.debounce(before, false, Err(blocked))
}

fn describe(composer: &mut Composer, report: &Report) {
    composer.publish(report);
    let (pass, inventory) = (&mut *composer.pass, &composer.inventory);
    let observed = plan::observe(pass.name(), inventory);
    let built = built::gather(pass.name(), inventory);
    let status = pass.object.status_mut();
    for entry in &mut status.resource_statuses {
        let disk = inventory.live(&ChildId::from(&entry.resource));
        let disk = disk.filter(|live| live.disk_role().is_some());
        entry.size = disk.and_then(|live| live.status::<VolumeStatus>().size);
    }

    // Edits are judged by these, so they stay while a Server object is being made again.
    let mut children = status.disposal.iter().flat_map(|it| it.children.keys());
    let has_server = children.any(|key| key.starts_with("Server/"));
    let covers_server = |it: &Built| it.value("importId").is_some();
    let keeps_old = has_server && status.built.as_ref().is_some_and(covers_server);
    if !keeps_old || built.as_ref().is_some_and(covers_server) {
        status.built = built;
    }
    let earlier_id = status.server_id.take().filter(|_| has_server);
    status.server_id = observed.server_id.or(earlier_id);
    status.addresses = observed.addresses;
}
