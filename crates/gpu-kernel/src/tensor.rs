//! Tensor cores: a warp multiplies two small matrices, and adds the product to a third.
//!
//! Each matrix is a *fragment*, spread over the warp's registers. Its shape and element type are in
//! its Rust type, so a product that the hardware lacks does not compile. All need sm_80.
//!
//! A safe kernel multiplies with [`Block::mma`](crate::Block::mma), and writes the sums to an output of
//! [`WarpPatch`](crate::WarpPatch)es. A raw kernel has [`Sums::mma`].
//!
//! | [`A`] | [`B`] | [`Sums`] |
//! |---|---|---|
//! | `A<f16, 16, 16>`, and the same of `bf16` | `B<f16, 16, 8>` | `Sums<f32, 16, 8>` |
//! | `A<Tf32, 16, 8>` | `B<Tf32, 8, 8>` | `Sums<f32, 16, 8>` |
//! | `A<i8, 16, 32>`, and the same of `u8` | `B<i8, 32, 8>` | `Sums<i32, 16, 8>` |
//! | `A<f64, 8, 4>` | `B<f64, 4, 8>` | `Sums<f64, 8, 8>` |
//!
//! ```compile_fail,E0308
//! # use gpu_kernel::tensor::*;
//! # use cuda_std::{bf16, f16};
//! fn mixed(sums: &mut Sums<f32, 16, 8>, a: &A<f16, 16, 16>, b: &B<bf16, 16, 8>) {
//!     unsafe { sums.mma(a, b) }
//! }
//! ```
//!
//! ```compile_fail,E0599
//! # use gpu_kernel::tensor::*;
//! let too_wide = A::<f64, 8, 8>::load(|_, _| 0.0);
//! ```

mod together;

#[cfg(target_os = "cuda")]
use core::arch::asm;
use core::fmt;
use core::marker::PhantomData;

use cuda_std::{bf16, f16, gpu_only};

/// The left factor: `M` rows of `K`.
#[derive(Clone, Copy)]
pub struct A<T, const M: usize, const K: usize>(Words, PhantomData<T>);

/// The right factor: `K` rows of `N`.
#[derive(Clone, Copy)]
pub struct B<T, const K: usize, const N: usize>(Words, PhantomData<T>);

/// The sum of products: `M` rows of `N`.
#[derive(Clone, Copy)]
pub struct Sums<T, const M: usize, const N: usize>([T; 4]);

/// An `f32` with the 11 significant bits that tensor cores use.
#[derive(Clone, Copy, plain_data::Plain)]
#[repr(transparent)]
pub struct Tf32(u32);

impl From<f32> for Tf32 {
    /// Rounds to the nearest, and ties away from zero, as CUDA's `__float_to_tf32` does.
    #[inline]
    fn from(value: f32) -> Self {
        let bits = if value.is_nan() { f32::NAN.to_bits() } else { value.to_bits() + 0x1000 };
        Self(bits & !0x1fff)
    }
}

impl From<Tf32> for f32 {
    /// Ignores the low 13 bits, as tensor cores do.
    #[inline]
    fn from(value: Tf32) -> Self {
        Self::from_bits(value.0 & !0x1fff)
    }
}

impl PartialEq for Tf32 {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        f32::from(*self) == f32::from(*other)
    }
}

impl fmt::Debug for Tf32 {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f32::from(*self).fmt(f)
    }
}

/// A fragment that tensor cores have.
#[diagnostic::on_unimplemented(
    message = "tensor cores have no `{Self}`",
    note = "the documentation of `gpu_kernel::tensor` lists the shapes for each element type"
)]
pub trait Fragment: sealed::Sealed {}

/// An element type of the factors.
pub trait Factor: Copy + sealed::Sealed {
    /// The type in which its products are summed.
    type Sum: Copy;
    #[doc(hidden)]
    unsafe fn mma(sums: &mut [Self::Sum; 4], a: Words, b: Words);
}

mod sealed {
    pub trait Sealed {}
}

/// One lane's share of a factor, as it would lie in memory.
type Words = [u32; 4];

/// Unlike `warp::lane_id`, the optimiser knows that this never changes.
#[gpu_only]
#[inline(always)]
fn lane() -> usize {
    unsafe extern "C" {
        #[link_name = "llvm.nvvm.read.ptx.sreg.laneid"]
        safe fn lane_id() -> u32;
    }
    lane_id() as usize
}

/// The lane's group of four, and its place in that group.
#[inline(always)]
pub(crate) fn group_and_member() -> (usize, usize) {
    let lane = lane();
    (lane / 4, lane % 4)
}

