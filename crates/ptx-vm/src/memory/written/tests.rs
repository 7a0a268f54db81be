//! Which holes count as padding.

use super::*;

#[test]
fn a_hole_is_padding_among_fields_of_several_sizes() {
    let written = Written::new(32);
    written.note_store(4, 1);
    written.mark(0..12);
    assert_eq!(written.first_unwritten(0..32), Some(12));
    written.note_store(1, 1);
    assert_eq!(written.first_unwritten(0..32), Some(16));
}

#[test]
fn among_stores_of_several_widths_a_hole_is_padding_only_if_it_recurs() {
    let written = Written::new(80);
    written.note_store(4, 2);
    written.note_store(4, 1);
    written.mark(0..12);
    assert_eq!(written.first_unwritten(0..80), Some(12));
    (16..80).step_by(16).for_each(|start| written.mark(start..start + 12));
    assert_eq!(written.first_unwritten(0..80), None);
}
