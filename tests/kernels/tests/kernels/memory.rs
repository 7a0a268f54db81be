use cust::memory::CopyDestination;

use crate::device::{Buffer, Gpu, ptx_of};

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn static_and_dynamic_shared_memory_belong_to_one_block() {
    let rows: Vec<[u32; 5]> =
        Gpu::new().kernel("reverse_in_shared").shape(3, 64).shared_bytes(256).rows();
    for (i, [tile, array, dynamic, dynamic_size, total_size]) in (0..).zip(rows) {
        assert_eq!([tile, array, dynamic], [i ^ 63; 3]);
        assert_eq!(dynamic_size, 256);
        assert!(total_size >= 3 * 256, "{total_size}");
    }
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn each_static_is_in_the_space_it_asked_for() {
    let gpu = Gpu::new();
    let out = Buffer::new(&[0_u32; 4]);
    gpu.kernel("address_spaces").pointer(&out).run();
    let [global, shared, constant, local] = out.read()[..] else { unreachable!() };
    // A GPU may keep constants in the global window too.
    assert_eq!([global, shared, constant & !1, local], [1, 2, 4, 8]);
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn the_host_reads_and_writes_exported_statics() {
    let gpu = Gpu::new();
    let run = || gpu.kernel("exported_statics").shape(1, 4).rows::<u32>();
    assert_eq!(run(), [1, 2, 3, 4]);
    gpu.module.get_global::<[u32; 4]>(c"WEIGHTS").unwrap().copy_from(&[9, 8, 7, 6]).unwrap();
    assert_eq!(run(), [9, 8, 7, 6]);
    let mut calls = 0_u32;
    gpu.module.get_global(c"CALLS").unwrap().copy_to(&mut calls).unwrap();
    assert_eq!(calls, 18);
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn vectors_grow_and_boxes_are_aligned() {
    let rows: Vec<[u32; 3]> = Gpu::new().kernel("heap").shape(1, 8).value(20_u32).rows();
    for (t, row) in (0..).zip(rows) {
        assert_eq!(row, [(0..20 + t).map(|i| i * i).sum(), 20, 0]);
    }
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn only_a_slice_that_cannot_change_uses_the_read_only_cache() {
    assert!(ptx_of("strided_sum").contains("ld.global.nc"));
    assert!(!ptx_of("reread_cell").contains("ld.global.nc"));
    let (gpu, cells) = (Gpu::new(), Buffer::new(&[7_u32, 0]));
    gpu.kernel("reread_cell").pointer(&cells).value(2_usize).pointer(&cells).run();
    assert_eq!(cells.read(), [8, 8]);
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn a_generic_helper_sees_other_threads_writes_through_its_reference() {
    let gpu = Gpu::new();
    let launch = gpu.kernel("tile_by_reference").shape(1, 4).shared_bytes(128);
    assert_eq!(launch.rows::<[[u32; 2]; 2]>(), [11, 10, 13, 12].map(|value| [[0, value]; 2]));
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn a_strided_loop_visits_its_own_elements() {
    let (gpu, values) = (Gpu::new(), (0..100).map(|i| i * i).collect::<Vec<u32>>());
    for stride in [1_usize, 7, 64, 1 << 40] {
        let sums: Vec<u32> =
            gpu.kernel("strided_sum").shape(2, 64).slice(&values).value(stride).rows();
        for (first, sum) in sums.into_iter().enumerate() {
            assert_eq!(sum, values.iter().skip(first).step_by(stride).sum::<u32>());
        }
    }
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn atomics_count_in_shared_memory() {
    let mut random = fastrand::Rng::with_seed(6);
    let values: Vec<u8> = (0..1000).map(|_| random.u8(..)).collect();
    let mut bins = [0_u32; 64];
    values.iter().for_each(|&value| bins[usize::from(value / 4)] += 1);
    assert_eq!(
        Gpu::new().kernel("shared_histogram").shape(1, 64).slice(&values).rows::<u32>(),
        bins
    );
}
