//! An ndarray view through a kernel, and a struct with glam's vectors to the device and back.

use glam::Vec3;
use gpu::Plain;

#[derive(Debug, Clone, Copy, Plain)]
#[repr(C)]
struct Particle {
    position: Vec3,
    mass: f32,
}

/// Public, so that a test can run it on several seeds.
pub fn main() -> anyhow::Result<()> {
    let device = host::open()?;
    let stream = device.stream()?;

    let matrix = ndarray::array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let (x, mut y) = (stream.array_to_device(&matrix.t())?, device.alloc(matrix.len())?);
    host::kernels::square(&stream, &x, &mut y)?;
    println!("the transpose, squared:\n{}", stream.to_array(&y, (3, 2))?);

    let particles = stream.to_device(&[Particle { position: Vec3::X, mass: 2.0 }])?;
    let Particle { position, mass } = stream.to_vec(&particles)?[0];
    println!("mass {mass} at {position}");
    Ok(())
}
