//! Malformed text, and text past a limit.

use ptx::limits;

use crate::{kernel, module};

#[track_caller]
fn assert_refused(items: &str, line: u32, words: &str) {
    let error = module(items).expect_err(words);
    assert!(error.line == line && error.message.contains(words), "{words}: got {error}");
}

#[test]
fn a_bad_header_is_named() {
    for (text, expected) in [
        ("", "line 1: expected `.version`, found the end of the text"),
        ("\x7fELF", "line 1: expected `.version`, found `\\u{7f}`"),
        ("\né", "line 2: expected `.version`, found `é`"),
        (".version 8.0\n.target debug", "line 2: `.target` names no architecture such as sm_75"),
        (".version 8.0 .target sm_75 .address_size 32", "line 1: `.address_size` must be 64"),
    ] {
        assert_eq!(ptx::parse(text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn a_bad_statement_is_named_with_its_line() {
    for (statement, words) in [
        ("mov.b32 %r1, 1\n\nret;", "expected `;`, found `ret`"),
        ("mov.b32 %r9, 1;", "`%r9` is not declared"),
        ("mov.b32 %r1, ;", "expected a value, found `;`"),
        ("mov.b32 %r1, 1 / 0;", "divides by zero"),
        ("mov.b32 %r1, 09;", "`09` is not a number"),
        ("mov.b32 %r1, 18446744073709551616;", "fits 64 bits"),
        ("mov.b32 %r1, 0f123;", "exactly 8 hexadecimal digits"),
        ("mov.b32 %r1.x, 0;", "`.x` is not a part"),
        ("@%r1 ret;", "`%r1` is not a `.pred`"),
        ("bra inner; { inner: }", "`inner` is not a label in scope"),
        ("a: a:", "`a` is declared twice"),
        (".reg .b33 x;", "`.b33` is not a type"),
        (".shared .align 3 .b8 x;", "not a power of two"),
        (".shared .b8 x = 1;", "cannot be initialised"),
        ("/* ret;", "a comment that is never closed"),
    ] {
        assert_refused(&kernel(&format!("\r\n/*\n*/ // \n{statement}\n")), 4, words);
    }
}

#[test]
fn a_bad_item_is_named_with_its_line() {
    for (item, words) in [
        (".entry k() {\nret;\n", "`{` is never closed"),
        (".func f() {} .func f() {}", "`f` is defined twice"),
        (".func f(); .func f(.param .b8 x) {}", "another signature"),
        (".func f(); .alias f, f;", "defined above"),
        (".global .b8 x; .global .b8 x;", "`x` is defined twice"),
        (".global .b8 x[1] = {1, 2};", "more than 1 initial values"),
        (".global .u64 x = y;", "`y` is not declared"),
        (".global .u8 x = x;", "4 or 8 bytes"),
        (".global .u8 x = 0xF0(x);", "mask of one byte"),
        (".global .u32 x = 1.5;", "not a value of type `.u32`"),
        (".entry k() .fast {}", "`.fast` is not a directive"),
    ] {
        assert_refused(&format!("\n{item}"), 2, words);
    }
}

#[test]
fn text_past_a_limit_is_refused() {
    let many = |piece: &str| piece.repeat(100_000);
    for start in ["(", "-", "!", "1?", "(.s64)"] {
        assert_refused(&kernel(&format!("op {};", many(start))), 1, "deeper than the limit");
    }
    assert_refused(&kernel(&many("{")), 1, "deeper than the limit");
    assert_refused(&kernel(&format!("op {}1;", many("1,"))), 1, "more operands than the limit");
    assert_refused(&kernel(&format!("op{};", many(".x"))), 1, "more modifiers than the limit");
    assert_refused(&format!(".global .b8 x{} = {};", many("[1]"), many("{")), 1, "this shape");
    assert_refused(".global .b64 x[][1 << 40][1 << 40];", 1, "larger than the limit");
    assert_refused(".global .b8 x[2][1 << 32] = {{1}, {1}};", 1, "initialisers pass the limit");
    assert_refused(&" ".repeat(limits::TEXT_BYTES), 1, "longer than the limit");

    let deepest = "{".repeat(limits::NESTING) + &"}".repeat(limits::NESTING);
    assert!(module(&kernel(&deepest)).is_ok());
}
