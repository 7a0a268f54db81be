//! Declarations of variables, registers and parameters.

use super::scope::Binding;
use super::{Parser, Result};
use crate::lexer::{Kind, Token};
use crate::{Layout, Space, Symbol, Type, Variable, limits};

/// What stands before the names in a declaration.
#[derive(Clone, Copy)]
struct Head {
    space: Space,
    ty: Type,
    elements: u8,
    align: Option<usize>,
    managed: bool,
    is_extern: bool,
}

impl Head {
    fn variable(self, name: Token<'_>, dimensions: &[u64]) -> Result<Variable> {
        let element = self.ty.size() * usize::from(self.elements);
        // An unstated length is 0, and must not hide the size of the other dimensions.
        let bound =
            dimensions.iter().fold(element as u64, |size, &n| size.saturating_mul(n.max(1)));
        let Some(bound) = usize::try_from(bound).ok().filter(|_| bound <= limits::VARIABLE_BYTES)
        else {
            let limit = limits::VARIABLE_BYTES >> 30;
            return Err(name.error(&format!("is larger than the limit of {limit} GiB")));
        };
        let size = if dimensions.contains(&0) { 0 } else { bound };
        Ok(Variable {
            name: name.text.into(),
            space: self.space,
            ty: self.ty,
            layout: Layout { size, align: self.align.map_or(element, |align| align.max(element)) },
            is_extern: self.is_extern,
            managed: self.managed,
            initialiser: None,
            register: None,
            line: name.line,
        })
    }
}

impl<'a> Parser<'a> {
    /// A declaration statement, from its state space to its semicolon.
    pub(super) fn variables(&mut self, linkage: Option<&str>) -> Result<()> {
        let head = self.head(linkage)?;
        self.separated(|parser| {
            let name = parser.name("a name")?;
            match head.space {
                Space::Reg => parser.register_declarator(head, name),
                _ => parser.memory_declarator(head, name),
            }
        })?;
        self.tokens.expect(";")
    }

    /// A parameter or a result. In a prototype its name is `_`.
    pub(super) fn parameter(&mut self) -> Result<(Token<'a>, Variable)> {
        if !matches!(self.next_space(), Some(Space::Param | Space::Reg)) {
            return Err(self.tokens.expected("`.param` or `.reg`"));
        }
        let head = self.head(None)?;
        let name = if self.tokens.at("_") { self.tokens.take() } else { self.name("a name")? };
        let dimensions = self.dimensions()?;
        if head.space == Space::Reg && !dimensions.is_empty() {
            return Err(name.error("is a `.reg` parameter, and so cannot be an array"));
        }
        Ok((name, head.variable(name, &dimensions)?))
    }

    fn head(&mut self, linkage: Option<&str>) -> Result<Head> {
        let space = self.next_space().ok_or_else(|| self.tokens.expected("a state space"))?;
        self.tokens.take();
        let (mut ty, mut elements, mut align, mut managed) = (None, 1, None, false);
        while self.tokens.next.kind == Kind::Dotted {
            let word = self.tokens.take();
            match word.text {
                ".align" => align = Some(self.alignment()?),
                ".v2" => elements = 2,
                ".v4" => elements = 4,
                ".v8" => elements = 8,
                ".attribute" => managed |= self.attributes()?,
                ".ptr" => self.pointee()?,
                _ if ty.is_some() => return Err(word.error("cannot follow a type")),
                other => {
                    let named = Type::from_name(&other[1..]).filter(|&ty| ty != Type::Tf32);
                    ty = Some(named.ok_or_else(|| word.error("is not a type"))?);
                }
            }
        }
        let ty = ty.ok_or_else(|| self.tokens.expected("a type"))?;
        if ty == Type::Pred && space != Space::Reg {
            return Err(self.tokens.error("only a register can be a `.pred`"));
        }
        Ok(Head { space, ty, elements, align, managed, is_extern: linkage == Some(".extern") })
    }

    fn alignment(&mut self) -> Result<usize> {
        let token = self.tokens.next;
        let align = self.small_number("an alignment")?;
        if !align.is_power_of_two() || u64::from(align) > limits::ALIGNMENT {
            let limit = limits::ALIGNMENT;
            return Err(token.error(&format!("is not a power of two up to the limit of {limit}")));
        }
        Ok(align as usize)
    }

    /// What follows `.ptr` describes the memory pointed to, and not the parameter.
    fn pointee(&mut self) -> Result<()> {
        if self.next_space().is_some() {
            self.tokens.take();
        }
        if self.tokens.eat(".align") {
            self.alignment()?;
        }
        Ok(())
    }

    /// The list after `.attribute`. Tells whether it holds `.managed`.
    pub(super) fn attributes(&mut self) -> Result<bool> {
        let names = self.parenthesised(|parser| {
            let name = parser.tokens.expect_kind(Kind::Dotted, "an attribute")?;
            parser.parenthesised(Self::integer)?;
            Ok(name.text)
        })?;
        Ok(names.contains(&".managed"))
    }

    /// The lengths in `[2][3]`. That of `[]` is 0.
    fn dimensions(&mut self) -> Result<Vec<u64>> {
        let mut dimensions = Vec::new();
        while self.tokens.eat("[") {
            let first_unstated = dimensions.is_empty() && self.tokens.at("]");
            dimensions.push(if first_unstated { 0 } else { self.integer()? });
            self.tokens.expect("]")?;
        }
        Ok(dimensions)
    }

    fn register_declarator(&mut self, head: Head, name: Token<'a>) -> Result<()> {
        let mut count = None;
        if self.tokens.eat("<") {
            count = Some(self.small_number("a number of registers")?);
            self.tokens.expect(">")?;
        }
        self.locals.declare_register(name, count, head.ty, head.elements).map(drop)
    }

    fn memory_declarator(&mut self, head: Head, name: Token<'a>) -> Result<()> {
        let mut dimensions = self.dimensions()?;
        let variable = head.variable(name, &dimensions)?;
        let is_static = matches!(head.space, Space::Global | Space::Const);
        let is_extern = head.is_extern;
        if self.tokens.at("=") && (!is_static || is_extern) {
            return Err(
                name.error("cannot be initialised: it is no `.global` or `.const` defined here")
            );
        }
        if self.locals.is_open() && !is_static && !is_extern {
            let symbol = Symbol::BodyVariable(self.locals.body.variables.len());
            self.locals.body.variables.push(variable);
            return self.locals.bind(name, Binding::Symbol(symbol));
        }

        // It is added first because its initialiser may name it.
        let index = self.add_module_variable(name, variable)?;
        if !self.tokens.eat("=") {
            return Ok(());
        }
        if matches!(head.ty, Type::TexRef | Type::SamplerRef | Type::SurfRef) {
            return self.tokens.skip_group("{", "}");
        }
        let mut shape = dimensions.clone();
        shape.extend((head.elements > 1).then_some(u64::from(head.elements)));
        let (initialiser, length) = self.initialiser(head.ty, &shape)?;
        if let Some(unstated @ 0) = dimensions.first_mut() {
            *unstated = length;
        }
        self.module.variables[index] =
            Variable { initialiser: Some(initialiser), ..head.variable(name, &dimensions)? };
        Ok(())
    }
}
