//! Which calls go into the next group.
//!
//! Each agent has a lane, and a group takes from the lanes in turn, so a busy agent does not delay the others. An agent
//! is in one group at a time: a second would only wait for the first one's locks.

use std::collections::{HashMap, VecDeque};

/// So many calls share one commit.
pub(super) const MAX_GROUP: usize = 128;
/// A lock is most often free again after one round trip. So an agent tries so often in a group before it waits alone.
const MAX_TRIES: u32 = 3;
const MAX_PER_AGENT: usize = 2_048;
const MAX_QUEUED: usize = 8_192;

struct Lane<T> {
    calls: VecDeque<T>,
    /// Its calls are likely to wait or to take many round trips, so they get a group of their own.
    is_slow: bool,
    /// In how many groups in a row its locks were not free.
    tries: u32,
}

pub(super) struct Group<T> {
    /// Each agent, and its calls.
    pub(super) lanes: Vec<(String, Vec<T>)>,
    /// It has one agent, and may wait for that agent's locks.
    pub(super) is_slow: bool,
}

pub(super) struct Queue<T> {
    /// Of the agents that have calls queued or in a group.
    lanes: HashMap<String, Lane<T>>,
    /// The agents that have calls queued and none in a group, in the order of their turns.
    ready: VecDeque<String>,
    ready_slow: VecDeque<String>,
    queued: usize,
    /// How many more groups of each kind may run now. Slow ones cannot take the connections of the others.
    free: usize,
    free_slow: usize,
}

impl<T> Queue<T> {
    /// For so many ordinary groups at once, and so many slow ones. With no slow ones, no call may be slow or be left over.
    pub(super) fn new(free: usize, free_slow: usize) -> Queue<T> {
        Queue {
            lanes: HashMap::new(),
            ready: VecDeque::new(),
            ready_slow: VecDeque::new(),
            queued: 0,
            free,
            free_slow,
        }
    }

    /// Gives the call back if there is no room for it.
    pub(super) fn push(&mut self, agent: &str, call: T, is_slow: bool) -> Result<(), T> {
        match self.lanes.get_mut(agent) {
            _ if self.queued >= MAX_QUEUED => return Err(call),
            Some(lane) if lane.calls.len() >= MAX_PER_AGENT => return Err(call),
            Some(lane) => {
                lane.calls.push_back(call);
                lane.is_slow |= is_slow;
            }
            None => {
                self.lanes.insert(agent.to_owned(), Lane { calls: [call].into(), is_slow, tries: 0 });
                (if is_slow { &mut self.ready_slow } else { &mut self.ready }).push_back(agent.to_owned());
            }
        }
        self.queued += 1;
        Ok(())
    }

    pub(super) fn has_group(&self) -> bool {
        self.free > 0 && !self.ready.is_empty() || self.free_slow > 0 && !self.ready_slow.is_empty()
    }

    pub(super) fn take(&mut self) -> Option<Group<T>> {
        let is_slow = self.free_slow > 0 && !self.ready_slow.is_empty();
        let agents: Vec<String> = if is_slow {
            self.free_slow -= 1;
            self.ready_slow.drain(..1).collect()
        } else if self.has_group() {
            self.free -= 1;
            self.ready.drain(..self.ready.len().min(MAX_GROUP)).collect()
        } else {
            return None;
        };
        let (mut lanes, mut room, count) = (Vec::new(), MAX_GROUP, agents.len());
        for (place, agent) in agents.into_iter().enumerate() {
            let Some(lane) = self.lanes.get_mut(&agent) else { continue };
            let share = lane.calls.len().min(room / (count - place));
            (room, self.queued, lane.is_slow) = (room - share, self.queued - share, false);
            lanes.push((agent, lane.calls.drain(..share).collect()));
        }
        Some(Group { lanes, is_slow })
    }

    /// Ends a group. The calls that are left in it go first in their lanes.
    pub(super) fn finish(&mut self, group: Group<T>) {
        *(if group.is_slow { &mut self.free_slow } else { &mut self.free }) += 1;
        let max_tries = if group.lanes.len() == 1 { 1 } else { MAX_TRIES };
        for (agent, left) in group.lanes {
            let Some(lane) = self.lanes.get_mut(&agent) else { continue };
            self.queued += left.len();
            lane.tries = if left.is_empty() { 0 } else { lane.tries + 1 };
            lane.is_slow |= lane.tries >= max_tries;
            left.into_iter().rev().for_each(|call| lane.calls.push_front(call));
            if lane.calls.is_empty() {
                self.lanes.remove(&agent);
            } else if lane.is_slow {
                self.ready_slow.push_back(agent);
            } else {
                self.ready.push_back(agent);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(group: &Group<usize>) -> Vec<(&str, usize)> {
        group.lanes.iter().map(|(agent, calls)| (agent.as_str(), calls.len())).collect()
    }

    fn emptied(mut group: Group<usize>) -> Group<usize> {
        group.lanes.iter_mut().for_each(|(_, calls)| calls.clear());
        group
    }

    #[test]
    fn a_flood_from_one_agent_neither_fills_the_queue_nor_delays_another() {
        let mut queue = Queue::new(1, 0);
        let taken = (0..10_000).filter(|&call| queue.push("flood", call, false).is_ok()).count();
        assert_eq!((taken, queue.push("other", 0, false)), (MAX_PER_AGENT, Ok(())));
        let group = queue.take().unwrap();
        assert_eq!(sizes(&group), [("flood", MAX_GROUP / 2), ("other", 1)]);
        assert!(queue.take().is_none());
        queue.finish(emptied(group));
        assert_eq!(queue.take().unwrap().lanes[0].1[0], MAX_GROUP / 2);
    }

    #[test]
    fn agents_that_wait_for_locks_leave_a_connection_to_the_others() {
        let mut queue = Queue::new(1, 1);
        ["a", "b"].iter().for_each(|agent| queue.push(agent, 1, false).unwrap());
        for _ in 0..MAX_TRIES {
            let contended = queue.take().unwrap();
            assert!(!contended.is_slow);
            queue.finish(contended);
        }
        queue.push("a", 2, false).unwrap();
        let waiting = queue.take().unwrap();
        assert_eq!((waiting.is_slow, &waiting.lanes[..]), (true, &[("a".to_owned(), vec![1, 2])][..]));
        assert!(queue.take().is_none());
        queue.push("c", 1, false).unwrap();
        assert_eq!(sizes(&queue.take().unwrap()), [("c", 1)]);
    }
}
