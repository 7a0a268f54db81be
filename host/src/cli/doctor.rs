//! `host doctor`: goes through what a run needs, in order, and stops at the first thing wrong.

use std::time::Duration;

use anyhow::{Result, ensure};
use gpu::device::{Bytes, Choice, Traffic};
use gpu::{Backend, Device, ErrorKind};
use gpu_report::{Recorder, Report, Stage};
use host::workloads::Noise;
use host::workloads::add::Kernel;
use serde_json::{Map, Value};

use super::{Options, Outcome, tour};

const TEST_LEN: usize = 1000;

/// What has been found so far, as labels and texts.
#[derive(Default)]
struct Facts(Vec<(String, String)>);

impl Facts {
    fn add(&mut self, label: &str, text: impl Into<String>) {
        self.0.push((label.to_owned(), text.into()));
    }
}

pub fn run(options: &Options) -> Result<Outcome> {
    options.check_trace(&[])?;
    let (mut facts, mut timer) = (Facts::default(), Recorder::start());
    let mut device = None;
    let examined = examine(options, &mut facts, &mut timer, &mut device);
    // If the device cannot be opened or closed, this stands in for its report.
    let empty = Report {
        backend: match (&device, options.backend) {
            (Some(device), _) => device.backend(),
            (None, Choice::Sim) => Backend::Sim,
            (None, _) => Backend::Cuda,
        },
        device: device.as_ref().map_or("none".to_owned(), |it| it.properties().name.clone()),
        elements: 0,
        traffic: Traffic::default(),
        total: Duration::ZERO,
        spans: Vec::new(),
    };
    let closed = device.map(|device| timer.close(device, TEST_LEN)).transpose();
    let (report, problem) = match (examined, closed) {
        (examined, Ok(report)) => (report, examined.err()),
        (examined, Err(error)) => (None, Some(examined.err().unwrap_or(error))),
    };
    match &problem {
        Some(problem) => facts.add("problem", format!("{problem:#}{}", advice(problem))),
        None => facts.add("verdict", "everything works"),
    }

    let line = |(label, text): &(String, String)| {
        format!("{label:10} {}", text.replace('\n', &format!("\n{:11}", "")))
    };
    let text = facts.0.iter().map(line).collect::<Vec<_>>().join("\n");
    let found: Map<_, _> = facts.0.into_iter().map(|(label, text)| (label, text.into())).collect();
    let json: Value = serde_json::json!({ "ok": problem.is_none(), "found": found });
    Ok(Outcome {
        show_stages: false,
        failure: problem.map(|_| "the doctor found a problem".to_owned()),
        ..Outcome::new(text, json, report.unwrap_or(empty))
    })
}

fn examine(
    options: &Options,
    facts: &mut Facts,
    timer: &mut Recorder,
    opened: &mut Option<Device>,
) -> Result<()> {
    let ptx = options.read_ptx()?;
    facts.add("PTX", describe_ptx(options, &ptx));

    let open = || Device::open_on(options.backend, options.device);
    let device = opened.insert(timer.host(Stage::StartUp, 0, open)?);
    facts.add("back end", device.to_string());
    let (major, minor) = device.properties().driver_version;
    match (device.backend(), device.fallback()) {
        (Backend::Cuda, _) => facts.add("driver", format!("supports CUDA {major}.{minor}")),
        (Backend::Sim, None) => facts.add("driver", format!("simulated, as CUDA {major}.{minor}")),
        (Backend::Sim, Some(reason)) => {
            facts.add("driver", format!("{reason}\nfor a GPU: {}", reason.fix()));
        }
    }
    for ordinal in 0..device.count()? {
        facts.add(&format!("device {ordinal}"), describe_device(device, options.backend, ordinal));
    }

    timer.host(Stage::StartUp, 0, || device.load(&ptx))?;
    let (a, b) = (Noise::new(1).take(TEST_LEN)?, Noise::new(2).take(TEST_LEN)?);
    let (_, right) = tour::add(device, timer, &a, &b, Kernel::Vector)?;
    facts.add("test", format!("vector_add: {right} of {TEST_LEN} elements correct"));
    ensure!(right == TEST_LEN, "the kernel gave wrong sums\nhelp: check `vector_add`");
    Ok(())
}

fn describe_ptx(options: &Options, ptx: &str) -> String {
    let origin = match (&options.ptx, option_env!("CUDA_BUILDER_PTX_ORIGIN")) {
        (Some(path), _) => format!("from {}", path.display()),
        (None, Some("committed")) => {
            "the committed copy\nto compile edited kernels: run `cargo xtask setup`".to_owned()
        }
        (None, _) => "compiled from kernels-gpu".to_owned(),
    };
    match ptx::outline(ptx) {
        Ok(ref module @ ptx::Module { ref target, version: (major, minor), .. }) => {
            format!("{target}, ISA {major}.{minor}, {} kernels, {origin}", module.kernels().count())
        }
        Err(error) => format!("unreadable ({error}), {origin}"),
    }
}

/// Trouble with a device that is not the chosen one is only shown.
fn describe_device(chosen: &Device, backend: Choice, ordinal: u32) -> String {
    let describe = || {
        let device = Device::open_on(backend, ordinal)?;
        let it = device.properties();
        let (major, minor) = it.compute_capability;
        let (free, total) = (Bytes(device.free_memory()? as u64), Bytes(it.total_memory as u64));
        gpu::Result::Ok(format!("{}, sm_{major}{minor}, {free} free of {total}", it.name))
    };
    let text = describe().unwrap_or_else(|error| error.to_string());
    if ordinal == chosen.ordinal() { format!("{text} (chosen)") } else { text }
}

/// The fix, for the errors that do not carry their own.
fn advice(problem: &anyhow::Error) -> &'static str {
    match problem.downcast_ref().map(gpu::Error::kind) {
        Some(ErrorKind::OutOfMemory { .. }) => {
            "\nhelp: end other programs on this device (see `nvidia-smi`), or choose another with \
             `--device`"
        }
        Some(ErrorKind::Fault { .. }) => {
            "\nhelp: `--backend sim` names the line of the kernel that is at fault"
        }
        _ => "",
    }
}
