//! `#[kernel]`: the function as written, checks on its parameters, and an entry point that calls it.

mod entry;
mod hints;
mod parameter;
mod shapes;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Error, FnArg, Ident, ItemFn, Meta, Pat, Result, ReturnType, Signature};

use entry::{Entry, item_named};
pub(crate) use shapes::without_shapes;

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
    check_signature(&function.sig)?;
    if let Some(attribute) = function.attrs.iter().find(|attribute| sets_symbol(attribute)) {
        let message = "`#[kernel]` exports the function under its own name: remove this attribute";
        return Err(Error::new_spanned(attribute, message));
    }
    let entry = Entry::new(&function.sig, arguments)?;
    let function = without_shapes(function);
    let ItemFn { attrs, vis, sig, block, .. } = &function;
    // Inlined by LLVM, which keeps what the references say about aliasing; MIR inlining drops it.
    let inline = quote!(#[cfg_attr(target_arch = "nvptx64", inline(always), rustc_no_mir_inline)]);

    let (function, beside) = if entry.parameters.iter().any(|it| it.is_made_by_entry()) {
        // The host sees only the parameters that it passes.
        let name = format_ident!("__{}", sig.ident.unraw());
        let inner = Signature { ident: name.clone(), ..sig.clone() };
        let (outer, names) = passed_only(sig, &entry);
        let (items, message) =
            (entry.inside(&name), format!("`{}` can only be launched", sig.ident));
        let function = quote! {
            #(#attrs)* #vis #outer {
                #inline #inner #block
                #items
                let _ = (#(#names,)*);
                ::core::panic!(#message)
            }
        };
        (function, TokenStream::new())
    } else if entry.is_generic {
        let items = entry.inside(&item_named(&sig.ident));
        let statements = &block.stmts;
        (quote!(#(#attrs)* #vis #sig { #items #(#statements)* }), TokenStream::new())
    } else {
        (function.to_token_stream(), entry.items(&sig.ident))
    };
    Ok(quote! {
        #inline
        #[allow(dead_code)]
        #function

        #[allow(dead_code, improper_ctypes_definitions, clippy::all, clippy::undocumented_unsafe_blocks)]
        const _: () = {
            // Floats have their maths as inherent methods, which would leave a `use` of `GpuFloat`
            // unused. A literal of no known type has none, so this calls the trait if it is there.
            trait __NoGpuFloat { fn rem_euclid(&self, _: f64) {} }
            impl<T> __NoGpuFloat for T {}
            fn __use_gpu_float() { let _ = 0.0.rem_euclid(1.0); }

            #beside
        };
    })
}

/// The signature without what the entry makes, and the names of the parameters that are left.
fn passed_only(signature: &Signature, entry: &Entry) -> (Signature, Vec<Ident>) {
    let (mut outer, mut names) = (signature.clone(), Vec::new());
    outer.inputs.clear();
    for (index, (input, parameter)) in signature.inputs.iter().zip(&entry.parameters).enumerate() {
        let (FnArg::Typed(input), false) = (input, parameter.is_made_by_entry()) else { continue };
        let name = match &*input.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("value{index}"),
        };
        let ty = &input.ty;
        outer.inputs.push(syn::parse_quote!(#name: #ty));
        names.push(name);
    }
    (outer, names)
}

fn check_signature(signature: &Signature) -> Result<()> {
    let name = signature.ident.unraw().to_string();
    let refuse = |at: &dyn ToTokens, message: &str| Err(Error::new_spanned(at, message));
    if signature.asyncness.is_some() {
        return refuse(&signature.asyncness, "a kernel cannot be `async`");
    }
    if let ReturnType::Type(_, ty) = &signature.output {
        return refuse(ty, "a kernel returns nothing: write results through a pointer parameter");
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
