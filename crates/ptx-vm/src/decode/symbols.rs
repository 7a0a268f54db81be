//! The addresses of a module's variables and functions.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ptx::{Error, ErrorKind, Space, Symbol, Type, Variable};

use super::Result;
use crate::code::{Builtin, Field, SharedVariable, address};
use crate::memory::CONSTANT_LIMIT;
use crate::{Allocation, Memory, MemoryKind};

/// The most bytes of arguments that any GPU takes.
const MAX_ARGUMENTS: usize = 32764;

/// A module's `.global` or `.const` variable.
#[derive(Clone, Debug)]
pub struct Global {
    /// The name as written.
    pub name: String,
    /// Its memory.
    pub allocation: Arc<Allocation>,
}

pub(crate) struct Symbols<'a> {
    pub module: &'a ptx::Module,
    /// The number in the module's `.target`.
    pub target: u32,
    /// The mnemonics that have been found legal.
    pub legal: RefCell<HashSet<String>>,
    pub globals: Vec<Global>,
    pub shared: Vec<SharedVariable>,
    /// Functions whose addresses are in variables.
    pub stored_functions: Vec<usize>,
    /// Each variable that is not on the stack, by where it is in the module's memory: its address
    /// in its own space, or `None` if it is only declared.
    addresses: HashMap<*const Variable, Option<u64>>,
}

fn error(kind: ErrorKind, variable: &Variable, text: &str) -> Error {
    Error { kind, line: variable.line, message: format!("`{}`: {text}", variable.name) }
}

/// Whether it is a texture, a sampler or a surface.
pub(super) fn is_image(variable: &Variable) -> bool {
    matches!(variable.ty, Type::TexRef | Type::SamplerRef | Type::SurfRef)
}

pub(crate) fn builtin(name: &str) -> Option<Builtin> {
    match name {
        "vprintf" => Some(Builtin::Printf),
        "malloc" => Some(Builtin::Malloc),
        "free" => Some(Builtin::Free),
        "__assertfail" => Some(Builtin::AssertFail),
        _ => None,
    }
}

/// Where a kernel's arguments go.
pub(crate) fn lay_out_arguments(kernel: &ptx::Function) -> Result<Vec<Field>> {
    let mut end = 0_usize;
    let place = |param: &Variable| {
        let offset = end.next_multiple_of(param.layout.align);
        end = offset + param.layout.size;
        if end > MAX_ARGUMENTS {
            let text = "a kernel's parameters take at most 32764 bytes";
            return Err(error(ErrorKind::Malformed, param, text));
        }
        Ok(Field { offset, size: param.layout.size })
    };
    kernel.params.iter().map(place).collect()
}

impl<'a> Symbols<'a> {
    pub(crate) fn new(module: &'a ptx::Module) -> Symbols<'a> {
        let layout = ptx::Layout { size: 0, align: 16 };
        Symbols {
            module,
            target: module.target.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0),
            legal: RefCell::default(),
            globals: Vec::new(),
            shared: vec![
                SharedVariable { name: String::new(), layout },
                SharedVariable {
                    name: "reserved".into(),
                    layout: ptx::Layout { size: 1024, ..layout },
                },
            ],
            stored_functions: Vec::new(),
            addresses: HashMap::new(),
        }
    }

