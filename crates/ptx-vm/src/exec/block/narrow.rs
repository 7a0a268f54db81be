//! Atomics on 8-bit and 16-bit values.
//!
//! PTX has none on bytes, so compilers use one on the aligned 32-bit word that holds the value, and
//! leave the word's other bytes as they are. On a GPU that is right even at the end of a buffer,
//! since memory is mapped in whole pages. So such an atomic is checked as an access to the smallest
//! aligned part of its word that holds every bit that its operands let it change.
//!
//! One that can change nothing, such as an `or` with 0, does not show which part it is for. If its
//! thread's last narrow atomic load was in the word, it counts as an access to the byte at that
//! address. Otherwise it counts for the whole word, or for one byte if a buffer ends in the word.

use super::checked::Request;
use super::region::Region;
use super::{Block, Result};
use crate::FindingKind;
use crate::code::{Class, Transfer};
use crate::lanes::Run;

impl Block<'_> {
    /// Remembers where a run's lanes read, if it is a narrow atomic or volatile load.
    pub(super) fn note_narrow_load(&mut self, transfer: &Transfer, run: &Run, region: &Region) {
        if transfer.size() < 4 && matches!(transfer.class, Class::StrongRead | Class::VolatileRead)
        {
            self.narrow_loads.resize(self.simt.shape.lanes, 0);
            for Run { lane, address, .. } in run.singles() {
                self.narrow_loads[lane] = region.host(address, lane).addr();
            }
        }
    }

    /// Makes every check of one lane's atomic on a word, of which it can change `bits`. It leaves
    /// the region in `region`, and gives the word's host address.
    pub(super) fn admit_word(
        &mut self,
        request: &Request,
        word: &Run,
        bits: u32,
        region: &mut Region,
    ) -> Result<*mut u8> {
        let part = self.narrow_part(request.transfer, word, bits, region);
        let (offset, size) = part.unwrap_or((0, 4));
        let transfer = &Transfer { element: size, align: size, ..*request.transfer };
        let run = Run { address: word.address + offset, ..*word };
        let admitted = self.admit_single(&Request { transfer, ..*request }, &run, region);
        admitted.map_err(|mut fault| {
            // The message has the instruction's own size.
            if let FindingKind::Uninitialised { size, .. } = &mut fault.kind {
                *size = 4;
            }
            fault
        })?;
        Ok(region.host(run.address, run.lane).wrapping_sub(offset as usize))
    }

    /// The offset and size of the part that an atomic is for, if it has one in memory that atomics
    /// may use.
    fn narrow_part(
        &mut self,
        transfer: &Transfer,
        word: &Run,
        bits: u32,
        region: &mut Region,
    ) -> Option<(u64, u8)> {
        if !word.address.is_multiple_of(4) {
            return None;
        }
        let loaded = self.narrow_loads.get(word.lane).copied();
        let mut host = |offset: u64, size: u64| {
            let address = word.address + offset;
            self.locate(transfer, address, region);
            let is_valid = region.holds(address, size) && region.is_writable;
            (is_valid && region.lane_stride == 0).then(|| region.host(address, 0).addr())
        };
        if bits != 0 {
            let [first, last] = [bits.trailing_zeros(), bits.ilog2()].map(|bit| u64::from(bit / 8));
            let size = last - first + 1;
            return (first / 2 == last / 2 && host(first, size).is_some())
                .then_some((first, size as u8));
        }
        match loaded.and_then(|at| (0..4).find(|&offset| host(offset, 1) == Some(at))) {
            Some(offset) => Some((offset, 1)),
            None if host(0, 4).is_some() => None,
            None => Some(((0..4).find(|&offset| host(offset, 1).is_some())?, 1)),
        }
    }
}
