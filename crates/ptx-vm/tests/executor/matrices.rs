//! Tensor-core instructions, against the layouts in the PTX ISA's tables.

use fastrand::Rng;
use ptx_vm::FindingKind;

use crate::{Trial, profile};

/// The row and the column of element `i` of a thread, from its group and its place in that.
type Layout = fn(usize, usize, usize) -> (usize, usize);

/// As the ISA's sections "Matrix Fragments for mma.*" give them: a shape, its types, A and B.
const FORMS: [([usize; 3], &str, Layout, Layout); 9] = [
    (
        [16, 8, 8],
        "f16 bf16",
        |g, t, i| (if i < 2 { g } else { g + 8 }, t * 2 + (i & 1)),
        |g, t, i| (t * 2 + i, g),
    ),
    (
        [16, 8, 16],
        "f16 bf16",
        |g, t, i| {
            (
                if matches!(i, 0 | 1 | 4 | 5) { g } else { g + 8 },
                t * 2 + (i & 1) + if i < 4 { 0 } else { 8 },
            )
        },
        |g, t, i| (t * 2 + (i & 1) + if i < 2 { 0 } else { 8 }, g),
    ),
    ([16, 8, 4], "tf32 f64", |g, t, i| (if i == 0 { g } else { g + 8 }, t), |g, t, _| (t, g)),
    (
        [16, 8, 8],
        "tf32 f64",
        |g, t, i| (if matches!(i, 0 | 2) { g } else { g + 8 }, if i < 2 { t } else { t + 4 }),
        |g, t, i| (if i == 0 { t } else { t + 4 }, g),
    ),
    ([8, 8, 4], "f64", |g, t, _| (g, t), |g, t, _| (t, g)),
    (
        [16, 8, 16],
        "f64",
        |g, t, i| if i % 2 == 0 { (g, i * 2 + t) } else { (g + 8, i * 2 - 2 + t) },
        |g, t, i| (t + i * 4, g),
    ),
    ([8, 8, 16], "s8 u8", |g, t, i| (g, t * 4 + i), |g, t, i| (t * 4 + i, g)),
    (
        [16, 8, 16],
        "s8 u8",
        |g, t, i| (if i < 4 { g } else { g + 8 }, t * 4 + (i & 3)),
        |g, t, i| (t * 4 + i, g),
    ),
    (
        [16, 8, 32],
        "s8 u8",
        |g, t, i| {
            (
                if matches!(i, 0..4 | 8..12) { g } else { g + 8 },
                t * 4 + (i & 3) + if i < 8 { 0 } else { 16 },
            )
        },
        |g, t, i| (t * 4 + (i & 3) + if i < 4 { 0 } else { 16 }, g),
    ),
];
const SUMS: Layout = |g, t, i| (if i < 2 { g } else { g + 8 }, t * 2 + (i & 1));

/// A small whole number as this type.
fn encode(ty: &str, value: i32) -> Vec<u8> {
    let bits = (value as f32).to_bits();
    match ty {
        "f16" if value == 0 => vec![0; 2],
        "f16" => ((bits >> 16 & 0x8000 | ((bits >> 13 & 0x3FFFF) - (112 << 10))) as u16)
            .to_le_bytes()
            .into(),
        "bf16" => bits.to_le_bytes()[2..].into(),
        "tf32" | "f32" => bits.to_le_bytes().into(),
        "f64" => f64::from(value).to_le_bytes().into(),
        "s32" => value.to_le_bytes().into(),
        _ => vec![value as u8],
    }
}

/// A lane's bytes of a matrix.
fn fragment(matrix: &[Vec<i32>], layout: Layout, ty: &str, lane: usize) -> Vec<u8> {
    let places = (0..matrix.len() * matrix[0].len() / 32).map(|i| layout(lane / 4, lane % 4, i));
    places.flat_map(|(row, column)| encode(ty, matrix[row][column])).collect()
}

