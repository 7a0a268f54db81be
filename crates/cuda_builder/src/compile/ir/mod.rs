//! A typed form of LLVM IR. Only this module reads or writes its text.
//!
//! A [`Function`] owns its instructions and blocks, which name each other by [`Id`] and
//! [`BlockId`]. Functions and variables go by name. Syntax that no pass looks at is kept as [`Text`].

mod cursor;
mod edit;
mod instruction;
mod metadata;
mod parse;
mod print;

use std::collections::{HashMap, HashSet};
use std::ops::{Index, IndexMut};
use std::sync::{LazyLock, Mutex, PoisonError};

pub use cursor::{escape, unescape};
pub use edit::Editor;
pub use instruction::*;
pub use metadata::{Metadata, Node};

/// A string from [`intern`], or a literal.
pub type Text = &'static str;

/// Keeps one copy of each string for as long as the process runs, so that values can be `Copy`.
pub fn intern(text: &str) -> Text {
    static KEPT: LazyLock<Mutex<fnv::FnvHashSet<Text>>> = LazyLock::new(Mutex::default);
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.get(text).copied().unwrap_or_else(|| {
        let text: Text = text.to_owned().leak();
        kept.insert(text);
        text
    })
}

macro_rules! ids {
    ($($(#[$docs:meta])* $name:ident)*) => {$(
        $(#[$docs])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub usize);

        impl<T> Index<$name> for Vec<T> {
            type Output = T;
            fn index(&self, id: $name) -> &T {
                &self[id.0]
            }
        }

        impl<T> IndexMut<$name> for Vec<T> {
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.0]
            }
        }
    )*};
}

ids! {
    /// An instruction of a function, and its result.
    Id
    /// A block of a function. The first is its entry.
    BlockId
}

// LLVM's numbers for the address spaces. 0 is the generic one.
pub const GLOBAL: u32 = 1;
pub const SHARED: u32 = 3;
pub const CONSTANT: u32 = 4;

#[derive(Clone, Default)]
pub struct Module {
    /// The target's name, if LLVM is to know it.
    pub triple: Option<Text>,
    /// The data layout, and named types.
    preamble: Vec<String>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub metadata: Metadata,
}

/// Who else can name a function or a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Linkage {
    #[default]
    Visible,
    Internal,
    /// Internal, and made by rustc for a constant that has no name.
    Private,
}

#[derive(Clone, Default)]
pub struct Variable {
    pub name: Text,
    pub linkage: Linkage,
    pub space: u32,
    pub is_mutable: bool,
    /// Words such as `unnamed_addr`.
    pub attributes: Vec<Text>,
    pub ty: Type,
    /// `None` if the module only declares it.
    pub value: Option<Value>,
    pub section: Option<Text>,
    pub align: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Function {
    pub name: Text,
    pub linkage: Linkage,
    pub is_kernel: bool,
    /// The type of its result, with that one's attributes.
    returns: Text,
    /// Each one's type and attributes.
    pub parameters: Vec<(Type, Vec<Text>)>,
    /// Such as `convergent` or `"key"="value"`.
    pub attributes: Vec<Text>,
    pub section: Option<Text>,
    /// Its place in the source, without which its instructions may have none.
    pub scope: Option<Node>,
    /// None, if the module only declares it.
    pub blocks: Vec<Block>,
    /// Those that no block has any more stay here, so that ids keep their meaning.
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Default)]
pub struct Block {
    pub body: Vec<Id>,
    /// The terminator.
    pub end: Id,
}

