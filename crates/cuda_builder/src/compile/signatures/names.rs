//! Gives kernels and constants their names in the PTX.
//!
//! `#[kernel]` and `constant!` export an item under its whole Rust path, so that any two can be
//! linked together. In the PTX it has its bare name, with a digest after it if that is not unique.

use std::collections::HashMap;

use super::calls::readable;
use crate::compile::ir::*;
use crate::compile::symbols::is_llcs;
use crate::files::digest;

/// Renames those exports, and gives the symbol and the Rust name of each constant.
pub(super) fn shorten(module: &mut Module) -> Vec<(Text, String)> {
    let (mut bearers, mut names) = (HashMap::<String, usize>::new(), HashMap::new());
    module.names().for_each(|name| *bearers.entry(bare(name)).or_default() += 1);
    for name in module.names().filter(|it| it.contains("::")) {
        let short = Some(bare(name)).filter(|it| bearers[it] == 1 && !is_llcs(it));
        names.insert(name, intern(&short.unwrap_or_else(|| with_digest(&readable(name)))));
    }
    let constant = |it: &Variable| Some((*names.get(it.name)?, readable(it.name)));
    let mut constants: Vec<_> = module.variables.iter().filter_map(constant).collect();
    constants.sort();
    module.rename(&names);
    constants
}

/// `map_1a2b3c4d5e6f` for `kernels::map<f32>`.
pub(super) fn with_digest(path: &str) -> String {
    format!("{}_{}", bare(path.split('<').next().unwrap_or(path)), &digest(path)[..12])
}

/// A path's last segment, as a PTX identifier.
fn bare(path: &str) -> String {
    let name = path.rsplit("::").next().unwrap_or(path);
    name.trim_start_matches("r#").replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}
