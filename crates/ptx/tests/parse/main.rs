//! The parser's tests.

mod conditions;
mod declarations;
mod errors;
mod fuzz;
mod instructions;

const HEADER: &str = ".version 8.0 .target sm_75 .address_size 64 ";

/// Parses top-level items, which start on line 1.
fn module(items: &str) -> Result<ptx::Module, ptx::Error> {
    ptx::parse(&format!("{HEADER}{items}"))
}

/// A kernel with these statements, which start on line 1, and some registers.
fn kernel(statements: &str) -> String {
    format!(".entry k(.param .u64 out) {{ .reg .b32 %r<9>; .reg .pred p, q; {statements} }}")
}
