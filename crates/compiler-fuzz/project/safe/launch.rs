// What the harness and the host's program both know of a safe kernel's launch.

/// A launch's numbers: nine scalars, and then those that the constants below name.
pub type Numbers = [u64; 24];
/// The lengths of `x`, `y`, `z`, `w` and `hits`, and the rows and columns of `view`.
pub const LENGTHS: usize = 9;
/// The sizes of the output, the grid and the block, each along x and y.
pub const SIZES: usize = 16;
/// Which of four tables the inputs hold.
pub const TABLE: usize = 22;
/// Whether the host goes on after a panic, to find each line at which some thread fails.
pub const ALL_LINES: usize = 23;
/// A row of `view` is followed by this many other elements.
pub const PADDING: u64 = 3;
/// The host's answer for a launch that would take too long.
pub const TOO_LONG: [u64; 2] = [u64::MAX; 2];

/// The bytes at which `x`, `y`, `z`, `w` and `view` start in the [`inputs`].
pub fn starts(launch: &Numbers) -> [usize; 5] {
    let table = (1 + launch[TABLE] as usize) << 14;
    [table % 0xC000, table, table + 64, table + 128, table + 192]
}

/// A little over 4 GiB, nearly all of which are zeros that take no memory.
pub fn inputs() -> Vec<u32> {
    let mut words = vec![0; (1 << 30) + (1 << 18)];
    for at in [0, 1 << 29, 1 << 30].into_iter().flat_map(|it: usize| it.max(256) - 256..it + 20480)
    {
        let random = ((at * at + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32;
        words[at] = match at >> 12 {
            1 => random % 3,
            2 | 3 => random % 40,
            4 if !random.is_multiple_of(8) => random % 9,
            4 => [!0, !0, 255, 1 << 31][random as usize / 8 % 4],
            _ => random | (random % 2 * 255),
        };
    }
    words
}

/// One number for all that a launch has written.
pub fn digest(written: impl Iterator<Item = u64>) -> u64 {
    written.fold(0, |sum, it| sum.rotate_left(5).wrapping_mul(0x1_0000_01B3).wrapping_add(it))
}
