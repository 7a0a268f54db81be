//! Which functions and variables use which.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::compile::ir::*;

/// A module's call graph, with its variables and the functions whose addresses are taken.
pub struct References<'a> {
    module: &'a Module,
    /// What each one uses, in order, and what uses it.
    pub used: HashMap<Text, Vec<Text>>,
    users: HashMap<Text, Vec<Text>>,
}

impl<'a> References<'a> {
    pub fn of(module: &'a Module) -> Self {
        let functions = module.functions.iter().map(|it| (it.name, it.references().collect()));
        let variables = module.variables.iter().map(|it| (it.name, it.value));
        let variables = variables.map(|it| (it.0, it.1.map_or(vec![], Value::references)));
        let used: HashMap<Text, Vec<Text>> = functions.chain(variables).collect();
        let mut users: HashMap<Text, Vec<Text>> = HashMap::new();
        for (user, used) in &used {
            used.iter().for_each(|name| users.entry(name).or_default().push(user));
        }
        Self { module, used, users }
    }

    /// These, and all that they use, however indirectly.
    pub fn reached(&self, names: impl IntoIterator<Item = Text>) -> Vec<Text> {
        closure(names, |it| self.used.get(it).cloned().unwrap_or_default())
    }

    /// These, and all that use them, however indirectly.
    pub fn users(&self, names: impl IntoIterator<Item = Text>) -> HashSet<Text> {
        HashSet::from_iter(closure(names, |it| self.users.get(it).cloned().unwrap_or_default()))
    }

    /// All that can come to an instruction that passes `test`.
    pub fn reaching(&self, test: impl Fn(&Instruction) -> bool) -> HashSet<Text> {
        self.users(self.module.functions.iter().filter(|it| it.all().any(&test)).map(|it| it.name))
    }

    /// Names a function or a variable for a message, with the kernels that use it.
    pub fn describe(&self, name: Text) -> String {
        let (path, users) = (name.replace('$', "::"), self.users([name]));
        let kernels = self.module.kernels().filter(|it| users.contains(it.name));
        let kernels: Vec<String> = kernels.map(|kernel| format!("`{}`", kernel.name)).collect();
        match &kernels[..] {
            [] => format!("`{path}`"),
            [kernel] if kernel.trim_matches('`') == name => format!("the kernel {kernel}"),
            [kernel] => format!("`{path}`, which the kernel {kernel} uses"),
            _ => format!("`{path}`, which the kernels {} use", kernels.join(", ")),
        }
    }
}

/// These, and all that `next` leads to from them, in the order that a search comes to them.
pub fn closure<T: Clone + Eq + Hash, Next: IntoIterator<Item = T>>(
    starts: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> Next,
) -> Vec<T> {
    let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), Vec::from_iter(starts));
    pending.reverse();
    while let Some(it) = pending.pop() {
        if seen.insert(it.clone()) {
            found.push(it.clone());
            pending.extend(next(it));
        }
    }
    found
}

/// Whether a thread is sure to come to the next instruction, with nothing printed and no other thread waited for.
pub fn goes_on(it: &Instruction) -> bool {
    match it.op {
        Op::Call(Callee::Assembly(text, _)) => super::assembly::involves_one_thread(text),
        Op::Call(_) => {
            it.intrinsic().is_some_and(|it| !it.starts_with("nvvm.") || it.contains("approx"))
        }
        _ => true,
    }
}
