//! Hands each access to the checks for uninitialised reads and races, and words what they find.

use super::region::{Owner, Region};
use super::{Block, Result, fault, racy};
use crate::check::{Problem, Target, Use};
use crate::code::{Op, Transfer};
use crate::column::Column;
use crate::lanes::Run;
use crate::{Access, FindingKind};

/// An op that uses memory, and the columns that it loads into or stores from.
pub(super) struct Request<'r> {
    pub op: &'r Op,
    pub transfer: &'r Transfer,
    pub columns: &'r [Column],
    pub access: Access,
}

impl Block<'_> {
    /// Checks a run that lies in `region`, before it is moved.
    pub(super) fn check(&mut self, request: &Request, run: &Run, region: &Region) -> Result {
        let Request { transfer, columns, .. } = *request;
        let (size, element) = (transfer.size(), usize::from(transfer.element));
        let site = self.blame(self.frame, request.op.site);
        self.note_narrow_load(transfer, run, region);
        if let Owner::Shared { offset, .. } = region.owner {
            self.check_flights(request, run, region, offset.into())?;
        }
        let (Some(block), Some(grid)) = (&mut self.checks, &mut self.worker.checks) else {
            return Ok(());
        };
        let (target, start) = match region.owner {
            Owner::Global(index) if region.is_writable => {
                (Target::Global(self.worker.mapped.allocation(index)), 0)
            }
            Owner::Shared { offset, .. } => (Target::Shared, u64::from(offset)),
            _ => return Ok(()),
        };
        let run = Run { address: start + (run.address - region.start), ..*run };
        if matches!(target, Target::Shared) && block.put_off(run, transfer, site) {
            return Ok(());
        }

        let value = |k: usize, lane| columns[k].get(lane) & u64::MAX >> (64 - 8 * element);
        let verdict = run.simple_rows(size).try_for_each(|row| {
            let changes = |lane: usize| {
                let offset = row.address - start + (lane - row.lane) as u64 * row.step as u64;
                let at = region.host(region.start + offset, lane);
                // SAFETY: the run lies in the region.
                (0..columns.len())
                    .any(|k| value(k, lane) != unsafe { racy::read(at.add(k * element), element) })
            };
            let differs = |lane| (0..columns.len()).any(|k| value(k, lane) != value(k, row.lane));
            let access = Use::new(row, transfer, site);
            block.check(grid, target, &Use { changes: &changes, differs: &differs, ..access })
        });
        let Err((lane, offset, problem)) = verdict else { return Ok(()) };
        let place = self.place(region, region.start + (offset - start));
        let kind = match problem {
            Problem::Uninitialised => FindingKind::Uninitialised { size, place },
            Problem::Race { other, lane } => FindingKind::Race {
                access: transfer.class.shown(),
                place,
                other_access: other.class.shown(),
                other: self.grid.party(other.block.into(), lane, other.site),
            },
        };
        fault(lane, kind)
    }
}
