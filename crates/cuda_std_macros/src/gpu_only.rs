//! `#[gpu_only]`: one signature, with a body for each side.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ItemFn;

pub(crate) fn expand(function: &ItemFn) -> TokenStream {
    let ItemFn { attrs, vis, sig, .. } = function;
    let message =
        format!("`{}` runs only on the GPU: launch the kernel, do not call it", sig.ident);
    quote! {
        #[cfg(target_arch = "nvptx64")]
        #function

        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(unused_variables)]
        #(#attrs)* #vis #sig {
            ::core::panic!(#message)
        }
    }
}
