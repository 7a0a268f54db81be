//! The queues of deferred work, and the choice of what runs next.

use std::collections::VecDeque;

use crate::clock::Clock;
use crate::work::{Task, Work};

/// How many closed lanes are kept apart because the host has not waited for them.
const CLOSED_LANES: usize = 64;

/// A task in a queue.
pub(crate) struct Op {
    pub task: Task,
    /// This operation and all that comes before it.
    pub clock: Clock,
    /// The stream that it was issued on, as findings name it.
    pub stream: StreamName,
    /// Its place among all operations, in order of issue.
    pub issued: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StreamName {
    Legacy,
    /// Streams are numbered from 1, in order of creation.
    Numbered(u64),
}

/// Work that runs in order: a stream's, or one branch's of a graph.
#[derive(Default)]
struct Lane {
    queue: VecDeque<Op>,
    /// What the next operation will come after.
    frontier: Clock,
    issued: u64,
    done: u64,
    /// A host function is running.
    busy: bool,
    /// A time stamp and some work have run, and the stamp that ends the interval has not.
    timing: bool,
    closed: bool,
}

/// So many operations of one lane, to run with nothing between them.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub lane: usize,
    pub count: usize,
}

#[derive(Default)]
pub(crate) struct Schedule {
    lanes: Vec<Lane>,
    /// All that the host has waited for. Threads share it, since the simulator cannot see how
    /// they synchronise with each other.
    pub host: Clock,
    issued: u64,
    /// `None` for seed 0.
    random: Option<fastrand::Rng>,
}

impl Schedule {
    pub fn new(seed: u64) -> Self {
        Self { random: (seed != 0).then(|| fastrand::Rng::with_seed(seed)), ..Self::default() }
    }

    /// An unused lane. A closed one is reused once the host has waited for all of its work, which
    /// keeps clocks short and adds no order that was not there. Among very many closed lanes, it is
    /// enough that the work has run, at the price of missing races with that work.
    pub fn open_lane(&mut self) -> usize {
        let closed = || self.lanes.iter().enumerate().filter(|(_, lane)| lane.closed);
        let waited_for = closed().find(|&(index, lane)| self.host.get(index) >= lane.issued);
        let finished = || {
            let crowded = closed().count() > CLOSED_LANES;
            closed().find(|(_, lane)| crowded && lane.done == lane.issued)
        };
        let inherits = waited_for.is_none();
        let Some((index, _)) = waited_for.or_else(finished) else {
            self.lanes.push(Lane::default());
            return self.lanes.len() - 1;
        };
        let lane = &mut self.lanes[index];
        // Its operations are numbered on from the old ones, so they come after all that those did.
        let frontier = if inherits { std::mem::take(&mut lane.frontier) } else { Clock::default() };
        *lane = Lane { issued: lane.issued, done: lane.done, frontier, ..Lane::default() };
        index
    }

    pub fn close_lane(&mut self, lane: usize) {
        self.lanes[lane].closed = true;
    }

    /// The work left on closed lanes, if there are too many with some.
    pub fn abandoned(&self) -> Option<Clock> {
        let left =
            self.lanes.iter().filter(|lane| lane.closed).filter_map(|lane| lane.queue.back());
        (left.clone().count() > CLOSED_LANES).then(|| {
            let mut all = Clock::default();
            left.for_each(|op| all.join(&op.clock));
            all
        })
    }

    pub fn frontier(&mut self, lane: usize) -> &mut Clock {
        &mut self.lanes[lane].frontier
    }

    pub fn push(&mut self, lane: usize, stream: StreamName, task: Task) {
        self.issued += 1;
        let entry = &mut self.lanes[lane];
        entry.issued += 1;
        entry.frontier.join(&self.host);
        entry.frontier.set(lane, entry.issued);
        let clock = entry.frontier.clone();
        entry.queue.push_back(Op { task, clock, stream, issued: self.issued });
    }

    /// If the lane holds more than `limit` operations, the older half of them.
    pub fn overflow(&self, lane: usize, limit: usize) -> Option<Clock> {
        let queue = &self.lanes[lane].queue;
        (queue.len() > limit).then(|| queue[limit / 2].clock.clone())
    }

    pub fn is_done(&self, target: &Clock) -> bool {
        target.iter().all(|(lane, count)| self.lanes[lane].done >= count)
    }

