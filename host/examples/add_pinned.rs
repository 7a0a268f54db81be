//! Pinned host memory: the copies are queued like the kernel, and the host waits once.

use anyhow::{Result, ensure};
use host::kernels;

pub(crate) fn main() -> Result<()> {
    let device = host::open()?;
    let stream = device.stream()?;

    let n = 1 << 20;
    let pinned = || device.alloc_pinned::<f32>(n);
    let (mut host_a, mut host_b, mut host_c) = (pinned()?, pinned()?, pinned()?);
    let (mut a, mut b, mut c) = (device.alloc(n)?, device.alloc(n)?, device.alloc(n)?);
    host_a.write()?.fill(1.0);
    host_b.write()?.fill(2.0);

    stream.copy(&host_a, &mut a)?;
    stream.copy(&host_b, &mut b)?;
    kernels::tuned_add(&stream, &a, &b, &mut c)?;
    stream.copy(&c, &mut host_c)?;
    // The host is free for other work here.

    let sum = host_c.read()?; // waits for the last copy
    ensure!(sum.iter().all(|&c| c == 3.0), "wrong sum");
    println!("Result[0] = {} on {device}", sum[0]);
    Ok(())
}
