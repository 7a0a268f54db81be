//! `cuda_std::warp`, with the functions that the builder adds.

use cuda_std::warp::{self, WarpReductionOp, WarpShuffleValue};
use cuda_std::{bf16, f16, kernel, thread};

use crate::put;

const ALL: u32 = u32::MAX;

#[kernel]
pub unsafe fn shuffles(b: u32, width: u32, out: *mut [u32; 2]) {
    let value = 100 + thread::thread_idx_x();
    let results = [
        warp::warp_shuffle_idx(ALL, value, b, width),
        warp::warp_shuffle_up(ALL, value, b, width),
        warp::warp_shuffle_down(ALL, value, b, width),
        warp::warp_shuffle_xor(ALL, value, b, width),
    ];
    put(out, results.map(|(value, in_range)| [value, in_range.into()]));
}

unsafe fn neighbours<T: WarpShuffleValue>(value: T) -> T {
    warp::warp_shuffle_xor(ALL, value, 1, 32).0
}

#[kernel]
pub unsafe fn shuffle_types(values: &[u128], out: *mut u128) {
    let bits = values[thread::thread_idx_x() as usize];
    let row = [
        neighbours(bits as i8) as u8 as u128,
        neighbours(f16::from_bits(bits as u16)).to_bits().into(),
        neighbours(bf16::from_bits(bits as u16)).to_bits().into(),
        neighbours(f32::from_bits(bits as u32)).to_bits().into(),
        neighbours(bits as i64) as u64 as u128,
        neighbours(f64::from_bits(bits as u64)).to_bits().into(),
        neighbours(bits),
    ];
    put(out, row);
}

#[kernel]
pub unsafe fn votes(mask: u32, ayes: u32, out: *mut u32) {
    let lane = 1 << warp::lane_id();
    let mut row = [0; 4];
    if mask & lane != 0 {
        let aye = ayes & lane != 0;
        warp::sync_warp(mask);
        row = [
            warp::warp_vote_all(mask, aye).into(),
            warp::warp_vote_any(mask, aye).into(),
            warp::warp_vote_ballot(mask, aye),
            warp::activemask() & lane,
        ];
    }
    put(out, row);
}

#[kernel]
pub unsafe fn reductions_and_matches(mask: u32, values: &[i32], out: *mut u32) {
    use WarpReductionOp::{Add, And, Max, Min, Or, Xor};
    let (lane, mut row) = (warp::lane_id(), [0; 12]);
    if mask >> lane & 1 == 1 {
        let value = values[lane as usize];
        for (slot, op) in row.iter_mut().zip([Add, Min, Max, And, Or, Xor]) {
            *slot = warp::warp_reduce(mask, value as u32, op);
        }
        row[6..].copy_from_slice(&[
            warp::warp_reduce(mask, value, Min) as u32,
            warp::warp_reduce(mask, value, Max) as u32,
            warp::warp_match_any(mask, value & 3),
            warp::warp_match_any(mask, f64::from(value & 3)),
            warp::warp_match_all(mask, u64::from(lane) << 32).unwrap_or(0),
            warp::warp_match_all(mask, 1.5_f32).unwrap_or(0),
        ]);
    }
    put(out, row);
}

#[kernel]
pub unsafe fn shuffle_between_branches(out: *mut u32) {
    let (t, mut value) = (thread::thread_idx_x(), 0);
    if t == 0 {
        value = out.read_volatile();
    }
    let (value, _) = warp::warp_shuffle_idx(ALL, value, 0, 32);
    if t == 0 {
        *out = 1;
    } else {
        *out.add(t as usize) = value + t;
    }
}
