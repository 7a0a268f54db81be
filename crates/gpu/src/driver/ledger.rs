//! The record of queued work, from which safety follows.
//!
//! Each stream numbers its operations, and each allocation remembers the numbers that touch it.
//! New work first waits, on the device, for conflicting work on other streams. The host waits
//! before it looks at memory or frees it. None of this rests on a guard's destructor, so
//! `mem::forget` can only leak. Work that stays on one stream costs no event at all.
//!
//! The process has one ledger, so work is ordered between devices as it is within one. Any driver
//! call may block, so none is made under its lock, and nothing that holds a `Device` is dropped.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use slab::Slab;

use crate::driver::context::Context;
use crate::driver::queue::{Mark, Queue, QueueId, RawStream, Role};
use crate::driver::usage::{Access, Usage};
use crate::error::{ErrorKind, Fallible};

pub(crate) struct Ledger {
    pub queues: Queues,
    /// By allocation.
    pub usage: Slab<Usage>,
    /// The ordinals of devices whose whole context a thread is waiting for. No capture may begin.
    pub context_waits: Vec<u32>,
    sleepers: usize,
}

/// The streams of the process.
pub(crate) struct Queues {
    live: BTreeMap<QueueId, Queue>,
    /// Dropped streams whose work a fault cut short, and how much of it is known to have run.
    lost: BTreeMap<QueueId, u64>,
    made: u64,
}

static LEDGER: Mutex<Ledger> = Mutex::new(Ledger {
    queues: Queues { live: BTreeMap::new(), lost: BTreeMap::new(), made: 0 },
    usage: Slab::new(),
    context_waits: Vec::new(),
    sleepers: 0,
});
static CHANGED: Condvar = Condvar::new();

/// The ledger, locked.
pub(crate) type Guard = MutexGuard<'static, Ledger>;

#[inline]
pub(crate) fn lock() -> Guard {
    crate::driver::context::lock(&LEDGER)
}

/// Locks the ledger at a moment when `busy` is false, and sleeps until then.
#[inline]
pub(crate) fn lock_unless(busy: impl Fn(&Ledger) -> bool) -> Guard {
    let mut ledger = lock();
    while busy(&ledger) {
        ledger.sleepers += 1;
        ledger = CHANGED.wait(ledger).unwrap_or_else(PoisonError::into_inner);
        ledger.sleepers -= 1;
    }
    ledger
}

/// Unlocks after a change that a sleeping thread may be waiting for.
#[inline]
pub(crate) fn wake_sleepers(ledger: Guard) {
    if ledger.sleepers > 0 {
        CHANGED.notify_all();
    }
}

/// A stream, and the mark of all that it had been given at some moment.
pub(crate) type Latest = (Arc<RawStream>, Mark);

impl Queues {
    pub fn add(&mut self, stream: Arc<RawStream>) -> QueueId {
        self.made += 1;
        let id = QueueId(self.made);
        self.live.insert(id, Queue::new(id, stream));
        id
    }

    /// Removes a stream that has been waited for. Any work that it has left will never run.
    pub fn remove(&mut self, id: QueueId) -> Option<Queue> {
        let queue = self.live.remove(&id)?;
        if queue.done < queue.mark().count {
            self.lost.insert(id, queue.done);
        }
        Some(queue)
    }

    #[inline]
    pub fn get(&mut self, id: QueueId) -> &mut Queue {
        self.live.get_mut(&id).expect("a live stream has a queue")
    }

    /// The streams of a physical device, whichever `Device` made them.
    pub fn on(&self, ordinal: u32) -> impl Iterator<Item = &Queue> {
        self.live.values().filter(move |queue| queue.stream.context.ordinal == ordinal)
    }

    pub fn is_capturing_on(&self, ordinal: u32) -> bool {
        self.on(ordinal).any(|queue| queue.stream.role == Role::Capture)
    }

    /// The kernels of one `Device` that are not known to have finished.
    pub fn running_in(&self, context: &Context) -> Vec<&'static str> {
        let own = self.live.values().filter(|queue| std::ptr::eq(&*queue.stream.context, context));
        own.flat_map(|queue| &queue.running).map(|&(name, _)| name).collect()
    }

    pub fn latest(&self, id: QueueId) -> Option<Latest> {
        self.live.get(&id).map(|queue| (Arc::clone(&queue.stream), queue.mark()))
    }

    pub fn mark_done(&mut self, mark: Mark) {
        if let Some(queue) = self.live.get_mut(&mark.queue) {
            queue.done = queue.done.max(mark.count);
            queue.running.retain(|&(_, count)| count > mark.count);
        }
    }

    #[inline]
    fn is_done(&self, mark: Mark) -> bool {
        let live = self.live.get(&mark.queue).map(|queue| &queue.done);
        live.or_else(|| self.lost.get(&mark.queue)).is_none_or(|&done| done >= mark.count)
    }

    /// Notes that later work on the stream `id` waits for `mark`.
    pub fn note_wait(&mut self, id: QueueId, mark: Mark) {
        let mut follows = std::mem::take(&mut self.get(id).follows);
        let count = follows.entry(mark.queue).or_default();
        *count = mark.count.max(*count);
        if follows.len() > 2 * self.live.len() {
            follows.retain(|queue, _| self.live.contains_key(queue));
        }
        self.get(id).follows = follows;
    }
}

/// The streams that some work or the host must wait for.
#[derive(Default)]
pub(crate) struct Blockers {
    pub streams: BTreeMap<QueueId, Latest>,
    /// Whether it also needs work that will never run.
    is_lost: bool,
}

impl Blockers {
    pub fn require_not_lost(&self) -> Fallible {
        if self.is_lost { Err(ErrorKind::Lost) } else { Ok(()) }
    }
}

impl Ledger {
    /// Adds the streams whose unfinished work conflicts with `access`, apart from the work that the
    /// stream `waiter` comes after already.
    #[inline]
    pub fn add_blockers(
        &mut self,
        waiter: Option<QueueId>,
        slot: usize,
        access: &Access,
        blockers: &mut Blockers,
    ) {
        let (queues, usage) = (&self.queues, &mut self.usage[slot]);
        usage.tidy(access, |mark| queues.is_done(mark));
        let is_followed = |mark: Mark| {
            let count = waiter.and_then(|id| queues.live.get(&id)?.follows.get(&mark.queue));
            count.is_some_and(|&count| count >= mark.count)
        };
        for mark in usage.conflicts(access) {
            if Some(mark.queue) == waiter || queues.is_done(mark) {
                continue;
            }
            match queues.latest(mark.queue) {
                None => blockers.is_lost = true,
                Some(_) if is_followed(mark) => {}
                Some(latest) => _ = blockers.streams.insert(mark.queue, latest),
            }
        }
    }
}
