//! Loads PTX and launches it through cust, with arguments that are plain vectors.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::{Arc, LazyLock};

use bytemuck::Pod;
use cust::context::{Context, CurrentContext};
use cust::device::DeviceAttribute;
use cust::error::CudaResult;
use cust::function::{BlockSize, GridSize};
use cust::memory::{CopyDestination, DeviceBuffer};
use cust::module::Module;
use cust::stream::{Stream, StreamFlags};
use cust::sys::{self, CUjit_option, CUresult};
use driver_loader::{Backend, Choice};

/// A stream for one test, in the context that all share. That is current on the thread that opened it.
pub struct Device {
    stream: Stream,
}

/// A loaded module.
pub struct Kernels<'a> {
    pub module: Arc<Module>,
    device: &'a Device,
    is_cooperative: bool,
}

/// A kernel's argument. A vector is copied to the device, and back again if it is mutable.
pub enum Arg<'a> {
    Input(&'a [u8]),
    Output(&'a mut [u8]),
    Value(Vec<u8>),
}

impl Device {
    pub fn open() -> Device {
        Device::try_open().unwrap()
    }

    /// It fails once any kernel of this process has faulted.
    pub fn try_open() -> CudaResult<Device> {
        static CONTEXT: LazyLock<Context> = LazyLock::new(|| {
            driver_loader::prefer_all_checks();
            cust::quick_init().unwrap()
        });
        CurrentContext::set_current(&*CONTEXT)?;
        Ok(Device { stream: Stream::new(StreamFlags::DEFAULT, None)? })
    }

    /// The compute capability, as in `sm_80`.
    pub fn arch(&self) -> i32 {
        let attribute = |which| CurrentContext::get_device().unwrap().get_attribute(which).unwrap();
        10 * attribute(DeviceAttribute::ComputeCapabilityMajor)
            + attribute(DeviceAttribute::ComputeCapabilityMinor)
    }

    pub fn is_simulated(&self) -> bool {
        driver_loader::select(Choice::from_env().unwrap()).unwrap().backend == Backend::Sim
    }

    pub fn kernels(&self, module: Arc<Module>) -> Kernels<'_> {
        Kernels { module, device: self, is_cooperative: false }
    }

    /// The error is the driver's code and its JIT log.
    pub fn load(&self, text: &str) -> Result<Kernels<'_>, (CUresult, String)> {
        if let Ok(module) = Module::from_ptx(text, &[]) {
            return Ok(self.kernels(Arc::new(module)));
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
    /// The same kernels, for launches whose blocks can pass a grid barrier.
    pub fn cooperative(&self) -> Self {
        Kernels { module: self.module.clone(), device: self.device, is_cooperative: true }
    }

    /// Runs a kernel to its end.
    pub fn run(
        &self,
        name: &str,
        (grid, block, shared): (impl Into<GridSize>, impl Into<BlockSize>, u32),
        args: &mut [Arg<'_>],
    ) -> CudaResult<()> {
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
        let mut pointers: Vec<_> =
            values.iter_mut().map(|value| value.as_mut_ptr().cast()).collect();
        let function = self.module.get_function(name)?;
        let (grid @ GridSize { x, y, z }, block): (_, BlockSize) = (grid.into(), block.into());
        // SAFETY: the kernel is given device memory only, which outlives the wait below.
        unsafe {
            if self.is_cooperative {
                let (function, stream) = (function.to_raw(), self.device.stream.as_inner());
                let (launch, args) = (sys::cuLaunchCooperativeKernel, pointers.as_mut_ptr());
                let code =
                    launch(function, x, y, z, block.x, block.y, block.z, shared, stream, args);
                assert_eq!(code, CUresult::CUDA_SUCCESS);
            } else {
                self.device.stream.launch(&function, grid, block, shared, &pointers)?;
            }
        }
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
