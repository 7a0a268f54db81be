//! Every example runs, gets its answer, and is clean under all of the simulator's checks.

use crate::support::{alone, assert_has};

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

examples! {
    add_blocking at "../host/examples/add_blocking.rs" prints "Result[0] = 3 ",
    add_managed at "../host/examples/add_managed.rs" prints "Result[0] = 3 ",
    add_overlapped at "../host/examples/add_overlapped.rs" prints "Result[0] = 3 ",
    add_pinned at "../host/examples/add_pinned.rs" prints "Result[0] = 3 ",
    pipeline at "../host/examples/pipeline.rs" prints "100000 bright pixels",
    plain_cust at "../host/examples/plain_cust.rs" prints "Result[0] = 3\n",
    streams at "../host/examples/streams.rs" prints "y = [4.0, 6.0, 8.0, 10.0]",
}
