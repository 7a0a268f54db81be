//! The threads of a safe launch. By default they cover all of its work, or the launch is refused.

use crate::error::{Fallible, require};
use crate::kernel::arg::{By, Encoded, Rows};
use crate::kernel::{Dim, Shape};
use crate::module::{Function, Spread};
use crate::properties::Properties;

/// The block of a kernel that takes no `Block`, in a 1D and in a 2D launch.
const DEFAULT_BLOCKS: [[usize; 2]; 2] = [[Shape::BLOCK, 1], [16, 16]];
const WARP: usize = 32;
const ASK: &str = "help: say how many threads it needs: `launch!(stream, kernel(..), threads = n)`";

impl Spread {
    /// How many threads pass the tests of their place that the builder could follow.
    #[inline]
    fn threads_with_work(&self, args: &[Encoded<'_>]) -> usize {
        let threads = |&[number, factor, constant, step]: &[f64; 4]| {
            let parameter = args.iter().flat_map(Encoded::integers).nth(number as usize).flatten();
            // Any other value that the kernel reads as an integer may be as large as can be.
            let limit = factor * parameter.unwrap_or(u64::MAX as f64) + constant;
            // A factor is a fraction where the kernel divides, and so rounds down.
            let limit = if factor.fract() == 0.0 { limit } else { (limit + 1e-6).floor() };
            (limit / step - 1e-6).ceil() as usize
        };
        self.bounds.iter().flat_map(|bounds| bounds.iter()).map(threads).max().unwrap_or(0)
    }
}

/// What a launch's arguments ask of its shape.
#[derive(Default)]
struct Needs {
    has_output: bool,
    has_atomics: bool,
    has_pixels: bool,
    /// The threads along x and y that give each element, row and pixel its own.
    own: [usize; 2],
    /// The longest `Out<T, Stride>`, and the longest input slice.
    strided: usize,
    input: Option<usize>,
    /// The fewest and the most rows of an `Out<T, BlockRow>`.
    block_rows: Option<(usize, usize)>,
}

impl Needs {
    #[inline]
    fn of(args: &[Encoded<'_>], spread: &Spread) -> Self {
        let mut needs = Self::default();
        for arg in args {
            let Some(Rows { by, len, width, height }) = arg.rows() else {
                let writes = arg.touch().is_some_and(|(_, access)| access.writes);
                needs.has_atomics |= writes;
                needs.input = needs.input.max(arg.slice_len().filter(|_| !writes));
                continue;
            };
            let [across, down] = &mut needs.own;
            match by {
                By::Element | By::Row => (*across, *down) = (height.max(*across), 1.max(*down)),
                By::Pixel => (*across, *down) = (width.max(*across), height.max(*down)),
                By::Stride => needs.strided = needs.strided.max(len),
                By::BlockRow => {
                    let (fewest, most) = needs.block_rows.unwrap_or((height, height));
                    needs.block_rows = Some((fewest.min(height), most.max(height)));
                }
            }
            needs.has_pixels |= by == By::Pixel;
            needs.has_output = true;
        }
        // Beside another strided loop, its elements may each be one thread's result.
        if (spread.stride || spread.grid) && needs.own[0] == 0 && needs.block_rows.is_none() {
            needs.own[0] = std::mem::take(&mut needs.strided);
        }
        needs
    }
}

/// One launch, whose shape is being chosen.
struct Launch<'a> {
    function: &'a Function,
    needs: Needs,
    block: (usize, usize),
    is_2d: bool,
    /// The threads that pass the kernel's own tests of their place.
    tested: usize,
}

/// Enough blocks for `threads`, or else for all the work.
#[inline]
pub(crate) fn shape(
    function: &Function,
    args: &[Encoded<'_>],
    threads: Option<Dim>,
    limits: &Properties,
) -> Fallible<Shape> {
    let spread = &function.spread;
    let needs = Needs::of(args, spread);
    let asks_2d = threads.is_some_and(|Dim([_, y, _])| y > 1);
    let default = DEFAULT_BLOCKS[usize::from(needs.has_pixels || asks_2d)];
    let [x, y] = function.safe.flatten().unwrap_or(default);
    let is_2d = needs.has_pixels || asks_2d || y > 1;
    require!(
        !(is_2d && spread.index) || asks_2d || (needs.has_pixels && !needs.has_atomics),
        "kernel `{}` calls `index`, which goes along x alone, and the launch is 2D\n\
         help: take its place from an `Out` or from `block.index_2d`, or use blocks of one row",
        function.name
    );
    // The builder looked at a 1D launch. A loop over the whole grid needs no thread for each iteration.
    let is_moot = is_2d || (spread.grid && needs.has_output);
    let tested = if is_moot { 0 } else { spread.threads_with_work(args) };
    let launch = Launch { function, needs, block: (x, y), is_2d, tested };
    let shape = match threads {
        None => launch.with_no_spare_thread(launch.covering(limits)?)?,
        Some(Dim([threads, 1, 1])) if threads == launch.needs.own[0] => {
            launch.with_no_spare_thread(Shape::tiled(threads, (x, y)))?
        }
        Some(threads) => Shape::tiled(threads, (x, y)),
    };
    launch.require_a_row_for_each(shape, threads.is_none()).map(|()| shape)
}

impl Launch<'_> {
    #[inline]
    fn covering(&self, limits: &Properties) -> Fallible<Shape> {
        let (Function { name, spread, .. }, needs) = (self.function, &self.needs);
        // Only through atomics can a thread that has no part of an output have an effect.
        let is_open = needs.has_atomics || !needs.has_output;
        let is_sized = match self.is_2d {
            true => needs.has_output,
            false => {
                !spread.other && (needs.has_output || spread.stride || spread.bounds.is_some())
            }
        };
        require!(
            !(is_open && spread.place) || is_sized,
            "kernel `{name}` picks each thread's work itself, so the launch cannot tell how much \
             there is\n{ASK}"
        );
        let tested = self.tested;
        require!(
            !is_open || tested / self.block.0 < limits.max_grid[0],
            "kernel `{name}` tests its place against a number that is larger than any grid\n{ASK}"
        );
        let [own, down] = needs.own;
        let down = if needs.has_pixels { down } else { 1 };
        // Any number of threads will do for a strided loop, but not none.
        let strides = spread.stride && needs.has_atomics && needs.input != Some(0);
        let least = usize::from(strides || needs.strided > 0);
        let across = own.max(least).max(if is_open { tested } else { 0 });
        let mut shape = Shape::tiled((across, down), self.block);

        if let Some((_, rows)) = needs.block_rows {
            let [columns, lines, _] = &mut shape.grid;
            match needs.has_pixels && *columns > 0 {
                true => *lines = rows.div_ceil(*columns).max(*lines),
                false => (*columns, *lines) = (rows.max(*columns), 1),
            }
        } else if own == 0 && !needs.has_pixels {
            let resident = limits.multiprocessors * limits.threads_per_multiprocessor;
            let shared = match (needs.has_output, spread.stride) {
                (true, _) => needs.strided,
                (false, true) => needs.input.unwrap_or(resident).max(1),
                // Every block would do the same.
                (false, false) => usize::from(!spread.place),
            };
            shape = Shape::tiled(across.max(shared.min(resident)), self.block);
        } else if spread.reduce && own > 0 && !is_open {
            let blocks = tested.div_ceil(self.block.0);
            require!(
                blocks <= shape.grid[0],
                "kernel `{name}` has work for {blocks} blocks, and its `Out` keeps the results of \
                 {}\nhelp: take an `Out<T, BlockRow>` with a row for each block, or loop with `stride`",
                shape.grid[0]
            );
        }
        Ok(shape)
    }

    /// Threads that share a loop may each put a result in an `Out`, so none may be left without.
    #[inline]
    fn with_no_spare_thread(&self, shape: Shape) -> Fallible<Shape> {
        let (Function { name, spread, safe, max_threads, .. }, needs) =
            (self.function, &self.needs);
        let (own, x) = (needs.own[0], self.block.0);
        let (launched, is_fixed) = (shape.grid[0].saturating_mul(x), safe.flatten().is_some());
        let shares = spread.stride || spread.grid || needs.strided > own;
        let is_one_total = spread.reduce && own == 1 && launched == x;
        if !shares || own == 0 || launched <= own || self.is_2d || is_one_total {
            return Ok(shape);
        }
        // So small an output is more likely a flag, and so few threads would crawl through the rest.
        let is_a_flag = own < WARP && (needs.has_atomics || needs.strided > 0);
        let is_free = !is_fixed && !is_a_flag && needs.block_rows.is_none() && launched < own + x;
        let sizes = WARP.min(own)..=if own <= *max_threads { own } else { x };
        let exact = sizes.rev().find(|&size| own.is_multiple_of(size)).filter(|_| is_free);
        require!(
            exact.is_some(),
            "kernel `{name}` shares a loop among {launched} threads, and its `Out` has a part for \
             only {own}\nhelp: if each thread puts its result there, give it {launched} parts. If \
             not, launch it with any `threads = n` above {own}"
        );
        Ok(Shape::tiled(own, exact.unwrap_or(x)))
    }

    /// A block that has work, and no row to put its result in, would lose that result.
    #[inline]
    fn require_a_row_for_each(&self, shape: Shape, is_default: bool) -> Fallible {
        let (Function { name, spread, .. }, needs) = (self.function, &self.needs);
        let Some((rows, _)) = needs.block_rows else { return Ok(()) };
        let blocks = |shape: Shape| shape.grid.into_iter().fold(1, usize::saturating_mul);
        let down = if needs.has_pixels { needs.own[1] } else { 1 };
        let cover = |threads| blocks(Shape::tiled((threads, down), self.block));
        let shared = if spread.stride || spread.grid { usize::MAX } else { cover(needs.strided) };
        let own = cover(needs.own[0].max(self.tested));
        let busy = shared.max(own).min(blocks(shape)).max(if is_default { own } else { 0 });
        require!(
            busy <= rows,
            "kernel `{name}` has work for {busy} blocks, and its `Out<T, BlockRow>` has {rows} \
             rows\nhelp: give that output a row for each block, or `threads = n` to do only a part"
        );
        Ok(())
    }
}
