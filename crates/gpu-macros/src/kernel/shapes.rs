//! `#[shape(..)]` on parameters: axes of one name have one length, which each launch checks.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Error, FnArg, Ident, ItemFn, PatType, Result, Token};

use super::parameter::{Kind, Parameter};

/// A parameter's name as the user knows it, and the names of its axes.
pub(super) struct Shape {
    label: String,
    axes: Vec<Ident>,
}

impl Shape {
    pub fn of(input: &PatType, parameter: &Parameter) -> Result<Option<Self>> {
        let mut attributes = input.attrs.iter().filter(|it| it.path().is_ident("shape"));
        let Some(attribute) = attributes.next() else { return Ok(None) };
        if let Some(second) = attributes.next() {
            return Err(Error::new_spanned(second, "a parameter has one `#[shape]`"));
        } else if !matches!(parameter.kind, Kind::Slice(_) | Kind::View | Kind::Out) {
            return Err(Error::new_spanned(
                attribute,
                "only a `View`, an `Out` or a slice has a shape",
            ));
        }
        let names = attribute.parse_args_with(|input: syn::parse::ParseStream| {
            Punctuated::<Ident, Token![,]>::parse_terminated_with(input, Ident::parse_any)
        });
        let names = names.map_err(|error| {
            Error::new(error.span(), "give each axis a name, or `_`, as in `#[shape(rows, _)]`")
        })?;
        let label = input.pat.to_token_stream().to_string();
        let label = label.rsplit(char::is_whitespace).next().unwrap_or_default().to_owned();
        Ok(Some(Self { label, axes: names.iter().map(Ident::unraw).collect() }))
    }

    /// A statement that compiles only if it names each axis of the parameter.
    pub fn check(&self, parameter: &Parameter) -> TokenStream {
        let (ty, count) = (&parameter.ty, self.axes.len());
        let message = |axes| {
            format!("`{}` is of a type with {axes}, and `#[shape]` must name each", self.label)
        };
        let messages = ["one axis", "two axes", "three axes", "four axes"].map(message);
        quote_spanned! {parameter.span=> {
            let axes = <#ty as ::gpu_kernel::entry::Shaped>::AXES;
            ::core::assert!(axes == #count, "{}", [#(#messages),*][(axes + 3) % 4]);
        }}
    }

    /// The marker that tells the launch of it. `number` counts the parameters that the host passes.
    pub fn marker(&self, number: usize) -> TokenStream {
        let axes = Vec::from_iter(self.axes.iter().map(Ident::to_string));
        let text = format!("{number} {} {}", self.label, axes.join(" "));
        quote!(__cuda_builder_shape(const { #text.as_ptr() });)
    }
}

/// The function as rustc is to see it.
pub(crate) fn without_shapes(function: &ItemFn) -> ItemFn {
    let mut function = function.clone();
    for input in &mut function.sig.inputs {
        let FnArg::Typed(input) = input else { continue };
        input.attrs.retain(|it| !it.path().is_ident("shape"));
    }
    function
}

/// A name that stands once ties its axis to nothing, and is likely a slip.
pub(super) fn require_pairs(shapes: &[Option<Shape>]) -> Result<()> {
    let axes = Vec::from_iter(shapes.iter().flatten().flat_map(|it| &it.axes));
    let is_alone =
        |name: &&&Ident| **name != "_" && axes.iter().filter(|it| it == name).count() == 1;
    axes.iter().find(is_alone).map_or(Ok(()), |name| {
        let message = format!("no other axis is called `{name}`: write `_` for one of any length");
        Err(Error::new(name.span(), message))
    })
}

/// Statements that give each axis the very value that the first of its name has.
pub(super) fn unify(shapes: &[(&Parameter, &Shape)]) -> TokenStream {
    let axes = shapes.iter().flat_map(|(parameter, shape)| {
        shape.axes.iter().enumerate().map(|(axis, name)| (name, parameter.name("argument"), axis))
    });
    let axes = Vec::from_iter(axes.filter(|it| it.0 != "_"));
    let statements = axes.iter().enumerate().filter_map(|(at, (name, argument, axis))| {
        let (_, first, its_axis) = axes[..at].iter().find(|it| it.0 == *name)?;
        Some(quote! {{
            let length = ::gpu_kernel::entry::Shaped::length(&mut #first, #its_axis);
            ::gpu_kernel::entry::Shaped::set_length(&mut #argument, #axis, length);
        }})
    });
    statements.collect()
}
