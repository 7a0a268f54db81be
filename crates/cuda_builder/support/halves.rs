//! `f16` and `bf16`. The builder puts these in place of the `half` crate's software.

// `half` computes in `f32` and converts back. With conversions that LLVM knows, it sees that one
// `f16` instruction gives the same bits.
libdevice! {
    float2half_rn(x: f32) -> u16 = (x as f16).to_bits();
    half2float(x: u16) -> f32 = f16::from_bits(x) as f32;
}

#[unsafe(no_mangle)]
extern "C" fn __cuda_builder_half2double(x: u16) -> f64 {
    f16::from_bits(x) as f64
}

#[unsafe(export_name = "__cuda_builder_bf16_to_f32")]
extern "C" fn widen(x: u16) -> f32 {
    f32::from_bits(u32::from(x) << 16)
}

#[unsafe(export_name = "__cuda_builder_f32_to_bf16")]
extern "C" fn narrow(x: f32) -> u16 {
    if cfg!(target_feature = "compute_80") {
        // SAFETY: the instruction touches only its operands.
        return unsafe { ptx!("cvt.rn.bf16.f32", reg16, reg32 x) };
    }
    // Just under half a step carries into the upper half, and a tie does if that is odd.
    let rounded = x.to_bits().wrapping_add(0x7FFF + (x.to_bits() >> 16 & 1));
    // SAFETY: it is only a comment.
    let rounded = unsafe { noted!(to_bf16(x: f32 reg32) -> b32 reg32 = rounded) };
    if x.is_nan() { 0x7FFF } else { (rounded >> 16) as u16 }
}

const ONE: u16 = 0x3F80;
const MINUS_ONE: u16 = 0xBF80;
const MINUS_ZERO: u16 = 0x8000;

/// Defines each operator. Before sm_90, the only instruction for them is `fma`; before sm_80, none.
macro_rules! operators {
    ($($name:ident($x:ident $operator:tt $y:ident) = fma($a:expr, $b:expr, $c:expr);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($x: u16, $y: u16) -> u16 {
            if !cfg!(target_feature = "compute_80") {
                return narrow(widen($x) $operator widen($y));
            }
            // SAFETY: the instruction touches only its operands.
            unsafe { ptx!("fma.rn.bf16", reg16, reg16 $a, reg16 $b, reg16 $c) }
        }
    )*};
}

operators! {
    __cuda_builder_bf16_add(x + y) = fma(x, ONE, y);
    __cuda_builder_bf16_sub(x - y) = fma(y, MINUS_ONE, x);
    __cuda_builder_bf16_mul(x * y) = fma(x, y, MINUS_ZERO);
}
