//! Runs copies and memsets. A plain one is a box with a single row.

use std::sync::Arc;

use driver_api::codes::CUDA_ERROR_ILLEGAL_ADDRESS;
use ptx_vm::{Access, Allocation, Touch};

use crate::args::Status;
use crate::finding::Finding;
use crate::schedule::Op;
use crate::state::Sim;
use crate::work::Failure;

/// Bytes in a row, rows in a slice, and slices. None is zero.
pub(crate) type Size = [u64; 3];

/// The bytes from one row to the next, and from one slice to the next.
#[derive(Clone, Copy, Default)]
pub(crate) struct Strides(pub [u64; 2]);

impl Strides {
    /// The bytes from a box's first to its last, if that fits.
    pub fn span(self, [width, height, depth]: Size) -> Option<u64> {
        let rows = (height - 1).checked_mul(self.0[0])?;
        (depth - 1).checked_mul(self.0[1])?.checked_add(rows)?.checked_add(width)
    }

    /// Where each row starts.
    fn rows(self, start: u64, [_, height, depth]: Size) -> impl Iterator<Item = u64> {
        (0..depth)
            .flat_map(move |z| (0..height).map(move |y| start + z * self.0[1] + y * self.0[0]))
    }
}

/// The memory at one end of a copy.
#[derive(Clone)]
pub(crate) enum Place {
    /// An address in the simulator's address space. It is looked up again when the copy runs.
    Mapped(u64),
    /// Ordinary host memory, which is valid until the copy has run.
    Pageable(u64),
    /// A source's bytes as they were at the call.
    Staged(Arc<[u8]>),
}

#[derive(Clone)]
pub(crate) struct Transfer {
    pub to: (Place, Strides),
    pub from: (Place, Strides),
    pub size: Size,
}

#[derive(Clone)]
pub(crate) struct Fill {
    pub address: u64,
    pub strides: Strides,
    pub size: Size,
    pub pattern: Vec<u8>,
}

impl Sim {
    /// Finds a box that was valid when its work was issued, and notes its use.
    fn open(
        &mut self,
        lane: usize,
        op: &Op,
        address: u64,
        strides: Strides,
        size: Size,
        access: Access,
    ) -> Status<(Arc<Allocation>, u64)> {
        let span = strides.span(size).unwrap_or(u64::MAX);
        let found = self.locate(address, span, access, || op.task.site.clone());
        let (allocation, offset) = found.or(Err(CUDA_ERROR_ILLEGAL_ADDRESS))?;
        let touches = strides.rows(offset, size).map(|row| Touch {
            range: row..row + size[0],
            access,
            site: 0,
        });
        self.note_use(lane, op, allocation.extent(), touches)?;
        Ok((allocation, offset))
    }

    pub fn run_fill(&mut self, lane: usize, op: &Op, fill: &Fill) -> Status {
        let (allocation, offset) =
            self.open(lane, op, fill.address, fill.strides, fill.size, Access::Write)?;
        for row in fill.strides.rows(offset, fill.size) {
            allocation.fill(row, &fill.pattern, fill.size[0] / fill.pattern.len() as u64);
        }
        Ok(())
    }

    pub fn run_transfer(
        &mut self,
        lane: usize,
        op: &Op,
        transfer: &Transfer,
    ) -> Result<(), Failure> {
        let size = transfer.size;
        // An end is an allocation and offsets in it, or else host addresses.
        let mut open = |(place, strides): &(Place, Strides), access| -> Status<_> {
            let (allocation, start) = match place {
                Place::Mapped(address) => {
                    let (allocation, offset) =
                        self.open(lane, op, *address, *strides, size, access)?;
                    (Some(allocation), offset)
                }
                Place::Pageable(address) => (None, *address),
                Place::Staged(bytes) => (None, bytes.as_ptr() as u64),
            };
            Ok((allocation, strides.rows(start, size)))
        };
        let (source, source_rows) = open(&transfer.from, Access::Read)?;
        let (target, target_rows) = open(&transfer.to, Access::Write)?;
        let reaches_host = target.as_ref().is_none_or(|it| it.extent().kind.is_host_visible());
        let width = size[0] as usize;
        for (from, to) in source_rows.zip(target_rows) {
            if let Some(source) = source.as_ref().filter(|_| reaches_host) {
                self.check_written(op, source, from, size[0])?;
            }
            // SAFETY: a host address has a valid row behind it, by the promise of its `Place`.
            unsafe {
                match (&source, &target) {
                    (Some(source), Some(target)) => target.copy_from(to, source, from, size[0]),
                    (Some(source), None) => {
                        source.read(from, std::slice::from_raw_parts_mut(to as *mut u8, width))
                    }
                    (None, Some(target)) => {
                        target.write(to, std::slice::from_raw_parts(from as *const u8, width))
                    }
                    (None, None) => std::ptr::copy(from as *const u8, to as *mut u8, width),
                }
            }
        }
        Ok(())
    }

    fn check_written(
        &self,
        op: &Op,
        source: &Allocation,
        offset: u64,
        size: u64,
    ) -> Result<(), Failure> {
        let Some(offset) = source.first_unwritten(offset, size) else { return Ok(()) };
        let writer = self.blocks.get(&source.address()).and_then(|block| block.writer.as_ref());
        let writer = writer.map(|kernel| kernel.name());
        let finding = Finding::Unwritten { extent: source.extent(), offset, writer };
        Err(Failure::Unwritten(finding.report(&op.task.site).to_string()))
    }
}
