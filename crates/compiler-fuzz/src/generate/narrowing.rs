//! A value that is widened, changed and narrowed again, and whose every step is used later too.
//!
//! With one use, LLVM does the arithmetic in the narrow type. With more, the conversions reach `llc`.

use super::Generator;
use crate::Type::{self, Signed, Unsigned};

/// The changes of a value `v`, where `k` is a small constant.
const CHANGES: [&str; 10] = [
    "{v} + {k}",
    "{v} + {k}",
    "{v} + {k}",
    "{v} + {k}",
    "{v} - {k}",
    "{k} - {v}",
    "{v} * 2 + {k}",
    "{v} << 3 | 5",
    "{v} ^ {k}",
    "{v} + $t + {k}",
];

/// The uses of a narrow value `v`, where `least` is the lowest of its type. Each gives a `u16`.
const USES: [&str; 7] = [
    "view::<u16>(input, 256)[({v} as isize - {least}) as usize % (1 << 8)]",
    "view::<u16>(input, black_box(256)).get(({v} as isize - {least}) as usize).map_or(7, |it| *it)",
    "view::<u8>(input, 512).get(({v} as isize - {least}) as usize).map_or(7, |it| *it as u16)",
    "*input.as_ptr().cast::<u16>().add(128).offset({v} as i8 as isize)",
    "TABLE.0[({v} as i8 as isize + 200) as usize] as u16",
    "({v} as i64 * 3 >> ({v} as u32 % 40)) as u16",
    "({v} as i64 + {k} $< $i as i64) as u16",
];

impl Generator {
    pub(super) fn narrowing(&mut self) {
        let bits = self.pick(&[8, 8, 8, 16, 32]);
        let wide_bits = self.pick(&[2 * bits, 32.max(2 * bits), 64]);
        let [source, wide, narrow] =
            [(bits, 1), (wide_bits, 2), (bits, 3)].map(|(bits, signed_in_four)| {
                if self.rng.u8(..4) < signed_in_four { Signed(bits) } else { Unsigned(bits) }
            });
        let first = self.expression(source, 0);
        let first = self.record(source, &first);
        let changed = self.applied(&CHANGES, &format!("({first} as {wide})"), wide);
        let changed = self.record(wide, &changed);
        let mut last = self.record(narrow, &format!("{changed} as {narrow}"));
        if self.rng.u8(..4) == 0 {
            let changed = self.applied(&CHANGES, &last, narrow);
            last = self.record(narrow, &changed);
        }
        for _ in 0..2 {
            let used = self.applied(&USES, &last, narrow);
            self.record(Unsigned(16), &used);
        }
    }

    /// One of `templates`, for the value `value` of type `ty`.
    fn applied(&mut self, templates: &[&str], value: &str, ty: Type) -> String {
        let constant = self.pick(&["1", "3", "16", "100", "127"]);
        let template = (self.pick(templates).replace("{v}", value).replace("{k}", constant))
            .replace("{least}", "$T::MIN as isize");
        self.fill(&template, ty, 0)
    }
}