/// Runs one `mma` on each thread's bytes of A, B and C, and gives those of D.
fn multiply(mnemonic: &str, threads: &[[Vec<u8>; 3]]) -> Vec<Vec<u8>> {
    let size = if mnemonic.ends_with("f64") { 8 } else { 4 };
    let mut body = format!(".reg .b{} %x<64>; mad.wide.u32 %d0, %t, 256, %data;", 8 * size);
    let (mut lists, mut stores) = (Vec::new(), String::new());
    for (operand, bytes) in threads[0].iter().enumerate() {
        let numbers = (0..bytes.len() / size).map(|i| (16 * operand + i, 64 * operand + size * i));
        for (register, offset) in numbers.clone() {
            body += &format!("ld.global.b{} %x{register}, [%d0+{offset}];", 8 * size);
            stores += &format!("st.global.b{} [%d0+{offset}], %x{register};", 8 * size);
        }
        lists.push(Vec::from_iter(numbers.map(|(register, _)| format!("%x{register}"))).join(", "));
    }
    let [a, b, c] = &lists[..] else { unreachable!() };
    body += &format!("{mnemonic} {{{c}}}, {{{a}}}, {{{b}}}, {{{c}}}; {stores}");
    let mut data = vec![0; 64 * threads.len()];
    for (words, operands) in data.chunks_mut(64).zip(threads) {
        let parts = bytemuck::cast_slice_mut::<u32, u8>(words).chunks_mut(64);
        parts.zip(operands).for_each(|(part, bytes)| part[..bytes.len()].copy_from_slice(bytes));
    }
    let data = Trial::new(&body, 1, threads.len() as u32).result(data);
    data.chunks(64)
        .map(|words| bytemuck::cast_slice(words)[128..][..threads[0][2].len()].to_vec())
        .collect()
}

#[test]
fn every_shape_of_mma_has_the_isas_layout() {
    let mut rng = Rng::with_seed(1);
    for ([m, n, k], types, a_layout, b_layout) in FORMS {
        for ty in types.split(' ') {
            let (sum_types, range) = match ty {
                "f16" => ("f16 f32", -7..8),
                "f64" => ("f64", -999..999),
                "s8" => ("s32", -128..128),
                "u8" => ("s32", 0..256),
                _ => ("f32", -99..99),
            };
            for sum in sum_types.split(' ') {
                let (mut threads, mut expected) = (Vec::new(), Vec::new());
                for _warp in 0..2 {
                    let mut row =
                        |length| Vec::from_iter((0..length).map(|_| rng.i32(range.clone())));
                    let [a, b, c] = [(m, k), (k, n), (m, n)]
                        .map(|(rows, columns)| Vec::from_iter((0..rows).map(|_| row(columns))));
                    let at = |y: usize, x: usize| {
                        c[y][x] + (0..k).map(|i| a[y][i] * b[i][x]).sum::<i32>()
                    };
                    let d: Vec<Vec<i32>> =
                        (0..m).map(|y| (0..n).map(|x| at(y, x)).collect()).collect();
                    for lane in 0..32 {
                        threads.push([
                            fragment(&a, a_layout, ty, lane),
                            fragment(&b, b_layout, ty, lane),
                            fragment(&c, SUMS, sum, lane),
                        ]);
                        expected.push(fragment(&d, SUMS, sum, lane));
                    }
                }
                let mnemonic =
                    format!("mma.sync.aligned.m{m}n{n}k{k}.row.col.{sum}.{ty}.{ty}.{sum}");
                assert_eq!(multiply(&mnemonic, &threads), expected, "{mnemonic}");
            }
        }
    }
}

