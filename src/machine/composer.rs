//! One pass over a machine.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::connection::{self, Connection};
use super::disposal::{Stage, TemplateOutline, Wishes};
use super::inventory::{Inventory, Stores};
use super::library::Library;
use super::pace::{Fights, Fold};
use super::render::{
    self, Blueprint, Child, ChildId, ChildKind, EXTERNAL_IP, INTERNAL_IP, Template,
};
use super::report::{self, Applied};
use super::respelling::{self, Unresolved};
use super::rollout::Rollouts;
use super::{Pass, adopt, apply, disruption, import, prune, reclaim, steer, teardown};
use crate::api::{AppliedTemplate, Disposal, Kind, Reason, StackitMachine, TemplateRef};
use crate::reconcile::{Blocked, ObjectKey, Ready, Reconciler, Step, Stored};

/// No watch tells when a CRD is installed.
const UNKNOWN_KIND_RECHECK: Duration = Duration::from_secs(15);

pub struct Composer {
    pub stores: Stores,
    pub allowed_kinds: Arc<[ChildKind]>,
    pub library: Arc<Library>,
    pub rollouts: Arc<Rollouts>,
}

#[derive(Default)]
pub struct Memory {
    /// The generation that `fights` and `fold` are about.
    generation: Option<i64>,
    pub fights: Fights,
    pub fold: Fold,
    /// Digests of children that the API server stores differently from how we send them.
    pub normalised: BTreeMap<ChildId, String>,
    /// Children whose apply failed, and so may exist unseen.
    pub unconfirmed: BTreeSet<ChildId>,
    pub has_connection: bool,
    /// The retained disks, as the teardown last recorded them in the connection Secret.
    pub retention_noted: Option<connection::Disks>,
}

/// What the machine asks for, as far as it can be worked out.
pub struct Intent {
    /// What the status held when the pass began.
    pub earlier: Disposal,
    template: Option<TemplateOutline>,
    rendering: Step<Rendering>,
}

struct Rendering {
    blueprint: Arc<Blueprint>,
    children: Vec<Child>,
    unresolved: Option<Unresolved>,
}

impl Intent {
    pub fn wishes<'a>(
        &'a self,
        machine: &'a StackitMachine,
        inventory: &'a Inventory,
    ) -> Wishes<'a> {
        Wishes {
            machine,
            earlier: &self.earlier,
            template: self.template.as_ref(),
            rendered: self
                .rendering
                .as_ref()
                .ok()
                .map(|it| it.children.as_slice()),
            inventory,
        }
    }

    /// Puts the machine's word into its status.
    pub fn record(&self, pass: &mut Pass, inventory: &Inventory, stage: &Stage) -> Disposal {
        let disposal = self.wishes(&pass.object, inventory).disposal(stage);
        pass.object.status_mut().disposal.insert(disposal).clone()
    }
}

impl Reconciler for Composer {
    type Object = StackitMachine;
    type Memory = Memory;

    const ANNOUNCES_READY: bool = true;

    async fn apply(&self, pass: &mut Pass) -> Step<Ready> {
        begin(pass);
        // That write succeeds only on the latest version of the machine.
        let confirmed = !pass.has_finalizer();
        pass.add_finalizer().await?;
        let mut inventory = self.stores.leaves(pass);
        let remembered = self.stores.add_remembered(pass, &mut inventory).await;
        let mut connection = None;
        let intent = self.intent(pass, &inventory, Some(&mut connection)).await?;
        intent.record(pass, &inventory, &Stage::Held);

        let mut pending = None;
        let applied = match (&intent.rendering, remembered) {
            (_, Err(blocked)) => Err(blocked),
            (Err(_), _) => Ok(Applied::Nothing),
            (Ok(rendering), _) => {
                let mut run = Run {
                    composer: self,
                    pass,
                    inventory: &mut inventory,
                    intent: &intent,
                    rendering,
                    confirmed,
                };
                run.converge(connection.as_mut(), &mut pending).await
            }
        };
        let mut steered = steer::steer(pass, &mut inventory, &intent.earlier).await;
        if connection.is_some() || pass.object.spec.deletion_protection == Some(true) {
            steered = steered.and(connection::protect(pass).await);
        }
        let applied = applied.and_then(|applied| steered.map(|()| applied));

        let queued = matches!(applied, Ok(Applied::Queued));
        let rendered = intent.rendering.as_ref();
        let children = rendered.map(|it| pending.as_deref().unwrap_or(&it.children));
        let outcome = report::progress(pass, &inventory, children, applied);
        if let Some(note) = &mut pass.object.status_mut().template {
            note.updating &= outcome.is_err();
        }
        if !queued {
            self.leave_queue(pass);
        }
        outcome
    }

