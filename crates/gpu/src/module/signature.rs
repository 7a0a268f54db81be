//! Reads the builder's comments in a module, and compares a kernel's parameter types on the host
//! with those that it was compiled with. `cuda_builder`'s `signatures.rs` defines the comments.

use std::any::type_name;
use std::collections::HashMap;
use std::fmt;

use ptx::Condition;

use crate::error::{Fallible, require};
use crate::module::spread::Spread;

const HELP: &str = "help: the host and the GPU build the kernels' crate differently; look for a \
                    feature or a `cfg` that only one of them has, or for PTX from other source";

/// The type of one parameter of a kernel's Rust function.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Parameter<'a> {
    pub name: &'a str,
    /// Its size and alignment, then those of what it points to, or zeros.
    layout: [usize; 4],
}

impl Parameter<'static> {
    pub fn value<P>() -> Self {
        Self { name: type_name::<P>(), layout: [size_of::<P>(), align_of::<P>(), 0, 0] }
    }

    pub fn pointer<P, T>() -> Self {
        let layout = [size_of::<P>(), align_of::<P>(), size_of::<T>(), align_of::<T>()];
        Self { name: type_name::<P>(), layout }
    }
}

impl fmt::Display for Parameter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.layout {
            [size, align, _, 0] => write!(f, "`{}` ({size} bytes, aligned to {align})", self.name),
            [_, _, size, align] => {
                write!(f, "`{}` (elements of {size} bytes, aligned to {align})", self.name)
            }
        }
    }
}

/// A parameter as the PTX's comment gives it.
#[derive(Debug)]
struct Declared {
    index: usize,
    layout: [usize; 4],
    name: String,
}

/// A parameter's `#[shape]`.
#[derive(Debug)]
pub(crate) struct Named {
    pub index: usize,
    pub parameter: String,
    pub axes: Vec<String>,
}

/// What a module's comments say about one kernel.
#[derive(Debug, Default)]
pub(crate) struct Signature {
    parameters: Vec<Declared>,
    /// If the kernel is safe, or takes an `Out` or a `Block`: the size of its block, if it fixes that.
    pub safe: Option<Option<[usize; 2]>>,
    pub spread: Spread,
    /// What a launch must meet, to run the compact form.
    pub condition: Option<Condition>,
    /// The dynamic shared memory that its tiles take.
    pub tile_bytes: usize,
    pub shapes: Vec<Named>,
    /// The name of the function's type, [`escaped`] and [`without_lifetimes`].
    pub rust_name: Option<String>,
    /// The module's float options, where they could change the kernel's results.
    pub relaxed: Vec<String>,
}

/// What the builder says about a module. PTX from another compiler has none of this.
#[derive(Debug, Default)]
pub(crate) struct Comments {
    /// By name in the PTX.
    pub kernels: HashMap<String, Signature>,
    /// Each `constant!`'s name in the PTX, by its Rust name.
    pub constants: HashMap<String, String>,
    /// The other statics that can change.
    pub statics: Vec<String>,
    /// Each crate that a Rust name mentions, with its series of versions, or `root`.
    crates: Vec<(String, String)>,
}

impl Comments {
    pub fn read(ptx: &str) -> Self {
        let mut all = Self::default();
        for line in ptx.lines().filter_map(|line| line.trim().strip_prefix("// .")) {
            let mut words = line.splitn(3, ' ');
            let [kind, name, rest] = [(); 3].map(|()| words.next().unwrap_or_default());
            let kernel = all.kernels.entry(name.to_owned()).or_default();
            match kind {
                "signature" => kernel.parameters.extend(read_parameter(rest)),
                "safe" => kernel.safe = read_block(rest).map(|it| (it != [0, 0]).then_some(it)),
                "spread" => kernel.spread = Spread::read(rest),
                "compact" => kernel.condition = Condition::parse(rest),
                "tiles" => kernel.tile_bytes = rest.parse().unwrap_or(usize::MAX),
                "shape" => kernel.shapes.extend(read_shape(rest)),
                "instance" => kernel.rust_name = Some(without_lifetimes(rest).to_owned()),
                "relaxed" => kernel.relaxed.push(rest.to_owned()),
                "constant" => _ = all.constants.insert(rest.to_owned(), name.to_owned()),
                "static" => all.statics.push(name.to_owned()),
                "crate" => all.crates.push((name.to_owned(), rest.to_owned())),
                _ => {}
            }
        }
        all
    }

