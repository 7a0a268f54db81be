//! Runs the fixtures' PTX through plain cust: on a GPU if there is one, else on the simulator with
//! all checks on. `GPU_BACKEND` chooses.

mod assemble;
mod atomics;
mod device;
mod float;
mod language;
mod memory;
mod numbers;
mod panics;
mod threads;
mod types;
mod warps;