impl Function {
    pub fn is_defined(&self) -> bool {
        !self.blocks.is_empty()
    }

    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.contains(&attribute)
    }

    /// Whether a parameter has this attribute, such as `noalias` or `byval`.
    pub fn marks(&self, parameter: usize, name: &str) -> bool {
        self.parameters[parameter].1.iter().any(|it| it.split('(').next() == Some(name))
    }

    /// The value of the attribute `"key"="value"`.
    pub fn attribute(&self, key: &str) -> Option<Text> {
        let mut pairs = self.attributes.iter().filter_map(|it| it.split_once('='));
        Some(pairs.find(|it| it.0.trim_matches('"') == key)?.1.trim_matches('"'))
    }

    pub fn set_attribute(&mut self, key: &str, value: &str) {
        self.attributes.push(intern(&format!("\"{key}\"=\"{value}\"")));
    }

    pub fn block_ids(&self) -> impl Iterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId)
    }

    /// A block's instructions, with its terminator.
    pub fn block(&self, id: BlockId) -> impl Iterator<Item = &Instruction> {
        let Block { body, end } = &self.blocks[id];
        body.iter().chain([end]).map(|&id| &self.instructions[id])
    }

    /// The first instruction after a block's `phi`s.
    pub fn start(&self, id: BlockId) -> &Instruction {
        self.block(id).find(|it| it.op != Op::Phi).unwrap_or(self.end(id))
    }

    /// A block's terminator.
    pub fn end(&self, id: BlockId) -> &Instruction {
        &self.instructions[self.blocks[id].end]
    }

    /// The instructions of all its blocks.
    pub fn all(&self) -> impl Iterator<Item = &Instruction> {
        self.block_ids().flat_map(|id| self.block(id))
    }

    /// The instruction that computes `value`.
    pub fn source(&self, value: Value) -> Option<&Instruction> {
        Some(&self.instructions[value.id()?])
    }

    /// The operands of the instruction that computes `value`, if that is an `op`.
    pub fn operands<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        self.source(value)?.of(op)
    }

    /// The other operand of `sum`, if that adds something to `value`.
    pub fn addend(&self, sum: Value, value: Value) -> Option<Value> {
        let [a, b] = self.operands(sum, Op::Add)?;
        if a == value { Some(b) } else { (b == value).then_some(a) }
    }

    /// The names of the functions and variables that it uses.
    pub fn references(&self) -> impl Iterator<Item = Text> {
        self.all().flat_map(Instruction::references)
    }

    /// Takes the calls of a function with no result out of this one.
    pub fn take_calls(&mut self, callee: &str) -> Vec<Instruction> {
        let is_one = |id: &mut Id| self.instructions[*id].callee() == Some(callee);
        let ids = self.blocks.iter_mut().flat_map(|block| block.body.extract_if(.., is_one));
        ids.map(|id| self.instructions[id].clone()).collect()
    }

    /// Replaces each function or variable that it uses, for which `replace` has a value.
    pub fn replace_symbols(&mut self, replace: &impl Fn(Text) -> Option<Value>) {
        for it in &mut self.instructions {
            if let Some(Value::Symbol(_, name)) = it.callee().and_then(replace) {
                it.op = Op::Call(Callee::Named(name));
            }
            it.operands.iter_mut().for_each(|operand| operand.replace_symbols(replace));
        }
    }
}

impl Module {
    pub fn kernels(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| function.is_kernel)
    }

    pub fn kernels_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.functions.iter_mut().filter(|function| function.is_kernel)
    }

    pub fn definitions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.functions.iter_mut().filter(|function| function.is_defined())
    }

    /// Every instruction, with its function.
    pub fn all(&self) -> impl Iterator<Item = (&Function, &Instruction)> {
        self.functions.iter().flat_map(|function| function.all().map(move |it| (function, it)))
    }

    /// The name and the linkage of each function and variable that it defines.
    pub fn linkages(&mut self) -> impl Iterator<Item = (Text, &mut Linkage)> {
        let functions = self.functions.iter_mut().filter(|it| it.is_defined());
        let variables = self.variables.iter_mut().filter(|it| it.value.is_some());
        let variables = variables.map(|it| (it.name, &mut it.linkage));
        functions.map(|it| (it.name, &mut it.linkage)).chain(variables)
    }

    pub fn functions_by_name(&self) -> HashMap<Text, &Function> {
        self.functions.iter().map(|function| (function.name, function)).collect()
    }

    /// As [`Function::replace_symbols`], in all functions and variables.
    pub fn replace_symbols(&mut self, replace: impl Fn(Text) -> Option<Value>) {
        self.functions.iter_mut().for_each(|function| function.replace_symbols(&replace));
        let values = self.variables.iter_mut().filter_map(|variable| variable.value.as_mut());
        values.for_each(|value| value.replace_symbols(&replace));
    }

    /// Gives functions and variables the new names that `names` has for them.
    pub fn rename(&mut self, names: &HashMap<Text, Text>) {
        self.replace_symbols(|name| Some(Value::symbol(names.get(name)?)));
        self.functions.iter_mut().for_each(|it| it.name = names.get(it.name).unwrap_or(&it.name));
        self.variables.iter_mut().for_each(|it| it.name = names.get(it.name).unwrap_or(&it.name));
    }

    /// The functions and variables whose addresses its variables hold.
    pub fn held(&self) -> impl Iterator<Item = Text> {
        self.variables.iter().filter_map(|it| it.value).flat_map(Value::references)
    }

    pub fn names(&self) -> impl Iterator<Item = Text> {
        self.functions.iter().map(|it| it.name).chain(self.variables.iter().map(|it| it.name))
    }

    /// A copy of one of its functions, which can stand beside that one under another name.
    pub fn copy_of(&mut self, function: usize) -> Function {
        let (mut copy, metadata) = (self.functions[function].clone(), &mut self.metadata);
        let mut copies = HashMap::from_iter(copy.scope.map(|it| (it, metadata.copy(it))));
        let locations = copy.instructions.iter_mut().map(|it| &mut it.location);
        for node in locations.chain([&mut copy.scope]).flatten() {
            *node = metadata.moved(*node, &mut copies);
        }
        copy
    }

    /// A copy that has only these functions and variables, in this order.
    pub fn part(&self, names: &[Text]) -> Self {
        let (functions, metadata) = (self.functions_by_name(), self.metadata.clone());
        let variables: HashMap<_, _> = self.variables.iter().map(|it| (it.name, it)).collect();
        let functions = names.iter().filter_map(|it| functions.get(it).copied().cloned()).collect();
        let variables = names.iter().filter_map(|it| variables.get(it).copied().cloned()).collect();
        let (triple, preamble) = (self.triple, self.preamble.clone());
        Self { triple, preamble, variables, functions, metadata }
    }
}
