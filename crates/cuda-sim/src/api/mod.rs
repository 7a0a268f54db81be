//! The driver functions that the simulator serves, a file for each family.
//!
//! Each takes the table's arguments in order, as types that `args` can make from them. One that
//! keeps a raw pointer is `unsafe`, and has the contract that `cuda.h` gives it. Those that take
//! only one expression are rows of `short`.

#![allow(non_snake_case, clippy::too_many_arguments)]
// A function that no entry point reaches is misspelt.
#![deny(dead_code)]

mod alloc;
mod attributes;
mod capture;
mod context;
mod copy;
mod device;
mod event;
mod function;
mod graph;
mod graph_exec;
mod graph_nodes;
mod launch;
mod library;
mod link;
mod managed;
mod memset;
mod module;
mod peer;
mod pointer;
mod pool;
mod stream;

/// The functions of every family, for the entry points.
pub(crate) mod all {
    pub(crate) use super::{
        alloc::*, attributes::*, capture::*, context::*, copy::*, device::*, event::*, function::*,
        graph::*, graph_exec::*, graph_nodes::*, launch::*, library::*, link::*, managed::*,
        memset::*, module::*, peer::*, pointer::*, pool::*, stream::*,
    };
}

/// What every family needs.
mod prelude {
    pub(crate) use std::ffi::CStr;

    pub(crate) use driver_api::codes::*;
    pub(crate) use driver_api::types::*;

    pub(crate) use crate::args::{Out, Status, array, at_most, fail_if, valid};
    pub(crate) use crate::call::Call;
    pub(crate) use crate::finding::{refuse, refuse_if};
    pub(crate) use crate::handle::Handle;
    pub(crate) use crate::work::Work;
}
