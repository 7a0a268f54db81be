//! Tensor-core operations.
//!
//! A warp holds a matrix as *tiles*, in a *fragment* of registers. A tile has 8 rows of A or C, or 8
//! columns of B. Lanes `4g` to `4g + 3` share number `g` of those, and each has the next few
//! elements along it: a register's worth of A or B, or two of C. Tiles go down a matrix and then
//! across. That is the PTX ISA's layout for `mma`, and it leaves the one for `wmma` open.

use ptx::Type;

use super::Transfer;

/// The first staging column that has a result. Those before it have A, B and C.
pub(crate) const STAGED_RESULTS: u8 = 24;
pub(crate) const STAGED_COLUMNS: usize = 32;

/// How many of a matrix's elements of this type a register holds.
pub(crate) fn in_a_register(ty: Type) -> usize {
    (4 / ty.size()).max(1)
}

/// `D = A × B + C`.
#[derive(Clone, Copy)]
pub(crate) struct Mma {
    /// How many tiles there are down A, across B, and along what they share.
    pub tiles: [u8; 3],
    /// How many of those along K one machine instruction takes.
    pub tiles_at_once: u8,
    /// Of D, A, B and C.
    pub numbers: [Type; 4],
    /// Whether an integer sum stops at the ends of its range.
    pub saturates: bool,
}

/// A move of 8×8 matrices of 16-bit elements, one for each register. Eight lanes name each one's rows.
pub(crate) struct MatrixMove {
    /// Of one row.
    pub transfer: Transfer,
    pub count: usize,
    pub transposes: bool,
    /// Whether the lanes that name no row must give a valid address too, as on sm_75.
    pub checks_spare_lanes: bool,
}
