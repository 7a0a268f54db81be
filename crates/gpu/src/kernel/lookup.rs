//! Finding the kernel that a Rust function stands for.

use std::sync::Arc;

use crate::device::Device;
use crate::error::{ErrorKind, Fallible, require};
use crate::kernel::arg::Encoded;
use crate::module::{Entry, Form, Function, escaped, without_lifetimes};

impl Device {
    /// The kernel that a call site launches. Only the first call looks it up and checks it.
    #[inline]
    pub(crate) fn function_at(
        &self,
        site: usize,
        path: &'static str,
        args: &[Encoded<'_>],
    ) -> Fallible<Function> {
        let known = self.kernels().functions.get(site).cloned().flatten();
        let bytes = || args.iter().flat_map(Encoded::sizes).sum::<usize>();
        match known {
            // A call site in generic code may stand for several kernels.
            Some(function) if std::ptr::eq(function.path, path) && function.bytes == bytes() => {
                Ok(function)
            }
            _ => self.check_site(site, path, args),
        }
    }

    #[cold]
    fn check_site(
        &self,
        site: usize,
        path: &'static str,
        args: &[Encoded<'_>],
    ) -> Fallible<Function> {
        let (name, entry) = self.entry(path)?;
        let on_host: Vec<_> = args.iter().map(|arg| (arg.describe)()).collect();
        entry.signature.check(name, &on_host)?;
        let sizes: Vec<_> = args.iter().flat_map(Encoded::sizes).collect();
        require!(
            entry.sizes == sizes,
            "kernel `{name}` takes parameters of {:?} bytes in the PTX, but {sizes:?} in Rust\n\
             help: build the PTX from this source, and write slices as `&[T]`, not by an alias",
            entry.sizes
        );
        let function = self.function(path)?;
        let functions = &mut self.kernels().functions;
        functions.resize(functions.len().max(site + 1), None);
        functions[site] = Some(function.clone());
        Ok(function)
    }

    /// The kernel of a Rust function, by the name of that function's type.
    pub(crate) fn function(&self, path: &'static str) -> Fallible<Function> {
        let (name, entry) = self.entry(path)?;
        let compact = entry.compact.filter(|_| entry.signature.condition.is_some());
        Ok(Function {
            path,
            name,
            general: Form::of(entry.raw)?,
            compact: compact.map(Form::of).transpose()?,
            signature: Arc::clone(&entry.signature),
            bytes: entry.sizes.iter().sum(),
        })
    }

    /// The bare name and the entry of the kernel that has this Rust name.
    fn entry(&self, path: &'static str) -> Fallible<(&'static str, Arc<Entry>)> {
        let path = without_lifetimes(path);
        let function = path.split_once('<').filter(|_| path.ends_with('>')).map_or(path, |it| it.0);
        require!(
            !function.contains('(') && !path.starts_with("for<"),
            "`launch!` needs a kernel's name, not a function pointer"
        );
        let (name, is_instance) = (function.rsplit("::").next().unwrap_or(path), function != path);
        let (key, kernels) = (escaped(path), self.kernels());
        let named = |key: &str| -> Vec<_> {
            kernels.modules.iter().filter_map(|module| module.entries.get(key)).collect()
        };
        let mut copies = named(&key);
        if copies.is_empty() && !is_instance {
            copies = named(name);
        }
        // A float option allows an error and never asks for one, so the most exact copy suits all.
        let suits = |entry: &Entry, other: &Entry| {
            entry.signature.relaxed.iter().all(|it| other.signature.relaxed.contains(it))
        };
        if let Some(entry) = copies.iter().find(|it| copies.iter().all(|other| suits(it, other))) {
            return Ok((name, Arc::clone(entry)));
        }
        require!(
            copies.is_empty(),
            "several modules have kernel `{path}`, with the float options {:?}, and none of those \
             suits all\nhelp: in one `build.rs`, turn off the options that the other lacks, and give \
             them to the kernels that need them, as in `#[kernel(fast_div)]`",
            copies.iter().map(|it| &it.signature.relaxed).collect::<Vec<_>>()
        );

        let mut keys = kernels.modules.iter().flat_map(|it| it.entries.keys());
        let namesake = keys.find(|it| it.ends_with(&format!("::{name}")));
        let help = match (kernels.modules.is_empty(), is_instance, namesake) {
            (true, ..) => "call `Device::load` first".to_owned(),
            _ if path.starts_with("gpu_algorithm_kernels::") => {
                "list the algorithm that you called in the kernel crate's `instances!`, with the \
                 same types and closures, as in `gpu_algorithm_kernels::sort::<f32>();`. \
                 The manual's page on algorithms has the line for each call"
                    .to_owned()
            }
            (_, true, _) => "list this instance in the kernel crate's `instances!`, and make any \
                             closure in a function of that crate"
                .to_owned(),
            (.., Some(other)) => format!(
                "`{other}` is another function. Is this one marked `#[kernel]`, and is its crate's \
                 PTX loaded?"
            ),
            _ => "is it marked `#[kernel]`, and is its crate's PTX loaded?".to_owned(),
        };
        let missing = match function.rsplit_once("::").filter(|_| !is_instance) {
            Some((module, name)) => format!("`{name}` of `{module}`"),
            None => format!("`{path}`"),
        };
        Err(ErrorKind::Invalid(format!("the loaded PTX has no kernel {missing}\nhelp: {help}")))
    }
}
