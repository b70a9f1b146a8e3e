//! Work that the cloud has accepted and not yet finished.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    time::{Duration, Instant},
};

use super::{Cloud, Collection};

#[derive(Default)]
pub struct Agenda {
    due: BTreeMap<(Instant, u64), Step>,
    scheduled: u64,
    /// The collections on hold, each with the steps that fell due meanwhile.
    held: HashMap<Collection, Vec<Step>>,
    /// Present while something is done by hand, which takes no time.
    at_once: Option<VecDeque<Step>>,
    /// Present if only calls move the clock: the time, and what each call adds to it.
    ticking: Option<(Instant, Duration)>,
}

struct Step {
    key: String,
    epoch: u64,
    actor: Option<String>,
    work: Work,
}

type Work = Box<dyn FnOnce(&mut Cloud, &str) + Send>;

impl Agenda {
    fn schedule(&mut self, when: Instant, step: Step) {
        self.scheduled += 1;
        self.due.insert((when, self.scheduled), step);
    }

    fn pop_due(&mut self, now: Instant) -> Option<(Instant, Step)> {
        let first = self.due.first_entry().filter(|step| step.key().0 <= now)?;
        Some((first.key().0, first.remove()))
    }
}

impl Cloud {
    /// Works on a resource after `delay`, unless it is gone or interrupted by then.
    pub(super) fn later(
        &mut self,
        key: &str,
        delay: Duration,
        work: impl FnOnce(&mut Self, &str) + Send + 'static,
    ) {
        let step = Step {
            key: key.to_owned(),
            epoch: self.store.get(key).map_or(0, |entry| entry.hidden.epoch),
            actor: self.store.actor.clone(),
            work: Box::new(work),
        };
        match &mut self.agenda.at_once {
            Some(steps) => steps.push_back(step),
            None => self.agenda.schedule(self.store.now + delay, step),
        }
    }

    /// Voids the steps that a resource is waiting for.
    pub fn interrupt(&mut self, key: &str) {
        if let Some(hidden) = self.store.hidden_mut(key) {
            hidden.epoch += 1;
            hidden.resizing = false;
        }
    }

    pub fn tick_with_calls(&mut self, tick: Duration) {
        self.agenda.ticking = Some((self.store.now, tick));
    }

    /// Notes that a call has arrived.
    pub fn tick(&mut self) {
        if let Some((now, tick)) = &mut self.agenda.ticking {
            *now += *tick;
        }
    }

    /// Takes every step that is due, each at its own moment.
    pub fn catch_up(&mut self) {
        let now = self.agenda.ticking.map_or_else(Instant::now, |it| it.0);
        while let Some((due, step)) = self.agenda.pop_due(now) {
            let entry = self.store.get(&step.key);
            match entry.and_then(|entry| self.agenda.held.get_mut(&entry.collection)) {
                Some(held) => held.push(step),
                None => {
                    self.store.now = due;
                    self.take(step);
                }
            }
        }
        self.store.now = now;
        self.store.actor = None;
    }

    /// Runs `work` and all the steps that follow from it, whatever is on hold.
    pub fn at_once<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.agenda.at_once = Some(VecDeque::new());
        let result = work(self);
        while let Some(step) = self.agenda.at_once.as_mut().and_then(VecDeque::pop_front) {
            self.take(step);
        }
        self.agenda.at_once = None;
        result
    }

    pub fn hold(&mut self, collection: Collection) {
        self.agenda.held.entry(collection).or_default();
    }

    pub fn release(&mut self, collection: Collection) {
        for step in self.agenda.held.remove(&collection).unwrap_or_default() {
            self.agenda.schedule(self.store.now, step);
        }
    }

    fn take(&mut self, step: Step) {
        if self.store.get(&step.key).map(|entry| entry.hidden.epoch) == Some(step.epoch) {
            self.store.actor = step.actor;
            (step.work)(self, &step.key);
        }
    }
}
