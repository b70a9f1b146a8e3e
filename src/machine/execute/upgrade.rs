//! Handing the security groups of a Server that has no interfaces over to those that it is to have.
//!
//! A Server can't have both. An apply drops only fields that we set, and after a restore from a
//! backup they count as somebody else's.

use serde_json::{Value as Json, json};

use crate::compose::{Child, Live};
use crate::machine::Composer;
use crate::machine::render::GROUP_FIELDS;
use crate::reconcile::Step;

pub async fn move_groups(composer: &mut Composer<'_>, children: &[Child]) -> Step {
    let is_due = |it: &&Child| it.builtin && it.id.kind.is("Server") && it.deferred.is_none();
    let patches = children.iter().filter(is_due).filter_map(|server| {
        let live = composer.inventory.live(&server.id)?;
        let patch = patch(server, live, children).filter(|_| !live.is_deleted())?;
        Some((server.id.clone(), live.stored.clone(), patch))
    });
    composer.patch(patches.collect()).await
}

/// `None` if an interface lacks any of the groups. One that a person added is then not dropped.
fn patch(server: &Child, live: &Live, children: &[Child]) -> Option<Json> {
    let mut spec = json!({"interfaceRefs": server.body["spec"].get("interfaceRefs")?});
    let name = &spec["interfaceRefs"][0]["name"];
    let is_first = |it: &&Child| it.id.kind.is("NetworkInterface") && *name == it.id.name;
    let first = children.iter().find(is_first)?;
    let mut has_groups = false;
    for field in GROUP_FIELDS {
        for group in live.body["spec"][field].as_array().into_iter().flatten() {
            let moved = first.body["spec"][field].as_array()?;
            moved.iter().find(|it| *it == group)?;
            has_groups = true;
        }
        spec[field] = Json::Null;
    }
    has_groups.then(|| json!({"spec": spec}))
}
