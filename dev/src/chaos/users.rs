//! What users do to their machines.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use super::edits::{self, Editor, patched};
use super::{imports, pick, remedies};
use crate::harness::{Cascade, Collection, Json, LEAF_KINDS, MACHINE, machine, object};
use crate::trial::{
    CREDENTIALS, Estate, Invariant, Revision, SHARED_GROUP, SHARED_GROUP_ID, Stage, Trial, in_lan,
};

pub(super) const MACHINES: [&str; 3] = ["ant", "bee", "cow"];
/// The machine that may begin by taking over a server.
const IMPORTER: &str = "ant";
/// The machine that has the template.
const TEMPLATED: &str = "cow";

/// How long a user waits for Ready, before what is best tried on a machine that runs.
const REST: Duration = Duration::from_millis(1500);

pub(super) struct Users {
    /// Each spec that was admitted, as Git would have them. A deleted machine comes back with its last.
    specs: BTreeMap<String, Vec<Value>>,
    editor: Editor,
    has_import_id: bool,
}

impl Users {
    pub fn new(stage: &Stage, trial: &Trial) -> Self {
        let log = json!({"name": "log", "size": 1, "deletionPolicy": "Delete"});
        let (network, template) = (trial.world.network_by_hand(), trial.own_template());
        let admits = |group| json!([{"port": 22, "fromGroup": group}]);
        let specs = [
            json!({"volumes": [log], "network": {"id": network}, "updatePolicy": "Replace"}),
            json!({
                "volumes": [log], "credentialsRef": {"name": CREDENTIALS}, "publicIp": true,
                "firewall": admits("cow"), "interfaces": [in_lan("lan")],
            }),
            json!({
                "template": {"name": template}, "ssh": {"generate": true}, "updatePolicy": "Replace",
                "firewall": admits("bee"),
            }),
        ];
        let first =
            |(name, spec): (&str, _)| (name.into(), vec![machine(name, spec)["spec"].take()]);
        Self {
            specs: MACHINES.into_iter().zip(specs).map(first).collect(),
            editor: Editor::new(stage),
            has_import_id: stage.has_import_id,
        }
    }

    pub async fn write_shared_objects(&self, trial: &Trial) -> Result<()> {
        let group = object(
            "SecurityGroup",
            SHARED_GROUP,
            json!({"existingId": SHARED_GROUP_ID}),
        );
        trial.world.objects.apply(group).await?;
        let spool = json!({"name": "spool", "size": 1, "deletionPolicy": "Delete"});
        let defaults = json!({"volumes": [spool], "publicIp": true});
        let flaw = None;
        trial.revise(Revision { defaults, flaw }).await
    }

    /// It takes one throw of `dice` whatever it finds, so that a seed always means the same steps.
    pub async fn act(&mut self, trial: &Trial, name: &str, dice: &mut StdRng) -> Result<()> {
        let dice = &mut StdRng::seed_from_u64(dice.random());
        let Some(live) = trial.world.objects.get(MACHINE, name).await? else {
            return self.create(trial, name, dice).await;
        };
        if live.is_deleted() {
            return remedies::lift(trial, &live).await;
        }
        match dice.random_range(0..20) {
            0..3 => trial.delete(name, cascade(dice)).await,
            3..5 => delete_children(trial, &live, dice).await,
            5..7 => self.edit_unseen(trial, name, dice).await,
            7..9 => self.regret(trial, name, dice).await,
            9 => self.go_back(trial, name).await.map(drop),
            10 => {
                let specs = &self.specs[name];
                let earlier = specs[dice.random_range(0..specs.len())].clone();
                self.offer(trial, name, earlier).await.map(drop)
            }
            11 | 12 if live.is("Stalled") => self.recover(trial, name, true).await.map(drop),
            _ => self.edit(trial, name, dice).await,
        }
    }

    /// One edit of the machine, or of its template.
    pub async fn edit(&mut self, trial: &Trial, name: &str, dice: &mut StdRng) -> Result<()> {
        let dice = &mut StdRng::seed_from_u64(dice.random());
        if name == TEMPLATED && dice.random_bool(0.5) {
            return trial.revise(edits::revise(trial.revision(), dice)).await;
        }
        let edited = self.editor.edit(trial, name, self.spec(name), dice);
        match trial.world.objects.get(MACHINE, name).await? {
            Some(live) if live.is_deleted() => remedies::lift(trial, &live).await,
            _ => self.offer(trial, name, edited).await.map(drop),
        }
    }

    /// Applies the spec and revision that were last Ready. Tells whether that was admitted.
    pub async fn go_back(&mut self, trial: &Trial, name: &str) -> Result<bool> {
        let live = trial.world.objects.get(MACHINE, name).await?;
        let live = live.filter(|live| !live.is_deleted());
        let Some((spec, revision)) = live.and_then(|live| trial.last_ready(&live)) else {
            return Ok(false);
        };
        trial.note(format!("user: take {name} back to what was last Ready"));
        if name == TEMPLATED && revision != trial.revision() {
            trial.revise(revision).await?;
        }
        let Some(refusal) = self.offer(trial, name, spec.clone()).await? else {
            return Ok(true);
        };
        // A later spec may have become Ready meanwhile.
        let live = trial.world.objects.get(MACHINE, name).await?;
        let last = live.and_then(|live| trial.last_ready(&live));
        if trial.has_way_back(name) && last.is_some_and(|(last, _)| last == spec) {
            trial.report(Invariant::WayBack.broken(format!("it was refused: {refusal}")));
        }
        Ok(false)
    }

