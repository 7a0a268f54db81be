//! Tensor cores for safe kernels. A call that takes a [`Block`] needs no `unsafe`, because the builder
//! proves that all 32 lanes of a warp make it together.

use cuda_std::gpu_only;
use plain_data::Plain;

use super::{A, B, Factor, Fragment, Sums};
use crate::{Block, Tile};

impl<const X: usize, const Y: usize> Block<X, Y> {
    /// Adds `a × b` to `sums`, on [tensor cores](crate::tensor). The whole warp calls it together.
    #[inline(always)]
    pub fn mma<F: Factor, const M: usize, const K: usize, const N: usize>(
        self,
        sums: &mut Sums<F::Sum, M, N>,
        a: &A<F, M, K>,
        b: &B<F, K, N>,
    ) where
        F::Sum: Default,
        Sums<F::Sum, M, N>: Fragment,
    {
        self.whole_warp();
        // SAFETY: the whole warp is here.
        unsafe { sums.mma(a, b) }
    }

    /// Loads a left factor in one instruction, from `(x, y)` of a tile on. The whole warp calls it
    /// together.
    ///
    /// # Panics
    /// If it reaches past the tile, or column `x` is not a multiple of 16 bytes into its row.
    #[inline(always)]
    #[track_caller]
    pub fn load_a<T, const K: usize, const W: usize, const H: usize, const PAD: usize>(
        self,
        tile: &Tile<'_, T, W, H, PAD>,
        x: usize,
        y: usize,
    ) -> A<T, 16, K>
    where
        T: Factor + Plain,
        A<T, 16, K>: Fragment,
    {
        let corner = self.corner(tile, x, y, K);
        // SAFETY: the whole warp is here, and the rows are aligned and in the tile.
        unsafe { A::load_shared(|row, column| corner.add(row * (W + PAD) + column)) }
    }

    /// As [`load_a`](Self::load_a), for two right factors that lie side by side: 16 rows of 16.
    #[inline(always)]
    #[track_caller]
    pub fn load_b_pair<T, const W: usize, const H: usize, const PAD: usize>(
        self,
        tile: &Tile<'_, T, W, H, PAD>,
        x: usize,
        y: usize,
    ) -> [B<T, 16, 8>; 2]
    where
        T: Factor + Plain,
        B<T, 16, 8>: Fragment,
    {
        let corner = self.corner(tile, x, y, 16);
        // SAFETY: as for `load_a`.
        unsafe { B::load_shared_pair(|row, column| corner.add(row * (W + PAD) + column)) }
    }

    /// The address of 16 rows of `len` values, for the whole warp to load.
    #[inline(always)]
    #[track_caller]
    fn corner<T, const W: usize, const H: usize, const PAD: usize>(
        self,
        tile: &Tile<'_, T, W, H, PAD>,
        x: usize,
        y: usize,
        len: usize,
    ) -> *const T {
        const {
            let is_aligned = ((W + PAD) * size_of::<T>()).is_multiple_of(16);
            assert!(
                H >= 16 && is_aligned,
                "the tile needs 16 rows, padded to multiples of 16 bytes"
            );
        };
        assert!(
            x.is_multiple_of(16 / size_of::<T>()),
            "a fragment starts at a multiple of 16 bytes"
        );
        assert!(y <= H - 16, "the fragment reaches past the tile");
        self.whole_warp();
        tile.address(x, y, len)
    }

    #[inline(always)]
    fn whole_warp(self) {
        const { assert!((X * Y).is_multiple_of(32), "tensor cores need a block of whole warps") };
        mark_whole_warp();
    }
}

/// The builder checks that all of a warp's lanes come here together, and then removes the call.
#[gpu_only]
#[inline(always)]
fn mark_whole_warp() {
    unsafe extern "C" {
        safe fn __cuda_builder_whole_warp();
    }
    __cuda_builder_whole_warp();
}
