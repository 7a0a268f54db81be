//! Random programs give each thread the same result in a whole block as when it runs alone.
//!
//! Alone, every value is uniform and no thread waits, so none of the shortcuts is in play.

use fastrand::Rng;
use ptx_vm::Checks;

use crate::Trial;

/// A function with a loop and a local variable, whose threads return at different times.
pub const HELPER: &str = "
    .global .u32 unread;
    .func (.reg .b32 %out) helper(.reg .b32 %in) {
        .local .b32 kept; .reg .pred %more; .reg .b32 %left;
        st.local.b32 [kept], %in; and.b32 %left, %in, 3; mov.b32 %out, 7;
    LOOP: setp.ne.u32 %more, %left, 0; @!%more ret;
        ld.local.b32 %in, [kept]; mad.lo.u32 %out, %out, 5, %in; sub.u32 %left, %left, 1;
        setp.eq.u32 %more, %left, 2; @%more red.global.add.u32 [unread], 1; bra LOOP;
    }";

struct Generator {
    rng: Rng,
    text: String,
    labels: u32,
}

impl Generator {
    fn pick(&mut self, words: &'static str) -> &'static str {
        self.rng.choice(words.split(' ').collect::<Vec<_>>()).unwrap()
    }

    /// A register that is written once, so that the write may move to the kernel's start.
    fn fixed(&mut self) -> String {
        self.labels += 1;
        let (name, op) = (format!("%once{}", self.labels), self.pick("add sub mul.lo div"));
        let (a, b) = (self.pick("%r4 %r5 %r6"), self.pick("%r4 3 -8 40"));
        self.text += &format!(".reg .b32 {name}; {op}.u32 {name}, {a}, {b};\n");
        name
    }

    fn register(&mut self, bits: u32) -> String {
        format!("%{}{}", if bits == 64 { 'd' } else { 'r' }, self.rng.u32(..4))
    }

    /// Constants lie near the places where values wrap, and near the threads' indexes.
    fn operand(&mut self, bits: u32) -> String {
        match self.rng.u32(..5) {
            0 | 1 => self.register(bits),
            2 => self.pick("0 1 2 4 8 15 16 31 32 255 256 -1 -4 -16 -256").into(),
            3 => self.rng.i32(-40..140).to_string(),
            _ => ((1_u64 << (bits - 1)).wrapping_add_signed(self.rng.i64(-60..4))).to_string(),
        }
    }

    fn statement(&mut self, depth: u32) {
        let (bits, sign) = (if self.rng.bool() { 32 } else { 64 }, self.pick("u s"));
        let (to, a, b, c) =
            (self.register(bits), self.register(bits), self.operand(bits), self.operand(bits));
        let (a, b) = if self.rng.u32(..4) == 0 { (b, a) } else { (a, b) };
        let (narrow, wide, p) = (self.register(32), self.register(64), self.rng.u32(..3));
        let test = format!("setp.{}.{sign}{bits} %p{p}, {a}, {b};", self.pick("eq ne lt le gt ge"));
        self.labels += 1;
        let label = format!("L{}", self.labels);
        let line = match self.rng.u32(..if depth < 3 { 17 } else { 14 }) {
            0 | 1 => {
                format!("{}.{sign}{bits} {to}, {a}, {b};", self.pick("add sub mul.lo min max"))
            }
            2 => format!("mad.lo.{sign}{bits} {to}, {a}, {b}, {c};"),
            3 | 4 => format!("{}.b{bits} {to}, {a}, {b};", self.pick("and and or xor")),
            5 => format!("shl.b{bits} {to}, {a}, {};", self.pick("1 2 4 26 31 32 58 64")),
            6 => format!("shr.{sign}{bits} {to}, {a}, {};", self.pick("1 2 4 5 31 32 63 70")),
            7 => format!(
                "mad.wide.{sign}32 {wide}, {narrow}, {}, {};",
                self.operand(32),
                self.operand(64)
            ),
            8 => format!("cvt.{sign}64.{sign}32 {wide}, {narrow};"),
            9 => format!("cvt.u32.u64 {narrow}, {wide}; not.b{bits} {to}, {a};"),
            10 => format!("{test} selp.b{bits} {to}, {a}, {c}, %p{};", self.rng.u32(..3)),
            // Under all checks, warps drift apart from here on.
            11 if self.rng.u32(..4) == 0 => {
                format!("{test} @%p{p} red.global.add.u32 [unread], 1;")
            }
            11 => format!("{test} @%p{p} mov.b{bits} {to}, {c};"),
            12 if self.rng.bool() => format!("add.u32 {narrow}, {narrow}, {};", self.fixed()),
            12 => format!("mov.b32 {narrow}, {};", self.pick("%r4 %r5 %r6 %t")),
            13 => format!("call ({}), helper, ({narrow});", self.register(32)),
            14 | 15 => {
                self.text += &format!("{test} @%p{p} bra {label}_ELSE;\n");
                self.statements(depth + 1);
                self.text += &format!("bra {label}_END; {label}_ELSE:\n");
                self.statements(depth + 1);
                format!("{label}_END:")
            }
            _ => {
                self.text += &format!("and.b32 %trips{depth}, {narrow}, 3; {label}:\n");
                self.statements(depth + 1);
                format!(
                    "sub.s32 %trips{depth}, %trips{depth}, 1; setp.gt.s32 %p3, %trips{depth}, 0; @%p3 bra {label};"
                )
            }
        };
        self.text += &(line + "\n");
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..if depth == 0 { 24 } else { 5 }) {
            self.statement(depth);
        }
    }
}

