//! Makes a safe kernel from a seed, by the rules of `project/safe/grammar.txt`.

use fastrand::Rng;

use crate::types::pick;

const GRAMMAR: &str = include_str!("../../project/safe/grammar.txt");
const INPUTS: &str = "a: usize, b: usize, c: u32, d: i32, f: bool, s: Sizes, x: &[u8], y: &[u32], \
    z: &[i32], w: &[u32], hits: &[AtomicU32], view: View<u32, 2>";
const TILES: &str =
    "tile: Tile<u32, 8, 9, 1>, other: Tile<u32, 8, 9, 1>, counts: Tile<AtomicU32, 72>";

/// A safe kernel under test. All have the same inputs, and an `out: Out<u64>`.
#[derive(Clone, Debug)]
pub struct SafeKernel {
    /// No other kernel of its suite has it.
    pub name: String,
    /// Its statements, with `.await` after each call that waits for the block.
    pub body: String,
    /// Whether `out` is shared out by `Pixel`, and not by `Element`.
    pub is_2d: bool,
    /// The size of its `block`, if it takes one, and three tiles.
    pub block: Option<[u64; 2]>,
}

impl SafeKernel {
    /// The kernel `k<seed>`.
    pub fn generate(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let block = seed.is_multiple_of(8).then(|| pick(&mut rng, &[[40, 1], [64, 1], [8, 5]]));
        let is_2d = block.is_some() || rng.bool();
        let rule = if matches!(seed % 16, 5 | 6) { "range kernel" } else { "kernel" };
        let body = expand(if block.is_some() { "block kernel" } else { rule }, &mut rng);
        let place = if is_2d { "(i, j)" } else { "i" };
        let j = if is_2d { "" } else { "let j = i / 2;\n" };
        let body = body.replace("PLACE", place).replacen("let (k,", &format!("{j}let (k,"), 1);
        Self { name: format!("k{seed}"), body, is_2d, block }
    }

    /// Its source for the GPU.
    pub(super) fn for_gpu(&self) -> String {
        let Self { name, body, .. } = self;
        let rule = if self.is_2d { "Pixel" } else { "Element" };
        let block = self.block.map(|[x, y]| format!(", block: Block<{x}, {y}>, {TILES}"));
        let (block, body) = (block.unwrap_or_default(), body.replace(".await", ""));
        format!("#[kernel] pub fn {name}({INPUTS}, out: Out<u64, {rule}>{block}) {{\n{body}\n}}\n")
    }

    /// Its source for the host, whose lines have the same numbers.
    pub(super) fn for_host(&self) -> String {
        let (Self { name, body, .. }, place) = (self, if self.is_2d { "it" } else { "it.0" });
        format!(
            "async fn {name}(((a, b, c, d, f, s), (x, y, z, w, hits, view), \
             (out, block, [tile, other, counts])): Arguments<'_>) {{ \
             let out = Out(out, |it| {place});\n{body}\n}}\n"
        )
    }
}

fn expand(rule: &str, rng: &mut Rng) -> String {
    let (_, after) = GRAMMAR.split_once(&format!("\n[{rule}]\n")).expect(rule);
    let weighted = after.lines().take_while(|it| !it.is_empty()).flat_map(|line| {
        let counted = line.split_once("* ").and_then(|(n, rest)| Some((rest, n.parse().ok()?)));
        let (line, times) = counted.unwrap_or((line, 1));
        std::iter::repeat_n(line, times)
    });
    let line = pick(rng, &Vec::from_iter(weighted)).replace("\\n", "\n");
    let mut pieces = line.split('$');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| {
        let rest = piece.trim_start_matches(|it: char| it.is_ascii_lowercase() || it == '_');
        text + &expand(&piece[..piece.len() - rest.len()], rng) + rest
    })
}
