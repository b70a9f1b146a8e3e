//! The one thread on which users' templates and overrides are worked out.
//!
//! They can be slow, so they stay off the threads that serve I/O. The limits on a render bound its
//! memory, and with one render at a time they bound that of the process.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};

use super::render::stack;
use crate::api::Reason;
use crate::reconcile::{Blocked, Step};

type Turn = tokio::sync::Mutex<()>;

static THREAD: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_current_thread()
        .max_blocking_threads(1)
        .thread_keep_alive(Duration::from_secs(u32::MAX.into()))
        .thread_name(stack::THREAD_NAME)
        .thread_stack_size(stack::BYTES)
        .build()
});

static TURNS: LazyLock<Mutex<HashMap<String, Weak<Turn>>>> = LazyLock::new(Mutex::default);

/// Lanes take turns, so that `work` waits for at most one piece of work from each other lane.
pub async fn run<T: Send + 'static>(
    lane: &str,
    work: impl FnOnce() -> Step<T> + Send + 'static,
) -> Step<T> {
    let interrupted = || Blocked::failed(Reason::RenderFailed, "the render was interrupted");
    let thread = THREAD.as_ref().map_err(|_| interrupted())?;
    let _turn = turn(lane).lock_owned().await;
    let done = thread.spawn_blocking(work).await;
    done.map_err(|_| interrupted())?
}

fn turn(lane: &str) -> Arc<Turn> {
    let mut turns = TURNS.lock();
    turns.get(lane).and_then(Weak::upgrade).unwrap_or_else(|| {
        let turn = Arc::default();
        turns.retain(|_, turn| turn.strong_count() > 0);
        turns.insert(lane.into(), Arc::downgrade(&turn));
        turn
    })
}