    async fn clean_up(&self, pass: &mut Pass) -> Step {
        begin(pass);
        let inventory = self.stores.leaves(pass);
        let intent = self.intent(pass, &inventory, None).await?;
        teardown::tear_down(pass, &self.stores, inventory, &intent).await
    }

    /// Edits are followed even now, so that none counts as missed.
    async fn while_paused(&self, pass: &mut Pass) -> Step {
        begin(pass);
        self.leave_queue(pass);
        let mut inventory = self.stores.leaves(pass);
        let intent = self.intent(pass, &inventory, None).await?;
        intent.record(pass, &inventory, &Stage::Held);
        steer::steer(pass, &mut inventory, &intent.earlier).await?;
        match pass.object.spec.deletion_protection {
            Some(true) => connection::protect(pass).await,
            _ => Ok(()),
        }
    }

    /// A slow template holds up only its own machines.
    fn lane(&self, machine: &Stored) -> String {
        let body: serde_json::Value = machine.decode_body().unwrap_or_default();
        body["spec"]["template"]["name"]
            .as_str()
            .unwrap_or_default()
            .into()
    }
}

impl Composer {
    /// Renders the machine. With a place for its `connection` Secret it uses the generated values,
    /// and else placeholders.
    async fn intent(
        &self,
        pass: &mut Pass,
        inventory: &Inventory,
        connection: Option<&mut Option<Connection>>,
    ) -> Step<Intent> {
        let (outline, template) = self.template(pass);
        let rendering = match template {
            Ok(template) => self.render(pass, inventory, template, connection).await,
            Err(blocked) => Err(blocked),
        };
        match rendering {
            // That says nothing about the spec.
            Err(blocked) if blocked.backs_off() => Err(blocked),
            rendering => Ok(Intent {
                earlier: pass
                    .object
                    .status_mut()
                    .disposal
                    .clone()
                    .unwrap_or_default(),
                template: outline,
                rendering,
            }),
        }
    }

    async fn render(
        &self,
        pass: &mut Pass,
        inventory: &Inventory,
        template: Option<Arc<Template>>,
        connection: Option<&mut Option<Connection>>,
    ) -> Step<Rendering> {
        let untrusted = template.is_some() || !pass.object.spec.overrides.is_empty();
        let machine = pass.object.clone();
        let mut blueprint = compute(untrusted, move || Blueprint::new(&machine, template)).await?;
        let resolve = |kind: &str, name: &str| pass.cloud_id_of(kind, name);
        let (kept, unresolved) =
            respelling::recognise(&pass.object, &blueprint, inventory, &resolve);
        pass.object.status_mut().kept_names.clone_from(&kept.names);
        blueprint.kept = kept;
        let blueprint = Arc::new(blueprint);

        let generated = match connection {
            None => Some(blueprint.placeholders()),
            Some(connection) => {
                if blueprint.generated_keys().next().is_some() {
                    *connection = Some(Connection::watch(pass).await?);
                }
                let generated = connection.as_ref().and_then(|it| it.values(&blueprint));
                pass.memory.has_connection = generated.is_some();
                generated
            }
        };
        let observed = report::observe(pass.name(), inventory);
        let (plan, allowed) = (blueprint.clone(), self.allowed_kinds.clone());
        let children = compute(untrusted, move || {
            plan.children(generated.as_ref(), &observed, &allowed)
        });
        Ok(Rendering {
            children: children.await?,
            blueprint,
            unresolved,
        })
    }

    fn template(&self, pass: &Pass) -> (Option<TemplateOutline>, Step<Option<Arc<Template>>>) {
        let Some(TemplateRef { name, .. }) = &pass.object.spec.template else {
            return (None, Ok(None));
        };
        self.library.subscribe(name, &pass.waker);
        let Some((outline, template)) = self.library.get(name) else {
            let message = format!("MachineTemplate {name} does not exist");
            return (
                None,
                Err(Blocked::waiting(Reason::WaitingForReference, message)),
            );
        };
        let template = template.map(Some).map_err(|broken| Blocked {
            message: format!("MachineTemplate {name} is broken: {}", broken.message),
            ..broken
        });
        (Some(outline), template)
    }

