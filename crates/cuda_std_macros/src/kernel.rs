//! `#[kernel]`: the function as written, checks on its parameters, and an entry point that calls it.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, FnArg, Ident, ItemFn, Meta, Result, ReturnType, Safety, Signature, Type,
};

/// Names that the driver, PTX itself or compiled Rust already give a meaning to.
const RESERVED: &[&str] = &[
    "malloc",
    "free",
    "vprintf",
    "memcpy",
    "memmove",
    "memset",
    "memcmp",
    "bcmp",
    "strlen",
    "WARP_SZ",
    "function_name",
    "inlined_at",
];

pub(crate) fn expand(arguments: TokenStream, function: &ItemFn) -> Result<TokenStream> {
    if !arguments.is_empty() {
        return Err(Error::new_spanned(arguments, "`#[kernel]` takes no arguments"));
    }
    let signature = &function.sig;
    check_signature(signature)?;
    if let Some(attribute) = function.attrs.iter().find(|attribute| sets_symbol(attribute)) {
        let message = "`#[kernel]` exports the function under its own name: remove this attribute";
        return Err(Error::new_spanned(attribute, message));
    }
    let lifetimes: Vec<&Ident> =
        signature.generics.lifetimes().map(|p| &p.lifetime.ident).collect();

    let (mut checks, mut parameters, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for (index, input) in signature.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else {
            return Err(Error::new_spanned(input, "a kernel cannot be a method"));
        };
        if matches!(bare(&input.ty), Type::Reference(reference) if reference.mutability.is_some()) {
            let message =
                "all threads get the same parameters, so none can be `&mut`: take a `*mut T`";
            return Err(Error::new_spanned(&input.ty, message));
        }
        let value = format_ident!("value{index}", span = Span::mixed_site());
        if let Some(element) = slice_element(&input.ty) {
            // As one value, a slice would be read with generic loads rather than `ld.global`.
            let element = made_static(element.to_token_stream(), &lifetimes);
            let len = format_ident!("len{index}", span = Span::mixed_site());
            // A reference, unlike a pointer, tells LLVM that nothing writes the elements (unless they
            // are cells or atomics), so that they can be loaded through the read-only cache.
            parameters.push(quote!(#value: &[#element; 0], #len: usize));
            values.push(quote! {
                ::core::slice::from_raw_parts(::core::ptr::from_ref(#value).cast::<#element>(), #len)
            });
        } else {
            let ty = made_static(input.ty.to_token_stream(), &lifetimes);
            checks.push(check_parameter(&ty, input.ty.span()));
            parameters.push(quote!(#value: #ty));
            values.push(quote!(#value));
        }
    }

    let name = &signature.ident;
    let symbol = name.unraw().to_string();
    Ok(quote! {
        // Inlined by LLVM, which keeps what the references say about aliasing; MIR inlining drops it.
        #[cfg_attr(target_arch = "nvptx64", inline(always), rustc_no_mir_inline)]
        #[allow(dead_code)]
        #function

        #[allow(dead_code, improper_ctypes_definitions, clippy::all, clippy::undocumented_unsafe_blocks)]
        const _: () = {
            // An inherent constant hides a trait's, which tells pointers from other types.
            struct __Parameter<T>(T);
            trait __NotAPointer { const WIDE: bool = false; }
            impl<T> __NotAPointer for __Parameter<T> {}
            impl<T: ?Sized> __Parameter<&T> { const WIDE: bool = ::core::mem::size_of::<&T>() > 8; }
            impl<T: ?Sized> __Parameter<*const T> { const WIDE: bool = __Parameter::<&T>::WIDE; }
            impl<T: ?Sized> __Parameter<*mut T> { const WIDE: bool = __Parameter::<&T>::WIDE; }
            const fn kernel_parameters_must_be_copy<T: ::core::marker::Copy>() {}
            #(#checks)*

            #[cfg(target_arch = "nvptx64")]
            #[unsafe(export_name = #symbol)]
            unsafe extern "ptx-kernel" fn __entry(#(#parameters),*) {
                unsafe { #name(#(#values),*) }
            }
        };
    })
}

fn check_signature(signature: &Signature) -> Result<()> {
    let name = signature.ident.unraw().to_string();
    let refuse = |at: &dyn ToTokens, message: &str| Err(Error::new_spanned(at, message));
    if !matches!(signature.safety, Safety::Unsafe(_)) {
        return refuse(&signature.ident, "a kernel must be an `unsafe fn`");
    }
    if signature.asyncness.is_some() {
        return refuse(&signature.asyncness, "a kernel cannot be `async`");
    }
    if let ReturnType::Type(_, ty) = &signature.output {
        return refuse(ty, "a kernel returns nothing: write results through a pointer parameter");
    }
    if signature.generics.lifetimes().count() != signature.generics.params.len() {
        return refuse(
            &signature.generics,
            "a kernel cannot be generic: call a generic function from one kernel for each type",
        );
    }
    if !name.is_ascii() {
        return refuse(&signature.ident, "a kernel's name must be ASCII, as PTX requires");
    }
    if RESERVED.contains(&name.as_str()) || name.starts_with("__") {
        return refuse(&signature.ident, &format!("the name `{name}` is reserved on the GPU"));
    }
    Ok(())
}

/// Whether this is `no_mangle` or `export_name`, bare or inside `unsafe(..)`.
fn sets_symbol(attribute: &Attribute) -> bool {
    let inner = attribute.path().is_ident("unsafe").then(|| attribute.parse_args::<Meta>().ok());
    let meta = inner.flatten().unwrap_or_else(|| attribute.meta.clone());
    meta.path().is_ident("no_mangle") || meta.path().is_ident("export_name")
}

/// Compile-time assertions that a value of type `ty` reaches the GPU as the host lays it out.
fn check_parameter(ty: &TokenStream, span: Span) -> TokenStream {
    quote_spanned! {span=>
        kernel_parameters_must_be_copy::<#ty>();
        ::core::assert!(
            ::core::mem::align_of::<#ty>() <= 16,
            "a kernel parameter can be aligned to 16 bytes at most: pass a pointer to it"
        );
        ::core::assert!(::core::mem::size_of::<#ty>() != 0, "a kernel parameter cannot be zero-sized");
        ::core::assert!(
            !__Parameter::<#ty>::WIDE,
            "a slice parameter must be written as `&[T]`, with no alias; other wide pointers cannot be passed"
        );
    }
}

/// The `T` of a type written `&[T]`.
fn slice_element(ty: &Type) -> Option<&Type> {
    match bare(ty) {
        Type::Reference(reference) if reference.mutability.is_none() => match bare(&reference.elem)
        {
            Type::Slice(slice) => Some(&slice.elem),
            _ => None,
        },
        _ => None,
    }
}

/// Looks through parentheses, and the invisible ones that `macro_rules!` puts round a `$t:ty`.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// Replaces the kernel's own lifetimes, which are out of scope beside it, with `'static`.
fn made_static(tokens: TokenStream, lifetimes: &[&Ident]) -> TokenStream {
    let mut after_tick = false;
    let replace = |token: TokenTree| {
        let is_tick = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match (std::mem::replace(&mut after_tick, is_tick), token) {
            (true, TokenTree::Ident(name)) if lifetimes.contains(&&name) => {
                Ident::new("static", name.span()).into()
            }
            (_, TokenTree::Group(group)) => {
                let mut new = Group::new(group.delimiter(), made_static(group.stream(), lifetimes));
                new.set_span(group.span());
                new.into()
            }
            (_, token) => token,
        }
    };
    tokens.into_iter().map(replace).collect()
}
