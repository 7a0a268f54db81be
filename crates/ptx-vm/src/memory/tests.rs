//! The address space, and its record of what was written.

use super::*;

#[test]
fn addresses_are_not_reused_and_strays_are_placed() {
    let memory = Memory::new(Checks::Bounds);
    let first = memory.allocate(MemoryKind::Device, 100).unwrap().extent();
    memory.free(first.address).unwrap();
    let second = memory.allocate(MemoryKind::Device, 100).unwrap().extent();
    assert_ne!(first.address, second.address);

    let place = |address, len| memory.find(address, len).unwrap_err();
    assert_eq!(place(first.address + 4, 4), Placement::Freed { extent: first, offset: 4 });
    assert_eq!(place(second.address + 98, 4), Placement::Live { extent: second, offset: 98 });
    assert_eq!(place(second.address - 4, 4), Placement::Live { extent: second, offset: -4 });
    assert_eq!(place(8, 4), Placement::Null { address: 8 });
    assert_eq!(place(&raw const first as u64, 4), Placement::Host);
    assert!(matches!(memory.free(first.address), Err(Placement::Freed { offset: 0, .. })));
}

#[test]
fn fresh_memory_is_not_zero_and_pinned_memory_is_at_its_host_address() {
    let memory = Memory::new(Checks::All);
    let pinned = memory.allocate(MemoryKind::Pinned, 8).unwrap();
    // SAFETY: the allocation is 8 bytes long, and lives at its host address.
    assert_ne!(unsafe { (pinned.address() as *const u64).read() }, 0);
    assert_eq!(pinned.first_unwritten(0, 8), None);
    assert!(memory.allocate(MemoryKind::Device, u64::MAX / 2).is_none());
}

#[test]
fn copies_carry_the_record_of_what_was_written() {
    let memory = Memory::new(Checks::All);
    let [from, to] = [0; 2].map(|_| memory.allocate(MemoryKind::Device, 300).unwrap());
    from.fill(3, &[1, 2], 100);
    assert_eq!(from.first_unwritten(0, 300), Some(0));
    assert_eq!(from.first_unwritten(3, 297), Some(203));
    to.write(0, &[9; 300]);
    to.copy_from(10, &from, 3, 250);
    assert_eq!(to.first_unwritten(0, 300), Some(210));
    assert_eq!(to.first_unwritten(260, 40), None);
    let mut bytes = [0; 4];
    to.read(9, &mut bytes);
    assert_eq!(bytes, [9, 1, 2, 1]);
}
