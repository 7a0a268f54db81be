//! The copy of the PTX that is committed in the kernel crate, for machines that cannot compile it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::compile::Options;
use crate::error::Result;
use crate::files::{self, digest};
use crate::fingerprint::Fingerprint;
use crate::project::Project;

/// Set to 1, makes a build compile the kernels or fail, and never take the committed copy.
pub const REQUIRE_COMPILER: &str = "CUDA_BUILDER_REQUIRE_COMPILER";

/// The folder in `OUT_DIR` where each compilation leaves what the committed copy should be.
const RECORDS: &str = "fresh-ptx";

/// What a committed copy should hold, going by the latest compilation.
#[derive(Debug)]
pub struct FreshCopy {
    /// The committed file.
    pub path: PathBuf,
    /// The fingerprint, then the PTX.
    pub text: String,
}

impl FreshCopy {
    /// The copies that the build script with this `OUT_DIR` has made. Where the committed file
    /// differs from one only in its line numbers, that copy has that file's text.
    pub fn all_in(out_dir: &Path) -> Result<Vec<Self>> {
        let records = out_dir.join(RECORDS);
        if !records.is_dir() {
            return Ok(Vec::new());
        }
        let read = |record: &PathBuf| {
            let record = files::read(record)?;
            let (path, text) = record.split_once('\n').unwrap_or_default();
            let old = read_committed(path.as_ref()).ok().filter(|old| only_lines_differ(old, text));
            Ok(Self { path: path.into(), text: old.unwrap_or(text.into()) })
        };
        files::walk(&records)?.iter().map(read).collect()
    }

    pub(crate) fn record(committed: &Path, fingerprint: &Fingerprint, ptx: &str) -> Result<()> {
        let Some(out_dir) = env::var_os("OUT_DIR") else { return Ok(()) };
        let records = Path::new(&out_dir).join(RECORDS);
        // An earlier run of this build script may have built other crates, or under other names.
        static CLEARED: std::sync::Once = std::sync::Once::new();
        CLEARED.call_once(|| drop(fs::remove_dir_all(&records)));

        let path = committed.display().to_string();
        let text = format!("{path}\n{fingerprint}\n{}{ptx}", seal(ptx));
        files::write_if_changed(&records.join(digest(&path)), &text)
    }
}

/// The line that ties the fingerprint to the PTX under it.
fn seal(ptx: &str) -> String {
    format!("// {} is the hash of what follows.\n", digest(ptx))
}

/// The PTX in `path` if it is current, or else why it cannot be used.
pub(crate) fn load(
    path: &Path,
    project: &Project,
    options: Options,
) -> Result<(String, Fingerprint), String> {
    let name = project.label(path);
    let text = read_committed(path).map_err(|why| format!("{name} cannot be read ({why})"))?;
    let (fingerprint, ptx) =
        split(&text).ok_or_else(|| format!("{name} is not as `cargo xtask ptx` wrote it"))?;
    match fingerprint.first_change(project, options) {
        Some(input) => Err(format!("{input} has changed since {name} was made")),
        None => Ok((ptx.to_owned(), fingerprint)),
    }
}

/// Git may have checked it out with Windows line ends.
fn read_committed(path: &Path) -> io::Result<String> {
    Ok(fs::read_to_string(path)?.replace("\r\n", "\n"))
}

fn split(text: &str) -> Option<(Fingerprint, &str)> {
    let (header, sealed) = text.split_once("\n\n")?;
    let (_, ptx) = sealed.split_once('\n')?;
    sealed.starts_with(&seal(ptx)).then_some((Fingerprint::parse(header)?, ptx))
}

/// Whether two copies have the same inputs, and the same PTX but for `.loc` and `.file` lines.
/// The user's files count byte for byte, so only a comment or a line break in ours leads to that.
fn only_lines_differ(one: &str, other: &str) -> bool {
    let is_code = |line: &&str| !line.starts_with("\t.loc\t") && !line.starts_with("\t.file\t");
    let (Some(one), Some(other)) = (split(one), split(other)) else { return false };
    one.0 == other.0 && one.1.lines().filter(is_code).eq(other.1.lines().filter(is_code))
}
