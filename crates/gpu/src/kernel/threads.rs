//! The threads of a safe launch. By default they cover all of its work, or the launch is refused.

use gpu_kernel::entry::Sharing;

use crate::error::{Fallible, require};
use crate::kernel::arg::{Encoded, Output};
use crate::kernel::safe::launch_axes;
use crate::kernel::{Dim, Shape};
use crate::module::{Function, Spread};
use crate::properties::Properties;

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
        self.bounds.iter().map(threads).max().unwrap_or(0)
    }
}

/// What a launch's arguments ask of its shape.
#[derive(Default)]
struct Needs {
    has_output: bool,
    has_atomics: bool,
    /// The axes of the launch along which its outputs are shared out, or 0.
    axes: usize,
    has_pixels: bool,
    /// The threads along x, y and z that give each element, row and patch its own.
    own: [usize; 3],
    /// The longest `Out<T, Stride>`, and the longest input.
    strided: usize,
    input: Option<usize>,
    /// The fewest and the most blocks that an `Out<T, BlockRow>` or an `Out<T, WarpRow>` has rows for.
    block_rows: Option<(usize, usize)>,
}

impl Needs {
    #[inline]
    fn of(args: &[Encoded<'_>], spread: &Spread, warps: usize) -> Self {
        let mut needs = Self::default();
        for arg in args {
            let Some(&Output { sharing, len, layout }) = arg.output() else {
                let writes = arg.touch().is_some_and(|(_, access)| access.writes);
                needs.has_atomics |= writes;
                needs.input =
                    needs.input.max(arg.shape().filter(|_| !writes).map(|it| it.iter().product()));
                continue;
            };
            let [batches, depth, height, width] = layout.shape;
            let own = match sharing {
                Sharing::Element | Sharing::Row => [height, 1, 1],
                Sharing::Pixel => [width, height, 1],
                Sharing::Patches { rows, columns, lanes, .. } => [
                    width.div_ceil(columns).saturating_mul(lanes),
                    height.div_ceil(rows),
                    batches * depth,
                ],
                Sharing::Stride => {
                    needs.strided = needs.strided.max(len);
                    [0; 3]
                }
                Sharing::WarpRow | Sharing::BlockRow => {
                    let by_warp = sharing == Sharing::WarpRow;
                    let blocks =
                        (batches * depth * height).div_ceil(if by_warp { warps } else { 1 });
                    // A warp with no row is told so, and has nothing to lose unless it reduces.
                    let room = if by_warp && !spread.reduce { usize::MAX } else { blocks };
                    let (fewest, most) = needs.block_rows.unwrap_or((room, blocks));
                    needs.block_rows = Some((fewest.min(room), most.max(blocks)));
                    [0; 3]
                }
            };
            needs.own = std::array::from_fn(|axis| needs.own[axis].max(own[axis]));
            needs.axes = needs.axes.max(launch_axes(sharing).unwrap_or(0));
            needs.has_pixels |= sharing == Sharing::Pixel;
            needs.has_output = true;
        }
        // Beside another strided loop, its elements may each be one thread's result.
        if (spread.stride || spread.grid) && needs.own[0] == 0 && needs.block_rows.is_none() {
            needs.own[0] = std::mem::take(&mut needs.strided);
        }
        needs
    }

    /// The threads for each output's share, with `across` along x.
    #[inline]
    fn extent(&self, across: usize) -> (usize, usize, usize) {
        if self.axes > 1 { (across, self.own[1], self.own[2]) } else { (across, 1, 1) }
    }

    /// The block of a kernel that takes no `Block`.
    #[inline]
    fn default_block(&self, asks_2d: bool) -> (usize, usize, usize) {
        if self.axes <= 1 || self.has_pixels {
            return if self.has_pixels || asks_2d { (16, 16, 1) } else { (Shape::BLOCK, 1, 1) };
        }
        // A warp's width where there is room, and the rest along whichever axes have work for them.
        let fit = |axis: usize, most: usize| self.own[axis].clamp(1, most).next_power_of_two();
        if self.block_rows.is_some() {
            let y = fit(1, Shape::BLOCK / WARP);
            return (Shape::BLOCK / y, y, 1);
        }
        let x = fit(0, WARP);
        let y = fit(1, Shape::BLOCK / x);
        let z = fit(2, (Shape::BLOCK / x / y).min(64));
        (fit(0, Shape::BLOCK / y / z), y, z)
    }
}

/// One launch, whose shape is being chosen.
struct Launch<'a> {
    function: &'a Function,
    spread: &'a Spread,
    needs: Needs,
    block: (usize, usize, usize),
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
    let spread = &function.signature.spread;
    let (declared, Dim([_, down, deep])) =
        (function.signature.safe.flatten(), threads.unwrap_or(1.into()));
    let needs =
        Needs::of(args, spread, declared.map_or(Shape::BLOCK, |[x, y]| x * y).div_ceil(WARP));
    require!(
        deep <= 1 || needs.axes == 3,
        "kernel `{}` has no output of three axes or more, so its launch has no z",
        function.name
    );
    let asks_2d = down > 1;
    let block = declared.map_or_else(|| needs.default_block(asks_2d), |[x, y]| (x, y, 1));
    let is_cut = |asked: usize, side: usize, own: usize| asked == 1 && side < own;
    require!(
        threads.is_none()
            || !(is_cut(down, block.1, needs.own[1]) || is_cut(deep, block.2, needs.own[2])),
        "kernel `{}` has an output that needs threads = {:?}, and the launch gives fewer axes\n\
         help: give a number for each axis, or leave `threads` out",
        function.name,
        needs.extent(needs.own[0])
    );
    let is_2d = needs.axes > 1 || asks_2d || block.1 > 1;
    require!(
        !(is_2d && spread.index) || asks_2d || (needs.axes > 1 && !needs.has_atomics),
        "kernel `{}` calls `index`, which goes along x alone, and the launch is 2D\n\
         help: take its place from an `Out` or from `block.index_2d`, or use blocks of one row",
        function.name
    );
    // The builder looked at a 1D launch. A loop over the whole grid needs no thread for each iteration.
    let is_moot = is_2d || (spread.grid && needs.has_output);
    let tested = if is_moot { 0 } else { spread.threads_with_work(args) };
    let launch = Launch { function, spread, needs, block, is_2d, tested };
    let shape = match threads {
        None => launch.with_no_spare_thread(launch.covering(limits)?)?,
        Some(Dim([threads, 1, 1])) if threads == launch.needs.own[0] => {
            launch.with_no_spare_thread(Shape::tiled(threads, block))?
        }
        Some(threads) => Shape::tiled(threads, block),
    };
    launch.require_a_row_for_each(shape, threads.is_none()).map(|()| shape)
}

