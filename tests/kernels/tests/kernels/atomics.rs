use std::sync::atomic::Ordering::Relaxed;

use fixture_kernels::atomics::Counters;

use crate::device::{Buffer, Gpu, ptx_of};

/// The atomic instructions and fences of a kernel, in order.
fn orderings(kernel: &str) -> Vec<&'static str> {
    let opcodes = ptx_of(kernel)
        .lines()
        .filter_map(|line| line.split([' ', '\t', ';']).find(|word| !word.is_empty()));
    opcodes.filter(|opcode| opcode.starts_with("atom") || opcode.starts_with("fence")).collect()
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn core_atomics_agree_with_the_host() {
    let fresh = || Counters {
        wide: 1.into(),
        words: [0, 0, 0, 0, u32::MAX, 1].map(Into::into),
        least: 0.into(),
        bytes: [1, 2, 3, 4].map(Into::into),
    };
    let expected = fresh();
    (0..192).for_each(|t| expected.update(t));

    let gpu = Gpu::new();
    let counters = Buffer::new(&[fresh()]);
    gpu.kernel("core_atomics").shape(3, 64).pointer(&counters).run();
    let values = |c: &Counters| {
        format!("{} {:?} {:?} {:?}", c.wide.load(Relaxed), c.words, c.least, c.bytes)
    };
    assert_eq!(values(&counters.read()[0]), values(&expected));
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn an_acquire_release_add_publishes_between_blocks() {
    assert_eq!(
        orderings("last_block_sums"),
        ["fence.acq_rel.sys", "atom.global.add.u32", "fence.acq_rel.sys"]
    );
    let gpu = Gpu::new();
    let [values, arrived, sum] = [40, 1, 1].map(|len| Buffer::new(&vec![0_u32; len]));
    gpu.kernel("last_block_sums")
        .shape(40, 1)
        .pointer(&values)
        .pointer(&arrived)
        .pointer(&sum)
        .run();
    assert_eq!(sum.read(), [820]);
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn a_spin_lock_guards_plain_memory() {
    let gpu = Gpu::new();
    let [lock, total] = [(); 2].map(|()| Buffer::new(&[0_u32]));
    gpu.kernel("locked_increment").shape(20, 1).pointer(&lock).pointer(&total).run();
    assert_eq!([lock.read(), total.read()], [[0], [40]]);
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn float_atomics_add_at_every_ordering() {
    let gpu = Gpu::new();
    let (device, wide, block) =
        (Buffer::new(&[1.0_f32]), Buffer::new(&[1.0_f64]), Buffer::new(&[1.0_f32]));
    gpu.kernel("float_sums").shape(1, 100).pointer(&device).pointer(&wide).pointer(&block).run();
    assert_eq!((device.read()[0], wide.read()[0], block.read()[0]), (51.0, -24.0, 201.0));
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn system_atomics_have_system_scope() {
    let opcodes = orderings("system_float");
    assert!(
        opcodes.len() >= 6 && opcodes.iter().all(|opcode| opcode.contains(".sys")),
        "{opcodes:?}"
    );
    let gpu = Gpu::new();
    let cell = Buffer::new(&[0.0_f32]);
    assert_eq!(
        gpu.kernel("system_float").pointer(&cell).row::<[f32; 5]>(),
        [-1.5, 1.5, -1.5, 1.5, 2.5]
    );
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn raw_operations_work_on_every_type() {
    fn check<T: Copy + PartialEq + std::fmt::Debug>(
        gpu: &Gpu,
        kernel: &'static str,
        a: T,
        b: T,
        results: &[T],
    ) {
        let out = Buffer::new(&vec![[b; 2]; results.len()]);
        gpu.kernel(kernel).value(a).value(b).pointer(&out).run();
        assert_eq!(
            out.read(),
            results.iter().map(|&new| [a, new]).collect::<Vec<_>>(),
            "{kernel}({a:?}, {b:?})"
        );
    }
    let gpu = Gpu::new();
    macro_rules! integers {
        ($($type:ty)*) => {$(
            for (a, b) in [(12, 10), (<$type>::MAX, 3), (<$type>::MIN, !5), (7, <$type>::MIN)] {
                let (add, sub) = (<$type>::wrapping_add, <$type>::wrapping_sub);
                let results = [b, b, add(a, b), sub(a, b), a & b, a | b, a ^ b, a.min(b), a.max(b), add(a, 1), sub(a, 1)];
                check(&gpu, concat!("raw_atomics_", stringify!($type)), a, b, &results);
            }
        )*};
    }
    integers!(u32 i32 u64 i64);
    check(&gpu, "raw_atomics_f32", 1.5_f32, 4.0, &[4.0, 4.0, 5.5, -2.5]);
    check(&gpu, "raw_atomics_f64", 1.5_f64, 4.0, &[4.0, 4.0, 5.5, -2.5]);
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn raw_loads_and_stores_work_at_every_scope() {
    let gpu = Gpu::new();
    let (narrow, wide) = (Buffer::new(&[1_u32]), Buffer::new(&[u64::from(u32::MAX)]));
    gpu.kernel("raw_loads_and_stores").pointer(&narrow).pointer(&wide).run();
    assert_eq!((narrow.read()[0], wide.read()[0]), (10, (1 << 32) + 8));
}
