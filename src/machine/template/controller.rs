//! The controller of MachineTemplates. It only reports: each machine does its own part of a rollout.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::library::Library;
use super::rollout::{RolloutState, Rollouts};
use crate::api::{Kind, MachineTemplate, Reason, Rollout};
use crate::reconcile::{Blocked, Context, Pass, Ready, Reconciler, Step, set_condition};

const ROLLED_OUT: &str = "RolledOut";

/// However many machines move, progress is written no more often than this.
const REPORT_INTERVAL: Duration = Duration::from_millis(500);

pub struct Templates {
    pub library: Arc<Library>,
    pub rollouts: Arc<Rollouts>,
}

impl Templates {
    pub fn start(context: &Context) -> Self {
        Self {
            library: Library::start(context),
            rollouts: Rollouts::start(context),
        }
    }
}

/// The last report: on which generation, and when.
type Reported = Option<(i64, RolloutState, Instant)>;

impl Reconciler for Templates {
    type Object = MachineTemplate;
    type Memory = Reported;

    async fn apply(&self, pass: &mut Pass<MachineTemplate, Reported>) -> Step<Ready> {
        let generation = pass.object.metadata.generation.unwrap_or_default();
        let last = pass.memory.take().filter(|(of, ..)| *of == generation);
        if let Some((.., at)) = &last {
            tokio::time::sleep_until(*at + REPORT_INTERVAL).await;
        }
        let compiled = self.library.get(pass.name()).await;
        let (_, template) = compiled.ok_or_else(Blocked::outdated)?;
        let template = template.inspect_err(|_| {
            pass.object.status_mut().rollout = None;
            let conditions = &mut pass.object.progress_mut().conditions;
            conditions.retain(|condition| condition.type_ != ROLLED_OUT);
        })?;
        let revision = &template.revision;
        let state = self.rollouts.state(pass.name(), revision, &pass.waker);
        // Operators that split the namespaces count different machines. Each writes only when its
        // own count changes, or they would answer each other for ever.
        let shown = pass.object.status_mut().rollout.as_ref();
        let is_outdated = shown.is_none_or(|shown| shown.revision != *revision);
        let has_changed = last.as_ref().is_none_or(|(_, last, _)| *last != state);
        let had_none = last.is_none_or(|(_, last, _)| last.total == 0);
        let is_uninvolved = !pass.context.namespaces.is_empty() && state.total == 0 && had_none;
        if (is_outdated || has_changed) && !is_uninvolved {
            report(&mut pass.object, generation, revision, &state);
        }
        let progress = pass.object.progress();
        if progress.is_some_and(|it| it.is_ready(generation)) {
            pass.save_status().await?;
            pass.memory = Some((generation, state, Instant::now()));
        }
        Ok(Ready::new(Reason::Available, "the template compiles"))
    }
}

fn report(template: &mut MachineTemplate, generation: i64, revision: &str, state: &RolloutState) {
    let RolloutState { total, updated, .. } = *state;
    let count = |count: usize| i64::try_from(count).unwrap_or(i64::MAX);
    template.status_mut().rollout = Some(Rollout {
        revision: revision.into(),
        total: count(total),
        updated: count(updated),
        updating: state.updating.iter().map(ToString::to_string).collect(),
        failed: state.halted_by.as_ref().map(|(key, _)| key.to_string()),
    });

    let done = updated == total;
    let mut message = format!("{updated} of {total} machines are up to date");
    let reason = if let Some((key, why)) = &state.halted_by {
        message += &format!("; halted by {key}: {why}");
        Reason::RolloutHalted
    } else if done {
        Reason::Updated
    } else {
        let awaited = state.awaited.iter();
        message.extend(awaited.map(|(key, why)| format!("; waiting for {key} ({why})")));
        message.extend(state.paused.iter().map(|key| format!("; {key} is paused")));
        let stuck = state.stuck.iter();
        message.extend(stuck.map(|(key, why)| format!("; {key} is stalled: {why}")));
        Reason::RollingOut
    };
    let status = template.progress_mut();
    set_condition(status, generation, ROLLED_OUT, Some(done), reason, &message);
}
