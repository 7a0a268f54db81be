use super::*;

#[test]
fn the_compact_form_has_the_kernels_name() {
    let all = ["a", "a$compact", "b"];
    assert_eq!(all.map(|entry| listed_name(entry, &all)), ["a (general)", "a", "b"]);
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn occupancy_follows_the_block_and_the_tiles() {
    let entries = ["plain", "small", "tiled", "tiled$compact"];
    let ptx = ".version 7.0\n.target sm_80\n.address_size 64\n".to_owned()
        + &entries.map(|name| format!(".visible .entry {name}() {{ ret; }}\n")).concat();
    let rust = ptx.clone() + "// .safe small 32 1\n// .safe tiled 16 8\n// .tiles tiled 40000\n";
    let warps = |ptx| {
        let kernels = measure_in_blocks_of(&rust, &crate::setup::cuda_bin().unwrap(), ptx, "sm_80");
        ["plain", "small", "tiled"].map(|name| kernels.as_ref().unwrap()[name].warps)
    };
    // An A100 holds 64 warps, 32 blocks and 164 KiB. A baseline has the blocks, and not the tiles.
    assert_eq!([warps(&rust), warps(&ptx)], [[64, 32, 16], [64, 32, 64]]);
}

#[test]
fn a_listing_is_counted_without_its_padding() {
    let listing = "
        /*0000*/       LDG.E.128.CONSTANT R4, desc[UR6][R4.64] ;  /* 0x0000000604047981 */
                                                                  /* 0x000ea8000c1e1d00 */
        /*0010*/  @!P0 LDG.E.U8 R0, [R2.64] ;
        /*0020*/       NOP;
        /*0030*/       BAR.SYNC.DEFER_BLOCKING 0x0 ;
        /*0040*/       STG.E [R2.64], R7 ;
        /*0050*/       ST.E.64 [R2.64], R6 ;
        /*0060*/       STL [R1], R7 ;
        /*0070*/       BRA `(.L_x_0) ;
        .L_x_1:
        /*0080*/       BRA `(.L_x_1);
        /*0090*/       NOP;";
    let mut f = Figures::default();
    count_instructions(machine::read(listing), &mut f);
    assert_eq!((f.instructions, f.barriers, f.generic_accesses, f.local_accesses), (8, 1, 1, 1));
    assert_eq!((f.loads, f.stores, f.read_only_loads), ([1, 16].into(), [4].into(), 1));
}
