//! Parses PTX text into a typed module.

mod ast;
mod error;
pub mod limits;

pub use ast::*;
pub use error::Error;
