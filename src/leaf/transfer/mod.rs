//! Copies an image from a URL to STACKIT's upload URL, in the background and in constant memory.
//!
//! STACKIT can't import from a URL or check a digest, and begins its import once the upload is
//! complete. So the last bytes are sent only after the whole file has proved to be the right one.

mod copy;
mod digest;
mod error;
mod guard;
mod source;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

pub use digest::Expected;
pub use error::TransferError;
use guard::Guard;

/// Further transfers wait in line.
const MAX_CONCURRENT: usize = 4;
const REPORT_INTERVAL: Duration = Duration::from_secs(5);

/// What to copy, and where to. Either URL may be pre-signed, so this has no `Debug`.
pub struct Spec {
    pub source_url: String,
    /// It comes from STACKIT, so unlike the source it may be at any address.
    pub upload_url: String,
    /// All of them must match.
    pub digests: Vec<Expected>,
}

/// Sizes are in bytes.
#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// Both are 0 until the source has answered.
    Running {
        sent: u64,
        total: u64,
    },
    Done {
        size: u64,
    },
    Failed(TransferError),
}

/// A transfer in the background. Dropping this stops it, and leaves the upload incomplete.
pub struct Transfer {
    state: Arc<Mutex<State>>,
    _task: AbortOnDropHandle<()>,
}

impl Transfer {
    /// Progress moves in steps of a few seconds, so mirroring it causes few writes.
    pub fn state(&self) -> State {
        self.state.lock().clone()
    }
}

/// Starts transfers, a few at a time.
#[derive(Clone)]
pub struct Transfers {
    guard: Arc<Guard>,
    slots: Arc<Semaphore>,
}

impl Transfers {
    /// Sources must be https at a public address, except for `allowed_hosts` (`host` or
    /// `host:port`), which may be http and private.
    pub fn new(allowed_hosts: Vec<String>) -> Self {
        Self {
            guard: Arc::new(Guard { allowed_hosts }),
            slots: Arc::new(Semaphore::new(MAX_CONCURRENT)),
        }
    }

    /// Checks a source URL as far as possible without network access.
    pub fn check(&self, url: &str) -> Result<(), TransferError> {
        self.guard.check(&source::parse(url)?).map(drop)
    }

    /// `on_change` is called after each change of [`Transfer::state`].
    pub fn start(&self, spec: Spec, on_change: impl Fn() + Send + Sync + 'static) -> Transfer {
        let state = Arc::new(Mutex::new(State::Running { sent: 0, total: 0 }));
        let shared = state.clone();
        let publish = move |state| {
            *shared.lock() = state;
            on_change();
        };
        let Self { guard, slots } = self.clone();
        let task = async move {
            let _slot = slots.acquire().await;
            let mut due = Instant::now();
            let progress = |sent, total| {
                if Instant::now() >= due {
                    due = Instant::now() + REPORT_INTERVAL;
                    publish(State::Running { sent, total });
                }
            };
            match copy::run(&guard, spec, progress).await {
                Ok(size) => publish(State::Done { size }),
                Err(error) => publish(State::Failed(error)),
            }
        };
        Transfer {
            state,
            _task: AbortOnDropHandle::new(tokio::spawn(task.in_current_span())),
        }
    }
}
