//! Events, and what happens without one.

use std::time::Duration;

use cust::prelude::{DeviceBuffer, Module, Stream, StreamFlags};
use gpu_report::Recorder;
use host::kernels;
use host::workloads::streams;

use crate::support::{SIM, Test, alone, assert_refused, device, everywhere};

#[test]
fn the_event_makes_every_schedule_right() -> Test {
    everywhere(16, |device| {
        let made = streams::run(&device, &mut Recorder::start(), &[1.0, 2.0, 3.0, 4.0], &[3.0])?;
        assert_eq!(made.y, [4.0, 6.0, 8.0, 10.0]);
        assert_eq!(device.traffic().bytes_to_host, 16, "only y comes back");
        assert_eq!(device.stream()?.to_vec(&made.z)?, [9.0]);
        Ok(())
    })
}

/// `gpu` would add the wait itself, so this is plain cust.
#[test]
fn without_the_wait_some_schedule_is_wrong() {
    let body = || {
        let _context = cust::quick_init()?;
        let loaded = Module::from_ptx(host::PTX, &[])?;
        let (a, b) = (loaded.get_function("add_one")?, loaded.get_function("times_two")?);
        let stream = || Stream::new(StreamFlags::DEFAULT, None);
        let (s0, s1) = (stream()?, stream()?);
        let x = DeviceBuffer::from_slice(&[1.0_f32, 2.0, 3.0, 4.0])?;
        let (u, y) = (DeviceBuffer::<f32>::zeroed(4)?, DeviceBuffer::<f32>::zeroed(4)?);
        // SAFETY: the arguments match, and the race is over plain numbers on the simulator.
        unsafe {
            cust::launch!(a<<<1, 4, 0, s0>>>(x.as_device_ptr(), 4_usize, u.as_device_ptr()))?;
            cust::launch!(b<<<1, 4, 0, s1>>>(u.as_device_ptr(), 4_usize, y.as_device_ptr()))?;
        }
        s1.synchronize()?;
        println!("y = {:?}", y.as_host_vec()?);
        Ok(())
    };
    let run =
        |seed: &str| alone(&[SIM, ("CUDA_SIM_CHECKS", "bounds"), ("CUDA_SIM_SEED", seed)], body);
    let runs = Vec::from_iter((0..16).map(|seed| run(&seed.to_string())));
    let gave = |text| runs.iter().any(|run| run.stdout.contains(text));
    assert!(gave("y = [0.0, 0.0, 0.0, 0.0]"), "B never overtook A");
    assert!(gave("y = [4.0, 6.0, 8.0, 10.0]"), "the bug never hid");
}

#[test]
fn an_event_is_reusable_and_times_work() -> Test {
    let device = device();
    let (stream, first, second) = (device.stream()?, device.stream()?, device.stream()?);
    let (mut start, mut end) = (device.event()?, device.event()?);
    let (mut x, mut y) = (device.alloc(1 << 18)?, device.alloc(1 << 18)?);
    for value in [1.0, 2.0] {
        stream.fill(&mut x, value)?;
        stream.record(&mut start)?;
        kernels::add_one(&stream, &x, &mut y)?;
        stream.record(&mut end)?;
        first.wait(&end)?;
        second.wait(&end)?;
        while !end.is_done()? {}
        assert!(end.since(&start)? > Duration::ZERO);
        assert_eq!(start.since(&end)?, Duration::ZERO);
        assert_eq!(second.to_vec(y.slice(..1)?)?, [value + 1.0]);
    }
    Ok(())
}

#[test]
fn an_event_that_was_never_recorded_is_an_error() -> Test {
    let device = device();
    let event = device.event()?;
    assert_refused(device.stream()?.wait(&event), &["never recorded"]);
    assert_refused(event.synchronize(), &["never recorded"]);
    assert_refused(event.is_done(), &["never recorded"]);
    Ok(())
}
