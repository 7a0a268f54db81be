//! Tests of `cuda_builder` and `cuda_std`'s attributes. Nearly all build a small project with
//! cargo. What the PTX computes is tested in `tests/kernels`.

mod cargo;
mod committed;
mod features;
mod host;
mod inputs;
mod options;
mod project;
mod refusals;
mod safe;
mod uniformity;
mod upstream;
