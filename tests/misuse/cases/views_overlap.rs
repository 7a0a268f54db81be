use gpu::{DeviceBuffer, Result, Stream, launch};
use gpu_kernel::*;

fn work(_from: View<f32, 2>, _to: Out<f32, Each<2>>) {}

fn misuse(stream: &Stream, mut a: DeviceBuffer<f32>) -> Result<()> {
    let (from, to) = (a.view([2, 2])?.t(), a.view_mut([2, 2])?);
    launch!(stream, work(from, to))
}

fn main() {}
