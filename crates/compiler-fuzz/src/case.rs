//! One run of a function: its inputs, and how it ended.

use fastrand::Rng;

use crate::{BYTES, Function, Type};

pub(crate) struct Case {
    /// The function's index in its suite.
    pub function: usize,
    pub arguments: [u128; 4],
    /// `input`, then `memory`.
    pub buffers: Vec<u8>,
}

impl Case {
    pub fn new(function: usize, arguments: [u128; 4], rng: &mut Rng) -> Self {
        let mut buffers = Vec::with_capacity(2 * BYTES + 16);
        while buffers.len() < 2 * BYTES {
            let ty = Type::number(rng);
            for _ in 0..128 / ty.bits() {
                buffers.extend(&ty.value(rng).to_le_bytes()[..ty.bits() as usize / 8]);
            }
        }
        Self { function, arguments, buffers }
    }

    /// The runs of a function. They depend on its name alone, so any suite has the same.
    pub fn all(index: usize, function: &Function) -> impl Iterator<Item = Self> {
        let mix = |seed: u64, byte: u8| seed.wrapping_mul(131).wrapping_add(byte.into());
        let mut rng = Rng::with_seed(function.name.bytes().fold(0, mix));
        // Each thread of a block has values of its own, so fewer runs will do.
        let runs = if function.is_block { 8 } else { 32 };
        (0..runs).map(move |_| {
            Self::new(index, function.parameters.map(|ty| ty.value(&mut rng)), &mut rng)
        })
    }

    pub fn bytes(&self) -> Vec<u8> {
        let words = [self.function as u128].into_iter().chain(self.arguments);
        words.flat_map(u128::to_le_bytes).chain(self.buffers.iter().copied()).collect()
    }
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With these bytes in `memory`, and then the results.
    Finished(Vec<u8>),
    /// In a panic.
    Panicked,
    /// In a finding of the simulator, such as a misaligned load.
    Finding(String),
}

impl Outcome {
    /// The bits that `put` left in a slot.
    pub fn result(&self, slot: usize) -> Option<u128> {
        let Self::Finished(bytes) = self else { return None };
        Some(u128::from_le_bytes(*bytes.get(BYTES + 16 * slot..)?.first_chunk()?))
    }
}
