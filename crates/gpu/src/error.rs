//! What can go wrong, and the check that follows every driver call.

use std::fmt;
use std::panic::Location;

use cust::error::{CudaResult, DropResult};
use cust::sys::CUresult;

use crate::traffic::Bytes;

/// The result of anything that talks to the device.
pub type Result<T> = std::result::Result<T, Error>;

/// A result that has not yet been given its caller's location.
pub(crate) type Fallible<T = ()> = std::result::Result<T, ErrorKind>;

/// A failure, and the line of the calling program that met it.
#[derive(Debug, Clone)]
pub struct Error {
    kind: Box<ErrorKind>,
    location: Option<&'static Location<'static>>,
}

impl Error {
    #[track_caller]
    pub(crate) fn here(kind: ErrorKind) -> Self {
        Self { kind: Box::new(kind), location: Some(Location::caller()) }
    }

    pub(crate) fn in_drop(kind: ErrorKind) -> Self {
        Self { kind: Box::new(kind), location: None }
    }

    /// The same failure, met by another call.
    pub(crate) fn at(self, location: &'static Location<'static>) -> Self {
        Self { location: self.location.and(Some(location)), ..self }
    }

    /// A refusal of kind [`ErrorKind::Invalid`], at the caller's line, for code built on this crate.
    #[track_caller]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::here(ErrorKind::Invalid(message.into()))
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The call that failed, or `None` if the failure came while a value was dropped.
    pub fn location(&self) -> Option<&'static Location<'static>> {
        self.location
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&*self.kind, self.location) {
            (ErrorKind::Backend(_), _) => write!(f, "{}", self.kind),
            (kind, Some(at)) => write!(f, "{kind}\nat {}:{}", at.file(), at.line()),
            (kind, None) => write!(f, "{kind}\nwhile releasing a buffer, stream, event or graph"),
        }
    }
}

impl std::error::Error for Error {}

/// The kinds of [`Error`].
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The back end that was asked for cannot be used.
    #[error("{0}")]
    Backend(String),
    /// A driver call failed.
    #[error("{0}")]
    Driver(FailedCall),
    /// An allocation did not fit.
    #[error("out of {memory} memory: asked for {}, {}\n{call}", Bytes(*asked as u64), describe_free(memory, *free))]
    OutOfMemory {
        /// `device`, `pinned`, `managed`, or `host` for the memory behind a simulated device.
        memory: &'static str,
        /// The bytes asked for.
        asked: usize,
        /// The device's free bytes. The driver gives no such figure for pinned memory.
        free: Option<usize>,
        /// The allocation call.
        call: FailedCall,
    },
    /// Queued work faulted. Nothing more runs on the device in this process.
    #[error("{} faulted\n{call}", describe_suspects(kernels))]
    Fault {
        /// The kernels that were not yet known to have finished.
        kernels: Vec<&'static str>,
        /// The first call that noticed.
        call: FailedCall,
    },
    /// The device was used after a fault that has been reported already.
    #[error("the device is unusable after an earlier fault")]
    Lost,
    /// The driver refused the PTX.
    #[error("cannot load the PTX: {reason}\n{call}\nJIT log: {log}\nhelp: {fix}")]
    Load {
        /// Why, with the versions on both sides.
        reason: String,
        /// What the driver's compiler printed.
        log: String,
        /// What to do about it.
        fix: String,
        /// The load call.
        call: FailedCall,
    },
    /// The request was refused before it reached the driver.
    #[error("{0}")]
    Invalid(String),
}

fn describe_free(memory: &str, free: Option<usize>) -> String {
    match free {
        Some(free) => format!("with {} free", Bytes(free as u64)),
        None if memory == "host" => "which the simulated device takes from the host".to_owned(),
        None => "which the system would not lock".to_owned(),
    }
}

fn describe_suspects(kernels: &[&str]) -> String {
    match kernels {
        [] => "queued work".to_owned(),
        [kernel] => format!("kernel `{kernel}`"),
        several => format!("one of the kernels `{}`", several.join("`, `")),
    }
}

/// A driver call that did not succeed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FailedCall {
    /// The entry point, such as `cuMemAlloc_v2`.
    pub name: &'static str,
    /// The `CUresult` as the driver gave it. cust folds many codes into one.
    pub code: u32,
}

impl FailedCall {
    /// The latest failure on this thread.
    fn take() -> Option<Self> {
        driver_loader::take_last_failure().map(|last| Self { name: last.call, code: last.code })
    }

    pub(crate) fn is(self, code: CUresult) -> bool {
        self.code == code as u32
    }

    /// Whether the code means that running work faulted, which ends the context.
    pub(crate) fn is_fault(self) -> bool {
        matches!(self.code, 700 | 702 | 710 | 714..=719 | 721)
    }
}

impl fmt::Display for FailedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = driver_loader::error_name(self.code).unwrap_or("an unknown code");
        write!(f, "{} failed with {code} ({})", self.name, self.code)?;
        driver_loader::error_text(self.code).map_or(Ok(()), |text| write!(f, ": {text}"))
    }
}

/// Turns what cust or `cust::sys` returned into an error that names the call and its code.
pub(crate) trait Check<T> {
    fn check(self) -> Fallible<T>;
}

#[cold]
fn last_failure(fallback: u32) -> ErrorKind {
    ErrorKind::Driver(FailedCall::take().unwrap_or(FailedCall { name: "cust", code: fallback }))
}

impl Check<()> for CUresult {
    #[inline]
    fn check(self) -> Fallible {
        if self == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(last_failure(self as u32)) }
    }
}

impl<T> Check<T> for CudaResult<T> {
    #[inline]
    fn check(self) -> Fallible<T> {
        self.map_err(|error| last_failure(error as u32))
    }
}

/// Checks one of cust's fallible `drop` functions.
pub(crate) fn destroyed<T>(result: DropResult<T>) -> Fallible {
    result.map_err(|(error, object)| {
        // Its `Drop` would make the same call a second time.
        std::mem::forget(object);
        last_failure(error as u32)
    })
}

/// Checks a cust function that makes several driver calls and ignores the result of some.
pub(crate) fn check_all<T>(calls: impl FnOnce() -> CudaResult<T>) -> Fallible<T> {
    FailedCall::take();
    let value = calls().check()?;
    FailedCall::take().map_or(Ok(value), |call| Err(ErrorKind::Driver(call)))
}

/// Returns [`ErrorKind::Invalid`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::ErrorKind::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;
