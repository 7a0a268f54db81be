//! Changes a function, while a pass and its analyses go on reading it as it was.

use std::borrow::Cow;

use super::*;

/// The changes to one function. New instructions go before the one that [`at`](Self::at) named.
pub struct Editor<'a> {
    /// The function as it was.
    pub function: &'a Function,
    changed: Cow<'a, Function>,
    /// What is new, in order, each with the instruction that it goes before. A terminator comes with
    /// the block that what follows it is in.
    inserted: Vec<(Id, Id, Option<BlockId>)>,
    replaced: HashMap<Id, Value>,
    anchor: Id,
    /// The place in the source that new instructions are credited to.
    pub location: Option<Node>,
}

impl Function {
    /// Calls `pass` with an editor of this function, and then makes the changes.
    pub fn edit(&mut self, pass: impl FnOnce(&mut Editor)) {
        let (function, (inserted, replaced, anchor, location)) = (&*self, Default::default());
        let changed = Cow::Borrowed(function);
        let mut editor = Editor { function, changed, inserted, replaced, anchor, location };
        if self.is_defined() {
            pass(&mut editor);
        }
        editor.finish().into_iter().for_each(|changed| *self = changed);
    }

    /// Replaces each instruction for which `pass` gives a value. What `pass` adds goes before it.
    pub fn rewrite(&mut self, mut pass: impl FnMut(&Instruction, &mut Editor) -> Option<Value>) {
        self.edit(|code| {
            for it in code.function.all() {
                pass(it, code.at(it)).into_iter().for_each(|value| code.replace(it.id, value));
            }
        });
    }
}

