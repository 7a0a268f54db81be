//! The derive of `plain-data`, which documents and tests it.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Result, parse_macro_input, parse_quote};

/// Makes a `#[repr(C)]` struct of plain fields, with no padding, fit for buffers, kernel parameters
/// and statics.
#[proc_macro_derive(Plain)]
pub fn plain(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand(&input, &quote!(::plain_data)).unwrap_or_else(Error::into_compile_error).into()
}

/// Makes a `#[repr(C)]` struct of plain fields, with no padding, fit for buffers, kernel parameters
/// and statics. A kernel crate takes the same derive from `plain-data`.
#[proc_macro_derive(PlainThroughGpu)]
pub fn plain_through_gpu(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand(&input, &quote!(::gpu::plain_data)).unwrap_or_else(Error::into_compile_error).into()
}

/// `root` is the path by which the caller reaches `plain_data`.
fn expand(input: &DeriveInput, root: &TokenStream) -> Result<TokenStream> {
    let name = &input.ident;
    let refuse = |message| Err(Error::new_spanned(name, message));
    let Data::Struct(data) = &input.data else { return refuse("only a struct can be `Plain`") };
    if !has_repr(input, "C") && !has_repr(input, "transparent") {
        return refuse(
            "a `Plain` struct needs `#[repr(C)]`, so that the host and the GPU agree on it",
        );
    }
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let padding_checks = if input.generics.params.is_empty() {
        padding_checks(input, &data.fields)
    } else {
        let spelling = |index: usize| types[index].to_token_stream().to_string();
        if has_repr(input, "align") || (1..types.len()).any(|it| spelling(it) != spelling(0)) {
            return refuse(
                "a generic `Plain` struct needs fields of one type and no `align`, or some of its \
                 instances could have padding",
            );
        }
        TokenStream::new()
    };

    let mut generics = input.generics.clone();
    generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!(#root::Pod)));
    let (params, arguments, bounds) = generics.split_for_impl();
    let field_checks = types.iter().map(|ty| quote_spanned!(ty.span()=> field_is_plain::<#ty>();));
    // The impls are sound since the fields are `Pod`, in a fixed order, with nothing between them.
    Ok(quote! {
        #[allow(dead_code, clippy::undocumented_unsafe_blocks)]
        const _: () = {
            #padding_checks
            unsafe impl #params #root::Zeroable for #name #arguments #bounds {}
            unsafe impl #params #root::Pod for #name #arguments #bounds {}
            fn field_is_plain<T: #root::Pod>() {}
            fn check_fields #params () #bounds { #(#field_checks)* }
            #root::on_host! { unsafe impl #params #root::DeviceCopy for #name #arguments #bounds {} }
        };
    })
}

fn has_repr(input: &DeriveInput, word: &str) -> bool {
    let reprs = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let lists = reprs.filter_map(|attribute| attribute.meta.require_list().ok());
    let mut tokens = lists.flat_map(|list| list.tokens.clone());
    tokens.any(|token| matches!(token, TokenTree::Ident(ident) if ident == word))
}

/// Asserts that each field starts where the last one ends, and that the struct ends with them.
fn padding_checks(input: &DeriveInput, fields: &Fields) -> TokenStream {
    const FIX: &str = "reorder the fields, or fill the gap with one";
    let (name, mut end, mut checks) = (&input.ident, quote!(0), TokenStream::new());
    // The one field of a transparent struct that has a size may lie anywhere among the others.
    let is_ordered = !has_repr(input, "transparent");
    for (field, member) in fields.iter().zip(fields.members()) {
        let message = format!("`{name}` has padding before `{}`: {FIX}", member.to_token_stream());
        if is_ordered {
            checks.extend(quote_spanned! {field.ty.span()=>
                ::core::assert!(::core::mem::offset_of!(#name, #member) == #end, #message);
            });
        }
        let ty = &field.ty;
        end = quote!(#end + ::core::mem::size_of::<#ty>());
    }
    let message = format!("`{name}` has padding at its end: {FIX}");
    quote!(#checks ::core::assert!(::core::mem::size_of::<#name>() == #end, #message);)
}
