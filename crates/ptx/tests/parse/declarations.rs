//! Variables, functions, debug information and the outline.

use ptx::{Layout, Location, Module, Relocation, Symbol, Variable};

use crate::module;

fn sample() -> Module {
    ptx::parse(include_str!("sample.ptx")).unwrap()
}

/// The location at this index, then each call site that it was inlined into, outwards.
fn frames(module: &Module, location: Option<usize>) -> impl Iterator<Item = &Location> {
    let at = |index: Option<usize>| module.locations.get(index?);
    std::iter::successors(at(location), move |inner| at(inner.inlined_at))
}

fn variable<'a>(module: &'a Module, name: &str) -> &'a Variable {
    module.variables.iter().find(|variable| variable.name == name).unwrap()
}

#[test]
fn initialisers_become_bytes_with_short_rows_padded() {
    let sample = sample();
    let weights = variable(&sample, "weights");
    assert_eq!(weights.layout, Layout { size: 16, align: 4 });
    let expected = [1.0_f32, 2.5, -1e-3].map(f32::to_le_bytes).concat();
    assert_eq!(weights.initialiser.as_ref().unwrap().bytes, expected);
    assert!(variable(&sample, "counter").managed);

    let rows = module(".global .v2 .s8 x[][2] = {{{1}}, {{-1, 2}, {3}}};").unwrap();
    assert_eq!(rows.variables[0].layout, Layout { size: 8, align: 2 });
    assert_eq!(rows.variables[0].initialiser.as_ref().unwrap().bytes, [1, 0, 0, 0, 255, 2, 3]);
}

#[test]
fn addresses_in_initialisers_become_relocations() {
    let sample = sample();
    let (twice, counter, weights) =
        (Symbol::Function(1), Symbol::ModuleVariable(2), Symbol::ModuleVariable(3));
    let whole =
        Relocation { offset: 0, width: 8, symbol: twice, addend: 0, generic: false, shift: 0 };
    let table = variable(&sample, "table");
    assert_eq!(table.layout.size, 24);
    assert_eq!(
        table.initialiser.as_ref().unwrap().relocations,
        [
            whole,
            Relocation { offset: 8, symbol: weights, addend: 4, generic: true, ..whole },
            Relocation { offset: 16, symbol: counter, ..whole },
        ]
    );
    let packed = variable(&sample, "packed").initialiser.as_ref().unwrap();
    assert_eq!(packed.bytes, [0, 0, 0x12]);
    assert_eq!(
        packed.relocations,
        [
            Relocation { width: 1, symbol: counter, addend: 1, generic: true, ..whole },
            Relocation { offset: 1, width: 1, shift: 8, ..whole },
        ]
    );
}

#[test]
fn a_definition_completes_its_declaration() {
    let sample = sample();
    let names: Vec<_> = sample.functions.iter().map(|function| &function.name).collect();
    assert_eq!(names, ["vprintf", "twice", "doubled", "halve", "sample"]);
    assert!(sample.functions[1].body.is_some());
    assert_eq!(sample.functions[2].alias_of, Some(1));
    assert_eq!(sample.functions[3].params[0].register, Some(ptx::Reg(1)));
    assert_eq!(sample.functions[4].directive("maxntid"), Some(&[256, 1, 1][..]));

    let merged = module(".extern .global .u32 x[]; .visible .global .u32 x[2];").unwrap();
    let [x] = &merged.variables[..] else { panic!("{merged:?}") };
    assert_eq!((x.is_extern, x.layout.size), (false, 8));
}

#[test]
fn inlined_code_knows_its_callers() {
    let sample = sample();
    let function = sample.functions.iter().find(|it| it.name == "sample").unwrap();
    let code = &function.body.as_ref().unwrap().instructions;
    let places = frames(&sample, code[2].location);
    let places: Vec<_> = places.map(|at| (sample.files[&at.file].as_str(), at.line)).collect();
    assert_eq!(places, [("core/ptr.rs", 40), ("src/café\\x.rs", 7)]);
    assert_eq!(code[2].line, 47);

    let deep = module(
        ".func f() { .loc 1 1 0  .loc 1 2 0, function_name a, inlined_at 1 1 0
                     .loc 1 3 0, function_name b, inlined_at 1 2 0  ret; }
         .func g() { ret; }",
    )
    .unwrap();
    let lines = |index: usize| {
        let first = &deep.functions[index].body.as_ref().unwrap().instructions[0];
        frames(&deep, first.location).map(|at| at.line).collect::<Vec<_>>()
    };
    assert_eq!((lines(0), lines(1)), (vec![3, 2, 1], vec![]));
}

#[test]
fn the_outline_has_signatures_whatever_the_bodies_hold() {
    let text = include_str!("sample.ptx").replace("ret;", "unheard.of [[%x]] # 1;") + "\0";
    let outline = ptx::outline(&text).unwrap();
    assert_eq!((outline.version, outline.target.as_str()), ((8, 3), "sm_75"));
    let [kernel] = Vec::from_iter(outline.kernels())[..] else { panic!("{outline:?}") };
    assert_eq!(kernel.name, "sample");
    let layouts = [(8, 8), (32, 16), (1, 1)].map(|(size, align)| Layout { size, align });
    assert_eq!(Vec::from_iter(kernel.params.iter().map(|param| param.layout)), layouts);
}