    /// Allocates and initialises every variable. On failure, the caller frees `self.globals`.
    pub(crate) fn allocate(&mut self, memory: &Memory, room: u64) -> Result {
        let module = self.module;
        let bodies = module.functions.iter().filter_map(|function| function.body.as_ref());
        // The parser has made module variables of a body's `.global` and `.const` ones.
        let inner = bodies.flat_map(|body| &body.variables).filter(|it| it.space == Space::Shared);
        let (mut room, mut constant_room) = (room, CONSTANT_LIMIT);
        let mut allocated = Vec::new();
        for variable in module.variables.iter().chain(inner) {
            let size = variable.layout.size as u64;
            let address = match variable.space {
                _ if is_image(variable) => None,
                Space::Shared => Some(self.add_shared(variable)?),
                Space::Global | Space::Const if variable.is_extern => None,
                Space::Global | Space::Const => {
                    if variable.space == Space::Const {
                        constant_room = constant_room.checked_sub(size).ok_or_else(|| {
                            let text = "a module's constants take at most 64 KiB";
                            error(ErrorKind::Malformed, variable, text)
                        })?;
                    }
                    allocated.push(variable);
                    Some(self.add_global(variable, memory, &mut room)?)
                }
                _ => unreachable!("the parser allows the other spaces only on a function's stack"),
            };
            self.addresses.insert(variable, address);
        }
        for (index, variable) in allocated.into_iter().enumerate() {
            self.initialise(index, variable)?;
        }
        Ok(())
    }

    /// The address, in its own space, of a variable that is not on the stack.
    pub(super) fn address(&self, variable: &Variable) -> Option<u64> {
        *self.addresses.get(&(variable as *const _))?
    }

    /// Whether calling this function would run something.
    pub(super) fn is_defined(&self, index: usize) -> bool {
        let function = &self.module.functions[index];
        let target = function.alias_of.map_or(function, |target| &self.module.functions[target]);
        target.body.is_some() || builtin(&target.name).is_some()
    }

    fn add_shared(&mut self, variable: &Variable) -> Result<u64> {
        if variable.is_extern {
            return Ok(address::shared(0));
        } else if variable.layout.size as u64 > address::MAX_SHARED {
            let text = "it is larger than any GPU's shared memory";
            return Err(error(ErrorKind::Malformed, variable, text));
        } else if self.shared.len() == address::MAX_SHARED_VARIABLES {
            let text = "over 8188 shared variables in a module are unsupported by the simulator";
            return Err(error(ErrorKind::Unsupported, variable, text));
        }
        self.shared.push(SharedVariable { name: variable.name.clone(), layout: variable.layout });
        Ok(address::shared(self.shared.len() - 1))
    }

    fn add_global(&mut self, variable: &Variable, memory: &Memory, room: &mut u64) -> Result<u64> {
        let size = variable.layout.size as u64;
        let kind = match variable.space {
            Space::Const => MemoryKind::Constant,
            _ if variable.managed => MemoryKind::Managed,
            _ => MemoryKind::Variable,
        };
        let allocation = (size <= *room).then(|| memory.allocate(kind, size)).flatten();
        let allocation = allocation.ok_or_else(|| {
            let whose =
                if size <= *room { "the host that simulates the device" } else { "the device" };
            let text = format!("{whose} has no room for its {size} bytes");
            error(ErrorKind::OutOfMemory, variable, &text)
        })?;
        *room -= size;
        let address = allocation.address();
        self.globals.push(Global { name: variable.name.clone(), allocation });
        Ok(address)
    }

    fn initialise(&mut self, global: usize, variable: &Variable) -> Result {
        let allocation = self.globals[global].allocation.clone();
        allocation.fill(0, &[0], allocation.extent().size);
        let Some(initialiser) = &variable.initialiser else { return Ok(()) };
        allocation.write(0, &initialiser.bytes);
        for relocation in &initialiser.relocations {
            let of_variable = |target: &Variable| {
                let generic = relocation.generic && target.space == Space::Shared;
                Some(self.address(target)? + if generic { address::SHARED_WINDOW } else { 0 })
            };
            let address = match relocation.symbol {
                Symbol::Function(index) => {
                    self.stored_functions.push(index);
                    Some(address::function(index))
                }
                Symbol::ModuleVariable(index) => of_variable(&self.module.variables[index]),
                _ => None,
            };
            let address = address.ok_or_else(|| {
                let text = "its value names something with no address";
                error(ErrorKind::Malformed, variable, text)
            })?;
            let value = address.wrapping_add_signed(relocation.addend) >> relocation.shift;
            allocation.write(relocation.offset as u64, &value.to_le_bytes()[..relocation.width]);
        }
        Ok(())
    }
}
