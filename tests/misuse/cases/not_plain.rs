#[derive(Clone, Copy)]
struct Point(f32, f32);

fn misuse(device: &gpu::Device) {
    let _ = device.alloc::<Point>(1);
}

fn main() {}
