//! A kernel's entry point, with the marker calls that `cuda_builder` reads and removes.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Error, FnArg, GenericParam, Ident, Result, Safety, Signature};

use super::hints;
use super::parameter::{Kind, Parameter, local, made_static};
use super::shapes::{self, Shape};

pub(super) struct Entry<'a> {
    signature: &'a Signature,
    pub parameters: Vec<Parameter>,
    /// What `#[shape]` says of each.
    shapes: Vec<Option<Shape>>,
    is_safe: bool,
    /// Whether it is safe, or takes an `Out` or a `Block`. Its launches are then checked against those.
    is_checked: bool,
    pub is_generic: bool,
    /// The type and const parameters: as declared, by name alone, and their `where` clause.
    generics: TokenStream,
    names: Vec<&'a Ident>,
    bounds: TokenStream,
    hints: TokenStream,
}

impl<'a> Entry<'a> {
    pub fn new(signature: &'a Signature, arguments: TokenStream) -> Result<Self> {
        let is_safe = !matches!(signature.safety, Safety::Unsafe(_));
        let generics = &signature.generics;
        let lifetimes: Vec<&Ident> = generics.lifetimes().map(|it| &it.lifetime.ident).collect();
        let parameter = |(index, input): (usize, &FnArg)| match input {
            FnArg::Typed(input) => {
                let parameter = Parameter::new(index, &input.ty, is_safe, &lifetimes)?;
                Ok((Shape::of(input, &parameter)?, parameter))
            }
            FnArg::Receiver(_) => Err(Error::new_spanned(input, "a kernel cannot be a method")),
        };
        let (shapes, parameters): (Vec<_>, Vec<_>) =
            signature.inputs.iter().enumerate().map(parameter).collect::<Result<_>>()?;

        shapes::require_pairs(&shapes)?;

        let mut blocks = parameters.iter().filter(|it| matches!(it.kind, Kind::Block));
        let tile = parameters.iter().find(|it| matches!(it.kind, Kind::Tile));
        if let (None, Some(tile)) = (blocks.next(), tile) {
            let message = "a kernel with a `Tile` needs a parameter such as `block: Block<256>`";
            return Err(Error::new(tile.span, message));
        }
        if let Some(second) = blocks.next() {
            return Err(Error::new(second.span, "a kernel has one `Block`"));
        }

        let has_block = parameters.iter().any(|it| matches!(it.kind, Kind::Block));
        let is_checked =
            is_safe || has_block || parameters.iter().any(|it| matches!(it.kind, Kind::Out));
        let hints = hints::markers(arguments, is_checked, has_block)?;

        let named = generics.params.iter().filter_map(|declared| match declared {
            GenericParam::Type(it) => Some((declared, &it.ident)),
            GenericParam::Const(it) => Some((declared, &it.ident)),
            GenericParam::Lifetime(_) => None,
        });
        let (declared, names): (Vec<_>, Vec<_>) = named.unzip();
        let bounds = generics.where_clause.as_ref().filter(|_| !names.is_empty());
        Ok(Self {
            signature,
            parameters,
            shapes,
            is_safe,
            is_checked,
            is_generic: !names.is_empty(),
            generics: made_static(quote!(#(#declared),*), &lifetimes),
            names,
            hints,
            bounds: made_static(bounds.to_token_stream(), &lifetimes),
        })
    }

    /// [`items`](Self::items) as a statement of the kernel's function. A generic entry is compiled
    /// for each instance of that function, because this takes its address.
    pub fn inside(&self, callee: &Ident) -> TokenStream {
        let (items, names) = (self.items(callee), &self.names);
        let keep = self.is_generic.then(|| {
            quote! {
                #[cfg(target_arch = "nvptx64")]
                {
                    unsafe extern "C" { safe fn __cuda_builder_keep(entry: *const ()); }
                    __cuda_builder_keep(__entry::<#(#names),*> as *const ());
                }
            }
        });
        quote! {
            #[allow(dead_code, improper_ctypes_definitions, clippy::all)]
            { #items #keep };
        }
    }

    /// The checks, and the entry point that calls `callee`.
    pub fn items(&self, callee: &Ident) -> TokenStream {
        let Self { parameters, generics, names, bounds, .. } = self;
        let checks = parameters.iter().map(|it| it.checks(self.is_safe, self.is_generic));
        let shapes = self.shaped().into_iter().map(|(parameter, shape)| shape.check(parameter));
        let shapes = shapes.map(|it| if self.is_generic { quote!(const { #it };) } else { it });
        let checks: TokenStream = checks.chain(shapes).collect();
        let symbol = self.signature.ident.unraw().to_string();
        let (checks, check, export) = match self.is_generic {
            true => (
                quote!(fn __check<#generics>() #bounds { #checks }),
                quote!(__check::<#(#names),*>();),
                TokenStream::new(),
            ),
            false => (
                quote!(const _: () = { #checks };),
                TokenStream::new(),
                // The builder takes the path off again, unless another kernel has the same name.
                quote!(#[unsafe(export_name = ::core::concat!(::core::module_path!(), "::", #symbol))]),
            ),
        };
        let declarations = parameters.iter().map(Parameter::declaration);
        let (layouts, markers, call) = (layouts(), self.markers(), self.call(callee));
        quote! {
            #layouts
            // `Block`, `Tile`, `Out` and `View` hide this function with one that has a message of its own.
            trait __Value { fn kernel_parameters_must_be_copy() where Self: ::core::marker::Copy {} }
            impl<T> __Value for T {}
            const fn kernel_inputs_must_be_sync<T: ::core::marker::Sync>() {}
            #checks

            #[cfg(target_arch = "nvptx64")]
            #export
            #[allow(unused_mut, unused_variables, unused_parens)]
            unsafe extern "ptx-kernel" fn __entry<#generics>(#(#declarations)*) #bounds {
                #check
                #markers
                unsafe { #call }
            }
        }
    }

    fn block(&self) -> Option<&TokenStream> {
        self.parameters.iter().find(|it| matches!(it.kind, Kind::Block)).map(|it| &it.ty)
    }

    fn shaped(&self) -> Vec<(&Parameter, &Shape)> {
        let pairs = self.parameters.iter().zip(&self.shapes);
        pairs.filter_map(|(it, shape)| Some((it, shape.as_ref()?))).collect()
    }

    /// The bytes in the tiles among these parameters.
    fn tile_bytes(parameters: &[Parameter]) -> TokenStream {
        let tiles = parameters.iter().filter(|it| matches!(it.kind, Kind::Tile)).map(|it| &it.ty);
        quote!((0 #(+ <#tiles as ::gpu_kernel::entry::InShared>::BYTES)*))
    }

    /// The dynamic shared memory that its tiles need.
    fn dynamic_bytes(&self) -> TokenStream {
        let bytes = Self::tile_bytes(&self.parameters);
        quote!(::gpu_kernel::entry::dynamic_bytes(#bytes))
    }

    fn call(&self, callee: &Ident) -> TokenStream {
        let (names, parameters) = (&self.names, &self.parameters);
        let [scope, block] = ["scope", "block"].map(local);
        let outputs = parameters.iter().filter(|it| matches!(it.kind, Kind::Out));
        let parts = outputs.map(|it| it.name("part"));
        let part = quote!(None #(.or(::gpu_kernel::entry::Passed::get(#parts)))*);
        let make_block =
            self.block().map(|ty| quote!(let #block: #ty = ::gpu_kernel::entry::block(#part);));
        // It waits until the tiles have been zeroed.
        let start = self.block().map(|_| quote!(#block.sync();));
        let values = parameters.iter().map(|it| match it.kind {
            Kind::Block => quote!(#block),
            Kind::Tile => {
                let (index, dynamic) = (it.index, self.dynamic_bytes());
                let before = Self::tile_bytes(&parameters[..index]);
                quote! {
                    if const { #dynamic > 0 } {
                        ::gpu_kernel::entry::dynamic_tile(&#scope, #block, #before)
                    } else {
                        ::gpu_kernel::entry::tile::<_, _, _, _, _, _, _, #index>(&#scope, #block)
                    }
                }
            }
            _ => it.argument(self.is_safe, self.is_checked),
        });
        let arguments = Vec::from_iter(parameters.iter().map(|it| it.name("argument")));
        let unify = shapes::unify(&self.shaped());
        quote! {
            let #scope = ::core::cell::Cell::new(());
            #make_block
            #(let mut #arguments = #values;)*
            #unify
            #start
            #callee::<#(#names),*>(#(#arguments),*)
        }
    }

    fn markers(&self) -> TokenStream {
        let (kernel, names) = (item_named(&self.signature.ident), &self.names);
        let mut markers = quote! {
            unsafe extern "C" {
                safe fn __cuda_builder_parameter(
                    size: usize, align: usize, pointee_size: usize, pointee_align: usize, name: *const u8,
                );
                safe fn __cuda_builder_portable(is_portable: usize, name: *const u8);
                safe fn __cuda_builder_instance(name: *const u8);
                safe fn __cuda_builder_type(id: &'static ::core::any::TypeId);
                safe fn __cuda_builder_checked(block_x: usize, block_y: usize, dynamic: usize, is_safe: usize);
                safe fn __cuda_builder_shape(text: *const u8);
                safe fn __cuda_builder_output(first: *mut u8);
            }
        };
        let passed = self.parameters.iter().filter(|it| !it.is_made_by_entry());
        for (number, parameter) in passed.enumerate() {
            markers.extend(self.shapes[parameter.index].as_ref().map(|it| it.marker(number)));
            let (ty, pointer) = (&parameter.ty, parameter.pointer());
            markers.extend(quote! {
                __cuda_builder_parameter(
                    const { ::core::mem::size_of::<#ty>() },
                    const { ::core::mem::align_of::<#ty>() },
                    const { __Parameter::<#pointer>::POINTEE[0] },
                    const { __Parameter::<#pointer>::POINTEE[1] },
                    const { ::core::any::type_name::<#ty>().as_ptr() },
                );
            });
            if matches!(parameter.kind, Kind::Out) {
                let first = parameter.name("value");
                markers.extend(quote!(__cuda_builder_output(::core::mem::transmute(#first));));
            }
            let is_a_generic = names.iter().any(|name| **name == ty.to_string());
            let data = match &parameter.kind {
                Kind::Slice(_) | Kind::Reference(_) | Kind::View if self.is_safe => {
                    parameter.element()
                }
                Kind::Value if self.is_safe || is_a_generic => ty.clone(),
                _ => continue,
            };
            markers.extend(quote! {
                __cuda_builder_portable(
                    const { <#data as ::gpu_kernel::entry::IsPortable>::YES as usize },
                    const { ::core::any::type_name::<#data>().as_ptr() },
                );
            });
        }
        let function = quote!(&#kernel::<#(#names),*>);
        markers.extend(quote! {
            __cuda_builder_instance(const { ::core::any::type_name_of_val(#function).as_ptr() });
        });
        if self.is_generic {
            markers.extend(quote! {
                __cuda_builder_type(const { &::gpu_kernel::entry::type_id(#function) });
            });
        }
        let is_safe = usize::from(self.is_safe);
        if let Some(ty) = self.block() {
            let (x, y, dynamic) =
                (quote!(<#ty>::SIZE.0), quote!(<#ty>::SIZE.1), self.dynamic_bytes());
            markers.extend(quote! {
                __cuda_builder_checked(const { #x }, const { #y }, const { #dynamic }, #is_safe);
            });
            markers.extend(hints::marker("block_size", &[x, y, quote!(1)]));
        } else if self.is_checked {
            markers.extend(quote!(__cuda_builder_checked(0, 0, 0, #is_safe);));
        }
        markers.extend(self.hints.clone());
        markers
    }
}

/// A name that finds the function, even where one of its parameters has the same.
pub(super) fn item_named(function: &Ident) -> Ident {
    let mut name = function.clone();
    name.set_span(Span::mixed_site());
    name
}

/// Defines `__Parameter<T>`, which tells whether `T` is a wide pointer, and what it points to.
fn layouts() -> TokenStream {
    quote! {
        // An inherent constant hides a trait's, which tells pointers from other types.
        struct __Parameter<T>(T);
        trait __Otherwise { const WIDE: bool = false; const POINTEE: [usize; 2] = [0, 0]; }
        impl<T> __Otherwise for __Parameter<T> {}
        impl<T: ?Sized> __Parameter<&T> { const WIDE: bool = ::core::mem::size_of::<&T>() > 8; }
        impl<T: ?Sized> __Parameter<*const T> { const WIDE: bool = __Parameter::<&T>::WIDE; }
        impl<T: ?Sized> __Parameter<*mut T> { const WIDE: bool = __Parameter::<&T>::WIDE; }
        impl<T> __Parameter<&T> {
            const POINTEE: [usize; 2] = [::core::mem::size_of::<T>(), ::core::mem::align_of::<T>()];
        }
        impl<T> __Parameter<&[T]> { const POINTEE: [usize; 2] = __Parameter::<&T>::POINTEE; }
        impl<T> __Parameter<*const T> { const POINTEE: [usize; 2] = __Parameter::<&T>::POINTEE; }
        impl<T> __Parameter<*mut T> { const POINTEE: [usize; 2] = __Parameter::<&T>::POINTEE; }
    }
}
