//! Runs a command, and prints what came of it.

mod add;
mod args;
mod bench;
mod command;
mod doctor;
mod inputs;
mod pipeline;
mod session;
mod streams;
mod tour;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use args::Options;
use array_files::{escaped, is_stdout};
use clap::Parser;
use command::{Cli, Command};
use gpu_report::Report;
use serde_json::Value;

/// What a command that ran to its end has to say.
struct Outcome {
    /// The results, for a terminal.
    text: String,
    /// The keys that it adds to the JSON object.
    json: Value,
    report: Report,
    /// Whether the stage table and timeline follow the text.
    show_stages: bool,
    /// What is wrong with the results, if anything is.
    failure: Option<String>,
}

impl Outcome {
    fn new(text: String, json: Value, report: Report) -> Self {
        Self { text, json, report, show_stages: true, failure: None }
    }
}

pub fn main() -> ExitCode {
    let Cli { options, command } = Cli::try_parse().unwrap_or_else(|error| {
        // A usage error quotes the arguments.
        let (text, safe) = (error.to_string(), |it: &str| escaped(it) == it);
        if std::env::args_os().all(|argument| safe(&argument.to_string_lossy())) {
            error.exit();
        }
        let _ = write!(io::stderr(), "{}", escaped(&text));
        std::process::exit(error.exit_code())
    });
    array_files::remove_partial_outputs_on_signal();
    match run(&options, command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let causes: Vec<String> = error.chain().map(ToString::to_string).collect();
            tell("error", &causes.join("\n").replace('\n', "\n  "));
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options, command: Option<Command>) -> Result<()> {
    let output = if let Some(Command::Add(args)) = &command { Some(&args.output) } else { None };
    let stdout_has_data = output.into_iter().chain(&options.trace).any(|path| is_stdout(path));
    let outcome = match command {
        None => tour::run(options),
        Some(Command::Add(args)) => add::run(options, &args),
        Some(Command::Streams(args)) => streams::run(options, &args),
        Some(Command::Pipeline(args)) => pipeline::run(options, &args),
        Some(Command::Bench(args)) => {
            gpu::prefer_bounds_checks();
            bench::run(options, &args)
        }
        Some(Command::Doctor) => doctor::run(options),
    }?;
    let text = render(options, &outcome);
    if stdout_has_data {
        let _ = io::stderr().write_all(text.as_bytes());
    } else {
        print(&text)?;
    }
    if let Some(path) = &options.trace {
        array_files::write_atomically(path, outcome.report.to_trace_text().as_bytes())?;
    }
    outcome.failure.map_or(Ok(()), |failure| Err(anyhow::Error::msg(failure)))
}

fn render(options: &Options, outcome: &Outcome) -> String {
    let Outcome { text, json, report, .. } = outcome;
    if options.json {
        let mut object = report.to_json();
        for (key, value) in json.as_object().into_iter().flatten() {
            object[key] = value.clone();
        }
        return format!("{object}\n");
    }
    let text = escaped(text);
    match (outcome.show_stages, report.timeline()) {
        (false, _) => format!("{text}\n"),
        (true, timeline) if timeline.is_empty() => format!("{text}\n\n{report}"),
        (true, timeline) => format!("{text}\n\n{report}\n{timeline}"),
    }
}

/// Writes to stdout. A reader that has left, such as `head`, is no error.
fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Writes a line to stderr, where a failure has nowhere to be reported.
fn tell(kind: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{kind}: {}", escaped(message));
}
