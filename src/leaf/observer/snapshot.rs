//! The cache of one kind of cloud resource, and how old each entry is.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ops::Deref,
    sync::Arc,
};

use tokio::time::Instant;

use crate::{leaf::identity::Identity, reconcile::Subscribers, stackit::Resource};

/// Something that an object can wait for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Interest {
    /// Any change to this resource.
    Id(Arc<str>),
    /// A resource gaining or losing an object's labels.
    Labelled(Identity),
}

/// A resource, and when the read that saw it began.
#[derive(Clone)]
pub struct Seen<R> {
    resource: Arc<R>,
    pub at: Instant,
}

impl<R> Seen<R> {
    pub(super) fn new(resource: R, at: Instant) -> Self {
        let resource = Arc::new(resource);
        Self { resource, at }
    }
}

impl<R> Deref for Seen<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.resource
    }
}

pub(super) enum Known<R> {
    Present(Seen<R>),
    /// A read of this very resource gave a 404.
    Gone,
    /// We wrote to it, or a list disagrees or showed only a part. Only a read of it can tell.
    Stale,
}

struct Record<R> {
    resource: Option<Arc<R>>,
    /// Observations that began before this are out of date.
    at: Instant,
    stale: bool,
}

pub(super) struct Snapshot<R> {
    /// When the latest successful list began.
    pub listed_at: Option<Instant>,
    pub subscribers: Subscribers<Interest>,
    records: HashMap<Arc<str>, Record<R>>,
    by_identity: HashMap<Identity, BTreeSet<Arc<str>>>,
    /// The IDs that the latest list showed only in part.
    partial: HashSet<String>,
    /// What we have just made, and until when lists may lack it. It is kept even if its object goes,
    /// or the next object of that name would make another.
    pub newborn: HashMap<Arc<str>, Instant>,
}

impl<R> Default for Snapshot<R> {
    fn default() -> Self {
        Self {
            listed_at: None,
            subscribers: Subscribers::default(),
            records: HashMap::new(),
            by_identity: HashMap::new(),
            partial: HashSet::new(),
            newborn: HashMap::new(),
        }
    }
}

impl<R: Resource> Snapshot<R> {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn known(&self, id: &str) -> Option<Known<R>> {
        let record = self.records.get(id)?;
        Some(match record.seen() {
            _ if record.stale => Known::Stale,
            Some(seen) => Known::Present(seen),
            None => Known::Gone,
        })
    }

    /// Stale ones are included: missing a match could make a duplicate.
    pub fn labelled(&self, identity: &Identity) -> Vec<Seen<R>> {
        let ids = self.by_identity.get(identity).into_iter().flatten();
        ids.filter_map(|id| self.records.get(id)?.seen()).collect()
    }

    /// Stale ones are included here too.
    pub fn all(&self) -> Vec<Seen<R>> {
        self.records.values().filter_map(Record::seen).collect()
    }

    pub fn invalidate(&mut self, id: &str) {
        if let Some(record) = self.records.get_mut(id) {
            (record.at, record.stale) = (Instant::now(), true);
        }
    }

    /// Takes a read by ID, and returns what changed.
    pub fn read(&mut self, id: &str, seen: Option<Seen<R>>, began: Instant) -> Vec<Interest> {
        let mut changes = Vec::new();
        if self.records.get(id).is_none_or(|record| record.at <= began) {
            self.put(id.into(), seen.map(|s| s.resource), began, &mut changes);
        }
        self.announce(changes)
    }

    /// Takes a list, and returns what changed. Lists can lag, so one never proves that something is
    /// gone, nor overrules a 404 for an ID that can't come back.
    pub fn listed(&mut self, resources: Vec<R>, began: Instant) -> Vec<Interest> {
        let mut changes = Vec::new();
        let mut contradicted = HashSet::new();
        for resource in resources {
            match self.records.get_mut(resource.id()) {
                Some(record) if record.at > began => {}
                // Keeping the old copy lets the whole list be freed, without holes in the heap.
                Some(record) if record.resource.as_deref() == Some(&resource) => {
                    (record.at, record.stale) = (began, false);
                }
                Some(Record { resource: None, .. }) if !R::REUSES_IDS => {
                    contradicted.insert(resource.id().to_owned());
                }
                _ => {
                    let id = resource.id().into();
                    self.put(id, Some(resource.into()), began, &mut changes);
                }
            }
        }

        self.newborn.retain(|_, until| began < *until);
        let mut unwanted = Vec::new();
        for (id, record) in self.records.iter_mut().filter(|(_, r)| r.at < began) {
            let interest = Interest::Id(id.clone());
            let contradicted = contradicted.contains(&**id);
            let is_wanted = self.subscribers.has(&interest) || self.newborn.contains_key(id);
            if !is_wanted && record.is_forgettable(contradicted) {
                unwanted.push(id.clone());
            } else if (contradicted || record.resource.is_some()) && !record.stale {
                record.stale = true;
                changes.push(interest);
            }
        }
        for id in unwanted {
            self.put(id.clone(), None, began, &mut changes);
            self.records.remove(&id);
        }
        self.listed_at = Some(began);
        self.announce(changes)
    }

