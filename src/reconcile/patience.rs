//! Stalling a wait that has lasted so long that it probably needs a person.
//!
//! What is missing may be about to arrive, as when several objects are applied at once. But Flux
//! applies no correction until the wait ends, and only Ready and Stalled end it.

use std::time::Duration;

use tokio::time::Instant;

use super::conditions::{self, Outcome};
use super::{Blockage, Blocked};
use crate::api::Progress;

/// The message of the doubtful wait that an object is in, and when it becomes a stall.
#[derive(Default)]
pub(super) struct Patience(Option<(String, Instant)>);

impl Patience {
    /// Turns a doubtful wait into a stall once it has lasted for `limit`.
    pub fn judge(&mut self, outcome: &mut Outcome, shown: &Progress, limit: Duration) {
        let earlier = self.0.take();
        let Outcome::Blocked(blocked @ Blocked { doubtful: true, .. }) = outcome else {
            return;
        };
        let earlier = earlier.filter(|(message, _)| *message == blocked.message);
        let new = || (blocked.message.clone(), Instant::now() + limit);
        let (message, deadline) = earlier.unwrap_or_else(new);
        // From then on the status remembers it, even across a restart.
        if deadline <= Instant::now() || conditions::is_stalled_by(shown, blocked) {
            blocked.blockage = match blocked.backs_off() {
                true => Blockage::Refused,
                false => Blockage::Stalled,
            };
        } else {
            self.0 = Some((message, deadline));
        }
    }

    /// When to look again at the latest, after a pass that has ended in this way.
    pub fn left(&self, blocked: &Blocked) -> Option<Duration> {
        let (message, deadline) = self.0.as_ref()?;
        (*message == blocked.message).then(|| deadline.saturating_duration_since(Instant::now()))
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::{Blockage::*, *};
    use crate::api::Reason;

    const MINUTE: Duration = Duration::from_secs(60);

    fn absent(what: &str) -> Blocked {
        Blocked::waiting(Reason::WaitingForReference, what).doubtful()
    }

    fn judged(patience: &mut Patience, blocked: Blocked) -> (Blockage, Option<Duration>) {
        let mut outcome = Outcome::Blocked(blocked);
        patience.judge(&mut outcome, &Progress::default(), MINUTE);
        let blocked = outcome.into_step().unwrap_err();
        (blocked.blockage, patience.left(&blocked))
    }

    #[tokio::test(start_paused = true)]
    async fn each_doubtful_wait_gets_its_own_minute() {
        let patience = &mut Patience::default();
        assert_eq!(judged(patience, absent("a")), (Waiting, Some(MINUTE)));
        advance(MINUTE / 2).await;
        assert_eq!(judged(patience, absent("a")), (Waiting, Some(MINUTE / 2)));
        advance(MINUTE / 2).await;
        assert_eq!(judged(patience, absent("a")), (Stalled, None));
        assert_eq!(judged(patience, absent("b")), (Waiting, Some(MINUTE)));
    }

    #[tokio::test(start_paused = true)]
    async fn a_lasting_failure_stalls_but_work_and_outages_never_do() {
        for (blocked, expected) in [
            (Blocked::failed(Reason::NoCapacity, ""), Refused),
            (Blocked::failed(Reason::CloudUnavailable, ""), Failed),
            (Blocked::waiting(Reason::Creating, ""), Waiting),
        ] {
            let patience = &mut Patience::default();
            judged(patience, blocked.clone());
            advance(MINUTE).await;
            assert_eq!(judged(patience, blocked).0, expected);
        }
    }
}