/// Fills `count` elements' worth of registers. `element` is given the register, and the element's place
/// along K within a block of four lanes' registers, and that block's length.
#[inline(always)]
fn pack<T: Factor>(count: usize, mut element: impl FnMut(usize, usize, usize) -> T) -> Words {
    let (mut words, in_a_register) = ([0; 4], (4 / size_of::<T>()).max(1));
    for i in 0..count {
        cuda_std::unroll!();
        let along = group_and_member().1 * in_a_register + i % in_a_register;
        let value = element(i / in_a_register, along, 4 * in_a_register);
        // SAFETY: a lane's share of a fragment is at most 16 bytes, and a factor has no padding.
        unsafe { words.as_mut_ptr().cast::<T>().add(i).write_unaligned(value) };
    }
    words
}

impl<T: Factor, const M: usize, const K: usize> A<T, M, K>
where
    Self: Fragment,
{
    /// Asks `element(row, column)` for this lane's share.
    #[inline(always)]
    pub fn load(mut element: impl FnMut(usize, usize) -> T) -> Self {
        let group = group_and_member().0;
        let words = pack(M * K / 32, |register, along, block| {
            element(group + 8 * (register % 2), along + block * (register / 2))
        });
        Self(words, PhantomData)
    }
}

impl<T: Factor, const K: usize> A<T, 16, K>
where
    Self: Fragment,
{
    /// Loads from shared memory in one instruction. `address(row, column)` is asked for the start of
    /// each half of each row, so the tile may be padded or swizzled.
    ///
    /// # Safety
    /// The whole warp calls this together. Each address is of 16 aligned bytes of shared memory.
    #[inline(always)]
    pub unsafe fn load_shared(address: impl FnOnce(usize, usize) -> *const T) -> Self {
        let lane = lane();
        let address = crate::address::shared_address(address(lane % 16, lane / 16 * (K / 2)));
        // SAFETY: the caller's promise.
        Self(unsafe { load_matrices(address) }, PhantomData)
    }
}

impl<T: Factor> A<T, 16, 16>
where
    Self: Fragment,
{
    /// As [`load_shared`](Self::load_shared), where shared memory holds the transpose. `address` is
    /// given the transpose's row and column.
    ///
    /// # Safety
    /// As for that.
    #[inline(always)]
    pub unsafe fn load_shared_transposed(address: impl FnOnce(usize, usize) -> *const T) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { load_matrices_transposed(across_then_down(address)) }, PhantomData)
    }
}

/// This lane's address for loading 16 rows of 16 as four squares, the upper two first.
#[inline(always)]
fn across_then_down<T>(address: impl FnOnce(usize, usize) -> *const T) -> u32 {
    let lane = lane();
    crate::address::shared_address(address(lane / 16 * 8 + lane % 8, lane / 8 % 2 * 8))
}

impl<T: Factor, const K: usize, const N: usize> B<T, K, N>
where
    Self: Fragment,
{
    /// Asks `element(row, column)` for this lane's share.
    #[inline(always)]
    pub fn load(mut element: impl FnMut(usize, usize) -> T) -> Self {
        let group = group_and_member().0;
        let words =
            pack(K * N / 32, |register, along, block| element(along + block * register, group));
        Self(words, PhantomData)
    }
}

impl<T: Factor> B<T, 16, 8>
where
    Self: Fragment,
{
    /// Loads two fragments that lie side by side in shared memory, 16 rows of 16, in one instruction.
    /// `address(row, column)` is asked for the start of each half of each row.
    ///
    /// # Safety
    /// As for [`A::load_shared`].
    #[inline(always)]
    pub unsafe fn load_shared_pair(address: impl FnOnce(usize, usize) -> *const T) -> [Self; 2] {
        let lane = lane();
        let address = crate::address::shared_address(address(lane % 16, lane / 16 * 8));
        // SAFETY: the caller's promise.
        let [a, b, c, d] = unsafe { load_matrices_transposed(address) };
        [Self([a, b, 0, 0], PhantomData), Self([c, d, 0, 0], PhantomData)]
    }

    /// As [`load_shared_pair`](Self::load_shared_pair), where shared memory holds the transpose.
    /// `address` is given the transpose's row and column.
    ///
    /// # Safety
    /// As for [`A::load_shared`].
    #[inline(always)]
    pub unsafe fn load_shared_pair_transposed(
        address: impl FnOnce(usize, usize) -> *const T,
    ) -> [Self; 2] {
        // SAFETY: the caller's promise.
        let [a, b, c, d] = unsafe { load_matrices(across_then_down(address)) };
        [Self([a, b, 0, 0], PhantomData), Self([c, d, 0, 0], PhantomData)]
    }
}

impl<T: Copy> Sums<T, 16, 8> {
    /// This lane's share: two neighbours in one of the first 8 rows, and the two that are 8 rows below.
    #[inline(always)]
    pub fn values(&self) -> [T; 4] {
        self.0
    }
}

