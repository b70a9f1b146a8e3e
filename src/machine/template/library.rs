//! Compiled templates, shared by their machines.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OnceCell, mpsc};

use crate::api::{MachineTemplate, Reason, TemplateRef, TemplateVersion};
use crate::machine::plan::TemplateOutline;
use crate::machine::render::Template;
use crate::machine::{Pass, renderer};
use crate::reconcile::{Blocked, Cache, Context, ObjectKey, Step, Stored, Subscribers};

type Compiled = (TemplateOutline, Step<Arc<Template>>);

pub struct Library {
    cache: Arc<Cache>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    entries: HashMap<ObjectKey, Arc<Entry>>,
    readers: Subscribers<ObjectKey>,
}

struct Entry {
    stored: Arc<Stored>,
    compiled: OnceCell<Compiled>,
}

impl Library {
    pub fn start(context: &Context) -> Arc<Self> {
        let cache = context.cache::<MachineTemplate>();
        let library = Arc::new(Self {
            cache: cache.clone(),
            state: Mutex::default(),
        });
        let follower = library.clone();
        follow(context, &cache, move |key| _ = follower.refresh(key));
        library
    }

    /// The template that a machine names, if it does. An edit of its spec wakes the machine. Its
    /// status, which changes with each machine of a rollout, wakes nobody.
    pub async fn for_machine(
        &self,
        pass: &Pass,
    ) -> (Option<TemplateOutline>, Step<Option<Arc<Template>>>) {
        let Some(TemplateRef { name, .. }) = &pass.object.spec.template else {
            return (None, Ok(None));
        };
        let key = ObjectKey::new("", name);
        self.state.lock().readers.add(key, &pass.waker);
        let Some((outline, template)) = self.get(name).await else {
            let message = format!(
                "MachineTemplate {name} does not exist; create it, or correct spec.template.name"
            );
            let missing = Blocked::waiting(Reason::WaitingForReference, message).doubtful();
            return (None, Err(missing));
        };
        let template = template.map(Some).map_err(|mut broken| {
            broken.message = format!("MachineTemplate {name} is broken: {}", broken.message);
            broken
        });
        (Some(outline), template)
    }

    /// `None` if there is no such template.
    pub async fn get(&self, name: &str) -> Option<Compiled> {
        let entry = self.refresh(&ObjectKey::new("", name))?;
        let compiled = entry.compiled.get_or_init(|| compile(&entry.stored));
        Some(compiled.await.clone())
    }

    fn refresh(&self, key: &ObjectKey) -> Option<Arc<Entry>> {
        let State { entries, readers } = &mut *self.state.lock();
        let latest = self.cache.get(key);
        let version = |stored: &Stored| TemplateVersion::of(&stored.metadata);
        if entries.get(key).map(|entry| version(&entry.stored)) != latest.as_deref().map(version) {
            entries.remove(key);
            let entry = latest.map(|stored| Entry {
                stored,
                compiled: OnceCell::new(),
            });
            entries.extend(entry.map(|entry| (key.clone(), entry.into())));
            readers.wake(key);
        }
        entries.get(key).cloned()
    }
}

async fn compile(stored: &Stored) -> Compiled {
    let spec = stored.decode::<MachineTemplate>().map(|it| it.spec);
    let outline = TemplateOutline {
        version: TemplateVersion::of(&stored.metadata),
        builtin: spec.as_ref().is_ok_and(|spec| spec.builtin),
        has_resources: !spec.as_ref().is_ok_and(|spec| spec.resources.is_none()),
    };
    let invalid = |why: &dyn ToString| Blocked::stalled(Reason::InvalidTemplate, why.to_string());
    let compile = move || Ok(Template::compile(&spec.map_err(|it| invalid(&it))?)?.into());
    (
        outline,
        renderer::run(&format!("/{}", stored.key()), compile).await,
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
    let shutdown = context.shutdown.clone();
    tokio::spawn(shutdown.run_until_cancelled_owned(async move {
        while let Some(key) = inbox.recv().await {
            changed(&key);
        }
    }));
}