    /// A crate that `rust_name` mentions, and that may be other code in the `other` module. A
    /// module's root has a name that no other package of its build has. Two builds of one root
    /// have the same constants, but their kernels may differ.
    pub fn other_code_in(&self, other: &Self, rust_name: &str, is_kernel: bool) -> Option<&str> {
        let paths = rust_name.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        paths.filter_map(|path| path.split_once("::")).find_map(|(mentioned, _)| {
            let (name, ours) = self.crates.iter().find(|(name, _)| name == mentioned)?;
            let (_, theirs) = other.crates.iter().find(|(name, _)| name == mentioned)?;
            let differs = match (ours == "root", theirs == "root") {
                (false, false) => ours != theirs,
                (ours, theirs) => ours && theirs && is_kernel,
            };
            differs.then_some(name.as_str())
        })
    }
}

impl Signature {
    /// Checks each parameter that both sides have. Their number is the check of sizes' business.
    pub fn check(&self, kernel: &str, on_host: &[Parameter<'_>]) -> Fallible {
        for Declared { index, layout, name } in &self.parameters {
            let Some(host) = on_host.get(*index) else { continue };
            let device = Parameter { name, layout: *layout };
            require!(
                host.layout == device.layout && essence(host.name) == essence(device.name),
                "parameter {} of kernel `{kernel}` is {device} in the PTX, but {host} on the \
                 host\n{HELP}",
                index + 1
            );
        }
        Ok(())
    }
}

fn read_parameter(text: &str) -> Option<Declared> {
    let mut words = text.splitn(6, ' ');
    let mut number = || words.next()?.parse().ok();
    let (index, layout) = (number()?, [number()?, number()?, number()?, number()?]);
    Some(Declared { index, layout, name: words.next()?.to_owned() })
}

fn read_shape(text: &str) -> Option<Named> {
    let mut words = text.split(' ').map(str::to_owned);
    let (index, parameter) = (words.next()?.parse().ok()?, words.next()?);
    Some(Named { index, parameter, axes: words.collect() })
}

fn read_block(text: &str) -> Option<[usize; 2]> {
    let (x, y) = text.split_once(' ')?;
    Some([x.parse().ok()?, y.parse().ok()?])
}

/// A function's name without its generic arguments, if those are only lifetimes.
pub(crate) fn without_lifetimes(name: &str) -> &str {
    match name.strip_suffix('>').and_then(|name| name.split_once('<')) {
        Some((function, all)) if all.split(", ").all(|it| it.starts_with('\'')) => function,
        _ => name,
    }
}

/// A name as the PTX has it, which holds only ASCII.
pub(crate) fn escaped(name: &str) -> String {
    let escape = |c: char| if c.is_ascii() { c.into() } else { c.escape_unicode().to_string() };
    name.chars().map(escape).collect()
}

/// A type's name without what depends on the compiler's version or the target: lifetimes, module
/// paths, punctuation, and whether an atomic is written `AtomicU32` or `Atomic<u32>`.
fn essence(name: &str) -> String {
    let name = escaped(name).replace("\\u{", "_").replace('}', "");
    let is_part = |c: char| c.is_alphanumeric() || "_:'".contains(c);
    let words = name.split(|c| !is_part(c)).filter(|word| !word.starts_with('\''));
    let last_segments = words.filter_map(|path| path.rsplit("::").next());
    let letters = last_segments.collect::<String>().to_lowercase();
    letters.replace("atomicptr", "atomicmut")
}
