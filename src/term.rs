//! The time in which this process may write, to STACKIT or to Kubernetes.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

/// The election extends it, and each write checks it as it is sent. Ending the process would not
/// do: one that wakes from a freeze sends what it had queued before it gets to exit.
///
/// The default one has not begun.
#[derive(Clone, Default)]
pub struct Term(Arc<Mutex<Option<Deadline>>>);

/// A moment by both clocks. The steady one stands still while a laptop sleeps, and the other can be
/// set back.
#[derive(Clone, Copy)]
pub struct Deadline(Instant, SystemTime);

/// Why a request was not sent.
#[derive(Debug, thiserror::Error)]
#[error("the operator's Lease has run out, so it does nothing until that is renewed")]
pub struct Lapsed;

impl Deadline {
    pub fn after(time: Duration) -> Self {
        Self(Instant::now() + time, SystemTime::now() + time)
    }

    fn is_ahead(&self) -> bool {
        Instant::now() < self.0 && SystemTime::now() < self.1
    }
}

impl Term {
    pub fn extend_to(&self, deadline: Deadline) {
        *self.0.lock() = Some(deadline);
    }

    pub fn check(&self) -> Result<(), Lapsed> {
        self.deadline().map(drop).ok_or(Lapsed)
    }

    /// Waits until it has run out.
    pub async fn lapse(&self) {
        while let Some(Deadline(instant, _)) = self.deadline() {
            sleep_until(instant).await;
        }
    }

    /// Checks before each step of `write`, which may wait for a connection before it sends.
    pub async fn guard<T>(&self, write: impl Future<Output = T>) -> Result<T, Lapsed> {
        let mut write = std::pin::pin!(write);
        std::future::poll_fn(|context| {
            self.check()?;
            write.as_mut().poll(context).map(Ok)
        })
        .await
    }

    fn deadline(&self) -> Option<Deadline> {
        self.0.lock().filter(Deadline::is_ahead)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    #[tokio::test(start_paused = true)]
    async fn a_write_that_is_still_waiting_when_the_term_ends_goes_no_further() {
        let term = Term::default();
        assert!(term.guard(async {}).await.is_err());

        term.extend_to(Deadline::after(HOUR));
        assert!(term.guard(tokio::time::sleep(HOUR / 2)).await.is_ok());
        assert!(term.guard(tokio::time::sleep(HOUR)).await.is_err());
    }

    #[test]
    fn time_spent_asleep_counts() {
        let term = Term::default();
        term.extend_to(Deadline(Instant::now() + HOUR, SystemTime::now() - HOUR));
        assert!(term.check().is_err());
    }
}
