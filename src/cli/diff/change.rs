//! One thing that would happen, in the words that matter to whoever runs the machine.

use anyhow::Result;
use kube::ResourceExt;
use serde::Serialize;
use serde_json::{Value as Json, json};
use similar::TextDiff;

use super::addresses;
use crate::api::keys;
use crate::cli::mask;
use crate::cli::output::Format;
use crate::compose::{ChildId, Live};
use crate::json::{apply, omit_empty};
use crate::machine::leaves::LeafObject;
use crate::machine::plan::{Disruption, Situation};

/// The operator writes these beside a render, so a dry run of the render alone lacks them.
const BOOKKEEPING: [&str; 4] = [
    keys::APPLIED,
    keys::IMPORT_PENDING,
    keys::RETRY,
    keys::USES_CONNECTION,
];
/// kubectl's copy of the whole manifest, which would show what the masks hide.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const CONTEXT_LINES: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Import,
    Change,
    Restart,
    Stop,
    Replace,
    Retain,
    Delete,
}

#[apply(omit_empty!)]
#[derive(Serialize)]
pub struct Change {
    pub action: Action,
    pub kind: String,
    pub name: String,
    pub note: Option<String>,
    /// Lines that begin with `-`, `+` or a space, and `...` between hunks.
    pub diff: Vec<String>,
}

impl Change {
    fn new(action: Action, id: &ChildId, note: Option<String>) -> Self {
        Self {
            action,
            kind: id.kind.kind.clone(),
            name: id.name.clone(),
            note,
            diff: Vec::new(),
        }
    }

    pub fn deferred(id: &ChildId) -> Self {
        Self::new(Action::Create, id, Some("once the server is known".into()))
    }

    /// The first interface of a server that was made without an object for it.
    pub fn first_interface(id: &ChildId, server: &str) -> Self {
        let note = format!("the first interface of server {server}, which keeps its address");
        Self::new(Action::Import, id, Some(note))
    }

    /// `None` if the two don't differ.
    pub fn between(
        id: &ChildId,
        before: Option<&Live>,
        after: &Live,
        disruption: Option<&Disruption>,
    ) -> Result<Option<Self>> {
        let is_unbound = before.is_none_or(|before| before.cloud_id(&id.kind).is_none());
        if let Some(what) = imported(id, after).filter(|_| is_unbound) {
            return Ok(Some(Self::new(Action::Import, id, Some(what))));
        }
        let Some(before) = before else {
            return Ok(Some(Self::new(Action::Create, id, None)));
        };
        let (mut old, mut new) = (comparable(before), comparable(after));
        if old == new {
            return Ok(None);
        }
        let (action, note) = match disruption {
            Some(it @ Disruption::Replace(_)) => (Action::Replace, Some(format!("it {it}"))),
            Some(it @ Disruption::Resize { is_running: true }) => {
                (Action::Restart, Some(format!("it {it}")))
            }
            Some(Disruption::Stop) => (Action::Stop, None),
            _ => (Action::Change, None),
        };
        let notes = note
            .into_iter()
            .chain(addresses::lost_by(id, before, after, disruption));
        let note = notes.reduce(|all, next| format!("{all}; {next}"));
        mask::versions(&id.kind, &mut old, &mut new);
        let diff = lines(&Format::Yaml.encode(&old)?, &Format::Yaml.encode(&new)?);
        Ok(Some(Self {
            diff,
            ..Self::new(action, id, note)
        }))
    }

    /// A child that its machine no longer renders.
    pub fn removal(situation: &Situation, id: &ChildId, live: &Live) -> Self {
        let is_retained = situation.reason_to_retain(id).is_some();
        let address = addresses::held_by(id, live);
        let (action, note) = match live.cloud_id(&id.kind) {
            None => (Action::Delete, None),
            Some(_) if live.only_observes() => (
                Action::Delete,
                Some("nothing is deleted in the cloud".into()),
            ),
            Some(cloud_id) if is_retained => {
                let with = address.map(|ip| format!(", with the address {ip}"));
                let note = format!("{cloud_id} stays in the cloud{}", with.unwrap_or_default());
                (Action::Retain, Some(note))
            }
            Some(_) if id.kind.is("Volume") => {
                (Action::Delete, Some("the data on it is lost".into()))
            }
            Some(_) => {
                let note = address.map(|ip| format!("the address {ip} is given up"));
                (Action::Delete, note)
            }
        };
        Self::new(action, id, note)
    }
}

/// What a leaf would take over.
fn imported(id: &ChildId, leaf: &Live) -> Option<String> {
    let part = match id.kind.kind.as_str() {
        "Volume" => "boot disk",
        "NetworkInterface" => "first interface",
        _ => "address, if it has one,",
    };
    let of_server = leaf.imports_from_server();
    let of_server = of_server.map(|server| format!("the {part} of server {server}"));
    let named = leaf.common().import_id.filter(|_| id.kind.is_leaf());
    named.or(of_server)
}

/// What a person or a template wrote, without what the cluster adds.
fn comparable(live: &Live) -> Json {
    let mut object = live.body.clone();
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|it, _| !["apiVersion", "kind", "metadata", "status"].contains(&it.as_str()));
    }
    let mut annotations = live.stored.annotations().clone();
    annotations.remove(LAST_APPLIED);
    if live.stored.annotations().contains_key(keys::CHILD) {
        annotations.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()));
    }
    let labels = live.stored.labels();
    for (section, entries) in [("annotations", &annotations), ("labels", labels)] {
        if !entries.is_empty() {
            object["metadata"][section] = json!(entries);
        }
    }
    object
}

fn lines(old: &str, new: &str) -> Vec<String> {
    let diff = TextDiff::from_lines(old, new);
    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        lines.extend((!lines.is_empty()).then(|| "...".to_owned()));
        for line in hunk.iter().flat_map(|it| diff.iter_changes(it)) {
            let text = mask::signatures(line.value().trim_end_matches('\n'));
            lines.push(format!("{} {text}", line.tag()));
        }
    }
    lines
}