/// Each thread leaves its eight registers in 12 words.
fn program(statements: &str, index: &str, [width, height, _]: [u32; 3]) -> String {
    format!(
        ".reg .b32 %trips<3>;
        mov.u32 %r4, {index}.x; mov.u32 %r5, {index}.y; mov.u32 %r6, {index}.z;
        mad.lo.u32 %t, %r6, {height}, %r5; mad.lo.u32 %t, %t, {width}, %r4;
        mov.pred %p0, 0; mov.pred %p1, 1; mov.pred %p2, 0;
        mov.b32 %r0, %r4; mov.b32 %r1, %r5; mov.b32 %r2, %t; mov.b32 %r3, 3;
        cvt.u64.u32 %d0, %t; cvt.u64.u32 %d1, %r4; mov.b64 %d2, -5; mov.b64 %d3, 64;
        {statements}
        mad.wide.u32 %data, %t, 48, %data;
        st.global.v4.b32 [%data], {{%r0, %r1, %r2, %r3}};
        st.global.v2.b64 [%data+16], {{%d0, %d1}}; st.global.v2.b64 [%data+32], {{%d2, %d3}};"
    )
}

/// A random program for a block of this shape.
pub fn random_program(seed: u64, shape: [u32; 3]) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), text: String::new(), labels: 0 };
    generator.statements(0);
    program(&generator.text, "%tid", shape)
}

#[test]
fn a_block_computes_what_its_threads_compute_alone() {
    let shapes = [[128, 1, 1], [77, 1, 1], [16, 4, 1], [5, 7, 1], [1, 40, 1], [4, 3, 5], [2, 1, 1]];
    for seed in 0..1500 {
        let mut generator = Generator { rng: Rng::with_seed(seed), text: String::new(), labels: 0 };
        generator.statements(0);
        let shape = shapes[seed as usize % shapes.len()];
        let [together, alone] =
            [("%tid", [1; 3], shape), ("%ctaid", shape, [1; 3])].map(|(index, grid, block)| {
                let body = &program(&generator.text, index, shape);
                let checks = if seed % 2 == 0 { Checks::All } else { Checks::Bounds };
                Trial { declarations: HELPER, grid, block, checks, seed, ..Trial::new(body, 1, 1) }
                    .result(vec![0; 12 * 128])
            });
        assert!(together == alone, "seed {seed}, block {shape:?}:\n{}", generator.text);
    }
}

#[test]
fn accesses_of_any_size_and_stride_move_the_right_bytes() {
    let mut rng = Rng::with_seed(1);
    let words: Vec<u32> = (0..16384).map(|_| rng.u32(..)).collect();
    let bytes: &[u8] = bytemuck::cast_slice(&words);
    let types = [("u8", 1), ("u16", 2), ("v4.u8", 4), ("u32", 4), ("v2.u32", 8), ("v4.u32", 16)];
    for round in 0..400 {
        let ((ty, size), block) = (types[round % types.len()], [rng.u32(1..40), rng.u32(1..6), 1]);
        let (across, down, limit) = (rng.i32(-2..3), rng.i32(-50..50), rng.u32(..250));
        let value = ["%r4", "{%r4, %r5}", "{%r4, %r5, %r6, %r7}"]
            [usize::from(ty.starts_with("v2")) + 2 * usize::from(ty.starts_with("v4"))];
        // Dividing by 1 hides that an address is linear.
        let hide = if rng.bool() { "div.s32 %r1, %r1, 1;" } else { "" };
        let body = format!(
            "mov.u32 %r0, %tid.y; mul.lo.s32 %r1, %r0, {down}; mad.lo.s32 %r1, %t, {across}, %r1; {hide}
            mad.lo.u32 %t, %r0, {}, %t; setp.ge.u32 %p0, %t, {limit}; @%p0 exit;
            mad.wide.s32 %d0, %r1, {size}, %data; ld.global.{ty} {value}, [%d0+8192];
            mad.wide.u32 %d0, %t, {size}, %data; st.global.{ty} [%d0+32768], {value};",
            block[0]
        );
        let mut expected = bytes.to_vec();
        for lane in 0..limit.min(block[0] * block[1]) {
            let index = (lane % block[0]) as i32 * across + (lane / block[0]) as i32 * down;
            let from = (8192 + index * size as i32) as usize;
            expected.copy_within(from..from + size, 32768 + lane as usize * size);
        }
        for checks in [Checks::Bounds, Checks::All] {
            let found = Trial { block, checks, ..Trial::new(&body, 1, 1) }.result(words.clone());
            let found: &[u8] = bytemuck::cast_slice(&found);
            assert!(found == expected, "block {block:?}:\n{body}");
        }
    }
}

#[test]
fn of_many_failing_blocks_the_first_is_named_on_any_number_of_cores() {
    let body = "setp.ge.u32 %p0, %block, 30000; @%p0 trap;";
    let outcome = Trial { checks: Checks::Bounds, ..Trial::new(body, 100_000, 32) }.run(&mut [0]);
    assert_eq!(outcome.finding.unwrap().party.block, [30000, 0, 0]);
}

#[test]
fn blocks_on_all_cores_may_store_to_the_same_words() {
    let body =
        "mad.wide.u32 %d0, %t, 4, %data; st.global.u32 [%d0], %t; st.global.u8 [%data+256], 1;";
    let data = Trial { checks: Checks::Bounds, ..Trial::new(body, 5000, 64) }.result(vec![0; 65]);
    assert_eq!(data, (0..64).chain([1]).collect::<Vec<_>>());
}
