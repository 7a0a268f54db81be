//! Loops over ranges and slices. Their indices may wrap, and may be out of bounds.

use super::Generator;
use crate::{BYTES, Type};

impl Generator {
    /// An expression that folds over a loop of at most a few dozen iterations.
    pub(super) fn looped(&mut self, ty: Type) -> String {
        let item = Type::number(&mut self.rng);
        let most = (BYTES * 8 / item.bits() as usize).min(64);
        let counter = self.pick(&["usize", "usize", "usize", "u32", "u32", "i32", "u8", "i64"]);
        let [len, start, count, step] = [(); 4].map(|()| self.fill("$i as u8", ty, 0));
        let len = match self.rng.u8(..3) {
            0 => format!("{most} - {len} as usize % {most}"),
            _ => format!("{most} - {len} as usize % 2"),
        };
        // Some ranges end at the top of their type, where one more step would overflow.
        let origin = self.pick(&["0", "0", "0", "0", "(C::MAX - 40)"]);
        let end = match self.rng.u8(..3) {
            0 if origin == "0" => "items.len() as C".to_owned(),
            1 if origin == "0" => format!("items.len() as C + ({count} % 3) as C"),
            _ => format!("ORIGIN + ({count} % 41) as C"),
        };
        let step = match self.rng.u8(..4) {
            0 => self.pick(&["2", "3", "8", "256"]).to_owned(),
            1 => self.fill("($i as usize).max(1)", ty, 0),
            _ => format!("(1 + {step} as usize % 5)"),
        };
        let header = self.pick(&[
            "for i in start..end",
            "for i in start..end",
            "for i in start..=end",
            "for i in (start..end).rev()",
            "for i in (start..end).step_by(step)",
            "for i in (start..end).step_by(step)",
            "for i in (start..end).step_by(step)",
            "for i in (start..=end).step_by(step)",
            "for i in (start..end).step_by(step).skip(1).rev()",
            "for (i, _) in (start..end).zip(items)",
            "for (i, _) in (start..end).step_by(step).zip(items.iter().step_by(2))",
            "for i in (start..=end).rev()",
            "let mut next = start; while next < end",
            "let mut small = start - ORIGIN; while small <= end - ORIGIN",
            "let mut small = start - ORIGIN; while small < end - ORIGIN",
            "let mut later = start; while later < end",
            "let mut left = end; while left > start",
            "for (i, _) in items.iter().enumerate().skip(skip).step_by(step)",
            "for (i, _) in items[skip..].chunks_exact(step).enumerate()",
            "for i in items.iter().skip(skip).step_by(step).map(|it| place(items, it))",
            "for i in items.iter().rev().step_by(step).map(|it| place(items, it))",
            "for i in items.chunks_exact(step).map(|row| place(items, &row[skip % 4]))",
            "for i in items.chunks(step).map(|row| place(items, &row[0]) + row.len() - 1)",
            "for i in items.windows(step).map(|row| place(items, &row[step - 1]))",
        ]);
        // Only `usize` and narrower ranges know their length, which going backwards needs.
        let header =
            if counter == "i64" { header.replace(".skip(1).rev()", "") } else { header.to_owned() };
        let advance = match header.split(' ').nth(2) {
            Some("next") => "let i = next; next = next.saturating_add(step.min(50) as C); ",
            Some("small") => "let i = small + ORIGIN; small += step.min(50) as C; ",
            // This one may wrap, so only the count of iterations is sure to end it.
            Some("later") => {
                "let i = later; later += step as C; count += 1; if count > 50 { break } "
            }
            Some("left") => "let i = left; left = left.saturating_sub(step.min(50) as C); ",
            _ if header.contains(" in items") => "let i = i as C + ORIGIN; ",
            _ => "",
        };
        let read = self.pick(&[
            "items[at]",
            "items[at]",
            "items[at / 2] + items[at / 2 + 1]",
            "items[at % items.len()]",
            "items[(at + 2).saturating_sub(5).min(items.len() - 1)]",
            "items[(at as i32 - 3).clamp(0, items.len() as i32 - 1) as usize]",
            "items[(start as usize & 3) + (at >> 2) * 3]",
            "items.get(at * 2 - 1).copied().unwrap_or(items[0])",
            "if at < items.len() { items[at] } else { break }",
            "if at + 2 <= items.len() + skip % 3 { items[at + 1] } else { continue }",
            "if at <= items.len() - skip % 2 { items[at] } else { items[0] }",
            "if at >= skip { items[at - skip] } else { items[0] }",
            "if skip * 9 >= at { items[skip * 9 - at] } else { continue }",
            "match at as i32 - skip as i32 { k if k >= 0 && k < end as i32 => items[k as usize], _ => continue }",
            "items[(at as i32 - 2).clamp(0, 7) as usize * (step % 8) + skip]",
            "*items.as_ptr().add(16).offset(((at as i8 + 120) >> 4) as isize)",
            "*items.as_ptr().add((at as u8 + 250) as usize / 8)",
        ]);
        let bound = [("sum", ty), ("item", item), ("index", Type::Unsigned(64))];
        let (first, next) = (self.expression(ty, 0), self.with(&bound, ty, 2));
        let (combine, converted) = match ty {
            Type::Bool => ("^", format!("(item > 1 as {item})")),
            _ => ("+", format!("(item as {ty})")),
        };
        let then = match self.rng.u8(..5) {
            0 => format!("if {} {{ break }}", self.with(&bound, Type::Bool, 1)),
            1 => "*memory.cast::<u64>().add(at % 64) += index;".to_owned(),
            _ => String::new(),
        };
        format!(
            "{{\n        type C = {counter};\n        const ORIGIN: C = {origin};\n        \
             let (items, mut sum) = (view::<{item}>(input, {len}), {first});\n        \
             let (start, end, step): (C, C, usize) = (ORIGIN + ({start} % 9) as C, {end}, {step});\n        \
             let (skip, mut count) = ((start - ORIGIN) as usize, 0);\n        \
             {header} {{\n            \
             {advance}let at = (i - ORIGIN) as usize;\n            \
             let (item, index) = ({read}, i as u64);\n            \
             sum = sum {combine} {next} {combine} {converted};\n            \
             {then}\n        }}\n        sum\n    }}"
        )
    }
}