impl Launch<'_> {
    #[inline]
    fn covering(&self, limits: &Properties) -> Fallible<Shape> {
        let Self { function: Function { name, .. }, spread, needs, .. } = self;
        // Only through atomics can a thread that has no part of an output have an effect.
        let is_open = needs.has_atomics || !needs.has_output;
        let is_sized = match self.is_2d {
            true => needs.has_output,
            false => {
                !spread.other && (needs.has_output || spread.stride || !spread.bounds.is_empty())
            }
        };
        // Rows of results say how many blocks have room, and not how many have work, or where.
        let has_only_rows = needs.block_rows.is_some() && needs.axes == 0;
        require!(
            !(has_only_rows && spread.down),
            "kernel `{name}` uses its block's place along y, and no output gives the grid a y\n\
             help: say how many threads it needs: `launch!(stream, kernel(..), threads = (x, y))`"
        );
        require!(
            (!(is_open && spread.place) || is_sized)
                && !(has_only_rows && spread.index && spread.other),
            "kernel `{name}` picks each thread's work itself, so the launch cannot tell how much \
             there is\n{ASK}"
        );
        let tested = self.tested;
        require!(
            !is_open || tested / self.block.0 < limits.max_grid[0],
            "kernel `{name}` tests its place against a number that is larger than any grid\n{ASK}"
        );
        let own = needs.own[0];
        // Any number of threads will do for a strided loop, but not none.
        let strides = spread.stride && needs.has_atomics && needs.input != Some(0);
        let least = usize::from(strides || needs.strided > 0);
        let across = own.max(least).max(if is_open { tested } else { 0 });
        let mut shape = Shape::tiled(needs.extent(across), self.block);

        if let Some((_, rows)) = needs.block_rows {
            let [columns, lines, planes] = &mut shape.grid;
            match needs.axes > 1 && *columns > 0 && *planes > 0 {
                true => *lines = rows.div_ceil(columns.saturating_mul(*planes)).max(*lines),
                false => (*columns, *lines, *planes) = (rows.max(*columns), 1, 1),
            }
        } else if own == 0 && needs.axes <= 1 {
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
        let Self { function: Function { name, signature, .. }, spread, needs, .. } = self;
        let (own, x) = (needs.own[0], self.block.0);
        let (launched, is_fixed) =
            (shape.grid[0].saturating_mul(x), signature.safe.flatten().is_some());
        let shares = spread.stride || spread.grid || needs.strided > own;
        let is_one_total = spread.reduce && own == 1 && launched == x;
        if !shares || own == 0 || launched <= own || self.is_2d || is_one_total {
            return Ok(shape);
        }
        // So small an output is more likely a flag, and so few threads would crawl through the rest.
        let is_a_flag = own < WARP && (needs.has_atomics || needs.strided > 0);
        let is_free = !is_fixed && !is_a_flag && needs.block_rows.is_none() && launched < own + x;
        let sizes = WARP.min(own)..=if own <= self.function.general.max_threads { own } else { x };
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
        let Self { function: Function { name, .. }, spread, needs, .. } = self;
        let Some((rows, _)) = needs.block_rows else { return Ok(()) };
        let blocks = |shape: Shape| shape.grid.into_iter().fold(1, usize::saturating_mul);
        let cover = |threads| blocks(Shape::tiled(needs.extent(threads), self.block));
        let is_unknown = needs.axes == 0 && (spread.down || (spread.index && spread.other));
        let is_any_busy = spread.stride || spread.grid || is_unknown;
        let shared = if is_any_busy { usize::MAX } else { cover(needs.strided) };
        let own = cover(needs.own[0].max(self.tested));
        let busy = shared.max(own).min(blocks(shape)).max(if is_default { own } else { 0 });
        require!(
            busy <= rows,
            "kernel `{name}` has work for {busy} blocks, and an output has room for the results of \
             {rows}\nhelp: give an `Out<T, BlockRow>` a row for each block, and an `Out<T, WarpRow>` \
             one for each warp, or say how many `threads` are to do a part of the work"
        );
        Ok(())
    }
}