    /// Takes the IDs that a list showed only in part. What is hidden may have changed, so their
    /// objects wake each time, and once more when it shows again.
    pub fn doubt(&mut self, partial: HashSet<String>) {
        for id in &partial {
            if let Some(record) = self.records.get_mut(id.as_str()) {
                record.stale = true;
            }
        }
        for id in partial.union(&self.partial) {
            self.subscribers.wake(&Interest::Id(id.as_str().into()));
        }
        self.partial = partial;
    }

    fn put(&mut self, id: Arc<str>, new: Option<Arc<R>>, at: Instant, changes: &mut Vec<Interest>) {
        let record = Record {
            resource: new.clone(),
            at,
            stale: false,
        };
        let old = self.records.insert(id.clone(), record);
        let old = old.and_then(|record| record.resource);
        if old == new {
            return;
        }
        let identities = |it: Arc<R>| Vec::from_iter(Identity::all_of(it.labels()));
        let [was, is] = [old, new].map(|it| it.map(identities).unwrap_or_default());
        if was != is {
            for was in &was {
                if let Some(ids) = self.by_identity.get_mut(was)
                    && ids.remove(&id)
                    && ids.is_empty()
                {
                    self.by_identity.remove(was);
                }
            }
            for is in &is {
                let ids = self.by_identity.entry(is.clone()).or_default();
                ids.insert(id.clone());
            }
            changes.extend(was.into_iter().chain(is).map(Interest::Labelled));
        }
        changes.push(Interest::Id(id));
    }

    fn announce(&mut self, changes: Vec<Interest>) -> Vec<Interest> {
        changes.iter().for_each(|what| self.subscribers.wake(what));
        changes
    }
}

impl<R: Resource> Record<R> {
    fn seen(&self) -> Option<Seen<R>> {
        let resource = self.resource.clone()?;
        let at = self.at;
        Some(Seen { resource, at })
    }

    /// Whether to drop a record that the latest list didn't confirm. One that was present a moment
    /// ago stays for another round, since its object may be between two passes.
    fn is_forgettable(&self, listed_after_404: bool) -> bool {
        match self.resource {
            None => !listed_after_404,
            Some(_) => self.stale,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::{leaf::testing::merged, reconcile::Waker, stackit::wire::Network};

    fn network(name: &str) -> Network {
        merged(&[&format!("id: a, name: '{name}'")])
    }

    fn later(seconds: u64) -> Instant {
        Instant::now() + Duration::from_secs(seconds)
    }

    fn describe(snapshot: &Snapshot<Network>) -> String {
        match snapshot.known("a") {
            Some(Known::Present(seen)) => seen.name.clone(),
            Some(Known::Gone) => "gone".into(),
            Some(Known::Stale) => "stale".into(),
            None => "unknown".into(),
        }
    }

    #[test]
    fn a_list_that_began_before_a_write_is_not_believed() {
        let mut snapshot = Snapshot::default();
        let before = Instant::now() - Duration::from_millis(1);
        snapshot.listed(vec![network("old")], before);
        snapshot.invalidate("a");
        snapshot.listed(vec![network("old")], before);
        assert_eq!(describe(&snapshot), "stale");
        assert_eq!(snapshot.all().len(), 1, "a write hides it from a search");
        snapshot.listed(vec![network("new")], later(1));
        assert_eq!(describe(&snapshot), "new");
    }

    #[test]
    fn only_a_404_means_gone_and_no_list_overrules_it() {
        let mut snapshot = Snapshot::default();
        snapshot.listed(vec![network("n")], later(1));
        snapshot.listed(vec![], later(2));
        assert_eq!(describe(&snapshot), "stale");

        snapshot.read("a", None, later(3));
        let waker = Waker::new(|| ());
        snapshot.subscribers.add(Interest::Id("a".into()), &waker);
        snapshot.listed(vec![], later(4));
        assert_eq!(describe(&snapshot), "gone");
        snapshot.listed(vec![network("n")], later(5));
        assert_eq!(describe(&snapshot), "stale");
    }

    #[test]
    fn what_nobody_asks_about_is_forgotten_once_it_is_gone() {
        let mut snapshot = Snapshot::default();
        snapshot.listed(vec![network("n")], later(1));
        snapshot.listed(vec![], later(2));
        snapshot.listed(vec![], later(3));
        assert_eq!(describe(&snapshot), "unknown");
    }
}
