use cuda_std::f16;
use fixture_kernels::types::{self, Aligned, Packed, Shape};

use crate::device::Gpu;

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn enums_with_data_pass_as_parameters_elements_and_results() {
    let [small, wide] = [2, 255].map(|width| Shape::Box { width, height: 1 << 40 });
    let shapes = [Shape::Dot, Shape::Circle(1.5), small, wide];
    let gpu = Gpu::new();
    for (by, sizes) in [(Some(3_u8), [3.0, 4.5, (40_u64 << 40) as f64, 400.0]), (None, [300.0; 4])]
    {
        let launch = gpu.kernel("enums").shape(1, 4).slice(&shapes).value(Shape::Circle(0.25));
        assert_eq!(launch.value(by).rows::<f64>(), sizes.map(|size| size + 0.25));
    }
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn packed_aligned_and_tuple_parameters_have_the_hosts_layout() {
    let gpu = Gpu::new();
    let launch = gpu.kernel("odd_parameters").value([1_u8, 2, 3]).value(Packed(1, 1 << 40, -3));
    let launch = launch.value(f16::from_f32(0.75)).value(Aligned(-5)).value((-6_i16, 7.5_f64));
    let launch =
        launch.value('é').value(None::<&u32>).slice(&[Packed(0, 0, 0), Packed(1, 20, 300)]);
    let packed = (1_u64 << 40) as f64 - 2.0;
    assert_eq!(launch.row::<[f64; 9]>(), [3.0, packed, 0.75, -5.0, -6.0, 7.5, 233.0, 9.0, 321.0]);
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn const_generics_large_arrays_and_function_pointers_agree_with_the_host() {
    let rows: Vec<[u64; 4]> = Gpu::new().kernel("large_arrays").shape(1, 40).rows();
    assert_eq!(rows, (0..40).map(types::arrays).collect::<Vec<_>>());
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn collections_formatting_and_parsing_agree_with_the_host() {
    let rows: Vec<[u8; 96]> = Gpu::new().kernel("collections_and_text").shape(1, 4).rows();
    for (n, row) in (0..).zip(rows) {
        assert_eq!(str::from_utf8(&row), str::from_utf8(&types::described(n)));
    }
}
