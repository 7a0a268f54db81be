//! The queues of deferred work, and the choice of what runs next.
//!
//! A *job* is one task that was issued. A *queue* holds jobs that run in order: a stream's, or one
//! branch's of a graph. A *burst* runs a few jobs of one queue. The cost of each depends on the
//! queues that a job waits for, and not on how many there are.

use std::collections::{BTreeSet, BinaryHeap, VecDeque};
use std::sync::Arc;

use crate::clock::Clock;
use crate::work::{Task, Work};

/// How many closed queues are kept apart because the host has not waited for them.
const CLOSED_QUEUES: usize = 64;

/// A task in a queue.
pub(crate) struct Job {
    pub task: Task,
    pub queue: usize,
    /// This job and all that comes before it, apart from some that `host` holds.
    pub clock: Clock,
    /// All that the host had waited for when it was issued.
    host: Arc<Clock>,
    /// The stream that it was issued on, as findings name it.
    pub stream: StreamName,
    /// Its place among all jobs, in order of issue.
    pub issued: u64,
}

impl Job {
    /// How many jobs of `queue` come before this one, or are this one.
    pub fn follows(&self, queue: usize) -> u64 {
        self.clock.get(queue).max(self.host.get(queue))
    }

    /// Its clock without itself.
    pub fn clock_before(&self) -> Clock {
        let mut before = Clock::default();
        for (queue, count) in self.clock.iter() {
            before.raise(queue, count - u64::from(queue == self.queue));
        }
        before
    }
}

/// Streams and contexts are each numbered from 1, in order of creation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StreamName {
    Legacy { context: u64 },
    Numbered(u64),
}

impl StreamName {
    pub fn is_legacy(self) -> bool {
        matches!(self, Self::Legacy { .. })
    }
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    /// What the next job will come after.
    frontier: Clock,
    issued: u64,
    done: u64,
    /// A job has started and not finished. Only a host function stays so for long.
    busy: bool,
    /// A time stamp and some work have run, and the stamp that ends the interval has not.
    timing: bool,
    /// Its index in [`Schedule::active`], while it has jobs.
    slot: usize,
}

/// So many jobs of one queue, to run with nothing between them.
#[derive(Clone, Copy)]
pub(crate) struct Burst {
    pub queue: usize,
    pub count: usize,
}

/// A queue, and how many of its jobs must be done before some other job can run.
type Obstacle = (usize, u64);

/// The queues that a wait still needs. It misses what other threads run meanwhile, so one that has
/// run dry is made anew before anything is concluded.
pub(crate) struct Agenda<'a> {
    target: &'a Clock,
    /// Queues to try, highest rank first.
    open: BinaryHeap<(u64, usize)>,
    blocked: BTreeSet<(Obstacle, usize)>,
    /// The queue that was picked last.
    picked: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Schedule {
    queues: Vec<Queue>,
    /// The queues that have jobs, in no order.
    active: Vec<usize>,
    closed: VecDeque<usize>,
    /// The closed queues that had jobs when last looked at.
    abandoned: Vec<usize>,
    /// All that the host has waited for. Threads share it, since the simulator cannot see how
    /// they synchronise with each other.
    host: Arc<Clock>,
    issued: u64,
    /// `None` for seed 0.
    random: Option<fastrand::Rng>,
}

impl Schedule {
    pub fn new(seed: u64) -> Self {
        Self { random: (seed != 0).then(|| fastrand::Rng::with_seed(seed)), ..Self::default() }
    }

    /// All that the host has waited for.
    pub fn host(&self) -> &Clock {
        &self.host
    }

    /// Notes that the host knows all of `work` to be done.
    pub fn observe(&mut self, work: &Clock) {
        if work.iter().any(|(queue, count)| count > self.host.get(queue)) {
            Arc::make_mut(&mut self.host).join(work);
        }
    }

