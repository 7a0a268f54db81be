//! The host's time for each queued operation, when few are queued and when many are. If the cost grows
//! linearly, the two are the same.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use gpu::{Device, Stream};
use gpu_bench::{Kind, Measurement};

use crate::kernels::add_one;

/// Queues so many operations, checks their results, and gives the time that the queuing took.
type Case = fn(&Device, usize) -> Result<Duration>;

/// For each case, the time of one operation among a twentieth of `many`, and among `many`.
pub fn measure(device: &Device, many: usize, samples: usize) -> Result<Vec<[Measurement; 2]>> {
    let cases: [(&str, Case); 4] = [
        ("launches, a stream each, reading one buffer", one_input),
        ("launches, a stream each, writing parts of one buffer", one_output),
        ("downloads that are all kept", |device, count| downloads(device, count, true)),
        ("downloads that are dropped at once", |device, count| downloads(device, count, false)),
    ];
    let measure = |(name, case): (&str, Case), count: usize| {
        let times = (0..samples).map(|_| Ok(case(device, count)? / count as u32));
        let times = times.collect::<Result<_>>()?;
        anyhow::Ok(Measurement::new(&format!("{count} {name}"), Kind::Launch, times))
    };
    cases.into_iter().map(|case| Ok([measure(case, many / 20)?, measure(case, many)?])).collect()
}

fn streams(device: &Device, count: usize) -> gpu::Result<Vec<Stream>> {
    (0..count).map(|_| device.stream()).collect()
}

fn one_input(device: &Device, count: usize) -> Result<Duration> {
    let streams = streams(device, count)?;
    let x = streams[0].to_device(&[1.0])?;
    let mut outputs = (0..count).map(|_| device.alloc(1)).collect::<gpu::Result<Vec<_>>>()?;
    let start = Instant::now();
    for (stream, y) in streams.iter().zip(&mut outputs) {
        add_one(stream, &x, y)?;
    }
    let time = start.elapsed();
    device.synchronize()?;
    ensure!(streams[0].to_vec(&outputs[count - 1])? == [2.0], "a wrong result");
    Ok(time)
}

fn one_output(device: &Device, count: usize) -> Result<Duration> {
    let streams = streams(device, count)?;
    let (x, mut y) = (streams[0].to_device(&vec![1.0; count])?, device.alloc(count)?);
    let start = Instant::now();
    for (i, stream) in streams.iter().enumerate() {
        add_one(stream, x.slice(i..=i)?, y.slice_mut(i..=i)?)?;
    }
    let time = start.elapsed();
    device.synchronize()?;
    ensure!(streams[0].to_vec(&y)? == vec![2.0; count], "a wrong result");
    Ok(time)
}

/// The second of two rounds, which finds the pinned memory that the first has left. It includes the
/// wait, since a full queue makes the host wait for a part of the work anyway.
fn downloads(device: &Device, count: usize, keeps: bool) -> Result<Duration> {
    let stream = device.stream()?;
    let (x, mut time) = (stream.to_device(&[1_u32])?, Duration::ZERO);
    let before = device.traffic().bytes_to_host;
    for _ in 0..2 {
        let start = Instant::now();
        let kept: Vec<_> = (0..count).map(|_| stream.to_vec_async(&x)).filter(|_| keeps).collect();
        stream.synchronize()?;
        time = start.elapsed();
        drop(kept);
    }
    ensure!(
        device.traffic().bytes_to_host - before == 8 * count as u64,
        "some downloads were not queued"
    );
    Ok(time)
}
