//! Two streams and an event: B waits for A on the device, while C runs beside it.

use anyhow::{Result, ensure};
use host::kernels;

pub(crate) fn main() -> Result<()> {
    let device = host::open()?;
    let (s0, s1) = (device.stream()?, device.stream()?);
    let mut u_is_ready = device.event()?;

    let x = s0.to_device(&[1.0, 2.0, 3.0, 4.0])?;
    let w = s1.to_device(&[5.0, 6.0, 7.0, 8.0])?;
    let (mut u, mut y, mut z) = (device.alloc(4)?, device.alloc(4)?, device.alloc(4)?);

    kernels::add_one(&s0, &x, &mut u)?; // A
    s0.record(&mut u_is_ready)?;

    kernels::square(&s1, &w, &mut z)?; // C
    s1.wait(&u_is_ready)?;
    kernels::times_two(&s1, &u, &mut y)?; // B

    let y = s1.to_vec(&y)?;
    ensure!(y == [4.0, 6.0, 8.0, 10.0], "wrong result");
    println!("y = {y:?} on {device}");
    Ok(())
}
