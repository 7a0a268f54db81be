//! What a graph does to memory, and what it takes for a replay to give what direct calls would.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use crate::device::Device;
use crate::driver::{Access, lock};
use crate::error::{Fallible, require};
use crate::memory::allocation::{Allocation, Kind};
use crate::memory::byte_set::ByteSet;
use crate::traffic::Traffic;

thread_local! {
    /// The captures that this thread is inside.
    static CAPTURING: RefCell<Vec<(Device, Arc<Mutex<Recording>>)>> = const { RefCell::new(Vec::new()) };
}

/// Marks this thread as inside a capture. What the host does there happens once, and before all the
/// captured work, so it must not depend on that work or be needed between two parts of it.
pub(crate) struct Capturing;

impl Capturing {
    pub fn begin(device: &Device, recording: &Arc<Mutex<Recording>>) -> Self {
        CAPTURING.with_borrow_mut(|all| all.push((device.clone(), Arc::clone(recording))));
        Self
    }

    fn any(test: impl Fn(&Device, &Mutex<Recording>) -> bool) -> bool {
        CAPTURING.try_with(|all| all.borrow().iter().any(|it| test(&it.0, &it.1))).unwrap_or(false)
    }

    pub fn refuse_statics(device: &Device) -> Fallible {
        require!(
            !Self::any(|capturing, _| capturing.is(device)),
            "the host's use of a static or a constant cannot be captured\n\
             help: set it before each replay, or pass the kernels a buffer"
        );
        Ok(())
    }

    pub fn refuse_conflict(memory: &Allocation, access: &Access) -> Fallible {
        let conflicts = |(it, other): &(Arc<Allocation>, Access)| {
            std::ptr::eq(&**it, memory) && access.conflicts_with(other)
        };
        require!(
            !Self::any(|_, recording| lock(recording).touches.iter().any(conflicts)),
            "the host's use of a buffer cannot be captured, and the captured work that uses it has \
             not run\nhelp: read or write it before or after a replay"
        );
        Ok(())
    }
}

impl Drop for Capturing {
    fn drop(&mut self) {
        drop(CAPTURING.with_borrow_mut(Vec::pop));
    }
}

/// The operations of a graph. It keeps their memory alive.
#[derive(Default)]
pub(crate) struct Recording {
    /// In order. Work that depends on what an output holds reads it first.
    pub touches: Vec<(Arc<Allocation>, Access)>,
    pub traffic: Traffic,
    pub kernels: Vec<&'static str>,
    /// The numbers of the allocations that `alloc_scratch` made.
    pub scratch: HashSet<u64>,
}

impl Recording {
    /// The addresses of temporary buffers that the graph reads and then changes. Allocations from
    /// number `first` on were made in the capture.
    pub fn to_zero_before_each_replay(&self, first: u64) -> Fallible<Vec<Range<u64>>> {
        let mut new = BTreeMap::<u64, (&Arc<Allocation>, Vec<&Access>)>::new();
        for (memory, access) in self.touches.iter().filter(|(memory, _)| memory.number >= first) {
            new.entry(memory.number).or_insert((memory, Vec::new())).1.push(access);
        }
        let mut zeroed = Vec::new();
        for (number, (memory, accesses)) in new {
            let is_dropped = Arc::strong_count(memory) == accesses.len();
            let is_ours = !matches!(memory.kind, Kind::Foreign);
            if !(self.scratch.contains(&number) || is_dropped && is_ours) {
                continue;
            }
            for bytes in read_and_then_written(memory.size, &accesses) {
                require!(
                    memory.unwritten.among(&bytes).first() == Some(&bytes),
                    "the graph changes a temporary buffer that got its first values outside it, so a \
                     second replay would start from other values\n\
                     help: take the buffer from `alloc_scratch`, and fill it on the captured stream"
                );
                zeroed.push(memory.address + bytes.start as u64..memory.address + bytes.end as u64);
            }
        }
        Ok(zeroed)
    }

    /// A replay looks at each touch, and their order no longer matters.
    pub fn merge_touches(&mut self) {
        let key = |(memory, it): &(Arc<Allocation>, Access)| {
            (memory.number, it.bytes.start, it.bytes.end, !it.writes)
        };
        self.touches.sort_by_key(key);
        self.touches
            .dedup_by(|(a, later), (b, kept)| Arc::ptr_eq(a, b) && later.bytes == kept.bytes);
    }
}

/// The bytes that `accesses` read before they write them, and do write.
fn read_and_then_written(size: usize, accesses: &[&Access]) -> Vec<Range<usize>> {
    let (untouched, mut read_first) = (ByteSet::of(Some(0..size)), Vec::new());
    for access in accesses {
        if !access.writes {
            read_first.extend(untouched.among(&access.bytes));
        }
        untouched.remove(&access.bytes);
    }
    let carried = ByteSet::of(read_first);
    let take = |access: &&Access| {
        let runs = carried.among(&access.bytes);
        carried.remove(&access.bytes);
        runs
    };
    accesses.iter().filter(|access| access.writes).flat_map(take).collect()
}
