//! What users send to the API server. The model learns of each request that is admitted.

use std::time::Instant;

use anyhow::Result;
use serde_json::{Value, json};

use super::Trial;
use super::model::{Life, Removal, Revision, imported_server, imports};
use crate::cluster::Manifest;
use crate::harness::{Cascade, Collection, Json, LEAF_KINDS, MACHINE};

impl Trial {
    /// Creates or edits a machine. The caller makes sure that it isn't on its way out.
    pub async fn apply(&self, machine: &Value) -> Result<()> {
        let (name, spec) = (machine.name(), &machine["spec"]);
        self.note(format!("user: apply {name} {spec}"));
        let sent = Instant::now();
        self.record(&self.world.objects.apply(machine).await?, sent);
        Ok(())
    }

    /// Like `apply`, but a refusal by admission is an outcome. It gives the refusal's message.
    pub async fn offer(&self, machine: &Value) -> Result<Option<String>> {
        let Err(error) = self.apply(machine).await else {
            return Ok(None);
        };
        match error.downcast_ref() {
            Some(kube::Error::Api(status)) if status.code == 422 => {
                self.note(format!("  refused: {}", status.message));
                Ok(Some(status.message.clone()))
            }
            _ => Err(error),
        }
    }

    /// Removes a field of the spec. Unlike an apply, it can't bring back a machine that has gone.
    pub async fn unset(&self, name: &str, field: &str) -> Result<()> {
        self.note(format!("user: remove {field} from {name}"));
        let (sent, patch) = (Instant::now(), json!({"spec": {field: null}}));
        let stored = unless_gone(self.world.objects.patch(MACHINE, name, patch).await)?;
        if let Some(stored) = stored {
            self.record(&stored, sent);
        }
        Ok(())
    }

    pub async fn delete(&self, name: &str, cascade: Cascade) -> Result<()> {
        self.keep_generated_secret().await?;
        self.note(format!("user: delete {name} with cascade {cascade:?}"));
        let sent = Instant::now();
        self.world.objects.delete(MACHINE, name, cascade).await?;
        // With no child to orphan, nothing tells the operator which cascade it was.
        let life = match cascade {
            Cascade::Orphan if !self.children(name).is_empty() => Life::Orphaned,
            _ => Life::Deleted,
        };
        let model = &mut self.ledger.lock().model;
        model.deleted(name, life, sent..Instant::now());
        Ok(())
    }

    pub async fn delete_child(&self, child: &Value) -> Result<()> {
        let (kind, name, objects) = (child.kind(), child.name(), &self.world.objects);
        self.note(format!("user: delete {kind}/{name}"));
        self.ledger.lock().model.removals.push(Removal {
            kind: kind.into(),
            name: name.into(),
            uid: child.uid().into(),
            at: Instant::now(),
            gone: None,
            settled: None,
        });
        unless_gone(objects.delete(kind, name, Cascade::Background).await).map(drop)
    }

    /// The name of the template that `revise` writes, which no other trial uses.
    pub fn own_template(&self) -> String {
        self.world.template_name("own")
    }

    /// Gives the trial's own template these defaults, beside all that the stage's has.
    pub async fn revise(&self, revision: Revision) -> Result<()> {
        let (defaults, flaw) = (&revision.defaults, revision.flaw.unwrap_or_default());
        self.note(format!("user: the template has {defaults} {flaw}"));
        let mut template = include_str!("template.yaml").documents()?.remove(0);
        let mut text = template.text("/spec/defaults").to_owned();
        for (field, value) in defaults.as_object().into_iter().flatten() {
            text += &format!("{field}: {value}\n");
        }
        template["metadata"]["name"] = self.own_template().into();
        template["spec"]["defaults"] = (text + flaw).into();

        // First, since a status may speak of it before the reply is here.
        self.ledger.lock().model.revisions.push(revision);
        let sent = Instant::now();
        self.world.objects.apply(template).await?;
        self.ledger.lock().model.revised(sent..Instant::now());
        Ok(())
    }

    pub fn revision(&self) -> Revision {
        self.ledger.lock().model.latest_revision().clone()
    }

    /// The leaf objects that are named after a machine, as last seen.
    pub fn children(&self, machine: &str) -> Vec<Value> {
        let is_child = |it: &Value| {
            LEAF_KINDS.contains(&it.kind()) && it.name().split('.').next() == Some(machine)
        };
        let objects = self.world.live().into_iter().filter(|it| is_child(it));
        objects.map(|it| Value::clone(&it)).collect()
    }

    fn record(&self, machine: &Value, sent: Instant) {
        let (spec, sim) = (&machine["spec"], &self.world.sim);
        let server = imported_server(spec).and_then(|id| sim.get(Collection::Server, id));
        let parts = |it| ["/bootVolume/id", "/nics/0/nicId"].map(|part| Value::text(it, part));
        let has_children = !self.children(machine.name()).is_empty();
        let mut ledger = self.ledger.lock();
        let imported = imports(spec)
            .chain(server.iter().flat_map(parts))
            .map(String::from);
        ledger.imported.extend(imported);
        let made = sent..Instant::now();
        ledger.model.stored(machine, made, has_children);
    }
}

fn unless_gone<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome
        .map(Some)
        .or_else(|error| match error.downcast_ref() {
            Some(kube::Error::Api(status)) if status.is_not_found() => Ok(None),
            _ => Err(error),
        })
}
