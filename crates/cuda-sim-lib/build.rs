//! Gives the library the driver's own name, which is what a program linked against it asks for.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libcuda.so.1");
        // Like the driver, it keeps state and threads for the life of the process.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
