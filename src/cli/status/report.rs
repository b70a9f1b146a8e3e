//! What `status` has to say, whatever the format.

use std::collections::{BTreeMap, HashMap};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;
use serde::Serialize;

use super::MACHINE;
use crate::api::{MachineAddress, Reason, ResourceStatus, StackitMachineStatus};
use crate::compose::readiness::{self, State};
use crate::compose::{ChildId, Live};
use crate::json::{apply, omit_empty};

#[derive(PartialEq, Serialize)]
pub struct Machine {
    pub namespace: String,
    #[serde(flatten)]
    pub entry: Entry,
    pub addresses: Vec<MachineAddress>,
    pub children: Vec<Entry>,
}

/// A machine or one of its children.
#[apply(omit_empty!)]
#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub kind: String,
    pub name: String,
    pub state: State,
    pub reason: String,
    pub message: String,
    pub cloud_id: Option<String>,
    pub created: Option<Time>,
}

/// The machines among `objects`, by namespace and name. Each object comes with its kind.
pub fn machines<'a>(objects: impl Iterator<Item = (&'a str, &'a Live)>) -> Vec<Machine> {
    let mut machines = BTreeMap::new();
    let mut owned: HashMap<_, Vec<_>> = HashMap::new();
    for (kind, object) in objects {
        if kind == MACHINE {
            machines.insert(object.stored.key(), object);
        } else if let Some(owner) = object.stored.controller_uid() {
            owned.entry(owner).or_default().push((kind, object));
        }
    }
    let describe = |machine: &Live| {
        let uid = machine.stored.metadata.uid.as_deref();
        let leaves = uid.and_then(|uid| owned.get(uid));
        Machine::new(machine, leaves.map_or(&[], Vec::as_slice))
    };
    machines.into_values().map(describe).collect()
}

impl Machine {
    fn new(machine: &Live, leaves: &[(&str, &Live)]) -> Self {
        let status: StackitMachineStatus = machine.status();
        let mut children = BTreeMap::new();
        for (kind, leaf) in leaves {
            let (id, entry) = Entry::of(kind, leaf);
            children.insert((id.kind.rank(), id), entry);
        }
        for report in status.resource_statuses {
            add_report(&mut children, report);
        }
        Self {
            namespace: machine.stored.namespace().unwrap_or_default(),
            entry: Entry::of(MACHINE, machine).1,
            addresses: status.addresses,
            children: children.into_values().collect(),
        }
    }
}

/// A leaf's own status is fresher than its machine's report. The report adds the children of other
/// kinds, those that aren't applied yet, and those that the machine no longer wants.
fn add_report(children: &mut BTreeMap<(usize, ChildId), Entry>, report: ResourceStatus) {
    let id = ChildId::from(&report.resource);
    // A leaf with a generation existed once. If it wasn't listed, it has been deleted since.
    let has_gone = id.kind.is_leaf() && report.generation.is_some();
    let reported = Entry {
        kind: report.resource.kind,
        name: report.resource.name,
        state: match report.ready {
            true => State::Ready,
            false => State::Waiting,
        },
        reason: report.reason.unwrap_or_default(),
        message: report.message.unwrap_or_default(),
        cloud_id: None,
        created: None,
    };
    let key = (id.kind.rank(), id);
    match children.get_mut(&key) {
        Some(live)
            if live.state == State::Ready && reported.reason == Reason::Superseded.as_str() =>
        {
            (live.state, live.reason, live.message) =
                (reported.state, reported.reason, reported.message);
        }
        None if !has_gone => drop(children.insert(key, reported)),
        _ => {}
    }
}

impl Entry {
    fn of(kind: &str, object: &Live) -> (ChildId, Self) {
        let id = ChildId::leaf(kind, &object.stored.name_any());
        let health = readiness::health(&id, object);
        let entry = Self {
            kind: kind.into(),
            name: id.name.clone(),
            state: health.state,
            reason: health.reason,
            message: health.message,
            cloud_id: object.cloud_id(&id.kind).map(String::from),
            created: object.stored.creation_timestamp(),
        };
        (id, entry)
    }
}