#[test]
fn edge_values_of_factors_and_sums() {
    let (tiny, inf) = (2_f32.powi(-24), f32::INFINITY);
    // Every register of A, B and C has one value. They are 2, 1 and 4 registers.
    for (form, [a, b, c], expected) in [
        ("m16n8k8.row.col.f32.f16.f16.f32", [0x0001_0001, 0xBC00_BC00, 0], (-8.0 * tiny).to_bits()),
        ("m16n8k8.row.col.f32.f16.f16.f32", [0x7C00_0000, 0x3C00_3C00, 0], inf.to_bits()),
        ("m16n8k4.row.col.f32.tf32.tf32.f32", [0x3F80_1FFF, 0x3F80_0000, 0], 4_f32.to_bits()),
        ("m16n8k16.row.col.s32.s8.u8.s32", [!0, !0, 0], -4080_i32 as u32),
        ("m16n8k16.row.col.s32.u8.u8.s32", [0x0101_0101, 0x0101_0101, !0 >> 1], 0x8000_000F),
        ("m16n8k16.row.col.satfinite.s32.u8.u8.s32", [0x0101_0101, 0x0101_0101, !0 >> 1], !0 >> 1),
    ] {
        let bytes = |value: u32, count| value.to_le_bytes().repeat(count);
        let threads = vec![[bytes(a, 2), bytes(b, 1), bytes(c, 4)]; 32];
        let found = multiply(&format!("mma.sync.aligned.{form}"), &threads);
        assert_eq!(found, vec![bytes(expected, 4); 32], "{form}");
    }
}

/// Thread `t` has 16 bytes at `%d0`, and the same number in shared memory at `%d1`.
const ROWS: &str = ".shared .align 16 .b8 rows[1024]; mad.wide.u32 %d0, %t, 16, %data;
    mov.u64 %d2, rows; mad.wide.u32 %d1, %t, 16, %d2;
    ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%d0]; st.shared.v4.b32 [%d1], {%r0, %r1, %r2, %r3}; bar.sync 0;";

#[test]
fn ldmatrix_and_stmatrix_have_the_isas_layout() {
    let halves: Vec<u16> = (0..512).collect();
    let words =
        || halves.chunks(2).map(|pair| u32::from(pair[1]) << 16 | u32::from(pair[0])).collect();
    for (count, list) in [(1, "{%r0}"), (2, "{%r0, %r1}"), (4, "{%r0, %r1, %r2, %r3}")] {
        for trans in ["", ".trans"] {
            // Lane `l` names the row of thread `l ^ 5`.
            let start = format!("{ROWS} xor.b32 %r4, %t, 5; mad.wide.u32 %d2, %r4, 16, %d2;");
            let form = format!("sync.aligned.m8n8.x{count}{trans}.shared.b16");
            let end = "st.global.v4.b32 [%d0], {%r0, %r1, %r2, %r3};";
            let load = format!("{start} ldmatrix.{form} {list}, [%d2]; {end}");
            let store = format!(
                "{start} stmatrix.{form} [%d2], {list}; bar.sync 0; ld.shared.v4.b32 {{%r0, %r1, %r2, %r3}}, [%d1]; {end}"
            );

            let (mut loaded, mut stored) = (halves.clone(), halves.clone());
            for (thread, i) in (0..64).flat_map(|thread| (0..2 * count).map(move |i| (thread, i))) {
                let (across, down) = (thread % 4 * 2 + i % 2, thread % 32 / 4);
                let (row, column) = if trans.is_empty() { (down, across) } else { (across, down) };
                let in_memory = 8 * ((thread / 32 * 32 + i / 2 * 8 + row) ^ 5) + column;
                (loaded[8 * thread + i], stored[in_memory]) =
                    (halves[in_memory], halves[8 * thread + i]);
            }
            for (body, expected) in [(load, loaded), (store, stored)] {
                let found = Trial::new(&body, 1, 64).result(words());
                assert_eq!(bytemuck::cast_slice::<u32, u16>(&found), expected, "{body}");
            }
        }
    }
}

