//! The lowest layer: the driver's handles, and the [`ledger`] that orders all work. Nothing here knows
//! of a `Device` or of a type of element.

mod context;
pub mod ledger;
mod queue;
mod signal;
mod staging;
mod transfer;
mod usage;
mod wait;

pub(crate) use context::{Context, lock};
pub(crate) use ledger::{Blockers, Guard, Ledger};
pub(crate) use queue::{Mark, QueueId, RawEvent, RawStream, Role, end_capture};
pub(crate) use signal::Signal;
pub(crate) use staging::{Block, Staging};
pub(crate) use transfer::{End, queue_copy, queue_memset};
pub(crate) use usage::{Access, Usage};
pub(crate) use wait::{finish_default_stream, remove_one};
