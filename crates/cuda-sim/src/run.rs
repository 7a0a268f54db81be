//! Runs one job, and notes the memory that it used.

use std::ffi::{c_int, c_void};
use std::io::{Write, stdout};
use std::time::Instant;

use driver_api::codes::*;
use ptx_vm::FindingKind::Uninitialised;
use ptx_vm::{Access, Extent, MemoryKind, Placement, Report, Touch};

use crate::args::Status;
use crate::finding::{self, print};
use crate::races::{Use, User, whole};
use crate::schedule::Job;
use crate::state::Sim;
use crate::transfer::{Place, Strides, Transfer};
use crate::work::{KernelRun, Work};

/// Why queued work failed.
pub(crate) enum Failure {
    /// The finding has been printed, and this is its code.
    Reported(u32),
    /// It read memory that nothing wrote. The finding is held back, since other work may turn out
    /// to be the writer that it should have waited for.
    Unwritten(String),
}

impl From<u32> for Failure {
    fn from(code: u32) -> Self {
        Self::Reported(code)
    }
}

impl Sim {
    /// Runs anything but a host function. After a fault, work is dropped.
    pub fn execute(&mut self, job: &Job) -> Result<(), Failure> {
        self.healthy()?;
        self.guard(Vec::new());
        match &job.task.work {
            Work::Nothing | Work::Host(_) => Ok(()),
            Work::Stamp(time) => {
                time.get_or_init(Instant::now);
                Ok(())
            }
            Work::Kernel(run) => self.run_kernel(job, run),
            Work::Copy(transfer) | Work::Fill(transfer) => self.run_transfer(job, transfer),
            Work::Allocate(extent) => Ok(self.note_use(job, *extent, whole(*extent))?),
            Work::Free(extent) => {
                self.note_use(job, *extent, whole(*extent))?;
                self.release(extent.address);
                Ok(())
            }
        }
    }

    /// Under all checks, looks for a race with an earlier use, and remembers this one.
    pub fn note_use(
        &mut self,
        job: &Job,
        extent: Extent,
        touches: impl IntoIterator<Item = Touch>,
    ) -> Status {
        // Kernels free their own allocations unseen from here, so no history is kept for those.
        if !self.all_checks || extent.kind == MemoryKind::Heap {
            return Ok(());
        }
        let kernel = match &job.task.work {
            Work::Kernel(run) => Some(run.kernel.clone()),
            _ => None,
        };
        let (site, stream) = (job.task.site.clone(), Some(job.stream));
        let user = User { site, kernel, stream, issued: job.issued };
        let new = Use::new(user, touches);
        if let Some(race) = self.races.check(extent, &new, |other| job.follows(other)) {
            print(finding::race(&race));
            return Err(CUDA_ERROR_LAUNCH_FAILED);
        }
        let settled = || self.schedule.settled(job.queue);
        self.races.record(extent.address, job.queue, job.clock.get(job.queue), new, settled);
        Ok(())
    }

    /// The finding, if this kernel's context has no access to that memory.
    fn foreign_use(&self, job: &Job, run: &KernelRun, extent: Extent) -> Option<Report> {
        let info = self.allocations.get(&extent.address)?;
        let context = self.contexts.get(run.context).ok()?;
        let reaches = match info.pool.and_then(|pool| self.pools.get(pool).ok()) {
            Some(pool) => pool.device == context.device || pool.peers.contains(&context.device),
            None => info.context == run.context || context.peers.contains(&info.context),
        };
        (extent.kind == MemoryKind::Device && !reaches).then(|| {
            let (devices, pooled) = ([context.device, info.device], info.pool.is_some());
            finding::foreign_memory(&job.task.site, run.kernel.name(), extent, devices, pooled)
        })
    }

    fn run_kernel(&mut self, job: &Job, run: &KernelRun) -> Result<(), Failure> {
        let outcome = run.kernel.launch(&self.memory, &run.launch);
        write_out(&outcome.printed);
        crate::profile::warn_if_void(run.kernel.name());
        if let Some(finding) = &outcome.finding
            && !matches!(finding.kind, Uninitialised { place: Placement::Live { .. }, .. })
        {
            print(finding);
            return Err(finding.cuda_code().into());
        }
        for footprint in outcome.footprints {
            let extent = footprint.extent;
            if let Some(report) = self.foreign_use(job, run, extent) {
                print(report);
                return Err(CUDA_ERROR_ILLEGAL_ADDRESS.into());
            }
            if let Some(info) = self.allocations.get_mut(&extent.address)
                && footprint.touches.iter().any(|touch| touch.access != Access::Read)
            {
                info.writer = Some(run.kernel.clone());
            }
            self.note_use(job, extent, footprint.touches)?;
        }
        outcome.finding.map_or(Ok(()), |finding| Err(Failure::Unwritten(finding.to_string())))
    }

    fn run_transfer(&mut self, job: &Job, transfer: &Transfer) -> Result<(), Failure> {
        let size = transfer.size;
        // An end is an allocation and offsets in it, or else host addresses.
        let mut open = |(place, strides): &(Place, Strides), access| -> Status<_> {
            let (allocation, start) = match place {
                // It was valid when the work was issued.
                Place::Mapped(address) => {
                    let span = strides.span(size).unwrap_or(u64::MAX);
                    let found = self.locate(*address, span, access, || job.task.site.clone());
                    let (allocation, offset) = found.or(Err(CUDA_ERROR_ILLEGAL_ADDRESS))?;
                    let touch = |row| Touch { range: row..row + size[0], access, site: 0 };
                    self.note_use(job, allocation.extent(), strides.rows(offset, size).map(touch))?;
                    (Some(allocation), offset)
                }
                Place::Pageable(address) => (None, *address),
                Place::Staged(bytes) => (None, bytes.as_ptr() as u64),
                Place::Pattern(_) => (None, 0),
            };
            Ok((allocation, strides.rows(start, size)))
        };
        let (source, source_rows) = open(&transfer.from, Access::Read)?;
        let (target, target_rows) = open(&transfer.to, Access::Write)?;
        let reaches_host = target.as_ref().is_none_or(|it| it.extent().kind.is_host_visible());
        let width = size[0] as usize;
        for (from, to) in source_rows.zip(target_rows) {
            if let Some(source) = source.as_ref().filter(|_| reaches_host)
                && let Some(offset) = source.first_unwritten(from, size[0])
            {
                let info = self.allocations.get(&source.address());
                let writer = info.and_then(|info| Some(info.writer.as_ref()?.name()));
                let report = finding::unwritten(&job.task.site, source.extent(), offset, writer);
                return Err(Failure::Unwritten(report.to_string()));
            }
            // SAFETY: a host address has a valid row behind it, by the promise of its `Place`.
            unsafe {
                match (&source, &target) {
                    (Some(source), Some(target)) => target.copy_from(to, source, from, size[0]),
                    (Some(source), None) => {
                        source.read(from, std::slice::from_raw_parts_mut(to as *mut u8, width))
                    }
                    (None, Some(target)) if let Place::Pattern(pattern) = &transfer.from.0 => {
                        target.fill(to, pattern, size[0] / pattern.len() as u64)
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
}

/// Writes what a kernel printed, after whatever a C program has printed before.
fn write_out(text: &[u8]) {
    unsafe extern "C" {
        fn fflush(file: *mut c_void) -> c_int;
    }
    if !text.is_empty() {
        // SAFETY: a null stream means all of them.
        unsafe { fflush(std::ptr::null_mut()) };
        _ = stdout().write_all(text).and_then(|()| stdout().flush());
    }
}
