//! The host's reads and writes of the kernels' statics and constants.

use std::ffi::CString;

use cust::memory::bytemuck;
use cust::sys::{self, CUresult};
use gpu_kernel::Constant;

use crate::Plain;
use crate::device::Device;
use crate::driver::{finish_default_stream, lock};
use crate::error::{Check, Fallible, Result, require};
use crate::kernel::Atomic;
use crate::kernel::arg::Special;
use crate::memory::Capturing;
use crate::module::{Loaded, escaped};
use crate::traffic::Traffic;

/// Waits for all work, and then sets a `#[unsafe(no_mangle)] static mut` of the kernels, in global
/// or constant memory: `write_static!(device, kernels_gpu::WEIGHTS, &[0.5; 9])`.
///
/// The compiler checks the value against the static's type. An [`Atomic`] takes its
/// plain type. The path must end in the static's own name, not one given by `use .. as`.
#[macro_export]
macro_rules! write_static {
    ($device:expr, $($static:ident)::+, $value:expr $(,)?) => {
        $crate::kernel::Static::new(&raw mut $($static)::+, &[$(stringify!($static)),+])
            .write(&$device, $value)
    };
}

/// Waits for all work, and then reads a `#[unsafe(no_mangle)]` static of the kernels, as its own
/// type: `read_static!(device, kernels_gpu::TOTAL)`.
#[macro_export]
macro_rules! read_static {
    ($device:expr, $($static:ident)::+ $(,)?) => {
        $crate::kernel::Static::new(&raw const $($static)::+, &[$(stringify!($static)),+]).read(&$device)
    };
}

/// The type of a static, and that of the value which the host exchanges with it.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "the host cannot read or write a static of type `{Self}`",
    note = "it must be an atomic, or plain data that any bytes are valid for"
)]
pub trait Stored<Via> {
    type Value: Plain;
}

impl<T: Plain> Stored<()> for T {
    type Value = T;
}

impl<A: Atomic<Value: Plain>> Stored<Special> for A {
    type Value = A::Value;
}

/// A static's name, with the type that the host's copy of it has.
#[doc(hidden)]
#[derive(Debug)]
pub struct Static<T>(&'static str, std::marker::PhantomData<T>);

impl<T: Plain> Static<T> {
    pub fn new<S: Stored<Via, Value = T>, Via>(_: *const S, path: &[&'static str]) -> Self {
        Self(path.last().copied().unwrap_or_default(), std::marker::PhantomData)
    }

    #[track_caller]
    pub fn write(self, device: &Device, value: &T) -> Result<()> {
        device.write_static(self.0, value)
    }

    #[track_caller]
    pub fn read(self, device: &Device) -> Result<T> {
        device.read_static(self.0)
    }
}

impl Device {
    /// As [`write_static!`](crate::write_static), by name, for PTX with no Rust source. Only the
    /// size of `value` is checked.
    #[track_caller]
    pub fn write_static<T: Plain>(&self, name: &str, value: &T) -> Result<()> {
        self.wait(|| self.write_symbol(self.idle_static::<T>(name)?, bytemuck::bytes_of(value)))
    }

    /// Waits for all work, and then sets a value that `gpu_kernel::constant!` has declared. Every
    /// kernel sees it, in whichever module, also one that is loaded later.
    #[track_caller]
    pub fn write_constant<T: Plain>(&self, constant: &Constant<T>, value: &T) -> Result<()> {
        self.wait(|| {
            let (name, value) = (escaped(constant.name()), bytemuck::bytes_of(value));
            let (mut constants, modules) =
                (lock(&self.shared().constants), self.kernels().modules.clone());
            require!(
                modules.iter().any(|module| module.comments.constants.contains_key(&name)),
                "the loaded PTX has no constant `{}`\nhelp: is its crate's PTX loaded?",
                constant.name()
            );
            self.finish_for_statics()?;
            modules.iter().try_for_each(|module| module.write_constant(self, &name, value))?;
            constants.insert(name, value.to_owned());
            Ok(())
        })
    }

    /// `address` is that of an idle static of `value`'s size.
    fn write_symbol(&self, address: u64, value: &[u8]) -> Fallible {
        // SAFETY: both ends have room, and the call is done with `value` when it returns.
        unsafe { sys::cuMemcpyHtoD_v2(address, value.as_ptr().cast(), value.len()) }.check()?;
        self.count_traffic(Traffic { bytes_to_device: value.len() as u64, ..Traffic::default() });
        // The bytes may still be on their way, and an adopted stream would not wait for them.
        finish_default_stream()
    }

    /// As [`read_static!`](crate::read_static), by name. Only the size of `T` is checked.
    #[track_caller]
    pub fn read_static<T: Plain>(&self, name: &str) -> Result<T> {
        self.wait(|| {
            let (address, size, mut value) =
                (self.idle_static::<T>(name)?, size_of::<T>(), T::zeroed());
            // SAFETY: both ends have `size` bytes, and any bytes are a `T`.
            unsafe { sys::cuMemcpyDtoH_v2((&raw mut value).cast(), address, size) }.check()?;
            self.count_traffic(Traffic { bytes_to_host: size as u64, ..Traffic::default() });
            Ok(value)
        })
    }

    /// The ledger cannot know which work uses a static, so this waits for all.
    fn finish_for_statics(&self) -> Fallible {
        Capturing::refuse_statics(self)?;
        self.context().finish_all()
    }

    /// The address of a static of `T`'s size, once no work uses it.
    fn idle_static<T>(&self, name: &str) -> Fallible<u64> {
        self.finish_for_statics()?;
        let (modules, mut found) = (self.kernels().modules.clone(), Vec::new());
        for module in &modules {
            found.extend(module.find_static(name, size_of::<T>())?);
        }
        require!(
            !found.is_empty(),
            "the loaded PTX has no static `{name}`\nhelp: is it a `#[unsafe(no_mangle)] static mut`?"
        );
        require!(
            found.len() == 1,
            "{} loaded modules each have a static `{name}`\n\
             help: give them different names, or declare it with `gpu_kernel::constant!`",
            found.len()
        );
        Ok(found[0])
    }
}

impl Loaded {
    /// The address of a static of this module, which must have `wanted` bytes.
    fn find_static(&self, name: &str, wanted: usize) -> Fallible<Option<u64>> {
        let Some(module) = self.raw()? else { return Ok(None) };
        let (mut address, mut size, symbol) = (0, 0, CString::new(name).unwrap_or_default());
        // SAFETY: the module is loaded, and the pointers outlive the call.
        match unsafe { sys::cuModuleGetGlobal_v2(&mut address, &mut size, module, symbol.as_ptr()) }
        {
            CUresult::CUDA_ERROR_NOT_FOUND => return Ok(None),
            found => found.check()?,
        }
        require!(size == wanted, "the static `{name}` has {size} bytes, not {wanted}");
        Ok(Some(address))
    }

    /// Sets this module's copy of the constant with this Rust name, if it has one. No work uses it.
    pub fn write_constant(&self, device: &Device, name: &str, value: &[u8]) -> Fallible {
        let Some(symbol) = self.comments.constants.get(name) else { return Ok(()) };
        let address = self.find_static(symbol, value.len())?;
        address.map_or(Ok(()), |address| device.write_symbol(address, value))
    }
}
