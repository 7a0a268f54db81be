//! The host side: loads the kernels, moves their data and launches them.