    /// Does what the statuses ask of a person. Tells whether it had to bring back a machine for
    /// children that were orphaned.
    pub async fn recover(&mut self, trial: &Trial, name: &str, may_edit: bool) -> Result<bool> {
        let mut revision = trial.revision();
        let Some(live) = trial.world.objects.get(MACHINE, name).await? else {
            let has_orphans = has_orphans(trial, name).await?;
            if has_orphans {
                self.offer(trial, name, self.spec(name)).await?;
            }
            return Ok(has_orphans);
        };
        remedies::lift(trial, &live).await?;
        if live.is_deleted() {
            return Ok(false);
        }
        if name == TEMPLATED && revision.flaw.take().is_some() {
            trial.revise(revision).await?;
        }
        remedies::tidy(trial, &live).await?;
        let corrected = remedies::corrected(trial, &live);
        if may_edit && corrected != live["spec"] {
            let corrected = patched(corrected, json!({"paused": null}));
            self.offer(trial, name, corrected).await?;
        }
        Ok(false)
    }

    async fn create(&mut self, trial: &Trial, name: &str, dice: &mut StdRng) -> Result<()> {
        let estate = Estate::of(&trial.world.sim);
        // A machine has one server, so it can't take over a second.
        let has_server = !estate.named(Collection::Server, name).is_empty();
        let is_new = !has_server && trial.children(name).is_empty();
        let spec = if name == IMPORTER && is_new && dice.random_bool(0.6) {
            let by_override = dice.random_bool(0.5) || !self.has_import_id;
            imports::server(trial, by_override)
        } else {
            self.editor.edit(trial, name, self.spec(name), dice)
        };
        self.offer(trial, name, spec).await.map(drop)
    }

    /// Several edits in a row, while the machine is paused or the operator is down.
    async fn edit_unseen(&mut self, trial: &Trial, name: &str, dice: &mut StdRng) -> Result<()> {
        rest(trial, name).await;
        let pauses = dice.random_bool(0.5);
        if pauses {
            let paused = patched(self.spec(name), json!({"paused": true}));
            self.offer(trial, name, paused).await?;
        } else {
            trial.note("the operator is down");
            trial.world.operator.kill();
        }
        for _ in 0..dice.random_range(0..3) {
            self.edit(trial, name, dice).await?;
        }
        let steps = edits::change_policy_then_drop(&self.spec(name), dice);
        let count = pick(dice, [0, 1, 2, 2]);
        for spec in steps.into_iter().flatten().take(count) {
            self.offer(trial, name, spec).await?;
        }
        if dice.random_bool(0.3) {
            trial.delete(name, cascade(dice)).await?;
        }
        if !pauses {
            return trial.restart_operator().await;
        }
        let unpaused = patched(self.spec(name), json!({"paused": null}));
        self.specs.entry(name.into()).or_default().push(unpaused);
        trial.unset(name, "paused").await
    }

    /// Asks for a new server, and takes that back while it is under way.
    async fn regret(&mut self, trial: &Trial, name: &str, dice: &mut StdRng) -> Result<()> {
        rest(trial, name).await;
        let replacement = self.editor.replacement(self.spec(name), dice);
        self.offer(trial, name, replacement).await?;
        tokio::time::sleep(Duration::from_millis(dice.random_range(0..800))).await;
        self.go_back(trial, name).await.map(drop)
    }

    /// Gives the refusal, if there is one.
    async fn offer(&mut self, trial: &Trial, name: &str, spec: Value) -> Result<Option<String>> {
        let refusal = trial.offer(&object(MACHINE, name, spec.clone())).await?;
        if refusal.is_none() {
            self.specs.entry(name.into()).or_default().push(spec);
        }
        Ok(refusal)
    }

    fn spec(&self, name: &str) -> Value {
        self.specs[name].last().cloned().unwrap_or_default()
    }
}

fn cascade(dice: &mut StdRng) -> Cascade {
    let cascades = [Cascade::Background, Cascade::Foreground, Cascade::Orphan];
    pick(dice, cascades)
}

/// One child or all of them, and sometimes the machine a moment later.
async fn delete_children(trial: &Trial, machine: &Value, dice: &mut StdRng) -> Result<()> {
    let mut children = trial.children(machine.name());
    // One that the machine hasn't adopted yet is a leaf like any other, and its own policy holds.
    children.retain(|child| child.text("/metadata/ownerReferences/0/uid") == machine.uid());
    children.sort_by_key(|child| format!("{}/{}", child.kind(), child.name()));
    if !children.is_empty() && dice.random_bool(0.6) {
        children = vec![children.swap_remove(dice.random_range(0..children.len()))];
    }
    for child in &children {
        trial.delete_child(child).await?;
    }
    if dice.random_bool(0.25) {
        tokio::time::sleep(Duration::from_millis(dice.random_range(0..300))).await;
        trial.delete(machine.name(), cascade(dice)).await?;
    }
    Ok(())
}

/// It asks the API server, since a watch may still show an owner that has gone.
async fn has_orphans(trial: &Trial, name: &str) -> Result<bool> {
    let is_orphan = |it: &Value| {
        let has_owner = !it.items("/metadata/ownerReferences").is_empty();
        it.name().starts_with(name) && !has_owner && !it.is_deleted()
    };
    // Lists of every kind, twice a second for each seed, would starve the operators.
    let mut seen = trial.objects();
    seen.retain(|it| it.name().starts_with(name));
    for kind in LEAF_KINDS {
        if seen.iter().any(|it| it.kind() == kind)
            && trial.world.objects.list(kind).await?.iter().any(is_orphan)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn rest(trial: &Trial, name: &str) {
    let is_ready = |it: &Value| it.kind() == MACHINE && it.name() == name && it.is_ready();
    let until_ready = async {
        while !trial.objects().iter().any(|it| is_ready(it)) {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    _ = tokio::time::timeout(REST, until_ready).await;
}
