//! What a machine instruction asks of a multiprocessor's arithmetic.

use crate::gpu::Arch;
use crate::limit::Limit;
use crate::machine::Instruction;

/// These go through the load-store unit.
pub(crate) const LOAD_STORE: [&str; 19] = [
    "LDG", "STG", "LDS", "STS", "LDL", "STL", "LD", "ST", "LDSM", "STSM", "LDGSTS", "ATOM",
    "ATOMS", "ATOMG", "RED", "REDG", "SHFL", "MATCH", "LDC",
];

/// The pipe that it uses, if any, and the clocks for which a warp's instruction holds all of it.
pub(crate) fn pipe(it: &Instruction, arch: &Arch) -> Option<(Limit, f64)> {
    let (limit, results) = match it.name() {
        "FFMA" | "FADD" | "FMUL" => (Limit::Fp32, arch.fp32),
        "HFMA2" | "HADD2" | "HMUL2" | "IDP" => (Limit::Fp32, 64.0),
        "IMAD" if it.is("IMAD.WIDE") || it.is("IMAD.HI") => (Limit::Fp32, 32.0),
        "IMAD" => (Limit::Fp32, 64.0),
        "DADD" | "DMUL" | "DFMA" | "DSETP" => (Limit::Fp64, arch.fp64),
        "F2F" | "F2I" | "I2F" | "FRND" if it.opcode.contains("64") => {
            (Limit::Fp64, arch.fp64.min(16.0))
        }
        "MUFU" | "F2F" | "F2I" | "I2F" | "FRND" | "POPC" | "FLO" | "BREV" => (Limit::Special, 16.0),
        "HMMA" | "IMMA" | "DMMA" | "QMMA" => return Some((Limit::Tensor, tensor_clocks(it, arch))),
        "IADD3" | "IADD" | "VIADD" | "LOP3" | "SHF" | "LEA" | "ISETP" | "FSETP" | "FSET"
        | "SEL" | "FSEL" | "IMNMX" | "VIMNMX" | "VIADDMNMX" | "FMNMX" | "MOV" | "PRMT" | "IABS"
        | "PLOP3" | "SGXT" | "BMSK" | "I2FP" | "F2FP" | "P2R" | "R2P" | "VOTE" => {
            (Limit::Integer, 64.0)
        }
        _ => return None,
    };
    Some((limit, 32.0 / results))
}

/// An opcode such as `HMMA.16816.F32` has the product's three sides, of which the second is 8.
fn tensor_clocks(it: &Instruction, arch: &Arch) -> f64 {
    let sides = it.opcode.split('.').nth(1).unwrap_or_default().replace('x', "");
    let (rows, rest) =
        sides.strip_prefix("16").map_or((8.0, sides.get(2..)), |it| (16.0, it.get(1..)));
    let products = rows * 8.0 * rest.and_then(|it| it.parse().ok()).unwrap_or(8.0);
    products
        / match it.name() {
            "DMMA" if arch.fp64 > 2.0 => 2.0 * arch.fp64,
            "DMMA" => arch.fp64,
            "IMMA" | "QMMA" => 2.0 * arch.tensor,
            _ if it.opcode.contains("TF32") => arch.tensor / 2.0,
            _ => arch.tensor,
        }
}
