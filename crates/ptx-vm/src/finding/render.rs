//! The words of every finding.

use std::fmt::{self, Display};

use super::{Access, Finding, FindingKind, Party, Placement, Report, Site, Space};

/// How many callers a message lists.
const CALLERS_SHOWN: usize = 6;

pub(crate) fn report(finding: &Finding) -> Report {
    let title = format!("{} in kernel `{}`", title(&finding.kind), finding.kernel);
    let mut report = Report::error(title).at(&finding.party.site);
    for caller in finding.callers.iter().take(CALLERS_SHOWN) {
        report = report.note(format_args!("called from {caller}"));
    }
    if !matches!(finding.kind, FindingKind::Unsupported { .. }) {
        report = report.note(&finding.party);
    }
    details(report, finding).help(help(finding))
}

fn title(kind: &FindingKind) -> String {
    match kind {
        FindingKind::IllegalAddress { access, size, place } => {
            let what = format!("{access} of {}", Bytes(*size));
            match place {
                Placement::Freed { .. } => format!("use after free: {what}"),
                Placement::Null { .. } => format!("{what} through a null pointer"),
                Placement::Host => format!("{what} through a host pointer"),
                Placement::Nowhere { .. } => format!("{what} through an invalid pointer"),
                _ => format!("out-of-bounds {what}"),
            }
        }
        FindingKind::Misaligned { access, size, .. } => {
            format!("misaligned {access} of {}", Bytes(*size))
        }
        FindingKind::WrongSpace { access, size, .. } => {
            format!("forbidden {access} of {}", Bytes(*size))
        }
        FindingKind::Uninitialised { size, place } => {
            format!("read of {} of uninitialised {} memory", Bytes(*size), space(place))
        }
        FindingKind::Race { place, .. } => format!("data race on {} memory", space(place)),
        FindingKind::DivergentBarrier { .. } => "barrier that only some threads reach".into(),
        FindingKind::CopyInFlight { access, .. } => {
            format!("{access} before the wait for an asynchronous copy")
        }
        FindingKind::PartialWarp { .. } => {
            "tensor-core instruction that only part of a warp reaches".into()
        }
        FindingKind::Unsupported { .. } => "a feature that the simulator lacks".into(),
        FindingKind::Deadlock { .. } => "deadlock".into(),
        FindingKind::BadSync { .. } => "invalid synchronisation".into(),
        FindingKind::StepLimit { .. } => "step limit reached".into(),
        FindingKind::Trap | FindingKind::OutOfRange { .. } => "trap".into(),
        FindingKind::AbsentLane { .. } => "use of a value shuffled from an absent lane".into(),
        FindingKind::Assertion { .. } => "panic or failed assertion".into(),
        FindingKind::BadFree { place: Placement::Freed { offset: 0, .. } } => "double free".into(),
        FindingKind::BadFree { .. } => "invalid free".into(),
        FindingKind::StackOverflow { .. } | FindingKind::StackLimit { .. } => {
            "stack overflow".into()
        }
        FindingKind::BadJump { .. } => "invalid indirect call or branch".into(),
    }
}

