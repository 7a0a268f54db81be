use crate::device::{Buffer, Gpu, ptx_of};

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn shuffles_read_the_right_lane_at_every_width() {
    let gpu = Gpu::new();
    for (width, b) in [1_u32, 2, 8, 16, 32]
        .into_iter()
        .flat_map(|width| [0_u32, 1, 5, 16, 31].map(|b| (width, b)))
    {
        let rows: Vec<[[u32; 2]; 4]> =
            gpu.kernel("shuffles").shape(1, 64).value(b).value(width).rows();
        for (t, row) in (0_u32..).zip(rows) {
            let (first, end) = (t / width * width, (t / width + 1) * width);
            let sources = [
                Some(first + b % width),
                t.checked_sub(b).filter(|&source| source >= first),
                Some(t + b).filter(|&source| source < end),
                // A butterfly may read an earlier group, but not a later one.
                Some(t ^ b).filter(|&source| source < end),
            ];
            let expected =
                sources.map(|source| [100 + source.unwrap_or(t), source.is_some().into()]);
            assert_eq!(row, expected, "thread {t}, b {b}, width {width}");
        }
    }
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn shuffles_carry_every_bit_of_each_type() {
    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<u128> = (0..32).map(|_| random.u128(..)).collect();
    let rows: Vec<[u128; 7]> =
        Gpu::new().kernel("shuffle_types").shape(1, 32).slice(&values).rows();
    for (t, row) in rows.into_iter().enumerate() {
        assert_eq!(
            row,
            [8, 16, 16, 32, 64, 64, 128].map(|bits| values[t ^ 1] & u128::MAX >> (128 - bits))
        );
    }
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn votes_count_only_the_lanes_in_the_mask() {
    let gpu = Gpu::new();
    for (mask, ayes) in [
        (u32::MAX, u32::MAX),
        (u32::MAX, 0),
        (u32::MAX, 0x8000_0401),
        (0xF0F0, 0xFFFF),
        (0xFF, 0xF00),
    ] {
        let rows: Vec<[u32; 4]> = gpu.kernel("votes").shape(1, 32).value(mask).value(ayes).rows();
        let ballot: u32 = mask & ayes;
        for (lane, row) in rows.into_iter().enumerate() {
            let voted = [(ballot == mask).into(), (ballot != 0).into(), ballot, 1 << lane];
            assert_eq!(row, if mask >> lane & 1 == 1 { voted } else { [0; 4] });
        }
    }
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn a_shuffle_between_branches_stays_one_shuffle() {
    assert_eq!(ptx_of("shuffle_between_branches").matches("shfl.sync").count(), 1);
    let gpu = Gpu::new();
    let out = Buffer::new(&[70_u32; 32]);
    gpu.kernel("shuffle_between_branches").shape(1, 32).pointer(&out).run();
    assert_eq!(out.read(), [1].into_iter().chain(71..102).collect::<Vec<_>>());
}
