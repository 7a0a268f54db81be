//! The arguments of `#[kernel(..)]`, as the marker calls that `cuda_builder` turns into directives.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Meta, Result, Token};

const BOUNDS: [&str; 3] = ["max_threads", "min_blocks", "max_registers"];

/// Each one's place is its bit in the marker's argument.
const FLOAT_OPTIONS: [&str; 4] = ["fma_contraction", "fast_div", "fast_sqrt", "ftz"];

const UNKNOWN: &str = "`#[kernel]` takes `max_threads = N`, `min_blocks = N`, `max_registers = N`, \
    `block_size = N` or `(X, Y)`, `fma_contraction`, `fast_div`, `fast_sqrt` and `ftz`";

/// The statements for the entry point. `has_block` is whether a parameter fixes the block's size.
pub(super) fn markers(
    arguments: TokenStream,
    is_checked: bool,
    has_block: bool,
) -> Result<TokenStream> {
    let (mut markers, mut seen, mut float_bits) = (TokenStream::new(), Vec::new(), 0_u32);
    for hint in Punctuated::<Meta, Token![,]>::parse_terminated.parse2(arguments)? {
        let refuse = |message: &str| Err(Error::new_spanned(&hint, message));
        let name = hint.path().get_ident().map(ToString::to_string).unwrap_or_default();
        let float_option = FLOAT_OPTIONS.iter().position(|option| *option == name);
        match (&hint, name.as_str(), float_option) {
            _ if seen.contains(&name) => return refuse("this is given twice"),
            (Meta::Path(_), _, Some(bit)) => float_bits |= 1 << bit,
            (_, "block_size", _) if is_checked => {
                return refuse(
                    "this kernel fixes its block with a parameter such as `block: Block<256>`",
                );
            }
            (_, "max_threads", _) if has_block => return refuse("the `Block` says this already"),
            (Meta::NameValue(hint), "block_size", _) => {
                let mut sides = match &hint.value {
                    Expr::Tuple(tuple) => tuple.elems.iter().map(|side| quote!(#side)).collect(),
                    single => vec![quote!(#single)],
                };
                if !(1..=3).contains(&sides.len()) {
                    return refuse("a block has one to three sides");
                }
                sides.resize(3, quote!(1));
                markers.extend(marker("block_size", &sides));
            }
            (Meta::NameValue(hint), _, _) if BOUNDS.contains(&name.as_str()) => {
                let value = &hint.value;
                markers.extend(marker(&name, &[quote!(#value)]));
            }
            _ => return refuse(UNKNOWN),
        }
        seen.push(name);
    }
    if float_bits != 0 {
        markers.extend(marker("float_options", &[quote!(#float_bits)]));
    }
    Ok(markers)
}

/// A call of `__cuda_builder_<name>` with constant arguments, of any integer type.
pub(super) fn marker(name: &str, values: &[TokenStream]) -> TokenStream {
    let (function, types) =
        (format_ident!("__cuda_builder_{name}"), values.iter().map(|_| quote!(u32)));
    quote! {{
        unsafe extern "C" { safe fn #function(#(_: #types),*); }
        #function(#(const { (#values) as u32 }),*);
    }}
}
