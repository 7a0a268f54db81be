//! `uses!`: calls that are compiled and never made.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Expr, Token, parse_quote};

pub(crate) fn expand(calls: Punctuated<Expr, Token![;]>) -> TokenStream {
    let calls = calls.into_iter().map(|mut call| {
        fill_blanks(&mut call);
        call
    });
    quote! {
        if ::gpu_kernel::entry::never() {
            #[allow(unused_unsafe, clippy::undocumented_unsafe_blocks)]
            unsafe { #(#calls;)* };
        }
    }
}

fn fill_blanks(expression: &mut Expr) {
    match expression {
        Expr::Infer(_) => *expression = parse_quote!(::gpu_kernel::entry::any()),
        Expr::Call(call) => call.args.iter_mut().for_each(fill_blanks),
        Expr::Group(group) => fill_blanks(&mut group.expr),
        _ => {}
    }
}
