//! The accesses that a later one could race with.
//!
//! Each 64-byte line has a short list of them. One record stands for all the lanes that used the line
//! side by side, so regular code costs a record for each line, not for each thread.

use std::ops::Range;

use super::order::Order;
use super::releases::Releases;
use super::stamp::{Stamp, TOGETHER};
use super::{Problem, Use, Verdict};
use crate::code::Class;
use crate::lanes::{WARP, bits};
use crate::memory::{LINE, lines, ranges};
use crate::{Access, Extent, Touch};

#[inline(always)]
fn conflict(a: Class, b: Class) -> bool {
    use Class::{Read, StrongWrite, VolatileRead, VolatileWrite, Write};
    let clash = |a, b| {
        matches!(
            (a, b),
            (Write, _) | (Read, StrongWrite | VolatileWrite) | (VolatileRead, VolatileWrite)
        )
    };
    clash(a, b) || clash(b, a)
}

/// An access, and what decides whether it races with another.
pub(super) struct Judge<'a> {
    pub access: &'a Use<'a>,
    pub order: &'a Order,
    pub releases: &'a Releases,
    /// Whether the block has used the result of an atomic near this offset.
    pub has_observed: &'a dyn Fn(u64) -> bool,
}

#[derive(Clone, Copy)]
struct Record {
    bytes: u64,
    stamp: Stamp,
    next: u32,
}

#[derive(Default)]
pub(super) struct Shadow {
    /// For each line, its first record. Record 0 ends a list.
    heads: Vec<u32>,
    records: Vec<Record>,
    /// The list of unused records.
    free: u32,
    used_lines: Range<usize>,
    /// Added to an offset, it makes it as aligned as its address.
    skew: u64,
}

impl Shadow {
    pub(super) fn new(size: u64) -> Shadow {
        let end = Record { bytes: 0, stamp: Stamp::new(0, 0, Class::Read, 0), next: 0 };
        let heads = vec![0; size.div_ceil(LINE) as usize + 1];
        Shadow { used_lines: heads.len()..0, heads, records: vec![end], free: 0, skew: 0 }
    }

    pub(super) fn skewed(extent: Extent) -> Shadow {
        Shadow { skew: extent.address % LINE, ..Shadow::new(extent.size) }
    }

    pub(super) fn clear(&mut self) {
        let used = std::mem::replace(&mut self.used_lines, self.heads.len()..0);
        if !used.is_empty() {
            self.heads[used].fill(0);
        }
        self.records.truncate(1);
        self.free = 0;
    }

    /// Compares an access with the earlier ones, and adds it to them.
    pub(super) fn record(&mut self, mut stamp: Stamp, judge: &Judge) -> Verdict {
        let access = judge.access;
        let Range { start, end } = access.bytes();
        let (start, end) = (start + self.skew, end + self.skew);
        let (first, last) = ((start / LINE) as usize, ((end - 1) / LINE) as usize);
        self.used_lines = self.used_lines.start.min(first)..self.used_lines.end.max(last + 1);
        (stamp.first, stamp.last) = (access.lanes.start as i16, access.lanes.end as i16 - 1);
        if access.is_spread {
            stamp.shift = access.transfer.size().ilog2() as u8;
            stamp.first -= ((start % LINE) >> stamp.shift) as i16;
            stamp.last = stamp.first;
        }
        // Accesses are aligned, so what each lane uses of its bytes repeats along the line.
        let one = u64::MAX >> (64 - access.transfer.size());
        let used = match u64::from(access.transfer.used) & one {
            used if used == one => u64::MAX,
            used => used * (u64::MAX / one),
        };
        for (line, bytes) in lines(start..end) {
            let bytes = bytes & used;
            if self.heads[line] == 0 {
                self.insert(line, bytes, stamp);
            } else {
                self.compare(line, bytes, stamp, judge)?;
            }
            stamp.first += (LINE >> stamp.shift) as i16;
            stamp.last = stamp.first;
        }
        Ok(())
    }

    #[inline(always)]
    fn insert(&mut self, line: usize, bytes: u64, stamp: Stamp) {
        let record = Record { bytes, stamp, next: self.heads[line] };
        if self.free == 0 {
            self.heads[line] = self.records.len() as u32;
            self.records.push(record);
        } else {
            self.heads[line] = self.free;
            self.free = std::mem::replace(&mut self.records[self.free as usize], record).next;
        }
    }

    fn compare(&mut self, line: usize, bytes: u64, new: Stamp, judge: &Judge) -> Verdict {
        // Of the readers or atomics that nothing orders, three are kept for a byte, at most two of
        // them from one warp. These are the bytes that have at least one, two and three so far.
        let (mut unordered, mut neighbours) = ([0_u64; 3], [0_u64; 2]);
        let (mut kept, mut equal) = (new, 0);
        let (mut previous, mut index) = (0, self.heads[line] as usize);
        while index != 0 {
            let Record { bytes: mut own, stamp: old, next } = self.records[index];
            let both = own & bytes;
            if both != 0 {
                let in_block = old.block == new.block;
                let is_past =
                    in_block && (old.time < judge.order.barrier || old.same_lanes(&new, both));
                if !is_past && conflict(old.class, new.class) {
                    let start = (line as u64 * LINE).wrapping_sub(self.skew);
                    // Threads may each store one value and read it back, however far apart they are.
                    let is_store = old.class == Class::Write
                        || (in_block
                            && old.class == Class::Read
                            && self.is_stored(next, both, judge));
                    if judge.examine(&old, is_store, &new, both, start)? && in_block {
                        // Lanes that stored one value are remembered as one range.
                        let (all, ends) = (hull(&kept, bytes), hull(&old, both));
                        let (first, last) = (all.0.min(ends.0) as i16, all.1.max(ends.1) as i16);
                        kept = Stamp { shift: TOGETHER, first, last, ..new };
                    }
                }
                if new.class == Class::Write
                    || (old.class == new.class && is_past && old.time <= new.time)
                {
                    own &= !bytes;
                    self.records[index].bytes = own;
                } else if old.class == new.class {
                    let [one, two, three] = unordered;
                    unordered = [one | both, two | (one & both), three | (two & both)];
                    let warp = |stamp: &Stamp| stamp.lanes(both.trailing_zeros()).0 / WARP;
                    if in_block && warp(&old) == warp(&new) {
                        neighbours = [neighbours[0] | both, neighbours[1] | (neighbours[0] & both)];
                    }
                }
            }
            if own == 0 {
                match previous {
                    0 => self.heads[line] = next,
                    _ => self.records[previous].next = next,
                }
                self.records[index].next = std::mem::replace(&mut self.free, index as u32);
            } else {
                equal = if old == new { index } else { equal };
                previous = index;
            }
            index = next as usize;
        }
        match bytes & !unordered[2] & !neighbours[1] {
            0 => {}
            bytes if equal != 0 && kept == new => self.records[equal].bytes |= bytes,
            bytes => self.insert(line, bytes, kept),
        }
        Ok(())
    }

