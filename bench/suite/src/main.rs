//! Untuned kernels beside their C++ baselines.

fn main() {}
