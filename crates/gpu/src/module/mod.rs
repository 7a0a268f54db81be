//! Loaded PTX modules, and what the builder says about their kernels.

mod function;
mod jit;
mod signature;
mod spread;
mod stack;

pub(crate) use function::{Form, Function, attribute};
pub(crate) use signature::{Named, Parameter, escaped, without_lifetimes};
pub(crate) use spread::Spread;
pub(crate) use stack::CHANGING;

use std::collections::HashMap;
use std::ffi::CString;
use std::sync::Arc;

use cust::module::Module;
use cust::sys::{self, CUfunction};
use ptx::COMPACT;

use crate::error::{Check, ErrorKind, Fallible, destroyed, require};
use crate::module::signature::{Comments, Signature};
use crate::properties::Properties;

/// A kernel as its module has it.
pub(crate) struct Entry {
    pub raw: CUfunction,
    pub compact: Option<CUfunction>,
    /// Of the PTX's parameters, in bytes.
    pub sizes: Vec<usize>,
    pub signature: Arc<Signature>,
}

// SAFETY: the driver's handles work from any thread.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

/// A module, which stays loaded until its device is released.
pub(crate) struct Loaded {
    module: Module,
    pub ptx: String,
    pub comments: Comments,
    /// By Rust name. A kernel from another compiler has only a bare name, with no `::`.
    pub entries: HashMap<String, Arc<Entry>>,
}

/// A device's modules.
#[derive(Default)]
pub(crate) struct Kernels {
    pub modules: Vec<Arc<Loaded>>,
    /// By call site, once its parameters have been checked.
    pub functions: Vec<Option<Function>>,
}

impl Loaded {
    pub fn new(properties: &Properties, ptx: &str) -> Fallible<Self> {
        let Ok(text) = CString::new(ptx) else {
            return Err(ErrorKind::Invalid("this is not PTX: it has a NUL byte".to_owned()));
        };
        let outline = ptx::outline(ptx);
        let module = Module::from_ptx_cstr(&text, &[])
            .check()
            .map_err(|error| jit::explain(error, &text, outline.as_ref().ok(), properties))?;
        let outline =
            outline.map_err(|error| ErrorKind::Invalid(format!("cannot read the PTX: {error}")))?;
        stack::make_room_for(ptx)?;

        let (mut comments, mut entries) = (Comments::read(ptx), HashMap::new());
        // By default the driver puts off loading a kernel until this call.
        let load = |name: &str| Fallible::Ok(module.get_function(name).check()?.to_raw());
        let (forms, kernels): (Vec<_>, Vec<_>) =
            outline.kernels().partition(|it| it.name.ends_with(COMPACT));
        for kernel in kernels {
            let compact =
                forms.iter().find(|it| it.name.strip_suffix(COMPACT) == Some(&kernel.name));
            let entry = Entry {
                raw: load(&kernel.name)?,
                compact: compact.map(|it| load(&it.name)).transpose()?,
                sizes: kernel.params.iter().map(|param| param.layout.size).collect(),
                signature: comments.kernels.remove(&kernel.name).unwrap_or_default().into(),
            };
            let name = entry.signature.rust_name.as_ref().unwrap_or(&kernel.name);
            entries.insert(name.clone(), entry.into());
        }
        Ok(Self { module, ptx: ptx.to_owned(), comments, entries })
    }

    /// Two modules may both have a kernel or a constant, if it is the same Rust in both.
    pub fn require_no_conflict(&self, old: &Self) -> Fallible {
        let (ours, theirs) = (&self.comments, &old.comments);
        let kernels = self.entries.keys().filter(|name| old.entries.contains_key(*name));
        let constants = ours.constants.keys().filter(|name| theirs.constants.contains_key(*name));
        let mut shared: Vec<_> = kernels.map(|name| ("kernel", name)).collect();
        shared.extend(constants.map(|name| ("constant", name)));
        shared.sort();
        for (what, name) in shared {
            require!(name.contains("::"), "a kernel `{name}` is loaded already");
            if let Some(krate) = ours.other_code_in(theirs, name, what == "kernel") {
                return Err(ErrorKind::Invalid(format!(
                    "a {what} `{name}` is loaded already, from another build of a crate `{krate}`\n\
                     help: load one build of it, or give the two crates different names"
                )));
            }
        }
        match ours.statics.iter().find(|name| theirs.statics.contains(name)) {
            None => Ok(()),
            Some(name) => Err(ErrorKind::Invalid(format!(
                "the static `{}` is loaded already, and each module would change its own copy\n\
                 help: pass the kernels a buffer, or declare it with `gpu_kernel::constant!`",
                name.replace('$', "::")
            ))),
        }
    }

    /// The driver's handle. cust keeps it to itself, but a kernel knows its module.
    pub fn raw(&self) -> Fallible<Option<sys::CUmodule>> {
        let Some(entry) = self.entries.values().next() else { return Ok(None) };
        let mut handle = std::ptr::null_mut();
        // SAFETY: the function's module is loaded, and `handle` outlives the call.
        unsafe { sys::cuFuncGetModule(&mut handle, entry.raw) }.check().map(|()| Some(handle))
    }
}

impl Kernels {
    pub fn unload(&mut self) -> Fallible {
        let modules = self.modules.drain(..).filter_map(Arc::into_inner);
        modules.map(|it| destroyed(Module::drop(it.module))).fold(Ok(()), Fallible::and)
    }
}
