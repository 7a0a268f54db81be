use fixture_kernels::language::*;
use fixture_kernels::{digests, printing, wide};
use gpu::Shape;

use crate::fixture::{Gpu, in_subprocess, ptx, row, rows, run};

#[test]
fn repr_c_structs_have_the_hosts_layout() {
    let particle =
        |kind, x, mass, charge| Particle { kind, position: [x, 2.0 * x, 3.0 * x], mass, charge };
    let gpu = Gpu::with("language");
    let particles = gpu.put(&[particle(1, 1.0, 2.0, 0), particle(2, 5.0, 3.0, 0)]);
    let step = particle(10, 0.5, 4.0, 300);
    let rows: Vec<Particle> =
        rows!(gpu, Shape::new(1, 2), structs(&particles, step, Pair(100, 0.5), true));
    assert_eq!(rows, [particle(111, 1.5, 9.0, -300), particle(112, 5.5, 13.5, -300)]);
}

#[test]
fn wide_parameters_follow_narrow_ones() {
    let wide = [1_u128 << 100, 3 << 63, 5, u128::MAX - 200];
    let gpu = Gpu::with("language");
    let rows: Vec<[u128; 2]> =
        rows!(gpu, Shape::new(1, 4), wide_parameters(200, wide, -2, 1 << 64));
    assert_eq!(rows, wide.map(|value| [value + 200, (1 << 64) - 2]));
}

#[test]
fn a_three_byte_struct_survives_a_real_call() {
    for helper in ["$colour(", "$rotate("] {
        assert!(ptx("language").contains(helper), "{helper} was inlined");
    }
    let gpu = Gpu::with("language");
    let bytes: [u8; 6] = row!(gpu, three_bytes(10));
    assert_eq!(bytes, [11, 12, 13, 12, 13, 11]);
}

#[test]
fn generics_closures_iterators_and_tables_agree_with_the_host() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut values: Vec<u32> = (0..50).map(|_| random.u32(..) >> random.u32(..32)).collect();
    values.copy_within(..2, 4);
    let gpu = Gpu::with("language");
    let rows: Vec<[u64; 8]> = rows!(gpu, Shape::new(1, 40), everyday_rust(&gpu.put(&values)));
    for (t, row) in rows.into_iter().enumerate() {
        assert_eq!(row, everyday(&values, t), "thread {t}");
    }
}

#[test]
fn arithmetic_in_128_bits_agrees_with_the_host() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut integer = || (random.i128(..) >> random.u32(..128)) as u128;
    // Ties and near-ties, where converting through a narrower type would round twice.
    let ties = [1 << 76, (1 << 76) + 1, (1 << 47) + 1].map(|low: u128| (1 << 100) + low);
    let edges = [0, 1, u128::MAX, 1 << 127].into_iter().chain(ties);
    let mut integers: Vec<_> = edges.map(|a| [a, u128::MAX]).collect();
    integers.resize_with(256, || [integer(), integer()]);
    let mut floats = vec![0.0, -0.9, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    let limits = [64, 127, 128].map(|n| 2_f64.powi(n));
    floats.extend(limits.iter().flat_map(|&x| [x, -x, x.next_down()]));
    floats.resize_with(256, || (random.f64() - 0.5) * 2_f64.powi(random.i32(0..132)));

    let gpu = Gpu::with("wide");
    let inputs = (gpu.put(&integers), gpu.put(&floats));
    let rows: Vec<[u128; 12]> =
        rows!(gpu, Shape::new(1, 256), wide::wide_integers(&inputs.0, &inputs.1));
    for ((row, [a, b]), x) in rows.into_iter().zip(integers).zip(floats) {
        assert_eq!(row, wide::wide(a, b, x), "{a:#x}, {b:#x}, {x:e}");
    }
}

#[test]
fn sha2_gives_the_published_digests() {
    // From NIST's examples for FIPS 180.
    let vectors = [
        (
            "",
            "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
            "cf83e1357eefb8bdf1542850d66d8007d620e4050b5715dc83f4a921d36ce9ce\
             47d0d13c5d85f2b0ff8318d2877eec2f63b931bd47417a81a538327af927da3e",
        ),
        (
            "abc",
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
            "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a\
             2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f",
        ),
        (
            "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq",
            "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1",
            "204a8fc6dda82f0a0ced7beb8e08a41657c16ef468b228a8279be331a703c335\
             96fd15c13b1b07f9aa1d3bea57789ca031ad85c7a71dd70354ec631238ca3445",
        ),
    ];
    let gpu = Gpu::with("digests");
    for (message, sha256, sha512) in vectors {
        let (mut short, mut long) = (gpu.put(&[[0_u8; 32]]), gpu.put(&[[0_u8; 64]]));
        let bytes = gpu.put(message.as_bytes());
        run!(gpu, Shape::new(1, 1), digests::sha2_digests(&bytes, &mut short, &mut long));
        let hex = [gpu.get(&short).concat(), gpu.get(&long).concat()]
            .map(|digest| digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
        assert_eq!(hex, [sha256, sha512], "{message:?}");
    }
}

#[test]
fn println_prints_percent_signs_as_written_even_in_a_block_of_1024() {
    let [one, many] = [1, 1024].map(|threads| {
        in_subprocess(&[], threads, |threads| {
            let gpu = Gpu::with("printing");
            run!(gpu, Shape::new(1, threads), printing::printing(-7, 2.345_678));
        })
    });
    assert!(one.contains("100%s\n-7% of 2.35 is  café: %d %n %%\n"), "{one}");
    assert_eq!(many.matches("-7% of 2.35 is").count(), 1024);
}

#[test]
fn offsets_by_a_flag_and_by_its_opposite_stay_apart() {
    let gpu = Gpu::with("language");
    let values = gpu.put(&[10_u32, 11, 12, 13]);
    let rows: Vec<[u32; 2]> = rows!(gpu, Shape::new(1, 2), opposite_steps(&values));
    assert_eq!(rows, [[11, 12], [12, 11]]);
}

#[test]
fn a_signed_offset_wraps_before_it_widens() {
    let gpu = Gpu::with("language");
    let values = gpu.put(&(0..=255).collect::<Vec<u8>>());
    let read = |offset: i8| -> u8 { row!(gpu, wrapping_offset(&values, offset)) };
    assert_eq!([0, 125, 126, 127].map(read), [130, 255, 0, 1]);
}
