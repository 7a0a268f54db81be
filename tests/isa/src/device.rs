//! Loads PTX and launches it through cust, with arguments that are plain vectors.

use std::ffi::{CStr, CString, c_void};
use std::ptr;

use bytemuck::Pod;
use cust::context::legacy::{Context, ContextFlags};
use cust::function::{BlockSize, GridSize};
use cust::memory::{CopyDestination, DeviceBuffer};
use cust::module::Module;
use cust::stream::{Stream, StreamFlags};
use cust::sys::{self, CUjit_option, CUresult};

/// A context of its own for one test, current on the thread that opened it.
pub struct Device {
    stream: Stream,
    _context: Context,
}

/// A loaded module.
pub struct Kernels<'a> {
    pub module: Module,
    device: &'a Device,
}

/// A kernel's argument. A vector is copied to the device, and back again if it is mutable.
pub enum Arg<'a> {
    Input(&'a [u8]),
    Output(&'a mut [u8]),
    Value(Vec<u8>),
}

impl Device {
    pub fn open() -> Device {
        driver_loader::prefer_all_checks();
        cust::init(cust::CudaFlags::empty()).unwrap();
        let device = cust::device::Device::get_device(0).unwrap();
        let context = Context::create_and_push(ContextFlags::SCHED_AUTO, device).unwrap();
        Device { stream: Stream::new(StreamFlags::DEFAULT, None).unwrap(), _context: context }
    }

    /// The error is the driver's code and its JIT log.
    pub fn load(&self, text: &str) -> Result<Kernels<'_>, (CUresult, String)> {
        if let Ok(module) = Module::from_ptx(text, &[]) {
            return Ok(Kernels { module, device: self });
        }
        let text = CString::new(text).unwrap();
        let mut log = [0_u8; 2048];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values: [*mut c_void; 2] = [log.as_mut_ptr().cast(), (log.len() - 1) as *mut _];
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the text ends in NUL, and the two options describe `log`.
        let code = unsafe {
            sys::cuModuleLoadDataEx(&mut ptr::null_mut(), text.as_ptr().cast(), 2, options, values)
        };
        Err((code, CStr::from_bytes_until_nul(&log).unwrap().to_string_lossy().into_owned()))
    }
}

impl Kernels<'_> {
    /// Runs a kernel to its end.
    pub fn run(
        &self,
        name: &str,
        (grid, block, shared): (impl Into<GridSize>, impl Into<BlockSize>, u32),
        args: &mut [Arg<'_>],
    ) -> cust::error::CudaResult<()> {
        let mut buffers = Vec::new();
        let mut values = Vec::new();
        for arg in args.iter() {
            let buffer = match arg {
                Arg::Input(bytes) => DeviceBuffer::from_slice(bytes)?,
                Arg::Output(bytes) => DeviceBuffer::from_slice(bytes)?,
                Arg::Value(_) => DeviceBuffer::from_slice(&[])?,
            };
            values.push(match arg {
                Arg::Value(bytes) => bytes.clone(),
                _ => buffer.as_device_ptr().as_raw().to_le_bytes().to_vec(),
            });
            buffers.push(buffer);
        }
        let pointers: Vec<_> = values.iter_mut().map(|value| value.as_mut_ptr().cast()).collect();
        let function = self.module.get_function(name)?;
        // SAFETY: the kernel is given device memory only, which outlives the wait below.
        unsafe { self.device.stream.launch(&function, grid, block, shared, &pointers)? };
        self.device.stream.synchronize()?;
        for (arg, buffer) in args.iter_mut().zip(&buffers) {
            if let Arg::Output(bytes) = arg {
                buffer.copy_to(bytes)?;
            }
        }
        Ok(())
    }
}

impl<'a, T: Pod> From<&'a Vec<T>> for Arg<'a> {
    fn from(values: &'a Vec<T>) -> Arg<'a> {
        Arg::Input(bytemuck::cast_slice(values))
    }
}

impl<'a, T: Pod> From<&'a mut Vec<T>> for Arg<'a> {
    fn from(values: &'a mut Vec<T>) -> Arg<'a> {
        Arg::Output(bytemuck::cast_slice_mut(values))
    }
}

macro_rules! by_value {
    ($($scalar:ty),*) => {$(
        impl From<$scalar> for Arg<'_> {
            fn from(value: $scalar) -> Self {
                Arg::Value(value.to_le_bytes().to_vec())
            }
        }
    )*};
}

by_value!(i8, i16, i32, f32, f64);
