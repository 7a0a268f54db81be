//! The kinds of queued work, and what running each does.

use std::ffi::{c_int, c_void};
use std::io::{Write, stdout};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use driver_api::codes::*;
use driver_api::types::{CUhostFn, CUstream, CUstreamCallback};
use ptx_vm::{Access, Extent, FindingKind, Kernel, Launch, MemoryKind, Placement, Touch};

use crate::args::Status;
use crate::finding::{Finding, print};
use crate::races::{Use, User};
use crate::schedule::Op;
use crate::site::Site;
use crate::state::{Handle, Sim};
use crate::transfer::{Fill, Place, Transfer};

/// Work, and the call that asked for it.
#[derive(Clone)]
pub(crate) struct Task {
    pub work: Work,
    pub site: Site,
}

impl Task {
    pub fn is_stamp(&self) -> bool {
        matches!(self.work, Work::Stamp(_))
    }

    /// Whether both are the same kind of work.
    pub fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(&self.work) == std::mem::discriminant(&other.work)
    }

    /// Whether it is a copy or memset with an end in `extent`.
    pub fn transfers_within(&self, extent: Extent) -> bool {
        let inside = |address: &u64| (extent.address..extent.end()).contains(address);
        match &self.work {
            Work::Fill(fill) => inside(&fill.address),
            Work::Copy(copy) => [&copy.to.0, &copy.from.0]
                .iter()
                .any(|place| matches!(place, Place::Mapped(address) if inside(address))),
            _ => false,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Work {
    Nothing,
    /// Notes the time, for an event.
    Stamp(Arc<OnceLock<Instant>>),
    Kernel(Arc<KernelRun>),
    Copy(Transfer),
    Fill(Fill),
    Host(HostFunction),
    /// Where in its stream an allocation from a pool begins to exist.
    Allocate(Extent),
    Free(Extent),
}

pub(crate) struct KernelRun {
    pub context: Handle,
    pub kernel: Kernel,
    pub launch: Launch,
}

/// A function of the program's, with its data's address.
#[derive(Clone, Copy)]
pub(crate) struct HostFunction(Callee, usize);

#[derive(Clone, Copy)]
enum Callee {
    Plain(unsafe extern "C" fn(*mut c_void)),
    WithStatus(unsafe extern "C" fn(CUstream, u32, *mut c_void), Handle),
}

impl HostFunction {
    /// # Safety
    /// `function` may be called with `data`, on any thread.
    pub unsafe fn plain(function: CUhostFn, data: *mut c_void) -> Status<Self> {
        Ok(Self(Callee::Plain(function.ok_or(CUDA_ERROR_INVALID_VALUE)?), data as usize))
    }

    /// # Safety
    /// As for [`Self::plain`].
    pub unsafe fn callback(
        function: CUstreamCallback,
        stream: Handle,
        data: *mut c_void,
    ) -> Status<Self> {
        type Raw = Option<unsafe extern "C" fn(CUstream, u32, *mut c_void)>;
        // SAFETY: the two differ only in the status, an enum that is passed as this integer.
        let function = unsafe { std::mem::transmute::<CUstreamCallback, Raw>(function) };
        Ok(Self(
            Callee::WithStatus(function.ok_or(CUDA_ERROR_INVALID_VALUE)?, stream),
            data as usize,
        ))
    }

    /// After a fault, only a function that can be told of it is called.
    pub fn call(self, status: u32) {
        let data = self.1 as *mut c_void;
        // SAFETY: the constructor's promise.
        unsafe {
            match self.0 {
                Callee::Plain(function) if status == CUDA_SUCCESS => function(data),
                Callee::Plain(_) => {}
                Callee::WithStatus(function, stream) => function(stream.raw(), status, data),
            }
        }
    }
}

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

/// A write of a whole allocation, which is how its beginning and its end count in a race.
pub(crate) fn whole(extent: Extent) -> [Touch; 1] {
    [Touch { range: 0..extent.size, access: Access::Write, site: 0 }]
}

impl Sim {
    /// Runs anything but a host function. After a fault, work is dropped.
    pub fn execute(&mut self, lane: usize, op: &Op) -> Result<(), Failure> {
        self.healthy()?;
        match &op.task.work {
            Work::Nothing | Work::Host(_) => Ok(()),
            Work::Stamp(time) => {
                time.get_or_init(Instant::now);
                Ok(())
            }
            Work::Kernel(run) => self.run_kernel(lane, op, run),
            Work::Copy(transfer) => self.run_transfer(lane, op, transfer),
            Work::Fill(fill) => Ok(self.run_fill(lane, op, fill)?),
            Work::Allocate(extent) => Ok(self.note_use(lane, op, *extent, whole(*extent))?),
            Work::Free(extent) => {
                self.note_use(lane, op, *extent, whole(*extent))?;
                self.release(extent.address);
                Ok(())
            }
        }
    }

    /// Under all checks, looks for a race with an earlier use, and remembers this one.
    pub fn note_use(
        &mut self,
        lane: usize,
        op: &Op,
        extent: Extent,
        touches: impl IntoIterator<Item = Touch>,
    ) -> Status {
        // Kernels free their own blocks unseen from here, so no history is kept for those.
        if !self.all_checks || extent.kind == MemoryKind::Heap {
            return Ok(());
        }
        let kernel = match &op.task.work {
            Work::Kernel(run) => Some(run.kernel.clone()),
            _ => None,
        };
        let (site, stream) = (op.task.site.clone(), Some(op.stream));
        let user = User { site, kernel, stream, issued: op.issued };
        let new = Use::new(user, touches);
        self.races.check(extent, &new, &op.clock)?;
        self.races.record(
            extent.address,
            lane,
            op.clock.get(lane),
            new,
            self.schedule.settled(lane),
        );
        Ok(())
    }

    fn run_kernel(&mut self, lane: usize, op: &Op, run: &KernelRun) -> Result<(), Failure> {
        let outcome = run.kernel.launch(&self.memory, &run.launch);
        write_out(&outcome.printed);
        let unwritten = match outcome.finding {
            None => None,
            Some(finding) => match finding.kind {
                FindingKind::Uninitialised { place: Placement::Live { .. }, .. } => Some(finding),
                _ => {
                    print(&finding);
                    return Err(finding.cuda_code().into());
                }
            },
        };
        let device = self.contexts.get(run.context).map(|context| context.device).ok();
        for footprint in outcome.footprints {
            let extent = footprint.extent;
            if let Some(block) = self.blocks.get_mut(&extent.address) {
                let own = if block.pool.is_some() {
                    Some(block.device) == device
                } else {
                    block.context == run.context
                };
                if !own && extent.kind == MemoryKind::Device {
                    let finding = Finding::ForeignMemory { kernel: run.kernel.name(), extent };
                    return Err(finding.raise(&op.task.site).into());
                }
                if footprint.touches.iter().any(|touch| touch.access != Access::Read) {
                    block.writer = Some(run.kernel.clone());
                }
            }
            self.note_use(lane, op, extent, footprint.touches)?;
        }
        unwritten.map_or(Ok(()), |finding| Err(Failure::Unwritten(finding.to_string())))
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
