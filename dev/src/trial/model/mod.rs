//! What users have asked for, in order. It shares no code with the operator, and does no I/O.

mod fate;
mod thing;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde_json::Value;

pub(super) use self::fate::Stay;
pub(super) use self::thing::{Boot, Build, Kind, Network, Place, Thing};
pub use self::thing::{
    NO_SUCH_TYPE, entry_of, has_own_group, imported_server, imports, named_group,
};
use crate::harness::{Json, merged};

/// How far the operator may be behind, when no status can tell.
pub(super) const LAG: Duration = Duration::from_secs(5);

/// One version of the trial's template.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Revision {
    /// Fields of a machine.
    pub defaults: Value,
    /// Text that keeps it from rendering.
    pub flaw: Option<&'static str>,
}

impl Revision {
    /// The spec of a machine on this revision. Where it is broken, only the machine's own fields.
    pub fn fill(&self, own: &Value) -> Value {
        let mut spec = own.clone();
        if own["template"].is_null() || self.flaw.is_some() {
            return spec;
        }
        for (field, default) in self.defaults.as_object().into_iter().flatten() {
            spec[field] = match (field.as_str(), &own[field]) {
                (_, Value::Null) => default.clone(),
                ("bootVolume" | "labels", own) => merged(default.clone(), own.clone()),
                (_, own) => own.clone(),
            };
        }
        spec
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Life {
    Alive,
    Deleted,
    Orphaned,
}

/// What a machine and its template said, from one edit of either to the next.
#[derive(Clone, Debug)]
struct Wish {
    /// The edit took effect between its request and its reply.
    made: Range<Instant>,
    /// The UID and generation.
    version: (String, i64),
    life: Life,
    own: Value,
    /// With the template's defaults.
    spec: Value,
    revision: usize,
    is_broken: bool,
    /// No child of an earlier machine of this name was left to adopt.
    starts_afresh: bool,
    /// A status showed that the operator had caught up with it.
    was_seen: bool,
    /// The names of the resources that made up the machine when it was Ready, by ID.
    in_use: BTreeMap<String, String>,
    /// When it was first seen Ready.
    ready: Option<Instant>,
}

/// A user's deletion of a child object.
pub(super) struct Removal {
    pub kind: String,
    pub name: String,
    pub uid: String,
    pub at: Instant,
    pub gone: Option<Instant>,
    /// When the machine was next Ready, and so had done what the deletion asks.
    pub settled: Option<Instant>,
}

pub(super) struct Model {
    wishes: BTreeMap<String, Vec<Wish>>,
    pub revisions: Vec<Revision>,
    /// When the template was last edited.
    revised: Option<Instant>,
    pub removals: Vec<Removal>,
}

impl Model {
    pub fn new() -> Self {
        Self {
            wishes: BTreeMap::new(),
            revisions: vec![Revision::default()],
            revised: None,
            removals: Vec::new(),
        }
    }

    /// Takes a machine as the API server stored it, so a refused edit never counts.
    pub fn stored(&mut self, machine: &Value, made: Range<Instant>, has_children: bool) {
        let (version, last) = (version(machine), self.of(machine.name()).last());
        if last.is_some_and(|last| last.version == version) {
            return;
        }
        let same = last.filter(|last| last.version.0 == version.0);
        let wish = Wish {
            made,
            life: same.map_or(Life::Alive, |last| last.life),
            starts_afresh: same.is_none() && !has_children,
            version,
            own: machine["spec"].clone(),
            spec: Value::Null,
            revision: 0,
            is_broken: false,
            was_seen: false,
            in_use: BTreeMap::new(),
            ready: None,
        };
        self.push(machine.name(), wish);
    }

    pub fn deleted(&mut self, name: &str, life: Life, made: Range<Instant>) {
        if let Some(mut wish) = self.next_wish(name, made) {
            wish.life = life;
            wish.version.1 += 1;
            self.push(name, wish);
        }
    }

    /// The last of `revisions` was stored.
    pub fn revised(&mut self, made: Range<Instant>) {
        self.revised = Some(made.end);
        for name in Vec::from_iter(self.wishes.keys().cloned()) {
            let wish = self.next_wish(&name, made.clone());
            if let Some(wish) = wish.filter(Wish::has_template) {
                self.push(&name, wish);
            }
        }
    }

    /// The operator wrote this machine's status.
    pub fn observed(&mut self, machine: &Value) {
        // A status doesn't say which revision the operator had looked at.
        let settled = self.revised.map(|at| at + LAG);
        if let Some(wish) = self.wish_behind(machine, 0)
            && machine.is_observed()
        {
            wish.was_seen |= !wish.has_template() || settled.is_none_or(|at| at < wish.made.start);
        }
    }

    /// The machine was Ready on these resources.
    pub fn ready(
        &mut self,
        machine: &Value,
        revision: usize,
        in_use: BTreeMap<String, String>,
        at: Instant,
    ) {
        if let Some(wish) = self.wish_behind(machine, revision) {
            wish.in_use.extend(in_use);
            wish.ready.get_or_insert(at);
        }
        for removal in &mut self.removals {
            if removal.name == machine.name() && removal.gone.is_some_and(|gone| gone < at) {
                removal.settled.get_or_insert(at);
            }
        }
    }

    /// The name of the object that was asked to take this server or data disk over.
    pub fn importer(&self, id: &str) -> Option<String> {
        let object = |machine: &str, wish: &Wish| {
            let entries = wish.own.items("/volumes");
            match entries.iter().find(|entry| entry["importId"] == id) {
                Some(entry) => Some(format!("{machine}.{}", entry.text("/name"))),
                None => (imported_server(&wish.own) == Some(id)).then(|| machine.into()),
            }
        };
        let mut machines = self.wishes.iter();
        machines.find_map(|(name, wishes)| wishes.iter().find_map(|wish| object(name, wish)))
    }

    /// Every size that was ever asked for one of the machine's disks.
    pub fn sizes(&self, machine: &str) -> Vec<i64> {
        let specs = self.of(machine).iter().map(|wish| &wish.spec);
        let disks =
            specs.flat_map(|spec| spec.items("/volumes").iter().chain([&spec["bootVolume"]]));
        disks.filter_map(|disk| disk["size"].as_i64()).collect()
    }

    /// The specs that have named a server to import.
    pub fn importing(&self, machine: &str) -> Vec<Value> {
        let specs = self.of(machine).iter().map(|wish| wish.spec.clone());
        specs.filter(|it| imported_server(it).is_some()).collect()
    }

    /// Whether the machine is there to stay, with a security group of its own.
    pub fn wants_group(&self, machine: &str) -> bool {
        let last = self.of(machine).last();
        last.is_some_and(|it| it.life == Life::Alive && has_own_group(&it.spec))
    }

    pub fn latest_revision(&self) -> &Revision {
        self.revisions.last().expect("there is a first revision")
    }

    fn of(&self, machine: &str) -> &[Wish] {
        self.wishes.get(machine).map_or(&[], Vec::as_slice)
    }

    fn wish_behind(&mut self, machine: &Value, revision: usize) -> Option<&mut Wish> {
        let mut wishes = self.wishes.get_mut(machine.name())?.iter_mut();
        wishes.find(|wish| wish.version == version(machine) && wish.revision >= revision)
    }

    fn next_wish(&self, machine: &str, made: Range<Instant>) -> Option<Wish> {
        Some(Wish {
            made,
            starts_afresh: false,
            was_seen: false,
            in_use: BTreeMap::new(),
            ready: None,
            ..self.of(machine).last()?.clone()
        })
    }

    fn push(&mut self, machine: &str, mut wish: Wish) {
        let revision = self.latest_revision();
        wish.spec = revision.fill(&wish.own);
        wish.is_broken = wish.has_template() && (revision.flaw.is_some() || wish.has_idle_groups());
        wish.revision = self.revisions.len() - 1;
        self.wishes.entry(machine.into()).or_default().push(wish);
    }
}

impl Wish {
    fn has_template(&self) -> bool {
        !self.own["template"].is_null()
    }

    /// Whether no interface would heed its groups. With a template, only the render refuses that.
    fn has_idle_groups(&self) -> bool {
        let spec = &self.spec;
        let mut interfaces = spec.items("/interfaces").iter().chain([&spec["network"]]);
        (has_own_group(spec) || !spec.items("/securityGroupRefs").is_empty())
            && interfaces.all(|it| it["nicSecurity"] == false)
    }

    fn is_going(&self) -> bool {
        self.life == Life::Deleted && self.own["deletionProtection"] != true
    }

    fn keeps_everything(&self) -> bool {
        self.own["deletionProtection"] == true || self.own["deletionPolicy"] == "Retain"
    }

    /// Whether the field is up to a template that doesn't render.
    fn leaves_open(&self, pointer: &str) -> bool {
        self.is_broken && self.own.pointer(pointer).is_none()
    }
}

fn version(machine: &Value) -> (String, i64) {
    let generation = machine["metadata"]["generation"].as_i64();
    (machine.uid().into(), generation.unwrap_or_default())
}

#[cfg(test)]
mod tests;
