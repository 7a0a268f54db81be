//! Makes a function from a seed. Its results are defined by Rust alone, for any arguments.

mod blocks;
mod copies;
mod expressions;
mod loops;
mod names;
mod narrowing;
mod scans;

use fastrand::Rng;

use crate::types::pick;
use crate::{Function, Type};

impl Function {
    /// The function `f<seed>`.
    pub fn generate(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let parameters = [(); 4].map(|()| Type::number(&mut rng));
        let variables =
            ["a", "b", "c", "d"].map(str::to_owned).into_iter().zip(parameters).collect();
        let mut generator = Generator { rng, variables, body: String::new(), results: 0 };
        let mut function = Self::new(&format!("f{seed}"), parameters, String::new());
        // Any sixteen seeds in a row have every kind of function.
        match seed % 16 {
            0 | 8 => {
                function.is_block = true;
                generator.block();
            }
            1 => generator.names(&mut function),
            3 | 11 => {
                generator.narrowing();
                generator.statement();
            }
            4 => {
                let scanned = generator.scanned();
                generator.record(Type::Unsigned(64), &scanned);
                generator.statement();
            }
            _ => (0..generator.rng.u8(1..4)).for_each(|_| generator.statement()),
        }
        Self { body: generator.body, ..function }
    }
}

struct Generator {
    rng: Rng,
    /// Those in scope.
    variables: Vec<(String, Type)>,
    body: String,
    results: usize,
}

impl Generator {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        pick(&mut self.rng, items)
    }

    fn line(&mut self, line: &str) {
        self.body += &format!("    {line}\n");
    }

    fn statement(&mut self) {
        let ty = if self.rng.u8(..12) == 0 { Type::Bool } else { Type::number(&mut self.rng) };
        let value = match self.rng.u8(..12) {
            0 | 1 => return self.copies(),
            2 | 3 => self.looped(ty),
            4 => self.matched(ty),
            _ => {
                let depth = self.rng.u32(1..4);
                self.expression(ty, depth)
            }
        };
        self.record(ty, &value);
    }

    /// Makes `value` a result, and a variable for later statements. It gives the variable's name.
    fn record(&mut self, ty: Type, value: &str) -> String {
        let (name, slot) = (format!("v{}", self.results), self.results);
        self.line(&format!("let {name}: {ty} = {value};"));
        match ty {
            Type::Float(_) => self.line(&format!("put(memory, {slot}, tame_{ty}({name}));")),
            _ => self.line(&format!("put(memory, {slot}, {name});")),
        }
        self.results += 1;
        self.variables.push((name.clone(), ty));
        name
    }

    /// An expression that may use `variables` too, and most likely does.
    fn with(&mut self, variables: &[(&str, Type)], ty: Type, depth: u32) -> String {
        let outer = self.variables.len();
        for _ in 0..3 {
            self.variables.extend(variables.iter().map(|&(name, ty)| (name.to_owned(), ty)));
        }
        let expression = self.expression(ty, depth);
        self.variables.truncate(outer);
        expression
    }

    /// Builds an enum, passes it through memory or a call, and takes it apart.
    fn matched(&mut self, ty: Type) -> String {
        let shape = self.fill(
            "match $i as u8 % 7 { 0 => Shape::Empty, 1 => Shape::Byte($i as i8), \
             2 | 3 => Shape::Pair($i as i16, $i as u32), 4 => Shape::Wide($i as u64), \
             5 => Shape::Real($n as f32), _ => Shape::Nested($b.then_some($b)) }",
            ty,
            0,
        );
        let passed = self.pick(&[
            "shape",
            "black_box(shape)",
            "swapped((a, shape)).0",
            "rotated([shape; 3])[1]",
        ]);
        let arms = [
            ("Shape::Byte(p)", &[("p", Type::Signed(8))][..]),
            ("Shape::Pair(p, q)", &[("p", Type::Signed(16)), ("q", Type::Unsigned(32))]),
            ("Shape::Wide(p)", &[("p", Type::Unsigned(64))]),
            ("Shape::Real(p)", &[("p", Type::Float(32))]),
            ("Shape::Nested(Some(p))", &[("p", Type::Bool)]),
            ("other if other < Shape::Pair(0, 9)", &[]),
            ("_", &[]),
        ];
        let arms = arms.map(|(pattern, bound)| format!("{pattern} => {}", self.with(bound, ty, 1)));
        format!("{{ let shape = {shape}; match {passed} {{ {} }} }}", arms.join(", "))
    }
}
