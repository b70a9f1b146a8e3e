//! All that a trial remembers.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::Violation;
use super::model::Model;
use super::readiness::LastReady;
use super::sightings::Sightings;

pub(super) struct Ledger {
    pub began: Instant,
    pub notes: Vec<(Instant, String)>,
    pub model: Model,
    pub sightings: Sightings,
    /// Those that were caught as they happened.
    pub violations: Vec<Violation>,
    pub last_ready: BTreeMap<String, LastReady>,
    /// When each new process of the operator was up.
    pub restarts: Vec<Instant>,
    pub tampered: BTreeSet<String>,
    /// The IDs of hand-made resources that a spec has asked to take over.
    pub imported: BTreeSet<String>,
    /// The IDs that the operator is known to have called `Retained`.
    pub announced: BTreeSet<String>,
    /// Machines whose connection Secret the operator deleted while a disk of theirs remained.
    pub secret_dropped: BTreeSet<String>,
}

impl Ledger {
    pub fn new() -> Self {
        Self {
            began: Instant::now(),
            notes: Vec::new(),
            model: Model::new(),
            sightings: Sightings::default(),
            violations: Vec::new(),
            last_ready: BTreeMap::new(),
            restarts: Vec::new(),
            tampered: BTreeSet::new(),
            imported: BTreeSet::new(),
            announced: BTreeSet::new(),
            secret_dropped: BTreeSet::new(),
        }
    }
}
