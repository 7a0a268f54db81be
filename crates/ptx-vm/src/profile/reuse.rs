//! How long ago a launch last touched a sector. With a cache's size, that says whether it would hit.

use std::collections::HashMap;

const SECTORS_IN_A_PAGE: u64 = 128;
/// A sector that was touched this recently does not count again as one touched since another.
const RECENT: u32 = 64;

pub(super) enum Reuse {
    /// Its own block touched it, and has touched about this many other sectors since.
    InBlock(u32),
    /// It was last touched by a block this far away, with the grid's `x` counting fastest.
    BetweenBlocks(u32),
    None,
}

/// The block that last touched a sector, counted from 1, and that block's clock.
#[derive(Clone, Copy, Default)]
struct Stamp(u32, u32);

/// What a launch has read, and apart from that what it has written.
#[derive(Default)]
pub(crate) struct History {
    pages: HashMap<(u64, bool), usize>,
    stamps: Vec<[Stamp; SECTORS_IN_A_PAGE as usize]>,
    /// The page that was looked up last, and its place in `stamps`.
    latest: Option<((u64, bool), usize)>,
    now: Stamp,
    /// How many sectors the block has touched.
    distinct: u32,
}

impl History {
    /// Touches are now those of the block that has this place in the grid.
    pub(crate) fn enter(&mut self, block: u64) {
        let block = (block % u64::from(u32::MAX)) as u32 + 1;
        if std::mem::replace(&mut self.now.0, block) != block {
            self.distinct = 0;
        }
    }

    pub(super) fn touch(&mut self, sector: u64, writes: bool) -> Reuse {
        let key = (sector / SECTORS_IN_A_PAGE, writes);
        let page = match self.latest {
            Some((latest, page)) if latest == key => page,
            _ => *self.pages.entry(key).or_insert_with(|| {
                self.stamps.push([Stamp::default(); _]);
                self.stamps.len() - 1
            }),
        };
        self.latest = Some((key, page));
        let stamp = &mut self.stamps[page][(sector % SECTORS_IN_A_PAGE) as usize];
        let (Stamp(block, then), Stamp(own, now)) = (*stamp, self.now);
        let since = now.wrapping_sub(then);
        if block != own || since >= RECENT {
            (*stamp, self.now.1) = (self.now, now.wrapping_add(1));
        }
        if block == own {
            return Reuse::InBlock(since.min(self.distinct));
        }
        self.distinct = self.distinct.saturating_add(1);
        if block == 0 { Reuse::None } else { Reuse::BetweenBlocks(own.abs_diff(block)) }
    }
}
