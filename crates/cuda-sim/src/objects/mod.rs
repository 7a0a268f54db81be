//! What the driver's handles stand for. `api` has the calls that act on each.

mod function;
mod graph;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use driver_api::types::{CUfunction_attribute, c_int, c_uint};
use ptx_vm::{Extent, Kernel, Program};

pub(crate) use function::{Function, MAX_DYNAMIC_SHARED};
pub(crate) use graph::{Capture, Executable, Graph, Node};

use crate::call_site::CallSite;
use crate::clock::Clock;
use crate::handle::Handle;
use crate::jit::Options;
use crate::schedule::StreamName;

#[derive(Default)]
pub(crate) struct Device {
    /// The primary context's handle, whether or not it is active.
    pub primary: Handle,
    pub primary_flags: u32,
    pub retains: u64,
    pub default_pool: Handle,
    pub current_pool: Handle,
    /// The bytes allocated outside pools.
    pub used: u64,
    /// Its kernels that the host has not waited for. Kept only without concurrent managed access.
    pub kernels: Clock,
}

/// What the driver keeps for each host thread.
#[derive(Default)]
pub(crate) struct HostThread {
    /// The last is current.
    pub contexts: Vec<Handle>,
    pub capture_mode: i32,
    /// The code of a bad free, whose own result a destructor will have thrown away.
    pub unseen_failure: Option<u32>,
    /// Its own default stream in each context.
    pub streams: Vec<Handle>,
    /// The last kernel that it loaded, and the number of that call.
    pub last_load: Option<(u64, Arc<Kernel>)>,
}

#[derive(Default)]
pub(crate) struct Context {
    pub device: usize,
    pub legacy_stream: Handle,
    /// All work issued so far.
    pub all_work: Clock,
    /// The work on blocking streams, which the legacy stream waits for.
    pub blocking_work: Clock,
    pub limits: [usize; 7],
    /// The limits that a launch has fixed for good.
    pub fixed_limits: [bool; 7],
    /// The contexts whose memory its kernels may use.
    pub peers: BTreeSet<Handle>,
    pub flags: c_uint,
    pub cache_config: c_int,
}

pub(crate) const NON_BLOCKING: c_uint = 1;

#[derive(Clone, Copy)]
pub(crate) struct Stream {
    pub context: Handle,
    pub queue: usize,
    pub name: StreamName,
    /// Whether it is a thread's own default stream.
    pub per_thread: bool,
    pub flags: c_uint,
    pub priority: c_int,
}

impl Stream {
    pub fn is_blocking(&self) -> bool {
        self.flags & NON_BLOCKING == 0
    }

    /// Whether the program created it, and so must destroy it.
    pub fn is_created(&self) -> bool {
        !self.name.is_legacy() && !self.per_thread
    }
}

pub(crate) struct Event {
    pub context: Handle,
    pub timed: bool,
    pub last: Record,
    /// The number of the call that recorded it, and the last load on that thread before it.
    pub recorded_at: u64,
    pub last_load: Option<(u64, Arc<Kernel>)>,
}

#[derive(Clone)]
pub(crate) enum Record {
    Never,
    Queued { clock: Clock, time: Arc<OnceLock<Instant>> },
    Captured { capture: Handle, nodes: Vec<usize> },
}

/// An allocation that the program made.
pub(crate) struct AllocationInfo {
    /// Rises with each allocation.
    pub id: Handle,
    pub extent: Extent,
    pub context: Handle,
    pub device: usize,
    pub pool: Option<Handle>,
    /// The bytes that it takes of the device's capacity, unless a pool holds those.
    pub counted: u64,
    pub site: CallSite,
    pub flags: u32,
    /// A queued free, and all that comes before it.
    pub freeing: Option<Clock>,
    /// The last kernel that wrote to it, under all checks.
    pub writer: Option<Arc<Kernel>>,
}

#[derive(Default)]
pub(crate) struct Pool {
    pub device: usize,
    /// The device memory that it holds, which is at least `used`.
    pub reserved: u64,
    pub used: u64,
    pub most_reserved: u64,
    pub most_used: u64,
    pub release_threshold: u64,
    /// The three reuse policies, which are kept and change nothing.
    pub reuse: [c_int; 3],
    pub destroyed: bool,
    /// The other devices whose kernels may use its memory.
    pub peers: BTreeSet<usize>,
}

impl Pool {
    pub fn new(device: usize) -> Self {
        Self { device, reuse: [1; 3], ..Self::default() }
    }

    pub fn trim(&mut self, keep: u64) {
        self.reserved = self.reserved.min(keep.max(self.used));
    }
}

pub(crate) struct Module {
    pub context: Handle,
    pub device: usize,
    /// The architecture that the PTX was written for, such as 75.
    pub target: c_int,
    pub program: Program,
    pub functions: BTreeMap<String, Handle>,
}

pub(crate) struct Library {
    pub source: Arc<ptx::Module>,
    /// Its module in each context. One whose context has gone is stale, and is loaded again.
    pub modules: BTreeMap<Handle, Handle>,
}

pub(crate) struct LibraryKernel {
    pub library: Handle,
    pub name: CString,
    /// What `cuKernelSetAttribute` has set, by device and attribute.
    pub attributes: BTreeMap<(usize, CUfunction_attribute), c_int>,
    pub kernel: Arc<Kernel>,
}

pub(crate) struct Link {
    pub options: Options,
    /// Ends in a NUL, once there is one.
    pub image: Vec<u8>,
}

/// Whose kernels keep the host from touching some managed memory.
#[derive(Clone, Copy)]
pub(crate) enum Attachment {
    /// All of this device's.
    Device(usize),
    /// Only this queue's.
    Queue(usize),
    /// Nobody's.
    Host,
}
