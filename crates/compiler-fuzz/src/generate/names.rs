//! Items whose names collide in PTX: with each other, or with names that the tools make up.
//!
//! Each item has constants of its own, so taking one for another changes the result.

use super::Generator;
use crate::{Function, Type};

const WORD: Type = Type::Unsigned(32);

/// Kernels keep their bare names. These are also words of PTX, of LLVM or of the maths library.
#[rustfmt::skip]
const KERNELS: &[&str] = &[
    "param0", "retval0", "func_retval0", "prototype_0", "add", "ld", "call", "ret", "tid", "generic",
    "sm_75", "r1", "ptr", "entry", "main", "sinf", "fmodf", "r#loop", "_0",
];

/// The builder joins the ASCII words of a path with `$`, cuts it short, and numbers namesakes. So
/// `größe` and `grüße` become `gr::e`, and `gä2` becomes what a second `g` does.
#[rustfmt::skip]
const ITEMS: &[&str] = &[
    "g", "g", "g", "gä2", "gä3", "gr", "e", "größe", "grüße", "é", "ñ", "constant", "closure",
    "a_name_so_long_that_what_tells_it_from_the_next_one_lies_past_the_end_of_any_identifier_in_ptx_1",
    "a_name_so_long_that_what_tells_it_from_the_next_one_lies_past_the_end_of_any_identifier_in_ptx_2",
];

/// Each makes a word from `x`, with items called `@N` and `@M`. `@F` is the rest of a function.
/// `llc` calls the first parameter of a function `f_param_0`.
#[rustfmt::skip]
const USES: &[&str] = &[
    "#[inline(never)] fn @N@F @N(x)",
    "#[inline(never)] fn @N@F black_box(@N as fn(u32) -> u32)(x)",
    "static @N: [u32; 2] = [$c, $c]; black_box(&@N)[x as usize % 2]",
    "mod @N { #[inline(never)] pub fn @M@F } @N::@M(x)",
    "struct @N; impl @N { #[inline(never)] fn @M@F } @N::@M(x)",
    "#[inline(never)] fn @N<const K: u32>(x: u32) -> u32 { x * K } @N::<2>(x) ^ @N::<3>(x + 1)",
    "black_box::<fn(u32) -> u32>(|x| x ^ $c)(x)",
    "#[inline(never)] fn @N_param_0@F #[inline(never)] fn @N(x: u32) -> u32 { @N_param_0(x) + 1 } @N(x)",
    "static @N_param_0: [u32; 3] = [$c, $c, $c]; \
     #[inline(never)] fn @N(x: u32) -> u32 { black_box(&@N_param_0)[x as usize % 3] } @N(x)",
];

/// What `llc` calls the arguments, results and types of calls. Unmangled items get these names.
const MADE_UP: [&str; 5] = ["param0", "param1", "retval0", "func_retval0", "prototype_0"];

const UNMANGLED: &str = "#[cfg_attr(target_arch = \"nvptx64\", unsafe(no_mangle))]";
const SHARED: &str = "#[cfg_attr(target_arch = \"nvptx64\", cuda_std::address_space(shared))]";

impl Generator {
    /// Writes the statements, and gives `function` its kernel's name and its exports.
    pub(super) fn names(&mut self, function: &mut Function) {
        if self.rng.bool() {
            function.kernel = self.pick(KERNELS).to_owned();
        }
        let first = self.expression(WORD, 0);
        self.line(&format!("let mut x = {first};"));
        // Two statics that were given one name would hold one value.
        for cell in ["first", "second"] {
            let (space, name) = (self.pick(&["", SHARED]), self.pick(ITEMS));
            let item = format!("static mut {name}: MaybeUninit<u32> = MaybeUninit::uninit();");
            self.line(&format!("let {cell} = {{ {space} {item} &raw mut {name} }}.cast::<u32>();"));
            self.line(&format!("x += 1; {cell}.write_volatile(x);"));
        }
        for _ in 0..self.rng.u8(3..7) {
            let (template, names) = (self.pick(USES), [(); 2].map(|()| self.pick(ITEMS)));
            let template = (template.replace("@N", names[0]).replace("@M", names[1]))
                .replace("@F", "(x: u32) -> u32 { (x ^ $c) * 3 + $c }");
            let used = self.fill(&template, WORD, 0);
            self.line(&format!("x += {{ {used} }};"));
        }
        self.export(function);
        self.record(WORD, "x + 3 * first.read_volatile() + 5 * second.read_volatile()");
    }

    /// Uses an item with no mangling, both in the kernel and in a function that it calls.
    fn export(&mut self, function: &mut Function) {
        let kind = self.rng.u8(..4);
        let name = match kind {
            0 => function.name.clone(),
            1 => format!("{}_param_{}", function.name, self.rng.u8(..7)),
            _ => self.pick(&MADE_UP).to_owned(),
        };
        // Functions that share a name must agree on its item, so that depends on the name alone.
        // An exported static keeps its name in the PTX, so the builder refuses the made-up ones.
        let sum: u32 = name.bytes().map(u32::from).sum();
        let (item, used) = if kind == 0 && sum.is_multiple_of(2) {
            let item = format!("pub static {name}: [u32; 2] = [{sum}, !{sum}];");
            (item, format!("black_box(&exported::{name})[x as usize % 2]"))
        } else {
            let body = format!("{{ x * {sum} + y }}");
            let item = format!("#[inline(never)] pub fn {name}(x: u32, y: u32) -> u32 {body}");
            (item, format!("exported::{name}(x, x >> 3)"))
        };
        function.exports.push(format!("{UNMANGLED} {item}\n"));
        self.line(&format!("#[inline(never)] fn callee(x: u32) -> u32 {{ {used} + 1 }}"));
        self.line(&format!("x += {used}; x += black_box(callee as fn(u32) -> u32)(x);"));
    }
}
