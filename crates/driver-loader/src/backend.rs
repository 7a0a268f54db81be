//! The back end that a process got, and why.

use std::fmt;

/// What serves the driver calls. Displays as `cuda` or `sim`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// The driver library.
    Cuda,
    /// The built-in simulated device.
    Sim,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cuda => "cuda",
            Self::Sim => "sim",
        })
    }
}

/// Why a machine has no GPU to offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fallback {
    /// There is no driver library.
    NoLibrary,
    /// The library is the toolkit's link stub.
    Stub,
    /// The driver works, and sees no device.
    NoDevice,
}

impl Fallback {
    /// What to do to get the GPU, as a lower-case phrase.
    pub fn fix(self) -> &'static str {
        match self {
            Self::NoLibrary => "install NVIDIA's driver (in a container, pass the GPU in)",
            Self::Stub => "take the toolkit's `stubs` folder off the library path",
            Self::NoDevice => "check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
        }
    }
}

impl fmt::Display for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NoLibrary => "no NVIDIA driver is installed",
            Self::Stub => "the CUDA library found is NVIDIA's link stub, not a driver",
            Self::NoDevice => "the NVIDIA driver sees no device",
        })
    }
}

/// The back end of this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// What serves the calls.
    pub backend: Backend,
    /// Why `Choice::Auto` took the simulator, if it did.
    pub fallback: Option<Fallback>,
}
