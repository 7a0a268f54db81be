//! What a user can ask for.

use std::{env, str::FromStr};

use crate::error::SelectError;

const VARIABLE: &str = "GPU_BACKEND";
const CHOICES: &str = "`auto`, `cuda` or `sim`";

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

    fn parse(text: &str, origin: &str) -> Result<Self, SelectError> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cuda" => Ok(Self::Cuda),
            "sim" => Ok(Self::Sim),
            _ => Err(SelectError::invalid(format!("{origin} must be {CHOICES}, not {text:?}"))),
        }
    }
}

impl FromStr for Choice {
    type Err = SelectError;

    fn from_str(text: &str) -> Result<Self, SelectError> {
        Self::parse(text, "the back end")
    }
}
