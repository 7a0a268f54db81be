//! Four requests on one thread, each awaiting its own stream. Any executor will do.

use gpu::Device;

async fn square(device: Device, value: f32) -> anyhow::Result<f32> {
    let stream = device.stream()?;
    // Pooled memory is allocated and freed in stream order, so neither blocks the thread.
    let (mut x, mut y) = (stream.alloc_pooled(1000)?, stream.alloc_pooled(1000)?);
    stream.fill(&mut x, value)?;
    host::kernels::square(&stream, &x, &mut y)?;
    Ok(stream.to_vec_async(&y).await?[0])
}

/// Public, so that a test can run it on several seeds.
pub fn main() -> anyhow::Result<()> {
    let device = host::open()?;
    tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
        let tasks = [1.0, 2.0, 3.0, 4.0].map(|value| tokio::spawn(square(device.clone(), value)));
        let mut squares = Vec::new();
        for task in tasks {
            squares.push(task.await??);
        }
        println!("squares = {squares:?}");
        Ok(())
    })
}