    /// Whether the records from `index` on show a store to all of `bytes` since this block's last barrier.
    fn is_stored(&self, mut index: u32, mut bytes: u64, judge: &Judge) -> bool {
        while index != 0 {
            let Record { bytes: own, stamp, next } = self.records[index as usize];
            let is_recent = stamp.block == judge.order.block && stamp.time >= judge.order.barrier;
            if stamp.class == Class::Write && is_recent {
                bytes &= !own;
            }
            index = next;
        }
        bytes == 0
    }

    /// What was touched, sorted by start.
    pub(super) fn touches(&self) -> Vec<Touch> {
        /// Past this many, neighbouring touches are joined even if their sites differ.
        const DETAILED: usize = 4096;
        let mut by_access: [Vec<Touch>; 3] = Default::default();
        let mut add = |Range { start, end }: Range<u64>, stamp: &Stamp| {
            let (range, access) = (start - self.skew..end - self.skew, stamp.class.access());
            let touches = &mut by_access[access as usize];
            let is_coarse = touches.len() > DETAILED;
            match touches.last_mut() {
                Some(last)
                    if last.range.end == range.start && (is_coarse || last.site == stamp.site) =>
                {
                    last.range.end = range.end;
                }
                _ => touches.push(Touch { range, access, site: stamp.site }),
            }
        };
        let mut found = Vec::new();
        for line in self.used_lines.clone() {
            let (mut index, mut seen) = (self.heads[line], [0_u64; 3]);
            if let Record { bytes: u64::MAX, stamp, next: 0 } = &self.records[index as usize] {
                add(line as u64 * LINE..(line as u64 + 1) * LINE, stamp);
                continue;
            }
            while index != 0 {
                let Record { bytes, stamp, next } = &self.records[index as usize];
                let seen = &mut seen[stamp.class.access() as usize];
                found.extend(ranges(line, bytes & !*seen).map(|range| (range, stamp)));
                (*seen, index) = (*seen | bytes, *next);
            }
            found.sort_unstable_by_key(|(range, _)| range.start);
            found.drain(..).for_each(|(range, stamp)| add(range, stamp));
        }
        let mut all = by_access.concat();
        all.sort_by_key(|touch| touch.range.start);
        all
    }
}

/// The first and the last of the lanes that used any of `bytes`.
fn hull(stamp: &Stamp, bytes: u64) -> (usize, usize) {
    (stamp.lanes(bytes.trailing_zeros()).0, stamp.lanes(bytes.ilog2()).1)
}

impl Judge<'_> {
    /// Looks lane by lane at two accesses that conflict on `bytes` of the line at offset `start`.
    /// True if some are unordered, but store what is there already. `is_store` says that the old one
    /// is a store, or read one back.
    #[inline(never)]
    fn examine(
        &self,
        old: &Stamp,
        is_store: bool,
        new: &Stamp,
        bytes: u64,
        start: u64,
    ) -> Result<bool, (usize, u64, Problem)> {
        let in_block = old.block == new.block;
        // An atomic's result can prove that the others are done, as when the last block resets a counter.
        if old.class.access() == Access::Atomic
            && ![old.class, new.class].contains(&Class::VolatileRead)
            && (new.class.writes() || !in_block)
            && (self.has_observed)(start.wrapping_add(bytes.trailing_zeros().into()))
        {
            return Ok(false);
        }
        let (mut agree, mut last) = (false, None);
        for byte in bits(bytes) {
            let (theirs, ours) = (old.lanes(byte as u32), new.lanes(byte as u32));
            if last.replace((theirs, ours)) == Some((theirs, ours)) {
                continue;
            }
            for lane in ours.0..=ours.1 {
                // Whichever of several equal stores a thread reads, it gets the value of its own.
                let stored_too =
                    in_block && old.class == Class::Write && (theirs.0..=theirs.1).contains(&lane);
                if stored_too && !new.class.writes() {
                    continue;
                }
                let unordered =
                    |other: &usize| !self.order.precedes(old, *other, lane, self.releases);
                let Some(other) = [theirs.0, theirs.1].into_iter().find(unordered) else {
                    continue;
                };
                if !is_store || new.class != Class::Write || (self.access.changes)(lane) {
                    let problem = Problem::Race { other: *old, lane: other };
                    return Err((lane, start.wrapping_add(byte as u64), problem));
                }
                agree = true;
            }
        }
        Ok(agree)
    }
}
