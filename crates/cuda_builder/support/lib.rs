//! What NVIDIA's compiler and libdevice would supply to `cuda_std`. Compiled only for the GPU,
//! and linked into every kernel crate; whatever no kernel reaches is dropped.

#![no_std]
#![feature(asm_experimental_arch, core_intrinsics, f16, link_llvm_intrinsics)]

// Its panic handler and allocator are needed even by kernels that name nothing in it.
extern crate cuda_std;

/// Defines a function under the symbol `__nv_<name>`, as `cuda_std::intrinsics` declares it.
macro_rules! libdevice {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("__nv_", stringify!($name)))]
            unsafe extern "C" fn function($($argument: $type),*) $(-> $result)? {
                // SAFETY: instructions touch only their operands, and pointers are the caller's promise.
                unsafe { $body }
            }
        };
    )*};
}

/// The value of one instruction, whose result and operands are in registers of the classes given.
macro_rules! ptx {
    ($opcode:expr, $result:ident $(, $class:ident $operand:expr)*) => {{
        let result;
        core::arch::asm!(
            concat!($opcode, " {}", $(ptx!(@placeholder $class),)* ";"),
            out($result) result, $(in($class) $operand,)* options(pure, nomem, nostack),
        );
        result
    }};
    (@placeholder $class:ident) => { ", {}" };
}

/// Gives `$value`, with a comment in the PTX that names it as the result of one operation. The
/// simulator looks for NaNs there, and not in the steps before. Types are PTX's.
macro_rules! noted {
    ($name:ident($($argument:ident: $type:ident $class:ident),*) -> $result:ident $register:ident = $value:expr) => {{
        let mut value = $value;
        core::arch::asm!(
            concat!(
                "// sim: maths.", stringify!($result), $(".", stringify!($type),)*
                " \"", stringify!($name), "\", {}", $(noted!(@placeholder $argument),)* ";"
            ),
            inout($register) value, $(in($class) $argument,)* options(pure, nomem, nostack),
        );
        value
    }};
    (@placeholder $argument:ident) => { ", {}" };
}

mod halves;
mod instructions;
mod maths;
mod runtime;
mod thread;
