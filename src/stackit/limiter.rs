//! Decides when each call of one credential may go out.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use super::{Error, ErrorKind, Result};

/// A pause up to this long holds calls back. A longer one fails them, which frees their callers.
const SHORT_PAUSE: Duration = Duration::from_secs(1);
/// Unused allowance is saved up for this long.
const BURST: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// Goes ahead of whatever else is queued.
    Urgent,
    Normal,
}

/// Which queue a call waits in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Class {
    Read,
    Write(Priority),
}

/// A token bucket behind a tree of queues.
///
/// ```text
/// reads  ─┬─ ordinary ─┬─ bucket
/// writes ─┘    urgent ─┘
/// ```
///
/// Each queue is one of tokio's mutexes, which serve in order of arrival, and only its holder joins
/// the next. So reads and writes alternate however many of either wait, an urgent write finds at
/// most one ordinary call ahead of it, and nothing starves. Dropping a waiting call costs nothing.
pub(super) struct Limiter {
    interval: Duration,
    reads: Mutex<()>,
    writes: Mutex<()>,
    ordinary: Mutex<()>,
    /// When the bucket will be full again.
    full_at: Mutex<Instant>,
    paused_until: parking_lot::Mutex<Instant>,
}

impl Limiter {
    pub fn new(interval: Duration) -> Self {
        Self {
            interval,
            reads: Mutex::default(),
            writes: Mutex::default(),
            ordinary: Mutex::default(),
            full_at: Mutex::new(Instant::now()),
            paused_until: Instant::now().into(),
        }
    }

    /// Lets no call out for `wait`.
    pub fn pause(&self, wait: Duration) {
        let mut until = self.paused_until.lock();
        *until = (Instant::now() + wait).max(*until);
    }

    pub async fn admit(&self, class: Class) -> Result<()> {
        let _turn = match class {
            Class::Write(Priority::Urgent) => None,
            Class::Write(Priority::Normal) => {
                Some((self.writes.lock().await, self.ordinary.lock().await))
            }
            Class::Read => Some((self.reads.lock().await, self.ordinary.lock().await)),
        };
        let mut full_at = self.full_at.lock().await;
        // A pause may begin while this sleeps.
        loop {
            let now = Instant::now();
            let owed = (*full_at + self.interval).duration_since(now);
            let wait = owed
                .saturating_sub(BURST.max(self.interval))
                .max(self.short_pause(now)?);
            if wait.is_zero() {
                *full_at = now.max(*full_at) + self.interval;
                return Ok(());
            }
            sleep_until(now + wait).await;
        }
    }

    fn short_pause(&self, now: Instant) -> Result<Duration> {
        let left = self.paused_until.lock().duration_since(now);
        if left <= SHORT_PAUSE {
            return Ok(left);
        }
        Err(Error {
            retry_after: Some(left),
            ..Error::unsent(
                ErrorKind::Throttled,
                "STACKIT has asked for a pause in calls",
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    const INTERVAL: Duration = Duration::from_millis(100);
    const WRITE: Class = Class::Write(Priority::Normal);
    const URGENT: Class = Class::Write(Priority::Urgent);

    /// The order in which calls that queue up behind an empty bucket go out.
    async fn served(queue: Vec<Class>) -> Vec<Class> {
        let limiter = Arc::new(Limiter::new(INTERVAL));
        for _ in 0..10 {
            limiter.admit(Class::Read).await.unwrap();
        }
        let mut calls = tokio::task::JoinSet::new();
        for class in queue {
            let limiter = limiter.clone();
            calls.spawn(async move { limiter.admit(class).await.map(|()| class).unwrap() });
            tokio::task::yield_now().await;
        }
        calls.join_all().await
    }

    #[tokio::test(start_paused = true)]
    async fn after_a_burst_of_one_second_calls_go_at_the_rate() {
        let (limiter, start) = (Limiter::new(INTERVAL), Instant::now());
        for call in 1..=30u32 {
            limiter.admit(WRITE).await.unwrap();
            assert_eq!(start.elapsed(), INTERVAL * call.saturating_sub(10));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn an_urgent_write_passes_a_long_queue() {
        let order = served([vec![WRITE; 50], vec![Class::Read; 50], vec![URGENT]].concat()).await;
        assert_eq!(order.iter().position(|class| *class == URGENT), Some(1));
    }

    #[tokio::test(start_paused = true)]
    async fn reads_and_writes_take_turns_however_many_wait() {
        let order = served([vec![Class::Read; 50], vec![WRITE; 3]].concat()).await;
        assert_eq!(order[..6], [Class::Read, WRITE].repeat(3));
    }

    #[tokio::test(start_paused = true)]
    async fn a_short_pause_holds_calls_and_a_long_one_fails_them_unsent() {
        let (limiter, start) = (Limiter::new(INTERVAL), Instant::now());
        limiter.pause(SHORT_PAUSE);
        limiter.admit(URGENT).await.unwrap();
        assert_eq!(start.elapsed(), SHORT_PAUSE);

        limiter.pause(Duration::from_secs(30));
        limiter.pause(SHORT_PAUSE);
        let error = limiter.admit(URGENT).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Throttled);
        assert_eq!(error.retry_after(), Some(Duration::from_secs(30)));
        assert!(!error.may_have_happened());
    }
}
