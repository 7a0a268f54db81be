//! Launches safe kernels on the simulator, in the form that `gpu` would choose.

use std::collections::HashMap;
use std::ptr::NonNull;

use anyhow::{Context, Result, bail};
use ptx::{COMPACT, Condition, Input};
use ptx_vm::{Checks, Finding, Launch, Memory, MemoryKind, Program};

use super::launch::*;

/// A longer slice is a part of the inputs themselves. A shorter one is copied, so that nothing follows it.
const MOST_TO_COPY: u64 = 1 << 16;

pub(super) struct Device {
    /// With all checks, and with those of bounds alone, which stay quick in 4 GiB.
    simulators: [(Memory, Program); 2],
    conditions: HashMap<String, Condition>,
    inputs: Vec<u32>,
}

/// The PTX's parameters, each as its words. `addresses` are those of the slices, the view and the output.
fn parameters(launch: &Numbers, addresses: [u64; 7]) -> Vec<Vec<u64>> {
    let [a, b, c, d, f, p, q, r, n, .., rows, columns, width, height, across, down, _, _, _, _] =
        *launch;
    let layout = |rows, columns, stride| vec![1, 1, rows, columns, 0, 0, stride, 1];
    let mut all = Vec::from([a, b, c, d, f].map(|it| vec![it]));
    all.push(vec![p | q << 32 | r << 48 | 0xA5 << 56, n]);
    all.extend((0..5).flat_map(|at| [vec![addresses[at]], vec![launch[LENGTHS + at]]]));
    all.extend([vec![addresses[5]], layout(rows, columns, columns + PADDING)]);
    all.extend([addresses[6], width * height, width, height].map(|it| vec![it]));
    all.extend([layout(height, width, width), vec![0, 0, 0, across, down]]);
    all
}

impl Device {
    pub fn load(ptx: &str) -> Result<Self> {
        let (module, mut inputs) = (ptx::parse(ptx)?, inputs());
        let load = |checks| {
            let memory = Memory::new(checks);
            Program::load(&module, &memory, u64::MAX).map(|it| (memory, it))
        };
        let simulators = [load(Checks::All)?, load(Checks::Bounds)?];
        let all = NonNull::from(&mut inputs[..]);
        // SAFETY: the inputs last as long as the simulator does, and never move.
        unsafe { simulators[1].0.register(all.cast(), 4 * all.len() as u64) };
        let conditions = ptx.lines().filter_map(|it| it.strip_prefix("// .compact ")).map(|line| {
            let (name, text) = line.split_once(' ').unwrap_or((line, ""));
            Ok((name.to_owned(), Condition::parse(text).context(line.to_owned())?))
        });
        Ok(Self { simulators, conditions: conditions.collect::<Result<_>>()?, inputs })
    }

    pub fn is_compact(&self, name: &str, launch: &Numbers) -> bool {
        let all = parameters(launch, [0; 7]);
        let input = |which| match which {
            Input::Grid(2) | Input::Block(2) => Some(1),
            Input::Grid(axis) => Some(launch[SIZES + 2 + axis]),
            Input::Block(axis) => Some(launch[SIZES + 4 + axis]),
            Input::Parameter { index, offset, size } => {
                Some(all[index][offset / 8] >> (offset % 8 * 8) & u64::MAX >> (64 - 8 * size))
            }
        };
        self.conditions.get(name).is_some_and(|it| it.holds(&mut Vec::new(), input))
    }

    /// The digest of a launch's results, or what stopped it.
    pub fn run(&self, name: &str, launch: &Numbers) -> Result<Result<u64, Finding>> {
        let [.., x, y, z, w, hits, rows, columns, width, height, gx, gy, bx, by, table, _] =
            *launch;
        let sizes = [x, 4 * y, 4 * z, 4 * w, 4 * rows * (columns + PADDING)];
        let (memory, program) =
            &self.simulators[usize::from(sizes.iter().any(|&it| it > MOST_TO_COPY))];
        let mut buffers = Vec::new();
        let mut copy = |bytes: &[u8]| {
            let buffer = memory.allocate(MemoryKind::Device, bytes.len() as u64).expect("room");
            buffer.write(0, bytes);
            buffers.push_mut(buffer).address()
        };
        // SAFETY: any word is four bytes.
        let (starts, inputs) = (starts(launch), unsafe { self.inputs.align_to::<u8>().1 });
        let [x, y, z, w, view] =
            std::array::from_fn(|at| match &inputs[starts[at]..][..sizes[at] as usize] {
                bytes if sizes[at] > MOST_TO_COPY => bytes.as_ptr() as u64,
                bytes => copy(bytes),
            });
        let mut written = [8 * width * height, 4 * hits].map(|it| vec![0; it as usize]);
        let [out, hits] = written.each_ref().map(|it| copy(it));

        let symbol = name.to_owned() + if self.is_compact(name, launch) { COMPACT } else { "" };
        let kernel =
            program.kernel(&symbol).with_context(|| format!("the PTX lacks `{symbol}`"))?;
        if let Some(refusal) = kernel.refusal() {
            bail!("{refusal}");
        }
        let mut params = vec![0; kernel.params_size()];
        for (param, words) in
            kernel.params().iter().zip(parameters(launch, [x, y, z, w, hits, view, out]))
        {
            let bytes = Vec::from_iter(words.into_iter().flat_map(u64::to_le_bytes));
            params[param.offset..][..param.size].copy_from_slice(&bytes[..param.size]);
        }
        let mut launch = Launch::new([gx as u32, gy as u32, 1], [bx as u32, by as u32, 1], params);
        (launch.workers, launch.max_steps, launch.seed) = (1, 3_000_000, table);
        let finding = kernel.launch(memory, &launch).finding;
        buffers[buffers.len() - 2..].iter().zip(&mut written).for_each(|(it, to)| it.read(0, to));
        buffers.iter().for_each(|it| _ = memory.free(it.address()));
        let out = written[0].as_chunks().0.iter().map(|&it| u64::from_le_bytes(it));
        let hits = written[1].as_chunks().0.iter().map(|&it| u32::from_le_bytes(it).into());
        Ok(finding.map_or(Ok(digest(out.chain(hits))), Err))
    }
}
