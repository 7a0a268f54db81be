//! Repeatable random data, for runs that are given no file.

use anyhow::Result;

use super::add::Input;

/// An endless, seeded supply of values from 0 to 256.
#[derive(Debug, Clone)]
pub struct Noise(fastrand::Rng);

impl Noise {
    /// The same seed gives the same values.
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    /// The next `len` values.
    pub fn take(&mut self, len: usize) -> Result<Vec<f32>> {
        let mut values = super::zeros(len)?;
        self.read(&mut values)?;
        Ok(values)
    }
}

impl Input for Noise {
    fn read(&mut self, values: &mut [f32]) -> Result<()> {
        values.fill_with(|| (self.0.u32(..) >> 8) as f32 / 65536.0);
        Ok(())
    }
}
