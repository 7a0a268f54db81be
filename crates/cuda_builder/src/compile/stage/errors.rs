//! Prints a failed build's errors, but for those that the host's build of the kernels has printed.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::project::{self, Project, list, text};

/// How long before this script started the host's rustc may have written, and still been running.
const MARGIN: Duration = Duration::from_secs(1);

pub(super) fn print(project: &Project, messages: &[Value], stderr: &[u8]) {
    let diagnostics = messages.iter().map(|message| &message["message"]);
    // Where two crates define one symbol, only a warning of LLVM's says which.
    let errors: Vec<&Value> = diagnostics
        .filter(|it| {
            text(&it["level"]).starts_with("error")
                || text(&it["message"]).starts_with("Linking globals")
        })
        .collect();
    if errors.is_empty() {
        return eprint!("{}", String::from_utf8_lossy(stderr));
    }
    let shown = shown_on_host(project.opened - MARGIN);
    let is_new = |error: &&&Value| !shown.iter().any(|other| identity(other) == identity(error));
    let new: String = errors.iter().filter(is_new).map(|error| text(&error["rendered"])).collect();
    if !new.is_empty() {
        eprint!("{new}{}", project.features.help().unwrap_or_default());
    }
    let lacks_glam = ["could not find `glam` in `cuda_std`", "no `glam` in the root"];
    if errors.iter().any(|error| lacks_glam.iter().any(|it| text(&error["rendered"]).contains(it)))
    {
        eprintln!(
            "help: for `cuda_std::glam`, add this to the kernel crate's [dependencies]:\n  \
             cuda_std_macros = {{ version = \"0.2\", features = [\"glam\"] }}"
        );
    }
}

/// What an error says and where. The two builds may write its file's path differently.
fn identity(error: &Value) -> (&str, Vec<[&Value; 3]>) {
    let spans = list(&error["spans"]).iter().filter(|span| span["is_primary"] == true);
    let places = spans.map(|it| [&it["line_start"], &it["column_start"], &it["text"][0]["text"]]);
    (text(&error["message"]), places.collect())
}

/// What the outer cargo has printed lately. It keeps each crate's messages, to print them again.
/// If they are not found, the only harm is that an error shows twice.
fn shown_on_host(since: SystemTime) -> Vec<Value> {
    let inside = |dir: PathBuf| fs::read_dir(dir).into_iter().flatten().flatten();
    let crates =
        project::profile_dir().into_iter().flat_map(|dir| inside(dir.join(".fingerprint")));
    let files = crates.flat_map(|dir| inside(dir.path())).filter(|file| {
        file.file_name().as_encoded_bytes().starts_with(b"output-lib-")
            && file.metadata().and_then(|it| it.modified()).is_ok_and(|time| time >= since)
    });
    let lines: String = files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect();
    lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}
