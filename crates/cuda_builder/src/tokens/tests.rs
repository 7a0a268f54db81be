use super::canonical;

#[test]
fn comments_and_line_breaks_do_not_count() {
    for (one, other) in [
        ("fn f() {}", "//! A.\n\n/// B.\n// C.\nfn f(/* D. */) {\n    /*! E. */\n}"),
        ("f::<A, B>(a)?.g([1, 2])", "f::<\n    A,\n    B,\n>(\n    a,\n)?\n.g([\n1,\n2,\n])"),
        ("f(|x| x + 1, || 2)", "f(\n|x| {\n// Why.\nx + 1\n},\n|| {\n2\n},\n)"),
        ("match x { A => 1, B => return }", "match x {\nA => {\n1\n}\nB => {\nreturn;\n}\n}"),
    ] {
        assert_eq!(canonical(one), canonical(other));
    }
}

#[test]
fn any_other_change_counts() {
    for (one, other) in [
        (r#""a b""#, r#""a  b""#),
        (r#""a // b""#, r#""a // c""#),
        ("r#\"\n/// a\n\"#", "r#\"\n/// b\n\"#"),
        ("f(a, -b)", "f(a - b)"),
        ("a && b", "a & &b"),
        ("let x = (a,);", "let x = (a);"),
        ("f(|| { g() })", "f(|| { g(); })"),
        ("a | { b + c } * d", "a | b + c * d"),
        ("#[doc(hidden)] struct A;", "struct A;"),
        ("unclosed(1", "unclosed(2"),
    ] {
        assert_ne!(canonical(one), canonical(other));
    }
}