    async fn watch_kinds(
        &self,
        pass: &Pass,
        inventory: &mut Inventory,
        children: &[Child],
    ) -> Step {
        for kind in children.iter().map(|child| &child.id.kind) {
            if inventory.store(kind).is_err() {
                let store = self
                    .stores
                    .open(&pass.context, kind)
                    .await?
                    .ok_or_else(|| {
                        let message = format!("the cluster has no kind {kind}; install its CRD");
                        Blocked::waiting(Reason::WaitingForReference, message)
                            .recheck_after(UNKNOWN_KIND_RECHECK)
                    })?;
                inventory.include(pass, kind, store);
            }
        }
        Ok(())
    }

    /// Whether the machine may take its server down now. Only a template's edit has to queue.
    async fn take_turn(&self, pass: &mut Pass, blueprint: &Blueprint) -> Step<bool> {
        let (Some(template), Some(named)) = (blueprint.template(), &pass.object.spec.template)
        else {
            return Ok(true);
        };
        let (name, key) = (named.name.clone(), ObjectKey::of(&pass.object.metadata));
        let note = pass
            .object
            .status
            .as_ref()
            .and_then(|status| status.template.clone());
        let mut note = note.unwrap_or(AppliedTemplate {
            name: name.clone(),
            ..Default::default()
        });
        if note.name != name || note.revision.as_ref() == Some(&template.revision) {
            return Ok(true);
        }
        note.updating = self
            .rollouts
            .ask(&name, template.max_unavailable, &key, &pass.waker);
        let granted = note.updating;
        if granted {
            pass.object.status_mut().template = Some(note);
            pass.save_status().await?;
        }
        Ok(granted)
    }

    /// Gives up a place in a rollout, unless the machine is in the middle of its turn.
    fn leave_queue(&self, pass: &Pass) {
        let note = pass
            .object
            .status
            .as_ref()
            .and_then(|status| status.template.as_ref());
        if !note.is_some_and(|note| note.updating) {
            self.rollouts
                .withdraw(&ObjectKey::of(&pass.object.metadata));
        }
    }
}

/// The writes of one pass over a machine that renders.
struct Run<'a> {
    composer: &'a Composer,
    pass: &'a mut Pass,
    inventory: &'a mut Inventory,
    intent: &'a Intent,
    rendering: &'a Rendering,
    /// This pass has checked the machine against the API server.
    confirmed: bool,
}

