//! The builder's `// .spread` comment on a kernel.

/// How a kernel shares its work out, as the builder found. Its `spread.rs` defines the words.
#[derive(Debug)]
pub(crate) struct Spread {
    pub stride: bool,
    pub index: bool,
    pub place: bool,
    pub reduce: bool,
    pub registers: bool,
    pub grid: bool,
    pub down: bool,
    pub other: bool,
    /// Each is `[N, B, K, A]`.
    pub bounds: Vec<[f64; 4]>,
}

impl Default for Spread {
    /// For a kernel that the builder has said nothing of.
    fn default() -> Self {
        Self::read("place")
    }
}

impl Spread {
    pub fn read(text: &str) -> Self {
        let [stride, index, place, reduce, registers, grid, down, other] =
            ["stride", "index", "place", "reduce", "registers", "grid", "down", "other"]
                .map(|word| text.split(' ').any(|it| it == word));
        let bound =
            |word: &str| Vec::from_iter(word.split(':').flat_map(str::parse)).try_into().ok();
        let bounds = text.split(' ').filter_map(bound).collect();
        Self { stride, index, place, reduce, registers, grid, down, other, bounds }
    }
}
