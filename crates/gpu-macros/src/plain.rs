//! `#[derive(Plain)]`, which `plain-data` documents and tests.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Result, parse_quote};

/// `root` is the path by which the caller reaches `plain_data`.
pub(crate) fn expand(input: TokenStream, root: &TokenStream) -> TokenStream {
    let impls = syn::parse2(input).and_then(|input| impls(&input, root));
    impls.unwrap_or_else(Error::into_compile_error)
}

fn impls(input: &DeriveInput, root: &TokenStream) -> Result<TokenStream> {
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
    generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!(#root::Plain)));
    let (params, arguments, bounds) = generics.split_for_impl();
    let field_checks = types.iter().map(|ty| quote_spanned!(ty.span()=> field_is_plain::<#ty>();));
    // The impls are sound since the fields are `Pod`, in a fixed order, with nothing between them.
    Ok(quote! {
        #[allow(dead_code, clippy::undocumented_unsafe_blocks)]
        const _: () = {
            #padding_checks
            unsafe impl #params #root::Zeroable for #name #arguments #bounds {}
            unsafe impl #params #root::Pod for #name #arguments #bounds {}
            fn field_is_plain<T: #root::Plain>() {}
            fn check_fields #params () #bounds { #(#field_checks)* }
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
