//! Turning changes, wake-ups and timers into passes.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::StreamExt;
use tokio::{
    sync::mpsc,
    task::{self, JoinError, JoinSet},
    time::Instant,
};
use tokio_util::time::{DelayQueue, delay_queue};

use super::{
    Cache, Context, ObjectKey, Reconciler, Waker,
    queue::{Placement, Queue},
    task::{ObjectState, Task},
};

const AFTER_PANIC: Duration = Duration::from_secs(60);

/// Reconciles every object of a kind until `context.shutdown`. The context must be synced.
pub async fn run<R: Reconciler>(context: Arc<Context>, reconciler: Arc<R>) {
    let (signals, mut inbox) = mpsc::unbounded_channel();
    let cache = context.cache::<R::Object>();
    let changes = signals.clone();
    cache.follow(move |key| _ = changes.send(Signal::Changed(key.clone())));

    let mut controller = Controller {
        queue: Queue::new(context.concurrency),
        context: context.clone(),
        reconciler,
        cache,
        signals,
        objects: HashMap::new(),
        timers: DelayQueue::new(),
        tasks: JoinSet::new(),
        running: HashMap::new(),
    };
    loop {
        tokio::select! {
            biased;
            () = context.shutdown.cancelled() => break,
            Some(signal) = inbox.recv() => match signal {
                Signal::Changed(key) => controller.changed(key),
                Signal::Woken(key) => controller.enqueue(key),
            },
            Some(ended) = controller.tasks.join_next_with_id() => controller.end_task(ended),
            Some(due) = controller.timers.next() => controller.timer_fired(due.into_inner()),
        }
        // A burst of signals about one object becomes one pass.
        if inbox.is_empty() {
            controller.start_tasks();
        }
    }
    while controller.tasks.join_next().await.is_some() {}
}

type Ended<M> = Result<(task::Id, Box<ObjectState<M>>), JoinError>;

enum Signal {
    /// The object itself changed, appeared or went.
    Changed(ObjectKey),
    /// Something that it read did.
    Woken(ObjectKey),
}

struct Controller<R: Reconciler> {
    context: Arc<Context>,
    reconciler: Arc<R>,
    cache: Arc<Cache>,
    signals: mpsc::UnboundedSender<Signal>,
    objects: HashMap<ObjectKey, Tracked<R::Memory>>,
    queue: Queue<ObjectKey>,
    timers: DelayQueue<ObjectKey>,
    tasks: JoinSet<Box<ObjectState<R::Memory>>>,
    running: HashMap<task::Id, ObjectKey>,
}

struct Tracked<M> {
    uid: Option<String>,
    generation: Option<i64>,
    placement: Placement,
    waker: Waker,
    arrived: Instant,
    timer: Option<delay_queue::Key>,
    /// `None` while a pass runs.
    state: Option<Box<ObjectState<M>>>,
}

impl<R: Reconciler> Controller<R> {
    fn changed(&mut self, key: ObjectKey) {
        let object = self.cache.get(&key);
        if let Some(tracked) = self.objects.get(&key) {
            if tracked.state.is_none() {
                return; // `end_task` looks again.
            }
            if object.as_ref().map(|object| &object.metadata.uid) != Some(&tracked.uid) {
                self.set_timer(&key, None);
                self.objects.remove(&key);
            }
        }
        let Some(object) = object else { return };

        let tracked = self.objects.entry(key.clone()).or_insert_with(|| {
            let (signals, key) = (self.signals.clone(), key.clone());
            Tracked {
                uid: object.metadata.uid.clone(),
                generation: None,
                placement: Placement::default(),
                waker: Waker::new(move || _ = signals.send(Signal::Woken(key.clone()))),
                arrived: Instant::now(),
                timer: None,
                state: Some(Box::default()),
            }
        });
        if tracked.generation != object.metadata.generation {
            // Edits go first: a person waits for each, while creates and deletes come in bulk.
            let edited = tracked.generation.is_some();
            tracked.placement = Placement {
                lane: self.reconciler.lane(&object).into(),
                urgent: edited && object.metadata.deletion_timestamp.is_none(),
            };
            tracked.generation = object.metadata.generation;
        }
        let handled = tracked.state.as_ref().map(|s| s.handled_version);
        if handled != Some(object.version()) {
            self.enqueue(key);
        }
    }

    fn enqueue(&mut self, key: ObjectKey) {
        if let Some(tracked) = self.objects.get(&key) {
            self.queue.push(key, tracked.placement.clone());
        }
    }

    fn timer_fired(&mut self, key: ObjectKey) {
        if let Some(tracked) = self.objects.get_mut(&key) {
            tracked.timer = None;
        }
        self.enqueue(key);
    }

    fn set_timer(&mut self, key: &ObjectKey, delay: Option<Duration>) {
        let Some(tracked) = self.objects.get_mut(key) else {
            return;
        };
        if let Some(timer) = tracked.timer.take() {
            self.timers.try_remove(&timer);
        }
        tracked.timer = delay.map(|delay| self.timers.insert(key.clone(), delay));
    }

    fn start_tasks(&mut self) {
        while let Some(key) = self.queue.pop() {
            match self.task(&key) {
                Some(task) => _ = self.running.insert(self.tasks.spawn(task.run()).id(), key),
                None => self.queue.finish(key),
            }
        }
    }

    fn task(&mut self, key: &ObjectKey) -> Option<Task<R>> {
        let tracked = self.objects.get_mut(key)?;
        let stored = self.cache.get(key);
        Some(Task {
            stored: stored.filter(|object| object.metadata.uid == tracked.uid)?,
            context: self.context.clone(),
            reconciler: self.reconciler.clone(),
            waker: tracked.waker.clone(),
            urgent: tracked.placement.urgent,
            arrived: tracked.arrived,
            state: tracked.state.take()?,
        })
    }

    fn end_task(&mut self, ended: Ended<R::Memory>) {
        let (id, state) = ended.unwrap_or_else(|panic| {
            tracing::error!("a pass panicked, and will run again");
            let mut state = Box::<ObjectState<_>>::default();
            let object = self.running.get(&panic.id());
            let object = object.and_then(|key| self.cache.get(key));
            state.handled_version = object.map_or(0, |object| object.version());
            state.recheck = Some(AFTER_PANIC);
            (panic.id(), state)
        });
        let Some(key) = self.running.remove(&id) else {
            return;
        };
        self.set_timer(&key, state.recheck);
        if let Some(tracked) = self.objects.get_mut(&key) {
            tracked.placement.urgent &= !state.settled;
            tracked.state = Some(state);
        }
        self.queue.finish(key.clone());
        self.changed(key);
    }
}
