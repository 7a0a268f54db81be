//! What compilers emit for ordinary code on sm_90 and later.

use ptx_vm::FindingKind;

use crate::Trial;

/// The two words that `code` leaves in `%d0`, from the words in `%r0` to `%r3`.
fn result(code: &str, inputs: [u32; 4]) -> [u32; 2] {
    let body = format!(
        "ld.global.v4.b32 {{%r0, %r1, %r2, %r3}}, [%data]; {code} st.global.b64 [%data], %d0;"
    );
    let data = Trial::new(&body, 1, 1).result(inputs.into());
    [data[0], data[1]]
}

#[test]
fn pairs_of_floats() {
    let pack = "mov.b64 %d1, {%r0, %r1}; mov.b64 %d2, {%r2, %r3};";
    let inputs = [1.0, -3.0, 0.1, 4.0].map(f32::to_bits);
    for (code, expected) in [
        ("add.rn.f32x2 %d0, %d1, %d2;", [1.0 + 0.1, 1.0]),
        ("add.rz.f32x2 %d0, %d1, %d2;", [1.1_f32.next_down(), 1.0]),
        ("sub.f32x2 %d0, %d1, %d2;", [1.0 - 0.1, -7.0]),
        ("mul.rn.f32x2 %d0, %d1, %d2;", [0.1, -12.0]),
        ("fma.rn.f32x2 %d0, %d1, %d1, %d2;", [1.1, 13.0]),
    ] {
        assert_eq!(result(&format!("{pack} {code}"), inputs), expected.map(f32::to_bits), "{code}");
    }
}

#[test]
fn pairs_of_short_integers() {
    for (mnemonic, expected) in [
        ("add.u16x2", 0x0000_0001),
        ("min.u16x2", 0x0001_0002),
        ("min.s16x2", 0xFFFF_FFFF),
        ("max.s16x2", 0x0001_0002),
        ("min.s16x2.relu", 0),
    ] {
        let code = format!("{mnemonic} %r0, %r0, %r1; mov.b64 %d0, {{%r0, %r0}};");
        assert_eq!(result(&code, [0x0001_FFFF, 0xFFFF_0002, 0, 0])[0], expected, "{mnemonic}");
    }
}

#[test]
fn extremes_of_three() {
    let inputs = [f32::NAN, -3.0, 2.0, 0.0].map(f32::to_bits);
    for (mnemonic, expected) in
        [("min", -3.0), ("max", 2.0), ("max.abs", 3.0), ("min.NaN", f32::from_bits(!0 >> 1))]
    {
        let code = format!("{mnemonic}.f32 %r0, %r0, %r1, %r2; mov.b64 %d0, {{%r0, %r0}};");
        assert_eq!(result(&code, inputs)[0], expected.to_bits(), "{mnemonic}");
    }
}

#[test]
fn accesses_of_32_bytes_need_that_alignment() {
    let body = |offset: u32| {
        format!(
            "mad.wide.u32 %d0, %t, 32, %data; mov.b64 %d4, %d0; ld.global.v4.b64 {{%d0, %d1, %d2, %d3}}, [%d0+{offset}];
            st.global.v4.b64 [%d4], {{%d3, %d2, %d1, %d0}};
            ld.global.v8.b32 {{%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}}, [%d4];
            st.global.v8.b32 [%d4], {{%r1, %r0, %r3, %r2, %r5, %r4, %r7, %r6}};"
        )
    };
    let reversed: Vec<u32> = (0..160).map(|index| index ^ 7).collect();
    assert_eq!(Trial::new(&body(0), 1, 20).result((0..160).collect()), reversed);
    let finding = Trial::new(&body(16), 1, 2).run(&mut [0; 160]).finding.unwrap();
    assert!(matches!(finding.kind, FindingKind::Misaligned { size: 32, .. }), "{finding}");
}

