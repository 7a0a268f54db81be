//! Values that are linear in the thread's index, and the operations that keep them so.
//!
//! Most of a kernel's index arithmetic has this form. It then costs the same for a whole block as
//! for one thread, and an access through it is known to be contiguous without looking at each lane.
//! A result only has to be right for the active lanes.

use std::ops::Range;

use crate::code::{Orderings, Rule, Slot};
use crate::lanes::{Active, Shape};

/// `base + steps · thread`, wrapping at the width of its slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Linear {
    pub base: u64,
    pub steps: [i64; 3],
}

/// The numbers that a linear value takes over the active lanes, none of which wraps.
#[derive(Clone, Copy)]
struct Bounds {
    /// At the corner of their box.
    corner: i128,
    least: i128,
    greatest: i128,
}

/// A value for each axis. Unlike `map`, this is always inlined.
#[inline(always)]
fn by_axis(f: impl Fn(usize) -> i64) -> [i64; 3] {
    [f(0), f(1), f(2)]
}

/// Larger steps could overflow when they are multiplied by a thread's index.
const MAX_STEP: u64 = 1 << 48;

impl Linear {
    pub(crate) fn uniform(base: u64) -> Linear {
        Linear { base, steps: [0; 3] }
    }

    #[inline(always)]
    pub(crate) fn is_uniform(&self) -> bool {
        self.steps[0] | self.steps[1] | self.steps[2] == 0
    }

    #[inline(always)]
    pub(crate) fn has_small_steps(&self) -> bool {
        self.steps.iter().fold(0, |all, step| all | step.unsigned_abs()) < MAX_STEP
    }

    /// Its value in one thread, before wrapping to 32 bits.
    #[inline(always)]
    pub(crate) fn at(&self, thread: [i64; 3]) -> u64 {
        let term = |axis: usize| self.steps[axis].wrapping_mul(thread[axis]) as u64;
        self.base.wrapping_add(term(0)).wrapping_add(term(1)).wrapping_add(term(2))
    }

    #[inline(always)]
    pub(crate) fn at_lane(&self, lane: usize, shape: &Shape) -> u64 {
        let thread = shape.thread(lane);
        self.at(by_axis(|axis| thread[axis] as i64))
    }

    /// Whether it goes up by its first step from each lane to the next, across rows too.
    #[inline(always)]
    pub(crate) fn is_flat(&self, shape: &Shape) -> bool {
        let [width, height, depth] = by_axis(|axis| shape.size[axis] as i64);
        (height == 1 || self.steps[1] == self.steps[0].wrapping_mul(width))
            && (depth == 1 || self.steps[2] == self.steps[0].wrapping_mul(width * height))
    }

    /// Cuts `lanes` into rows in which it goes up by its first step, and gives each one's start.
    #[inline(always)]
    pub(crate) fn rows(
        &self,
        lanes: Range<usize>,
        shape: &Shape,
        mut f: impl FnMut(Range<usize>, u64),
    ) {
        let ([mut x, mut y, mut z], mut lane) = (shape.thread(lanes.start), lanes.start);
        let width = if self.is_flat(shape) { shape.lanes } else { shape.size[0] };
        while lane < lanes.end {
            let end = lanes.end.min(lane + width - x);
            f(lane..end, self.at([x as i64, y as i64, z as i64]));
            (lane, x) = (end, 0);
            (y, z) = if y + 1 == shape.size[1] { (0, z + 1) } else { (y + 1, z) };
        }
    }

    #[inline(always)]
    pub(crate) fn plus(self, other: Linear) -> Linear {
        let steps = by_axis(|axis| self.steps[axis].wrapping_add(other.steps[axis]));
        Linear { base: self.base.wrapping_add(other.base), steps }
    }

    #[inline(always)]
    fn times(self, factor: u64) -> Linear {
        let steps = by_axis(|axis| self.steps[axis].wrapping_mul(factor as i64));
        Linear { base: self.base.wrapping_mul(factor), steps }
    }

    #[inline(always)]
    fn product(self, other: Linear) -> Option<Linear> {
        match (self.is_uniform(), other.is_uniform()) {
            (_, true) => Some(self.times(other.base)),
            (true, _) => Some(other.times(self.base)),
            _ => None,
        }
    }

    /// Its form in a slot of 32 or 64 bits.
    #[inline(always)]
    pub(crate) fn wrapped(self, wide: bool) -> Linear {
        if wide {
            return self;
        }
        Linear {
            base: (self.base as u32).into(),
            steps: by_axis(|axis| (self.steps[axis] as i32).into()),
        }
    }

    /// The value with these steps that is `corner` at the corner of the active lanes' box.
    #[inline(always)]
    fn through(corner: u64, steps: [i64; 3], active: &Active) -> Linear {
        Linear { base: corner.wrapping_sub(Linear { base: 0, steps }.at(active.corner)), steps }
    }

    #[inline(always)]
    fn bounds(&self, wide: bool, signed: bool, active: &Active) -> Option<Bounds> {
        let bits = self.at(active.corner);
        let (corner, min, max): (i128, i128, i128) = match (wide, signed) {
            (false, false) => ((bits as u32).into(), 0, u32::MAX.into()),
            (false, true) => ((bits as i32).into(), i32::MIN.into(), i32::MAX.into()),
            (true, false) => (bits.into(), 0, u64::MAX.into()),
            (true, true) => ((bits as i64).into(), i64::MIN.into(), i64::MAX.into()),
        };
        if self.is_uniform() {
            return Some(Bounds { corner, least: corner, greatest: corner });
        } else if !self.has_small_steps() {
            return None;
        }
        let moves: [i64; 3] = by_axis(|axis| self.steps[axis] * active.reach[axis]);
        let least = corner + i128::from(moves.iter().map(|&by| by.min(0)).sum::<i64>());
        let greatest = corner + i128::from(moves.iter().map(|&by| by.max(0)).sum::<i64>());
        (min <= least && greatest <= max).then_some(Bounds { corner, least, greatest })
    }

