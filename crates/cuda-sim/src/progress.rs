//! Runs deferred work when the host waits for it.
//!
//! Work runs on the waiting thread, so a seed gives the same schedule every time. Only host
//! functions get a thread of their own, since they may block until the program does something. And
//! since a program may wait for one without calling the driver, a watcher thread runs those unasked.

use std::thread;
use std::time::{Duration, Instant};

use driver_api::codes::*;

use crate::args::Status;
use crate::call::{Call, HOST_FUNCTION_ENDED, IN_HOST_FUNCTION};
use crate::clock::Clock;
use crate::finding::print;
use crate::run::Failure;
use crate::schedule::Burst;
use crate::work::{HostFunction, Work};

/// How many operations a queue holds before issuing more runs some.
const QUEUE_LIMIT: usize = 1024;
/// How long other work is held back for a host function. Within it, schedules are repeatable.
const PATIENCE: Duration = Duration::from_millis(100);
/// How long the program must leave the driver alone before host functions are run unasked, and
/// how long they are put off at most.
const QUIET: Duration = Duration::from_millis(2);
const OVERDUE: Duration = Duration::from_millis(100);

impl Call {
    /// Runs all of `target`. The program cannot know that, so it orders nothing.
    pub fn advance(&mut self, target: &Clock) {
        while !self.schedule.is_done(target) {
            if !self.run_ready(target) {
                let ended = self.host_functions_ended;
                self.sleep_until(OVERDUE, |sim| sim.host_functions_ended != ended);
            }
        }
    }

    /// Runs as much of `target` as no host function holds up. Returns whether that was anything.
    fn run_ready(&mut self, target: &Clock) -> bool {
        let (mut agenda, mut moved) = (self.schedule.agenda(target), false);
        while let Some(burst) = self.schedule.pick(&mut agenda) {
            self.run_burst(burst);
            moved = true;
        }
        moved
    }

    /// Waits for `target`, which all later work therefore comes after.
    pub fn wait(&mut self, target: &Clock) -> Status {
        self.advance(target);
        self.schedule.observe(target);
        self.healthy()
    }

    /// A wait that the program asked for.
    pub fn synchronize(&mut self, target: &Clock) -> Status {
        self.wait(target)?;
        self.trim_pools();
        self.thread().unseen_failure.take().map_or(Ok(()), Err)
    }

    /// Asks whether `target` is done. Each "not yet" brings it one burst closer.
    pub fn poll(&mut self, target: &Clock) -> Status {
        if self.schedule.is_done(target) {
            return self.wait(target);
        }
        let mut agenda = self.schedule.agenda(target);
        if let Some(burst) = self.schedule.pick(&mut agenda) {
            self.run_burst(burst);
        }
        Err(CUDA_ERROR_NOT_READY)
    }

    /// Runs what cannot be put off, now that `queue` has been given more.
    pub fn after_issue(&mut self, queue: usize) {
        // An interval's end is stamped as soon as it can be, where its work had to run ahead of it.
        if self.schedule.ends_interval(queue) {
            self.run_burst(Burst { queue, count: 1 });
        }
        if let Some(older) = self.schedule.overflow(queue, QUEUE_LIMIT) {
            self.advance(&older);
        }
    }

    /// Runs what cannot be put off, now that queues have been closed.
    pub fn after_closing(&mut self) {
        if let Some(work) = self.schedule.abandoned() {
            self.advance(&work);
        }
    }

    fn run_burst(&mut self, Burst { queue, count }: Burst) {
        let mut stamped = false;
        for _ in 0..count {
            let Some(job) = self.schedule.start(queue) else { return };
            if job.task.is_stamp() {
                stamped = true;
                self.schedule.set_timing(queue, false);
            } else if stamped {
                self.schedule.set_timing(queue, true);
            }
            if let Work::Host(function) = &job.task.work {
                // It can tell the program that the work before it is done, as a wait would.
                self.schedule.observe(&job.clock_before());
                self.guard_managed_memory();
                self.start_host_function(queue, function.clone());
            } else {
                let code = match catch(|| self.execute(&job)) {
                    Ok(()) => None,
                    Err(Failure::Reported(code)) => Some(code),
                    Err(Failure::Unwritten(finding)) => Some(self.explain_unwritten(&finding)),
                };
                self.fault = self.fault.or(code);
                self.schedule.finish(queue);
            }
        }
    }

    /// Runs all that could have come before a read of unwritten memory. If some of it writes there,
    /// the bug is the race, whichever of the two the schedule ran first.
    fn explain_unwritten(&mut self, finding: &str) -> u32 {
        while let Some(job) = self.schedule.start_any_on_device() {
            let outcome = catch(|| self.execute(&job));
            self.schedule.finish(job.queue);
            if let Err(Failure::Reported(code)) = outcome {
                return code;
            }
        }
        print(finding);
        CUDA_ERROR_LAUNCH_FAILED
    }

    fn start_host_function(&mut self, queue: usize, function: HostFunction) {
        let (settings, status) = (self.settings, self.fault.unwrap_or(CUDA_SUCCESS));
        let started =
            thread::Builder::new().name("cuda-sim host function".into()).spawn(move || {
                IN_HOST_FUNCTION.set(true);
                function.0(status);
                let mut call = Call::enter("cuLaunchHostFunc", settings);
                call.schedule.finish(queue);
                call.host_functions_ended += 1;
                HOST_FUNCTION_ENDED.notify_all();
            });
        match started {
            Ok(_) => self.sleep_until(PATIENCE, |sim| !sim.schedule.is_busy(queue)),
            Err(error) => {
                print(format_args!(
                    "error: no thread could be started for a host function: {error}"
                ));
                self.fault = self.fault.or(Some(CUDA_ERROR_OPERATING_SYSTEM));
                self.schedule.finish(queue);
            }
        }
    }

    /// Sees to it that the host function just put on `queue` runs even if nothing waits for it: a
    /// program may wait for its signal and make no further call.
    pub fn watch_host_function(&mut self, queue: usize) {
        let clock = self.schedule.frontier(queue).clone();
        if let Some(watched) = &mut self.watched {
            return watched.join(&clock);
        }
        let settings = self.settings;
        let watcher = thread::Builder::new().name("cuda-sim watcher".into()).spawn(move || {
            let mut call = Call::enter("cuLaunchHostFunc", settings);
            let mut since = Instant::now();
            while call.watched.as_ref().is_some_and(|all| !call.schedule.is_done(all)) {
                let calls = call.calls;
                call.sleep_until(QUIET, |_| false);
                if call.calls == calls || since.elapsed() > OVERDUE {
                    let target = call.watched.clone().unwrap_or_default();
                    call.run_ready(&target);
                    since = Instant::now();
                }
            }
            call.guard_managed_memory();
            call.watched = None;
        });
        self.watched = watcher.is_ok().then_some(clock);
    }
}

/// A panic must not leave a queue busy for ever, with every later wait stuck behind it.
fn catch(run: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_or_else(|_| {
        print(format_args!("error: the simulator itself failed while running queued work"));
        Err(CUDA_ERROR_UNKNOWN.into())
    })
}
