//! The record of queued work, from which safety follows.
//!
//! Each stream numbers its operations, and each allocation remembers the numbers that touch it.
//! New work first waits, on the device, for conflicting work on other streams. The host waits
//! before it looks at memory or frees it. None of this rests on a guard's destructor, so
//! `mem::forget` can only leak. Work that stays on one stream costs no event at all.

use std::sync::Arc;

use cust::sys::{self, CUstream};
use slab::Slab;

use super::Traffic;
use super::allocation::Allocation;
use super::error::{Check, Error, ErrorKind, Fallible, require};
use super::event::RawEvent;
use super::module::Kernels;
use super::usage::{Access, Usage};

/// Names a stream. Never reused, so work on a stream that is gone counts as done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct QueueId(u64);

/// The first `count` operations of a stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Mark {
    pub queue: QueueId,
    pub count: u64,
}

/// An operation's access to one allocation.
pub(super) type Touch<'a> = (&'a Arc<Allocation>, Access);

/// What an operation adds to the counts, and the kernels that it runs.
#[derive(Clone, Copy, Default)]
pub(super) struct Work<'a> {
    pub traffic: Traffic,
    pub kernels: &'a [&'static str],
}

/// The operations of a graph. It keeps their memory alive.
#[derive(Default)]
pub(super) struct Recording {
    pub touches: Vec<(Arc<Allocation>, Access)>,
    pub traffic: Traffic,
    pub kernels: Vec<&'static str>,
}

pub(super) struct Queue {
    id: QueueId,
    pub stream: Arc<cust::stream::Stream>,
    submitted: u64,
    done: u64,
    /// How far this stream already waits for others.
    follows: Vec<Mark>,
    /// Kernels not known to have finished, each with its latest number. One of them is to blame
    /// for a fault.
    running: Vec<(&'static str, u64)>,
    /// Recorded when another stream must wait for this one and the program gave no event.
    pub handover: Option<RawEvent>,
    /// Present while the stream captures a graph.
    pub recording: Option<Recording>,
}

/// Everything about a device that changes, under one lock. The lock is never held over a wait.
#[derive(Default)]
pub(super) struct Ledger {
    queues: Vec<Queue>,
    queues_made: u64,
    pub usage: Slab<Usage>,
    /// Host views of managed memory, on a device that must stay idle meanwhile.
    pub exclusive_views: usize,
    pub kernels: Kernels,
    pub traffic: Traffic,
    pub pool_is_set_up: bool,
    /// A failure in a drop, kept for the next wait.
    pub unreported: Option<Error>,
    /// The kernels of streams that were dropped while a fault kept them from finishing.
    abandoned: Vec<&'static str>,
    faulted: bool,
}

impl Ledger {
    pub fn add_queue(&mut self, stream: cust::stream::Stream) -> QueueId {
        self.queues_made += 1;
        let id = QueueId(self.queues_made);
        self.queues.push(Queue {
            id,
            stream: Arc::new(stream),
            submitted: 0,
            done: 0,
            follows: Vec::new(),
            running: Vec::new(),
            handover: None,
            recording: None,
        });
        id
    }

    pub fn remove_queue(&mut self, id: QueueId) -> Option<Queue> {
        self.queues.iter_mut().for_each(|queue| queue.follows.retain(|mark| mark.queue != id));
        self.usage.iter_mut().for_each(|(_, it)| it.queued.retain(|(_, mark)| mark.queue != id));
        let queue = self.queues.remove(self.position(id)?);
        self.abandoned.extend(queue.running.iter().map(|&(name, _)| name));
        Some(queue)
    }

    #[inline]
    fn position(&self, id: QueueId) -> Option<usize> {
        self.queues.binary_search_by_key(&id, |queue| queue.id).ok()
    }

    #[inline]
    pub fn queue(&mut self, id: QueueId) -> &mut Queue {
        let index = self.position(id).expect("a live stream has a queue");
        &mut self.queues[index]
    }

    /// A stream, and the mark of all that it has been given.
    pub fn latest(&self, id: QueueId) -> Option<(Arc<cust::stream::Stream>, Mark)> {
        let queue = &self.queues[self.position(id)?];
        Some((Arc::clone(&queue.stream), queue.mark()))
    }

    pub fn all_latest(&self) -> Vec<Mark> {
        self.queues.iter().map(Queue::mark).collect()
    }

    pub fn mark_done(&mut self, mark: Mark) {
        if let Some(index) = self.position(mark.queue) {
            let queue = &mut self.queues[index];
            queue.done = queue.done.max(mark.count);
            queue.running.retain(|&(_, count)| count > mark.count);
        }
    }

    fn is_done(&self, mark: Mark) -> bool {
        self.position(mark.queue).is_none_or(|index| self.queues[index].done >= mark.count)
    }

