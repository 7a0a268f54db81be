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