impl<T: Copy + Default, const M: usize, const N: usize> Sums<T, M, N>
where
    Self: Fragment,
{
    /// All zeros.
    #[inline(always)]
    pub fn zero() -> Self {
        Self([T::default(); 4])
    }

    /// Asks `element(row, column)` for this lane's share.
    #[inline(always)]
    pub fn load(mut element: impl FnMut(usize, usize) -> T) -> Self {
        let mut sums = Self::zero();
        Self::each_place(|i, row, column| sums.0[i] = element(row, column));
        sums
    }

    /// Gives this lane's share to `element(row, column, value)`. No other lane has those places.
    #[inline(always)]
    pub fn store(&self, mut element: impl FnMut(usize, usize, T)) {
        Self::each_place(|i, row, column| element(row, column, self.0[i]));
    }

    /// Adds `a × b`. Integers wrap.
    ///
    /// # Safety
    /// The whole warp calls this together.
    #[inline(always)]
    pub unsafe fn mma<F: Factor<Sum = T>, const K: usize>(
        &mut self,
        a: &A<F, M, K>,
        b: &B<F, K, N>,
    ) {
        // SAFETY: the caller's promise.
        unsafe { F::mma(&mut self.0, a.0, b.0) }
    }

    #[inline(always)]
    fn each_place(mut visit: impl FnMut(usize, usize, usize)) {
        let (group, member) = group_and_member();
        for i in 0..M * N / 32 {
            cuda_std::unroll!();
            visit(i, group + 8 * (i / 2), 2 * member + i % 2);
        }
    }
}

macro_rules! fragments {
    ($($fragment:ty),*) => {$(
        impl sealed::Sealed for $fragment {}
        impl Fragment for $fragment {}
    )*};
}

macro_rules! factors {
    ($($factor:ty, $k:literal, $sum:ty, $types:literal;)*) => {$(
        fragments!(A<$factor, 16, $k>, B<$factor, $k, 8>);
        impl sealed::Sealed for $factor {}
        impl Factor for $factor {
            type Sum = $sum;
            #[gpu_only]
            #[inline(always)]
            unsafe fn mma([s0, s1, s2, s3]: &mut [$sum; 4], a: Words, b: Words) {
                // SAFETY: the whole warp is here, and it touches only registers.
                unsafe {
                    asm!(
                        concat!("mma.sync.aligned.m16n8k", $k, ".row.col.", $types),
                        "{{{0}, {1}, {2}, {3}}}, {{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}, {{{0}, {1}, {2}, {3}}};",
                        inout(reg32) *s0, inout(reg32) *s1, inout(reg32) *s2, inout(reg32) *s3,
                        in(reg32) a[0], in(reg32) a[1], in(reg32) a[2], in(reg32) a[3],
                        in(reg32) b[0], in(reg32) b[1],
                        options(nomem, nostack),
                    );
                }
            }
        }
    )*};
}

factors! {
    f16, 16, f32, "f32.f16.f16.f32";
    bf16, 16, f32, "f32.bf16.bf16.f32";
    Tf32, 8, f32, "f32.tf32.tf32.f32";
    i8, 32, i32, "s32.s8.s8.s32";
    u8, 32, i32, "s32.u8.u8.s32";
}
fragments!(Sums<f32, 16, 8>, Sums<i32, 16, 8>, A<f64, 8, 4>, B<f64, 4, 8>, Sums<f64, 8, 8>);

impl sealed::Sealed for f64 {}
impl Factor for f64 {
    type Sum = f64;
    #[gpu_only]
    #[inline(always)]
    unsafe fn mma([s0, s1, ..]: &mut [f64; 4], a: Words, b: Words) {
        let [a, b] = [a, b].map(|words| u64::from(words[1]) << 32 | u64::from(words[0]));
        // SAFETY: the whole warp is here, and it touches only registers.
        unsafe {
            asm!(
                "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {{{0}, {1}}}, {{{2}}}, {{{3}}}, {{{0}, {1}}};",
                inout(reg64) *s0, inout(reg64) *s1, in(reg64) a, in(reg64) b,
                options(nomem, nostack),
            );
        }
    }
}

macro_rules! matrix_loads {
    ($($name:ident $modifiers:literal)*) => {$(
        #[gpu_only]
        #[inline(always)]
        unsafe fn $name(address: u32) -> Words {
            let (a, b, c, d);
            // SAFETY: the whole warp is here, each lane with the address of a row in shared memory.
            unsafe {
                asm!(
                    concat!("ldmatrix.sync.aligned.m8n8.x4", $modifiers, " {{{}, {}, {}, {}}}, [{}];"),
                    out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg32) address,
                    options(nostack),
                );
            }
            [a, b, c, d]
        }
    )*};
}

matrix_loads! {
    load_matrices ".shared.b16"
    load_matrices_transposed ".trans.shared.b16"
}
