// Runs safe kernels on the host, with stand-ins for `gpu_kernel`. The harness adds `KERNELS`.
//
// It reads a kernel's number and a launch, and answers with a bit for each line that fails, and the
// digest of the results. Each thread is a future, which gives way to the others at each barrier.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};
use std::{array, cell::Cell, mem, ops::Index, panic, pin::Pin, slice};

/// The running thread's block, and its place in that.
static mut PLACE: [usize; 4] = [0; 4];
static mut SHAPE: [usize; 6] = [0; 6];
static mut FUEL: i32 = 0;
static mut LINES: u64 = 0;

/// Each iteration of a loop calls it.
fn tick() {
    unsafe { FUEL -= 1 };
    assert!(unsafe { FUEL } > 0);
}

fn index() -> usize {
    unsafe { PLACE[0] * SHAPE[4] + PLACE[2] }
}

fn stride(len: usize) -> impl Iterator<Item = usize> {
    (index()..len).step_by(unsafe { SHAPE[2] * SHAPE[4] })
}

/// A thread's `Out`, whose place is an `(x, y)`, or an index.
#[derive(Clone, Copy)]
struct Out<P>(*mut u64, fn((usize, usize)) -> P);

impl<P> Out<P> {
    fn mine(self) -> Option<(P, &'static mut u64)> {
        let (x, y, [width, height, ..]) =
            unsafe { (index(), PLACE[1] * SHAPE[5] + PLACE[3], SHAPE) };
        (x < width && y < height)
            .then(|| (self.1((x, y)), unsafe { &mut *self.0.add(y * width + x) }))
    }
}

#[derive(Clone, Copy)]
struct View<'a>(&'a [u32], [usize; 2]);

impl<'a> View<'a> {
    fn shape(self) -> [usize; 2] {
        self.1
    }

    #[track_caller]
    fn row(self, row: usize) -> &'a [u32] {
        assert!(row < self.1[0]);
        &self.0[row * (self.1[1] + PADDING as usize)..][..self.1[1]]
    }
}

impl Index<[usize; 2]> for View<'_> {
    type Output = u32;

    #[track_caller]
    fn index(&self, [row, column]: [usize; 2]) -> &u32 {
        &self.row(row)[column]
    }
}

/// It has a word for each thread.
#[derive(Clone, Copy)]
struct Block<'a>(&'a [Cell<u32>]);

impl Block<'_> {
    fn thread(self) -> usize {
        unsafe { PLACE[3] * SHAPE[4] + PLACE[2] }
    }

    fn index_2d(self) -> (usize, usize) {
        unsafe { (PLACE[0], PLACE[1]) }
    }

    fn stride(self, len: usize) -> impl Iterator<Item = usize> + use<> {
        (self.thread()..len).step_by(self.0.len())
    }

    async fn sync(self) {
        let mut is_over = false;
        let poll = |_: &mut Context| {
            if mem::replace(&mut is_over, true) { Poll::Ready(()) } else { Poll::Pending }
        };
        std::future::poll_fn(poll).await
    }

    async fn combine(self, threads: usize, value: u32, op: fn(u32, u32) -> u32) -> u32 {
        self.0[self.thread()].set(value);
        self.sync().await;
        (self.0[..threads].iter().map(Cell::get).reduce(op).unwrap(), self.sync().await).0
    }

    async fn reduce(self, value: u32, op: fn(u32, u32) -> u32) -> u32 {
        self.combine(self.0.len(), value, op).await
    }

    async fn scan(self, value: u32, op: fn(u32, u32) -> u32) -> u32 {
        self.combine(self.thread() + 1, value, op).await
    }
}

struct Tile([AtomicU32; 72]);

impl Tile {
    async fn fill(&self, block: Block<'_>, value: impl FnMut(usize) -> u32) {
        let values = Vec::from_iter(block.stride(72).map(value));
        block.sync().await;
        block.stride(72).zip(values).for_each(|(at, it)| self.0[at].store(it, Relaxed));
        block.sync().await;
    }

