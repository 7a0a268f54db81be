//! All that the simulated driver knows.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};

use driver_api::codes::CUDA_ERROR_INVALID_HANDLE;
use ptx_vm::{Checks, Memory};

use crate::api::capture::Capture;
use crate::api::context::Context;
use crate::api::event::Event;
use crate::api::function::Function;
use crate::api::graph::Graph;
use crate::api::graph_exec::Executable;
use crate::api::library::{Library, LibraryKernel};
use crate::api::link::Link;
use crate::api::module::Module;
use crate::api::pool::Pool;
use crate::api::stream::Stream;
use crate::args::Status;
use crate::call::thread_number;
use crate::clock::Clock;
use crate::memory::Block;
use crate::races::Races;
use crate::schedule::Schedule;
use crate::settings::Settings;
use crate::site::Site;

/// What a program holds in place of an object. None is used twice, or for two kinds of object,
/// so a stale or mistaken one is always noticed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle(u64);

impl Handle {
    pub const NULL: Self = Self(0);

    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0x5100_0000);
        Self(NEXT.fetch_add(16, Ordering::Relaxed))
    }

    pub fn number(self) -> u64 {
        self.0
    }

    pub fn raw<T>(self) -> *mut T {
        std::ptr::without_provenance_mut(self.0 as usize)
    }
}

impl<T> From<*mut T> for Handle {
    fn from(raw: *mut T) -> Self {
        Self(raw.addr() as u64)
    }
}

/// The live objects of one kind. An unknown handle is `CUDA_ERROR_INVALID_HANDLE`.
pub(crate) struct Objects<T>(BTreeMap<Handle, T>);

impl<T> Default for Objects<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Objects<T> {
    pub fn add(&mut self, object: T) -> Handle {
        let handle = Handle::fresh();
        self.put(handle, object);
        handle
    }

    pub fn put(&mut self, handle: Handle, object: T) {
        self.0.insert(handle, object);
    }

    pub fn get(&self, handle: Handle) -> Status<&T> {
        self.0.get(&handle).ok_or(CUDA_ERROR_INVALID_HANDLE)
    }

    pub fn get_mut(&mut self, handle: Handle) -> Status<&mut T> {
        self.0.get_mut(&handle).ok_or(CUDA_ERROR_INVALID_HANDLE)
    }

    pub fn remove(&mut self, handle: Handle) -> Status<T> {
        self.0.remove(&handle).ok_or(CUDA_ERROR_INVALID_HANDLE)
    }

    pub fn retain(&mut self, keep: impl Fn(Handle, &T) -> bool) {
        self.0.retain(|&handle, object| keep(handle, object));
    }

    pub fn handles(&self, wanted: impl Fn(&T) -> bool) -> Vec<Handle> {
        self.0.iter().filter(|(_, object)| wanted(object)).map(|(&handle, _)| handle).collect()
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.values()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut()
    }
}

pub(crate) struct Device {
    /// The primary context's handle, whether or not it is active.
    pub primary: Handle,
    pub primary_flags: u32,
    pub retains: u64,
    pub default_pool: Handle,
    pub current_pool: Handle,
    /// The bytes allocated outside pools.
    pub used: u64,
}

/// What the driver keeps for each host thread.
#[derive(Default)]
pub(crate) struct Thread {
    /// The last is current.
    pub contexts: Vec<Handle>,
    pub capture_mode: i32,
    /// The code of a bad free, whose own result a destructor will have thrown away.
    pub unseen_failure: Option<u32>,
}

pub(crate) struct Sim {
    pub settings: &'static Settings,
    pub all_checks: bool,
    pub initialised: bool,
    /// The first failure of queued work. As on a GPU, it lasts until the process ends.
    pub fault: Option<u32>,
    pub calls: u64,
    threads: BTreeMap<u64, Thread>,
    pub devices: Vec<Device>,
    pub contexts: Objects<Context>,

    pub memory: Memory,
    /// What the program has allocated, by address.
    pub blocks: BTreeMap<u64, Block>,
    /// The latest frees, and where they were asked for.
    pub frees: VecDeque<(u64, Site)>,
    /// The size of all blocks whose free is queued.
    pub queued_free_bytes: u64,
    pub pools: Objects<Pool>,
    pub races: Races,

    pub modules: Objects<Module>,
    pub functions: Objects<Function>,
    pub libraries: Objects<Library>,
    pub library_kernels: Objects<LibraryKernel>,
    pub links: Objects<Link>,

    pub schedule: Schedule,
    pub streams: Objects<Stream>,
    pub streams_created: u64,
    pub events: Objects<Event>,
    pub captures: Objects<Capture>,
    pub graphs: Objects<Graph>,
    pub executables: Objects<Executable>,
    pub host_functions_ended: u64,
    /// The host functions that a watcher thread will run if nothing else does.
    pub watched: Option<Clock>,
}

impl Sim {
    pub fn new(settings: &'static Settings) -> Self {
        let all_checks = settings.all_checks();
        let mut pools = Objects::default();
        let device = |index| {
            let pool = pools.add(Pool::new(index));
            Device {
                primary: Handle::fresh(),
                primary_flags: 0,
                retains: 0,
                default_pool: pool,
                current_pool: pool,
                used: 0,
            }
        };
        Self {
            settings,
            all_checks,
            initialised: false,
            fault: None,
            calls: 0,
            threads: BTreeMap::new(),
            devices: (0..settings.devices).map(device).collect(),
            contexts: Objects::default(),
            memory: Memory::new(if all_checks { Checks::All } else { Checks::Bounds }),
            blocks: BTreeMap::new(),
            frees: VecDeque::new(),
            queued_free_bytes: 0,
            pools,
            races: Races::default(),
            modules: Objects::default(),
            functions: Objects::default(),
            libraries: Objects::default(),
            library_kernels: Objects::default(),
            links: Objects::default(),
            schedule: Schedule::new(settings.seed),
            streams: Objects::default(),
            streams_created: 0,
            events: Objects::default(),
            captures: Objects::default(),
            graphs: Objects::default(),
            executables: Objects::default(),
            host_functions_ended: 0,
            watched: None,
        }
    }

    /// The calling thread's state.
    pub fn thread(&mut self) -> &mut Thread {
        self.threads.entry(thread_number()).or_default()
    }

    /// Fails once queued work has failed.
    pub fn healthy(&self) -> Status {
        self.fault.map_or(Ok(()), Err)
    }
}
