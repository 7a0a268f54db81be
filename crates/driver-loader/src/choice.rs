//! What a user can ask for, and what they got.

use std::{env, fmt, str::FromStr};

use crate::error::{Cause, SelectError};

const VARIABLE: &str = "GPU_BACKEND";

/// The back end that a user asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Choice {
    /// The GPU, or the simulator where there is none. A broken driver is an error.
    #[default]
    Auto,
    /// The GPU, or an error.
    Cuda,
    /// The simulator. The driver is not opened.
    Sim,
}

impl Choice {
    /// Reads `GPU_BACKEND`. Unset or empty means [`Choice::Auto`].
    pub fn from_env() -> Result<Self, SelectError> {
        match env::var_os(VARIABLE) {
            Some(text) if !text.is_empty() => Self::parse(&text.to_string_lossy(), VARIABLE),
            _ => Ok(Self::Auto),
        }
    }

    fn parse(text: &str, origin: &'static str) -> Result<Self, SelectError> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cuda" => Ok(Self::Cuda),
            "sim" => Ok(Self::Sim),
            _ => Err(Cause::UnknownChoice { origin, text: text.to_owned() }.into()),
        }
    }
}

impl FromStr for Choice {
    type Err = SelectError;

    fn from_str(text: &str) -> Result<Self, SelectError> {
        Self::parse(text, "the back end")
    }
}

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
    /// Why [`Choice::Auto`] took the simulator, if it did.
    pub fallback: Option<Fallback>,
}
