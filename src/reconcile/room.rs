//! The memory that passes share.
//!
//! A cache holds an object as text, but a pass holds it and its children as trees, which can be a
//! hundred times larger. So such a pass reserves room first. It never waits while it holds any: one
//! that turns out to need more than is free ends, and the next waits for all of it at its start.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Blocked, Step};

/// A pass that needs more is large. Large ones have room of their own, so no other waits for them.
const SMALL_PASS: usize = 2 << 20;
const ROOM_FOR_SMALL: usize = 24 << 20;
/// A pass that needs even more has it all to itself.
const ROOM_FOR_LARGE: usize = 16 << 20;

pub(super) struct Room {
    small: Arc<Semaphore>,
    large: Arc<Semaphore>,
}

/// Frees its room when dropped.
#[derive(Default)]
pub(super) struct Reservation {
    base: usize,
    /// What the pass has last asked for beyond that, whether it got it or not.
    pub extra: usize,
    held: Option<OwnedSemaphorePermit>,
}

impl Default for Room {
    fn default() -> Self {
        Self {
            small: Semaphore::new(ROOM_FOR_SMALL).into(),
            large: Semaphore::new(ROOM_FOR_LARGE).into(),
        }
    }
}

impl Room {
    pub async fn reserve(&self, base: usize, extra: usize) -> Reservation {
        if base + extra == 0 {
            return Reservation::default();
        }
        let (part, permits) = self.share(base + extra);
        Reservation {
            base,
            extra,
            held: part.clone().acquire_many_owned(permits).await.ok(),
        }
    }

    /// Makes a reservation cover `extra` bytes beyond its base, if that takes no waiting.
    pub fn grow(&self, reservation: &mut Reservation, extra: usize) -> Step {
        reservation.extra = extra;
        let (part, permits) = self.share(reservation.base + extra);
        let take = |permits| part.clone().try_acquire_many_owned(permits);
        let take = |permits| take(permits).map_err(|_| Blocked::outdated());
        match &mut reservation.held {
            Some(held) if Arc::ptr_eq(held.semaphore(), part) => {
                held.merge(take(permits.saturating_sub(held.num_permits() as u32))?);
            }
            Some(held) if Arc::ptr_eq(held.semaphore(), &self.large) => {}
            held => *held = Some(take(permits)?),
        }
        Ok(())
    }

    fn share(&self, bytes: usize) -> (&Arc<Semaphore>, u32) {
        match bytes {
            ..=SMALL_PASS => (&self.small, bytes as u32),
            _ => (&self.large, bytes.min(ROOM_FOR_LARGE) as u32),
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn large_passes_take_turns_and_hold_up_no_small_one() {
        let room = Room::default();
        let reserve = |bytes| room.reserve(bytes, 0).now_or_never();
        let huge = reserve(10 * ROOM_FOR_LARGE).unwrap();
        assert!(reserve(SMALL_PASS + 1).is_none());

        let mut small = reserve(1).unwrap();
        assert!(room.grow(&mut small, SMALL_PASS - 1).is_ok());
        assert!(room.grow(&mut small, SMALL_PASS).is_err());
        assert_eq!(small.extra, SMALL_PASS);

        drop(huge);
        assert!(room.grow(&mut small, SMALL_PASS).is_ok());
        assert_eq!(room.small.available_permits(), ROOM_FOR_SMALL);
    }

    #[test]
    fn small_passes_are_bounded_together() {
        let room = Room::default();
        let reserved = (0..100).filter_map(|_| room.reserve(SMALL_PASS, 0).now_or_never());
        assert_eq!(Vec::from_iter(reserved).len(), ROOM_FOR_SMALL / SMALL_PASS);
    }
}
