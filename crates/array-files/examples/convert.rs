//! Converts between formats: `cargo run -p array-files --example convert -- IN OUT [SHAPE]`.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use array_files::{Shape, Sink, Source};

const PIECE: usize = 1 << 18;

fn convert() -> Result<(), Box<dyn Error>> {
    let args: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [input, output, rest @ ..] = &args[..] else {
        return Err("usage: convert IN OUT [SHAPE]".into());
    };
    let shape: Option<Shape> = rest.first().map(|s| s.to_string_lossy().parse()).transpose()?;

    let mut source = Source::open(input, shape.as_ref())?;
    let mut sink = Sink::create(output, &source)?;
    let (len, mut buffer) = (source.shape().len(), vec![0.0; PIECE]);
    for start in (0..len).step_by(PIECE) {
        let piece = &mut buffer[..PIECE.min(len - start)];
        source.read(piece)?;
        sink.write(piece)?;
    }
    for notice in [source.notices(), sink.finish()?].concat() {
        eprintln!("note: {notice}");
    }
    Ok(())
}

fn main() -> ExitCode {
    array_files::remove_partial_outputs_on_signal();
    convert().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
