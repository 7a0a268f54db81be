//! Other crates' types, and structs of the user's own.

use glam::{Mat4, Vec3};
use glam_of_cuda_std as old;
use gpu::{Plain, Shape, launch};
use ndarray::{Array, s};

use crate::support::{Test, assert_refused, device, device_and_stream, module};

#[derive(Debug, Clone, Copy, PartialEq, Plain)]
#[repr(C)]
struct Body {
    position: Vec3,
    charge: [cuda_std::f16; 2],
    history: [u32; 33],
}

#[derive(Debug, Clone, Copy, PartialEq, gpu::Plain)]
#[repr(C)]
struct Pair<T>(T, T);

/// Stores the last float of its by-value parameter.
fn last_float(name: &str, size: usize, align: usize) -> String {
    format!(
        ".visible .entry {name}(.param .align {align} .b8 value[{size}], .param .u64 out) {{
            .reg .b32 %last;
            .reg .b64 %out;
            ld.param.b32 %last, [value+{}];
            ld.param.u64 %out, [out];
            st.b32 [%out], %last;
            ret;
        }}",
        size - 4
    )
}

unsafe fn of_matrix(_: Mat4, _: *mut Vec3) {}
unsafe fn of_vector(_: old::Vec3, _: *mut old::Vec2) {}
unsafe fn of_pair(_: Pair<f32>, _: *mut Body) {}

#[test]
fn glam_and_derived_types_fill_buffers_and_pass_by_value() -> Test {
    let ((device, s), one) = (device_and_stream(), Shape::new(1, 1));
    let kernels = [("of_matrix", 64, 16), ("of_vector", 12, 4), ("of_pair", 8, 4)];
    device.load(&module(
        &kernels.map(|(name, size, align)| last_float(name, size, align)).concat(),
    ))?;
    let body = Body { position: Vec3::ONE, charge: [cuda_std::f16::ONE; 2], history: [7; 33] };
    let (mut bodies, mut points) = (s.to_device(&[body])?, s.to_device(&[Vec3::Y])?);
    let mut flat = device.alloc_pinned::<old::Vec2>(1)?;
    // SAFETY: each kernel writes the first float of its output.
    unsafe {
        launch!(s, one, of_matrix(Mat4::IDENTITY * 4.0, &mut points))?;
        launch!(s, one, of_vector(old::vec3(1.0, 2.0, 3.0), &mut flat))?;
        launch!(s, one, of_pair(Pair(5.0, 6.0), &mut bodies))?;
    }
    assert_eq!(s.to_vec(&points)?, [Vec3::new(4.0, 1.0, 0.0)]);
    assert_eq!(*flat.read()?, [old::vec2(3.0, 0.0)]);
    assert_eq!(s.to_vec(&bodies)?, [Body { position: Vec3::new(6.0, 1.0, 1.0), ..body }]);
    assert_eq!(*device.alloc_pinned::<Pair<u8>>(1)?.read()?, [Pair(0, 0)]);
    Ok(())
}

#[test]
fn arrays_of_any_layout_arrive_in_row_major_order() -> Test {
    let stream = device().stream()?;
    let array = Array::from_shape_fn((3, 4), |(row, column)| (10 * row + column) as f32);
    for view in [array.view(), array.t(), array.slice(s![..;-1, 1..;2]), array.slice(s![..0, ..])] {
        let buffer = stream.array_to_device(&view)?;
        assert_eq!(stream.to_vec(&buffer)?, Vec::from_iter(view.iter().copied()));
        assert_eq!(stream.to_array(&buffer, view.dim())?, view);
    }
    let buffer = stream.array_to_device(&array)?;
    assert_refused(stream.to_array(&buffer, (5, 2)), &["12 elements", "[5, 2]", "types.rs"]);
    assert_refused(stream.to_array(&buffer, (usize::MAX, 2)), &["do not make an array"]);
    Ok(())
}
