// Added to `cuda_std::warp` by `#[gpu_only]`, and compiled there. The names and
// signatures are those of upstream's current `cuda_std`.

/// The intrinsic `llvm.nvvm.<name>`, as an unsafe function.
macro_rules! nvvm {
    ($name:expr, fn($($type:ty),*) -> $result:ty) => {{
        unsafe extern "C" {
            #[link_name = concat!("llvm.nvvm.", $name)]
            fn intrinsic($(_: $type),*) -> $result;
        }
        intrinsic
    }};
}

/// The lanes of this warp that are running this instruction, one bit each.
#[gpu_only]
#[inline(always)]
pub fn activemask() -> u32 {
    unsafe { nvvm!("activemask", fn() -> u32)() }
}

macro_rules! votes {
    ($($(#[$doc:meta])* $name:ident -> $result:ty = $intrinsic:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// The calling lane is in `mask`, and every lane in `mask` makes the same call.
        #[gpu_only]
        #[inline(always)]
        pub unsafe fn $name(mask: u32, predicate: bool) -> $result {
            unsafe { nvvm!($intrinsic, fn(u32, bool) -> $result)(mask, predicate) }
        }
    )*};
}

votes! {
    /// Whether `predicate` holds in every lane of `mask`.
    warp_vote_all -> bool = "vote.all.sync";
    /// Whether `predicate` holds in any lane of `mask`.
    warp_vote_any -> bool = "vote.any.sync";
    /// The lanes of `mask` in which `predicate` holds, one bit each.
    warp_vote_ballot -> u32 = "vote.ballot.sync";
}

/// How a shuffle finds the lane to read.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum WarpShuffleMode {
    Idx,
    Up,
    Down,
    Xor,
}

/// A value that lanes can exchange. It takes one shuffle for each 32 bits.
pub trait WarpShuffleValue: Sized {
    /// Shuffles `value`; `b` is the index, distance or mask that `mode` calls for.
    ///
    /// # Safety
    /// As for [`warp_shuffle_idx`].
    unsafe fn shuffle(
        mode: WarpShuffleMode,
        mask: u32,
        value: Self,
        b: u32,
        width: u32,
    ) -> (Self, bool);
}

macro_rules! shuffles {
    ($($(#[$doc:meta])* $name:ident($b:ident) = $mode:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// The warp is split into groups of `width` lanes. The flag tells whether the source lane was
        /// in range; if not, the caller gets its own value back.
        ///
        /// # Panics
        /// If `width` is not a power of two up to 32.
        ///
        /// # Safety
        /// The calling lane and its source are in `mask`, and every lane in `mask` makes the same call.
        #[inline(always)]
        pub unsafe fn $name<T: WarpShuffleValue>(mask: u32, value: T, $b: u32, width: u32) -> (T, bool) {
            unsafe { T::shuffle(WarpShuffleMode::$mode, mask, value, $b, width) }
        }
    )*};
}

shuffles! {
    /// The `value` of lane `idx` of the caller's group.
    warp_shuffle_idx(idx) = Idx;
    /// The `value` of the lane `delta` below the caller.
    warp_shuffle_up(delta) = Up;
    /// The `value` of the lane `delta` above the caller.
    warp_shuffle_down(delta) = Down;
    /// The `value` of the lane whose number is the caller's xor `lane_mask`.
    warp_shuffle_xor(lane_mask) = Xor;
}

#[gpu_only]
#[inline(always)]
unsafe fn shuffle_word(
    mode: WarpShuffleMode,
    mask: u32,
    word: u32,
    b: u32,
    width: u32,
) -> (u32, bool) {
    let idx = nvvm!("shfl.sync.idx.i32", fn(u32, u32, u32, u32) -> u32);
    let up = nvvm!("shfl.sync.up.i32", fn(u32, u32, u32, u32) -> u32);
    let down = nvvm!("shfl.sync.down.i32", fn(u32, u32, u32, u32) -> u32);
    let xor = nvvm!("shfl.sync.bfly.i32", fn(u32, u32, u32, u32) -> u32);
    assert!(
        width.is_power_of_two() && width <= 32,
        "a shuffle's width must be a power of two up to 32"
    );
    // Bits 8 to 12 select the group. Bits 0 to 4 are the limit: the first lane for `up`, else the last.
    let groups = (32 - width) << 8;
    let (lane, last, step) = (lane_id(), width - 1, b & 31);
    match mode {
        WarpShuffleMode::Idx => (unsafe { idx(mask, word, b, groups | 31) }, true),
        WarpShuffleMode::Up => (unsafe { up(mask, word, b, groups) }, lane & last >= step),
        WarpShuffleMode::Down => {
            (unsafe { down(mask, word, b, groups | 31) }, (lane & last) + step <= last)
        }
        WarpShuffleMode::Xor => {
            (unsafe { xor(mask, word, b, groups | 31) }, lane ^ step <= lane | last)
        }
    }
}

macro_rules! shuffle_values {
    ($($type:ty: $into_bits:expr, $from_bits:expr;)*) => {$(
        impl WarpShuffleValue for $type {
            #[inline(always)]
            unsafe fn shuffle(mode: WarpShuffleMode, mask: u32, value: Self, b: u32, width: u32) -> (Self, bool) {
                let (bits, mut result, mut in_range) = ($into_bits(value) as u128, 0u128, false);
                for shift in (0..8 * core::mem::size_of::<Self>()).step_by(32) {
                    let (word, flag) = unsafe { shuffle_word(mode, mask, (bits >> shift) as u32, b, width) };
                    result |= u128::from(word) << shift;
                    in_range = flag;
                }
                ($from_bits(result as _), in_range)
            }
        }
    )*};
    (integers $($type:ty)*) => {
        shuffle_values! { $($type: core::convert::identity::<$type>, core::convert::identity::<$type>;)* }
    };
    (floats $($type:ty)*) => {
        shuffle_values! { $($type: <$type>::to_bits, <$type>::from_bits;)* }
    };
}

shuffle_values!(integers u8 u16 u32 u64 u128 i8 i16 i32 i64 i128);
shuffle_values!(floats f32 f64 crate::f16 crate::bf16);

/// How [`warp_reduce`] combines values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum WarpReductionOp {
    /// The sum, which wraps.
    Add,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
}

