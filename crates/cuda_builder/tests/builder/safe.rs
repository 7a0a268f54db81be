//! Each way to break a safe or a generic kernel's promises is a build error.

use crate::project::{DEPENDS, KERNELS, Project, dependency};

const IMPORTS: &str = "use core::{cell::Cell, sync::atomic::*}; use gpu_kernel::*;";

fn project(name: &str) -> Project {
    let project = Project::new(name);
    project.kernel_manifest(&dependency("gpu-kernel"));
    project
}

fn assert_errors(project: &Project, cases: &[(&str, &str)]) {
    project.refuses_each(cases, &format!("{IMPORTS} type Alias = Out<'static, u8>;"));
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn threads_cannot_share_what_they_write_or_keep_it() {
    let project = project("safe-types");
    let cases = [
        ("fn a(_: &mut [f32]) {}", "take an `Out<T>`"),
        ("fn b(_: *mut f32) {}", "must be an `unsafe fn`"),
        ("fn c(_: &[Cell<u32>]) {}", "cannot be shared between threads"),
        ("fn d(_: Alias) {}", "write this type with no alias"),
        ("fn e(_: Tile<u8, 4>) {}", "needs a parameter such as `block: Block<256>`"),
        ("fn f(_: Block<32>, _: Block<64>) {}", "one `Block`"),
        ("fn g(_: Block<32>, _: Tile<&u8, 4>) {}", "holds plain data or an atomic"),
        ("fn h(_: Out<bool>) {}", "is not plain data"),
        ("fn i(y: Out<u8>) { y.mine(); y.mine(); }", "use of moved value"),
        ("fn j(y: Out<u8>) { y[0] = 1 }", "cannot index"),
        ("fn k(_: Out<'static, u8>) {}", "lasts for `'static`"),
        ("fn l(_: &'static [u8]) {}", "lasts for `'static`"),
        ("fn m(_: Block<32>, _: Tile<'static, AtomicU32, 4>) {}", "lasts for `'static`"),
        ("fn n(b: Block<32>) { b.warp_scan(1, |x, _| { b.sync(); x }); }", "cannot be shared"),
        ("fn o(_: impl Fn()) {}", "must have names"),
        ("fn p(_: View<'static, u8, 2>) {}", "lasts for `'static`"),
        ("fn q(_: View<Cell<u8>, 2>) {}", "cannot be shared between threads"),
        ("fn r(v: View<u8, 2>) { v[[0, 0]] = 1 }", "cannot assign"),
        ("fn s(v: View<u8, 2>) { v[[0, 0, 0]]; }", "mismatched types"),
        (
            "fn t(y: Out<u8, BlockRow>) { let mut s = y.mine(); let (a, _b) = (s.iter_mut(), s.iter()); drop(a) }",
            "cannot borrow",
        ),
        (
            "fn u(y: Out<u8, Patch<1, 1>>) { let mut k = None; y.mine().update([[0]], |_, e, _| k = Some(e)) }",
            "escapes",
        ),
        ("fn v(_: Out<u8, u8>) {}", "is not a way to share out"),
        ("fn w(#[shape(n)] _: u8) {}", "only a `View`, an `Out` or a slice has a shape"),
        ("fn x(#[shape(3)] _: &[u8]) {}", "give each axis a name"),
        ("fn y(#[shape(_)] a: View<u8, 2>) {}", "`a` is of a type with two axes"),
        (
            "fn slip(#[shape(col)] a: &[u8], #[shape(cols)] b: &[u8]) {}",
            "no other axis is called `col`",
        ),
        ("fn z(b: Block<32>, t: Tile<u8, 4>) { b.fill(t) }", "is not the new contents of tiles"),
    ];
    assert_errors(&project, &cases);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn an_alias_is_refused_once_and_a_users_own_type_is_a_value() {
    let project = project("safe-only");
    assert_errors(&project, &[("unsafe fn a(_: Alias) {}", "write this type with no alias")]);
    // The host's build of the kernels prints it now, and the GPU's must not again.
    let run = project.host_manifest(DEPENDS).run();
    assert_eq!(run.stderr.matches("error[").count(), 1, "{}", run.stderr);

    let own = "#[derive(Clone, Copy)] struct Tile<T>(T); #[derive(Clone, Copy)] struct View<T>(T);
        #[kernel] unsafe fn k(_: Tile<u8>, _: View<u8>) {}";
    project.kernels(own).run().success();
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn sizes_that_a_type_cannot_have_are_refused() {
    let cases = [
        ("fn b(_: Out<u8, Patch<0, 2>>) {}", "at least one row"),
        ("fn c(_: Out<u8, WarpPatch<8, 12>>) {}", "multiples of 8"),
        ("fn d(s: &[Scatter<[u16; 2]>]) { s[0].get(); }", "one store sets them all"),
        ("fn a(v: View<u8, 5>) {}", "a view has 1 to 4 axes"),
        ("fn e(v: View<u8, 2>) { v.broadcast([1]); }", "cannot take an axis away"),
        ("fn f(b: Block<48>, t: Tile<f16, 16, 16>) { b.load_a(&t, 0, 0); }", "whole warps"),
        (
            "fn g(b: Block<32>, t: Tile<f16, 16, 16, 1>) { b.load_a(&t, 0, 0); }",
            "multiples of 16 bytes",
        ),
    ];
    let project = project("safe-sizes");
    // One at a time, since rustc finds them in different phases, and stops after the first.
    for (kernel, message) in cases {
        let source = format!("{IMPORTS} use cuda_std::f16;\n#[kernel] {kernel}");
        project.kernels(&source).run().fails_with(&[message]);
    }
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn code_for_the_gpu_alone_is_checked_like_any_other() {
    let project = project("gpu-only");
    let plain = |name: &str, field: &str| {
        let item =
            format!("#[derive(Clone, Copy, gpu_kernel::Plain)] #[repr(C)] struct S({field});");
        format!("unsafe fn {name}() {{ {item} }}")
    };
    let refused = [plain("a", "Option<&'static u32>"), plain("b", "bool")];
    project.refuses_each(&refused.each_ref().map(|it| (&**it, "bound in `field_is_plain`")), "");
    project.kernels(&format!("#[kernel] {}", plain("c", "f16"))).run().success();

    let start = "#![forbid(unsafe_code)] #![deny(warnings, unused)] use cuda_std::{f16, gpu_only};";
    let build = |body: &str| {
        let source = format!("{start}\n#[gpu_only] pub fn f() -> u8 {{ {body} }}");
        project.write(KERNELS, &source).run()
    };
    let line = "--> kernels/src/lib.rs:2:";
    build("unsafe { *core::ptr::dangling() }").fails_with(&["usage of an `unsafe` block", line]);
    build("256").fails_with(&["literal out of range", line]);
    // What only the host uses is no error.
    build("1").fails_with(&["has no `#[kernel]` function"]);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn aligned_barriers_host_addresses_and_collisions_are_refused() {
    let project = project("safe-instances");
    let barriers = "#[kernel] fn a(f: u8) { [thread::sync_threads, || {}][f as usize]() }
        #[kernel] fn b() { thread::sync_threads_or(1); }";
    let messages = ["`kernels::a` reaches", "`kernels::b` reaches `thread::sync_threads`"];
    project.kernels(barriers).run().fails_with(&messages);

    let call = "#[kernel] fn call<F: Fn() -> u8 + Copy>(_: F) {}";
    let cases = [
        ("#[kernel] fn k(_: &[Option<&u8>]) {}", "holds a reference"),
        (
            "fn f(x: &u8) -> impl Fn() -> u8 + Copy { || *x } instances! { call(f(_)) }",
            "holds a reference",
        ),
        (
            "fn f(g: fn(&u8) -> u8) -> impl Fn() -> u8 + Copy { move || g(&1) } instances! { call(f(_)) }",
            "`kernels::f::{{closure}}`, and each holds",
        ),
        ("#[kernel] fn k<T>(_: &[T]) {} instances! { k::<Cell<u8>>(_) }", "or a `Cell`"),
        ("instances! { call(|| 1); call(|| 2) }", "two instances are both called"),
        (
            "fn f<T>(a: u8) -> (impl Fn() -> u8 + Copy, impl Fn() -> u8 + Copy) { (move || a, move || !a) }
            fn g() -> impl Fn() -> u8 + Copy { f::<[u8; 2]>(1).1 } instances! { call(g()) }",
            "takes one of the 2 closures that `f` returns",
        ),
        (
            "fn two() { call({ fn f() -> u8 { 1 } f }); call({ fn f() -> u8 { 2 } f }) }
            instances! { two() }",
            "two instances are both called `kernels::call<kernels::two::f>`\n    --> kernels/src/lib.rs:4",
        ),
        (
            "fn two() -> (impl Fn() -> u8 + Copy, impl Fn() -> u8 + Copy) {
                ({ fn f() -> u8 { 1 } f }, { fn f() -> u8 { 2 } f })
            } instances! { call(two().0) }",
            "2 items `f` that `two` returns, and they all have one name\n    --> kernels/src/lib.rs:5",
        ),
        (
            "#[kernel] fn k<T: Copy>(_: T) {}
            fn two() -> (impl Copy, impl Copy) {
                ({ #[derive(Clone, Copy)] struct S(u8); S(1) }, { #[derive(Clone, Copy)] struct S(i8); S(2) })
            } instances! { k(two().1) }",
            "takes one of the 2 items `S` that `two` returns",
        ),
        (
            "#[kernel] fn k<T>() {} trait Has { type It; }
            const _: () = { struct S; impl Has for u8 { type It = S; } };
            instances! { k::<<u8 as Has>::It>() }",
            "an item of a `const _`",
        ),
    ];
    for (source, message) in cases {
        project.kernels(&format!("{IMPORTS} {call}\n{source}")).run().fails_with(&[message]);
    }

    // Closures that the host can only get together, or not at all, cannot be mixed up.
    let together = "#[kernel] fn both<A: Fn() + Copy, B: Fn() + Copy>(_: (A, B), _: u8) {}
        fn f() -> (impl Fn() + Copy, impl Fn() + Copy) { (|| (), || ()) }
        fn g() -> impl Fn() -> u8 + Copy { let inner = || 1; move || inner() }
        fn h() -> impl Fn() -> u8 + Copy { fn alone() -> u8 { 1 } alone }
        instances! { both(f(), _); call(g()); call(h()) }";
    project.kernels(&format!("{IMPORTS} {call}\n{together}")).run().success();
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_dependency_brings_its_kernels_and_its_name_is_its_own() {
    let project = project("safe-dependency");
    let manifest =
        project.read("kernels/Cargo.toml").replace("[package]", "[package]\nversion = '2.1.0'");
    // Both crates compile one instance, and have a kernel of one name.
    let shared = "#![no_std] use gpu_kernel::*; use cuda_std::f16;
        #[kernel] pub fn halve(_: Out<f16>) {}
        #[kernel] pub fn each<T: Plain>(_: Out<T>) {} instances! { each::<u8>(_) }";
    project.write("shared/Cargo.toml", &manifest.replace("'kernels'", "'shared'"));
    project.write("shared/src/lib.rs", shared);
    project.append("kernels/Cargo.toml", "other = { path = '../shared', package = 'shared' }");
    project.kernels("#[kernel] pub fn halve(x: f32) { assert!(x / 2.0 < 1.0) }");
    let run = project.options(".fast_div(true)").run();
    for part in
        [" shared::halve\n", " kernels::halve\n", " shared::each<u8>\n", "// .crate shared 2\n"]
    {
        assert!(run.ptx().contains(part), "no {part:?} in:\n{}", run.ptx());
    }
    assert_eq!(run.ptx().matches("// .relaxed halve_").count(), 1);

    let both = "#[kernel] fn k() {} gpu_kernel::instances! { other::each::<u8>(_) }";
    assert_eq!(project.kernels(both).run().ptx().matches("// .instance each_").count(), 1);

    project.write("shared/Cargo.toml", &(manifest + "\n[lib]\nname = 'other'"));
    project.replace("kernels/Cargo.toml", "package = 'shared'", "package = 'kernels'");
    project.replace("Cargo.toml", "[workspace]", "[workspace]\nexclude = ['shared']");
    project.run().fails_with(&["two packages called `kernels`"]);
}
