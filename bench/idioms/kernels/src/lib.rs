//! A small kernel for each common way to write a loop that `bench/suite` lacks. They measure the
//! builder, so leave them as a newcomer would write them.

#![no_std]
#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop, reason = "indexing is among the things measured")]

pub mod indexed;
pub mod iterators;
