//! What surrounds every driver call: the lock, the call log, injected failures and panics.

use std::cell::Cell;
use std::io::Write;
use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use driver_api::codes::*;

use crate::args::Status;
use crate::call_site::CallSite;
use crate::finding::print;
use crate::settings::Settings;
use crate::state::Sim;

static SIM: OnceLock<Mutex<Sim>> = OnceLock::new();
pub(crate) static HOST_FUNCTION_ENDED: Condvar = Condvar::new();

thread_local! {
    pub(crate) static IN_HOST_FUNCTION: Cell<bool> = const { Cell::new(false) };
    pub(crate) static PER_THREAD_STREAM: Cell<bool> = const { Cell::new(false) };
}

/// Makes a driver call in which the null stream is this thread's own, not the legacy stream.
pub fn with_per_thread_stream(call: impl FnOnce() -> u32) -> u32 {
    PER_THREAD_STREAM.set(true);
    let code = call();
    PER_THREAD_STREAM.set(false);
    code
}

/// A driver call in progress, which has the simulator to itself except while it sleeps.
pub(crate) struct Call {
    /// The function's name, without a version suffix.
    pub name: &'static str,
    /// Whether this call must fail, though it does release its object.
    pub doomed: bool,
    pub settings: &'static Settings,
    sim: Option<MutexGuard<'static, Sim>>,
}

impl Call {
    pub fn run(symbol: &'static str, body: &mut dyn FnMut(&mut Call) -> Status) -> u32 {
        let settings = match Settings::get() {
            Ok(settings) => settings,
            Err(problem) => {
                print(format_args!("error: {problem}"));
                return CUDA_ERROR_INVALID_VALUE;
            }
        };
        let name = symbol.split('_').next().unwrap_or(symbol);
        let mut call = Self::enter(name, settings);
        call.calls += 1;
        call.doomed = settings.fail_call == Some(call.calls);
        let code = match catch_unwind(AssertUnwindSafe(|| call.dispatch(body))) {
            Ok(status) => status.err().unwrap_or(CUDA_SUCCESS),
            Err(_) => {
                print(format_args!("error: the simulator itself failed in `{name}`"));
                *call.fault.insert(CUDA_ERROR_UNKNOWN)
            }
        };
        call.guard_managed_memory();
        if let Some(mut log) = settings.call_log.as_ref() {
            _ = log.write_all(format!("{symbol} {code}\n").as_bytes());
        }
        code
    }

    /// Takes the lock.
    pub fn enter(name: &'static str, settings: &'static Settings) -> Self {
        let sim = SIM.get_or_init(|| Mutex::new(Sim::new(settings))).lock();
        let sim = Some(sim.unwrap_or_else(PoisonError::into_inner));
        Self { name, doomed: false, settings, sim }
    }

    /// Takes the lock if it is free.
    pub fn try_enter(name: &'static str) -> Option<Self> {
        let sim = Some(SIM.get()?.try_lock().ok()?);
        Some(Self { name, doomed: false, settings: Settings::get().ok()?, sim })
    }

    fn dispatch(&mut self, body: &mut dyn FnMut(&mut Call) -> Status) -> Status {
        if self.doomed {
            let releases = ["Free", "Destroy", "Unload", "Release", "Unregister", "EndCapture"];
            if releases.iter().any(|word| self.name.contains(word)) {
                _ = body(self);
            }
            let allocates = self.name.contains("Alloc");
            return Err(if allocates { CUDA_ERROR_OUT_OF_MEMORY } else { CUDA_ERROR_UNKNOWN });
        }
        if IN_HOST_FUNCTION.get() {
            print(format_args!("error: `{}` was called from a stream's host function", self.name));
            return Err(CUDA_ERROR_NOT_PERMITTED);
        }
        if !self.initialised && !matches!(self.name, "cuInit" | "cuDriverGetVersion") {
            return Err(CUDA_ERROR_NOT_INITIALIZED);
        }
        body(self)
    }

    /// This call, to name in a later finding. Its stack is kept only when all checks are on.
    pub fn site(&self) -> CallSite {
        if self.all_checks { self.traced_site() } else { CallSite::untraced(self.name) }
    }

    /// This call, to name in a finding now.
    pub fn traced_site(&self) -> CallSite {
        let site = if self.settings.host_lines { CallSite::traced } else { CallSite::untraced };
        site(self.name)
    }

    /// Lets go of the lock until `done` holds, or `limit` has passed. Other threads may change
    /// anything meanwhile. `done` is looked at again whenever a host function ends.
    pub fn sleep_until(&mut self, limit: Duration, done: impl Fn(&Sim) -> bool) {
        self.guard_managed_memory();
        self.sim = self.sim.take().map(|sim| {
            let woken = HOST_FUNCTION_ENDED.wait_timeout_while(sim, limit, |sim| !done(sim));
            woken.unwrap_or_else(PoisonError::into_inner).0
        });
    }
}

impl Deref for Call {
    type Target = Sim;

    fn deref(&self) -> &Sim {
        self.sim.as_ref().expect("the lock is held except while sleeping")
    }
}

impl DerefMut for Call {
    fn deref_mut(&mut self) -> &mut Sim {
        self.sim.as_mut().expect("the lock is held except while sleeping")
    }
}
