//! What the library exports, and under which names and signatures.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fs;
use std::process::Command;

use driver_api::codes::*;
use driver_api::types::*;
use libloading::Library;

use crate::{Project, cuda_bin, library, stdout};

struct Exports(Library);

impl Exports {
    fn open() -> Self {
        // SAFETY: it is our own library.
        Self(unsafe { Library::new(library()) }.unwrap())
    }

    /// 0 if there is no such symbol.
    fn address(&self, symbol: &str) -> usize {
        // SAFETY: any symbol's address is a valid raw pointer.
        unsafe { self.0.get::<*const ()>(symbol.as_bytes()) }.map_or(0, |found| found.addr())
    }

    /// The code, the address and the status that `cuGetProcAddress` gives.
    fn look_up(&self, name: &str, version: c_int, flags: u64) -> (u32, usize, c_int) {
        type Entry = unsafe extern "C" fn(*const c_char, *mut usize, c_int, u64, *mut c_int) -> u32;
        let (name, mut address, mut status) = (CString::new(name).unwrap(), 0, 0);
        // SAFETY: that is its signature, and the pointers are valid.
        let code = unsafe {
            let entry = self.0.get::<Entry>(b"cuGetProcAddress_v2").unwrap();
            entry(name.as_ptr(), &mut address, version, flags, &mut status)
        };
        (code, address, status)
    }
}

#[test]
fn a_plain_name_means_the_symbol_of_the_callers_release() {
    let exports = Exports::open();
    for (name, version, flags, symbol) in [
        ("cuCtxCreate", 11_030, 0, "cuCtxCreate_v2"),
        ("cuCtxCreate", 12_000, 0, "cuCtxCreate_v3"),
        ("cuCtxCreate", 13_000, 2, "cuCtxCreate_v4"),
        ("cuMemcpyHtoD", 12_000, 1, "cuMemcpyHtoD_v2"),
        ("cuMemcpyHtoD", 12_000, 2, "cuMemcpyHtoD_v2_ptds"),
        ("cuGetProcAddress", 11_030, 0, "cuGetProcAddress"),
    ] {
        assert_eq!(exports.look_up(name, version, flags), (0, exports.address(symbol), 0));
        assert_ne!(exports.address(symbol), 0, "{symbol}");
    }
    assert_eq!(exports.look_up("cuNothing", 13_000, 0), (0, 0, 1));
    assert_eq!(exports.look_up("cuInit", 13_000, 3).0, CUDA_ERROR_INVALID_VALUE);
    assert_eq!(exports.look_up("cuInit", 14_000, 0).0, CUDA_ERROR_INVALID_VALUE);
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn every_function_of_nvidias_stub_is_there() {
    let targets = fs::read_dir(cuda_bin().join("../targets")).unwrap().flatten();
    let stub = targets.map(|it| it.path().join("lib/stubs/libcuda.so")).find(|it| it.exists());
    let listing = stdout(Command::new("nm").args(["-D", "--defined-only"]).arg(stub.unwrap()));
    let names = listing.lines().filter_map(|line| line.split(' ').next_back());
    let functions: Vec<_> =
        names.filter(|it| it.starts_with("cu") && !it.starts_with("cudbg")).collect();
    let exports = Exports::open();
    let missing: Vec<_> = functions.iter().filter(|name| exports.address(name) == 0).collect();
    assert!(functions.len() > 500 && missing.is_empty(), "{missing:?}");
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn a_lookup_finds_the_newest_version_that_the_header_declares() {
    let exports = Exports::open();
    for (project, per_thread) in Project::variants("all.c", "#include <cuda.h>\nCUDA_VERSION") {
        let text = project.nvcc(&["-E"]);
        let version = text.split_whitespace().next_back().unwrap().parse().unwrap();
        let declared = text
            .lines()
            .filter(|line| !line.contains("inline"))
            .filter_map(|line| line.split_once("CUresult ")?.1.split_once('('));
        let mut symbols: Vec<_> = declared.map(|(symbol, _)| symbol.trim()).collect();
        symbols.retain(|symbol| symbol.starts_with("cu") && !symbol.contains(' '));
        // `_ptds` and `_ptsz` sort before `_v2`, so each name's newest comes last.
        symbols.sort_unstable();
        let newest: BTreeMap<_, _> =
            symbols.into_iter().map(|symbol| (symbol.split('_').next().unwrap(), symbol)).collect();
        let flags = if per_thread { 2 } else { 1 };
        let wrong: Vec<_> = (newest.iter())
            .filter(|(name, symbol)| {
                exports.look_up(name, version, flags) != (0, exports.address(symbol), 0)
            })
            .collect();
        assert!(newest.len() > 300 && wrong.is_empty(), "in CUDA {version}: {wrong:?}");
    }
}

/// A parameter's size times 1000, plus the size of what it points at unless that is opaque.
trait Shape {
    const SHAPE: usize;
}

impl<T> Shape for *const T {
    const SHAPE: usize = 8000 + if size_of::<T>() > 1 { size_of::<T>() } else { 0 };
}

impl<T> Shape for *mut T {
    const SHAPE: usize = <*const T>::SHAPE;
}

macro_rules! values {
    ($($type:ty)*) => { $(impl Shape for $type { const SHAPE: usize = 1000 * size_of::<Self>(); })* };
}
values!(c_int c_uint u64 usize CUmemLocation);

/// The same in C++.
const SHAPES: &str = "
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <utility>
template <class T, int N = sizeof(T)> constexpr int target(int) { return N > 1 ? N : 0; }
template <class T> constexpr int target(...) { return 0; }
template <class T> constexpr int shape = 1000 * sizeof(T);
template <class T> constexpr int shape<T *> = 8000 + target<T>(0);
template <int... N> using Shapes = std::integer_sequence<int, N...>;
template <class... T> Shapes<shape<T>...> of(CUresult (*)(T...));
";

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn the_newer_entry_points_have_the_headers_signatures() {
    macro_rules! rows {
        ($($name:ident($($arg:ident: $type:ty),*) $($suffix:ident)?;)*) => {
            [$((stringify!($name), [$(<$type>::SHAPE.to_string()),*].join(","))),*]
        };
    }
    let assertions = driver_api::newer_entry_points!(rows).map(|(name, shapes)| {
        format!(
            "static_assert(std::is_same_v<decltype(of({name})), Shapes<{shapes}>>, \"{name}\");\n"
        )
    });
    Project::new("all.cpp", &format!("{SHAPES}{}", assertions.concat()))
        .nvcc(&["-c", "-std=c++17"]);
}
