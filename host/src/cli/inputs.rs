//! The files of a command.

use std::path::Path;

use anyhow::{Error, Result, anyhow, ensure};
use array_files::{Cause, Dtype, Shape, Source, shown};
use host::workloads::add::EXACT_OR_AN_ERROR;

use super::tell;

/// What a raw file cannot say about itself.
#[derive(Debug, clap::Args)]
pub struct Raw {
    /// The shape of raw files, or of generated data
    #[arg(long, value_name = "HxW")]
    pub shape: Option<Shape>,
    /// The type in raw inputs, such as u8, i16, f64, or u16be for big-endian [default: f32, or f64 for .f64]
    #[arg(long, value_name = "TYPE")]
    dtype: Option<Dtype>,
}

impl Raw {
    /// Opens the inputs, and says what is assumed about them and whether `--dtype` has no effect.
    pub fn open<const N: usize>(&self, paths: [&Path; N]) -> Result<[Source; N]> {
        let from_stdin = paths.iter().filter(|&&path| path == "-").count();
        ensure!(from_stdin < 2, "standard input can be only one of the inputs");
        let open = |path: &&Path| Source::open_as(path, self.shape.as_ref(), self.dtype);
        let sources = paths.iter().map(open).collect::<Result<Vec<_>, _>>()?;

        let raw = paths.iter().zip(&sources).filter(|(_, source)| source.is_raw());
        let mut raw: Vec<String> = raw.map(|(path, _)| shown(path)).collect();
        if self.dtype.is_some() && raw.is_empty() {
            tell("note", "--dtype is ignored, as no input is a raw file");
        }
        raw.dedup();
        let names_its_type =
            |name: &str| [".f32", ".f64"].iter().any(|end| name.to_lowercase().ends_with(end));
        for name in raw.iter().filter(|name| self.dtype.is_none() && !names_its_type(name)) {
            tell("note", &format!("{name}: read as raw little-endian f32; --dtype picks another"));
        }
        Ok(sources.try_into().expect("there is a source for each path"))
    }
}

/// Where a value does not fit, gives the command line's remedy in place of the library's.
pub fn explain(error: Error) -> Error {
    let Some(file) = error.downcast_ref::<array_files::Error>() else { return error };
    let name = shown(file.path());
    match file.cause() {
        Cause::Inexact(why) => anyhow!("cannot read {name}: {why}\nhelp: {EXACT_OR_AN_ERROR}"),
        Cause::DoesNotFit(why) => anyhow!(
            "cannot write {name}: {why}\nhelp: `--clamp` lets a sum be clamped or rounded to fit, \
             and `--out-dtype` picks the output's type, such as u16 for a PNG or f64 for raw values"
        ),
        _ => error,
    }
}
