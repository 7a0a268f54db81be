//! What cannot be made right on a GPU is a build error that names it.

use crate::project::{Project, assemble};

/// Builds each source alone, and looks for its message.
fn assert_refused(project: &str, cases: &[(&str, &[&str])]) {
    let project = Project::new(project);
    for (source, message) in cases {
        project.kernels(source).run().fails_with(message);
    }
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_signature_that_a_launch_could_not_match() {
    let project = Project::new("signatures");
    let cases = [
        ("unsafe fn a(_: Aligned32) {}", "can be aligned to 16 bytes at most"),
        ("unsafe fn b(_: Alias) {}", "must be written as `&[T]`"),
        ("unsafe fn c(_: &str) {}", "other wide pointers cannot be passed"),
        ("unsafe fn d(_: ()) {}", "cannot be zero-sized"),
        ("unsafe fn e(_: core::cell::Cell<u32>) {}", "Copy` is not satisfied"),
        ("unsafe fn f(_: &mut [f32]) {}", "take a `*mut T`"),
        ("unsafe fn h() -> u32 { 0 }", "returns nothing"),
        ("async unsafe fn j() {}", "cannot be `async`"),
        ("#[unsafe(no_mangle)] unsafe fn k() {}", "remove this attribute"),
        ("unsafe fn größe() {}", "must be ASCII"),
        ("unsafe fn malloc() {}", "`malloc` is reserved"),
    ];
    let types = "#[derive(Clone, Copy)] #[repr(C, align(32))] struct Aligned32([f32; 8]);
        type Alias<'a> = &'a [f32];";
    project.refuses_each(&cases, types);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_symbol_that_is_missing_or_defined_twice() {
    let cases: [(&str, &[&str]); _] = [
        (
            "unsafe extern \"C\" { fn nobody_defines_this(x: u32) -> u32; }
            #[kernel] unsafe fn k(out: *mut u32) { *out = nobody_defines_this(1) }",
            &["`nobody_defines_this`, which nothing defines", "--> kernels/src/lib.rs:3"],
        ),
        (
            "#[kernel] unsafe fn k(x: *mut f32) { *x = (*x).scaled_complementary_error_function() }",
            &["`__nv_erfcxf`", "libdevice", "--> kernels/src/lib.rs:2"],
        ),
        (
            "fn a() { #[cuda_std::kernel] unsafe fn twice() {} }
            fn b() { #[cuda_std::kernel] unsafe fn twice() {} }",
            &["`kernels::twice` is already defined", "--> kernels/src/lib.rs:3"],
        ),
        (
            "#[unsafe(no_mangle)] static mut k_param_0: u32 = 1;
            #[kernel] unsafe fn k(out: *mut u32) { *out = k_param_0 }",
            &["`k_param_0` is a name that LLVM gives to things of its own"],
        ),
        ("pub fn not_a_kernel() {}", &["has no `#[kernel]` function"]),
    ];
    assert_refused("symbols", &cases);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn memory_used_as_its_space_does_not_allow() {
    let cases: [(&str, &[&str]); _] = [
        (
            "#[address_space(shared)] static mut TILE: [u32; 4] = [0; 4];
            #[kernel] unsafe fn k(i: usize, out: *mut u32) { *out = TILE[i] }",
            &["`kernels::TILE` is in shared memory, which starts with no value"],
        ),
        (
            "use core::mem::MaybeUninit;
            #[address_space(shared)] static mut TILE: MaybeUninit<u32> = MaybeUninit::uninit();
            static mut POINTERS: [*mut MaybeUninit<u32>; 2] = [&raw mut TILE; 2];
            #[kernel] unsafe fn k(i: usize) { (*POINTERS[i]).write(1); }",
            &["holds the address of `kernels::TILE`"],
        ),
        (
            "#[address_space(constant)] static mut TABLE: [u32; 4] = [0; 4];
            #[kernel] unsafe fn k(i: usize) { TABLE[i] = 1 }",
            &["writes to the static `kernels::TABLE`", "--> kernels/src/lib.rs:3"],
        ),
        (
            "#[address_space(constant)] static mut TABLE: [u32; 40] = [1; 40];
            fn clear(values: &mut [u32]) { values.fill(0) }
            #[kernel] unsafe fn k(i: usize) { clear(&mut TABLE[i..]) }",
            &["writes to the static `kernels::TABLE`"],
        ),
        (
            "#[address_space(constant)] static mut TABLE: [u32; 40] = [1; 40];
            #[inline(never)] unsafe fn set(to: *mut u32, n: usize) { if n > 0 { set(to, n / 2); set(to.add(1), n - 1); *to = 1 } }
            #[kernel] unsafe fn k(n: usize) { set((&raw mut TABLE).cast(), n) }",
            &["writes to the static `kernels::TABLE`", "--> kernels/src/lib.rs:3"],
        ),
        (
            "#[address_space(constant)] static mut TABLE: [u32; 4] = [1; 4];
            #[inline(never)] fn table() -> *mut u32 { (&raw mut TABLE).cast() }
            #[inline(never)] unsafe fn set(to: *mut u32) { *to = 2 }
            #[kernel] unsafe fn k(n: usize) { set(table().add(n)) }",
            &["writes to the static `kernels::TABLE`", "--> kernels/src/lib.rs:4"],
        ),
        (
            "#[repr(align(32))] struct Wide(u32);
            #[kernel] unsafe fn k() { *shared::dynamic_shared_mem() = Wide(1) }",
            &["dynamic shared memory is aligned to 16 bytes"],
        ),
        ("#[address_space(texture)] static T: u32 = 0;", &["not `texture`"]),
    ];
    assert_refused("spaces", &cases);
}

#[test]
#[ignore = "needs the kernel compiler and ptxas: run `cargo xtask test`"]
fn one_word_past_each_of_a_gpus_limits() {
    let project = Project::new("limits");
    let build = |[parameters, shared, constant, local]: [u32; 4]| {
        project.kernels(&format!(
            "use core::{{hint::black_box, mem::MaybeUninit}};
            #[address_space(shared)] static mut A: MaybeUninit<[u32; 8192]> = MaybeUninit::uninit();
            #[address_space(shared)] static mut B: MaybeUninit<[u32; {shared}]> = MaybeUninit::uninit();
            #[address_space(shared)] static mut C: MaybeUninit<[u32; 8192]> = MaybeUninit::uninit();
            #[address_space(constant)] #[unsafe(no_mangle)] static mut D: [u32; {constant}] = [0; _];
            #[inline(never)] fn helper() {{ black_box(&raw mut B); }}
            #[kernel] unsafe fn tiles() {{ black_box(&raw mut A); helper() }}
            #[kernel] unsafe fn other_tiles() {{ black_box(&raw mut C); }}
            #[kernel] unsafe fn arguments(_: u8, _: [u32; {parameters}]) {{}}
            #[kernel] unsafe fn stack(i: usize, out: *mut u32) {{
                let mut local = MaybeUninit::<[u32; {local}]>::uninit();
                local.as_mut_ptr().cast::<u32>().add(i).write_volatile(1);
                *out = local.as_ptr().cast::<u32>().read_volatile();
            }}"
        ));
        project.run()
    };
    let most = [1023, 4096, 16384, 131_072];
    assemble(&project, build(most).ptx(), "sm_75");
    let messages = [
        "`arguments` has 4100 bytes of parameters",
        "`tiles` has 49156 bytes of static shared memory",
        "65540 bytes of constant memory",
        "`stack` has 524292 bytes of local variables",
    ];
    for (limit, message) in messages.into_iter().enumerate() {
        let mut sizes = most;
        sizes[limit] += 1;
        build(sizes).fails_with(&[message]);
    }
}
