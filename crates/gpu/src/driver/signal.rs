//! Wakes an async task when a stream gets to some point.
//!
//! The driver calls back when a stream gets to a point. A callback must not call the driver, and a
//! waker may run or drop a whole task, so one thread for the process does the waking.

use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::thread;

use cust::sys::{self, CUresult, CUstream};

use crate::driver::context::lock;
use crate::error::{Check, ErrorKind, Fallible};

/// Whether a stream has got to some point, and the task that waits for it.
#[derive(Debug)]
pub(crate) struct Signal {
    fired: AtomicBool,
    pub waker: Mutex<Option<Waker>>,
    to_waking_thread: Sender<Arc<Signal>>,
}

impl Signal {
    /// Fires once all that `stream` has been given is done, or has faulted.
    pub fn behind(stream: CUstream) -> Fallible<Arc<Self>> {
        unsafe extern "C" fn call_back(_: CUstream, _: CUresult, signal: *mut c_void) {
            // SAFETY: this is the reference from below, and the driver calls back once.
            let signal = unsafe { Arc::from_raw(signal.cast_const().cast::<Signal>()) };
            let _ = signal.to_waking_thread.clone().send(signal);
        }
        let (fired, waker) = Default::default();
        let signal = Arc::new(Self { fired, waker, to_waking_thread: waking_thread()? });
        let shared = Arc::into_raw(Arc::clone(&signal));
        // Unlike `cuLaunchHostFunc`, this calls back after a fault too.
        // SAFETY: the caller owns the stream. If the call fails, the reference is still ours.
        unsafe {
            let added = sys::cuStreamAddCallback(stream, Some(call_back), shared as *mut c_void, 0);
            added.check().inspect_err(|_| drop(Arc::from_raw(shared)))?;
        }
        Ok(signal)
    }

    pub fn has_fired(&self) -> bool {
        self.fired.load(Ordering::Acquire)
    }

    fn fire(&self) {
        self.fired.store(true, Ordering::Release);
        let waker = lock(&self.waker).take();
        // One executor's panic must not leave every other wait hanging.
        let _ = panic::catch_unwind(AssertUnwindSafe(|| waker.map(Waker::wake)));
    }
}

fn waking_thread() -> Fallible<Sender<Arc<Signal>>> {
    static SENDER: Mutex<Option<Sender<Arc<Signal>>>> = Mutex::new(None);
    let mut known = lock(&SENDER);
    if let Some(sender) = &*known {
        return Ok(sender.clone());
    }
    let (sender, signals) = mpsc::channel::<Arc<Signal>>();
    let wake = move || signals.into_iter().for_each(|signal| signal.fire());
    thread::Builder::new().name("gpu waker".to_owned()).spawn(wake).map_err(|error| {
        ErrorKind::Invalid(format!("cannot start the thread that wakes tasks: {error}"))
    })?;
    Ok(known.insert(sender).clone())
}
