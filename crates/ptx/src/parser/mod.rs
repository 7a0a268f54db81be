//! Recursive descent. This file has the parser's state and the module's top level.

mod body;
mod debug_info;
mod expression;
mod function;
mod initialiser;
mod operand;
mod scope;
mod variable;

use std::collections::HashMap;

use crate::lexer::{Cursor, Kind, Token};
use crate::{Error, Module, Space, Symbol, Variable, limits};
use debug_info::Locations;
use scope::{Binding, Locals};

type Result<T> = std::result::Result<T, Error>;

/// What to do with function bodies. A skipped one becomes an empty one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bodies {
    Parse,
    Skip,
}

struct Parser<'a> {
    tokens: Cursor<'a>,
    bodies: Bodies,
    module: Module,
    /// The names declared outside any function.
    globals: HashMap<&'a str, Symbol>,
    /// The function being read.
    locals: Locals<'a>,
    locations: Locations,
    nesting: usize,
    instructions: usize,
    initialised_bytes: usize,
}

pub(crate) fn parse(text: &str, bodies: Bodies) -> Result<Module> {
    if text.len() > limits::TEXT_BYTES {
        let limit = limits::TEXT_BYTES >> 20;
        return Err(Error::new(1, format!("the text is longer than the limit of {limit} MiB")));
    }
    let mut parser = Parser {
        // PTX is often stored as a C string.
        tokens: Cursor::new(text.trim_end_matches('\0')),
        bodies,
        module: Module::default(),
        globals: HashMap::new(),
        locals: Locals::default(),
        locations: Locations::default(),
        nesting: 0,
        instructions: 0,
        initialised_bytes: 0,
    };
    parser.header()?;
    while parser.tokens.next.kind != Kind::End {
        parser.item()?;
    }
    parser.module.locations = parser.locations.all;
    Ok(parser.module)
}

impl<'a> Parser<'a> {
    fn header(&mut self) -> Result<()> {
        self.tokens.expect(".version")?;
        let version = self.tokens.expect_kind(Kind::Decimal, "a version such as 6.3")?;
        let parts = version.text.split_once('.');
        self.module.version = parts
            .and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?)))
            .ok_or_else(|| version.error("is not a version such as 6.3"))?;

        let directive = self.tokens.next;
        self.tokens.expect(".target")?;
        let names = self.separated(|parser| parser.name("a target such as sm_75"))?;
        let is_architecture = |name: &str| name.starts_with("sm_") || name.starts_with("compute_");
        let target = names.iter().map(|name| name.text).find(|name| is_architecture(name));
        self.module.target =
            target.ok_or_else(|| directive.error("names no architecture such as sm_75"))?.into();

        let directive = self.tokens.next;
        if self.tokens.eat(".address_size") && self.small_number("an address size")? != 64 {
            return Err(directive.error("must be 64"));
        }
        Ok(())
    }

    fn item(&mut self) -> Result<()> {
        if self.annotation()? || self.tokens.eat(";") {
            return Ok(());
        }
        if self.tokens.eat(".section") {
            self.tokens.expect_kind(Kind::Dotted, "a section's name")?;
            return self.tokens.skip_group("{", "}");
        }
        if self.tokens.eat(".alias") {
            return self.alias();
        }
        let linkage = self.linkage();
        if self.tokens.at(".entry") || self.tokens.at(".func") {
            return self.function();
        }
        match self.next_space() {
            Some(Space::Global | Space::Const | Space::Shared) => self.variables(linkage),
            Some(_) => Err(self.tokens.next.error("variables belong inside a function")),
            None => Err(self.tokens.expected("a function or a variable")),
        }
    }

    /// Reads a directive that may stand anywhere, if one is next.
    fn annotation(&mut self) -> Result<bool> {
        if self.tokens.eat(".loc") {
            self.loc()?;
        } else if self.tokens.eat(".file") {
            self.file()?;
        } else if self.tokens.eat(".pragma") {
            self.separated(|parser| parser.tokens.expect_kind(Kind::Text, "a string"))?;
            self.tokens.expect(";")?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Reads the directive that says who else can name an item, if one is next.
    fn linkage(&mut self) -> Option<&'static str> {
        [".visible", ".extern", ".weak", ".common"].into_iter().find(|it| self.tokens.eat(it))
    }

    fn next_space(&self) -> Option<Space> {
        Space::from_name(self.tokens.next.text.strip_prefix('.')?)
    }

    /// Adds a variable that lives as long as the module, or completes an `.extern` one.
    fn add_module_variable(&mut self, name: Token<'a>, variable: Variable) -> Result<usize> {
        let fresh = self.module.variables.len();
        let symbol = Symbol::ModuleVariable(fresh);
        if self.locals.is_open() {
            self.locals.bind(name, Binding::Symbol(symbol))?;
        } else if let Some(earlier) = self.globals.insert(name.text, symbol) {
            let Symbol::ModuleVariable(index) = earlier else {
                return Err(name.error("is already the name of a function"));
            };
            self.globals.insert(name.text, earlier);
            let known = &mut self.module.variables[index];
            if known.space != variable.space {
                return Err(name.error("was declared before, in another state space"));
            } else if known.is_extern {
                *known = variable;
            } else if !variable.is_extern {
                return Err(name.error("is defined twice"));
            }
            return Ok(index);
        }
        self.module.variables.push(variable);
        Ok(fresh)
    }

    fn name(&mut self, what: &str) -> Result<Token<'a>> {
        self.tokens.expect_kind(Kind::Name, what)
    }

    /// One or more items with commas between them.
    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.tokens.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items in parentheses, or none if no parenthesis is next.
    fn parenthesised<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if !self.tokens.eat("(") || self.tokens.eat(")") {
            return Ok(Vec::new());
        }
        let items = self.separated(item)?;
        self.tokens.expect(")")?;
        Ok(items)
    }

    /// Every recursion goes through here, so that no input can overflow the stack.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == limits::NESTING {
            let limit = limits::NESTING;
            return Err(self.tokens.error(format!("nested deeper than the limit of {limit}")));
        }
        self.nesting += 1;
        let result = inner(self);
        self.nesting -= 1;
        result
    }
}