    /// An unused queue. A closed one is reused once the host has waited for all of its work, which
    /// keeps clocks short and adds no order that was not there. Among very many closed queues, it
    /// is enough that the work has run, at the price of missing races with that work.
    pub fn open_queue(&mut self) -> usize {
        let position = |wanted: &dyn Fn(usize, &Queue) -> bool| {
            self.closed.iter().position(|&index| wanted(index, &self.queues[index]))
        };
        let waited_for = position(&|index, queue| self.host.get(index) >= queue.issued);
        let crowded = self.closed.len() > CLOSED_QUEUES;
        let found = waited_for.or_else(|| position(&|_, it| crowded && it.done == it.issued));
        let Some(index) = found.and_then(|position| self.closed.remove(position)) else {
            self.queues.push(Queue::default());
            return self.queues.len() - 1;
        };
        self.abandoned.retain(|&other| other != index);
        // Its jobs are numbered on from the old ones, so they come after all that those did.
        let queue = &mut self.queues[index];
        queue.timing = false;
        if waited_for.is_some() {
            queue.frontier = Clock::default();
        }
        index
    }

    pub fn close_queue(&mut self, queue: usize) {
        self.closed.push_back(queue);
        self.abandoned.extend((!self.queues[queue].jobs.is_empty()).then_some(queue));
    }

    /// The work left on closed queues, if there are too many with some.
    pub fn abandoned(&mut self) -> Option<Clock> {
        self.abandoned.retain(|&queue| !self.queues[queue].jobs.is_empty());
        (self.abandoned.len() > CLOSED_QUEUES).then(|| {
            let mut all = Clock::default();
            let last = self.abandoned.iter().filter_map(|&queue| self.queues[queue].jobs.back());
            last.for_each(|job| all.join(&job.clock));
            all
        })
    }

    /// What the queue's next job will come after, apart from what the host has waited for.
    pub fn frontier(&mut self, queue: usize) -> &mut Clock {
        let frontier = &mut self.queues[queue].frontier;
        frontier.prune(&self.host);
        frontier
    }

    pub fn push(&mut self, index: usize, stream: StreamName, task: Task) {
        self.issued += 1;
        let queue = &mut self.queues[index];
        if queue.jobs.is_empty() {
            queue.slot = self.active.len();
            self.active.push(index);
        }
        queue.issued += 1;
        queue.frontier.raise(index, queue.issued);
        let (clock, host) = (queue.frontier.clone(), self.host.clone());
        queue.jobs.push_back(Job { task, queue: index, clock, host, stream, issued: self.issued });
    }

    /// How many jobs the queue has been given.
    pub fn issued(&self, queue: usize) -> u64 {
        self.queues[queue].issued
    }

    /// If the queue holds more than `limit` jobs, the older half of them.
    pub fn overflow(&self, queue: usize, limit: usize) -> Option<Clock> {
        let jobs = &self.queues[queue].jobs;
        (jobs.len() > limit).then(|| jobs[limit / 2].clock.clone())
    }

    pub fn is_done(&self, target: &Clock) -> bool {
        target.iter().all(|(queue, count)| self.queues[queue].done >= count)
    }

    /// How many jobs of `queue` come before everything that has yet to run or to be issued.
    pub fn settled(&self, queue: usize) -> u64 {
        let heads = self.active.iter().map(|&other| &self.queues[other].jobs[0]);
        heads.map(|job| job.follows(queue)).fold(self.host.get(queue), u64::min)
    }

    /// Whether the queue's next job is the stamp that ends an interval whose work has run.
    pub fn ends_interval(&self, queue: usize) -> bool {
        self.queues[queue].timing && self.ready(queue, 0).is_ok_and(|job| job.task.is_stamp())
    }

    /// Takes the queue's next job if it can run. The queue is busy until [`Self::finish`].
    pub fn start(&mut self, index: usize) -> Option<Job> {
        self.ready(index, 0).ok()?;
        let queue = &mut self.queues[index];
        queue.busy = true;
        let (job, slot) = (queue.jobs.pop_front(), queue.slot);
        if queue.jobs.is_empty() {
            self.active.swap_remove(slot);
            if let Some(&moved) = self.active.get(slot) {
                self.queues[moved].slot = slot;
            }
        }
        job
    }

    /// Like [`Self::start`], on any queue whose next job is not a host function.
    pub fn start_any_on_device(&mut self) -> Option<Job> {
        let on_device = |job: &Job| !matches!(job.task.work, Work::Host(_));
        let &queue = self.active.iter().find(|&&it| self.ready(it, 0).is_ok_and(on_device))?;
        self.start(queue)
    }

    /// Every job that has yet to run.
    pub fn queued(&self) -> impl Iterator<Item = &Job> {
        self.active.iter().flat_map(|&queue| &self.queues[queue].jobs)
    }

