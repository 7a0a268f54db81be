//! Logic, shifts, bit fields and permutations. The references go bit by bit.

use super::harness::Cases;
use super::values::Ty::{Amount, I16, I32, I64, Pred};
use super::values::ints;

fn bit(value: u64, index: u64) -> bool {
    index < 64 && (value >> index) & 1 == 1
}

fn from_bits(each: impl Fn(u64) -> bool) -> u64 {
    (0..64).map(|index| u64::from(each(index)) << index).sum()
}

pub fn logic(cases: &mut Cases) {
    for (ty, name) in [(Pred, "pred"), (I16, "b16"), (I32, "b32"), (I64, "b64")] {
        cases.add(format!("mov.{name}"), ty, &[ty], |[a, ..]| a);
        cases.add(format!("not.{name}"), ty, &[ty], |[a, ..]| !a);
        cases.add(format!("and.{name}"), ty, &[ty; 2], |[a, b, ..]| a & b);
        cases.add(format!("or.{name}"), ty, &[ty; 2], |[a, b, ..]| a | b);
        cases.add(format!("xor.{name}"), ty, &[ty; 2], |[a, b, ..]| a ^ b);
        if ty != Pred {
            cases.add(format!("cnot.{name}"), ty, &[ty], |[a, ..]| a == 0);
            let (left, right) = (format!("shl.{name}"), format!("shr.{name}"));
            cases.add(left, ty, &[ty, Amount], |[a, b, ..]| a.unbounded_shl(b as u32));
            cases.add(right, ty, &[ty, Amount], |[a, b, ..]| a.unbounded_shr(b as u32));
        }
    }
    for int in ints(&[16, 32, 64]) {
        let (ty, name) = (int.register(), format!("shr.{int}"));
        cases.add(name, ty, &[ty, Amount], move |[a, b, ..]| int.value(a) >> b.min(64));
    }
    for (mode, clamp) in [("clamp", true), ("wrap", false)] {
        let amount = move |c: u64| if clamp { c.min(32) } else { c % 32 };
        let (left, right) = (format!("shf.l.{mode}.b32"), format!("shf.r.{mode}.b32"));
        let operands = [I32, I32, Amount];
        cases.add(left, I32, &operands, move |[a, b, c, _]| ((b << 32 | a) << amount(c)) >> 32);
        cases.add(right, I32, &operands, move |[a, b, c, _]| (b << 32 | a) >> amount(c));
    }
    for table in [0x00, 0x1a, 0x80, 0x96, 0xca, 0xfe] {
        let code = format!("lop3.b32 %d, %a, %b, %c, {table};");
        cases.add(code, I32, &[I32; 3], move |row| {
            let entry =
                |index| row[..3].iter().fold(0, |sum, &x| sum * 2 + u64::from(bit(x, index)));
            from_bits(|index| bit(table, entry(index)))
        });
    }
}

pub fn fields(cases: &mut Cases) {
    // The ISA restricts a field's position and length to 0..=255.
    let field = |position: u64, length: u64| (position < 256 && length < 256).then_some(());
    for ty in [I32, I64] {
        let width = u64::from(ty.bits());
        cases.add(format!("popc.b{width}"), I32, &[ty], |[a, ..]| a.count_ones());
        cases.add(format!("clz.b{width}"), I32, &[ty], move |[a, ..]| {
            (0..width).rev().take_while(|&index| !bit(a, index)).count() as u64
        });
        cases.add(format!("brev.b{width}"), ty, &[ty], move |[a, ..]| {
            from_bits(|index| index < width && bit(a, width - 1 - index))
        });
        let code = format!("bfi.b{width}");
        cases.add(code, ty, &[ty, ty, Amount, Amount], move |[a, b, at, length]| {
            let each = |i| if (at..at + length).contains(&i) { bit(a, i - at) } else { bit(b, i) };
            field(at, length).map(|()| from_bits(each))
        });
    }
    for int in ints(&[32, 64]) {
        let (ty, top) = (int.register(), u64::from(int.bits) - 1);
        cases.add(format!("bfe.{int}"), ty, &[ty, Amount, Amount], move |[a, at, length, _]| {
            let fill = int.signed && length > 0 && bit(a, (at + length - 1).min(top));
            let each = |i| if i < length && at + i <= top { bit(a, at + i) } else { fill };
            field(at, length).map(|()| from_bits(each))
        });
        for (modifier, from_top) in [("", false), (".shiftamt", true)] {
            cases.add(format!("bfind{modifier}.{int}"), I32, &[ty], move |[a, ..]| {
                let found = (0..=top).rev().find(|&index| bit(a, index) != (int.value(a) < 0));
                found.map_or(u64::MAX, |index| if from_top { top - index } else { index })
            });
        }
    }
}

pub fn permutations(cases: &mut Cases) {
    let byte = |a: u64, b: u64, index: u64| ((b << 32 | a) >> (8 * index)) & 0xff;
    cases.add("prmt.b32", I32, &[I32; 3], move |[a, b, c, _]| {
        let pick = |place: u64| {
            let (chosen, spread_sign) = (byte(a, b, (c >> (4 * place)) & 7), bit(c, 4 * place + 3));
            (if spread_sign { (chosen >> 7) * 0xff } else { chosen }) << (8 * place)
        };
        (0..4).map(pick).sum::<u64>()
    });
    cases.add("mov.b32 {%h, %i}, %a; mov.b32 %d, {%i, %h};", I32, &[I32], |[a, ..]| {
        (a as u32).rotate_left(16)
    });
    cases.add("mov.b64 {_, %d}, %a;", I32, &[I64], |[a, ..]| a >> 32);
    cases.add("mov.b32 %w, %a; mov.b64 %d, {%w, %b};", I64, &[I32; 2], |[a, b, ..]| b << 32 | a);
    cases.add("mov.b16 %h, %a; mov.b64 %d, {%h, %b, %c, %e};", I64, &[I16; 4], |[a, b, c, e]| {
        e << 48 | c << 32 | b << 16 | a
    });
    // Which source byte goes to a place of the result, for each value of the selector.
    type Pick = fn(u64, u64) -> u64;
    let modes: [(&str, Pick); 6] = [
        ("f4e", |selector, place| selector + place),
        ("b4e", |selector, place| (selector + 8 - place) % 8),
        ("rc8", |selector, _| selector),
        ("ecl", |selector, place| place.max(selector)),
        ("ecr", |selector, place| place.min(selector)),
        ("rc16", |selector, place| selector % 2 * 2 + place % 2),
    ];
    for (mode, pick) in modes {
        cases.add(format!("prmt.b32.{mode}"), I32, &[I32; 3], move |[a, b, c, _]| {
            (0..4).map(|place| byte(a, b, pick(c % 4, place)) << (8 * place)).sum::<u64>()
        });
    }
}
