//! Kernels and device functions, up to their bodies.

use std::collections::BTreeMap;
use std::mem;

use super::scope::Binding;
use super::{Bodies, Parser, Result};
use crate::lexer::{Kind, Token};
use crate::{Body, Function, Space, Symbol, Variable};

/// The directives that may follow a parameter list, with the most numbers that each takes.
const DIRECTIVES: [(&str, usize); 12] = [
    (".abi_preserve", 1),
    (".abi_preserve_control", 1),
    (".blocksareclusters", 0),
    (".explicitcluster", 0),
    (".maxclusterrank", 1),
    (".maxnctapersm", 1),
    (".maxnreg", 1),
    (".maxntid", 3),
    (".minnctapersm", 1),
    (".noreturn", 0),
    (".reqnctapercluster", 3),
    (".reqntid", 3),
];

type Parameters<'a> = Vec<(Token<'a>, Variable)>;

fn unnamed(parameters: Parameters<'_>) -> Vec<Variable> {
    parameters.into_iter().map(|(_, variable)| variable).collect()
}

impl<'a> Parser<'a> {
    pub(super) fn function(&mut self) -> Result<()> {
        let is_kernel = self.tokens.take().text == ".entry";
        if self.tokens.eat(".attribute") {
            self.attributes()?;
        }
        let mut returns = if is_kernel { Vec::new() } else { self.parenthesised(Self::parameter)? };
        let name = self.name("a function's name")?;
        let mut params = self.parenthesised(Self::parameter)?;
        let in_register = params.iter().find(|(_, param)| param.space == Space::Reg);
        if let Some((param, _)) = in_register.filter(|_| is_kernel) {
            return Err(param.error("is a kernel's parameter, and so must be a `.param`"));
        }
        let directives = self.directives()?;

        // The name is bound before the body is read, which may call it.
        let mut function = Function {
            name: name.text.into(),
            is_kernel,
            returns: unnamed(returns.clone()),
            params: unnamed(params.clone()),
            directives,
            line: name.line,
            ..Function::default()
        };
        let index = self.declare_function(name, &function)?;
        if self.tokens.eat(";") {
            return Ok(());
        }
        if !self.tokens.at("{") {
            return Err(self.tokens.expected("`{` or `;`"));
        }
        let known = &self.module.functions[index];
        if known.body.is_some() || known.alias_of.is_some() {
            return Err(name.error("is defined twice"));
        }
        function.body = Some(self.body(&mut returns, &mut params)?);
        (function.returns, function.params) = (unnamed(returns), unnamed(params));
        self.module.functions[index] = function;
        Ok(())
    }

    fn declare_function(&mut self, name: Token<'a>, function: &Function) -> Result<usize> {
        let functions = &mut self.module.functions;
        let symbol = *self.globals.entry(name.text).or_insert_with(|| {
            functions.push(function.clone());
            Symbol::Function(functions.len() - 1)
        });
        match symbol {
            Symbol::Function(index) if same_signature(&functions[index], function) => Ok(index),
            Symbol::Function(_) => Err(name.error("was declared before, with another signature")),
            _ => Err(name.error("is already the name of a variable")),
        }
    }

    fn directives(&mut self) -> Result<BTreeMap<String, Vec<u32>>> {
        let mut directives = BTreeMap::new();
        while self.tokens.next.kind == Kind::Dotted {
            if self.annotation()? {
                continue;
            }
            let word = self.tokens.take();
            let values = match DIRECTIVES.iter().find(|(name, _)| *name == word.text) {
                None => return Err(word.error("is not a directive for a function")),
                Some((_, 0)) => Vec::new(),
                Some(&(_, most)) => Some(self.separated(|parser| parser.small_number("a count"))?)
                    .filter(|values| values.len() <= most)
                    .ok_or_else(|| word.error("has too many numbers"))?,
            };
            directives.entry(word.text[1..].into()).or_insert(values);
        }
        Ok(directives)
    }

    fn body(&mut self, returns: &mut Parameters<'a>, params: &mut Parameters<'a>) -> Result<Body> {
        if self.bodies == Bodies::Skip {
            return self.tokens.skip_group("{", "}").map(|()| Body::default());
        }
        self.locations.start_function();
        self.locals.open();
        let returns = returns.iter_mut().zip((0..).map(Symbol::Return));
        let params = params.iter_mut().zip((0..).map(Symbol::Param));
        for ((name, variable), symbol) in returns.chain(params) {
            if variable.space == Space::Reg {
                let elements = (variable.layout.size / variable.ty.size()) as u8;
                let register = self.locals.declare_register(*name, None, variable.ty, elements)?;
                for index in 0..elements {
                    variable.register.get_or_insert(self.locals.reg(register, index));
                }
            } else {
                self.locals.bind(*name, Binding::Symbol(symbol))?;
            }
        }
        self.scope()?;
        self.locals.close()?;
        Ok(mem::take(&mut self.locals).body)
    }

    /// What follows `.callprototype`.
    pub(super) fn prototype(&mut self) -> Result<Function> {
        let returns = unnamed(self.parenthesised(Self::parameter)?);
        self.tokens.expect("_")?;
        let params = unnamed(self.parenthesised(Self::parameter)?);
        self.directives()?;
        Ok(Function { returns, params, ..Function::default() })
    }

    /// Reads the name of a declared function, and gives its index.
    pub(super) fn function_name(&mut self) -> Result<usize> {
        let name = self.name("a function's name")?;
        match self.resolve(name)? {
            Binding::Symbol(Symbol::Function(index)) => Ok(index),
            _ => Err(name.error("is not a function")),
        }
    }

    /// What follows `.alias`.
    pub(super) fn alias(&mut self) -> Result<()> {
        let name = self.tokens.next;
        let alias = self.function_name()?;
        self.tokens.expect(",")?;
        let target = self.function_name()?;
        let functions = &mut self.module.functions;
        if functions[alias].body.is_some() || functions[alias].alias_of.is_some() {
            return Err(name.error("is defined twice"));
        }
        let is_func = !functions[target].is_kernel && functions[target].body.is_some();
        if !is_func || !same_signature(&functions[target], &functions[alias]) {
            let complaint = "must stand for a `.func` defined above, with the same signature";
            return Err(name.error(complaint));
        }
        functions[alias].alias_of = Some(target);
        self.tokens.expect(";")
    }
}

fn same_signature(a: &Function, b: &Function) -> bool {
    let shape = |variable: &Variable| (variable.space, variable.layout.size);
    let same = |a: &[Variable], b: &[Variable]| a.iter().map(shape).eq(b.iter().map(shape));
    a.is_kernel == b.is_kernel && same(&a.returns, &b.returns) && same(&a.params, &b.params)
}
