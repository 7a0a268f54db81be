//! Managed memory: one buffer for both sides, and prefetches in place of copies.

use anyhow::{Result, ensure};
use host::kernels;

pub(crate) fn main() -> Result<()> {
    let device = host::open()?;
    let stream = device.stream()?;

    let managed = || device.alloc_managed::<f32>(1 << 20);
    let (mut a, mut b, mut c) = (managed()?, managed()?, managed()?);
    a.write()?.fill(1.0);
    b.write()?.fill(2.0);

    // It works without the prefetches too, but then each page moves when it is first touched.
    for buffer in [&a, &b, &c] {
        stream.prefetch_to_device(buffer)?;
    }
    kernels::tuned_add(&stream, &a, &b, &mut c)?;
    stream.prefetch_to_host(&c)?;
    stream.synchronize()?;

    let sum = c.read()?;
    ensure!(sum.iter().all(|&c| c == 3.0), "wrong sum");
    println!("Result[0] = {} on {device}", sum[0]);
    Ok(())
}
