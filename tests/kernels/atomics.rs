use std::mem::transmute;
use std::sync::atomic::Ordering::Relaxed;

use fixture_kernels::atomics::*;
use gpu::Shape;
use gpu::kernel::Untyped;

use crate::fixture::{Gpu, ptx_of, row, run};

/// The atomic instructions and fences of a kernel, in order.
fn orderings(kernel: &str) -> Vec<&'static str> {
    let opcodes =
        ptx_of(kernel).lines().filter_map(|line| line.trim().split([' ', '\t', ';']).next());
    opcodes.filter(|opcode| opcode.starts_with("atom") || opcode.starts_with("fence")).collect()
}

#[test]
fn core_atomics_agree_with_the_host() {
    let fresh = || Counters {
        wide: 1.into(),
        words: [0, 0, 0, 0, u32::MAX, 1].map(Into::into),
        least: 0.into(),
        bytes: [1, 2, 3, 4].map(Into::into),
    };
    let expected = fresh();
    (0..192).for_each(|t| expected.update(t));

    let gpu = Gpu::with("atomics");
    // SAFETY: `Counters` is five words with no padding, and any bytes are valid for it.
    let mut words = gpu.put(&unsafe { transmute::<Counters, [u64; 5]>(fresh()) });
    run!(gpu, Shape::new(3, 64), core_atomics(Untyped::from(&mut words)));
    // SAFETY: as above.
    let counters = unsafe { transmute::<[u64; 5], Counters>(gpu.get(&words).try_into().unwrap()) };
    let values = |c: &Counters| {
        format!("{} {:?} {:?} {:?}", c.wide.load(Relaxed), c.words, c.least, c.bytes)
    };
    assert_eq!(values(&counters), values(&expected));
}

#[test]
fn an_acquire_release_add_publishes_between_blocks() {
    let fence = "fence.acq_rel.sys";
    assert_eq!(orderings("last_block_sums"), [fence, "atom.global.add.u32", fence]);
    let gpu = Gpu::with("atomics");
    let [mut values, mut arrived, mut sum] = [40, 1, 1].map(|len| gpu.put(&vec![0_u32; len]));
    run!(gpu, Shape::new(40, 1), last_block_sums(&mut values, &mut arrived, &mut sum));
    assert_eq!(gpu.get(&sum), [820]);
}

#[test]
fn a_spin_lock_guards_plain_memory() {
    let gpu = Gpu::with("atomics");
    let [mut lock, mut total] = [(); 2].map(|()| gpu.put(&[0_u32]));
    run!(gpu, Shape::new(20, 1), locked_increment(&mut lock, &mut total));
    assert_eq!([gpu.get(&lock), gpu.get(&total)], [[0], [40]]);
}

#[test]
fn float_atomics_add_at_every_ordering() {
    let gpu = Gpu::with("atomics");
    let (mut device, mut wide, mut block) =
        (gpu.put(&[1.0_f32]), gpu.put(&[1.0_f64]), gpu.put(&[1.0_f32]));
    run!(gpu, Shape::new(1, 100), float_sums(&mut device, &mut wide, &mut block));
    assert_eq!((gpu.get(&device)[0], gpu.get(&wide)[0], gpu.get(&block)[0]), (51.0, -24.0, 201.0));
}

#[test]
fn system_atomics_have_system_scope() {
    let opcodes = orderings("system_float");
    assert!(opcodes.len() >= 6 && opcodes.iter().all(|it| it.contains(".sys")), "{opcodes:?}");
    let gpu = Gpu::with("atomics");
    let olds: [f32; 5] = row!(gpu, system_float(&mut gpu.put(&[0.0_f32])));
    assert_eq!(olds, [-1.5, 1.5, -1.5, 1.5, 2.5]);
}

#[test]
fn raw_operations_work_on_every_type() {
    let gpu = Gpu::with("atomics");
    macro_rules! check {
        ($kernel:ident, $a:expr, $b:expr, $results:expr) => {
            let mut out = gpu.put(&$results.map(|_| [$b; 2]));
            run!(gpu, Shape::new(1, 1), $kernel($a, $b, &mut out));
            assert_eq!(gpu.get(&out), $results.map(|new| [$a, new]), "{}", stringify!($kernel));
        };
    }
    macro_rules! integers {
        ($($type:ident $kernel:ident),*) => {$(
            for (a, b) in [(12 as $type, 10 as $type), (<$type>::MAX, 3), (<$type>::MIN, !5), (7, <$type>::MIN)] {
                let (add, sub) = (<$type>::wrapping_add, <$type>::wrapping_sub);
                let results = [b, b, add(a, b), sub(a, b), a & b, a | b, a ^ b, a.min(b), a.max(b), add(a, 1), sub(a, 1)];
                check!($kernel, a, b, results);
            }
        )*};
    }
    integers!(u32 raw_atomics_u32, i32 raw_atomics_i32, u64 raw_atomics_u64, i64 raw_atomics_i64);
    check!(raw_atomics_f32, 1.5_f32, 4.0_f32, [4.0, 4.0, 5.5, -2.5]);
    check!(raw_atomics_f64, 1.5_f64, 4.0_f64, [4.0, 4.0, 5.5, -2.5]);
}

#[test]
fn raw_loads_and_stores_work_at_every_scope() {
    let gpu = Gpu::with("atomics");
    let (mut narrow, mut wide) = (gpu.put(&[1_u32]), gpu.put(&[u64::from(u32::MAX)]));
    run!(gpu, Shape::new(1, 1), raw_loads_and_stores(&mut narrow, &mut wide));
    assert_eq!((gpu.get(&narrow)[0], gpu.get(&wide)[0]), (10, (1 << 32) + 8));
}
