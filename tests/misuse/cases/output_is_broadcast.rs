use gpu::{DeviceBuffer, Result, Stream, launch};
use gpu_kernel::*;

fn work(_to: Out<f32, Each<2>>) {}

fn misuse(stream: &Stream, mut a: DeviceBuffer<f32>) -> Result<()> {
    launch!(stream, work(a.view_mut([2])?.broadcast([2, 2])?))
}

fn main() {}
