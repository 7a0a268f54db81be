//! Stages a copy of the published `cuda_std` 0.2.2, with the edits that make it compile and be right.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::{Result, refuse};
use crate::files;
use crate::project::{Project, is_registry, list, text};

const ATOMICS: &str = "atomic/intrinsics.rs";

/// Each is a file, how often some text occurs in it, that text, and what it becomes.
#[rustfmt::skip]
const EDITS: &[(&str, usize, &str, &str)] = &[
    // These features are gone from Rust, and `asm!` has left the prelude.
    ("lib.rs", 1, "        register_attr,\n", ""),
    ("lib.rs", 1, "        asm,\n", "        rustc_attrs,\n"),
    ("lib.rs", 1, "    register_attr(nvvm_internal)\n", ""),
    ("lib.rs", 1, "extern crate alloc;\n", concat!("extern crate alloc;\n", include_str!("../../support/cuda_std_root.rs"))),
    // The builder puts this symbol in shared memory by its name, aligned to 16 whatever the type.
    ("shared.rs", 1, "#[nvvm_internal(addrspace(3))]", ""),
    ("shared.rs", 1, "unsafe { DYN_SHARED.get()", "const { assert!(core::mem::align_of::<T>() <= 16, \"dynamic shared memory is aligned to 16 bytes\") }; unsafe { DYN_SHARED.get()"),
    // The panic handler drops its message.
    ("lib.rs", 1, "fn __nvvm_trap() -> !;", "fn __cuda_builder_panic(info: &core::panic::PanicInfo) -> !;"),
    ("lib.rs", 1, "__nvvm_trap()", "__cuda_builder_panic(_info)"),

    // Instructions that lack a semicolon or a type, or take a register where PTX wants a constant.
    ("warp.rs", 1, "%laneid\",\n            out(reg32) out", "%laneid;\", out(reg32) out, options(pure, nomem)"),
    ("thread.rs", 1, "\"nanosleep {}\"", "\"nanosleep.u32 {};\""),
    ("mem.rs", 2, "_smem_size\"", "_smem_size;\""),
    ("misc.rs", 1, "\"brkpt\"", "\"brkpt;\""),
    ("misc.rs", 1, "%clock64\"", "%clock64;\""),
    ("misc.rs", 1, "asm!(\n            \"pmevent {}\",\n            in(reg32) counter", "pmevent!(counter; 0 1 2 3 4 5 6 7"),
    ("ptr.rs", 8, ".u64 {}, {}\"", ".u64 {}, {};\""),
    // A predicate is declared in one `asm!` and used in others.
    ("ptr.rs", 1, "asm!(\".reg .pred p;\");", ""),
    ("ptr.rs", 1, "asm!(\"selp.u32 {}, 1, 0, p;\", out(reg32) ret);", ""),
    ("ptr.rs", 4, "asm!(\"isspacep", "asm!(\"{{ .reg .pred p; isspacep"),
    ("ptr.rs", 4, " p, {}\", in(reg64) ptr", " p, {}; selp.u32 {}, 1, 0, p; }}\", in(reg64) ptr, out(reg32) ret"),

    // `x.sqrt()` and similar methods need no import, as on the host.
    ("float.rs", 1, "mod private {", concat!(include_str!("../../support/cuda_std_float.rs"), "mod private {")),

    // `log2` calls `log10`.
    ("float.rs", 1, "log2(self) -> f32 {\n        f32_intrinsic!(self, log10", "log2(self) -> f32 {\n        f32_intrinsic!(self, log2"),
    ("float.rs", 1, "log2(self) -> f64 {\n        f64_intrinsic!(self, log10", "log2(self) -> f64 {\n        f64_intrinsic!(self, log2"),

    // The text is taken as `vprintf`'s format, and assertions pass strings with no NUL.
    ("io.rs", 1, "vprintf(cstring.as_ptr(), ::core::ptr::null_mut())", "vprintf(\"%s\\0\".as_ptr(), [cstring.as_ptr()].as_ptr().cast())"),
    ("io.rs", 2, "right: {:?}\"", "right: {:?}\\0\""),
    ("io.rs", 2, "file!().as_ptr(), line!(), \"\"", "concat!(file!(), \"\\0\").as_ptr(), line!(), \"kernel\\0\""),

    // The allocator ignores alignment.
    ("mem.rs", 1, "malloc(layout.size()) as *mut u8", "crate::allocate(layout)"),
    ("mem.rs", 1, "free(ptr as *mut _)", "crate::deallocate(ptr, _layout)"),

    // The architecture is found by comparing strings on the device, and is unknown above 8.0.
    ("atomic/mid.rs", 1, "ComputeCapability::from_cuda_arch_env() >= ComputeCapability::Compute70", "true"),
    ("cfg.rs", 1, "panic!(\"CUDA_ARCH had an invalid value\")", "ComputeCapability::Compute80"),

    // Atomics and fences have the wrong scope, or a scope, ordering or type that PTX lacks.
    ("atomic.rs", 1, "SystemAtomicF32, 4, device", "SystemAtomicF32, 4, system"),
    ("atomic.rs", 1, "SystemAtomicF64, 8, device", "SystemAtomicF64, 8, system"),
    (ATOMICS, 1, "fence.sc.gl", "fence.sc.gpu"),
    (ATOMICS, 1, "fence.acq_rel.gl", "fence.acq_rel.gpu"),
    (ATOMICS, 1, "block() {\n    asm!(\"fence.acq_rel.sys", "block() {\n    asm!(\"fence.acq_rel.cta"),
    (ATOMICS, 2, "load_scope!($ordering, $scope)", "load_scope!($ordering, $scope_asm)"),
    (ATOMICS, 1, "macro_rules! ordering {", "macro_rules! ordering { (acqrel) => { \"acq_rel.\" };"),
    (ATOMICS, 4, "$type:ty, $scope:ident", "$type:ident, $scope:ident"),
    // `inc` and `dec` lack their operand. They become adding 1 and -1, which wraps at any width.
    (ATOMICS, 1, "\" {}, [{}];\"\n", "\" {}, [{}], \", step!($op), \";\"\n"),
    (ATOMICS, 3, "stringify!($op),\n                            \".\",\n                            ptx_type!($type)", "atom_operation!($op, $type, $width)"),
    (ATOMICS, 1, "\"add\",\n                            \".\",\n                            ptx_type!($type)", "atom_operation!(add, $type, $width)"),
];