impl Editor<'_> {
    /// Puts what is added from now on before `it`, and credits it to the same line.
    pub fn at(&mut self, it: &Instruction) -> &mut Self {
        (self.anchor, self.location) = (it.id, it.location);
        self
    }

    /// Puts what `add` adds before `it`, and then goes on where it was.
    pub fn aside<T>(&mut self, it: &Instruction, add: impl FnOnce(&mut Self) -> T) -> T {
        let place = (self.anchor, self.location);
        let result = add(self.at(it));
        (self.anchor, self.location) = place;
        result
    }

    /// Removes an instruction, and gives `value` to its users.
    pub fn replace(&mut self, id: Id, value: Value) {
        self.changed.to_mut();
        self.replaced.insert(id, value);
    }

    pub fn change(&mut self, id: Id) -> &mut Instruction {
        &mut self.changed.to_mut().instructions[id]
    }

    /// A block's terminator.
    pub fn end(&mut self, block: BlockId) -> &mut Instruction {
        self.change(self.changed.blocks[block].end)
    }

    /// How much has been added, for [`undo`](Self::undo).
    pub fn mark(&self) -> usize {
        self.inserted.len()
    }

    pub fn undo(&mut self, mark: usize) {
        self.inserted.truncate(mark);
    }

    fn keep(&mut self, it: Instruction) -> Id {
        let instructions = &mut self.changed.to_mut().instructions;
        instructions.push(Instruction { id: Id(instructions.len()), ..it });
        Id(instructions.len() - 1)
    }

    /// Adds an instruction, and gives it back for its details to be set.
    pub fn add(&mut self, it: Instruction) -> &mut Instruction {
        let id = self.keep(Instruction { location: self.location, ..it });
        self.inserted.push((self.anchor, id, None));
        self.change(id)
    }

    pub fn op(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.add(Instruction::new(op, ty, operands)).value()
    }

    /// Adds an instruction whose result has the type of its first operand.
    pub fn flagged(&mut self, op: Op, flags: &[Flag], operands: &[Value]) -> Value {
        let it = Instruction::new(op, operands[0].ty(), operands);
        self.add(Instruction { flags: flags.into(), ..it }).value()
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.flagged(op, &[], &[a, b])
    }

    pub fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.op(Op::ICmp(predicate), Type::BOOL, &[a, b])
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.flagged(Op::Freeze, &[], &[value])
    }

    pub fn call(&mut self, ty: Type, callee: &str, arguments: &[Value]) -> Value {
        self.op(Op::Call(Callee::Named(intern(callee))), ty, arguments)
    }

    /// Calls an intrinsic of two integers, such as `umin`.
    pub fn intrinsic(&mut self, name: &str, a: Value, b: Value) -> Value {
        self.call(a.ty(), &format!("llvm.{name}.{}", a.ty()), &[a, b])
    }

    /// Adds an `extractvalue` or an `insertvalue`.
    pub fn field(&mut self, op: Op, ty: Type, operands: &[Value], index: usize) -> Value {
        let suffix = intern(&format!(", {index}"));
        self.add(Instruction { suffix, ..Instruction::new(op, ty, operands) }).value()
    }

    /// Makes a struct of two values.
    pub fn pair(&mut self, ty: Type, a: Value, b: Value) -> Value {
        let half = self.field(Op::InsertValue, ty, &[Value::Constant(ty, "poison"), a], 0);
        self.field(Op::InsertValue, ty, &[half, b], 1)
    }

    /// Adds assembly. If it takes nothing, it has only side effects.
    pub fn assembly(&mut self, text: &str, classes: &str, ty: Type, operands: &[Value]) -> Value {
        let op = Op::Call(Callee::Assembly(intern(text), intern(classes)));
        let suffix = if operands.is_empty() { "asm sideeffect" } else { "asm" };
        let attributes =
            if text.is_empty() { vec![] } else { vec!["nounwind", "willreturn", "memory(none)"] };
        self.add(Instruction { suffix, attributes, ..Instruction::new(op, ty, operands) }).value()
    }

    /// The bytes by which a `getelementptr` moves a pointer, for an `i64` count.
    pub fn bytes(&mut self, op: Op, count: Value) -> Value {
        let null = Value::Constant(Type::Pointer(0), "null");
        let address = self.op(op, null.ty(), &[null, count]);
        self.op(Op::PtrToInt, Type::I64, &[address])
    }

    pub fn phi(&mut self, incoming: &[(Value, BlockId)]) -> &mut Instruction {
        let (operands, blocks): (Vec<_>, _) = incoming.iter().copied().unzip();
        self.add(Instruction { blocks, ..Instruction::new(Op::Phi, operands[0].ty(), &operands) })
    }

    /// New blocks, each of which [`branch`](Self::branch) must begin.
    pub fn blocks<const N: usize>(&mut self) -> [BlockId; N] {
        let blocks = &mut self.changed.to_mut().blocks;
        blocks.resize(blocks.len() + N, Block::default());
        std::array::from_fn(|at| BlockId(blocks.len() - N + at))
    }

    /// Ends the current block with a branch. What follows is in the new block `next`.
    pub fn branch(&mut self, condition: Option<Value>, to: &[BlockId], next: BlockId) {
        let end = self.add(Instruction::new(Op::Branch, Type::Void, condition.as_slice()));
        end.blocks = to.to_vec();
        self.inserted.last_mut().into_iter().for_each(|it| it.2 = Some(next));
    }

    /// Ends the current block, which has panicked. What follows is in the new block `next`.
    pub fn unreachable(&mut self, next: BlockId) {
        self.add(Instruction::default());
        self.inserted.last_mut().into_iter().for_each(|it| it.2 = Some(next));
    }

    /// Adds an `if` and an `else`. `arm` adds the code of each, and gives its value.
    pub fn choose(&mut self, test: Value, arm: impl Fn(&mut Self, bool) -> Value) -> Value {
        let [yes, no, done] = self.blocks();
        self.branch(Some(test), &[yes, no], yes);
        let incoming = [(true, no), (false, done)].map(|(which, next)| {
            let (value, [last]) = (arm(self, which), self.blocks());
            self.branch(None, &[last], last);
            self.branch(None, &[done], next);
            (value, last)
        });
        if incoming[0].0.ty() == Type::Void { incoming[0].0 } else { self.phi(&incoming).value() }
    }

    /// Adds a loop of one block. `body` takes a value, and gives the next and whether to stop.
    pub fn repeat(&mut self, first: Value, body: impl FnOnce(&mut Self, Value) -> (Value, Value)) {
        let [before, again, done] = self.blocks();
        self.branch(None, &[before], before);
        self.branch(None, &[again], again);
        let phi = self.phi(&[(first, before), (first, again)]).clone();
        let (next, stops) = body(self, phi.value());
        self.change(phi.id).operands[1] = next;
        self.branch(Some(stops), &[done, again], done);
    }

    /// Adds a copy of some blocks, whose instructions use each other as the originals do.
    pub fn copy(&mut self, blocks: impl Iterator<Item = BlockId>) -> Copies {
        let (function, mut copies) = (self.function, Copies::default());
        for block in blocks {
            copies.ids.extend(function.block(block).map(|it| (it.id, self.keep(it.clone()))));
            let (Block { body, end }, [copy]) = (&function.blocks[block], self.blocks());
            let body = body.iter().map(|id| copies.ids[id]).collect();
            self.changed.to_mut().blocks[copy] = Block { body, end: copies.ids[end] };
            copies.blocks.insert(block, copy);
        }
        for &id in copies.ids.values() {
            let Instruction { operands, blocks, .. } = self.change(id);
            operands.iter_mut().for_each(|it| *it = copies.value(*it));
            blocks.iter_mut().for_each(|it| *it = *copies.blocks.get(it).unwrap_or(it));
        }
        copies
    }

    fn finish(self) -> Option<Function> {
        let Cow::Owned(mut function) = self.changed else { return None };
        let begun: HashSet<BlockId> = self.inserted.iter().filter_map(|it| it.2).collect();
        let (mut before, mut split) = (HashMap::<Id, Vec<_>>::new(), HashMap::new());
        self.inserted.iter().for_each(|it| before.entry(it.0).or_default().push((it.1, it.2)));
        for first in function.block_ids().filter(|block| !begun.contains(block)) {
            let (old, mut block) = (std::mem::take(&mut function.blocks[first]), first);
            for id in old.body.into_iter().chain([old.end]) {
                let kept =
                    (id != old.end && !self.replaced.contains_key(&id)).then_some((id, None));
                for (id, next) in before.remove(&id).into_iter().flatten().chain(kept) {
                    match next {
                        Some(next) => (function.blocks[block].end, block) = (id, next),
                        None => function.blocks[block].body.push(id),
                    }
                }
            }
            function.blocks[block].end = old.end;
            split.extend((block != first).then_some((first, block)));
        }
        for it in &mut function.instructions {
            for operand in &mut it.operands {
                while let Some(value) = operand.id().and_then(|id| self.replaced.get(&id)) {
                    *operand = *value;
                }
            }
            let sources = it.blocks.iter_mut().filter(|_| it.op == Op::Phi);
            sources.for_each(|from| *from = *split.get(from).unwrap_or(from));
        }
        Some(function)
    }
}

/// The copy of each instruction and block that [`Editor::copy`] made.
#[derive(Default)]
pub struct Copies {
    pub ids: HashMap<Id, Id>,
    pub blocks: HashMap<BlockId, BlockId>,
}

impl Copies {
    /// The copy of a value, or the value if it has none.
    pub fn value(&self, value: Value) -> Value {
        let copy = value.id().and_then(|id| self.ids.get(&id));
        copy.map_or(value, |&id| Value::Result(value.ty(), id))
    }
}
