//! `kernels-gpu` and `build.rs` use only what upstream rust-cuda has too. See docs/upstream.md.

use std::fs;
use std::path::Path;

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ExprField, ItemStatic, ItemUse, StaticMutability, UseTree};

use crate::project::repository;

/// The parts of `cuda_std` 0.2.2 that upstream has changed or removed.
const CHANGED: [&str; 4] = ["atomic", "cfg", "shared_array", "vek"];

/// The functions of `thread` whose vector types differ.
const VECTORS: [&str; 6] =
    ["thread_idx", "block_idx", "block_dim", "grid_dim", "index_2d", "index_3d"];

/// Each way in which `source` leaves the common ground.
fn departures(source: &str) -> Vec<String> {
    let mut found = Departures(Vec::new());
    found.visit_file(&syn::parse_file(source).unwrap());
    found.0
}

struct Departures(Vec<String>);

impl Departures {
    fn refuse(&mut self, what: &dyn ToTokens) {
        self.0.push(what.to_token_stream().to_string());
    }
}

/// The words of some Rust, with no punctuation.
fn words(tokens: &dyn ToTokens) -> Vec<String> {
    let text = tokens.to_token_stream().to_string();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn is_changed(path: &dyn ToTokens) -> bool {
    let words = words(path);
    words[0] == "cuda_std" && words.iter().any(|word| CHANGED.contains(&word.as_str()))
}

impl Visit<'_> for Departures {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        let words = words(&attribute.meta);
        let has = |word: &str| words.iter().any(|other| other == word);
        let has_hints = words[0] == "kernel" && words.len() > 1;
        if has_hints || has("register_attr") || (has("cfg_attr") && has("no_std")) {
            self.refuse(attribute);
        }
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        // A glob would hide where a name comes from.
        let is_glob = matches!(&item.tree, UseTree::Path(path)
            if path.ident == "cuda_std" && matches!(*path.tree, UseTree::Glob(_)));
        if is_glob || is_changed(&item.tree) {
            self.refuse(item);
        }
    }

    fn visit_item_static(&mut self, item: &ItemStatic) {
        let is_shared = item.attrs.iter().any(|at| words(at).ends_with(&["shared".into()]));
        let is_uninit = words(&item.ty).contains(&"MaybeUninit".into());
        if is_shared && !(is_uninit && matches!(item.mutability, StaticMutability::Mut(_))) {
            self.refuse(&item.ident);
        }
        visit::visit_item_static(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if is_changed(path) {
            self.refuse(path);
        }
        visit::visit_path(self, path);
    }

    fn visit_expr_field(&mut self, field: &ExprField) {
        // Both vector types have `.x`, `.y` and `.z`.
        if !(gives_vector(&field.base) && ["x", "y", "z"].contains(&&*words(&field.member)[0])) {
            visit::visit_expr_field(self, field);
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        if gives_vector(expression) {
            self.refuse(expression);
        }
        visit::visit_expr(self, expression);
    }
}

fn gives_vector(expression: &Expr) -> bool {
    let Expr::Call(call) = expression else { return false };
    words(&call.func).last().is_some_and(|name| VECTORS.contains(&name.as_str()))
}

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

fn departures_under(path: &Path) -> Vec<String> {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        return entries.flat_map(|entry| departures_under(&entry.unwrap().path())).collect();
    }
    let found = departures(&fs::read_to_string(path).unwrap());
    found.iter().map(|what| format!("{}: {what}", path.display())).collect()
}

#[test]
fn the_check_finds_each_kind_of_departure() {
    for source in [
        "#![cfg_attr(target_os = \"cuda\", no_std)]",
        "#![cfg_attr(target_os = \"cuda\", register_attr(nvvm_internal))]",
        "use cuda_std::*;",
        "use cuda_std::{kernel, atomic::AtomicF32};",
        "fn f() { cuda_std::cfg::ComputeCapability::from_cuda_arch_env(); }",
        "fn f() { cuda_std::shared_array![f32; 4]; }",
        "fn f() { thread::block_dim().product(); }",
        "fn f() { #[address_space(shared)] static T: MaybeUninit<u32> = MaybeUninit::uninit(); }",
        "#[kernel(block_size = 1)] unsafe fn f() {}",
    ] {
        assert_eq!(departures(source).len(), 1, "{source}");
    }
    assert!(departures("use core::sync::atomic; fn f() { thread::index_2d().x; }").is_empty());
}

#[test]
fn the_kernels_keep_to_the_common_ground() {
    assert_eq!(departures_under(&repository().join("kernels-gpu/src")), [""; 0]);
    assert!(read("kernels-gpu/src/lib.rs").contains("\n#![no_std]\n"));
    assert!(!read("build.rs").contains(".panic_messages("));
}

#[test]
fn the_kernel_crate_allows_what_upstreams_macro_expands_to() {
    let [workspace, kernels] = ["Cargo.toml", "kernels-gpu/Cargo.toml"]
        .map(|path| read(path).parse::<toml::Table>().unwrap());
    let inherits = kernels["lints"].get("workspace").is_some();
    let lints =
        &if inherits { &workspace["workspace"]["lints"] } else { &kernels["lints"] }["rust"];
    assert_eq!(lints["improper_ctypes_definitions"].as_str(), Some("allow"));
    assert!(lints["unexpected_cfgs"]["check-cfg"].to_string().contains("nvptx"));
}

#[test]
fn a_slice_is_two_parameters_as_it_is_upstream() {
    let ptx = read("kernels-gpu/kernels.ptx");
    let (_, rest) = ptx.split_once(".entry vector_add(\n").unwrap();
    let parameters = rest.lines().take_while(|&line| line != ")");
    let types: Vec<_> = parameters.map(|line| line.split(' ').nth(1).unwrap()).collect();
    assert_eq!(types, [".u64"; 5]);
}
