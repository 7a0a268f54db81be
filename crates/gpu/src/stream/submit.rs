//! Giving a stream one operation, after all that it depends on.
//!
//! The ledger is locked once to reserve the operation's memory and find what it must wait for, and
//! again to record it. The driver is called in between, so a call that blocks holds up only work
//! on the same bytes.

use std::sync::Arc;

use cust::sys::CUstream;

use crate::driver::{Blockers, Guard, Ledger, ledger, lock, remove_one};
use crate::error::{Fallible, require};
use crate::memory::{Kind, Touch};
use crate::stream::Stream;
use crate::traffic::Traffic;

/// What an operation adds to the counts, and the kernels that it runs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Work<'a> {
    pub traffic: Traffic,
    pub kernels: &'a [&'static str],
}

impl Stream {
    /// Checks that this device can reach the memory: its own, or any that is pinned.
    #[inline]
    pub(crate) fn require_reachable<'a>(
        &self,
        touches: impl IntoIterator<Item = Touch<'a>>,
    ) -> Fallible {
        for (memory, _) in touches {
            require!(
                memory.device.is(self.device()) || matches!(memory.kind, Kind::Pinned),
                "the buffer belongs to another `Device`\nhelp: bring it over with `stream.copy`"
            );
        }
        Ok(())
    }

    /// Queues the operation that `call` makes, which touches only the given memory.
    #[inline]
    pub(crate) fn submit<'a>(
        &self,
        work: Work<'_>,
        touches: impl IntoIterator<Item = Touch<'a>, IntoIter: Clone>,
        call: impl FnOnce(CUstream) -> Fallible,
    ) -> Fallible {
        let (id, touches) = (self.id(), touches.into_iter());
        if let Some(recording) = self.recording() {
            call(self.as_raw())?;
            let recording = &mut *lock(recording);
            recording.touches.extend(touches.map(|(memory, access)| (Arc::clone(memory), access)));
            recording.traffic += work.traffic;
            recording.kernels.extend(work.kernels);
            return Ok(());
        }

        let (mut ledger, mut blockers) = (admit(touches.clone())?, Blockers::default());
        for (memory, access) in touches.clone() {
            ledger.add_blockers(Some(id), memory.slot, &access, &mut blockers);
            ledger.usage[memory.slot].issuing.push(access);
        }
        drop(ledger);

        let others = blockers.streams.values();
        let result = (blockers.require_not_lost())
            .and_then(|()| others.clone().try_for_each(|(other, _)| self.raw().follow(other)))
            .and_then(|()| call(self.as_raw()));
        if result.is_err() {
            // An operation may be several calls, and nothing would wait for the earlier ones.
            let _ = self.raw().synchronize();
        }

        let mut ledger = ledger::lock();
        let mark = result.is_ok().then(|| {
            others.for_each(|&(_, mark)| ledger.queues.note_wait(id, mark));
            ledger.queues.get(id).advance(work.kernels)
        });
        for (memory, access) in touches {
            let usage = &mut ledger.usage[memory.slot];
            remove_one(&mut usage.issuing, &access);
            if let Some(mark) = mark {
                usage.add(&access, mark);
                if access.writes {
                    memory.unwritten.remove(&access.bytes);
                }
            }
        }
        ledger::wake_sleepers(ledger);
        result.map(|()| self.device().count_traffic(work.traffic))
    }
}

/// Locks the ledger at a moment when work on this memory may be issued.
#[inline]
fn admit<'a>(touches: impl Iterator<Item = Touch<'a>> + Clone) -> Fallible<Guard> {
    // Borrows keep two threads from the same bytes, but a graph borrows nothing.
    let contended = |ledger: &Ledger| {
        touches.clone().any(|(memory, access)| access.meets(&ledger.usage[memory.slot].issuing))
    };
    let ledger = ledger::lock_unless(contended);
    for (memory, access) in touches.clone() {
        require!(
            !access.meets(&ledger.usage[memory.slot].guards),
            "the host still has a guard on a buffer that this work uses; drop the result of `read` or `write` first"
        );
    }
    Ok(ledger)
}
