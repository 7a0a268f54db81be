//! The conditions of compact forms.

use ptx::{Condition, Input};

/// For a launch of 4 blocks of 32 threads, whose one parameter is this.
fn holds(text: &str, parameter: u64) -> Option<bool> {
    let input = |which| match which {
        Input::Parameter { index, .. } => (index == 0).then_some(parameter),
        Input::Grid(axis) => Some([4, 1, 1][axis]),
        Input::Block(axis) => Some([32, 1, 1][axis]),
    };
    Some(Condition::parse(text)?.holds(&mut Vec::new(), input))
}

#[test]
fn each_operation_holds_from_its_edge_on() {
    for (text, least) in [
        ("any p0.0.8+-1*gx*bx", 128),
        ("any -5+p0.0.8 -3+p0.0.8", 3),
        ("max 7 gy; any p0.0.8+-1*s0", 7),
        ("div -9+p0.0.8 4; any s0", 9),
        ("div 1 p0.0.8", 1),
        ("or -6+p0.0.8 1; any -1+s0", 6),
    ] {
        assert_eq!(
            [least - 1, least].map(|it| holds(text, it)),
            [Some(false), Some(true)],
            "{text}"
        );
    }
    assert_eq!(holds("", 0), Some(true));
}

#[test]
fn what_cannot_be_worked_out_does_not_hold() {
    for text in ["any p1.0.8", "any s0", "max 1", "any p0.0.8*p0.0.8*p0.0.8"] {
        assert_eq!(holds(text, u64::MAX), Some(false), "{text}");
    }
    for text in ["min 1 2", "any p0.0.9", "any gw", "any 1+", "any é"] {
        assert_eq!(holds(text, 0), None, "{text}");
    }
}
