//! Server-side apply of the children that differ.

use std::collections::BTreeSet;

use kube::ResourceExt;
use serde_json::{Value as Json, json};

use super::child::{Child, ChildId};
use super::composer::{Composer, Owner, concurrently};
use super::inventory::{Inventory, Live};
use super::refusal::explain;
use super::{emptied, readiness};
use crate::api::{self, keys};
use crate::reconcile::{Step, Stored};

/// No object has this resource version. An apply that demands it can create, and nothing else.
const CREATE_ONLY: &str = "1";

struct Write<'a> {
    id: &'a ChildId,
    desired: Json,
    digest: String,
}

/// Whether this is how the child was last applied.
pub fn is_applied(child: &Child, inventory: &Inventory) -> bool {
    let live = inventory.live(&child.id);
    live.and_then(|it| it.annotation(keys::APPLIED)) == Some(&api::digest(&child.stored_form()))
}

impl<O: Owner> Composer<'_, O> {
    /// Applies every child that is due and differs. One that is written also gets its
    /// `annotations`, but a change of those alone causes no write.
    pub async fn apply(
        &mut self,
        children: &[Child],
        annotations: &(impl Fn(&ChildId) -> Vec<(&'static str, String)> + Sync),
    ) -> Step {
        self.remember_kinds(children).await?;
        let due = children.iter().filter(|child| self.is_due(child));
        let mut writes: Vec<_> = due.filter_map(|child| self.difference(child)).collect();
        let mut held = Ok(());
        writes.retain(|write| {
            let allowed = self.pass.memory.reverts.check(write.id, &write.digest);
            allowed.map_err(|blocked| held = Err(blocked)).is_ok()
        });
        if !writes.is_empty() && !self.is_owner_confirmed {
            self.confirm_owner().await?;
        }

        // A server, disk or address refers to the kinds before it, so it is applied after them.
        let wave = |Write { id, .. }: &Write| id.kind.is_precious().then(|| id.kind.rank());
        writes.sort_by_key(wave);
        for writes in writes.chunk_by(|one, other| wave(one) == wave(other)) {
            let sends = writes.iter().map(|it| self.send(it, annotations(it.id)));
            let (replies, mut outcome) = (concurrently(sends.collect()).await, Ok(()));
            for (write, reply) in writes.iter().zip(replies) {
                match reply {
                    Ok(reply) => self.take_reply(write, reply),
                    Err(blocked) => {
                        self.pass.memory.unconfirmed.insert(write.id.clone());
                        outcome = outcome.and(Err(blocked));
                    }
                }
            }
            outcome?;
        }
        held
    }

    /// Makes a child that isn't rendered. Gives the refusal if that is for good: its namespace or
    /// CRD is being deleted, or its name has passed to a stranger.
    pub async fn create(&mut self, id: &ChildId, manifest: Json) -> Step<Option<String>> {
        let is_terminating = |it: &kube::core::Status| {
            it.message.ends_with("is being terminated") || it.message.ends_with("is terminating")
        };
        match self.server_side_apply(id, manifest).await? {
            Ok(reply) => self.written(id, reply),
            Err(kube::Error::Api(status)) if status.code == 409 || is_terminating(&status) => {
                return Ok(Some(status.message));
            }
            Err(error) => return Err(error.into()),
        }
        Ok(None)
    }

    /// Only our own kinds are always watched. Any other is noted before its first apply, or a
    /// restart could lose sight of a child, and stays noted until its last child is gone.
    async fn remember_kinds(&mut self, children: &[Child]) -> Step {
        let rendered = children.iter().map(|child| &child.id);
        let ids = rendered
            .chain(self.inventory.children.keys())
            .chain(&self.pass.memory.unconfirmed);
        let others = ids.filter(|id| !id.kind.is_leaf());
        let kinds: BTreeSet<_> = others.map(|id| id.kind.to_string()).collect();
        let noted = self.pass.object.child_kinds();
        let has_grown = kinds.iter().any(|kind| !noted.contains(kind));
        *noted = kinds.into_iter().collect();
        if has_grown {
            self.pass.save_status().await?;
        }
        Ok(())
    }

    fn is_due(&self, child: &Child) -> bool {
        child.deferred.is_none()
            && match self.inventory.live(&child.id) {
                Some(live) => !live.is_deleted(),
                None => readiness::unready_dependency(child, &self.inventory).is_none(),
            }
    }

    /// The digest in the annotation shows a field that we dropped, and the comparison shows one
    /// that somebody else changed.
    fn difference<'a>(&self, child: &'a Child) -> Option<Write<'a>> {
        let (id, desired) = (&child.id, child.stored_form());
        let digest = api::digest(&desired);
        let is_in_step = self.inventory.live(id).is_some_and(|live| {
            let seen = our_part(id, live, &desired);
            let is_normalised = || self.pass.memory.normalised.get(id) == Some(&api::digest(&seen));
            live.annotation(keys::APPLIED) == Some(&digest) && (seen == desired || is_normalised())
        });
        (!is_in_step).then_some(Write {
            id,
            desired,
            digest,
        })
    }

    async fn send(&self, write: &Write<'_>, mut annotations: Vec<(&str, String)>) -> Step<Stored> {
        let mut manifest = write.desired.clone();
        annotations.push((keys::APPLIED, write.digest.clone()));
        for (key, value) in annotations {
            manifest["metadata"]["annotations"][key] = value.into();
        }
        let reply = self.server_side_apply(write.id, manifest).await?;
        reply.map_err(|error| explain(write.id, &write.desired, error))
    }

    async fn server_side_apply(
        &self,
        id: &ChildId,
        mut manifest: Json,
    ) -> Step<kube::Result<Stored>> {
        let metadata = &mut manifest["metadata"];
        metadata["ownerReferences"] = json!([self.owner_reference()]);
        match self.inventory.live(id) {
            Some(live) => metadata["uid"] = json!(live.stored.uid()),
            None => metadata["resourceVersion"] = CREATE_ONLY.into(),
        }
        let api = self.api(&id.kind)?;
        let live = self.inventory.live(id).map(|live| &*live.stored);
        Ok(emptied::apply(&api, &id.name, live, &manifest).await)
    }

    fn take_reply(&mut self, write: &Write, reply: Stored) {
        let (id, desired) = (write.id, &write.desired);
        self.written(id, reply);
        let memory = &mut self.pass.memory;
        memory.reverts.record(id, &write.digest);
        memory.unconfirmed.remove(id);
        // The API server may store another spelling, such as `500m` for `0.5`. That is no difference.
        let seen = self.inventory.live(id).map(|it| our_part(id, it, desired));
        match seen.filter(|seen| seen != desired) {
            Some(seen) => memory.normalised.insert(id.clone(), api::digest(&seen)),
            None => memory.normalised.remove(id),
        };
    }
}

