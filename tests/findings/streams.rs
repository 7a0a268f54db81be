//! Work on two streams that nothing orders.

use cust::error::CudaResult;
use cust::memory::{AsyncCopyDestination, LockedBuffer};
use cust::prelude::*;
use cust::stream::StreamWaitEventFlags;

use crate::child::{Argument, Gpu, counting, fresh};

/// If `control`, makes the second stream wait for what the first has been given so far.
fn order(gpu: &Gpu, control: bool) -> CudaResult<()> {
    let event = Event::new(EventFlags::DISABLE_TIMING)?;
    event.record(&gpu.streams[0])?;
    if control { gpu.streams[1].wait_event(event, StreamWaitEventFlags::DEFAULT) } else { Ok(()) }
}

fn producer_and_consumer(gpu: &Gpu, middle: DeviceBuffer<u32>, control: bool) -> CudaResult<()> {
    let out = fresh(64)?;
    queue!(gpu.number(2, 32, 0, gpu.streams[0])(middle, middle.len(), true))?;
    order(gpu, control)?;
    queue!(gpu.double(2, 32, 0, gpu.streams[1])(middle, out))?;
    gpu.wait()?;
    assert!(!control || out.as_host_vec()?[63] == 126);
    Ok(())
}

finding!(missing_event_between_kernels, UnderAll, |gpu, control| {
    producer_and_consumer(gpu, DeviceBuffer::from_slice(&[0; 64])?, control)
});

// When the consumer runs first it reads what nothing wrote, but the cause is still the event.
finding!(missing_event_before_a_first_read, UnderAll, |gpu, control| {
    producer_and_consumer(gpu, fresh(64)?, control)
});

finding!(missing_event_before_a_copy_out, UnderAll, |gpu, control| {
    let (out, mut host) = (counting(64)?, LockedBuffer::new(&0, 64)?);
    queue!(gpu.number(2, 32, 0, gpu.streams[0])(out, out.len(), true))?;
    order(gpu, control)?;
    // SAFETY: both buffers outlive the wait.
    unsafe { out.async_copy_to(&mut host, &gpu.streams[1])? };
    gpu.wait()
});

finding!(input_overwritten_too_soon, UnderAll, |gpu, control| {
    let (mut input, out, next) = (counting(64)?, fresh(64)?, LockedBuffer::new(&0, 64)?);
    queue!(gpu.double(2, 32, 0, gpu.streams[0])(input, out))?;
    order(gpu, control)?;
    // SAFETY: both buffers outlive the wait.
    unsafe { input.async_copy_from(&next, &gpu.streams[1])? };
    gpu.wait()
});
