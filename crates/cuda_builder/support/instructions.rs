//! The functions of libdevice that stand for one or two PTX instructions.

use core::f32::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

/// One operation in the four rounding modes: nearest, towards zero, down and up.
macro_rules! rounded {
    ($($nearest:ident $zero:ident $down:ident $up:ident: $opcode:literal $types:literal $operands:tt -> $result:tt;)*) => {$(
        rounded!(@one $nearest, concat!($opcode, ".rn", $types), $operands $result);
        rounded!(@one $zero, concat!($opcode, ".rz", $types), $operands $result);
        rounded!(@one $down, concat!($opcode, ".rm", $types), $operands $result);
        rounded!(@one $up, concat!($opcode, ".rp", $types), $operands $result);
    )*};
    (@one $name:ident, $opcode:expr, ($($operand:ident)*: $type:ident $class:ident) ($result:ident $register:ident)) => {
        libdevice! { $name($($operand: $type),*) -> $result = ptx!($opcode, $register $(, $class $operand)*); }
    };
}

rounded! {
    fadd_rn fadd_rz fadd_rd fadd_ru: "add" ".f32" (x y: f32 reg32) -> (f32 reg32);
    fsub_rn fsub_rz fsub_rd fsub_ru: "sub" ".f32" (x y: f32 reg32) -> (f32 reg32);
    fmul_rn fmul_rz fmul_rd fmul_ru: "mul" ".f32" (x y: f32 reg32) -> (f32 reg32);
    fdiv_rn fdiv_rz fdiv_rd fdiv_ru: "div" ".f32" (x y: f32 reg32) -> (f32 reg32);
    fmaf_rn fmaf_rz fmaf_rd fmaf_ru: "fma" ".f32" (x y z: f32 reg32) -> (f32 reg32);
    frcp_rn frcp_rz frcp_rd frcp_ru: "rcp" ".f32" (x: f32 reg32) -> (f32 reg32);
    fsqrt_rn fsqrt_rz fsqrt_rd fsqrt_ru: "sqrt" ".f32" (x: f32 reg32) -> (f32 reg32);
    dadd_rn dadd_rz dadd_rd dadd_ru: "add" ".f64" (x y: f64 reg64) -> (f64 reg64);
    dmul_rn dmul_rz dmul_rd dmul_ru: "mul" ".f64" (x y: f64 reg64) -> (f64 reg64);
    ddiv_rn ddiv_rz ddiv_rd ddiv_ru: "div" ".f64" (x y: f64 reg64) -> (f64 reg64);
    fma_rn fma_rz fma_rd fma_ru: "fma" ".f64" (x y z: f64 reg64) -> (f64 reg64);
    drcp_rn drcp_rz drcp_rd drcp_ru: "rcp" ".f64" (x: f64 reg64) -> (f64 reg64);
    dsqrt_rn dsqrt_rz dsqrt_rd dsqrt_ru: "sqrt" ".f64" (x: f64 reg64) -> (f64 reg64);
    double2float_rn double2float_rz double2float_rd double2float_ru: "cvt" ".f32.f64" (x: f64 reg64) -> (f32 reg32);
}

libdevice! {
    saturatef(x: f32) -> f32 = ptx!("cvt.sat.f32.f32", reg32, reg32 x);
    byte_perm(x: u32, y: u32, selector: u32) -> u32 = ptx!("prmt.b32", reg32, reg32 x, reg32 y, reg32 selector & 0x7777);

    fast_sinf(x: f32) -> f32 = sin(x);
    fast_cosf(x: f32) -> f32 = cos(x);
    fast_tanf(x: f32) -> f32 = noted!(fast_tanf(x: f32 reg32) -> f32 reg32 = divide(sin(x), cos(x)));
    fast_sincosf(x: f32, sine: *mut f32, cosine: *mut f32) = (*sine, *cosine) = (sin(x), cos(x));
    fast_expf(x: f32) -> f32 = noted!(fast_expf(x: f32 reg32) -> f32 reg32 = exp2(x * LOG2_E));
    fast_exp10f(x: f32) -> f32 = noted!(fast_exp10f(x: f32 reg32) -> f32 reg32 = exp2(x * LOG2_10));
    fast_log2f(x: f32) -> f32 = noted!(fast_log2f(x: f32 reg32) -> f32 reg32 = log2(x));
    fast_logf(x: f32) -> f32 = noted!(fast_logf(x: f32 reg32) -> f32 reg32 = log2(x) * LN_2);
    fast_log10f(x: f32) -> f32 = noted!(fast_log10f(x: f32 reg32) -> f32 reg32 = log2(x) * LOG10_2);
    fast_powf(x: f32, y: f32) -> f32 = noted!(fast_powf(x: f32 reg32, y: f32 reg32) -> f32 reg32 = exp2(y * log2(x)));
    fast_fdividef(x: f32, y: f32) -> f32 = divide(x, y);
}

/// The hardware's approximations.
macro_rules! approximate {
    ($($name:ident($($operand:ident),*) = $opcode:literal;)*) => {$(
        #[inline(always)]
        fn $name($($operand: f32),*) -> f32 {
            // SAFETY: the instruction touches only its operands.
            unsafe { ptx!(concat!($opcode, ".approx.f32"), reg32 $(, reg32 $operand)*) }
        }
    )*};
}

approximate! {
    sin(x) = "sin";
    cos(x) = "cos";
    exp2(x) = "ex2";
    log2(x) = "lg2";
    divide(x, y) = "div";
}
