//! Bounds on how often an owner writes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use tokio::time::Instant;

use super::child::ChildId;
use crate::api::Reason;
use crate::reconcile::{Blocked, Step};

/// How often a write may be repeated without a wait.
const FREE_REPEATS: u32 = 2;
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// A write that held for this long is forgotten.
const FORGET_AFTER: Duration = Duration::from_secs(180);

const FIRST_DELAY: Duration = Duration::from_millis(500);
const LONGEST_DELAY: Duration = Duration::from_secs(4);

/// Recent writes to children. One that keeps being needed again is being undone by somebody.
#[derive(Default)]
pub struct RevertBackoff(Vec<Repeated>);

struct Repeated {
    write: u64,
    repeats: u32,
    last: Instant,
}

impl RevertBackoff {
    /// Whether the write that `content` describes may go now.
    pub fn check(&self, id: &ChildId, content: &str) -> Step {
        let write = identify(id, content);
        let earlier = self.0.iter().find(|earlier| earlier.write == write);
        let wait = earlier.and_then(|earlier| {
            let doublings = earlier.repeats.checked_sub(FREE_REPEATS)?;
            let wait = Duration::from_secs(2u64.saturating_pow(doublings)).min(LONGEST_WAIT);
            wait.checked_sub(earlier.last.elapsed())
                .filter(|left| !left.is_zero())
        });
        wait.map_or(Ok(()), |wait| {
            let message = format!(
                "another client keeps changing {id}, so it is corrected less and less often; \
                 stop that client, and make the change on its owner"
            );
            Err(Blocked::waiting(Reason::Conflict, message)
                .doubtful()
                .recheck_after(wait))
        })
    }

    pub fn record(&mut self, id: &ChildId, content: &str) {
        self.0
            .retain(|earlier| earlier.last.elapsed() < FORGET_AFTER);
        let (write, last) = (identify(id, content), Instant::now());
        match self.0.iter_mut().find(|earlier| earlier.write == write) {
            Some(earlier) => (earlier.repeats, earlier.last) = (earlier.repeats + 1, last),
            None => self.0.push(Repeated {
                write,
                repeats: 0,
                last,
            }),
        }
    }
}

fn identify(id: &ChildId, content: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    (id, content).hash(&mut hasher);
    hasher.finish()
}

/// Batches the status changes of one long wait into few writes, each delayed a little longer.
#[derive(Default)]
pub struct Debounce {
    /// What the status says that the owner waits for.
    pub shown: Option<Blocked>,
    writes: u32,
    due: Option<Instant>,
}

impl Debounce {
    /// Called when the status has changed. Tells how much longer to delay the write, if at all.
    pub fn hold(&mut self) -> Option<Duration> {
        let delay = FIRST_DELAY
            .saturating_mul(2u32.saturating_pow(self.writes))
            .min(LONGEST_DELAY);
        let now = Instant::now();
        let due = *self.due.get_or_insert(now + delay);
        let left = due.saturating_duration_since(now);
        if left.is_zero() {
            (self.due, self.writes) = (None, self.writes + 1);
        }
        Some(left).filter(|left| !left.is_zero())
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_child_that_is_always_reverted_gets_about_one_write_a_minute() {
        let id = ChildId::leaf("Server", "web");
        let (mut reverts, mut writes) = (RevertBackoff::default(), 0);
        for _ in 0..6000 {
            if reverts.check(&id, "a").is_ok() {
                reverts.record(&id, "a");
                writes += 1;
            }
            advance(Duration::from_millis(100)).await;
        }
        assert!((10..20).contains(&writes), "{writes} writes in ten minutes");
        assert!(reverts.check(&id, "another edit").is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn a_later_change_does_not_put_off_a_held_write() {
        let mut debounce = Debounce::default();
        assert_eq!(debounce.hold(), Some(FIRST_DELAY));
        advance(FIRST_DELAY / 2).await;
        assert_eq!(debounce.hold(), Some(FIRST_DELAY / 2));
        advance(FIRST_DELAY / 2).await;
        assert_eq!(debounce.hold(), None);
        assert_eq!(debounce.hold(), Some(FIRST_DELAY * 2));
    }
}