    pub fn finish(&mut self, queue: usize) {
        self.queues[queue].busy = false;
        self.queues[queue].done += 1;
    }

    pub fn is_busy(&self, queue: usize) -> bool {
        self.queues[queue].busy
    }

    pub fn set_timing(&mut self, queue: usize, timing: bool) {
        self.queues[queue].timing = timing;
    }

    pub fn agenda<'a>(&mut self, target: &'a Clock) -> Agenda<'a> {
        let (open, blocked) = Default::default();
        let mut agenda = Agenda { target, open, blocked, picked: None };
        target.iter().for_each(|(queue, _)| self.offer(&mut agenda, queue));
        agenda
    }

    /// Seed 0 ranks the latest job highest, as that is what exposes a missing wait. Other seeds
    /// rank at random.
    fn offer(&mut self, agenda: &mut Agenda, index: usize) {
        let queue = &self.queues[index];
        if let Some(next) = queue.jobs.front().filter(|_| queue.done < agenda.target.get(index)) {
            let rank = self.random.as_mut().map_or(next.issued, |random| random.u64(..));
            agenda.open.push((rank, index));
        }
    }

    /// The next burst on the way to the agenda's target, or `None` if that is reached or waits on a
    /// host function. With a seed, some bursts go to work that is not needed.
    pub fn pick(&mut self, agenda: &mut Agenda) -> Option<Burst> {
        if let Some(moved) = agenda.picked.take() {
            let cleared = ((moved, 0), 0)..=((moved, self.queues[moved].done), usize::MAX);
            let freed: Vec<_> = agenda.blocked.extract_if(cleared, |_| true).collect();
            for queue in freed.into_iter().map(|(_, queue)| queue).chain([moved]) {
                self.offer(agenda, queue);
            }
        }
        while let Some((_, queue)) = agenda.open.pop() {
            match self.burst(queue, agenda.target.get(queue)) {
                Ok(burst) => {
                    agenda.picked = Some(queue);
                    return Some(self.spare_burst(agenda.target).unwrap_or(burst));
                }
                Err(obstacle) => _ = agenda.blocked.insert((obstacle, queue)),
            }
        }
        // Every queue's work waits for another queue's stamp, which must then run alone.
        let runnable = |&(_, queue): &(Obstacle, usize)| {
            self.queues[queue].done < agenda.target.get(queue) && self.ready(queue, 0).is_ok()
        };
        let (_, queue) = agenda.blocked.extract_if(.., runnable).next()?;
        agenda.picked = Some(queue);
        Some(Burst { queue, count: 1 })
    }

    fn spare_burst(&mut self, target: &Clock) -> Option<Burst> {
        let index = self.random.as_mut()?.u64(..2 * self.active.len() as u64);
        let &queue = self.active.get(index as usize)?;
        self.burst(queue, u64::MAX).ok().filter(|_| self.queues[queue].done >= target.get(queue))
    }

    /// Leading stamps, one piece of work and the stamp after it, so that the interval between two
    /// events holds no other queue's work. Or only stamps, if they bring the queue to `goal`.
    fn burst(&self, queue: usize, goal: u64) -> Result<Burst, Obstacle> {
        let is_stamp = |index| self.ready(queue, index).is_ok_and(|job| job.task.is_stamp());
        let needed = goal.checked_sub(self.queues[queue].done).filter(|&needed| needed > 0);
        let needed = needed.ok_or((queue, u64::MAX))?;
        let stamps = (0..).take_while(|&index| (index as u64) < needed && is_stamp(index)).count();
        if stamps as u64 == needed {
            return Ok(Burst { queue, count: stamps });
        }
        self.ready(queue, stamps)?;
        Ok(Burst { queue, count: stamps + 1 + usize::from(is_stamp(stamps + 1)) })
    }

    /// The job at `position` in a queue, if it waits for no other queue.
    fn ready(&self, index: usize, position: usize) -> Result<&Job, Obstacle> {
        let queue = &self.queues[index];
        let job =
            queue.jobs.get(position).filter(|_| !queue.busy).ok_or((index, queue.done + 1))?;
        let unmet = |&(other, count): &Obstacle| other != index && self.queues[other].done < count;
        job.clock.iter().find(unmet).map_or(Ok(job), Err)
    }
}