    /// Notes that `queue` waits for `mark`.
    pub fn note_wait(&mut self, queue: QueueId, mark: Mark) {
        let follows = &mut self.queue(queue).follows;
        match follows.iter_mut().find(|known| known.queue == mark.queue) {
            Some(known) => known.count = known.count.max(mark.count),
            None => follows.push(mark),
        }
    }

    /// A stream whose unfinished work conflicts with `access`.
    pub fn blocker(&self, slot: usize, access: &Access) -> Option<QueueId> {
        let mut queued = self.usage[slot].queued.iter().rev();
        let (_, mark) =
            queued.find(|(it, mark)| it.conflicts_with(access) && !self.is_done(*mark))?;
        Some(mark.queue)
    }

    /// Makes `queue` wait for the work on other streams that conflicts with `access`.
    #[inline]
    pub fn order(&mut self, queue: QueueId, slot: usize, access: &Access) -> Fallible {
        if self.usage[slot].queued.len() > 2 {
            // Finished work orders nothing, and would slow every later use of the buffer.
            let mut queued = std::mem::take(&mut self.usage[slot].queued);
            queued.retain(|(_, mark)| !self.is_done(*mark));
            self.usage[slot].queued = queued;
        }
        for index in 0..self.usage[slot].queued.len() {
            let (other, mark) = &self.usage[slot].queued[index];
            if mark.queue != queue && other.conflicts_with(access) {
                self.follow(queue, *mark)?;
            }
        }
        Ok(())
    }

    fn follow(&mut self, queue: QueueId, mark: Mark) -> Fallible {
        let known = |it: &Mark| it.queue == mark.queue && it.count >= mark.count;
        if self.is_done(mark) || self.queue(queue).follows.iter().any(known) {
            return Ok(());
        }
        let waiter = self.queue(queue).stream.as_inner();
        let other = self.queue(mark.queue);
        let (stream, reached) = (other.stream.as_inner(), other.mark());
        let event = match &mut other.handover {
            Some(event) => event.0,
            empty => empty.insert(RawEvent::new(false)?).0,
        };
        // SAFETY: the ledger owns the event and both streams.
        unsafe {
            sys::cuEventRecord(event, stream).check()?;
            sys::cuStreamWaitEvent(waiter, event, 0).check()?;
        }
        self.note_wait(queue, reached);
        Ok(())
    }

    /// Queues one operation by `call`, after all that it depends on, and records it.
    #[inline]
    pub fn submit<'a>(
        &mut self,
        id: QueueId,
        work: Work<'_>,
        touches: impl Iterator<Item = Touch<'a>> + Clone,
        call: impl FnOnce(CUstream) -> Fallible,
    ) -> Fallible {
        let queue = self.queue(id);
        let stream = queue.stream.as_inner();
        if let Some(recording) = &mut queue.recording {
            call(stream)?;
            recording.touches.extend(touches.map(|(memory, access)| (Arc::clone(memory), access)));
            recording.traffic += work.traffic;
            recording.kernels.extend(work.kernels);
            return Ok(());
        }
        require!(
            self.exclusive_views == 0,
            "this device cannot run work while the host has a view of managed memory"
        );
        for (memory, access) in touches.clone() {
            require!(
                !self.usage[memory.slot].views.iter().any(|view| view.conflicts_with(&access)),
                "the host still has a view of a buffer that this work uses; drop the view first"
            );
            self.order(id, memory.slot, &access)?;
        }
        call(stream)?;

        let mark = self.queue(id).advance(work.kernels);
        touches.for_each(|(memory, access)| self.usage[memory.slot].add(&access, mark));
        self.traffic += work.traffic;
        Ok(())
    }

    /// Names the kernels behind the first fault. Later ones are its echo.
    pub fn classify(&mut self, kind: ErrorKind) -> ErrorKind {
        match kind {
            ErrorKind::Driver(call) if call.is_fault() => {
                if std::mem::replace(&mut self.faulted, true) {
                    return ErrorKind::Lost;
                }
                let running = self.queues.iter().flat_map(|queue| &queue.running);
                let mut kernels: Vec<_> = running.map(|&(name, _)| name).collect();
                kernels.append(&mut self.abandoned);
                kernels.sort_unstable();
                kernels.dedup();
                ErrorKind::Fault { kernels, call }
            }
            other => other,
        }
    }
}

impl Queue {
    pub fn mark(&self) -> Mark {
        Mark { queue: self.id, count: self.submitted }
    }

    #[inline]
    pub fn advance(&mut self, kernels: &[&'static str]) -> Mark {
        self.submitted += 1;
        for &kernel in kernels {
            match self.running.iter_mut().find(|(name, _)| std::ptr::eq(*name, kernel)) {
                Some((_, count)) => *count = self.submitted,
                None => self.running.push((kernel, self.submitted)),
            }
        }
        self.mark()
    }
}
