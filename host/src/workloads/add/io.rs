//! Where an addition's values come from and go to: files, or memory.

use anyhow::{Context, Result};
use array_files::{Sink, Source, Value};

/// Gives values in order.
pub trait Input<T = f32> {
    /// Fills `values` with the next ones.
    fn read(&mut self, values: &mut [T]) -> Result<()>;
}

/// Takes values in order.
pub trait Output<T = f32> {
    /// Takes the next ones.
    fn write(&mut self, values: &[T]) -> Result<()>;
}

impl<T: Value> Input<T> for Source {
    fn read(&mut self, values: &mut [T]) -> Result<()> {
        Ok(self.read_as(values)?)
    }
}

impl<T: Value> Input<T> for &[T] {
    fn read(&mut self, values: &mut [T]) -> Result<()> {
        values.copy_from_slice(self.split_off(..values.len()).context("the input is too short")?);
        Ok(())
    }
}

impl<T: Value> Output<T> for Sink {
    fn write(&mut self, values: &[T]) -> Result<()> {
        Ok(self.write_as(values)?)
    }
}

impl<T: Value> Output<T> for Vec<T> {
    fn write(&mut self, values: &[T]) -> Result<()> {
        self.extend_from_slice(values);
        Ok(())
    }
}
