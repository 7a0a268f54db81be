//! Shares buffers and a stream with cudarc, both ways, with no copy and no wait in between.
//!
//! cudarc opens NVIDIA's driver by itself. With no GPU, put the drop-in library in its place:
//! `docs/drop-in.md` has the command.

#[cfg(feature = "cublas")]
mod blas;

use anyhow::{Result, ensure};
use cudarc::driver::{CudaContext, DevicePtr, LaunchConfig, PushKernelArg};
use gpu::Loan;
use host::kernels;

const N: usize = 1 << 16;

/// The other library's own kernel: `values[i] *= 2`, for as many values as there are threads.
const DOUBLE: &str = ".version 7.0
.target sm_75
.address_size 64
.visible .entry double(.param .u64 values) {
    .reg .b32 %block, %size, %i;
    .reg .b64 %at;
    .reg .f32 %value;
    ld.param.u64 %at, [values];
    mov.u32 %block, %ctaid.x;
    mov.u32 %size, %ntid.x;
    mov.u32 %i, %tid.x;
    mad.lo.u32 %i, %block, %size, %i;
    mad.wide.u32 %at, %i, 4, %at;
    ld.f32 %value, [%at];
    add.f32 %value, %value, %value;
    st.f32 [%at], %value;
    ret;
}";

fn main() -> Result<()> {
    // Both use the device's primary context, so addresses and streams mean the same to each.
    let context = CudaContext::new(0)?;
    let device = host::open()?;
    let double = context.load_module(DOUBLE.into())?.load_function("double")?;

    let their_stream = context.new_stream()?;
    // SAFETY: `their_stream` is dropped after `shared`, and captures no graph.
    let shared = unsafe { device.adopt_stream(their_stream.cu_stream().cast()) }?;
    let own = device.stream()?;

    // Their buffer, in our kernel.
    let counting: Vec<f32> = (0..N).map(|i| i as f32).collect();
    let theirs = their_stream.clone_htod(&counting)?;
    let (address, _in_use) = theirs.device_ptr(&their_stream);
    // SAFETY: `theirs` is dropped after `a`, was filled on the stream that reads `a`, and is not
    // written again.
    let a = unsafe { device.borrow_raw::<f32>(address, N) }?;
    let b = own.to_device(&vec![0.5; N])?;
    let mut sum = device.alloc::<f32>(N)?;
    kernels::tuned_add(&shared, &a, &b, &mut sum)?;

    // Our buffer, in their kernel. The loan orders it after the add, and before the download.
    shared.lend([Loan::from(&mut sum)], |_, [sum]| {
        let mut launch = their_stream.launch_builder(&double);
        // SAFETY: the kernel takes one address, with a value there for each thread.
        unsafe { launch.arg(&sum).launch(LaunchConfig::for_num_elems(N as u32)) }
    })??;

    let result = own.to_vec(&sum)?;
    ensure!(result.iter().zip(&counting).all(|(&r, &i)| r == 2.0 * i + 1.0), "wrong result");
    println!("Result[3] = {} on {device}", result[3]);

    #[cfg(feature = "cublas")]
    blas::multiply(&shared, their_stream.clone())?;
    Ok(())
}
