//! What cargo's graph of packages says about the kernels' crates.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use crate::compile::analysis::closure;
use crate::project::{Project, is_library, list, text};

/// The name in Rust and the id of each of a package's ordinary dependencies.
pub(super) fn dependencies<'a>(
    metadata: &'a Value,
    package: &Value,
) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    let node = list(&metadata["resolve"]["nodes"]).iter().find(|it| it["id"] == package["id"]);
    let all = node.into_iter().flat_map(|node| list(&node["deps"]));
    all.filter(|it| list(&it["dep_kinds"]).iter().any(|it| it["kind"].is_null()))
        .map(|it| (text(&it["name"]), text(&it["pkg"])))
}

/// The ids of the packages that may have kernels: those that use `cuda_std`, however indirectly,
/// apart from the builder's own.
pub(super) fn users_of_cuda_std(metadata: &Value) -> HashSet<&str> {
    let packages = list(&metadata["packages"]);
    let mut users = HashMap::<_, Vec<_>>::new();
    for package in packages {
        let used = dependencies(metadata, package);
        used.for_each(|(_, id)| users.entry(id).or_default().push(text(&package["id"])));
    }
    let ids = |test: fn(&&Value) -> bool| packages.iter().filter(test).map(|it| text(&it["id"]));
    let all =
        closure(ids(|it| it["name"] == "cuda_std"), |it| users.remove(it).unwrap_or_default());
    &HashSet::from_iter(all) - &ids(|it| is_library(it) || it["name"] == "cuda_std").collect()
}

/// For each crate, what all versions that cargo could put in its place have in common.
pub(super) fn series(project: &Project, packages: &[Value]) -> BTreeMap<String, String> {
    let mut all = BTreeMap::<String, String>::new();
    for package in packages.iter().filter(|it| !is_library(it) || it["name"] == *project.name) {
        let mut numbers = text(&package["version"]).split_inclusive('.');
        let zeros: String = numbers.clone().take_while(|it| *it == "0.").collect();
        let series = zeros + numbers.find(|it| *it != "0.").unwrap_or_default();
        let series =
            if package["name"] == *project.name { "root" } else { series.trim_end_matches('.') };
        let is_lib = |it: &&Value| list(&it["kind"]).iter().any(|it| text(it).ends_with("lib"));
        if let Some(target) = list(&package["targets"]).iter().find(is_lib) {
            all.insert(text(&target["name"]).replace('-', "_"), series.to_owned());
        }
    }
    all
}
