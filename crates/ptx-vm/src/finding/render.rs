//! The words of every finding.

use std::fmt::{self, Display};

use ptx::Space;

use super::{Access, Finding, FindingKind, Party, Report, Site};
use crate::memory::{Bytes, Placement};

/// How many callers a message lists.
const CALLERS_SHOWN: usize = 16;

pub(super) fn report(finding: &Finding) -> Report {
    let start = |title: &str| header(finding, title);
    match &finding.kind {
        FindingKind::IllegalAddress { access, size, place } => {
            let what = format!("{access} of {}", Bytes(*size));
            let title = match place {
                Placement::Freed { .. } => format!("use after free: {what}"),
                Placement::Null { .. } => format!("{what} through a null pointer"),
                Placement::Host => format!("{what} through a host pointer"),
                Placement::Nowhere { .. } => format!("{what} through an invalid pointer"),
                _ => format!("out-of-bounds {what}"),
            };
            start(&title).note(place).help(address_help(finding, place))
        }
        FindingKind::Misaligned { access, size, place } => {
            let help = format!("the address must be a multiple of {size}; check casts and offsets");
            start(&format!("misaligned {access} of {}", Bytes(*size))).note(place).help(help)
        }
        FindingKind::WrongSpace { access, size, place } => {
            let help = "constants and kernel parameters are read-only, and atomics need global or shared memory";
            start(&format!("forbidden {access} of {}", Bytes(*size))).note(place).help(help)
        }
        FindingKind::Uninitialised { size, place } => {
            let title = format!("read of {} of uninitialised {} memory", Bytes(*size), space(place));
            start(&title).note(place).help(match place {
                Placement::OnChip { .. } => "shared memory does not start at zero; write it, then pass a barrier, before reading",
                _ => "fresh memory is not zero; is a copy or a memset missing, or too short?",
            })
        }
        FindingKind::Race { access, place, other_access, other } => {
            start(&format!("data race on {} memory", space(place)))
                .note(format_args!("this {access} is {place}"))
                .note(format_args!("nothing orders it with this {other_access} of the same bytes:"))
                .at(&other.site)
                .note(other)
                .help(if other.block == finding.party.block {
                    "put a barrier (`sync_threads`) between the two accesses, or use atomics"
                } else {
                    "blocks run in any order; use atomics, separate outputs or a second kernel"
                })
        }
        FindingKind::DivergentBarrier { arrived, absent, exited } => {
            let threads: u32 = finding.block.iter().product();
            let did = if *exited { "has already returned" } else { "waits somewhere else" };
            let mut report = start("barrier that only some threads reach")
                .note(format_args!("{arrived} of {threads} threads wait here, but this one {did}:"))
                .at(&absent.site)
                .note(absent);
            let (own, other) = (&finding.party.site, &absent.site);
            if !exited && own.source.is_some() && own.source == other.source {
                report = report.note(format_args!(
                    "that line became two instructions, at lines {} and {} of the PTX",
                    own.ptx_line, other.ptx_line
                ));
            }
            report.help("every thread of the block must reach the same barrier; guard the work, not the barrier")
        }
        FindingKind::Deadlock { waiting } => start("deadlock")
            .note(format_args!("all {waiting} remaining threads of the block are waiting"))
            .help("check that every thread that a barrier counts, or a warp's mask names, gets there"),
        FindingKind::BadSync { problem } => {
            start("invalid synchronisation").note(problem).help("on a GPU the result is undefined")
        }
        FindingKind::StepLimit { limit } => start("step limit reached")
            .note(format_args!("the block is still running after {limit} steps"))
            .help("is this an endless loop, or a wait that nothing ends? If not, raise CUDA_SIM_MAX_STEPS"),
        FindingKind::CopyInFlight { access, place, copy } => {
            start(&format!("{access} before the wait for an asynchronous copy"))
                .note(format_args!("this {access} is {place}"))
                .note("this copy to the same bytes may not have finished:")
                .at(&copy.site)
                .note(copy)
                .help("commit the copy and wait for its group, then pass a barrier")
        }
        FindingKind::PartialWarp { arrived } => {
            start("tensor-core instruction that only part of a warp reaches")
                .note(format_args!("{arrived} of the warp's 32 threads are here"))
                .help("all 32 threads must run it together; guard the loads and stores, and pad with zeros")
        }
        FindingKind::Trap => start("trap").help("the kernel ended the launch with `trap` or `brkpt`"),
        FindingKind::Panic { message } => message.lines().fold(start("panic"), Report::note),
        FindingKind::NotFinite { operation, operands, result } => {
            let (title, help) = match &**result {
                "NaN" => ("NaN", "no operand is a NaN, so it starts here; guard against these operands"),
                _ => ("infinity", "the operands are finite, so it starts here; scale them, or guard against them"),
            };
            let operands = match &operands[..] {
                [sum, factors @ ..] if operation == "mma" => {
                    factors.chunks(2).fold(sum.clone(), |sum, pair| sum + " + " + &pair.join(" * "))
                }
                _ => operands.join(", "),
            };
            start(title).note(format_args!("{operation}({operands}) = {result}")).help(help)
        }
        FindingKind::AbsentLane { shuffle } => start("use of a value shuffled from an absent lane")
            .note("the value is undefined, and came through this shuffle:")
            .at(shuffle)
            .help("let the whole warp shuffle, with a neutral value in its spare lanes; guard only the load"),
        FindingKind::Assertion { message, file, line } => start("panic or failed assertion")
            .note(format_args!("{file}:{line}: {message}"))
            .help("on a GPU this ends the kernel and spoils the context"),
        FindingKind::BadFree { place } => {
            let is_double = matches!(place, Placement::Freed { offset: 0, .. });
            start(if is_double { "double free" } else { "invalid free" })
                .note(place)
                .help("`free` takes what `malloc` returned in a kernel, once")
        }
        FindingKind::StackOverflow { depth } => start("stack overflow")
            .note(format_args!("{depth} calls deep"))
            .help("does a recursion never end?"),
        FindingKind::StackLimit { depth, needed, limit } => start("stack overflow")
            .note(format_args!("at a call depth of {depth} it needs {needed} bytes of stack, and a thread has {limit}"))
            .help("unless a recursion never ends, raise the limit with `set_stack_size` (`cuCtxSetLimit`)"),
        FindingKind::BadJump { target } => start("invalid indirect call or branch")
            .note(format_args!("its target is {target:#x}"))
            .help("the pointer names no function of the signature called"),
    }
}

/// What went wrong, where, and in which thread.
fn header(finding: &Finding, title: &str) -> Report {
    let Finding { kernel, party, callers, .. } = finding;
    let mut report = Report::error(format_args!("{title} in kernel `{kernel}`")).at(&party.site);
    for same in callers.chunk_by(String::eq).take(CALLERS_SHOWN) {
        let times = if same.len() > 1 { format!(", {} times", same.len()) } else { String::new() };
        report = report.note(format_args!("{}{times}", same[0]));
    }
    report.note(party)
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
