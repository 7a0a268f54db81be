// Runs a block's threads on the host, with stand-ins for `cuda_std`'s barriers, votes and shuffles.
//
// Each thread is a future, and each stand-in is an `async fn` that waits for the other threads that
// take part. The GPU's source is the same text without `async` and `.await`.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

/// The thread that is running.
static mut THREAD: usize = 0;
/// For each thread that waits, those that it waits for, one bit each, and the value that it brings.
static mut OFFERS: [Option<(u64, u32)>; THREADS] = [None; THREADS];
/// What each thread brought to its last meeting, and one bit for each of those that is not 0.
static mut VALUES: [u32; THREADS] = [0; THREADS];
static mut AYES: u64 = 0;

unsafe fn run_block<'a>(start: &dyn Fn() -> Pin<Box<dyn Future<Output = ()> + 'a>>) {
    let mut threads = Vec::from_iter((0..THREADS).map(|t| (t, start())));
    OFFERS = [None; THREADS];
    while !threads.is_empty() {
        threads.retain_mut(|(t, thread)| {
            THREAD = *t;
            thread.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending()
        });
        if !threads.is_empty() && threads.iter().filter(|it| release(it.0)).count() == 0 {
            eprintln!("a generated block has a deadlock");
            std::process::exit(1);
        }
    }
}

/// Ends the meeting whose first thread is `first`, if all its threads have come.
unsafe fn release(first: usize) -> bool {
    let Some((members, _)) = OFFERS[first] else { return false };
    let all = (first..THREADS).filter(|t| members >> t & 1 == 1);
    let has_come = |t: usize| matches!(OFFERS[t], Some((own, _)) if own == members);
    if members.trailing_zeros() as usize != first || !all.clone().all(has_come) {
        return false;
    }
    for t in all {
        VALUES[t] = OFFERS[t].take().unwrap().1;
        AYES = AYES & !(1 << t) | u64::from(VALUES[t] != 0) << t;
    }
    true
}

/// Waits for `members`, and gives those whose value is not 0.
async unsafe fn meet(members: u64, value: u32) -> u64 {
    OFFERS[THREAD] = Some((members, value));
    std::future::poll_fn(|_| if OFFERS[THREAD].is_some() { Poll::Pending } else { Poll::Ready(()) })
        .await;
    AYES & members
}

unsafe fn thread_idx_x() -> u32 {
    THREAD as u32
}

async unsafe fn sync_threads() {
    meet(u64::MAX, 0).await;
}

async unsafe fn sync_threads_count(vote: u32) -> u32 {
    meet(u64::MAX, vote).await.count_ones()
}

async unsafe fn sync_threads_and(vote: u32) -> u32 {
    u32::from(meet(u64::MAX, vote).await == u64::MAX)
}

async unsafe fn sync_threads_or(vote: u32) -> u32 {
    u32::from(meet(u64::MAX, vote).await != 0)
}

/// As `meet`, for lanes of the running thread's warp.
async unsafe fn meet_in_warp(mask: u32, value: u32) -> u32 {
    let first = THREAD & !31;
    (meet(u64::from(mask) << first, value).await >> first) as u32
}

async unsafe fn sync_warp(mask: u32) {
    meet_in_warp(mask, 0).await;
}

async unsafe fn warp_vote_ballot(mask: u32, vote: bool) -> u32 {
    meet_in_warp(mask, vote.into()).await
}

async unsafe fn warp_vote_any(mask: u32, vote: bool) -> bool {
    meet_in_warp(mask, vote.into()).await != 0
}

async unsafe fn warp_vote_all(mask: u32, vote: bool) -> bool {
    meet_in_warp(mask, vote.into()).await == mask
}

/// A shuffle across a whole warp. A lane whose `source` is outside it keeps its own value.
async unsafe fn shuffle(mask: u32, value: u32, source: u32) -> (u32, bool) {
    meet_in_warp(mask, value).await;
    if source < 32 { (VALUES[THREAD & !31 | source as usize], true) } else { (value, false) }
}

async unsafe fn warp_shuffle_idx(mask: u32, value: u32, lane: u32, _width: u32) -> (u32, bool) {
    shuffle(mask, value, lane).await
}

async unsafe fn warp_shuffle_xor(mask: u32, value: u32, bits: u32, _width: u32) -> (u32, bool) {
    shuffle(mask, value, thread_idx_x() % 32 ^ bits).await
}

async unsafe fn warp_shuffle_up(mask: u32, value: u32, delta: u32, _width: u32) -> (u32, bool) {
    shuffle(mask, value, thread_idx_x() % 32 - delta).await
}

async unsafe fn warp_shuffle_down(mask: u32, value: u32, delta: u32, _width: u32) -> (u32, bool) {
    shuffle(mask, value, thread_idx_x() % 32 + delta).await
}