    #[track_caller]
    fn get(&self, at: usize) -> u32 {
        self.0[at].load(Relaxed)
    }

    fn atomics(&self) -> &[AtomicU32] {
        &self.0
    }
}

type Arguments<'a> = (
    (usize, usize, u32, i32, bool, Sizes),
    (&'a [u8], &'a [u32], &'a [i32], &'a [u32], &'a [AtomicU32], View<'a>),
    (*mut u64, Block<'a>, &'a [Tile; 3]),
);
type Kernel = for<'a> fn(Arguments<'a>) -> Pin<Box<dyn Future<Output = ()> + 'a>>;

unsafe fn run(kernel: Kernel, launch: &Numbers, memory: *const u8) -> [u64; 2] {
    let [a, b, c, d, f, p, q, r, n, x, y, z, w, hits, rows, columns, ..] =
        launch.map(|it| it as usize);
    (SHAPE, FUEL, LINES) = (array::from_fn(|at| launch[SIZES + at] as usize), 4000, 0);
    let scalars =
        (a, b, c as u32, d as i32, f == 1, Sizes { p: p as u32, q: q as u16, r: r as u8, n });
    let (hits, mut out) =
        (Vec::from_iter((0..hits).map(|_| AtomicU32::new(0))), vec![0; SHAPE[0] * SHAPE[1]]);
    let from = starts(launch).map(|it| memory.add(it));
    let words = |at: usize, len| slice::from_raw_parts(from[at].cast(), len);
    let (x, z) = (slice::from_raw_parts(from[0], x), slice::from_raw_parts(from[2].cast(), z));
    let view = View(words(4, 1 << 30), [rows, columns]);
    let slices = (x, words(1, y), z, words(3, w), &hits[..], view);
    for block in 0..SHAPE[2] * SHAPE[3] {
        let (tiles, words) = (mem::zeroed(), vec![Cell::new(0); SHAPE[4] * SHAPE[5]]);
        let arguments = (scalars, slices, (out.as_mut_ptr(), Block(&words), &tiles));
        let mut threads = Vec::from_iter((0..words.len()).map(|at| (at, kernel(arguments))));
        while !threads.is_empty() {
            threads.retain_mut(|(at, thread)| {
                PLACE = [block % SHAPE[2], block / SHAPE[2], *at % SHAPE[4], *at / SHAPE[4]];
                let poll = || thread.as_mut().poll(&mut Context::from_waker(Waker::noop()));
                (FUEL > 0 && (LINES == 0 || launch[ALL_LINES] == 1))
                    && panic::catch_unwind(panic::AssertUnwindSafe(poll))
                        .is_ok_and(|it| it.is_pending())
            });
        }
    }
    let written = out.into_iter().chain(hits.iter().map(|it| it.load(Relaxed).into()));
    if FUEL > 0 { [LINES, if LINES == 0 { digest(written) } else { 0 }] } else { TOO_LONG }
}

fn main() {
    // A panic inside `core` could be from any line.
    let lines =
        |at: &panic::Location| if at.file() == file!() { 1 << (at.line() % 64) } else { !0 };
    panic::set_hook(Box::new(move |it| unsafe { LINES |= lines(it.location().unwrap()) }));
    let (memory, mut bytes) = (inputs(), [0; 8 + size_of::<Numbers>()]);
    while std::io::stdin().read_exact(&mut bytes).is_ok() {
        let [kernel, launch @ ..]: [u64; 25] = unsafe { mem::transmute(bytes) };
        let answer = unsafe { run(KERNELS[kernel as usize], &launch, memory.as_ptr().cast()) };
        std::io::stdout().write_all(answer.map(u64::to_le_bytes).as_flattened()).unwrap();
        std::io::stdout().flush().unwrap();
    }
}
