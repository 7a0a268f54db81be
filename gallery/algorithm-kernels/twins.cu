// The algorithms are timed beside CUB, so `cargo xtask sass` checks only that they spill nothing.
//
// No twin: *