/// The live object, cut down to the fields that `desired` has.
fn our_part(id: &ChildId, live: &Live, desired: &Json) -> Json {
    let mut part = project(&live.body, desired, !id.kind.is_leaf());
    part["metadata"] = project(&json!(live.stored.metadata), &desired["metadata"], false);
    // The items of a list of one of Kubernetes' own kinds come without these.
    for field in ["apiVersion", "kind"] {
        part[field] = desired[field].clone();
    }
    part
}

/// Kubernetes' own kinds leave out what is empty, false or zero. Custom resources keep it.
fn project(live: &Json, desired: &Json, omits_empty: bool) -> Json {
    match (live, desired) {
        (Json::Object(_), Json::Object(fields)) => fields
            .iter()
            .map(|(key, wanted)| (key.clone(), project(&live[key], wanted, omits_empty)))
            .collect(),
        (Json::Array(items), Json::Array(wanted)) if items.len() == wanted.len() => items
            .iter()
            .zip(wanted)
            .map(|(item, wanted)| project(item, wanted, omits_empty))
            .collect(),
        (Json::Null, _) if omits_empty && is_empty(desired) => desired.clone(),
        _ => live.clone(),
    }
}

fn is_empty(value: &Json) -> bool {
    [json!(false), json!(0), json!(""), json!([]), json!({})].contains(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_fields_that_we_set_are_compared() {
        let desired = json!({"ports": [{"port": 1}], "on": false});
        let defaulted = json!({"ports": [{"port": 1, "protocol": "TCP"}], "theirs": 1});
        assert_eq!(project(&defaulted, &desired, true), desired);
        assert_ne!(project(&defaulted, &desired, false), desired);

        let (edited, longer) = (json!([{"port": 2}]), json!([{"port": 1}, {"port": 2}]));
        for ports in [edited, longer, Json::Null] {
            assert_ne!(project(&json!({"ports": ports}), &desired, true), desired);
        }
    }
}
