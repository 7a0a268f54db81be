use fixture_kernels::memory::*;
use gpu::kernel::Untyped;
use gpu::{Shape, read_static, write_static};

use crate::fixture::{Gpu, ptx_of, row, rows, run};

#[test]
fn static_and_dynamic_shared_memory_belong_to_one_block() {
    let gpu = Gpu::with("memory");
    let rows: Vec<[u32; 5]> =
        rows!(gpu, Shape::new(3, 64).with_shared_bytes(256), reverse_in_shared());
    for (i, [tile, array, dynamic, dynamic_size, total_size]) in (0..).zip(rows) {
        assert_eq!([tile, array, dynamic], [i ^ 63; 3]);
        assert_eq!(dynamic_size, 256);
        assert!(total_size >= 3 * 256, "{total_size}");
    }
}

#[test]
fn each_static_is_in_the_space_it_asked_for() {
    let gpu = Gpu::with("memory");
    let [global, shared, constant, local]: [u32; 4] = row!(gpu, address_spaces());
    // A GPU may keep constants in the global window too.
    assert_eq!([global, shared, constant & !1, local], [1, 2, 4, 8]);
}

#[test]
fn the_host_reads_and_writes_exported_statics() {
    let gpu = Gpu::with("memory");
    let run = || -> Vec<u32> { rows!(gpu, Shape::new(1, 4), exported_statics()) };
    assert_eq!(run(), [1, 2, 3, 4]);
    write_static!(gpu.device, WEIGHTS, &[9, 8, 7, 6]).unwrap();
    assert_eq!(run(), [9, 8, 7, 6]);
    assert_eq!(read_static!(gpu.device, CALLS).unwrap(), 18);
}

#[test]
fn vectors_grow_and_boxes_are_aligned() {
    let gpu = Gpu::with("memory");
    let rows: Vec<[u32; 3]> = rows!(gpu, Shape::new(1, 8), heap(20));
    for (t, row) in (0..).zip(rows) {
        assert_eq!(row, [(0..20 + t).map(|i| i * i).sum(), 20, 0]);
    }
}

#[test]
fn only_a_slice_that_cannot_change_uses_the_read_only_cache() {
    assert!(ptx_of("strided_sum").contains("ld.global.nc"));
    assert!(!ptx_of("reread_cell").contains("ld.global.nc"));
    let gpu = Gpu::with("memory");
    let mut cells = gpu.put(&[7_u32, 0]);
    run!(gpu, Shape::new(1, 1), reread_cell(Untyped::from(&mut cells), 0));
    assert_eq!(gpu.get(&cells), [8, 8]);
}

#[test]
fn a_generic_helper_sees_other_threads_writes_through_its_reference() {
    let gpu = Gpu::with("memory");
    let rows: Vec<[[u32; 2]; 2]> =
        rows!(gpu, Shape::new(1, 4).with_shared_bytes(128), tile_by_reference());
    assert_eq!(rows, [11, 10, 13, 12].map(|value| [[0, value]; 2]));
}

#[test]
fn a_strided_loop_visits_its_own_elements() {
    let (gpu, values) = (Gpu::with("memory"), (0..100).map(|i| i * i).collect::<Vec<u32>>());
    for stride in [1_usize, 7, 64, 1 << 40] {
        let sums: Vec<u32> = rows!(gpu, Shape::new(2, 64), strided_sum(&gpu.put(&values), stride));
        for (first, sum) in sums.into_iter().enumerate() {
            assert_eq!(sum, values.iter().skip(first).step_by(stride).sum::<u32>());
        }
    }
}

#[test]
fn atomics_count_in_shared_memory() {
    let mut random = fastrand::Rng::with_seed(6);
    let values: Vec<u8> = (0..1000).map(|_| random.u8(..)).collect();
    let mut bins = [0_u32; 64];
    values.iter().for_each(|&value| bins[usize::from(value / 4)] += 1);
    let gpu = Gpu::with("memory");
    let counts: Vec<u32> = rows!(gpu, Shape::new(1, 64), shared_histogram(&gpu.put(&values)));
    assert_eq!(counts, bins);
}
