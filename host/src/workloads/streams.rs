//! Two streams, and one event between them.
//!
//! ```text
//! stream 0:  x in ── A: u = x + 1 ── record ─┐
//! stream 1:  w in ── C: z = w * w ────── wait for it ── B: y = 2u ── y out
//! ```

use anyhow::Result;
use gpu::{Device, DeviceBuffer};
use gpu_report::{Recorder, Stage};

use super::bytes;
use crate::kernels;

/// What the three kernels made.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// `2 * (x + 1)`, from A and B.
    pub y: Vec<f32>,
    /// `w * w`, from C. It is still on the device.
    pub z: DeviceBuffer<f32>,
}

/// Runs A and B on `x`, and C on `w`.
pub fn run(device: &Device, timer: &mut Recorder, x: &[f32], w: &[f32]) -> Result<Outcome> {
    let (x_size, w_size) = (bytes::<f32>(x.len()), bytes::<f32>(w.len()));
    let (host_x, host_w, mut host_y) =
        timer.host(Stage::HostMemory, 2 * x_size + w_size, || {
            anyhow::Ok((device.to_pinned(x)?, device.to_pinned(w)?, device.alloc_pinned(x.len())?))
        })?;
    let mut alloc =
        |len| timer.host(Stage::DeviceMemory, bytes::<f32>(len), || device.alloc::<f32>(len));
    let (mut x, mut u, mut y) = (alloc(x.len())?, alloc(x.len())?, alloc(x.len())?);
    let (mut w, mut z) = (alloc(w.len())?, alloc(w.len())?);
    let (s0, s1, mut u_is_ready) = timer.host(Stage::DeviceMemory, 0, || {
        anyhow::Ok((device.stream()?, device.stream()?, device.event()?))
    })?;

    timer.queue(&s0, Stage::CopyIn, x_size, || s0.copy(&host_x, &mut x))?;
    timer.kernel(&s0, "A: u = x + 1", 2 * x_size, || kernels::add_one(&s0, &x, &mut u))?;
    s0.record(&mut u_is_ready)?;

    timer.queue(&s1, Stage::CopyIn, w_size, || s1.copy(&host_w, &mut w))?;
    timer.kernel(&s1, "C: z = w * w", 2 * w_size, || kernels::square(&s1, &w, &mut z))?;
    s1.wait(&u_is_ready)?;
    timer.kernel(&s1, "B: y = 2u", 2 * x_size, || kernels::times_two(&s1, &u, &mut y))?;
    timer.queue(&s1, Stage::CopyOut, x_size, || s1.copy(&y, &mut host_y))?;

    // The only wait for results. `u` never left the device.
    timer.wait(&s1)?;
    let result = timer.host(Stage::Use, x_size, || host_y.read().map(|y| y.to_vec()))?;
    timer.host(Stage::Release, 0, || drop((host_x, host_w, host_y, x, u, y, w, s0, s1)));
    Ok(Outcome { y: result, z })
}
