//! Where each instruction came from.

use std::sync::Arc;

use crate::Site;

/// Parts of the paths of code that users call but do not write.
const LIBRARIES: [&str; 7] = [
    "/rustc/",
    "library/core/",
    "library/alloc/",
    "cuda_std",
    "/registry/src/",
    "/include/crt/",
    "-linux/include/",
];

#[derive(Default)]
pub(crate) struct Sites {
    /// For each `.loc`, the source line to blame, and whether it is a library's.
    locations: Vec<Option<(Arc<str>, u32, bool)>>,
    /// For each `.loc`, whether it is an inner step of the maths library, and the functions that it is in.
    notes: Vec<(bool, Vec<ptx::Inlined>)>,
    /// For each instruction, its PTX line and its `.loc`.
    instructions: Vec<(u32, Option<u32>)>,
}

impl Sites {
    pub(crate) fn new(module: &ptx::Module) -> Sites {
        let files: std::collections::HashMap<u32, (Arc<str>, bool)> = (module.files.iter())
            .map(|(&key, path)| {
                (key, (path.as_str().into(), LIBRARIES.iter().any(|part| path.contains(part))))
            })
            .collect();
        let mut locations: Vec<Option<(Arc<str>, u32, bool)>> = Vec::new();
        for location in &module.locations {
            let own = files.get(&location.file).filter(|_| location.line != 0);
            let own = own.map(|(path, library)| (path.clone(), location.line, *library));
            let caller = location.inlined_at.and_then(|index| locations.get(index)?.clone());
            // Inlined library code is blamed on the line that called it.
            locations.push(if matches!(own, Some((_, _, false))) { own } else { caller.or(own) });
        }
        let notes = module.locations.iter().map(|it| (it.is_inner, it.functions.clone())).collect();
        Sites { locations, notes, instructions: Vec::new() }
    }

    pub(crate) fn add(&mut self, line: u32, location: Option<usize>) -> u32 {
        self.instructions.push((line, location.map(|index| index as u32)));
        self.instructions.len() as u32 - 1
    }

    fn source(&self, site: u32) -> Option<&(Arc<str>, u32, bool)> {
        let (_, location) = self.instructions.get(site as usize)?;
        self.locations.get((*location)? as usize)?.as_ref()
    }

    pub(crate) fn get(&self, site: u32) -> Site {
        Site {
            source: self.source(site).map(|(file, line, _)| (file.clone(), *line)),
            ptx_line: self.instructions.get(site as usize).map_or(0, |(line, _)| *line),
        }
    }

    pub(crate) fn is_users(&self, site: u32) -> bool {
        matches!(self.source(site), Some((_, _, false)))
    }

    fn note(&self, site: u32) -> Option<&(bool, Vec<ptx::Inlined>)> {
        self.notes.get(self.instructions.get(site as usize)?.1? as usize)
    }

    pub(crate) fn is_inner(&self, site: u32) -> bool {
        self.note(site).is_some_and(|note| note.0)
    }

    /// The calls, inlined or not, that lead to the first of `chain`. The others are the real calls.
    pub(crate) fn callers(&self, chain: &[u32]) -> Vec<String> {
        let mut callers = Vec::new();
        for (at, &own) in chain.iter().enumerate() {
            let (mut site, mut function) = (self.get(own), String::new());
            for inlined in self.note(own).into_iter().flat_map(|note| &note.1) {
                function = format!("in `{}`, ", inlined.name);
                if let (Some((file, line)), Some(call)) = (&mut site.source, inlined.line) {
                    (*file, *line) =
                        (inlined.file.as_deref().map_or(file.clone(), Arc::from), call);
                    callers.push(format!("{}called from {site}", std::mem::take(&mut function)));
                }
            }
            let call = chain.get(at + 1).map(|&call| self.get(call));
            callers.extend(call.map(|site| format!("{function}called from {site}")));
        }
        callers
    }
}
