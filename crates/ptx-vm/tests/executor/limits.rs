//! What a GPU has only so much of: stack and registers.

use ptx_vm::{Checks, FindingKind, Memory, Program};

use crate::Trial;

fn overflow(declarations: &str, body: &str, stack_size: u64) -> Option<FindingKind> {
    let finding =
        Trial { declarations, stack_size, ..Trial::new(body, 1, 2) }.run(&mut [0]).finding?;
    assert!(finding.to_string().contains("`set_stack_size`"), "{finding}");
    Some(finding.kind)
}

#[test]
fn recursion_has_only_the_stack_that_the_context_gives() {
    // Each call takes 96 + 32 bytes.
    let down = ".func down(.reg .b32 %n) {
        .local .b8 pad[90]; .reg .pred %last;
        sub.u32 %n, %n, 1; setp.eq.u32 %last, %n, 0; @%last ret; call down, (%n); }";
    assert_eq!(overflow(down, "call down, (8);", 1024), None);
    let ninth = FindingKind::StackLimit { depth: 9, needed: 1152, limit: 1024 };
    assert_eq!(overflow(down, "call down, (9);", 1024), Some(ninth));
    assert_eq!(overflow(down, "call down, (9);", 1152), None);
}

#[test]
fn a_large_frame_needs_a_larger_stack_only_behind_a_pointer() {
    let large = ".func large() { .local .b8 pad[1928]; ret; }";
    assert_eq!(overflow(large, "call large;", 1024), None);
    let indirect = "mov.u64 %d0, large; any: .callprototype _ (); call %d0, any;";
    let first = FindingKind::StackLimit { depth: 1, needed: 1968, limit: 1024 };
    assert_eq!(overflow(large, indirect, 1024), Some(first));
    assert_eq!(overflow(large, indirect, 2048), None);
}

#[test]
fn registers_limit_a_block() {
    for (most, threads) in [(32, 1024), (64, 1024), (65, 896), (128, 512), (168, 384), (255, 256)] {
        let text = format!(".version 7.0\n.target sm_75\n.entry k() .maxnreg {most} {{ ret; }}");
        let program = Program::load(&ptx::parse(&text).unwrap(), &Memory::new(Checks::Bounds), 0);
        assert_eq!(program.unwrap().kernels()[0].threads_that_fit(), threads, "{most} registers");
    }
}

#[test]
fn checks_take_no_steps() {
    // A kernel's clock counts its steps.
    let body =
        "mov.u32 %r0, %tid.y; mad.wide.u32 %d0, %r0, 128, %data; mad.wide.u32 %d0, %t, 4, %d0;
        ld.global.u32 %r1, [%d0]; st.global.u32 [%d0], %r1; red.global.add.u32 [%data+124], 1; bar.sync 0;
        ld.global.u32 %r1, [%data+120]; mov.u32 %r1, %clock; st.global.u32 [%d0], %r1;";
    let [few, all] = [Checks::Bounds, Checks::All].map(|checks| {
        Trial { checks, block: [16, 8, 1], ..Trial::new(body, 1, 1) }.result(vec![0; 256])[0]
    });
    assert!(few > 0 && few == all, "{few} and {all}");
}

#[test]
fn a_variable_that_does_not_fit_says_whose_memory_is_short() {
    let module = ptx::parse(".version 7.0\n.target sm_75\n.global .b8 big[4096];").unwrap();
    let error = Program::load(&module, &Memory::new(Checks::Bounds), 4095).unwrap_err();
    assert_eq!(error.message, "`big`: the device has no room for its 4096 bytes");
}

#[test]
fn alloca_takes_from_the_stack_and_stackrestore_gives_back() {
    let body = |restore: &str| {
        format!(
            "mov.b32 %r0, 4; LOOP: stacksave.u64 %d1; alloca.u64 %d0, 300, 16; st.local.u32 [%d0+296], %t;
            {restore} sub.u32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra LOOP;"
        )
    };
    assert_eq!(overflow("", &body("stackrestore.u64 %d1;"), 300), None);
    let fourth = FindingKind::StackLimit { depth: 0, needed: 1212, limit: 1024 };
    assert_eq!(overflow("", &body(""), 1024), Some(fourth));
}
