// Added to the root of the staged `cuda_std`, for the edits in `src/compile/cuda_std.rs` to use.

macro_rules! asm {
    ($($tokens:tt)*) => { core::arch::asm!($($tokens)*) };
}

/// `pmevent` takes only a constant.
macro_rules! pmevent {
    ($counter:expr; $($number:literal)*) => {
        match $counter {
            $($number => asm!(concat!("pmevent ", $number, ";")),)*
            _ => {}
        }
    };
}

/// The operation and type of an `atom` instruction.
#[rustfmt::skip]
macro_rules! atom_operation {
    (add, f32, $width:tt) => { "add.f32" };
    (add, f64, $width:tt) => { "add.f64" };
    (add, $type:ident, $width:tt) => { concat!("add.u", $width) };
    (inc, $type:ident, $width:tt) => { concat!("add.u", $width) };
    (dec, $type:ident, $width:tt) => { concat!("add.u", $width) };
    (min, $type:ident, $width:tt) => { concat!("min.", ptx_type!($type)) };
    (max, $type:ident, $width:tt) => { concat!("max.", ptx_type!($type)) };
    ($bitwise:ident, $type:ident, $width:tt) => { concat!(stringify!($bitwise), ".b", $width) };
}

#[rustfmt::skip]
macro_rules! step {
    (inc) => { "1" };
    (dec) => { "-1" };
}

/// What the device's `malloc` aligns to.
const MALLOC_ALIGN: usize = 16;

/// Meets a larger alignment by asking for more, and keeps `malloc`'s pointer before the block.
unsafe fn allocate(layout: core::alloc::Layout) -> *mut u8 {
    if layout.align() <= MALLOC_ALIGN {
        return mem::malloc(layout.size()).cast();
    }
    let start = mem::malloc(layout.size() + layout.align()).cast::<u8>();
    if start.is_null() {
        return start;
    }
    let block = start.add(layout.align() - start as usize % layout.align());
    block.cast::<*mut u8>().sub(1).write(start);
    block
}

unsafe fn deallocate(block: *mut u8, layout: core::alloc::Layout) {
    let moved = layout.align() > MALLOC_ALIGN;
    mem::free(if moved { block.cast::<*mut u8>().sub(1).read() } else { block }.cast());
}
