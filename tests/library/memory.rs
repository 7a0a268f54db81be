//! Buffers of each kind, ranges, copies and fills.

use gpu::device::Bytes;
use gpu::{ErrorKind, Plain, Stream};
use host::kernels;

use crate::support::{
    SIM, Test, assert_has, assert_refused, device, device_and_stream, passes_alone,
};

#[test]
fn copies_go_in_all_four_directions_and_are_counted() -> Test {
    let (device, stream) = device_and_stream();
    let first = device.to_pinned(&[1_u16, 2, 3])?;
    let (mut second, mut last) = (device.alloc_pinned(3)?, device.alloc_pinned(3)?);
    let (mut third, mut fourth) = (device.alloc(3)?, device.alloc(3)?);
    stream.copy(&first, &mut second)?;
    stream.copy(&second, &mut third)?;
    stream.copy(&third, &mut fourth)?;
    stream.copy(&fourth, &mut last)?;
    assert_eq!(*last.read()?, [1, 2, 3]);
    let traffic = device.traffic();
    assert_eq!((traffic.bytes_to_device, traffic.bytes_to_host, traffic.allocations), (6, 6, 5));
    Ok(())
}

#[test]
fn fills_and_copies_keep_to_their_ranges() -> Test {
    let stream = device().stream()?;
    let mut words = stream.to_device(&[9_u32; 6])?;
    stream.fill(words.slice_mut(1..3)?, 0x0102_0304)?;
    stream.zero(words.slice_mut(5..)?)?;
    stream.upload(&[5], words.slice_mut(3..=3)?)?;
    assert_eq!(stream.to_vec(&words)?, [9, 0x0102_0304, 0x0102_0304, 5, 9, 0]);

    let (left, right) = words.slice_mut(..)?.split_at(3)?;
    stream.copy(&right, left)?;
    assert_eq!(stream.to_vec(words.slice(..4)?.slice(1..)?)?, [9, 0, 5]);

    let (mut halves, mut bytes) = (stream.to_device(&[1_i16; 3])?, stream.to_device(&[1_u8; 3])?);
    stream.fill(halves.slice_mut(1..)?, -2)?;
    stream.fill(bytes.slice_mut(..2)?, 200)?;
    assert_eq!(stream.to_vec(&halves)?, [1, -2, -2]);
    assert_eq!(stream.to_vec(&bytes)?, [200, 200, 1]);
    Ok(())
}

#[test]
fn a_fill_takes_values_of_any_size() -> Test {
    fn check<T: Plain + PartialEq + std::fmt::Debug>(value: T) -> Test {
        let (device, mut random) = (device(), fastrand::Rng::with_seed(4));
        let stream = device.stream()?;
        for _ in 0..6 {
            let (start, len) = (random.usize(..4), random.usize(..40));
            let mut expected = [T::zeroed(); 44];
            expected[start..start + len].fill(value);
            let (mut plain, mut pinned) = (device.alloc(44)?, device.alloc_pinned(44)?);
            stream.fill(pinned.slice_mut(start..start + len)?, value)?;
            let fill = |stream: &Stream| stream.fill(plain.slice_mut(start..start + len)?, value);
            stream.replay(&device.capture(fill)?)?;
            assert_eq!([stream.to_vec(&plain)?, pinned.read()?.to_vec()], [&expected[..]; 2]);
        }
        Ok(())
    }
    check(0.1_f64)?;
    check(u64::MAX)?;
    check::<gpu::f16>(cuda_std::f16::MAX)?;
    check(gpu::bf16::from_f32(-2.0))?;
    check([1_u8, 2, 3])?;
    check([1_u16, 2, 1])?;
    check([1.5_f32, -2.0, 0.0, 1.5, 7.0])
}

#[test]
fn values_that_are_not_plain_data_make_the_round_trip() -> Test {
    let (stream, with_padding) = (device().stream()?, [(true, 1.5_f64), (false, -2.0)]);
    assert_eq!(stream.to_vec(&stream.to_device(&with_padding)?)?, with_padding);
    Ok(())
}

#[test]
fn memory_that_the_host_can_read_starts_as_zeros() -> Test {
    let device = device();
    for len in [1, 100, 1 << 16] {
        // The second round may get the first one's memory.
        for _ in 0..2 {
            let (mut pinned, mut managed) = (device.alloc_pinned(len)?, device.alloc_managed(len)?);
            assert!(pinned.read()?.iter().chain(&*managed.read()?).all(|&byte: &u8| byte == 0));
            pinned.write()?.fill(0xff);
            managed.write()?.fill(0xff);
        }
    }
    Ok(())
}

