//! What can go wrong, in words that a build log can show as they are.

use std::path::PathBuf;
use std::{error, fmt, io};

pub(crate) type Result<T, E = CudaBuilderError> = std::result::Result<T, E>;

/// Returns [`CudaBuilderError::Unsupported`] with this message.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::CudaBuilderError::Unsupported(format!($($message)*))) };
}
pub(crate) use refuse;

/// Why no PTX was made. `Debug` prints the same text as `Display`, so `unwrap` reads well.
#[non_exhaustive]
pub enum CudaBuilderError {
    /// The folder given to [`CudaBuilder::new`](crate::CudaBuilder::new) holds no `Cargo.toml`.
    CratePathDoesntExist(PathBuf),
    /// The kernels do not compile. The compiler's messages have gone to stderr.
    BuildFailed,
    /// The kernels are valid Rust, but use something that cannot be made right on a GPU.
    Unsupported(String),
    /// `rust-src` or `llvm-tools` is missing, and the committed PTX will not do, for this reason.
    CompilerMissing(String),
    /// Cargo, rustc or an LLVM tool failed, or gave output that the builder does not understand.
    Tool(String),
    /// A file could not be read or written.
    Io(PathBuf, io::Error),
}

impl fmt::Display for CudaBuilderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CratePathDoesntExist(path) => {
                write!(f, "there is no kernel crate at {}: it has no Cargo.toml", path.display())
            }
            Self::BuildFailed => {
                f.write_str("the kernels do not compile for the GPU; see the errors above")
            }
            Self::Unsupported(message) | Self::Tool(message) => f.write_str(message),
            Self::CompilerMissing(reason) => write!(
                f,
                "the kernels must be compiled, because {reason}\n  \
                 that needs rust-src and llvm-tools: run `cargo xtask setup`"
            ),
            Self::Io(path, error) => write!(f, "{}: {error}", path.display()),
        }
    }
}

impl fmt::Debug for CudaBuilderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl error::Error for CudaBuilderError {}