/// A value that [`warp_reduce`] takes: `u32` or `i32`.
pub trait WarpReduceValue: Sized {
    /// # Safety
    /// As for [`warp_reduce`].
    unsafe fn reduce(mask: u32, value: Self, op: WarpReductionOp) -> Self;
}

/// The values of the lanes in `mask`, combined by `op`. It is one instruction from compute
/// capability 8.0, and shuffles before that.
///
/// # Safety
/// The calling lane is in `mask`, and every lane in `mask` makes the same call.
#[inline(always)]
pub unsafe fn warp_reduce<T: WarpReduceValue>(mask: u32, value: T, op: WarpReductionOp) -> T {
    unsafe { T::reduce(mask, value, op) }
}

macro_rules! reduce_values {
    ($($type:ty: $min:literal $max:literal;)*) => {$(
        impl WarpReduceValue for $type {
            #[cfg(target_feature = "compute_80")]
            #[inline(always)]
            unsafe fn reduce(mask: u32, value: Self, op: WarpReductionOp) -> Self {
                match op {
                    WarpReductionOp::Add => unsafe { nvvm!("redux.sync.add", fn($type, u32) -> $type)(value, mask) },
                    WarpReductionOp::Min => unsafe { nvvm!($min, fn($type, u32) -> $type)(value, mask) },
                    WarpReductionOp::Max => unsafe { nvvm!($max, fn($type, u32) -> $type)(value, mask) },
                    WarpReductionOp::And => unsafe { nvvm!("redux.sync.and", fn($type, u32) -> $type)(value, mask) },
                    WarpReductionOp::Or => unsafe { nvvm!("redux.sync.or", fn($type, u32) -> $type)(value, mask) },
                    WarpReductionOp::Xor => unsafe { nvvm!("redux.sync.xor", fn($type, u32) -> $type)(value, mask) },
                }
            }

            #[cfg(not(target_feature = "compute_80"))]
            #[inline(always)]
            unsafe fn reduce(mask: u32, value: Self, op: WarpReductionOp) -> Self {
                let combine = |a: Self, b: Self| match op {
                    WarpReductionOp::Add => a.wrapping_add(b),
                    WarpReductionOp::Min => a.min(b),
                    WarpReductionOp::Max => a.max(b),
                    WarpReductionOp::And => a & b,
                    WarpReductionOp::Or => a | b,
                    WarpReductionOp::Xor => a ^ b,
                };
                if mask == u32::MAX {
                    let step = |sum, distance| combine(sum, unsafe { warp_shuffle_xor(mask, sum, distance, 32).0 });
                    return step(step(step(step(step(value, 16), 8), 4), 2), 1);
                }
                let lowest = |lanes: u32| unsafe { warp_shuffle_idx(mask, value, lanes.trailing_zeros(), 32).0 };
                let (mut sum, mut left) = (lowest(mask), mask & mask.wrapping_sub(1));
                while left != 0 {
                    sum = combine(sum, lowest(left));
                    left &= left - 1;
                }
                sum
            }
        }
    )*};
}

reduce_values! {
    u32: "redux.sync.umin" "redux.sync.umax";
    i32: "redux.sync.min" "redux.sync.max";
}

/// A value whose bits lanes can compare: an integer or a float of 32 or 64 bits.
pub trait WarpMatchValue: Sized {
    /// # Safety
    /// As for [`warp_match_any`].
    unsafe fn match_any(mask: u32, value: Self) -> u32;

    /// # Safety
    /// As for [`warp_match_all`].
    #[inline(always)]
    unsafe fn match_all(mask: u32, value: Self) -> Option<u32> {
        (unsafe { Self::match_any(mask, value) } == mask).then_some(mask)
    }
}

/// The lanes of `mask` whose `value` has the same bits as the caller's.
///
/// # Safety
/// The calling lane is in `mask`, and every lane in `mask` makes the same call.
#[inline(always)]
pub unsafe fn warp_match_any<T: WarpMatchValue>(mask: u32, value: T) -> u32 {
    unsafe { T::match_any(mask, value) }
}

/// `Some(mask)` if `value` has the same bits in every lane of `mask`.
///
/// # Safety
/// As for [`warp_match_any`].
#[inline(always)]
pub unsafe fn warp_match_all<T: WarpMatchValue>(mask: u32, value: T) -> Option<u32> {
    unsafe { T::match_all(mask, value) }
}

macro_rules! match_values {
    ($bits:ty, $intrinsic:literal: $($type:ty)*) => {$(
        impl WarpMatchValue for $type {
            #[gpu_only]
            #[inline(always)]
            unsafe fn match_any(mask: u32, value: Self) -> u32 {
                let bits = <$bits>::from_ne_bytes(value.to_ne_bytes());
                unsafe { nvvm!($intrinsic, fn(u32, $bits) -> u32)(mask, bits) }
            }
        }
    )*};
}

match_values!(u32, "match.any.sync.i32": u32 i32 f32);
match_values!(u64, "match.any.sync.i64": u64 i64 f64);
