//! Loops that end in a `match` on an item, as a parser's do. LLVM makes that a `switch`, which may
//! be the loop's latch.

use super::Generator;
use crate::{BYTES, Type};

/// Each opens a loop, and leaves the next item in `item`.
const HEADERS: [&str; 6] = [
    "while i < end { let item = items[i]; i += 1;",
    "while i < end { let item = items[i]; i += 1;",
    "while i < end { let item = items[i]; i += step;",
    "while i > 0 { i -= 1; let item = items[i];",
    "for at in i..end { let item = items[at]; i = at;",
    "for &item in items.iter().skip(i).step_by(step) { i += 1;",
];

impl Generator {
    /// An expression of type `u64`.
    pub(super) fn scanned(&mut self) -> String {
        let item = Type::Unsigned(self.pick(&[8, 8, 16, 32]));
        let most = (BYTES * 8 / item.bits() as usize).min(64);
        let [len, start, end] = [(); 3].map(|()| self.fill("$i as usize", item, 0));
        let bound = [("sum", Type::Unsigned(64)), ("item", item)];
        let work = |generator: &mut Self| {
            format!("sum = sum * 3 + {}", generator.with(&bound, Type::Unsigned(64), 0))
        };
        let before = if self.rng.bool() { work(self) + ";" } else { String::new() };

        // Edge values are common in `input`. Those that lie far apart cannot become a test of bits.
        let mut values = [0, 1, 2, 7, 10, 44, 64, 127, 128, 200, 254, 255];
        self.rng.shuffle(&mut values);
        let mut arms = format!("{} | {} | {} => break, ", values[0], values[1], values[2]);
        for value in &values[3..self.pick(&[3, 3, 4, 6])] {
            let arm = match self.rng.u8(..3) {
                0 => "continue".to_owned(),
                1 => format!("{{ {}; break }}", work(self)),
                _ => work(self),
            };
            arms += &format!("{value} => {arm}, ");
        }
        let header = self.pick(&HEADERS);
        format!(
            "{{\n        let items = view::<{item}>(input, {most} - {len} % 2);\n        \
             let (mut i, end, mut sum) = ({start} % 9, {end} % {}, 0_u64);\n        \
             let step = 1 + end % 3;\n        \
             {header}\n            {before}\n            match item {{ {arms}_ => {{}} }}\n        \
             }}\n        sum + i as u64\n    }}",
            most + 2
        )
    }
}