    /// How many operations of `lane` come before everything that has yet to run or to be issued.
    pub fn settled(&self, lane: usize) -> u64 {
        let heads = self.lanes.iter().filter_map(|other| other.queue.front());
        heads.map(|op| op.clock.get(lane)).fold(self.host.get(lane), u64::min)
    }

    /// Whether the lane's next operation is the stamp that ends an interval whose work has run.
    pub fn ends_interval(&self, lane: usize) -> bool {
        self.lanes[lane].timing && self.ready(lane, 0).is_some_and(|op| op.task.is_stamp())
    }

    /// Takes the lane's next operation if it can run. The lane is busy until [`Self::finish`].
    pub fn start(&mut self, lane: usize) -> Option<Op> {
        self.ready(lane, 0)?;
        self.lanes[lane].busy = true;
        self.lanes[lane].queue.pop_front()
    }

    /// Like [`Self::start`], on any lane whose next operation is not a host function.
    pub fn start_any_on_device(&mut self) -> Option<(usize, Op)> {
        let on_device = |op: &Op| !matches!(op.task.work, Work::Host(_));
        let lane =
            (0..self.lanes.len()).find(|&lane| self.ready(lane, 0).is_some_and(on_device))?;
        Some((lane, self.start(lane)?))
    }

    /// Every operation that has yet to run.
    pub fn queued(&self) -> impl Iterator<Item = &Op> {
        self.lanes.iter().flat_map(|lane| &lane.queue)
    }

    pub fn finish(&mut self, lane: usize) {
        self.lanes[lane].busy = false;
        self.lanes[lane].done += 1;
    }

    pub fn is_busy(&self, lane: usize) -> bool {
        self.lanes[lane].busy
    }

    pub fn set_timing(&mut self, lane: usize, timing: bool) {
        self.lanes[lane].timing = timing;
    }

    /// The next turn on the way to `target`, or `None` if it is reached or waits on a host function.
    ///
    /// Seed 0 runs only what `target` needs, latest first, as that is what exposes a missing wait.
    /// Other seeds pick at random, and half the time among work that is not needed too.
    pub fn pick(&mut self, target: &Clock) -> Option<Turn> {
        let needed = || target.iter().filter(|&(lane, count)| self.lanes[lane].done < count);
        let mut turns: Vec<_> =
            needed().filter_map(|(lane, count)| self.turn(lane, count)).collect();
        if turns.is_empty() {
            // Every lane's work waits for another lane's stamp, which must then run alone.
            let lane = needed().find(|&(lane, _)| self.ready(lane, 0).is_some())?.0;
            return Some(Turn { lane, count: 1 });
        }
        let Some(mut random) = self.random.take() else {
            return turns.into_iter().max_by_key(|turn| self.lanes[turn.lane].queue[0].issued);
        };
        if random.bool() {
            let spare =
                (0..self.lanes.len()).filter(|&lane| self.lanes[lane].done >= target.get(lane));
            turns.extend(spare.filter_map(|lane| self.turn(lane, u64::MAX)));
        }
        let turn = turns[random.u32(..turns.len() as u32) as usize];
        self.random = Some(random);
        Some(turn)
    }

    /// Leading stamps, one piece of work and the stamp after it, so that the interval between two
    /// events holds no other lane's work. Or only stamps, if they bring the lane to `goal`.
    fn turn(&self, lane: usize, goal: u64) -> Option<Turn> {
        let is_stamp = |index| self.ready(lane, index).is_some_and(|op| op.task.is_stamp());
        let needed = goal - self.lanes[lane].done;
        let stamps = (0..).take_while(|&index| (index as u64) < needed && is_stamp(index)).count();
        if stamps as u64 == needed {
            return Some(Turn { lane, count: stamps });
        }
        self.ready(lane, stamps)?;
        Some(Turn { lane, count: stamps + 1 + usize::from(is_stamp(stamps + 1)) })
    }

    /// The operation at `index` in the lane's queue, if it waits for no other lane.
    fn ready(&self, lane: usize, index: usize) -> Option<&Op> {
        let op = self.lanes[lane].queue.get(index).filter(|_| !self.lanes[lane].busy)?;
        let met = |(other, count): (usize, u64)| other == lane || self.lanes[other].done >= count;
        op.clock.iter().all(met).then_some(op)
    }
}
