//! Operands, and the resolution of the names in them.

use super::expression::Constant;
use super::scope::{Binding, Register};
use super::{Parser, Result};
use crate::lexer::{Kind, Token};
use crate::{Base, Operand, Reg, Type, limits};

impl<'a> Parser<'a> {
    pub(super) fn operands(&mut self, opcode: &str, is_note: bool) -> Result<Vec<Operand>> {
        self.operand_list(|parser| match parser.tokens.next.text {
            "(" if opcode == "call" => parser.arguments(),
            "[" => parser.address(),
            _ if is_note && parser.tokens.next.kind == Kind::Text => {
                parser.text().map(Operand::Text)
            }
            _ => {
                let first = parser.value_or_vector()?;
                if !parser.tokens.eat("|") {
                    return Ok(first);
                }
                Ok(Operand::Pair(Box::new(first), Box::new(parser.value()?)))
            }
        })
    }

    pub(super) fn check_room(&self, count: usize, what: &str) -> Result<()> {
        if count < limits::OPERANDS {
            return Ok(());
        }
        Err(self.tokens.error(format!("more {what} than the limit of {}", limits::OPERANDS)))
    }

    fn operand_list(
        &mut self,
        item: impl Fn(&mut Self) -> Result<Operand>,
    ) -> Result<Vec<Operand>> {
        let mut count = 0;
        self.separated(|parser| {
            parser.check_room(count, "operands")?;
            count += 1;
            item(parser)
        })
    }

    fn arguments(&mut self) -> Result<Operand> {
        self.tokens.take();
        let list = if self.tokens.at(")") { Vec::new() } else { self.operand_list(Self::value)? };
        self.tokens.expect(")")?;
        Ok(Operand::List(list))
    }

    fn address(&mut self) -> Result<Operand> {
        let opening = self.tokens.take();
        let first = self.value()?;
        let operand = if self.tokens.eat(",") {
            self.operand_list(Self::value_or_vector)?;
            Operand::Image
        } else {
            match first {
                Operand::Reg(register) => {
                    Operand::Address(Base::Reg(register), self.offset()?.unwrap_or(0))
                }
                Operand::Sum(register, offset) => Operand::Address(Base::Reg(register), offset),
                Operand::Symbol(symbol, offset) => {
                    Operand::Address(Base::Symbol(symbol), offset.unwrap_or(0))
                }
                Operand::Int(address) => Operand::Address(Base::Absolute, address),
                _ => return Err(opening.error("must hold a register, a variable or an integer")),
            }
        };
        self.tokens.expect("]")?;
        Ok(operand)
    }

    fn value_or_vector(&mut self) -> Result<Operand> {
        if !self.tokens.eat("{") {
            return self.value();
        }
        let elements = self.operand_list(Self::value)?;
        self.tokens.expect("}")?;
        Ok(Operand::Vector(elements))
    }

    /// An operand with no brackets of its own.
    fn value(&mut self) -> Result<Operand> {
        let is_name = |token: Token<'_>| token.kind == Kind::Name && token.text != "WARP_SZ";
        if is_name(self.tokens.next) {
            return self.named();
        }
        if self.tokens.eat("_") {
            return Ok(Operand::Sink);
        }
        if (self.tokens.at("!") || self.tokens.at("-")) && is_name(self.tokens.second()) {
            let sign = self.tokens.take();
            if sign.text == "!" {
                return self.predicate().map(Operand::Not);
            }
            return match self.named()? {
                Operand::Reg(_) | Operand::Video => Ok(Operand::Video),
                _ => Err(sign.error("needs a number or a register")),
            };
        }
        Ok(match self.constant()? {
            Constant::Signed(value) => Operand::Int(value),
            Constant::Unsigned(value) => Operand::Int(value as i64),
            Constant::Single(bits) => Operand::F32(bits),
            Constant::Double(value) => Operand::F64(value.to_bits()),
        })
    }

    fn named(&mut self) -> Result<Operand> {
        let name = self.tokens.take();
        Ok(match self.resolve(name) {
            Ok(Binding::Register(register)) => match self.register(register)? {
                Operand::Reg(register) if self.tokens.at("+") => {
                    Operand::Sum(register, self.offset()?.unwrap_or(0))
                }
                operand => operand,
            },
            Ok(Binding::Symbol(symbol)) => Operand::Symbol(symbol, self.offset()?),
            Ok(Binding::BranchTable(index)) => Operand::BranchTable(index),
            Ok(Binding::Prototype(index)) => Operand::Prototype(index),
            Ok(Binding::CallTable(index)) => Operand::CallTable(index),
            Err(_) if is_special(name.text) => {
                let has_component = self.tokens.next.kind == Kind::Dotted;
                let component = if has_component { self.tokens.take().text } else { "" };
                Operand::Special([name.text, component].concat())
            }
            Err(error) => return Err(error),
        })
    }

    /// A register, and the `.x` or `.b0` that may follow it.
    fn register(&mut self, register: Register) -> Result<Operand> {
        let suffix = (self.tokens.next.kind == Kind::Dotted).then(|| self.tokens.take());
        let mut element = |index| self.locals.reg(register, index);
        let Some(suffix) = suffix else {
            return Ok(match register.elements {
                1 => Operand::Reg(element(0)),
                elements => Operand::Vector((0..elements).map(element).map(Operand::Reg).collect()),
            });
        };
        let index = match (suffix.text.as_bytes(), register.elements) {
            ([_, b'b' | b'h', b'0'..=b'7', ..], 1) => return Ok(Operand::Video),
            (b".x" | b".r", 2..) => 0,
            (b".y" | b".g", 2..) => 1,
            (b".z" | b".b", 4..) => 2,
            (b".w" | b".a", 4..) => 3,
            _ => return Err(suffix.error("is not a part of this register")),
        };
        Ok(Operand::Reg(element(index)))
    }

    pub(super) fn predicate(&mut self) -> Result<Reg> {
        let name = self.name("a predicate")?;
        match self.resolve(name)? {
            Binding::Register(register) if register.ty == Type::Pred && register.elements == 1 => {
                Ok(self.locals.reg(register, 0))
            }
            _ => Err(name.error("is not a `.pred` register")),
        }
    }

    pub(super) fn resolve(&self, name: Token<'a>) -> Result<Binding> {
        let global = || self.globals.get(name.text).copied().map(Binding::Symbol);
        self.locals.find(name.text).or_else(global).ok_or_else(|| name.error("is not declared"))
    }
}

/// Whether the ISA defines a special register of this name.
fn is_special(name: &str) -> bool {
    const PLAIN: &str = "tid ntid ctaid nctaid laneid warpid nwarpid smid nsmid gridid \
        lanemask_eq lanemask_le lanemask_lt lanemask_ge lanemask_gt clock clock_hi clock64 \
        globaltimer globaltimer_lo globaltimer_hi total_smem_size aggr_smem_size \
        dynamic_smem_size is_explicit_cluster clusterid nclusterid cluster_ctaid cluster_nctaid \
        cluster_ctarank cluster_nctarank current_graph_exec reserved_smem_offset_begin \
        reserved_smem_offset_end reserved_smem_offset_cap";
    let Some(name) = name.strip_prefix('%') else { return false };
    let numbered = |name: &str, stem: &str, count: u8| {
        name.strip_prefix(stem).and_then(|rest| rest.parse::<u8>().ok()).is_some_and(|n| n < count)
    };
    PLAIN.split(' ').any(|known| known == name)
        || numbered(name, "envreg", 32)
        || numbered(name, "reserved_smem_offset_", 2)
        || numbered(name.strip_suffix("_64").unwrap_or(name), "pm", 8)
}
