//! Launch shapes: a grid of blocks of threads.

use crate::error::{Fallible, require};
use crate::properties::Properties;

/// A size along x, y and z. It converts from `x`, `(x, y)` and `(x, y, z)`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dim(pub [usize; 3]);

impl From<usize> for Dim {
    fn from(x: usize) -> Self {
        Self([x, 1, 1])
    }
}

impl From<(usize, usize)> for Dim {
    fn from((x, y): (usize, usize)) -> Self {
        Self([x, y, 1])
    }
}

impl From<(usize, usize, usize)> for Dim {
    fn from((x, y, z): (usize, usize, usize)) -> Self {
        Self([x, y, z])
    }
}

/// How many threads a launch has. It is checked against the device's limits at the launch, and an
/// empty grid launches nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub(crate) grid: [usize; 3],
    pub(crate) block: [usize; 3],
    pub(crate) shared_bytes: usize,
    pub(crate) cooperative: bool,
}

impl Shape {
    /// The threads in a block of [`covering`](Self::covering).
    pub const BLOCK: usize = 256;

    /// Exactly `grid` blocks of `block` threads.
    pub fn new(grid: impl Into<Dim>, block: impl Into<Dim>) -> Self {
        Self { grid: grid.into().0, block: block.into().0, shared_bytes: 0, cooperative: false }
    }

    /// At least `threads` threads in a line. The kernel must guard against the extra ones.
    pub fn covering(threads: usize) -> Self {
        Self::tiled(threads, Self::BLOCK)
    }

    /// Enough blocks to cover `extent`, as in `Shape::tiled((width, height), (16, 16))`.
    pub fn tiled(extent: impl Into<Dim>, block: impl Into<Dim>) -> Self {
        let (Dim(extent), Dim(block)) = (extent.into(), block.into());
        let grid = std::array::from_fn(|axis| extent[axis].div_ceil(block[axis].max(1)));
        Self { grid, block, shared_bytes: 0, cooperative: false }
    }

    /// Gives each block this many bytes of dynamic shared memory.
    pub fn with_shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Has all the blocks run at the same time, so that they can wait for each other. The grid can
    /// then have no more than [`Occupancy::resident_blocks`](super::Occupancy::resident_blocks).
    pub fn cooperative(self) -> Self {
        Self { cooperative: true, ..self }
    }

    /// Blocks along x, y and z.
    pub fn grid(&self) -> [usize; 3] {
        self.grid
    }

    /// A block's threads along x, y and z.
    pub fn block(&self) -> [usize; 3] {
        self.block
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.grid.contains(&0)
    }

    /// Whether one launch can have its whole grid.
    #[inline]
    pub(crate) fn fits(&self, limits: &Properties) -> bool {
        self.grid.iter().zip(limits.max_grid).all(|(&blocks, most)| blocks <= most)
    }

    /// Checks the limits of each axis, and gives the threads in a block.
    #[inline]
    pub(crate) fn check(&self, limits: &Properties) -> Fallible<usize> {
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let (block, most) = (self.block[axis], limits.max_block[axis]);
            require!(
                (1..=most).contains(&block),
                "a block has {block} threads along {name}, and the device takes 1 to {most}"
            );
            let (grid, most) = (self.grid[axis], limits.max_grid[axis]);
            require!(
                grid <= most,
                "the grid has {grid} blocks along {name}, and the device takes at most {most}"
            );
        }
        let (threads, most) = (self.block.iter().product(), limits.max_threads_per_block);
        require!(threads <= most, "a block has {threads} threads, and the device takes {most}");
        Ok(threads)
    }
}
