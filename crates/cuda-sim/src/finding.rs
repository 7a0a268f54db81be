//! The bugs that the driver's side finds, and how each reads. `ptx-vm` words those inside kernels.

use std::fmt::Display;
use std::io::{Write, stderr};

use driver_api::codes::*;
use ptx_vm::{Access, Extent, MemoryKind, Placement, Report};

use crate::call_site::CallSite;
use crate::races::{Party, Race};
use crate::schedule::StreamName;

/// Writes a message to stderr in one piece.
pub(crate) fn print(message: impl Display) {
    _ = stderr().write_all(format!("{message}\n").as_bytes());
}

/// Says that `what` is unsupported by the simulator, and returns `CUDA_ERROR_NOT_SUPPORTED`.
pub fn refuse(what: &str) -> u32 {
    print(Report::error(format_args!("{what} is unsupported by the simulator")));
    CUDA_ERROR_NOT_SUPPORTED
}

pub(crate) fn refuse_if(condition: bool, what: &str) -> Result<(), u32> {
    if condition { Err(refuse(what)) } else { Ok(()) }
}

const MISSING_EVENT: &str =
    "nothing orders them: record an event after one, and make the other's stream wait for it";
const EARLY_FREE: &str =
    "`cuMemFree` does not wait for memory from a pool: wait first, or use `cuMemFreeAsync`";

/// Prints a finding in a call's arguments, and returns the code that the call fails with.
pub(crate) fn raise(report: Report) -> u32 {
    print(report);
    CUDA_ERROR_INVALID_VALUE
}

/// Starts the report of a finding in the call at `site`.
pub(crate) fn in_call(site: &CallSite, title: impl Display) -> Report {
    located(Report::error(format_args!("{title} in `{}`", site.call)), site)
}

/// A copy or memset reaches outside every live allocation.
pub(crate) fn bad_range(
    site: &CallSite,
    access: Access,
    size: u64,
    placement: Placement,
    freed_by: Option<CallSite>,
) -> Report {
    let what = format!("{access} of {size} bytes");
    match placement {
        Placement::Freed { .. } => {
            let report = in_call(site, format_args!("use after free: {what}")).note(placement);
            freed(report, "freed", freed_by).help("free memory only after all work that uses it")
        }
        Placement::Live { extent, offset } => {
            let (end, size) = (i128::from(offset) + i128::from(size), extent.size);
            let help =
                format!("the range must lie within 0..{size}; is the count or the offset wrong?");
            in_call(site, format_args!("out-of-bounds {what}"))
                .note(format_args!("bytes {offset}..{end} of {extent}"))
                .help(help)
        }
        _ => in_call(site, format_args!("invalid {what}"))
            .note(placement)
            .help("this argument needs device memory; are source and destination swapped?"),
    }
}

pub(crate) fn double_free(site: &CallSite, extent: Extent, first: Option<CallSite>) -> Report {
    let report = in_call(site, "double free").note(format_args!("{extent} was freed already"));
    freed(report, "first freed", first).help("give each allocation one owner")
}

pub(crate) fn wrong_free(site: &CallSite, extent: Extent, made_by: &str) -> Report {
    let right_call = match extent.kind {
        MemoryKind::Pinned => "cuMemFreeHost",
        MemoryKind::Registered => "cuMemHostUnregister",
        _ => "cuMemFree",
    };
    in_call(site, "free by the wrong call")
        .note(format_args!("{extent} came from `{made_by}`"))
        .help(format_args!("release it with `{right_call}`"))
}

/// Memory from a pool is freed at once, and a queued copy or memset has yet to use it.
pub(crate) fn early_free(site: &CallSite, extent: Extent, user: &CallSite) -> Report {
    let report = in_call(site, "free of memory that is in use")
        .note(format_args!("a queued `{}` has yet to use {extent}", user.call));
    located(report, user).help(EARLY_FREE)
}

/// `writer` is the last kernel that wrote to the allocation.
pub(crate) fn unwritten(
    site: &CallSite,
    extent: Extent,
    offset: u64,
    writer: Option<&str>,
) -> Report {
    let report = in_call(site, "copy to the host of uninitialised memory")
        .note(format_args!("nothing has written byte {offset} of {extent}"));
    match writer {
        Some(kernel) => report
            .help(format_args!("kernel `{kernel}` filled only part of it; is the grid too small?")),
        None => report.help("fill it before this copy, or wait for the work that does"),
    }
}

