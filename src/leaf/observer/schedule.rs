//! When to read, and whether by ID or by list.

use std::{collections::HashMap, sync::Arc, time::Duration};

use tokio::time::Instant;

use super::Interest;

const SHORTEST_POLL: Duration = Duration::from_millis(200);
/// A poll waits 1/8 of the time spent so far, so a change is noticed at most that much late.
const POLL_FRACTION: u32 = 8;
/// Spacing lists by their length keeps their cost a fixed share of the CPU and the rate limit.
const SPACING_PER_ITEM: Duration = Duration::from_millis(1);
/// A list is one call however many it serves, but it costs as much as a read by ID for each
/// `ITEMS_PER_GET` in it. Past `MAX_GETS`, reads by ID would use up the rate limit.
const ITEMS_PER_GET: usize = 100;
const MAX_GETS: usize = 4;

#[derive(Debug, PartialEq)]
pub(super) enum Next {
    List,
    /// A list that is due only because the drift interval has passed.
    DriftList,
    Get(Arc<str>),
    Sleep(Instant),
}

struct Poll {
    since: Instant,
    /// `None` while it is being read.
    due: Option<Instant>,
}

pub(super) struct Schedule {
    drift_interval: Duration,
    polls: HashMap<Interest, Poll>,
    /// When the latest list began, or else this schedule.
    last_list: Instant,
    earliest_list: Instant,
    listing: bool,
    list_wanted: bool,
    list_length: usize,
    failures: u32,
}

impl Schedule {
    pub fn new(drift_interval: Duration) -> Self {
        Self {
            drift_interval,
            polls: HashMap::new(),
            last_list: Instant::now(),
            earliest_list: Instant::now(),
            listing: false,
            list_wanted: false,
            list_length: 0,
            failures: 0,
        }
    }

    /// Asks for a list that begins no earlier than `since`, unless one is under way.
    pub fn want_list(&mut self, since: Option<Instant>) {
        self.list_wanted |= !self.listing || Some(self.last_list) < since;
    }

    pub fn poll(&mut self, interest: Interest, since: Instant) {
        let due = Some(next_poll(&interest, since, Instant::now()));
        let poll = self.polls.entry(interest).or_insert(Poll { since, due });
        if since > poll.since {
            *poll = Poll { since, due };
        }
    }

    /// A change ends a poll. The object that it wakes asks for another if it needs one.
    pub fn saw(&mut self, changes: &[Interest]) {
        changes.iter().for_each(|what| _ = self.polls.remove(what));
    }

    pub fn get_ended(&mut self, id: Arc<str>) {
        let interest = Interest::Id(id);
        if let Some(poll) = self.polls.get_mut(&interest) {
            poll.due = Some(next_poll(&interest, poll.since, Instant::now()));
        }
    }

    /// `failed` is set if the list failed, to the least delay that STACKIT asks for.
    pub fn list_ended(&mut self, length: usize, failed: Option<Duration>) {
        self.listing = false;
        self.list_length = length;
        let spacing = match failed {
            None => SPACING_PER_ITEM.saturating_mul(length.try_into().unwrap_or(u32::MAX)),
            Some(_) => SHORTEST_POLL.saturating_mul(2u32.saturating_pow(self.failures)),
        };
        self.failures = failed.map_or(0, |_| self.failures.saturating_add(1));
        self.earliest_list = (self.last_list + spacing.max(SHORTEST_POLL).min(self.drift_interval))
            .max(Instant::now() + failed.unwrap_or_default());
    }

    /// What to do now. A read that is returned counts as begun.
    pub fn next(&mut self, now: Instant) -> Next {
        let by_id = self.polls.len() <= (1 + self.list_length / ITEMS_PER_GET).min(MAX_GETS);
        let mut wake = now + self.drift_interval;
        if by_id {
            for (interest, poll) in &mut self.polls {
                match (interest, poll.due) {
                    (Interest::Id(id), Some(due)) if due <= now => {
                        poll.due = None;
                        return Next::Get(id.clone());
                    }
                    (Interest::Id(_), Some(due)) => wake = wake.min(due),
                    _ => {}
                }
            }
        }
        if self.listing {
            return Next::Sleep(wake);
        }
        if now < self.earliest_list {
            return Next::Sleep(wake.min(self.earliest_list));
        }

        let needs_list = |interest: &Interest| !by_id || matches!(interest, Interest::Labelled(_));
        let polls = self.polls.iter().filter(|(what, _)| needs_list(what));
        let poll_due = polls.filter_map(|(_, poll)| poll.due).min();
        let drift_due = self.last_list + self.drift_interval;
        if self.list_wanted || poll_due.is_some_and(|due| due <= now) {
            self.begin_list(now);
            Next::List
        } else if drift_due <= now || self.failures > 0 {
            self.begin_list(now);
            Next::DriftList
        } else {
            Next::Sleep(wake.min(drift_due).min(poll_due.unwrap_or(wake)))
        }
    }

