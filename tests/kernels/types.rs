use cuda_std::f16;
use fixture_kernels::collections::{collections_and_text, described};
use fixture_kernels::types::*;

use crate::fixture::{Gpu, row, rows};

#[test]
fn enums_with_data_pass_as_parameters_elements_and_results() {
    let [small, wide] = [2, 255].map(|width| Shape::Box { width, height: 1 << 40 });
    let shapes = [Shape::Dot, Shape::Circle(1.5), small, wide];
    let gpu = Gpu::with("types");
    for (by, sizes) in [(Some(3_u8), [3.0, 4.5, (40_u64 << 40) as f64, 400.0]), (None, [300.0; 4])]
    {
        let rows: Vec<f64> =
            rows!(gpu, gpu::Shape::new(1, 4), enums(&gpu.put(&shapes), Shape::Circle(0.25), by));
        assert_eq!(rows, sizes.map(|size| size + 0.25));
    }
}

#[test]
fn packed_aligned_and_tuple_parameters_have_the_hosts_layout() {
    let gpu = Gpu::with("types");
    let (half, many) = (f16::from_f32(0.75), gpu.put(&[Packed(0, 0, 0), Packed(1, 20, 300)]));
    let odd = Packed(1, 1 << 40, -3);
    let row: [f64; 9] =
        row!(gpu, odd_parameters([1, 2, 3], odd, half, Aligned(-5), (-6, 7.5), 'é', None, &many));
    let packed = (1_u64 << 40) as f64 - 2.0;
    assert_eq!(row, [3.0, packed, 0.75, -5.0, -6.0, 7.5, 233.0, 9.0, 321.0]);
}

#[test]
fn const_generics_large_arrays_and_function_pointers_agree_with_the_host() {
    let gpu = Gpu::with("types");
    let rows: Vec<[u64; 4]> = rows!(gpu, gpu::Shape::new(1, 40), large_arrays());
    assert_eq!(rows, (0..40).map(arrays).collect::<Vec<_>>());
}

#[test]
fn collections_formatting_and_parsing_agree_with_the_host() {
    let gpu = Gpu::with("collections");
    let rows: Vec<[u8; 96]> = rows!(gpu, gpu::Shape::new(1, 4), collections_and_text());
    for (n, row) in (0..).zip(rows) {
        assert_eq!(str::from_utf8(&row), str::from_utf8(&described(n)));
    }
}

#[test]
fn glam_agrees_with_the_host() {
    let gpu = Gpu::with("types");
    let row: [f32; 4] = row!(gpu, vectors(3.0));
    assert_eq!([row, geometry(3.0).to_array()], [[0.0, 4.0, -3.0, 16.0]; 2]);
}
