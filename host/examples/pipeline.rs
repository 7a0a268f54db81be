//! Keep data on the device, bring back only the answer, and replay the whole as a graph.

use anyhow::{Result, ensure};
use host::kernels::{self, Levels};

pub(crate) fn main() -> Result<()> {
    let device = host::open()?;
    let pixels = 512 * 512;
    let mut frame = device.alloc_pinned::<f32>(pixels)?;
    let mut answer = device.alloc_pinned::<u32>(1)?;
    let (mut image, mut normalised) = (device.alloc(pixels)?, device.alloc(pixels)?);
    let mut count = device.alloc(1)?;

    let levels = Levels { low: 0.0, scale: 1.0 / 255.0 };
    let graph = device.capture(|stream| {
        stream.copy(&frame, &mut image)?;
        // `kernels::normalise_and_count` fuses these two, and needs no image between them.
        kernels::normalise(stream, &image, &mut normalised, levels)?;
        kernels::count_above(stream, &normalised, 0.5, &mut count)?;
        anyhow::Ok(stream.copy(&count, &mut answer)?)
    })?;

    let stream = device.stream()?;
    for bright in [10, 1000, 100_000] {
        frame.write()?.fill(20.0);
        frame.write()?[..bright].fill(200.0);
        stream.replay(&graph)?;
        let counted = answer.read()?[0];
        ensure!(counted as usize == bright, "wrong count");
        println!("{counted} bright pixels on {device}");
    }
    Ok(())
}
