//! Whatever the kernels' build reads, a change to it gives new PTX and makes the committed copy stale.

use crate::project::Project;

const VALUE: &str = r#"pub const VALUE: u32 = include!(concat!(env!("OUT_DIR"), "/value.rs"));"#;

/// A build script that writes the number in `expression` to `value.rs`.
fn script(expression: &str) -> String {
    let write = r#"fs::write(env::var("OUT_DIR").unwrap() + "/value.rs", value).unwrap()"#;
    format!("use std::{{env, fs}}; fn main() {{ let value: String = {{ {expression} }}; {write} }}")
}

fn stores(values: &[&str]) -> String {
    let (count, values) = (values.len(), values.join(", "));
    format!("#[kernel] pub unsafe fn store(out: *mut [u32; {count}]) {{ *out = [{values}] }}")
}

/// For each `(file, text, cause, number)`: after the file is written, the committed copy is refused
/// for that cause, the PTX has the number, and one more build does nothing.
fn assert_noticed(project: &Project, edits: &[(&str, &str, &str, u32)]) {
    // Its own profile keeps this from running the usual build script again.
    let arguments = format!("build --config=profile.dev.package.{}.opt-level=1", project.name);
    let without_compiler = || project.without_compiler(&arguments);
    let mut run = project.run();
    for (file, text, cause, number) in edits {
        run.commit();
        without_compiler().success();
        project.run().success();
        let again = project.run();
        assert!(!again.stderr.contains("Compiling"), "before {file}:\n{}", again.stderr);

        run = project.write(file, text).run();
        assert!(run.ptx().contains(&format!(" {number};")), "{file}:\n{}", run.ptx());
        without_compiler().fails_with(&[&format!("{cause} has changed")]);
    }
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn what_a_build_script_watches() {
    let project = Project::new("script-inputs");
    project.kernel_manifest("[build-dependencies]\nbase = { path = '../base' }");
    project.library("base", "", "pub const BASE: usize = 1000;");
    let sum = r#"
        println!("cargo::rerun-if-env-changed=SCALE");
        println!("cargo:rerun-if-changed=../later.txt");
        println!("cargo::rerun-if-changed=../tables");
        let scale = env::var("SCALE").map_or(0, |it| it.len());
        let later = fs::read("../later.txt").map_or(0, |it| it.len());
        let built = option_env!("CARGO_OWN").map_or(0, str::len);
        (base::BASE + scale + later + built + fs::read_dir("../tables").unwrap().count()).to_string()"#;
    project.write("kernels/build.rs", &script(sum)).write("tables/a", "");
    project.kernels(&format!("{VALUE} {}", stores(&["VALUE"])));
    let config = ".cargo/config.toml";
    let edits = [
        (config, "env.SCALE = 'xx'", "the variable SCALE", 1003),
        (config, "env = { SCALE = 'xx', CARGO_OWN = 'x' }", "the variable CARGO_OWN", 1004),
        ("tables/b", "", "tables", 1005),
        ("later.txt", "x", "later.txt", 1006),
        ("base/src/lib.rs", "pub const BASE: usize = 2000;", "base/src/lib.rs", 2006),
    ];
    assert_noticed(&project, &edits);
    assert!(project.cargo_with("run", &[("SCALE", "xxx")]).ptx().contains(" 2007;"));
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_script_that_watches_nothing_a_macro_and_a_patch() {
    let project = Project::new("package-inputs");
    let patched = project.library("vendor/patched", "", "").download("patched", "");
    project.kernel_manifest(&format!("macros = {{ path = '../macros' }}\n{patched}"));
    project.write("kernels/build.rs", &script(r#"fs::read_to_string("n.txt").unwrap()"#));
    project.write("kernels/n.txt", "1001").write("macros/n.txt", "1002");
    project.library("macros", "[lib]\nproc-macro = true", "").write(
        "macros/src/lib.rs",
        r#"use proc_macro::TokenStream as T;
        #[proc_macro] pub fn value(_: T) -> T { include_str!("../n.txt").parse().unwrap() }"#,
    );
    project.library("one/patched", "", "pub const VALUE: u32 = 1003;");
    project.library("two/patched", "", "pub const VALUE: u32 = 2003;");
    project.host_manifest("[patch.own.patched]\npath = 'one/patched'");
    let values = stores(&["VALUE", "macros::value!()", "patched::VALUE"]);
    project.kernels(&format!("{VALUE} {values}"));
    let repointed = project.read("Cargo.toml").replace("one/patched", "two/patched");
    let edits = [
        ("kernels/n.txt", "2001", "kernels", 2001),
        ("macros/n.txt", "2002", "macros/n.txt", 2002),
        ("Cargo.toml", &repointed, "one/patched/Cargo.toml", 2003),
    ];
    assert_noticed(&project, &edits);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn what_a_downloaded_crate_reads() {
    let project = Project::new("downloaded-inputs");
    let read = r#"println!("cargo::rerun-if-env-changed=FIRST"); env::var("FIRST").unwrap()"#;
    let source = format!(r#"{VALUE} pub const OTHER: u32 = include!(env!("SECOND"));"#);
    project.library("vendor/far", "", &source).write("vendor/far/build.rs", &script(read));
    project.kernel_manifest(&project.download("far", ""));
    project.kernels(&stores(&["far::VALUE", "far::OTHER"]));
    let sources = project.read(".cargo/config.toml");
    let config = |first: u32, second: &str| {
        format!(
            "{sources}\n[env]\nFIRST = '{first}'\nSECOND = {{ value = '{second}', relative = true }}"
        )
    };
    project.write(".cargo/config.toml", &config(1001, "a.txt"));
    project.write("a.txt", "1002").write("b.txt", "3002");
    let edits = [
        (".cargo/config.toml", &*config(2001, "a.txt"), "the variable FIRST", 2001),
        ("a.txt", "2002", "a.txt", 2002),
        (".cargo/config.toml", &*config(2001, "b.txt"), "the variable SECOND", 3002),
    ];
    assert_noticed(&project, &edits);
}
