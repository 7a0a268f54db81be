//! The statements of a function.

use super::scope::{Binding, LabelUse};
use super::{Parser, Result};
use crate::lexer::{Kind, NOTE, Token};
use crate::{Guard, Instruction, Space, limits};

impl<'a> Parser<'a> {
    /// A scope, with its braces.
    pub(super) fn scope(&mut self) -> Result<()> {
        let opening = self.tokens.take();
        self.locals.open();
        while !self.tokens.eat("}") {
            if self.tokens.next.kind == Kind::End {
                return Err(opening.error("is never closed"));
            }
            self.statement()?;
        }
        self.locals.close()
    }

    fn statement(&mut self) -> Result<()> {
        if self.tokens.at("{") {
            return self.nested(Self::scope);
        }
        if self.annotation()? || self.tokens.eat(";") {
            return Ok(());
        }
        if self.tokens.next.kind == Kind::Dotted {
            let start = self.tokens.next;
            return match (self.linkage(), self.next_space()) {
                (linkage @ None, Some(_))
                | (linkage, Some(Space::Global | Space::Const | Space::Shared)) => {
                    self.variables(linkage)
                }
                _ => Err(start.error("cannot stand inside a function")),
            };
        }
        let is_note = self.tokens.eat(NOTE);
        let guard = if self.tokens.eat("@") {
            let negated = self.tokens.eat("!");
            Some(Guard { predicate: self.predicate()?, negated })
        } else {
            None
        };
        let name = self.name("an instruction")?;
        if guard.is_none() && !is_note && self.tokens.eat(":") {
            return self.labelled(name);
        }
        let (opcode, line) = (name.text.into(), name.line);
        self.instruction(Instruction { guard, is_note, opcode, line, ..Instruction::default() })
    }

    /// What follows `name:`.
    fn labelled(&mut self, name: Token<'a>) -> Result<()> {
        let binding = if self.tokens.eat(".callprototype") {
            let prototype = self.prototype()?;
            Binding::Prototype(push(&mut self.locals.body.prototypes, prototype))
        } else if self.tokens.eat(".calltargets") {
            let functions = self.separated(Self::function_name)?;
            Binding::CallTable(push(&mut self.locals.body.call_tables, functions))
        } else if self.tokens.eat(".branchtargets") {
            let labels = self.separated(|parser| parser.name("a label"))?;
            let table = push(&mut self.locals.body.branch_tables, vec![0; labels.len()]);
            for (entry, label) in labels.into_iter().enumerate() {
                self.locals.use_label(label, LabelUse::Table { table, entry });
            }
            Binding::BranchTable(table)
        } else {
            return self.locals.define_label(name);
        };
        self.locals.bind(name, binding)?;
        self.tokens.expect(";")
    }

    /// What follows the opcode.
    fn instruction(&mut self, mut new: Instruction) -> Result<()> {
        if self.instructions == limits::INSTRUCTIONS {
            let limit = limits::INSTRUCTIONS;
            return Err(self.tokens.error(format!("more instructions than the limit of {limit}")));
        }
        self.instructions += 1;

        while self.tokens.next.kind == Kind::Dotted {
            self.check_room(new.modifiers.len(), "modifiers")?;
            new.modifiers.push(self.tokens.take().text[1..].to_owned());
        }
        if new.opcode == "bra" {
            // The label may come later, so the operand is filled in when its scope closes.
            let label = self.name("a label")?;
            let instruction = self.locals.body.instructions.len();
            self.locals.use_label(label, LabelUse::Branch { instruction });
        } else if !self.tokens.at(";") && !self.tokens.at("}") {
            new.operands = self.operands(&new.opcode, new.is_note)?;
        }
        self.tokens.expect(";")?;
        new.location = self.locations.current;
        self.locals.body.instructions.push(new);
        Ok(())
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}