#[test]
fn ldmatrix_takes_a_wavefront_for_each_matrix_unless_its_rows_share_banks() {
    for (stride, form, wavefronts) in [
        (16, "x4.shared.b16 {%r0, %r1, %r2, %r3}", 4),
        (64, "x4.shared.b16 {%r0, %r1, %r2, %r3}", 16),
        (80, "x2.shared.b16 {%r0, %r1}", 2),
    ] {
        let body = format!(
            ".shared .align 16 .b8 rows[4096]; mov.u64 %d0, rows; mad.wide.u32 %d0, %t, {stride}, %d0;
            ldmatrix.sync.aligned.m8n8.{form}, [%d0];"
        );
        let keys = ["shared_requests", "shared_wavefronts"];
        assert_eq!(profile::counts(Trial::new(&body, 1, 32), keys), [1, wavefronts]);
    }
}

#[test]
fn part_of_a_warp_may_not_use_tensor_cores() {
    for instruction in [
        "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%d1];",
        "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r0, %r1}, {%r2}, {%r3}, {%r0, %r1};",
        "wmma.load.a.sync.aligned.row.m16n16k16.s8 {%r0, %r1}, [%data];",
    ] {
        for (threads, active, expected) in [(64, 32, None), (64, 40, Some(8)), (48, 48, Some(16))] {
            let body = format!("{ROWS} setp.lt.u32 %p0, %t, {active}; @%p0 {instruction}");

            let expected = expected.map(|arrived| FindingKind::PartialWarp { arrived });
            assert_eq!(Trial::new(&body, 1, threads).finding(), expected, "{body}");
        }
        // Lanes that come late are waited for.
        let late = format!(
            "{ROWS} and.b32 %r5, %t, 15; LOOP: nanosleep.u32 1; sub.s32 %r5, %r5, 1;
            setp.gt.s32 %p0, %r5, 0; @%p0 bra LOOP; {instruction}"
        );
        assert_eq!(Trial::new(&late, 1, 64).finding(), None);
    }
}

#[test]
fn wmma_needs_one_aligned_address_and_stride() {
    for (operands, is_sound) in [
        ("[%data+32], 32", true),
        ("[%data+8], 32", false),
        ("[%data], 20", false),
        ("[%d0], 16", false),
    ] {
        let body =
            format!("{ROWS} wmma.load.a.sync.aligned.row.m16n16k16.s8 {{%r0, %r1}}, {operands};");
        let is_refused =
            Trial::new(&body, 1, 32).finds(|it| matches!(it, FindingKind::BadSync { .. }));
        assert_eq!(is_refused, !is_sound, "{operands}");
    }
}

#[test]
fn a_generic_address_for_ldmatrix_must_be_in_shared_memory() {
    for (address, is_outside) in [("%d1", false), ("%d0", true)] {
        let load = format!("ldmatrix.sync.aligned.m8n8.x1.b16 {{%r0}}, [{address}];");
        let body = format!("{ROWS} cvta.shared.u64 %d1, %d1; {load}");
        assert_eq!(Trial::new(&body, 1, 32).finds(is_illegal), is_outside, "{address}");
    }
}

fn is_illegal(kind: &FindingKind) -> bool {
    matches!(kind, FindingKind::IllegalAddress { .. })
}

#[test]
fn on_sm_75_the_lanes_that_name_no_row_need_a_valid_address_too() {
    for (rows, form) in [(8, "x1.shared.b16 {%r0}"), (16, "x2.shared.b16 {%r0, %r1}")] {
        // Nothing was written at 512, and 1024 is past the end.
        for (target, offset, expected) in [(75, 512, false), (75, 1024, true), (80, 1024, false)] {
            let body = format!(
                "{ROWS} setp.ge.u32 %p0, %t, {rows}; @%p0 add.u64 %d1, %d2, {offset};
                ldmatrix.sync.aligned.m8n8.{form}, [%d1]; st.global.b32 [%d0], %r0;"
            );
            let trial = Trial { target, ..Trial::new(&body, 1, 32) };
            assert_eq!(trial.finds(is_illegal), expected, "sm_{target}: {body}");
        }
    }
}
