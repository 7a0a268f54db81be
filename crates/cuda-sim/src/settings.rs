//! The `CUDA_SIM_*` variables, and those of the real driver that the simulator obeys too.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs::File};

use driver_api::codes::*;
use ptx_vm::Sample;

use crate::arch::Arch;

pub(crate) struct Settings {
    all_checks: Option<bool>,
    /// Whether findings give the host's lines, which takes a stack trace at each call.
    pub host_lines: bool,
    pub seed: u64,
    pub memory: u64,
    pub devices: usize,
    pub arch: Arch,
    pub multiprocessors: u32,
    pub driver_version: u32,
    pub concurrent_managed: bool,
    pub peer_access: bool,
    pub memory_pools: bool,
    /// What each load of PTX fails with, if the driver's compiler is missing or disabled.
    pub jit_error: Option<u32>,
    pub lazy_loading: bool,
    pub max_steps: Option<u64>,
    pub fail_call: Option<u64>,
    pub call_log: Option<File>,
    pub profile: Option<File>,
    pub sample: Sample,
    pub traps_nan: bool,
}

static PREFER_ALL_CHECKS: AtomicBool = AtomicBool::new(cfg!(debug_assertions));

/// Chooses the default of `CUDA_SIM_CHECKS`, which is otherwise `all` in a debug build and `bounds`
/// in a release build. It has no effect after the first driver call.
pub fn prefer_all_checks(all: bool) {
    PREFER_ALL_CHECKS.store(all, Ordering::Relaxed);
}

/// Whether all checks are on.
pub fn has_all_checks() -> bool {
    Settings::get().is_ok_and(Settings::all_checks)
}

/// Reads the `CUDA_SIM_*` variables, once a process, and says what is wrong with the first bad one.
pub fn check_settings() -> Result<(), String> {
    Settings::get().map(drop).map_err(str::to_owned)
}

impl Settings {
    pub fn get() -> Result<&'static Self, &'static str> {
        static SETTINGS: OnceLock<Result<Settings, String>> = OnceLock::new();
        SETTINGS.get_or_init(Self::read).as_ref().map_err(String::as_str)
    }

    pub fn all_checks(&self) -> bool {
        static DEFAULT: OnceLock<bool> = OnceLock::new();
        let default = || *DEFAULT.get_or_init(|| PREFER_ALL_CHECKS.load(Ordering::Relaxed));
        // The checks would take the blocks that a sample leaves out for a bug.
        self.sample == Sample::All && self.all_checks.unwrap_or_else(default)
    }

    fn read() -> Result<Self, String> {
        let archs = format!("one of {}", Arch::list());
        let profile = output("CUDA_SIM_PROFILE", "json")?;
        // They are fixed, so that a grid sized from them is the same on every machine. A profile needs
        // grids that would fill a real GPU, so it has an A100's.
        let usual = if profile.is_some() { 108 } else { 8 };
        Ok(Self {
            all_checks: choice("CUDA_SIM_CHECKS", &[("bounds", false), ("all", true)])?,
            host_lines: number("CUDA_SIM_HOST_LINES", 0..=1)? != Some(0),
            seed: number("CUDA_SIM_SEED", 0..=u64::MAX)?.unwrap_or(0),
            memory: number("CUDA_SIM_MEMORY", 1..=1 << 40)?.unwrap_or(8 << 30),
            devices: number("CUDA_SIM_DEVICES", 0..=64)?.unwrap_or(1) as usize,
            arch: variable("CUDA_SIM_ARCH", &archs, |text| {
                Arch::find(text.trim_start_matches("sm_").parse().ok()?)
            })?
            .unwrap_or(Arch::DEFAULT),
            multiprocessors: number("CUDA_SIM_MULTIPROCESSORS", 1..=1024)?.unwrap_or(usual) as u32,
            driver_version: number("CUDA_SIM_DRIVER_VERSION", 9000..=99_990)?.unwrap_or(13_000)
                as u32,
            concurrent_managed: number("CUDA_SIM_CONCURRENT_MANAGED", 0..=1)? != Some(0),
            peer_access: number("CUDA_SIM_PEER_ACCESS", 0..=1)? == Some(1),
            memory_pools: number("CUDA_SIM_MEMORY_POOLS", 0..=1)? != Some(0),
            jit_error: jit_error()?,
            lazy_loading: env::var_os("CUDA_MODULE_LOADING").is_none_or(|mode| mode != "EAGER"),
            max_steps: number("CUDA_SIM_MAX_STEPS", 1..=u64::MAX)?,
            fail_call: number("CUDA_SIM_FAIL_CALL", 1..=u64::MAX)?,
            call_log: output("CUDA_SIM_CALL_LOG", "log")?,
            sample: sample(profile.is_some())?,
            profile,
            traps_nan: choice("CUDA_SIM_TRAP", &[("nan", ())])?.is_some(),
        })
    }
}

/// An empty variable counts as unset.
fn variable<T>(
    name: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, String> {
    let Some(text) = env::var_os(name).filter(|text| !text.is_empty()) else { return Ok(None) };
    let value = text.to_str().and_then(parse);
    value.map(Some).ok_or_else(|| format!("{name} must be {expected}, not {text:?}"))
}

fn choice<T: Copy>(name: &str, choices: &[(&str, T)]) -> Result<Option<T>, String> {
    let expected = Vec::from_iter(choices.iter().map(|(word, _)| format!("`{word}`"))).join(" or ");
    variable(name, &expected, |text| Some(choices.iter().find(|(word, _)| *word == text)?.1))
}

fn number(name: &str, range: RangeInclusive<u64>) -> Result<Option<u64>, String> {
    let expected = format!("a whole number from {} to {}", range.start(), range.end());
    variable(name, &expected, |text| text.parse().ok().filter(|value| range.contains(value)))
}

fn sample(has_profile: bool) -> Result<Sample, String> {
    let sample = variable("CUDA_SIM_SAMPLE", "`auto` or from 1 to 1000000 blocks", |text| {
        let blocks = text.parse().ok().filter(|blocks| (1..=1_000_000).contains(blocks));
        blocks.map(Sample::Blocks).or((text == "auto").then_some(Sample::Auto))
    })?;
    if sample.is_some() && !has_profile {
        return Err("CUDA_SIM_SAMPLE is only for a profile: set CUDA_SIM_PROFILE too".into());
    }
    Ok(sample.unwrap_or_default())
}

fn jit_error() -> Result<Option<u32>, String> {
    let missing = Some(CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
    let disabled = Some(CUDA_ERROR_JIT_COMPILATION_DISABLED);
    let states = [("present", None), ("missing", missing), ("disabled", disabled)];
    let is_disabled = env::var_os("CUDA_DISABLE_PTX_JIT").is_some_and(|value| value == "1");
    Ok(choice("CUDA_SIM_JIT", &states)?.unwrap_or(disabled.filter(|_| is_disabled)))
}

/// The file is made now, so that a bad path is an error before any work is done. In a folder,
/// each process gets a file of its own.
fn output(name: &str, extension: &str) -> Result<Option<File>, String> {
    let path = env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let create = |mut path: PathBuf| {
        if path.is_dir() {
            path.push(format!("{}.{extension}", std::process::id()));
        }
        File::create(&path)
            .map_err(|error| format!("cannot write {name}, {}: {error}", path.display()))
    };
    path.map(create).transpose()
}