    /// A 32-bit value extended to 64 bits.
    #[inline(always)]
    pub(crate) fn widened(&self, signed: bool, active: &Active) -> Option<Linear> {
        Some(Linear::through(self.bounds(false, signed, active)?.corner as u64, self.steps, active))
    }

    /// How many low bits are the same in every lane.
    fn fixed_low_bits(&self) -> u32 {
        (self.steps[0] | self.steps[1] | self.steps[2]).trailing_zeros()
    }

    /// Its bits at the corner, and those that can differ in other lanes.
    fn known_bits(&self, wide: bool, active: &Active) -> Option<(u64, u64)> {
        let Bounds { corner, least, greatest } = self.bounds(wide, false, active)?;
        let below_top = u64::MAX.unbounded_shr(((least ^ greatest) as u64).leading_zeros());
        Some((corner as u64, below_top & u64::MAX.unbounded_shl(self.fixed_low_bits())))
    }

    fn and(self, mask: u64, wide: bool, active: &Active) -> Option<Linear> {
        let (corner, varying) = self.known_bits(wide, active)?;
        match mask & varying {
            0 => Some(Linear::uniform(corner & mask)),
            kept if kept == varying => Some(Linear::through(corner & mask, self.steps, active)),
            _ => None,
        }
    }

    fn shifted_right(self, count: u64, bounds: Bounds, active: &Active) -> Option<Linear> {
        let count = count.min(64) as u32;
        if bounds.least >> count == bounds.greatest >> count {
            return Some(Linear::uniform((bounds.least >> count) as u64));
        }
        (self.fixed_low_bits() >= count).then(|| {
            let steps = by_axis(|axis| self.steps[axis] >> count);
            Linear::through((bounds.corner >> count) as u64, steps, active)
        })
    }
}

/// What a comparison gives, if that is the same in every active lane.
#[inline(always)]
fn compare(accept: Orderings, a: Bounds, b: Bounds, parallel: bool) -> Option<bool> {
    if parallel {
        return Some(accept.test(a.corner, b.corner) != 0);
    }
    let flag = |possible: bool, outcome: u32| if possible { outcome } else { 0 };
    let possible = flag(a.least < b.greatest, Orderings::LESS)
        | flag(a.greatest > b.least, Orderings::GREATER)
        | flag(a.least <= b.greatest && b.least <= a.greatest, Orderings::EQUAL);
    match possible & accept.0 {
        0 => Some(false),
        accepted => (accepted == possible).then_some(true),
    }
}

/// Applies an operation, if its result is linear. `input` gives the inputs that are.
#[inline(always)]
pub(crate) fn apply(
    rule: Rule,
    slots: &[Slot; 5],
    input: impl Fn(Slot) -> Option<Linear>,
    active: &Active,
) -> Option<Linear> {
    let (&[a, b, c, ..], wide) = (slots, slots[0].is_wide());
    let count = |count: Linear| count.is_uniform().then_some(count.base);
    Some(match rule {
        Rule::Opaque | Rule::Extract => return None,
        Rule::Copy => input(a)?,
        Rule::Add => input(a)?.plus(input(b)?),
        Rule::Sub => input(a)?.plus(input(b)?.times(u64::MAX)),
        Rule::Not => input(a)?.times(u64::MAX).plus(Linear::uniform(u64::MAX)),
        Rule::Mad => input(a)?.product(input(b)?)?.plus(input(c)?),
        Rule::MadWide { signed } => input(a)?
            .widened(signed, active)?
            .product(input(b)?.widened(signed, active)?)?
            .plus(input(c)?),
        Rule::Widen { signed } => input(a)?.widened(signed, active)?,
        Rule::Shl => input(a)?.times(1_u64.unbounded_shl(count(input(b)?)? as u32)),
        Rule::Shr { signed } => {
            let a = input(a)?;
            a.shifted_right(count(input(b)?)?, a.bounds(wide, signed, active)?, active)?
        }
        Rule::And => match (input(a)?, input(b)?) {
            (value, mask) | (mask, value) if mask.is_uniform() => {
                value.and(mask.base, wide, active)?
            }
            _ => return None,
        },
        Rule::Disjoint | Rule::Either => {
            let (a, b) = (input(a)?, input(b)?);
            let ((x, x_varying), (y, y_varying)) =
                (a.known_bits(wide, active)?, b.known_bits(wide, active)?);
            ((x | x_varying) & (y | y_varying) == 0).then(|| a.plus(b))?
        }
        Rule::Compare { accept, signed } | Rule::Choose { accept, signed } => {
            let (a, b) = (input(a)?, input(b)?);
            let (left, right) = (a.bounds(wide, signed, active)?, b.bounds(wide, signed, active)?);
            match (rule, compare(accept, left, right, a.steps == b.steps)?) {
                (Rule::Compare { .. }, answer) => Linear::uniform(answer.into()),
                (_, true) => a,
                (_, false) => b,
            }
        }
        Rule::Select => match input(c).filter(Linear::is_uniform)?.base {
            0 => input(b)?,
            _ => input(a)?,
        },
    })
}
