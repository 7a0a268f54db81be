//! Where an addition's values come from and go to: files, or memory.

use anyhow::{Context, Result};

use crate::files::{Sink, Source};

/// Gives values in order.
pub trait Input {
    /// Fills `values` with the next ones.
    fn read(&mut self, values: &mut [f32]) -> Result<()>;
}

/// Takes values in order.
pub trait Output {
    /// Takes the next ones.
    fn write(&mut self, values: &[f32]) -> Result<()>;
}

impl Input for Source {
    fn read(&mut self, values: &mut [f32]) -> Result<()> {
        Ok(Source::read(self, values)?)
    }
}

impl Input for &[f32] {
    fn read(&mut self, values: &mut [f32]) -> Result<()> {
        values.copy_from_slice(self.split_off(..values.len()).context("the input is too short")?);
        Ok(())
    }
}

impl Output for Sink {
    fn write(&mut self, values: &[f32]) -> Result<()> {
        Ok(Sink::write(self, values)?)
    }
}

impl Output for Vec<f32> {
    fn write(&mut self, values: &[f32]) -> Result<()> {
        self.extend_from_slice(values);
        Ok(())
    }
}
