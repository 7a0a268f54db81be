//! What each kind of parameter becomes in an entry point.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, GenericArgument, Ident, PathArguments, PathSegment, Result, Type};

/// A parameter's kind goes by how its type is written. Any other spelling is taken for a `Value`,
/// and fails that kind's checks.
pub(super) enum Kind {
    /// `&[T]`, with its `T`.
    Slice(TokenStream),
    /// A safe kernel's `&T`, with its `T`.
    Reference(TokenStream),
    View,
    Out,
    Block,
    Tile,
    Value,
}

pub(super) struct Parameter {
    pub kind: Kind,
    /// With `'static` for the kernel's own lifetimes.
    pub ty: TokenStream,
    pub span: Span,
    pub index: usize,
}

impl Parameter {
    pub fn new(index: usize, ty: &Type, is_safe: bool, lifetimes: &[&Ident]) -> Result<Self> {
        let refuse = |message: &str| Err(Error::new_spanned(ty, message));
        let tokens = |ty: &Type| made_static(ty.to_token_stream(), lifetimes);
        let kind = match bare(ty) {
            Type::Reference(reference) if reference.mutability.is_some() => {
                let instead = if is_safe { "an `Out<T>`" } else { "a `*mut T`" };
                return refuse(&format!(
                    "all threads get the same parameters, so none can be `&mut`: take {instead}"
                ));
            }
            Type::Reference(reference) => match bare(&reference.elem) {
                Type::Slice(slice) => Kind::Slice(tokens(&slice.elem)),
                pointee if is_safe => Kind::Reference(tokens(pointee)),
                _ => Kind::Value,
            },
            Type::Ptr(_) if is_safe => {
                return refuse(
                    "a kernel that takes a pointer must be an `unsafe fn`; a safe one takes an `Out<T>`",
                );
            }
            Type::ImplTrait(_) => {
                return refuse("a kernel's types must have names: add an `<F: ..>`");
            }
            Type::Path(path) => match path.path.segments.last() {
                Some(last) if last.arguments.is_empty() => Kind::Value,
                Some(last) if last.ident == "View" && arguments(last) == 2 => Kind::View,
                Some(last) if last.ident == "Out" => Kind::Out,
                Some(last) if last.ident == "Block" => Kind::Block,
                Some(last) if last.ident == "Tile" && arguments(last) >= 2 => Kind::Tile,
                _ => Kind::Value,
            },
            _ => Kind::Value,
        };
        Ok(Self { kind, ty: tokens(ty), span: ty.span(), index })
    }

    /// Whether the host passes nothing for it.
    pub fn is_made_by_entry(&self) -> bool {
        matches!(self.kind, Kind::Block | Kind::Tile)
    }

    pub fn name(&self, part: &str) -> Ident {
        format_ident!("{part}{}", self.index, span = Span::mixed_site())
    }

