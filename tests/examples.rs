//! Every example runs, gets its answer, and is clean under all of the simulator's checks.

use crate::support::{SIM, alone, assert_has};

macro_rules! examples {
    ($($name:ident at $path:literal prints $text:literal,)*) => {$(
        #[path = $path]
        mod $name;

        #[test]
        fn $name() {
            assert_has(&alone(&[], $name::main).passed().stdout, &[$text]);
        }
    )*};
}

#[test]
fn the_examples_for_larger_programs_are_clean_on_several_seeds() {
    for (seed, peers) in [("1", "0"), ("2", "1"), ("3", "0"), ("4", "1")] {
        let (three, seed) = (("CUDA_SIM_DEVICES", "3"), ("CUDA_SIM_SEED", seed));
        let variables = [SIM, three, seed, ("CUDA_SIM_PEER_ACCESS", peers)];
        let run =
            alone(&variables, || devices::main().and(awaiting::main()).and(other_types::main()));
        let route = if peers == "1" { "to device 2: direct" } else { "to device 2: staged" };
        assert_has(&run.passed().stdout, &[route, "3 devices, Result[0] = 3\n", "9.0, 16.0]"]);
    }
}

examples! {
    add_blocking at "../host/examples/add_blocking.rs" prints "Result[0] = 3 ",
    add_managed at "../host/examples/add_managed.rs" prints "Result[0] = 3 ",
    add_overlapped at "../host/examples/add_overlapped.rs" prints "Result[0] = 3 ",
    add_pinned at "../host/examples/add_pinned.rs" prints "Result[0] = 3 ",
    awaiting at "../host/examples/awaiting.rs" prints "[1.0, 4.0, 9.0, 16.0]",
    devices at "../host/examples/devices.rs" prints "devices, Result[0] = ",
    other_types at "../host/examples/other_types.rs" prints "[9, 36]]\nmass 2 at [1, 0, 0]",
    pipeline at "../host/examples/pipeline.rs" prints "100000 bright pixels",
    plain_cust at "../host/examples/plain_cust.rs" prints "Result[0] = 3\n",
    streams at "../host/examples/streams.rs" prints "y = [4.0, 6.0, 8.0, 10.0]",
}
