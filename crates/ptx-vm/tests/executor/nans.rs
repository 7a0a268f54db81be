//! The trap for NaNs and infinities, in PTX that has none of the builder's notes.

use crate::Trial;

/// The line of the finding that shows the operation, if there is a finding.
fn made(body: &str) -> Option<String> {
    let finding = Trial { traps_nan: true, ..Trial::new(body, 2, 32) }.run(&mut [0; 64]).finding?;
    finding.to_string().lines().nth(3).map(|line| line.trim().to_owned())
}

#[test]
fn each_kind_of_instruction_shows_its_operands() {
    for (code, expected) in [
        ("lg2.approx.f32 %r0, 0f00000000;", Some("lg2.f32(0.0) = -inf")),
        ("div.full.f32 %r0, 1.0, 0.0;", Some("div.f32(1.0, 0.0) = inf")),
        ("cvt.rn.f16x2.f32 %r0, 1.0, 70000.0;", Some("cvt.f16x2.f32(70000.0) = inf")),
        ("cvt.rn.bf16x2.f32 %r0, 3.4e38, 1.0;", Some("cvt.bf16x2.f32(3.4e38) = inf")),
        (
            ".reg .b16 %h; cvt.rn.f16.s32 %h, -70000; mov.b32 %r0, {%h, %h};",
            Some("cvt.f16.s32(-70000) = -inf"),
        ),
        (
            "mov.b64 %d0, 0x7F0000003F800000; add.f32x2 %d0, %d0, %d0; cvt.u32.u64 %r0, %d0;",
            Some("add.f32x2(1.7014118e38, 1.7014118e38) = inf"),
        ),
        (
            "red.global.add.f32 [%data+4], 2e38; mov.b32 %r0, 0;",
            Some("red.add.f32(2e38, 2e38) = inf"),
        ),
        (
            ".reg .b16 %h; mov.b32 %r0, 0x7BFF7BFF; cvt.rn.satfinite.e4m3x2.f16x2 %h, %r0; mov.b32 %r0, {%h, %h};",
            None,
        ),
        ("mul.rz.f32 %r0, 1e30, 1e30;", None),
        ("mul.sat.f32 %r0, 0f7F800000, 0.0;", None),
        ("neg.f32 %r0, 0f7F800000;", None),
        ("rcp.rn.f32 %r1, 0.0; setp.lt.u32 %p0, %t, 32; selp.b32 %r0, 0, %r1, %p0;", None),
        (
            "rcp.rn.f32 %r1, 0.0; setp.lt.u32 %p0, %t, 31; selp.b32 %r0, 0, %r1, %p0;",
            Some("rcp.f32(0.0) = inf"),
        ),
        // Only the second block uses what the first has computed for both.
        ("rcp.rn.f32 %r0, 0.0; setp.eq.u32 %p0, %block, 0; @%p0 exit;", Some("rcp.f32(0.0) = inf")),
        // Of two, the first is reported.
        (
            "rcp.rn.f32 %r1, 0.0; sqrt.rn.f32 %r2, -1.0; add.f32 %r0, %r2, %r1;",
            Some("rcp.f32(0.0) = inf"),
        ),
    ] {
        assert_eq!(
            made(&format!("{code} st.global.b32 [%data], %r0;")).as_deref(),
            expected,
            "{code}"
        );
    }
}

#[test]
fn a_tensor_core_product_shows_the_row_and_the_column_of_its_element() {
    // Lane 13 has `A[11][2]` in its second register, and lane 21 has `B[2][5]`. All else is 0.
    let product = |a: u32, b: u32| {
        made(&format!(
            "setp.eq.u32 %p0, %t, 13; selp.b32 %r1, {a}, 0, %p0; mov.b32 %r0, 0;
            setp.eq.u32 %p1, %t, 21; selp.b32 %r2, {b}, 0, %p1;
            mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {{%r4, %r5}}, {{%r0, %r1}}, {{%r2}}, {{%r0, %r0}};"
        ))
    };
    let (two, large, infinity, nan) = (0x4000, 0x7800, 0x7C00, 0x7FFF);
    let sum = |term: &str| {
        format!("mma(0.0{} + {term}{})", " + 0.0 * 0.0".repeat(2), " + 0.0 * 0.0".repeat(5))
    };
    assert_eq!(product(two, large), Some(sum("2.0 * 32768.0") + " = inf"));
    assert_eq!(product(infinity, two), Some(sum("inf * 0.0") + " = NaN"));
    assert_eq!([product(two, two), product(nan, two)], [None, None]);
}
