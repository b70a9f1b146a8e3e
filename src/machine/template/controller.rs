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
        let last = pass
            .memory
            .take()
            .filter(|(reported, ..)| *reported == generation);
        if let Some((.., at)) = &last {
            tokio::time::sleep_until(*at + REPORT_INTERVAL).await;
        }
        let (_, template) = self
            .library
            .get(pass.name())
            .await
            .ok_or_else(Blocked::outdated)?;
        let template = template.inspect_err(|_| {
            pass.object.status_mut().rollout = None;
            pass.object
                .progress_mut()
                .conditions
                .retain(|condition| condition.type_ != ROLLED_OUT);
        })?;
        let progress = self
            .rollouts
            .progress(pass.name(), &template.revision, &pass.waker);
        // Operators that split the namespaces count different machines. Each reports only news of
        // its own, or they would answer each other for ever.
        let shown = pass.object.status_mut().rollout.as_ref();
        let outdated = shown.is_none_or(|shown| shown.revision != template.revision);
        let news = last
            .as_ref()
            .is_none_or(|(_, reported, _)| *reported != progress);
        let had_none = last.is_none_or(|(_, reported, _)| reported.total == 0);
        let onlooker = !pass.context.namespaces.is_empty() && progress.total == 0 && had_none;
        if (outdated || news) && !onlooker {
            report(&mut pass.object, generation, &template.revision, &progress);
        }
        let outcome = Ready::new(Reason::Available, "the template compiles");
        if pass
            .object
            .progress()
            .is_some_and(|progress| progress.is_ready(generation))
        {
            pass.save_status().await?;
            pass.memory = Some((generation, progress, Instant::now()));
        }
        Ok(outcome)
    }
}

fn report(
    template: &mut MachineTemplate,
    generation: i64,
    revision: &str,
    progress: &RolloutState,
) {
    let RolloutState {
        total,
        updated,
        updating,
        halted_by,
        stuck,
    } = progress;
    let count = |count: &usize| i64::try_from(*count).unwrap_or(i64::MAX);
    template.status_mut().rollout = Some(Rollout {
        revision: revision.into(),
        total: count(total),
        updated: count(updated),
        updating: updating.iter().map(ToString::to_string).collect(),
        failed: halted_by.as_ref().map(|(machine, _)| machine.to_string()),
    });

    let done = updated == total;
    let summary = format!("{updated} of {total} machines are up to date");
    let (reason, message) = match (halted_by, stuck) {
        (Some((machine, why)), _) => (
            Reason::RolloutHalted,
            format!("{summary}; halted by {machine}: {why}"),
        ),
        (None, Some((machine, why))) => (
            Reason::RollingOut,
            format!("{summary}; {machine} is stalled: {why}"),
        ),
        _ if done => (Reason::Updated, summary),
        _ => (Reason::RollingOut, summary),
    };
    set_condition(
        template.progress_mut(),
        generation,
        ROLLED_OUT,
        Some(done),
        reason,
        &message,
    );
}
