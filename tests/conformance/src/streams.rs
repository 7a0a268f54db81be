//! Streams and events.

use crate::driver::*;

extern "C" fn allocate(_: CUstream, _: u32, status: *mut c_void) {
    // SAFETY: the case below gives the place, and waits.
    unsafe { *status.cast() = cuMemAlloc_v2(&mut 0, 4) };
}

cases! {
    Assumed "a stream with unknown flags" => "INVALID_VALUE" { cuStreamCreate(&mut null_mut(), 64) }
    Documented "a priority out of range is clamped" => "SUCCESS true" {
        let (mut greatest, mut priority) = (0, 1);
        must(cuCtxGetStreamPriorityRange(&mut 0, &mut greatest));
        let stream = made!(cuStreamCreateWithPriority(0, -1000));
        (cuStreamGetPriority(stream, &mut priority), priority == greatest)
    }
    Documented "a query of an idle stream" => "SUCCESS" { cuStreamQuery(stream()) }
    Assumed "destroying the null stream" => "INVALID_HANDLE" { cuStreamDestroy_v2(null_mut()) }
    Assumed "waiting for a destroyed stream" => "INVALID_HANDLE" {
        let stream = stream();
        must(cuStreamDestroy_v2(stream));
        cuStreamSynchronize(stream)
    }
    Documented "work on a destroyed stream still runs" => "SUCCESS 7" {
        let (stream, buffer, mut value) = (stream(), buffer(), 0_u32);
        must(cuMemsetD32Async(buffer, 7, 1, stream));
        must(cuStreamDestroy_v2(stream));
        must(cuCtxSynchronize());
        (cuMemcpyDtoH_v2((&raw mut value).cast(), buffer, 4), value)
    }
    Assumed "waiting for a stream with no current context" => "SUCCESS" {
        let stream = stream() as usize;
        on_another_thread(|| cuStreamSynchronize(stream as _))
    }
    Assumed "a null host function" => "INVALID_VALUE" { cuLaunchHostFunc(stream(), None, null_mut()) }
    Assumed "a driver call from a callback" => "NOT_PERMITTED" {
        type Callback = extern "C" fn(CUstream, u32, *mut c_void);
        let (callback, mut status) = (std::mem::transmute::<Callback, CUstreamCallback>(allocate), 0_u32);
        must(cuStreamAddCallback(stream(), callback, (&raw mut status).cast(), 0));
        must(cuCtxSynchronize());
        status
    }

    Assumed "an event with unknown flags" => "INVALID_VALUE" { cuEventCreate(&mut null_mut(), 64) }
    Documented "an interprocess event with timing" => "INVALID_VALUE" { cuEventCreate(&mut null_mut(), 4) }
    Documented "a query of and waits for an unrecorded event" => "SUCCESS SUCCESS SUCCESS" {
        [cuEventQuery(event()), cuEventSynchronize(event()), cuStreamWaitEvent(stream(), event(), 0)]
    }
    Documented "the time to an unrecorded event" => "INVALID_HANDLE" {
        cuEventElapsedTime(&mut 0.0, recorded(stream()), event())
    }
    Documented "the time of an event without timing" => "INVALID_HANDLE" {
        let event = made!(cuEventCreate(2));
        must(cuEventRecord(event, stream()));
        must(cuEventSynchronize(event));
        cuEventElapsedTime(&mut 0.0, event, event)
    }
    Assumed "the time from an event to itself" => "SUCCESS 0.0" {
        let (event, mut time) = (recorded(stream()), 1.0);
        must(cuEventSynchronize(event));
        (cuEventElapsedTime(&mut time, event, event), time)
    }
    Assumed "recording, querying and destroying a null event" => "INVALID_HANDLE INVALID_HANDLE INVALID_HANDLE" {
        [cuEventRecord(null_mut(), stream()), cuEventQuery(null_mut()), cuEventDestroy_v2(null_mut())]
    }
    Assumed "a query of a destroyed event" => "INVALID_HANDLE" {
        let event = event();
        must(cuEventDestroy_v2(event));
        cuEventQuery(event)
    }
    Documented "recording an event on another context's stream" => "INVALID_HANDLE" {
        let event = event();
        context();
        cuEventRecord(event, stream())
    }
    Documented "waiting for another context's event" => "SUCCESS" {
        let event = recorded(stream());
        context();
        cuStreamWaitEvent(stream(), event, 0)
    }
}