#[test]
fn a_result_is_flushed_before_the_least_exponent_could_round_it_up() {
    let (below_one, above_one, least) = (0x3F7F_FFFF, 0x3F80_0001, 0x0080_0000);
    for (code, expected) in [
        ("mul.rn.f32 %r0, %r0, %r1;", least),
        ("mul.rn.ftz.f32 %r0, %r0, %r1;", 0),
        ("mul.rp.ftz.f32 %r0, %r0, %r1;", 0),
        ("fma.rn.ftz.f32 %r0, %r0, %r1, 0f00000000;", 0),
        ("div.rp.ftz.f32 %r0, %r1, %r2;", 0),
        ("cvt.rn.ftz.f32.f64 %r0, 0d380FFFFFE0000000;", 0),
        // This one rounds up in 24 bits too.
        ("cvt.rn.ftz.f32.f64 %r0, 0d380FFFFFFF000000;", least),
    ] {
        let body = format!("{code} mov.b64 %d0, {{%r0, %r0}};");
        assert_eq!(result(&body, [below_one, least, above_one, 0])[0], expected, "{code}");
    }
}

#[test]
fn vectors_as_parameters_and_offsets_on_registers() {
    let declarations = ".func (.reg .v2 .u32 %o) swap(.reg .v2 .u32 %i) {
        mov.u32 %o.x, %i.y; mov.u32 %o.y, %i.x + 10; ret; }";
    let body = ".reg .v2 .u32 %v; ld.global.v2.u32 %v, [%data]; call (%v), swap, (%v);
        st.global.v2.u32 [%data], %v; mov.b64 %d0, 0xffffffff; st.global.u64 [%data+8], %d0 + 1;";
    let trial = Trial { declarations, ..Trial::new(body, 1, 1) };
    assert_eq!(trial.result(vec![1, 2, 3, 4]), [2, 11, 0, 1]);
}

#[test]
fn every_8_bit_float_widens_exactly_and_narrows_to_the_nearest() {
    for (name, fraction, bias, largest) in [("e4m3x2", 3, 7, 0x7E_u32), ("e5m2x2", 2, 15, 0x7B)] {
        let value = |code: u32| {
            let (field, digits) = (code >> fraction, code & ((1 << fraction) - 1));
            let digits = digits + if field == 0 { 0 } else { 1 << fraction };
            digits as f32 * 2_f32.powi(field.max(1) as i32 - bias - fraction)
        };
        // It narrows a value and its negation, and widens the first again.
        let body = format!(
            ".reg .b16 %h<3>; mad.wide.u32 %d0, %t, 8, %data; ld.global.b32 %r0, [%d0]; neg.f32 %r1, %r0;
            cvt.rn.satfinite.{name}.f32 %h0, %r0, %r1; cvt.rn.f16x2.{name} %r2, %h0;
            cvt.rn.satfinite.{name}.f16x2 %h0, %r2; mov.b32 {{%h1, %h2}}, %r2;
            cvt.f32.f16 %r1, %h2; cvt.u32.u16 %r0, %h0; st.global.v2.b32 [%d0], {{%r0, %r1}};"
        );
        let mut cases = vec![(1e9, largest), (f32::INFINITY, largest), (value(largest), largest)];
        for code in 0..largest {
            let middle = (value(code) + value(code + 1)) / 2.0;
            cases.extend([
                (value(code), code),
                (middle.next_down(), code),
                (middle, code + code % 2),
                (middle.next_up(), code + 1),
            ]);
        }
        let inputs = cases.iter().flat_map(|(input, _)| [input.to_bits(), 0]).collect();
        let expected =
            cases.iter().flat_map(|&(_, code)| [code << 8 | 0x80 | code, value(code).to_bits()]);
        let found = Trial::new(&body, 1, cases.len() as u32).result(inputs);
        assert_eq!(found, Vec::from_iter(expected), "{name}");
        assert_eq!(Trial::new(&body, 1, 1).result(vec![f32::NAN.to_bits(), 0]), [0x7F7F, !0 >> 1]);
    }
}

#[test]
fn packing_saturates_two_integers_and_shifts_in_the_rest() {
    for (form, expected) in [
        ("s16.s32 %r0, %r0, %r1", 0x7FFF_FFFB),
        ("u16.s32 %r0, %r0, %r1", 0x9C40_0000),
        ("s8.s32.b32 %r0, %r0, %r1, %r2", 0x5678_7FFB),
        ("u4.s32.b32 %r0, %r0, %r1, %r2", 0x3456_78F0),
        ("s2.s32.b32 %r0, %r0, %r1, %r2", 0x2345_6786),
    ] {
        let code = format!("cvt.pack.sat.{form}; mov.b64 %d0, {{%r0, %r0}};");
        assert_eq!(result(&code, [40_000, -5_i32 as u32, 0x1234_5678, 0])[0], expected, "{form}");
    }
}
