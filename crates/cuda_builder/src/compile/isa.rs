//! What the instructions in `asm!` need. LLVM copies their text unread, so without this check a
//! later GPU's instruction would build, and fail only when the program loads it.

use super::analysis::{References, assembly::mnemonics};
use super::ir::{Callee, Module, Op};
use crate::NvvmArch;
use crate::error::{Result, refuse};

/// In place of an architecture: only targets such as `sm_90a` have it, whose PTX no other GPU runs.
const ONE_GPU: u32 = u32::MAX;

/// An architecture, a PTX version, and the instructions that came with them. A pattern is a list
/// of opcodes, or `*`, and then lists of which the instruction must have one modifier each.
const NEEDS: &[(u32, u32, &[&str])] = &[
    (70, 63, &["nanosleep", "wmma", "atom|red.f16", "atom.cas.b16"]),
    (70, 62, &["activemask", "atom|red.f16x2"]),
    (70, 64, &["mma"]),
    (70, 65, &["abs.f16|f16x2"]),
    (70, 73, &["alloca|stacksave|stackrestore"]),
    (70, 74, &["*.L1::evict_normal|L1::evict_first|L1::evict_last", "*.L1::evict_unchanged"]),
    (70, 74, &["*.L1::no_allocate"]),
    (70, 75, &["fence|membar.proxy"]),
    (70, 76, &["szext|bmsk"]),
    (70, 77, &["cvta|isspacep.param"]),
    (70, 78, &["*.shared::cta"]),
    (70, 82, &["*.mmio", "lop3.and|or"]),
    (70, 83, &["*.b128"]),
    (70, 86, &["fence.acquire|release"]),
    (75, 63, &["wmma.s8|u8|s4|u4|b1"]),
    (75, 65, &["ldmatrix", "cvt.pack", "mma.m16n8k8|m8n8k16|m8n8k32"]),
    (75, 70, &["tanh", "ex2.f16|f16x2", "mma.m8n8k128"]),
    (75, 74, &["*.L2::64B|L2::128B"]),
    (75, 78, &["movmatrix"]),
    (80, 70, &["cp|mbarrier|redux", "*.bf16|bf16x2|tf32|relu|NaN", "min|max.f16|f16x2"]),
    (80, 70, &["cvt.f16x2", "mma|wmma.f64", "mma.m16n8k16|m16n8k32|m16n8k64|m16n8k128|m16n8k256"]),
    (80, 71, &["mma.sp", "mma|wmma.and", "mbarrier.parity", "cvt.f32.bf16"]),
    (80, 74, &["createpolicy|applypriority|discard", "*.L2::cache_hint|L2::256B"]),
    (80, 74, &["prefetch.L2::evict_last|L2::evict_normal"]),
    (80, 81, &["cvt.satfinite"]),
    (80, 85, &["mma.sp::ordered_metadata"]),
    (86, 72, &["*.xorsign"]),
    (89, 81, &["cvt.e4m3x2|e5m2x2"]),
    (89, 84, &["mma.e4m3|e5m2"]),
    (89, 87, &["mma.e4m3|e5m2.f16"]),
    (90, 78, &["add|sub|mul|set|setp|tanh|ex2|atom|red.bf16|bf16x2"]),
    (90, 78, &["cvt.bf16.f16|f64|s8|u8|s16|u16|s32|u32|s64|u64"]),
    (90, 78, &["mma.f64.m16n8k4|m16n8k8|m16n8k16"]),
    (90, 78, &["stmatrix|mapa|getctarank|griddepcontrol", "*.cluster|shared::cluster|try_wait"]),
    (90, 78, &["%clusterid|%nclusterid|%cluster_ctaid|%cluster_nctaid"]),
    (90, 78, &["%cluster_ctarank|%cluster_nctarank|%is_explicit_cluster"]),
    (90, 80, &["elect", "cp.bulk", "fence.async|mbarrier_init", "*.expect_tx|complete_tx"]),
    (90, 80, &["*.s16x2|u16x2", "min|max.relu", "mbarrier|barrier.acquire|release|relaxed"]),
    (90, 81, &["multimem", "st|red.async", "atom|red.v2|v4|v8"]),
    (90, 83, &["atom.b128"]),
    (100, 86, &["*.f32x2", "st.bulk", "clusterlaunchcontrol"]),
    (100, 88, &["ld|st.v8", "ld|st.v4.b64|u64|s64|f64"]),
    (ONE_GPU, 0, &["wgmma|setmaxnreg|tcgen05|tensormap", "redux.f32", "*.block_scale"]),
    (ONE_GPU, 0, &["*.e2m1|e2m3|e3m2|e2m1x2|e2m3x2|e3m2x2|ue8m0x2"]),
];

/// The architecture and the PTX version that an instruction such as `cp.async.wait_all` needs.
fn needs(mnemonic: &str) -> (u32, u32) {
    let parts: Vec<&str> = mnemonic.split('.').collect();
    let matches = |pattern: &&str| {
        let has = |list: &str, parts: &[&str]| list.split('|').any(|one| parts.contains(&one));
        let mut lists = pattern.split('.');
        lists.next().is_some_and(|opcodes| opcodes == "*" || has(opcodes, &parts[..1]))
            && lists.all(|modifiers| has(modifiers, &parts[1..]))
    };
    let rows = NEEDS.iter().filter(|(_, _, patterns)| patterns.iter().any(matches));
    rows.fold((0, 0), |most, row| (most.0.max(row.0), most.1.max(row.1)))
}

/// Fails if `arch` lacks an instruction in the module's assembly. Returns the PTX version that it needs.
pub(super) fn check(module: &Module, arch: NvvmArch) -> Result<u32> {
    let (mut latest, mut most, mut version) = (None, arch.capability_value(), 0);
    let mut seen = std::collections::HashSet::new();
    for (function, it) in module.all() {
        let Op::Call(Callee::Assembly(text, _)) = it.op else { continue };
        for mnemonic in seen.insert(text).then(|| mnemonics(text)).into_iter().flatten() {
            let needed = needs(&mnemonic);
            version = version.max(needed.1);
            if needed.0 > most {
                (most, latest) = (needed.0, Some((needed.0, mnemonic, function.name, it.location)));
            }
        }
    }
    let Some((needed, mnemonic, function, location)) = latest else { return Ok(version) };
    let (user, cpu) = (References::of(module).describe(function), arch.cpu());
    let (who, place) = (format!("`{mnemonic}` in {user}"), module.metadata.arrow(location));
    if needed == ONE_GPU {
        let target = "a target for one kind of GPU alone, such as sm_90a";
        refuse!("{who} needs {target}, and this builder has none{place}");
    }
    refuse!(
        "{who} needs sm_{needed}, but the kernels are built for {cpu}{place}\n  \
         help: set `.arch(NvvmArch::Compute{needed})` in build.rs, or put that code under \
         `#[cfg(target_feature = \"compute_{needed}\")]`"
    )
}

#[cfg(test)]
mod tests;
