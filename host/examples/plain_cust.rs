//! The nine stages of a CUDA program in plain cust, with nothing of `gpu`.
//!
//! Note what is left to the programmer: the kernel is found by a string, its slices are split by
//! hand, nothing checks the arguments, and nothing keeps the buffers alive while work is queued.

use anyhow::{Result, ensure};
use cust::memory::{AsyncCopyDestination, LockedBuffer};
use cust::prelude::*;
// This defines the driver's symbols, so that neither a toolkit nor a GPU is needed.
use driver_loader as _;

pub(crate) fn main() -> Result<()> {
    let context = cust::quick_init()?;
    let module = Module::from_ptx(host::PTX, &[])?;
    let kernel = module.get_function("vector_add")?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;

    // 1. Input.
    let n = 1 << 20;
    let (a, b) = (vec![1.0_f32; n], vec![2.0_f32; n]);

    // 2. Host memory: pinned, so that the copies can be asynchronous.
    let (host_a, host_b) = (LockedBuffer::from_slice(&a)?, LockedBuffer::from_slice(&b)?);
    let mut host_c = LockedBuffer::new(&0.0_f32, n)?;

    // 3. Device memory.
    // SAFETY: each buffer is written before it is read.
    let alloc = || unsafe { DeviceBuffer::<f32>::uninitialized(n) };
    let (mut dev_a, mut dev_b, dev_c) = (alloc()?, alloc()?, alloc()?);

    // SAFETY: the arguments match the kernel, and no buffer is touched before the wait. An early
    // `?` would free memory in flight, so errors are held until after it.
    let mut queue = || unsafe {
        // 4. Copy in.
        dev_a.async_copy_from(&host_a, &stream)?;
        dev_b.async_copy_from(&host_b, &stream)?;
        // 5. Launch. A slice is two parameters: its address and its length.
        let (a, b, c) = (dev_a.as_device_ptr(), dev_b.as_device_ptr(), dev_c.as_device_ptr());
        let blocks = n.div_ceil(256) as u32;
        launch!(kernel<<<blocks, 256, 0, stream>>>(a, n, b, n, c))
    };
    let queued = queue();

    // 6. Wait. A kernel's fault shows up here.
    queued.and(stream.synchronize())?;

    // 7. Copy out.
    dev_c.copy_to(&mut host_c)?;

    // 8. Use.
    ensure!(host_c.iter().all(|&c| c == 3.0), "wrong sum");
    println!("Result[0] = {}", host_c[0]);

    // 9. Release: memory first, and the context last.
    drop((host_a, host_b, host_c, dev_a, dev_b, dev_c, stream, module));
    drop(context);
    Ok(())
}
