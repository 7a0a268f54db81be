//! Counts the trips of a loop whose step is not a constant, as LLVM cannot.

use super::Narrow;
use crate::compile::analysis::{Loop, is_barrier};
use crate::compile::ir::*;
use crate::compile::passes::latches::go_on_while;

/// LLVM would not unroll a longer loop, so its trips are not worth a division.
const MOST_TO_COUNT: usize = 64;

impl Narrow<'_, '_, '_> {
    /// Makes the loop count them down, so that it can be unrolled.
    pub(super) fn count_trips(&mut self, looped: &Loop) -> Option<()> {
        let Loop { function, preheader, header, latch, .. } = *looped;
        let exit = looped.exit(latch).filter(|_| looped.instructions().count() <= MOST_TO_COUNT)?;
        let test = looped.test(exit.condition, exit.stays)?;
        let mut phis = looped.phis().filter_map(|it| Some((it.value(), looped.ends(it)?)));
        let (now, (start, _)) = phis.find(|(now, (_, next))| [*now, *next].contains(&test.left))?;
        let ((step, sign), (rises, inward)) = (looped.step(now)?, test.limit()?);
        let is_strided =
            !step.is_constant() && matches!(now.ty(), Type::I32 | Type::I64) && rises == (sign > 0);
        (is_strided && !looped.instructions().any(is_barrier)).then_some(())?;
        let [from, to] = if rises { [start, test.right] } else { [test.right, start] };
        let all = [from, to, step, test.left].map(|it| self.bounds.value(it));
        let most = &all[1] - &all[0] + &all[2];
        let fits = self.bounds.are_natural(latch, &[from, to, step, test.left])
            && self.bounds.fit(latch, &[&all[2] - 1], false)
            && self.bounds.fit(latch, &[&all[..], &[&most - 1, most]].concat(), true);
        fits.then_some(())?;

        self.at(function.end(preheader)).code.location = None;
        let [from, to, step] = [from, to, step].map(|it| self.half(it));
        let (code, one) = (&mut *self.code, Type::I32.int(1));
        let mut distance = code.binary(Op::Sub, to, from);
        if test.left == now {
            distance = code.binary(Op::Add, distance, step);
        }
        distance = code.binary(Op::Sub, distance, Type::I32.int(inward.abs()));
        distance = code.intrinsic("smax", distance, Type::I32.int(0));
        // The step is known to be positive only if the latch is reached.
        let step = code.intrinsic("umax", step, one);
        let repeats = code.binary(Op::UDiv, distance, step);
        let repeats = code.freeze(repeats);
        function.block(header).take(1).for_each(|it| _ = code.at(it));
        let left = code.phi(&[(repeats, preheader), (repeats, latch)]).clone();
        let next = code.at(function.end(latch)).binary(Op::Sub, left.value(), one);
        code.change(left.id).operands[1] = next;
        go_on_while(looped, Predicate::Ne, [left.value(), Type::I32.int(0)], code);
        Some(())
    }
}
