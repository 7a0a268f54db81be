//! The lowest layer: the driver's handles, and the [`ledger`] that orders all work. Nothing here knows
//! of a `Device` or of a type of element.

pub mod context;
pub mod ledger;
pub mod queue;
pub mod signal;
pub mod staging;
pub mod transfer;
pub mod usage;
pub mod wait;
