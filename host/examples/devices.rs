//! An array goes from each device to the next, and each adds one. The host waits once, at the end.
//! On the simulator, `CUDA_SIM_DEVICES=3` gives three devices.

use gpu::Device;

/// Public, so that a test can run it on several seeds.
pub fn main() -> anyhow::Result<()> {
    let first = host::open()?;
    let mut values = first.stream()?.to_device(&[0.0; 1000])?;
    let mut result = first.alloc_pinned(values.len())?;
    let mut streams = Vec::new();
    for ordinal in 0..first.count()? {
        let device = Device::open(ordinal)?;
        device.load(host::PTX)?;
        let route = if device.has_peer_access(values.device())? { "direct" } else { "staged" };
        println!("to device {ordinal}: {route}");

        let stream = device.stream()?;
        let (mut x, mut y) = (stream.alloc_pooled(1000)?, stream.alloc_pooled(1000)?);
        stream.copy(&values, &mut x)?; // after the other device's kernel
        host::kernels::add_one(&stream, &x, &mut y)?;
        stream.copy(&y, &mut result)?; // pinned memory serves every device
        values = y;
        streams.push(stream); // a drop would wait
    }
    println!("{} devices, Result[0] = {}", streams.len(), result.read()?[0]);
    Ok(())
}