const FIX: &str = "in the kernel crate's Cargo.toml, write `cuda_std = \"=0.2.2\"`";

/// Fails unless the kernel crate's `cuda_std` is the one that the edits are for.
pub(super) fn require_published(project: &Project) -> Result<()> {
    let package = project.package(&project.dir)?;
    let mut dependencies = list(&package["dependencies"]).iter();
    let Some(wanted) = dependencies.find(|dependency| dependency["name"] == "cuda_std") else {
        return Ok(());
    };
    let lock = project.lock.parse::<toml::Table>().unwrap_or_default();
    let entries = lock.get("package").and_then(toml::Value::as_array).into_iter().flatten();
    let fields = |it: &toml::Value| {
        ["name", "version", "source"]
            .map(|key| it.get(key).and_then(|it| it.as_str()).unwrap_or("").to_owned())
    };
    let locked: Vec<_> = entries.map(fields).filter(|[name, ..]| name == "cuda_std").collect();
    let is_published =
        |[_, version, source]: &[String; 3]| version == "0.2.2" && is_registry(source);

    let problem = if !is_registry(text(&wanted["source"])) {
        let from = wanted["source"].as_str().unwrap_or(text(&wanted["path"]));
        format!("comes from {from}\n  help: {FIX}")
    } else {
        match locked.first().filter(|_| !locked.iter().any(is_published)) {
            Some([_, version, source]) if is_registry(source) => {
                format!("is {version}\n  help: {FIX}")
            }
            Some(_) => "is patched\n  help: remove `cuda_std` from the workspace's [patch]".into(),
            None => return Ok(()),
        }
    };
    refuse!("this builder needs the published cuda_std 0.2.2, and the kernel crate's {problem}")
}

/// Copies the crate in `published` to `staged`. An edit that no longer matches is an error.
pub(super) fn stage(published: &Path, staged: &Path) -> Result<()> {
    let source = published.join("src");
    let mut texts = BTreeMap::new();
    for path in files::walk(&source)? {
        texts.insert(files::relative(&path, &source), files::read(&path)?.replace("\r\n", "\n"));
    }
    for (file, times, old, new) in EDITS {
        let text = texts.entry((*file).to_owned()).or_default();
        let found = text.matches(old).count();
        if found != *times {
            refuse!(
                "{} is not the published cuda_std 0.2.2: src/{file} has {old:?} {found} times, not {times}",
                published.display()
            );
        }
        *text = text.replace(old, new);
    }
    for (file, text) in texts {
        files::write_if_changed(&staged.join("src").join(file), &text)?;
    }
    let manifest = files::read(&published.join("Cargo.toml"))?;
    files::write_if_changed(&staged.join("Cargo.toml"), &manifest)
}
