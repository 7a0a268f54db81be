//! Memory and streams that are shared with other libraries, for which plain cust stands here.

use cust::memory::{DeviceBox, DeviceBuffer};
use cust::stream::{Stream, StreamFlags};
use cust::sys::{CUresult, cuMemcpyDtoDAsync_v2};
use gpu::{Loan, Shape, launch};
use host::kernels;

use crate::support::{Test, assert_refused, device, everywhere};

#[test]
fn custs_buffers_are_arguments() -> Test {
    everywhere(4, |device| {
        let (stream, one) = (device.stream()?, Shape::covering(1));
        let (a, b) = (DeviceBuffer::from_slice(&[1.0, 2.0])?, stream.to_device(&[10.0, 20.0])?);
        let (mut c, mut boxed) = (DeviceBuffer::zeroed(2)?, DeviceBox::new(&0.0)?);
        let empty = DeviceBuffer::<f32>::from_slice(&[])?;
        // SAFETY: the lengths agree, and the wait comes before any other use.
        unsafe {
            launch!(stream, one, kernels_gpu::vector_add(&a, &b, &mut c))?;
            launch!(stream, one, kernels_gpu::add_one(&c.index(1..), &mut boxed))?;
            launch!(stream, one, kernels_gpu::add_one(&empty, &mut boxed))?;
        }
        stream.synchronize()?;
        assert_eq!((c.as_host_vec()?, boxed.as_host_value()?), (vec![11.0, 22.0], 23.0));
        Ok(())
    })
}

#[test]
fn borrowed_memory_is_ordered_and_outlives_its_use() -> Test {
    everywhere(4, |device| {
        let (first, second) = (device.stream()?, device.stream()?);
        let (theirs, mut result) = (DeviceBuffer::<f32>::zeroed(4)?, device.alloc_pinned(3)?);
        device.synchronize()?;
        // SAFETY: `theirs` has four values, and is next used after the drop below.
        let mut ours = unsafe { device.borrow_raw::<f32>(theirs.as_device_ptr().as_raw() + 4, 3)? };
        first.fill(&mut ours, 2.0)?;
        kernels::add_one(&second, &ours, &mut result)?;
        drop(ours);
        let values = theirs.as_host_vec()?;
        drop(theirs);
        assert_eq!((values, &*result.read()?), (vec![0.0, 2.0, 2.0, 2.0], &[3.0; 3][..]));
        Ok(())
    })
}

#[test]
fn an_address_that_is_not_the_devices_is_refused() -> Test {
    let device = device();
    let (theirs, on_host) = (DeviceBuffer::<u32>::zeroed(4)?, [0_u32; 4]);
    let start = theirs.as_device_ptr().as_raw();
    for (address, len, message) in [
        (0, 1, "not memory of device 0"),
        (on_host.as_ptr() as u64, 4, "not memory of device 0"),
        (start + 1, 1, "not aligned"),
        (start, 1 << 55, "not memory of device 0"),
        (start, usize::MAX, "more than any memory"),
    ] {
        // SAFETY: each is refused before it is used.
        assert_refused(unsafe { device.borrow_raw::<u32>(address, len) }, &[message]);
    }
    Ok(())
}

#[test]
fn lent_buffers_are_ordered_and_kept_on_an_adopted_stream() -> Test {
    everywhere(4, |device| {
        let (ours, theirs) = (device.stream()?, Stream::new(StreamFlags::DEFAULT, None)?);
        // SAFETY: `theirs` is dropped last.
        let adopted = unsafe { device.adopt_stream(theirs.as_inner())? };
        let (mut from, mut to) = (ours.alloc_pooled(4)?, device.alloc::<u32>(4)?);
        ours.fill(&mut from, 7_u32)?;
        let status =
            adopted.lend([Loan::from(&from), Loan::from(&mut to)], |raw, [from, to]| {
                // A wait in the meantime must not pass for a wait for what follows.
                adopted.synchronize().expect("no fault");
                // SAFETY: both loans have 16 bytes.
                unsafe { cuMemcpyDtoDAsync_v2(to, from, 16, raw) }
            })?;
        assert_eq!(status, CUresult::CUDA_SUCCESS);
        drop(from);
        ours.fill(&mut ours.alloc_pooled(4)?, 9_u32)?;
        assert_eq!(ours.to_vec(&to)?, [7; 4]);
        drop(adopted);
        Ok(theirs.synchronize()?)
    })
}
