//! Warns of what a program never released.

use std::ffi::c_int;

use ptx_vm::Report;

use crate::call::Call;
use crate::finding::{located, print};
use crate::state::{Handle, Sim};

/// How many allocations a warning describes.
const SHOWN: usize = 5;

pub(crate) fn warn_at_exit() {
    unsafe extern "C" {
        safe fn atexit(function: extern "C" fn()) -> c_int;
    }
    extern "C" fn warn() {
        // A thread that is still inside the driver has not finished releasing things.
        if let Some(call) = Call::try_enter("exit") {
            call.warn_of_leaks(None);
        }
    }
    atexit(warn);
}

impl Sim {
    /// Lists what `context` still owns as it is destroyed, or with `None` all that is left at exit.
    /// Modules are left out: it is usual to let them go with their context.
    pub fn warn_of_leaks(&self, context: Option<Handle>) {
        // After a fault nothing can be released.
        if !self.all_checks || self.fault.is_some() {
            return;
        }
        let owned = |owner: Handle| context.is_none_or(|context| context == owner);
        let mut blocks: Vec<_> = self
            .blocks
            .values()
            .filter(|block| block.freeing.is_none() && owned(block.context))
            .filter(|block| block.pool.is_none() || context.is_none())
            .collect();
        blocks.sort_by_key(|block| block.id);
        let counts = [
            (blocks.len(), "allocation"),
            (self.streams.handles(|it| it.is_created() && owned(it.context)).len(), "stream"),
            (self.events.handles(|it| owned(it.context)).len(), "event"),
            (self.graphs.handles(|_| context.is_none()).len(), "graph"),
            (self.executables.handles(|it| owned(it.context)).len(), "executable graph"),
        ];
        let plural = |(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let leaks: Vec<_> =
            counts.into_iter().filter(|&(count, _)| count > 0).map(plural).collect();
        if leaks.is_empty() {
            return;
        }
        let when = if context.is_some() { "when the context was destroyed" } else { "at exit" };
        let mut report = Report::warning(format_args!("leak of {} {when}", leaks.join(", ")));
        for block in blocks.iter().take(SHOWN) {
            report = report.note(format_args!("{} from `{}`", block.extent, block.site.call));
            report = located(report, &block.site);
        }
        if blocks.len() > SHOWN {
            report = report.note(format_args!("and {} more", blocks.len() - SHOWN));
        }
        print(report.help("release each one; `mem::forget` and `process::exit` skip destructors"));
    }
}
