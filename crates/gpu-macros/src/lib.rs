//! The procedural macros: `#[kernel]` and `cuda_std`'s other attributes, `uses!` and the `Plain` derive.
//!
//! Internal: users never name this crate, and its API changes freely. They reach the macros through
//! `gpu-kernel`, `gpu`, `plain-data` and `cuda_std`.
//!
//! # Invariants
//!
//! - A kernel stays an ordinary function on the host, with no exported symbol.
//! - The macros speak to `cuda_builder` only through section names and marker calls, and their tests
//!   are the builder's.
//! - Loading this library checks that the host and the GPU have the same features (`features.rs`).

#![cfg_attr(cuda_builder, feature(allow_internal_unstable), allow(internal_features))]

mod features;
mod gpu_only;
mod kernel;
mod plain;
mod uses;

use proc_macro::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Error, Ident, ItemFn, ItemStatic, parse_macro_input};

/// Makes a function a GPU entry point of the same name. A safe or a generic one needs the
/// `gpu-kernel` crate among its crate's dependencies.
///
/// The function itself stays an ordinary one on every target, so host code can name it to check a
/// launch's arguments. Parameters are `Copy`, and a `&[T]` is passed as a pointer and a length.
///
/// It takes launch bounds and float options: `#[kernel(max_threads = 256, fma_contraction)]`.
#[proc_macro_attribute]
#[cfg_attr(cuda_builder, allow_internal_unstable(abi_ptx, rustc_attrs))]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let function = parse_macro_input!(item as ItemFn);
    // The function is kept beside an error, so that its callers add no errors of their own.
    kernel::expand(arguments.into(), &function)
        .unwrap_or_else(|error| {
            let error = error.into_compile_error();
            let function = kernel::without_shapes(&function);
            quote!(#error #function)
        })
        .into()
}

/// Has the generic kernels that these calls reach compiled for the GPU, wherever the function
/// around it is. The calls are never made, and `_` stands for any argument.
#[proc_macro]
pub fn uses(calls: TokenStream) -> TokenStream {
    uses::expand(parse_macro_input!(calls with Punctuated::parse_terminated)).into()
}

/// Keeps a function's body for the GPU. On the host, calling the function panics.
#[proc_macro_attribute]
pub fn gpu_only(_arguments: TokenStream, item: TokenStream) -> TokenStream {
    gpu_only::expand(&parse_macro_input!(item as ItemFn)).into()
}

/// Keeps a `#[no_mangle]` function in the PTX even if no kernel calls it.
#[proc_macro_attribute]
pub fn externally_visible(_arguments: TokenStream, item: TokenStream) -> TokenStream {
    let function = parse_macro_input!(item as ItemFn);
    quote!(#[cfg_attr(target_os = "cuda", unsafe(link_section = ".visible"))] #function).into()
}

/// Puts a static in `shared`, `constant` or `global` memory. Does nothing on the host.
///
/// Shared memory starts with no value, so a shared static must be a `MaybeUninit::uninit()`.
#[proc_macro_attribute]
pub fn address_space(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let space = parse_macro_input!(arguments as Ident);
    let item = parse_macro_input!(item as ItemStatic);
    if !["shared", "constant", "global"].iter().any(|known| space == known) {
        let message = format!("a static can be `shared`, `constant` or `global`, not `{space}`");
        let error = Error::new(space.span(), message).into_compile_error();
        return quote!(#error #item).into();
    }
    let section = format!(".{space}");
    quote!(#[cfg_attr(target_os = "cuda", unsafe(link_section = #section))] #item).into()
}

// A derive cannot tell which crate it was imported from, so each has one that names its own path.

/// Implements `Plain` for a `#[repr(C)]` struct of plain fields with no padding.
#[proc_macro_derive(Plain)]
pub fn plain(input: TokenStream) -> TokenStream {
    plain::expand(input.into(), &quote!(::plain_data)).into()
}

/// Implements `Plain` for a `#[repr(C)]` struct of plain fields with no padding.
#[proc_macro_derive(PlainInGpu)]
pub fn plain_in_gpu(input: TokenStream) -> TokenStream {
    plain::expand(input.into(), &quote!(::gpu::plain_data)).into()
}

/// Implements `Plain` for a `#[repr(C)]` struct of plain fields with no padding.
#[proc_macro_derive(PlainInGpuKernel)]
pub fn plain_in_gpu_kernel(input: TokenStream) -> TokenStream {
    plain::expand(input.into(), &quote!(::gpu_kernel::plain_data)).into()
}
