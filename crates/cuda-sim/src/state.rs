//! All that the simulated driver knows.

use std::collections::{BTreeMap, VecDeque};

use ptx_vm::{Checks, Extent, Memory};

use crate::args::Status;
use crate::call_site::CallSite;
use crate::clock::Clock;
use crate::handle::{Handle, Objects};
use crate::objects::*;
use crate::races::Races;
use crate::schedule::Schedule;
use crate::settings::Settings;
use crate::threads::{long_ended, thread_number};

#[derive(Default)]
pub(crate) struct Sim {
    pub all_checks: bool,
    pub initialised: bool,
    /// The first failure of queued work. As on a GPU, it lasts until the process ends.
    pub fault: Option<u32>,
    pub calls: u64,
    threads: BTreeMap<u64, HostThread>,
    pub devices: Vec<Device>,
    pub contexts: Objects<Context>,
    pub contexts_created: u64,

    pub memory: Memory,
    /// What the program has allocated, by address.
    pub allocations: BTreeMap<u64, AllocationInfo>,
    /// The latest frees, and where they were asked for.
    pub frees: VecDeque<(u64, CallSite)>,
    /// The size of all allocations whose free is queued.
    pub queued_free_bytes: u64,
    pub pools: Objects<Pool>,
    pub races: Races,
    /// Managed memory, by address. Kept only without concurrent managed access.
    pub managed: BTreeMap<u64, Attachment>,
    /// The part of it that the host cannot touch at present.
    guarded: Vec<Extent>,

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
        settings.profile.iter().for_each(crate::profile::start);
        let mut pools = Objects::default();
        let device = |index| {
            let pool = pools.add(Pool::new(index));
            let (primary, default_pool, current_pool) = (Handle::fresh(), pool, pool);
            Device { primary, default_pool, current_pool, ..Device::default() }
        };
        let devices = (0..settings.devices).map(device).collect();
        let memory = Memory::new(if all_checks { Checks::All } else { Checks::Bounds });
        let schedule = Schedule::new(settings.seed);
        Self { all_checks, devices, memory, pools, schedule, ..Self::default() }
    }

    /// The calling thread's state.
    pub fn thread(&mut self) -> &mut HostThread {
        let number = thread_number();
        if !self.threads.contains_key(&number) {
            self.forget_ended_threads();
        }
        self.threads.entry(number).or_default()
    }

    /// Their default streams go with them, and the work on those still runs.
    fn forget_ended_threads(&mut self) {
        while let Some(ended) = long_ended() {
            for stream in self.threads.remove(&ended).into_iter().flat_map(|it| it.streams) {
                _ = self.remove_stream(stream);
            }
        }
    }

    pub fn remove_stream(&mut self, handle: Handle) -> Status {
        let queue = self.streams.remove(handle)?.queue;
        self.schedule.close_queue(queue);
        for (address, attachment) in &mut self.managed {
            if matches!(*attachment, Attachment::Queue(attached) if attached == queue) {
                *attachment = Attachment::Device(self.allocations[address].device);
            }
        }
        Ok(())
    }

    /// Takes from the host the managed memory that kernels may be using, as the program resumes.
    pub fn guard_managed_memory(&mut self) {
        if self.managed.is_empty() {
            return;
        }
        self.devices.iter_mut().for_each(|device| device.kernels.prune(self.schedule.host()));
        let in_use = |attachment: Attachment| match attachment {
            Attachment::Device(device) => !self.devices[device].kernels.is_empty(),
            Attachment::Queue(queue) => self.devices.iter().any(|it| it.kernels.get(queue) > 0),
            Attachment::Host => false,
        };
        // After a fault no wait succeeds, and no kernel runs.
        let guarded = self.managed.iter().filter(|(_, it)| self.fault.is_none() && in_use(**it));
        let extents = guarded.map(|(address, _)| self.allocations[address].extent).collect();
        self.guard(extents);
    }

    /// Makes `wanted` the allocations that are out of reach. The simulator's own use needs none.
    pub fn guard(&mut self, wanted: Vec<Extent>) {
        if self.guarded != wanted {
            #[cfg(unix)]
            crate::guard::replace(&self.guarded, &wanted);
            self.guarded = wanted;
        }
    }

    /// Fails once queued work has failed.
    pub fn healthy(&self) -> Status {
        self.fault.map_or(Ok(()), Err)
    }
}
