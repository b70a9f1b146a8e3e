//! The `depends-on` annotation.

use std::collections::{BTreeMap, BTreeSet};

use super::Error;
use crate::api::keys;
use crate::compose::{Child, ChildId};

/// Fills in each child's `depends_on`, and refuses a wait that could never end.
pub fn link(children: &mut [Child]) -> Result<(), Error> {
    let ids: Vec<_> = children.iter().map(|child| child.id.clone()).collect();
    for child in children.iter_mut() {
        let written = child.body["metadata"]["annotations"][keys::DEPENDS_ON].as_str();
        let written = written.into_iter().flat_map(|list| list.split(','));
        for (place, wanted) in (1..).zip(written.map(str::trim)) {
            let is_it = |id: &&ChildId| wanted.split_once('/') == Some((&id.kind.kind, &id.name));
            let Some(found) = ids.iter().find(is_it) else {
                return Err(Error::failed(format!(
                    "{}: entry {place} of its depends-on is no child of this machine; write Kind/name",
                    child.id
                )));
            };
            child.depends_on.push(found.clone());
        }
    }
    let edges = children
        .iter()
        .map(|child| (&child.id, child.depends_on.as_slice()))
        .collect();
    let mut cleared = BTreeSet::new();
    let mut visit = |id| visit(id, &edges, &mut Vec::new(), &mut cleared);
    ids.iter().try_for_each(&mut visit).map_err(Error::failed)
}

fn visit<'a>(
    id: &'a ChildId,
    edges: &BTreeMap<&'a ChildId, &'a [ChildId]>,
    path: &mut Vec<&'a ChildId>,
    cleared: &mut BTreeSet<&'a ChildId>,
) -> Result<(), String> {
    if path.contains(&id) {
        let cycle = path.iter().skip_while(|step| **step != id).chain([&id]);
        let cycle: Vec<_> = cycle.map(ToString::to_string).collect();
        return Err(format!("depends-on has a cycle: {}", cycle.join(" -> ")));
    }
    if !cleared.contains(id) {
        path.push(id);
        for next in edges.get(id).copied().unwrap_or_default() {
            visit(next, edges, path, cleared)?;
        }
        path.pop();
        cleared.insert(id);
    }
    Ok(())
}
