//! Which object gets the next pass.

use std::{
    collections::{HashMap, VecDeque},
    hash::Hash,
    sync::Arc,
};

/// Where an object waits.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Placement {
    pub lane: Arc<str>,
    /// Urgent objects go first, and have slots that the others can't fill.
    pub urgent: bool,
}

/// First come, first served within a lane. A key is never queued twice, nor handed out while it runs.
pub(super) struct Queue<K> {
    slots: usize,
    lanes: HashMap<Arc<str>, Lane<K>>,
    states: HashMap<K, State>,
}

enum State {
    Waiting(Placement),
    Running {
        lane: Arc<str>,
        again: Option<Placement>,
    },
}

struct Lane<K> {
    running: usize,
    urgent: VecDeque<K>,
    normal: VecDeque<K>,
}

impl<K: Clone + Eq + Hash> Queue<K> {
    pub fn new(slots: usize) -> Self {
        Self {
            slots,
            lanes: HashMap::new(),
            states: HashMap::new(),
        }
    }

    pub fn push(&mut self, key: K, placement: Placement) {
        match self.states.get_mut(&key) {
            Some(State::Running { again, .. }) => *again = Some(placement),
            Some(State::Waiting(current)) if *current == placement => {}
            _ => {
                let lane = self.lanes.entry(placement.lane.clone()).or_insert(Lane {
                    running: 0,
                    urgent: VecDeque::new(),
                    normal: VecDeque::new(),
                });
                match placement.urgent {
                    true => lane.urgent.push_back(key.clone()),
                    false => lane.normal.push_back(key.clone()),
                }
                self.states.insert(key, State::Waiting(placement));
            }
        }
    }

    /// The next key that has a free slot. It runs until [`Queue::finish`].
    pub fn pop(&mut self) -> Option<K> {
        for (name, lane) in &mut self.lanes {
            while let Some(key) = lane.pop(self.slots) {
                // A key that moved to another placement leaves its old entry behind.
                if let Some(state) = self.states.get_mut(&key)
                    && matches!(state, State::Waiting(placement) if placement.lane == *name)
                {
                    let (name, again) = (name.clone(), None);
                    *state = State::Running { lane: name, again };
                    lane.running += 1;
                    return Some(key);
                }
            }
        }
        self.lanes.retain(|_, lane| lane.running > 0);
        None
    }

    pub fn finish(&mut self, key: K) {
        if let Some(State::Running { lane, again }) = self.states.remove(&key) {
            self.lanes.entry(lane).and_modify(|lane| lane.running -= 1);
            if let Some(placement) = again {
                self.push(key, placement);
            }
        }
    }
}

impl<K> Lane<K> {
    fn pop(&mut self, slots: usize) -> Option<K> {
        if self.running < 2 * slots && !self.urgent.is_empty() {
            self.urgent.pop_front()
        } else if self.running < slots {
            self.normal.pop_front()
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placement(lane: &str, urgent: bool) -> Placement {
        let lane = lane.into();
        Placement { lane, urgent }
    }

    #[test]
    fn a_key_pushed_while_it_runs_runs_once_more_afterwards() {
        let mut queue = Queue::new(4);
        queue.push(1, Placement::default());
        assert_eq!(queue.pop(), Some(1));
        queue.push(1, Placement::default());
        queue.push(1, Placement::default());
        assert_eq!(queue.pop(), None);
        queue.finish(1);
        assert_eq!((queue.pop(), queue.pop()), (Some(1), None));
    }

    #[test]
    fn a_full_lane_holds_up_neither_another_lane_nor_an_edit() {
        let mut queue = Queue::new(1);
        (1..=3).for_each(|key| queue.push(key, placement("slow", false)));
        assert_eq!((queue.pop(), queue.pop()), (Some(1), None));

        queue.push(4, placement("other", false));
        assert_eq!(queue.pop(), Some(4));
        queue.push(3, placement("slow", true));
        assert_eq!(queue.pop(), Some(3));

        [1, 3].into_iter().for_each(|key| queue.finish(key));
        assert_eq!(queue.pop(), Some(2));
        queue.finish(2);
        assert_eq!(queue.pop(), None);
    }
}
