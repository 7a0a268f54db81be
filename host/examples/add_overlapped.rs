//! Overlap: chunks on three streams, so that copies in, kernels and copies out run at once.

use anyhow::{Result, ensure};
use host::kernels;

const CHUNK: usize = 1 << 18;

pub(crate) fn main() -> Result<()> {
    let device = host::open()?;
    let n = 8 * CHUNK;
    let (host_a, host_b) = (device.to_pinned(&vec![1.0; n])?, device.to_pinned(&vec![2.0; n])?);
    let mut host_c = device.alloc_pinned::<f32>(n)?;

    // The device holds three chunks, however long the arrays are.
    let chunk = || device.alloc::<f32>(CHUNK);
    let slot = || anyhow::Ok((device.stream()?, chunk()?, chunk()?, chunk()?));
    let mut ring = [slot()?, slot()?, slot()?];

    for index in 0..n / CHUNK {
        let (stream, a, b, c) = &mut ring[index % 3];
        let range = index * CHUNK..(index + 1) * CHUNK;
        stream.copy(host_a.slice(range.clone())?, &mut *a)?;
        stream.copy(host_b.slice(range.clone())?, &mut *b)?;
        kernels::tuned_add(stream, &*a, &*b, &mut *c)?;
        stream.copy(&*c, host_c.slice_mut(range)?)?;
    }

    let sum = host_c.read()?; // waits for all three streams
    ensure!(sum.iter().all(|&c| c == 3.0), "wrong sum");
    println!("Result[0] = {} on {device}", sum[0]);
    Ok(())
}
