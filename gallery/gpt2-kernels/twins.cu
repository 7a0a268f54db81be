// GPT-2's kernels have no C++ baselines, so `cargo xtask sass` checks only that they spill nothing.
//
// No twin: *