fn details(report: Report, finding: &Finding) -> Report {
    match &finding.kind {
        FindingKind::IllegalAddress { place, .. }
        | FindingKind::Misaligned { place, .. }
        | FindingKind::WrongSpace { place, .. }
        | FindingKind::Uninitialised { place, .. }
        | FindingKind::BadFree { place } => report.note(place),
        FindingKind::Race { access, place, other_access, other } => report
            .note(format_args!("this {access} is {place}"))
            .note(format_args!("nothing orders it with this {other_access} of the same bytes:"))
            .at(&other.site)
            .note(other),
        FindingKind::DivergentBarrier { arrived, absent, exited } => {
            let threads: u32 = finding.block.iter().product();
            let did = if *exited { "has already returned" } else { "waits somewhere else" };
            let report = report
                .note(format_args!("{arrived} of {threads} threads wait here, but this one {did}:"))
                .at(&absent.site)
                .note(absent);
            let (own, other) = (&finding.party.site, &absent.site);
            if *exited || own.source.is_none() || own.source != other.source {
                return report;
            }
            report.note(format_args!(
                "that line became two instructions, at lines {} and {} of the PTX",
                own.ptx_line, other.ptx_line
            ))
        }
        FindingKind::Deadlock { waiting } => {
            report.note(format_args!("all {waiting} remaining threads of the block are waiting"))
        }
        FindingKind::BadSync { problem } => report.note(problem),
        FindingKind::StepLimit { limit } => {
            report.note(format_args!("the block is still running after {limit} steps"))
        }
        FindingKind::CopyInFlight { access, place, copy } => report
            .note(format_args!("this {access} is {place}"))
            .note("this copy to the same bytes may not have finished:")
            .at(&copy.site)
            .note(copy),
        FindingKind::PartialWarp { arrived } => {
            report.note(format_args!("{arrived} of the warp's 32 threads are here"))
        }
        FindingKind::Unsupported { feature } => report.note(feature),
        FindingKind::Trap => report,
        FindingKind::OutOfRange { index, length } => report.note(format_args!(
            "if this is a bounds check, the index is {index} and the length is {length}"
        )),
        FindingKind::AbsentLane { shuffle } => {
            report.note("the value is undefined, and came through this shuffle:").at(shuffle)
        }
        FindingKind::Assertion { message, file, line } => {
            report.note(format_args!("{file}:{line}: {message}"))
        }
        FindingKind::StackOverflow { depth } => report.note(format_args!("{depth} calls deep")),
        FindingKind::StackLimit { depth, needed, limit } => report.note(format_args!(
            "at a call depth of {depth} it needs {needed} bytes of stack, and a thread has {limit}"
        )),
        FindingKind::BadJump { target } => report.note(format_args!("its target is {target:#x}")),
    }
}

fn help(finding: &Finding) -> String {
    let text = match &finding.kind {
        FindingKind::IllegalAddress { place, .. } => return address_help(finding, place),
        FindingKind::Misaligned { size, .. } => {
            return format!("the address must be a multiple of {size}; check casts and offsets");
        }
        FindingKind::WrongSpace { .. } => {
            "constants and kernel parameters are read-only, and atomics need global or shared memory"
        }
        FindingKind::Uninitialised { place: Placement::OnChip { .. }, .. } => {
            "shared memory does not start at zero; write it, then pass a barrier, before reading"
        }
        FindingKind::Uninitialised { .. } => {
            "fresh memory is not zero; is a copy or a memset missing, or too short?"
        }
        FindingKind::Race { other, .. } if other.block != finding.party.block => {
            "blocks run in any order; use atomics, separate outputs or a second kernel"
        }
        FindingKind::Race { .. } => {
            "put a barrier (`sync_threads`) between the two accesses, or use atomics"
        }
        FindingKind::DivergentBarrier { .. } => {
            "every thread of the block must reach the same barrier; guard the work, not the barrier"
        }
        FindingKind::Deadlock { .. } => {
            "check that every thread that a barrier counts, or a warp's mask names, gets there"
        }
        FindingKind::CopyInFlight { .. } => {
            "commit the copy and wait for its group, then pass a barrier"
        }
        FindingKind::PartialWarp { .. } => {
            "all 32 threads must run it together; guard the loads and stores, and pad with zeros"
        }
        FindingKind::Unsupported { .. } => {
            "it needs a GPU; the module's other kernels still run here"
        }
        FindingKind::BadSync { .. } => "on a GPU the result is undefined",
        FindingKind::StepLimit { .. } => {
            "is this an endless loop, or a wait that nothing ends? If not, raise CUDA_SIM_MAX_STEPS"
        }
        FindingKind::AbsentLane { .. } => {
            "let the whole warp shuffle, with a neutral value in its spare lanes; guard only the load"
        }
        FindingKind::Trap | FindingKind::OutOfRange { .. } => {
            "in Rust this is a panic, such as an index out of range"
        }
        FindingKind::Assertion { .. } => "on a GPU this ends the kernel and spoils the context",
        FindingKind::BadFree { .. } => "`free` takes what `malloc` returned in a kernel, once",
        FindingKind::StackOverflow { .. } => "does a recursion never end?",
        FindingKind::StackLimit { .. } => {
            "unless a recursion never ends, raise the limit with `set_stack_size` (`cuCtxSetLimit`)"
        }
        FindingKind::BadJump { .. } => "the pointer names no function of the signature called",
    };
    text.into()
}