    /// The entry's own parameters for it, each with its comma. Inside one value, a pointer would
    /// be used with generic loads and stores rather than `ld.global`.
    pub fn declaration(&self) -> TokenStream {
        let ([value, len, width, height, layout, part], ty) = (self.names(), &self.ty);
        let element = self.element();
        match &self.kind {
            // A reference, unlike a pointer, tells LLVM that nothing writes the elements (unless they
            // are cells or atomics), so that they can be loaded through the read-only cache.
            Kind::Slice(_) => quote!(#value: &[#element; 0], #len: usize,),
            Kind::View => quote!(#value: &[#element; 0], #layout: ::gpu_kernel::entry::Layout,),
            // Even an empty buffer has an address. That spares `mine`'s `Option` a test for null.
            Kind::Out => quote! {
                #value: ::core::ptr::NonNull<#element>, #len: usize, #width: usize, #height: usize,
                #layout: <#ty as ::gpu_kernel::entry::Output>::Layout,
                #part: <#ty as ::gpu_kernel::entry::Output>::Part,
            },
            Kind::Block | Kind::Tile => TokenStream::new(),
            Kind::Reference(_) | Kind::Value => quote!(#value: #ty,),
        }
    }

    fn names(&self) -> [Ident; 6] {
        ["value", "len", "width", "height", "layout", "part"].map(|part| self.name(part))
    }

    /// The type of the elements of a slice, a view or an output.
    pub fn element(&self) -> TokenStream {
        let ty = &self.ty;
        match &self.kind {
            Kind::Slice(element) | Kind::Reference(element) => element.clone(),
            _ => quote!(<#ty as ::gpu_kernel::entry::Shaped>::Element),
        }
    }

    /// A type that points to what this one points to.
    pub fn pointer(&self) -> TokenStream {
        let element = self.element();
        match self.kind {
            Kind::View | Kind::Out => quote!(*mut #element),
            _ => self.ty.clone(),
        }
    }

    /// The argument for the kernel's function, unless the entry makes it. In a safe kernel, it borrows
    /// from the entry's scope, so that it cannot be kept past the launch.
    pub fn argument(&self, is_safe: bool, is_checked: bool) -> TokenStream {
        let [value, len, width, height, layout, part] = self.names();
        let (scope, element) = (local("scope"), self.element());
        let scoped = |reference: TokenStream| match is_safe {
            true => quote!(::gpu_kernel::entry::within(&#scope, #reference)),
            false => reference,
        };
        let start = quote!(::core::ptr::from_ref(#value).cast::<#element>());
        let aligned = |start: &TokenStream, argument: TokenStream| match is_checked {
            true => quote!({ ::gpu_kernel::entry::assume_aligned(#start); #argument }),
            false => argument,
        };
        match &self.kind {
            Kind::Slice(_) => {
                aligned(&start, scoped(quote!(::core::slice::from_raw_parts(#start, #len))))
            }
            Kind::Reference(_) => scoped(quote!(#value)),
            Kind::View => {
                aligned(&start, quote!(::gpu_kernel::entry::view(&#scope, #start, #layout)))
            }
            Kind::Out => aligned(
                &quote!(#value.as_ptr()),
                quote! {
                    ::gpu_kernel::entry::out(&#scope, #value, [#len, #width, #height], #layout, #part)
                },
            ),
            Kind::Block | Kind::Tile | Kind::Value => quote!(#value),
        }
    }

    /// Statements that compile only if the value reaches the GPU as the host lays it out, and all
    /// threads may share it.
    pub fn checks(&self, is_safe: bool, is_generic: bool) -> TokenStream {
        let ty = &self.ty;
        match &self.kind {
            // `Plain` does not imply `Sync`, so a generic kernel is checked for each instance instead.
            Kind::Slice(_) | Kind::Reference(_) | Kind::View if is_safe && !is_generic => {
                let pointee = self.element();
                quote_spanned!(self.span=> kernel_inputs_must_be_sync::<#pointee>();)
            }
            Kind::Value => {
                let assertions = quote_spanned! {self.span=>
                    ::core::assert!(
                        ::core::mem::align_of::<#ty>() <= 16,
                        "a kernel parameter can be aligned to 16 bytes at most: pass a pointer to it"
                    );
                    ::core::assert!(
                        #is_generic || ::core::mem::size_of::<#ty>() != 0,
                        "a kernel parameter cannot be zero-sized"
                    );
                    ::core::assert!(
                        !__Parameter::<#ty>::WIDE,
                        "a slice parameter must be written as `&[T]`, with no alias; other wide pointers cannot be passed"
                    );
                };
                let assertions =
                    if is_generic { quote!(const { #assertions };) } else { assertions };
                quote_spanned!(self.span=> let _ = <#ty>::kernel_parameters_must_be_copy; #assertions)
            }
            _ => TokenStream::new(),
        }
    }
}

/// A local variable of the entry's.
pub(super) fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The generic arguments of a type, less its lifetimes. Their number can tell a user's own type from
/// `gpu-kernel`'s of the same name.
fn arguments(ty: &PathSegment) -> usize {
    let PathArguments::AngleBracketed(arguments) = &ty.arguments else { return 0 };
    arguments.args.iter().filter(|it| !matches!(it, GenericArgument::Lifetime(_))).count()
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
pub(super) fn made_static(tokens: TokenStream, lifetimes: &[&Ident]) -> TokenStream {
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
