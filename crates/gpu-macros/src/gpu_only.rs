//! `#[gpu_only]`: one signature, with a body for each side.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ItemFn;

pub(crate) fn expand(function: &ItemFn) -> TokenStream {
    let ItemFn { attrs, vis, sig, .. } = function;
    let message =
        format!("`{}` runs only on the GPU: launch the kernel, do not call it", sig.ident);
    let additions = additions_beside(function);
    quote! {
        #additions

        #[cfg(target_arch = "nvptx64")]
        #function

        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(unused_variables)]
        #(#attrs)* #vis #sig {
            ::core::panic!(#message)
        }
    }
}

/// Shuffles, votes, matches and reductions, which `cuda_std` 0.2.2 lacks, placed next to its `warp::lane_id`.
///
/// The host compiles the published crate unedited, and kernels must type-check there too. This
/// attribute is the one way into that crate's modules that both builds share.
fn additions_beside(function: &ItemFn) -> TokenStream {
    let in_cuda_std = std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "cuda_std");
    if in_cuda_std && function.sig.ident == "lane_id" {
        include_str!("warp.rs").parse().expect("warp.rs is Rust")
    } else {
        TokenStream::new()
    }
}