fn address_help(finding: &Finding, place: &Placement) -> String {
    let count = |sizes: [u32; 3]| sizes.map(u128::from).iter().product::<u128>();
    let (blocks, threads) = (count(finding.grid), count(finding.block));
    match place {
        Placement::Live { offset: ..0, .. } | Placement::OnChip { offset: ..0, .. } => {
            "has an index gone below zero?".into()
        }
        Placement::Live { .. } if blocks * threads > 1 => {
            format!("the grid has {} threads; is the `i < n` guard missing?", blocks * threads)
        }
        Placement::OnChip { space: Space::Shared, name, .. } if name.is_empty() => {
            "does the launch ask for enough dynamic shared memory, in bytes?".into()
        }
        Placement::OnChip { space: Space::Shared, .. } if threads > 1 => {
            format!("the block has {threads} threads; is the array large enough for them?")
        }
        Placement::Live { .. } | Placement::OnChip { .. } => {
            "check the index against the length".into()
        }
        Placement::Freed { .. } => "keep the buffer alive until the kernel has finished".into(),
        Placement::Null { .. } => "was the buffer empty, or never allocated?".into(),
        Placement::Host => "copy the data to the device, or use pinned or managed memory".into(),
        Placement::Nowhere { .. } => "do the launch's arguments match the parameters?".into(),
    }
}

fn space(place: &Placement) -> &'static str {
    if matches!(place, Placement::OnChip { .. }) { "shared" } else { "global" }
}

/// `a 4000-byte` or `an 80-byte`.
pub(crate) fn sized(size: u64) -> String {
    let digits = size.to_string();
    let teen = digits.len() % 3 == 2 && (digits.starts_with("11") || digits.starts_with("18"));
    format!("{} {digits}-byte", if teen || digits.starts_with('8') { "an" } else { "a" })
}

struct Bytes(u64);

impl Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} byte{}", self.0, if self.0 == 1 { "" } else { "s" })
    }
}

impl Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (offset, size, what) = match self {
            Placement::Live { extent, offset } => (*offset, extent.size, extent.to_string()),
            Placement::Freed { extent, offset } => {
                (*offset, extent.size, format!("{extent} that was freed"))
            }
            Placement::OnChip { space, name, size, offset } => {
                let what = match space {
                    Space::Shared if name.is_empty() => "dynamic shared array".into(),
                    Space::Shared => format!("shared array, `{name}`"),
                    Space::Local => format!("stack frame of `{name}`"),
                    Space::Param => format!("parameter area of `{name}`"),
                };
                (*offset, *size, format!("{} {what}", sized(*size)))
            }
            Placement::Host => return f.write_str("in ordinary host memory"),
            Placement::Null { address } | Placement::Nowhere { address } => {
                return write!(f, "at address {address:#x}, in no allocation");
            }
        };
        match u64::try_from(offset) {
            Err(_) => write!(f, "{} before the start of {what}", Bytes(offset.unsigned_abs())),
            Ok(at) if at >= size => write!(f, "{} past the end of {what}", Bytes(at - size)),
            Ok(at) => write!(f, "at byte {at} of {what}"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Access::Read => "read",
            Access::Write => "write",
            Access::Atomic => "atomic access",
        })
    }
}

impl Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([bx, by, bz], [x, y, z]) = (self.block, self.thread);
        write!(f, "block ({bx},{by},{bz}), thread ({x},{y},{z})")
    }
}

impl Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Some((file, line)) => write!(f, "{file}:{line}"),
            None => write!(f, "PTX line {}", self.ptx_line),
        }
    }
}