    fn begin_list(&mut self, now: Instant) {
        (self.last_list, self.listing, self.list_wanted) = (now, true, false);
        let next_drift_list = now + self.drift_interval;
        self.polls.retain(|interest, poll| {
            let due = next_poll(interest, poll.since, now);
            poll.due = poll.due.and(Some(due));
            due < next_drift_list
        });
    }
}

fn next_poll(interest: &Interest, in_flight_since: Instant, now: Instant) -> Instant {
    let wait = match interest {
        Interest::Id(_) => (now - in_flight_since) / POLL_FRACTION,
        // It follows a create that failed, so STACKIT is in trouble and there may be nothing to find.
        Interest::Labelled(_) => now - in_flight_since,
    };
    now + wait.max(SHORTEST_POLL)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::leaf::identity::Identity;

    const DRIFT: Duration = Duration::from_secs(30);

    /// When reads by ID and lists happen during `length`, with `in_flight` resources polled.
    async fn reads(in_flight: usize, length: Duration) -> (Vec<Duration>, Vec<Duration>) {
        let (start, mut schedule) = (Instant::now(), Schedule::new(DRIFT));
        for id in 0..in_flight {
            schedule.poll(Interest::Id(id.to_string().into()), start);
        }
        let (mut gets, mut lists) = (Vec::new(), Vec::new());
        while start.elapsed() < length {
            match schedule.next(Instant::now()) {
                Next::Get(id) => {
                    gets.push(start.elapsed());
                    schedule.get_ended(id);
                }
                Next::List | Next::DriftList => {
                    lists.push(start.elapsed());
                    schedule.list_ended(in_flight, None);
                }
                Next::Sleep(until) => tokio::time::sleep_until(until).await,
            }
        }
        (gets, lists)
    }

    #[tokio::test(start_paused = true)]
    async fn at_rest_there_is_one_list_per_drift_interval() {
        let (gets, lists) = reads(0, DRIFT * 3 + SHORTEST_POLL).await;
        assert_eq!((gets, lists), (vec![], vec![DRIFT, DRIFT * 2, DRIFT * 3]));
    }

    #[tokio::test(start_paused = true)]
    async fn one_resource_is_read_by_id_at_growing_intervals() {
        let (gets, lists) = reads(1, Duration::from_secs(20)).await;
        assert!(lists.is_empty());
        assert!(gets.len() < 32, "{gets:?}");
        for pair in gets.windows(2) {
            assert!(pair[1] <= pair[0].mul_f64(1.13) + SHORTEST_POLL, "{gets:?}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn two_resources_of_a_short_list_cost_no_more_calls_than_one() {
        let (alone, _) = reads(1, Duration::from_secs(20)).await;
        let (gets, lists) = reads(2, Duration::from_secs(20)).await;
        assert_eq!((gets.len(), lists.len()), (0, alone.len()));
    }

    #[tokio::test(start_paused = true)]
    async fn many_resources_are_read_by_spaced_lists() {
        let (gets, lists) = reads(1000, Duration::from_secs(20)).await;
        assert!(gets.is_empty());
        assert!((10..=20).contains(&lists.len()), "{lists:?}");
    }

    #[test]
    fn a_search_for_what_a_failed_create_may_have_made_doubles_its_waits() {
        let (start, labelled) = (
            Instant::now(),
            Interest::Labelled(Identity::new("ns", "it")),
        );
        let next = |now: &Instant| Some(next_poll(&labelled, start, *now));
        let lists = std::iter::successors(next(&start), next);
        assert_eq!(lists.take_while(|at| *at < start + DRIFT * 2).count(), 9);
    }

    #[tokio::test(start_paused = true)]
    async fn a_poll_that_never_ends_gives_way_to_the_drift_list() {
        let (gets, _) = reads(1, Duration::from_secs(3600)).await;
        assert!(gets.last() < Some(&(DRIFT * 10)), "{gets:?}");
    }
}