/// A kernel on device `ours` used memory on device `theirs`, to which its context has no access.
pub(crate) fn foreign_memory(
    site: &CallSite,
    kernel: &str,
    extent: Extent,
    [ours, theirs]: [usize; 2],
    pooled: bool,
) -> Report {
    if ours == theirs {
        return in_call(site, format_args!("kernel `{kernel}` uses another context's memory"))
            .note(format_args!("{extent} belongs to a different context"))
            .help("copy it over with `cuMemcpyPeer`, or use managed memory");
    }
    let call = if pooled { "cuMemPoolSetAccess" } else { "cuCtxEnablePeerAccess" };
    in_call(site, format_args!("kernel `{kernel}` uses another device's memory"))
        .note(format_args!(
            "it runs on device {ours}, with no peer access to {extent} on device {theirs}"
        ))
        .help(format_args!("copy it over, or call `{call}` where the devices allow it"))
}

/// The device has room, and the host has none to stand in for it.
pub(crate) fn host_out_of_memory(site: &CallSite, size: u64) -> Report {
    in_call(site, "the host is out of memory")
        .note(format_args!(
            "the simulated device has room for {size} bytes, but keeps them in the host's memory"
        ))
        .help("use less, or lower CUDA_SIM_MEMORY to what the host can give")
}

#[cfg(unix)]
pub(crate) fn managed_touch(site: &CallSite, extent: Extent, offset: u64) -> Report {
    located(Report::error("the host touched managed memory while a kernel may be running"), site)
        .note(format_args!("byte {offset} of {extent}"))
        .note("this device has no concurrent managed access, so any kernel counts")
        .help("first wait for every kernel on the device, whatever memory it uses")
}

/// Warns, once, that the time between two events includes the loading of a kernel.
pub(crate) fn warn_of_timed_load(kernel: &str, site: &CallSite) {
    static WARNED: std::sync::Once = std::sync::Once::new();
    WARNED.call_once(|| {
        let title = format!("kernel `{kernel}` was loaded between two timed events");
        let report = located(Report::warning(title), site)
            .note("a GPU loads a kernel when it is first looked up, which can take milliseconds");
        print(report.help("look it up, or run it once, before the first event"));
    });
}

pub(crate) fn race(Race { extent, bytes, parties }: &Race) -> Report {
    let two_defaults = parties.iter().all(|it| it.user.stream.is_some_and(StreamName::is_legacy))
        && parties[0].user.stream != parties[1].user.stream;
    let one_graph =
        parties[0].user.stream.is_some() && parties[0].user.stream == parties[1].user.stream;
    let (between, advice) = if parties.iter().any(|party| party.user.stream.is_none()) {
        ("a stream and the host", EARLY_FREE)
    } else if one_graph {
        ("branches of a graph", "nothing orders them: make one node depend on the other")
    } else {
        ("streams", MISSING_EVENT)
    };
    let mut report = Report::error(format_args!("race between {between} on {extent}"));
    for Party { user, access, code } in parties {
        let by = match &user.kernel {
            Some(kernel) => format!("kernel `{}`", kernel.name()),
            None => format!("`{}`", user.site.call),
        };
        let on = match user.stream {
            Some(StreamName::Numbered(number)) => format!("stream {number}"),
            Some(StreamName::Legacy { context }) if two_defaults => {
                format!("the default stream of context {context}")
            }
            Some(StreamName::Legacy { .. }) => "the default stream".to_owned(),
            None => "the host".to_owned(),
        };
        report = report.note(format_args!("{access} by {by} on {on}"));
        let in_kernel = user.kernel.iter().map(|kernel| kernel.site(*code).to_string());
        report = with_lines(report, in_kernel.chain(user.site.lines()));
    }
    report = report.note(format_args!("both use bytes {bytes:?}")).help(advice);
    if parties.iter().any(|party| party.user.seems_blocking()) {
        report = report.note(
            "note: a blocking copy or memset of device memory may return before it is done, \
             and non-blocking streams do not wait for it",
        );
    }
    report
}

fn freed(report: Report, verb: &str, site: Option<CallSite>) -> Report {
    let Some(site) = site else { return report };
    located(report.note(format_args!("{verb} by `{}`", site.call)), &site)
}

/// Adds the lines of the program that made a call.
pub(crate) fn located(report: Report, site: &CallSite) -> Report {
    with_lines(report, site.lines().into_iter())
}

fn with_lines(report: Report, lines: impl Iterator<Item = String>) -> Report {
    lines.enumerate().fold(report, |report, (index, line)| match index {
        0 => report.at(line),
        _ => report.note(format_args!("    from {line}")),
    })
}
