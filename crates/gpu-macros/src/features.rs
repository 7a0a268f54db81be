//! Fails a program's build if its crates have other features on the host than on the GPU.
//!
//! Only the program's own compilation sees both. Cargo does not run its build script again when a
//! dependency's features change, and compiles the kernel crate without waiting for that script. A
//! program need not call any macro of ours, but rustc loads this library for every crate that uses
//! `cuda_std`, however indirectly. So the check runs at that load.
//!
//! `cuda_builder` leaves the GPU's side in variables, which only the package with the build script
//! gets. The host's side is in cargo's record of each crate that it has compiled.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, process, thread};

#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(not(any(target_vendor = "apple", windows)), unsafe(link_section = ".init_array"))]
static AT_LOAD: extern "C" fn() = check;

extern "C" fn check() {
    let program = env::var("CARGO_PKG_NAME").unwrap_or_default();
    let mut errors = Vec::new();
    for (name, value) in env::vars_os() {
        if !name.as_encoded_bytes().starts_with(b"CUDA_BUILDER_FEATURES_") {
            continue;
        }
        let value = value.to_string_lossy();
        // `cargo run` passes the variables on, perhaps to the build of some other package.
        if let [owner, kind, package, ref states @ ..] = value.split(' ').collect::<Vec<_>>()[..]
            && owner == program
        {
            errors.extend(difference(&program, kind == "local", package, states));
        }
    }
    if !errors.is_empty() {
        eprintln!("{}", errors.join("\n"));
        process::exit(1);
    }
}

/// The error, if the host's `package` has a `-feature` of `states` or lacks a `+feature`.
fn difference(program: &str, is_local: bool, package: &str, states: &[&str]) -> Option<String> {
    let arguments = arguments();
    // A downloaded library cannot answer for the other crates of the program that uses it.
    if !is_local && arguments.iter().any(|it| it == "--cap-lints") {
        return None;
    }
    let state = builds_of(package, &arguments).find_map(|(dir, hash)| {
        let differs = |record: String| {
            let has = |key: &str, state: &str| lists(&record, key, &state[1..]);
            // Another version of the package has other features.
            states.iter().all(|state| has("declared_features", state)).then_some(())?;
            states.iter().find(|state| has("features", state) == state.starts_with('-'))
        };
        match record(&dir) {
            Some(record) => differs(record).filter(|_| is_linked(&dir, &hash, &arguments)),
            None if is_linked(&dir, &hash, &arguments) => differs(wait_for_record(&dir)?),
            None => None,
        }
    })?;
    let (sign, feature) = state.split_at(1);
    let (with, without) = if sign == "-" { ("host", "GPU") } else { ("GPU", "host") };
    let help = if is_local {
        format!(
            "a build script cannot see what the command line, another workspace member or a \
             dev-dependency turns on\n  help: choose it in the Cargo.toml of `{program}`: under \
             [dependencies], or under [features] as `{feature} = [\"{package}/{feature}\"]`"
        )
    } else {
        format!("help: turn it on for `{package}` in the kernel crate's [dependencies] too")
    };
    Some(format!(
        "error: the feature `{package}/{feature}` is on for the {with} and off for the {without}\n  \
         {help}\n  help: if they are meant to differ, give `build_args` `--no-default-features` and \
         `--features LIST`"
    ))
}

/// rustc's command line. Cargo passes a long one in a file.
fn arguments() -> Vec<String> {
    let given = env::args_os().map(|it| it.to_string_lossy().into_owned());
    let lines = given
        .map(|it| it.strip_prefix('@').and_then(|it| fs::read_to_string(it).ok()).unwrap_or(it));
    lines.flat_map(|it| it.lines().map(str::to_owned).collect::<Vec<_>>()).collect()
}

/// The folder `.fingerprint/package-hash`, and the hash, of each build that cargo keeps of `package`.
fn builds_of(package: &str, arguments: &[String]) -> impl Iterator<Item = (PathBuf, String)> {
    let searched = arguments.iter().filter_map(|it| it.strip_prefix("dependency="));
    let records = searched.flat_map(|deps| inside(&Path::new(deps).with_file_name(".fingerprint")));
    records.filter_map(move |dir| {
        let (name, hash) = dir.file_name()?.to_str()?.rsplit_once('-')?;
        (name == package).then(|| (dir.clone(), hash.to_owned()))
    })
}

/// Whether this compilation uses that build. A crate's metadata has the hash of each crate under it.
fn is_linked(dir: &Path, hash: &str, arguments: &[String]) -> bool {
    let externs = arguments.windows(2).filter(|pair| pair[0] == "--extern");
    externs.filter_map(|pair| pair[1].split_once('=')).any(|(_, file)| {
        let path = Path::new(file);
        // A crate that is also a `cdylib` has one build at a time, with no hash in its files' names.
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.strip_prefix("lib").unwrap_or(&stem);
        if dir.join(format!("lib-{name}")).exists() {
            return !path.with_file_name(format!("{name}-{hash}.d")).exists();
        }
        let metadata = || {
            fs::read(path.with_extension("rmeta")).or_else(|_| fs::read(path)).unwrap_or_default()
        };
        file.contains(hash) || String::from_utf8_lossy(&metadata()).contains(hash)
    })
}

/// The JSON that cargo writes when it has compiled a library.
fn record(dir: &Path) -> Option<String> {
    let is_record = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"lib-"))
            && path.extension().is_some_and(|end| end == "json")
    };
    fs::read_to_string(inside(dir).find(is_record)?).ok().filter(|it| it.ends_with('}'))
}

/// Cargo starts on a library while code is still being generated for its dependencies. This waits
/// for five minutes at most, since that may fail.
fn wait_for_record(dir: &Path) -> Option<String> {
    (0..6000).find_map(|_| {
        thread::sleep(Duration::from_millis(50));
        record(dir)
    })
}

/// Whether a record has `"key":"[.., \"feature\", ..]"`.
fn lists(record: &str, key: &str, feature: &str) -> bool {
    let list = record.split(&format!("\"{key}\":")).nth(1).and_then(|it| it.split(']').next());
    list.is_some_and(|list| list.contains(&format!("\\\"{feature}\\\"")))
}

fn inside(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}
