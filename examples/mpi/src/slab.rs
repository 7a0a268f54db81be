//! One rank's rows of the plate, on its device. Nothing here knows of MPI.

use std::ops::Range;

use anyhow::Result;
use gpu::{Device, DeviceBuffer, PinnedBuffer, Shape, Stream, launch};

/// Rows 1 to `rows` are this rank's own. Rows 0 and `rows + 1` are halos: copies of its neighbours'.
pub struct Slab {
    rows: usize,
    width: usize,
    old: DeviceBuffer<f32>,
    new: DeviceBuffer<f32>,
    residual: DeviceBuffer<u32>,
    /// Two rows on their way to or from the device.
    staging: PinnedBuffer<f32>,
    compute: Stream,
    transfer: Stream,
}

impl Slab {
    /// `cell` gives the first temperature at a row of the slab, counted from 0, and a column.
    pub fn new(
        device: &Device,
        rows: usize,
        width: usize,
        cell: impl Fn(usize, usize) -> f32,
    ) -> Result<Self> {
        let len = (rows + 2) * width;
        let (mut old, new) = (device.alloc(len)?, device.alloc(len)?);
        let (compute, transfer) = (device.stream()?, device.stream()?);
        let cells: Vec<f32> = (0..rows * width).map(|i| cell(i / width, i % width)).collect();
        compute.upload(&cells, old.slice_mut(width..len - width)?)?;
        let (residual, staging) = (device.alloc(1)?, device.alloc_pinned(2 * width)?);
        Ok(Self { rows, width, old, new, residual, staging, compute, transfer })
    }

    /// Starts on the rows that need no halo, and fills `edges` with the first row and the last.
    /// The device is still computing when this returns.
    pub fn begin_step(&mut self, edges: &mut [f32]) -> Result<()> {
        self.compute.fill(&mut self.residual, 0)?;
        self.diffuse(2..self.rows)?;
        for (slot, row) in [1, self.rows].into_iter().enumerate() {
            let (from, to) = (self.cells(row..row + 1), self.cells(slot..slot + 1));
            self.transfer.copy(self.old.slice(from)?, self.staging.slice_mut(to)?)?;
        }
        edges.copy_from_slice(&self.staging.read()?);
        Ok(())
    }

    /// Takes the row above and the row below, does the edge rows, and gives the largest change.
    pub fn finish_step(&mut self, halos: &[f32]) -> Result<f32> {
        self.staging.write()?.copy_from_slice(halos);
        for (slot, row) in [0, self.rows + 1].into_iter().enumerate() {
            let (from, to) = (self.cells(slot..slot + 1), self.cells(row..row + 1));
            self.transfer.copy(self.staging.slice(from)?, self.old.slice_mut(to)?)?;
        }
        // These read the halos, so the library makes them wait for the other stream's copies.
        self.diffuse(1..2)?;
        self.diffuse(self.rows.max(2)..self.rows + 1)?;
        std::mem::swap(&mut self.old, &mut self.new);
        Ok(f32::from_bits(self.compute.to_vec(&self.residual)?[0]))
    }

    /// Its own rows.
    pub fn into_cells(self) -> Result<Vec<f32>> {
        Ok(self.compute.to_vec(self.old.slice(self.cells(1..self.rows + 1))?)?)
    }

    fn diffuse(&mut self, rows: Range<usize>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let (around, cells) = (self.cells(rows.start - 1..rows.end + 1), self.cells(rows));
        let (old, new) = (self.old.slice(around)?, self.new.slice_mut(cells)?);
        let (shape, width) = (Shape::covering(new.len()), u32::try_from(self.width)?);
        let (stream, residual) = (&self.compute, &mut self.residual);
        // SAFETY: `new` is two rows shorter than `old` and in another buffer. `residual` is filled.
        Ok(unsafe { launch!(stream, shape, heat_kernels::diffuse(old, new, width, residual)) }?)
    }

    fn cells(&self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.width..rows.end * self.width
    }
}
