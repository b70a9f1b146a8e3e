//! One pass over a machine.

use std::sync::Arc;

use super::connection::Connection;
use super::execute::{self, Applied, Intent};
use super::plan::{self, Rendering, Stage};
use super::render::{self, Blueprint, Template};
use super::template::Templates;
use super::{Composer, Pass, footprint, renderer, status};
use crate::api::{Kind, StackitMachine};
use crate::compose::{ChildKind, Memory, Stores};
use crate::reconcile::{Ready, Reconciler, Step, Stored};

pub struct Machines {
    pub stores: Stores,
    pub allowed_kinds: Arc<[ChildKind]>,
    pub templates: Arc<Templates>,
}

impl Reconciler for Machines {
    type Object = StackitMachine;
    type Memory = Memory;

    const ANNOUNCES_READY: bool = true;

    async fn apply(&self, pass: &mut Pass) -> Step<Ready> {
        let composer = &mut Composer::begin(pass, &self.stores);
        composer.add_finalizer().await?;
        let remembered = composer.include_remembered().await;
        let intent = self.intent(composer, true).await?;
        let applied = match remembered {
            Ok(()) => execute::converge(composer, &intent, &self.templates.rollouts).await,
            Err(blocked) => Err(blocked),
        };
        let propagated = execute::propagate(composer, &intent).await;
        let applied = applied.and_then(|applied| propagated.map(|()| applied));

        let is_queued = matches!(applied, Ok(Applied::Queued { .. }));
        let outcome = status::report(composer, &intent.rendering, applied);
        if let Some(template) = &mut pass.object.status_mut().template {
            template.updating &= outcome.is_err();
        }
        if !is_queued {
            self.templates.rollouts.leave_queue(&pass.object);
        }
        outcome
    }

    async fn clean_up(&self, pass: &mut Pass) -> Step {
        let composer = &mut Composer::begin(pass, &self.stores);
        let intent = self.intent(composer, false).await?;
        match execute::tear_down(composer, &intent).await? {
            true => Ok(()),
            false => status::teardown(composer),
        }
    }

    /// The record of deletion policies follows edits even now, since a missed edit makes it unsure.
    async fn while_paused(&self, pass: &mut Pass) -> Step {
        self.templates.rollouts.leave_queue(&pass.object);
        let composer = &mut Composer::begin(pass, &self.stores);
        let intent = self.intent(composer, false).await?;
        execute::propagate(composer, &intent).await
    }

    fn memory(&self, machine: &Stored) -> usize {
        footprint::at_first(machine)
    }

    fn lane(&self, machine: &Stored) -> String {
        machine.decode().map(|it| lane(&it)).unwrap_or_default()
    }
}

impl Machines {
    /// Renders the machine, and records each child's deletion policy in the status. Unless the
    /// render is `to_apply`, it has placeholders for generated values.
    async fn intent(&self, composer: &mut Composer<'_>, to_apply: bool) -> Step<Intent> {
        footprint::reserve(composer, None, &[])?;
        let take_over = plan::take_over(&composer.pass.object, &composer.inventory);
        composer.pass.object.status_mut().take_over = take_over;
        let (outline, template) = self.templates.library.for_machine(composer.pass).await;
        let mut connection = None;
        let slot = to_apply.then_some(&mut connection);
        let rendering = match template {
            Ok(template) => self.render(composer, template, slot).await,
            Err(blocked) => Err(blocked),
        };
        // A failed request says nothing about the spec, so it must not be recorded as a bad render.
        if let Some(blocked) = rendering.as_ref().err().filter(|it| it.backs_off()) {
            return Err(blocked.clone());
        }
        let status = composer.pass.object.status_mut();
        let intent = Intent {
            earlier: status.disposal.clone().unwrap_or_default(),
            template: outline,
            rendering,
            connection,
        };
        intent.record(composer, &Stage::Held);
        Ok(intent)
    }

    async fn render(
        &self,
        composer: &mut Composer<'_>,
        template: Option<Arc<Template>>,
        connection: Option<&mut Option<Connection>>,
    ) -> Step<Rendering> {
        let machine = plan::finishing_take_over(&composer.pass.object);
        let lane = lane(&machine);
        let mut blueprint = compute(&lane, move || Blueprint::new(&machine, template)).await?;
        footprint::reserve(composer, Some(&blueprint), &[])?;
        let (pass, inventory) = (&mut *composer.pass, &composer.inventory);
        let resolve = |kind: &str, name: &str| pass.cloud_id_of(kind, name);
        let unresolved = plan::keep_names(&pass.object, &mut blueprint, inventory, &resolve);
        pass.object.status_mut().kept_names = blueprint.kept.names.clone();

        let generated = match connection {
            Some(slot) if blueprint.generated_keys().next().is_some() => slot
                .insert(Connection::watch(pass).await?)
                .values(&blueprint),
            _ => Some(blueprint.placeholders()),
        };
        let observed = plan::observe(pass.name(), inventory);
        let allowed = self.allowed_kinds.clone();
        let (blueprint, children) = compute(&lane, move || {
            let children = blueprint.children(generated.as_ref(), &observed, &allowed)?;
            Ok((blueprint, children))
        })
        .await?;
        footprint::reserve(composer, Some(&blueprint), &children)?;
        let machine = &composer.pass.object;
        Ok(Rendering::new(machine, blueprint, children, unresolved))
    }
}

/// A slow or large render holds up only the machines of its namespace and template. The lane is
/// empty for a machine that has neither a template nor overrides.
fn lane(machine: &StackitMachine) -> String {
    let namespace = machine.metadata.namespace.as_deref().unwrap_or_default();
    match &machine.spec.template {
        Some(template) => format!("{namespace}/{}", template.name),
        None if machine.spec.overrides.is_empty() => String::new(),
        None => namespace.into(),
    }
}

async fn compute<T: Send + 'static>(
    lane: &str,
    work: impl FnOnce() -> Result<T, render::Error> + Send + 'static,
) -> Step<T> {
    match lane {
        "" => Ok(work()?),
        _ => renderer::run(lane, || Ok(work()?)).await,
    }
}
