//! Parses PTX text into a typed module.
//!
//! Internal: users never name this crate, and its API changes freely.
//!
//! # Invariants
//!
//! - Any text gives a module or an [`Error`] with a line number, and never a panic. [`limits`] says
//!   how much it takes.
//! - In a module, every name is resolved, constant expressions are folded, and initialisers are bytes.
//! - The parser knows PTX's syntax and scoping, and nothing of what an instruction does.
//!
//! # Example
//!
//! ```
//! let text = "
//!     .version 6.3
//!     .target sm_75
//!     .address_size 64
//!     .visible .entry clear(.param .u64 out) {
//!         .reg .b64 %rd<2>;
//!         ld.param.u64 %rd1, [out];
//!         st.u32 [%rd1], 0;
//!         ret;
//!     }";
//! let module = ptx::parse(text)?;
//! let body = module.functions[0].body.as_ref().unwrap();
//! assert_eq!(body.instructions[1].mnemonic(), "st.u32");
//! assert_eq!(ptx::outline(text)?.kernels().count(), 1);
//! # Ok::<(), ptx::Error>(())
//! ```

#![forbid(unsafe_code)]

mod ast;
mod condition;
mod error;
mod lexer;
pub mod limits;
mod parser;

pub use ast::*;
pub use condition::{COMPACT, Condition, Input, kernel_name};
pub use error::{Error, ErrorKind};

/// Parses a whole module.
pub fn parse(text: &str) -> Result<Module, Error> {
    let mut module = parser::parse(text, parser::Bodies::Parse)?;
    module.text = text.trim_end_matches('\0').into();
    Ok(module)
}

/// Parses a module without its code. Each function's body comes out empty, so it may hold anything.
pub fn outline(text: &str) -> Result<Module, Error> {
    parser::parse(text, parser::Bodies::Skip)
}
