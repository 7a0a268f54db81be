//! Where an address lies, and the words for that.

use std::fmt::{self, Display};

use ptx::Space;

use super::{Extent, MemoryKind};

/// Where an address lies. It displays as `0 bytes past the end of a 4000-byte allocation`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`offset` counts bytes from the start, and may lie outside")]
pub enum Placement {
    /// In or near a live allocation.
    Live { extent: Extent, offset: i64 },
    /// In or near an allocation that was freed.
    Freed { extent: Extent, offset: i64 },
    /// In or near a shared array, a stack frame or some parameters, of `size` bytes.
    OnChip { space: Space, name: String, size: u64, offset: i64 },
    /// At or just above null.
    Null { address: u64 },
    /// In what looks like ordinary host memory.
    Host,
    /// Near nothing.
    Nowhere { address: u64 },
}

impl Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (offset, size, what) = match self {
            Placement::Live { extent, offset } => (*offset, extent.size, extent.to_string()),
            Placement::Freed { extent, offset } => {
                (*offset, extent.size, format!("{extent} that was freed"))
            }
            Placement::OnChip { space, name, size, offset } => {
                let what = match space {
                    Space::Shared if name.is_empty() => "dynamic shared array".into(),
                    Space::Shared => format!("shared array, `{name}`"),
                    Space::Local => format!("stack frame of `{name}`"),
                    _ => format!("parameter area of `{name}`"),
                };
                (*offset, *size, format!("{} {what}", sized(*size)))
            }
            Placement::Host => return f.write_str("in ordinary host memory"),
            Placement::Null { address } | Placement::Nowhere { address } => {
                return write!(f, "at address {address:#x}, in no allocation");
            }
        };
        match u64::try_from(offset) {
            Err(_) => write!(f, "{} before the start of {what}", Bytes(offset.unsigned_abs())),
            Ok(at) if at >= size => write!(f, "{} past the end of {what}", Bytes(at - size)),
            Ok(at) => write!(f, "at byte {at} of {what}"),
        }
    }
}

/// `a 4000-byte` or `an 80-byte`.
fn sized(size: u64) -> String {
    let digits = size.to_string();
    let teen = digits.len() % 3 == 2 && (digits.starts_with("11") || digits.starts_with("18"));
    format!("{} {digits}-byte", if teen || digits.starts_with('8') { "an" } else { "a" })
}

/// Displays as `1 byte` or `4 bytes`.
pub(crate) struct Bytes(pub u64);

impl Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} byte{}", self.0, if self.0 == 1 { "" } else { "s" })
    }
}

impl Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = match self.kind {
            MemoryKind::Device => "allocation",
            MemoryKind::Pinned => "pinned allocation",
            MemoryKind::Managed => "managed allocation",
            MemoryKind::Registered => "registered host range",
            MemoryKind::Variable => "global variable",
            MemoryKind::Constant => "constant",
            MemoryKind::Heap => "block from `malloc`",
        };
        write!(f, "{} {noun}", sized(self.size))
    }
}
