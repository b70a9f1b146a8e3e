//! Compiled templates, shared by their machines.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::disposal::TemplateOutline;
use super::render::Template;
use crate::api::{MachineTemplate, Reason, TemplateVersion};
use crate::reconcile::{Blocked, Cache, Context, ObjectKey, Step, Stored, Subscribers, Waker};

pub struct Library {
    cache: Arc<Cache>,
    shelf: Mutex<Shelf>,
}

#[derive(Default)]
struct Shelf {
    entries: HashMap<ObjectKey, Arc<Entry>>,
    readers: Subscribers<ObjectKey>,
}

struct Entry {
    stored: Arc<Stored>,
    compiled: OnceLock<(TemplateOutline, Step<Arc<Template>>)>,
}

impl Library {
    pub fn start(context: &Context) -> Arc<Self> {
        let cache = context.cache::<MachineTemplate>();
        let library = Arc::new(Self {
            cache: cache.clone(),
            shelf: Mutex::default(),
        });
        let follower = library.clone();
        follow(context, &cache, move |key| _ = follower.refresh(key));
        library
    }

    /// Wakes `waker` when the template's spec changes. Its status, which changes with each machine
    /// of a rollout, wakes nobody.
    pub fn subscribe(&self, name: &str, waker: &Waker) {
        self.shelf
            .lock()
            .readers
            .add(ObjectKey::new("", name), waker);
    }

    /// `None` if there is no such template.
    pub fn get(&self, name: &str) -> Option<(TemplateOutline, Step<Arc<Template>>)> {
        let entry = self.refresh(&ObjectKey::new("", name))?;
        Some(
            entry
                .compiled
                .get_or_init(|| compile(&entry.stored))
                .clone(),
        )
    }

    fn refresh(&self, key: &ObjectKey) -> Option<Arc<Entry>> {
        let mut shelf = self.shelf.lock();
        let latest = self.cache.get(key);
        let edition = |stored: &Stored| (stored.metadata.uid.clone(), stored.metadata.generation);
        if shelf.entries.get(key).map(|entry| edition(&entry.stored))
            != latest.as_deref().map(edition)
        {
            shelf.entries.remove(key);
            let entry = latest.map(|stored| Entry {
                stored,
                compiled: OnceLock::new(),
            });
            shelf
                .entries
                .extend(entry.map(|entry| (key.clone(), entry.into())));
            shelf.readers.wake(key);
        }
        shelf.entries.get(key).cloned()
    }
}

fn compile(stored: &Stored) -> (TemplateOutline, Step<Arc<Template>>) {
    let spec = stored
        .decode::<MachineTemplate>()
        .map(|template| template.spec);
    let outline = TemplateOutline {
        version: TemplateVersion::of(&stored.metadata),
        builtin: spec.as_ref().is_ok_and(|spec| spec.builtin),
        has_resources: !spec.as_ref().is_ok_and(|spec| spec.resources.is_none()),
    };
    let spec = spec.map_err(|error| Blocked::stalled(Reason::InvalidTemplate, error.to_string()));
    (
        outline,
        spec.and_then(|spec| Ok(Template::compile(&spec)?.into())),
    )
}

/// Calls `changed` for each object of a cache before it returns, and after every later change.
/// Unlike a cache's own follower, `changed` may read the cache.
pub fn follow(
    context: &Context,
    cache: &Cache,
    changed: impl Fn(&ObjectKey) + Send + Sync + 'static,
) {
    let (changes, mut inbox) = mpsc::unbounded_channel();
    cache.follow(move |key| _ = changes.send(key.clone()));
    while let Ok(key) = inbox.try_recv() {
        changed(&key);
    }
    tokio::spawn(
        context
            .shutdown
            .clone()
            .run_until_cancelled_owned(async move {
                while let Some(key) = inbox.recv().await {
                    changed(&key);
                }
            }),
    );
}
