//! Everything that happened in a trial, in order.

use std::collections::BTreeMap;

use super::{NAME_LABEL, ledger::Ledger};
use crate::harness::{Json, TEMPLATE, World};

/// Merges what users and faults did, the cloud's writes, and what each object said.
pub(super) fn of(world: &World, ledger: &Ledger) -> String {
    let mut lines = ledger.notes.clone();
    for call in world.sim.writes() {
        let name = call.labels.get(NAME_LABEL).map_or("", String::as_str);
        let (operation, id) = (call.operation, call.id.unwrap_or_default());
        let reply = call.status.map_or("no reply".into(), |it| it.to_string());
        let effect = if call.took_effect { "done" } else { "not done" };
        let line = format!("  cloud: {operation} {name} {id}: {reply}, {effect}");
        lines.push((call.at, line));
    }
    let mut last = BTreeMap::new();
    for version in world.history() {
        let object = &version.object;
        if object.kind() == TEMPLATE && !object.name().starts_with(&world.namespace) {
            continue;
        }
        let state = match (version.removed, object.is_deleted()) {
            (true, _) => "is gone".into(),
            (_, deleted) => format!(
                "(generation {}{}) {} {}",
                object["metadata"]["generation"],
                if deleted { ", deleted" } else { "" },
                object.reason(),
                object.message()
            ),
        };
        if last.insert(object.uid().to_owned(), state.clone()).as_ref() != Some(&state) {
            let line = format!("    {}/{} {state}", object.kind(), object.name());
            lines.push((version.seen, line));
        }
    }
    lines.sort_by_key(|(at, _)| *at);
    let lines = lines.iter().map(|(at, line)| {
        let seconds = at.duration_since(ledger.began).as_secs_f64();
        format!("{seconds:7.3} {line}\n")
    });
    lines.collect()
}
