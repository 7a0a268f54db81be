//! Which lines of a stack are the program's own.

#[test]
fn a_wrapper_takes_one_line_and_libraries_none() {
    let stack = "  0: traced\n at ./crates/cuda-sim/src/site.rs:16:9
        1: free\n at /home/.cargo/registry/src/index/cust-0.3.2/src/memory/malloc.rs:9:5
        2: check\n at ./app/src/gpu/error.rs:3:1
        3: drop\n at ./app/src/gpu/memory.rs:40:1
        4: main\n at ./app/src/main.c:12
        5: __libc_start_call_main\n at ./csu/libc-start.c:58:16";
    assert_eq!(super::own_lines(stack), ["app/src/gpu/error.rs:3", "app/src/main.c:12"]);
}
