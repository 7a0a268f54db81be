//! Converts between formats: `cargo run -p array-files --example convert -- IN OUT [SHAPE]`.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use array_files::{Precision, Shape, Sink, Source, Value};

const PIECE: usize = 1 << 18;

fn copy<T: Value + Default>(source: &mut Source, sink: &mut Sink) -> array_files::Result<()> {
    let (len, mut buffer) = (source.shape().len(), vec![T::default(); PIECE]);
    for start in (0..len).step_by(PIECE) {
        let piece = &mut buffer[..PIECE.min(len - start)];
        source.read_as(piece)?;
        sink.write_as(piece)?;
    }
    Ok(())
}

fn convert() -> Result<(), Box<dyn Error>> {
    let args: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [input, output, rest @ ..] = &args[..] else {
        return Err("usage: convert IN OUT [SHAPE]".into());
    };
    let shape: Option<Shape> = rest.first().map(|s| s.to_string_lossy().parse()).transpose()?;

    let mut source = Source::open(input, shape.as_ref())?;
    let mut sink = Sink::create_as(output, &[&source], None)?;
    match Precision::of(&[&source]) {
        Precision::F32 => copy::<f32>(&mut source, &mut sink)?,
        Precision::F64 => copy::<f64>(&mut source, &mut sink)?,
        Precision::I64 => copy::<i64>(&mut source, &mut sink)?,
        Precision::U64 => copy::<u64>(&mut source, &mut sink)?,
    }
    sink.finish()?;
    for notice in source.notices() {
        eprintln!("note: {notice}");
    }
    Ok(())
}

fn main() -> ExitCode {
    array_files::remove_partial_outputs_on_signal();
    let Err(error) = convert() else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
