//! Operands, scopes, labels and constant expressions.

use ptx::{Base, Body, Guard, Operand, Reg, Symbol, Type};

use crate::{kernel, module};

fn body(statements: &str) -> Body {
    module(&kernel(statements)).unwrap().functions.remove(0).body.unwrap()
}

fn operands(statements: &str) -> Vec<Operand> {
    body(statements).instructions.into_iter().flat_map(|each| each.operands).collect()
}

fn reg(index: u32) -> Operand {
    Operand::Reg(Reg(index))
}

#[test]
fn an_instruction_is_split_into_its_parts() {
    let load = body("\n\n@!q ld.shared::cta.v2.b32 {%r1, _}, [%r2+-8];").instructions.remove(0);
    assert_eq!(load.guard, Some(Guard { predicate: Reg(0), negated: true }));
    assert_eq!((load.opcode.as_str(), load.line), ("ld", 3));
    assert_eq!(load.modifiers, ["shared::cta", "v2", "b32"]);
    let address = Operand::Address(Base::Reg(Reg(2)), -8);
    assert_eq!(load.operands, [Operand::Vector(vec![reg(1), Operand::Sink]), address]);
}

#[test]
fn each_form_of_operand() {
    let address = Operand::Address;
    for (text, expected) in [
        ("p|q", Operand::Pair(Box::new(reg(0)), Box::new(reg(1)))),
        ("!p", Operand::Not(Reg(0))),
        ("%ctaid.y", Operand::Special("%ctaid.y".into())),
        ("%lanemask_lt", Operand::Special("%lanemask_lt".into())),
        ("out+4", Operand::Symbol(Symbol::Param(0), Some(4))),
        ("k", Operand::Symbol(Symbol::Function(0), None)),
        ("[out - 2 + 8]", address(Base::Symbol(Symbol::Param(0)), 6)),
        ("[64]", address(Base::Absolute, 64)),
        ("[%r1, {%r2}]", Operand::Image),
        ("-%r1.h0", Operand::Video),
        ("0f7FC00001", Operand::F32(0x7fc0_0001)),
        ("0dFFF0000000000001", Operand::F64(0xfff0_0000_0000_0001)),
        ("-1.5e1 / 2.", Operand::F64((-7.5_f64).to_bits())),
    ] {
        assert_eq!(operands(&format!("op {text};")), [expected], "{text}");
    }
}

#[test]
fn constant_expressions_follow_the_isa() {
    for (text, expected) in [
        ("010 + 0b11 + 0x1f", 42),
        ("2 + 3 * 4 - 6 / 2 - 1", 10),
        ("-9223372036854775808", i64::MIN),
        ("18446744073709551615", -1),
        ("-8 >> 1", -4),
        ("(.u64)-8 >> 60", 15),
        ("-1 < 0", 1),
        ("-1 < 0U", 0),
        ("-7 / 2", -3),
        ("-1 % 10", 5),
        ("~0 > 0", 1),
        ("1 | 6 & 3 ^ 8", 11),
        ("0 || !0 && 2.0 > 1.0", 1),
        ("0 ? 1 : 0 ? 2 : WARP_SZ", 32),
    ] {
        assert_eq!(operands(&format!("op {text};")), [Operand::Int(expected)], "{text}");
    }
}

#[test]
fn an_inner_scope_shadows_registers() {
    let text =
        "op %r1; { op %r1; .reg .f64 %r<2>; op %r1, %r2; { .reg .u16 %r1; op %r1; } } op %r1;";
    assert_eq!(operands(text), [0, 0, 1, 2, 3, 0].map(reg));
    assert_eq!(body(text).registers, [Type::B32, Type::F64, Type::B32, Type::U16]);
}

#[test]
fn only_used_registers_are_listed_and_vectors_are_split() {
    let text = ".reg .b64 big<4000000000>; .reg .v2 .f32 v; op big3999999999, v.y, v;";
    assert_eq!(operands(text), [reg(0), reg(1), Operand::Vector(vec![reg(2), reg(1)])]);
    assert_eq!(body(text).registers, [Type::B64, Type::F32, Type::F32]);
}

#[test]
fn a_label_belongs_to_its_scope() {
    let text = "bra end; { bra end; end: bra k; } { end: bra end; } k: ret; end:";
    assert_eq!(operands(text), [5, 2, 4, 3].map(Operand::Label));
    let table = body("a: ret; t: .branchtargets b, a, b; brx.idx %r1, t; b: ret;");
    assert_eq!(table.branch_tables, [[2, 0, 2]]);
    assert_eq!(table.instructions[1].operands[1], Operand::BranchTable(0));
}

#[test]
fn each_call_sequence_has_its_own_parameters() {
    let call = "{ .param .b32 a; s: .callprototype _ (.param .b32 _); call %r1, (a), s; }";
    let twice = body(&call.repeat(2));
    let argument = Operand::Symbol(Symbol::BodyVariable(1), None);
    let expected = [reg(0), Operand::List(vec![argument]), Operand::Prototype(1)];
    assert_eq!(twice.instructions[1].operands, expected);
    assert_eq!(twice.prototypes[1].params[0].layout.size, 4);
}