#[test]
fn empty_buffers_work_and_cost_nothing() -> Test {
    let (device, stream) = device_and_stream();
    let (mut a, mut b) = (device.alloc::<f32>(0)?, stream.alloc_pooled(0)?);
    let (mut pinned, managed) = (device.to_pinned(&[])?, device.alloc_managed(0)?);
    stream.zero(&mut a)?;
    stream.prefetch_to_device(&managed)?;
    kernels::tuned_add(&stream, &a, &managed, &mut b)?;
    stream.copy(&b, &mut pinned)?;
    assert!(pinned.read()?.is_empty() && stream.to_vec(&b)?.is_empty());
    assert_eq!(device.traffic(), Default::default());
    Ok(())
}

#[test]
fn bad_ranges_and_lengths_are_errors_at_the_callers_line() -> Test {
    let device = device();
    let (stream, a, mut b) = (device.stream()?, device.alloc::<u8>(4)?, device.alloc(5)?);
    let (result, line) = (stream.copy(&a, &mut b), line!());
    assert_refused(result, &["4 elements into 5", &format!("memory.rs:{line}")]);
    assert_refused(stream.upload(&[1], &mut b), &["1 elements into 5"]);
    assert_refused(stream.download(&a, &mut [0; 9]), &["4 elements into 9"]);
    assert_refused(a.slice(2..5), &["2..5 is not a range of 4", "memory.rs"]);
    assert_refused(a.slice(..=usize::MAX), &["not a range"]);
    assert_refused(b.slice_mut(..)?.split_at(6), &["not a range"]);
    assert_refused(device.alloc::<u64>(usize::MAX / 4), &["more than any memory"]);
    assert_refused(self::device().stream()?.zero(&mut b), &["another `Device`"]);
    Ok(())
}

#[test]
fn out_of_memory_gives_both_sizes_and_is_not_fatal() -> Test {
    let device = device();
    let too_much = 2 * device.properties().total_memory;
    let error = device.alloc::<u8>(too_much).expect_err("twice the memory");
    let ErrorKind::OutOfMemory { asked, free: Some(free), .. } = *error.kind() else {
        panic!("{error}")
    };
    assert_eq!(asked, too_much);
    let (asked, free) = (Bytes(asked as u64).to_string(), Bytes(free as u64).to_string());
    let parts = [&asked, &free, "cuMemAlloc", "CUDA_ERROR_OUT_OF_MEMORY (2)", "memory.rs:"];
    assert_has(&error.to_string(), &parts);

    let stream = device.stream()?;
    assert_eq!(stream.to_vec(&stream.to_device(&[7])?)?, [7]);
    Ok(())
}

#[test]
fn the_pool_reuses_memory_and_gives_way_to_other_allocations_and_may_be_missing() {
    for pools in ["0", "1"] {
        let small = [SIM, ("CUDA_SIM_MEMORY", "8388608"), ("CUDA_SIM_MEMORY_POOLS", pools)];
        let run = passes_alone(&small, |device| {
            let (stream, mut last) = (device.stream()?, device.alloc_pinned::<u8>(1)?);
            for value in 1..=20 {
                let mut scratch = stream.alloc_pooled::<u8>(3 << 20)?;
                stream.fill(&mut scratch, value)?;
                stream.copy(scratch.slice(..1)?, &mut last)?;
            }
            assert_eq!(*last.read()?, [20]);

            // The first is still waiting to be freed when the second is asked for.
            stream.fill(&mut stream.alloc_pooled::<u8>(6 << 20)?, 1)?;
            drop(device.alloc::<u8>(7 << 20)?);

            stream.fill(&mut stream.alloc_scratch::<u8>(6 << 20)?, 1)?;
            stream.synchronize()?;
            assert!(device.free_memory()? >= 6 << 20, "the pool keeps a quarter at most");
            println!("pools: {}", u8::from(device.properties().memory_pools));
            Ok(())
        });
        assert_has(&run.stdout, &[&format!("pools: {pools}")]);
    }
}

#[test]
fn lent_memory_is_zeroed_if_nothing_has_written_it() -> Test {
    let device = device();
    let (stream, mut lent) = (device.stream()?, device.alloc::<u32>(3)?);
    stream.lend([(&mut lent).into()], |_, _| ())?;
    assert_eq!(stream.to_vec(&lent)?, [0; 3]);
    Ok(())
}

#[test]
fn sizes_print_in_binary_units() {
    let texts = [0, 1023, 1024, 1536, 64 << 20, u64::MAX].map(|size| Bytes(size).to_string());
    assert_eq!(texts, ["0 B", "1023 B", "1 KiB", "1.50 KiB", "64 MiB", "16.00 EiB"]);
}

#[test]
fn an_empty_view_with_a_huge_axis_is_an_empty_vec() -> Test {
    let (device, stream) = device_and_stream();
    assert!(stream.view_to_vec(device.alloc::<u8>(0)?.view([0, 1 << 60])?)?.is_empty());
    Ok(())
}
