use gpu::{DeviceBuffer, Result, Stream, launch};
use gpu_kernel::*;

fn work(_to: Out<f32, Voxel>) {}

fn misuse(stream: &Stream, a: DeviceBuffer<f32>) -> Result<()> {
    launch!(stream, work(a.view([2, 2, 2])?))
}

fn main() {}