impl Run<'_> {
    /// `pending` gets the children that are applied in place of the render, during a take-over.
    async fn converge(
        &mut self,
        mut connection: Option<&mut Connection>,
        pending: &mut Option<Vec<Child>>,
    ) -> Step<Applied> {
        let Self {
            composer,
            pass,
            inventory,
            intent,
            rendering,
            confirmed,
        } = self;
        let Rendering {
            blueprint,
            children,
            unresolved,
        } = rendering;
        composer.watch_kinds(pass, inventory, children).await?;
        let leaves = |it: &Inventory| it.children.keys().filter(|id| id.kind.is_leaf()).count();
        let before = leaves(inventory);
        adopt::claim_names(pass, inventory, blueprint, children).await?;
        if leaves(inventory) != before {
            // The render didn't know of these.
            return Err(Blocked::outdated());
        }
        match unresolved {
            None => {}
            Some(Unresolved::Unknown(id)) => {
                let message = format!("waiting for {id}, to tell whether the image has changed");
                return Err(Blocked::waiting(Reason::WaitingForReference, message));
            }
            Some(Unresolved::Lookup(id)) => {
                let image = Vec::from_iter(children.iter().filter(|it| it.id == *id).cloned());
                return apply::apply(pass, inventory, &image, *confirmed)
                    .await
                    .map(|()| Applied::All);
            }
        }
        if let Some(marked) = import::pending(children, inventory)
            && !(import::all_match(&marked, inventory)
                && apply::is_in_step(pass, inventory, &marked))
        {
            intent.record(pass, inventory, &Stage::Applying);
            apply::apply(pass, inventory, pending.insert(marked), *confirmed).await?;
            return Ok(Applied::All);
        }

        if let Some(connection) = &mut connection {
            connection.check_not_lost(pass, blueprint, inventory)?;
            // Without its values the Server is deferred, which hides what the edit does to it.
            if !pass.memory.has_connection && connection::runs_without(inventory) {
                connection
                    .generate(pass, blueprint, &intent.wishes(&pass.object, inventory))
                    .await?;
                return Err(Blocked::outdated());
            }
        }
        let has_run = pass.object.status_mut().server_id.is_some();
        let resolve = |kind: &str, name: &str| pass.cloud_id_of(kind, name);
        let disruptive = disruption::check(blueprint, children, inventory, has_run, &resolve)?;
        if disruptive && !composer.take_turn(pass, blueprint).await? {
            return Ok(Applied::Queued);
        }
        intent.record(pass, inventory, &Stage::Applying);
        remember_kinds(pass, inventory, children).await?;
        apply::apply(pass, inventory, children, *confirmed).await?;
        steer::steer(pass, inventory, &intent.earlier).await?;
        adopt::disown_referenced(pass, inventory, blueprint, children).await?;

        if let Some(connection) = connection {
            let wishes = intent.wishes(&pass.object, inventory);
            if !pass.memory.has_connection {
                connection.generate(pass, blueprint, &wishes).await?;
            }
            let observed = report::observe(pass.name(), inventory);
            let host = observed
                .address(EXTERNAL_IP)
                .or(observed.address(INTERNAL_IP));
            connection
                .update(pass, &connection::disks(&wishes), host)
                .await?;
        }

        let orphans = prune::orphans(children, inventory);
        let disposal = intent.record(pass, inventory, &Stage::Applied(orphans.clone()));
        if !orphans.is_empty() {
            pass.save_status().await?;
        }
        prune::delete(pass, inventory, &orphans).await?;
        reclaim::reclaim(pass, inventory, &disposal, children).await?;
        if !children
            .iter()
            .any(|child| child.id.kind.is("Server") && child.deferred.is_some())
        {
            note_revision(pass, blueprint);
        }
        Ok(Applied::All)
    }
}

/// An edit or a retry starts with a clean slate.
fn begin(pass: &mut Pass) {
    let generation = pass.object.metadata.generation;
    if pass.memory.generation != generation || pass.is_retry() {
        let memory = &mut pass.memory;
        (memory.generation, memory.fights, memory.fold) =
            (generation, Fights::default(), Fold::default());
    }
}

/// What users wrote can take a while to be refused, so it stays off the threads that serve I/O.
async fn compute<T: Send + 'static>(
    untrusted: bool,
    work: impl FnOnce() -> Result<T, render::Error> + Send + 'static,
) -> Step<T> {
    if !untrusted {
        return Ok(work()?);
    }
    let done = tokio::task::spawn_blocking(work).await;
    Ok(done.map_err(|_| Blocked::failed(Reason::RenderFailed, "the render was interrupted"))??)
}

/// Only our own kinds are always watched. Any other is noted before its first apply, or a restart
/// could lose sight of a child, and stays noted until its last child is gone.
async fn remember_kinds(pass: &mut Pass, inventory: &Inventory, children: &[Child]) -> Step {
    let rendered = children.iter().map(|child| &child.id);
    let ids = rendered
        .chain(inventory.children.keys())
        .chain(&pass.memory.unconfirmed);
    let kinds: BTreeSet<_> = ids
        .filter(|id| !id.kind.is_leaf())
        .map(|id| id.kind.to_string())
        .collect();
    let noted = &mut pass.object.status_mut().child_kinds;
    let grown = kinds.iter().any(|kind| !noted.contains(kind));
    *noted = kinds.into_iter().collect();
    if grown {
        pass.save_status().await
    } else {
        Ok(())
    }
}

fn note_revision(pass: &mut Pass, blueprint: &Blueprint) {
    let machine = &mut pass.object;
    let name = machine
        .spec
        .template
        .as_ref()
        .map(|template| template.name.clone());
    let generation = machine.metadata.generation;
    let note = &mut machine.status_mut().template;
    *note = name
        .zip(blueprint.template())
        .map(|(name, template)| AppliedTemplate {
            updating: note
                .as_ref()
                .is_some_and(|note| note.updating && note.name == name),
            revision: Some(template.revision.clone()),
            machine_generation: generation,
            name,
        });
}
