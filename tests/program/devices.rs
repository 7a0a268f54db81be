//! `host add --devices`, on several simulated devices. `failures.rs` fails each of its calls.

use fastrand::Rng;
use serde_json::json;

use crate::support::{Folder, assert_has, assert_sum, awkward_values};

const THREE: (&str, &str) = ("CUDA_SIM_DEVICES", "3");

#[test]
fn one_two_and_three_devices_give_identical_bits() {
    let (folder, mut rng, len) = (Folder::new(), Rng::with_seed(8), 10_001);
    let (a, b) = (awkward_values(&mut rng, len), awkward_values(&mut rng, len));
    folder.write_raw("a.f32", &a);
    folder.write_raw("b.f32", &b);
    let mut outputs = Vec::new();
    for (args, shares) in [
        ("1", &[(1, 10_001)][..]),
        ("2,0", &[(2, 5001), (0, 5000)]),
        ("all", &[(0, 3334), (1, 3334), (2, 3333)]),
        ("all --chunk 700", &[(0, 3500), (1, 3500), (2, 3001)]),
        ("all --chunk 9000 --kernel textbook --shape 73x137", &[(0, 9000), (1, 1001), (2, 0)]),
        ("all --mode blocking", &[(0, 3334), (1, 3334), (2, 3333)]),
        ("0,1 --mode pinned", &[(0, 5001), (1, 5000)]),
        ("0,1 --mode managed", &[(0, 5001), (1, 5000)]),
    ] {
        for seed in ["0", "1", "2"] {
            let command = format!("add a.f32 b.f32 -o c.f32 --json --devices {args}");
            let object =
                folder.simulate(&command, &[THREE, ("CUDA_SIM_SEED", seed)]).passed().json();
            let found = object["devices"].as_array().expect("a list").iter();
            let found: Vec<_> = found.map(|it| json!([it["device"], it["elements"]])).collect();
            assert_eq!(json!(found), json!(shares), "{args}");
            assert_eq!([&object["elements"], &object["bytes_to_host"]], [len, 4 * len]);
            assert_sum(&a, &b, &folder.read_raw("c.f32"), args);
            outputs.push(std::fs::read(folder.path("c.f32")).expect("an output"));
        }
    }
    assert!(outputs.iter().all(|output| *output == outputs[0]));
}

#[test]
fn each_share_is_reported_even_of_nothing() {
    let folder = Folder::new();
    let cases = [(4, ["): 2 elements, 50.0%", "): 0 elements"]), (0, ["Device 0", "Device 2"])];
    for (len, parts) in cases {
        folder.write_raw("a.f32", &vec![1.0; len]);
        let run = folder.simulate("add a.f32 a.f32 -o c.f32 --devices all", &[THREE]).passed();
        assert_has(&run.stdout, &parts);
        assert_eq!(folder.read_raw("c.f32"), vec![2.0; len]);
    }
}

#[test]
fn a_device_that_fails_is_named_and_nothing_is_written() {
    // Only the last device's share has a value for which subtracting is not adding.
    let folder = Folder::with_raw("a.f32", &[0.0, 0.0, 0.0, 0.0, 3.0]);
    folder.write_wrong_ptx();
    for (args, status, parts) in [
        ("all --verify --ptx sub.ptx", 1, ["on device 2", "element 4 is wrong"]),
        ("1,2 --ptx trap.ptx", 1, ["on device 1", "tuned_add"]),
        ("0,3", 1, ["no device 3", "3 found"]),
        ("0,2 --device 1", 1, ["--device or --devices", "not both"]),
        ("0,0", 2, ["--devices", "twice"]),
        ("some", 2, ["`all`", "0,1"]),
    ] {
        let command = format!("add a.f32 a.f32 -o c.f32 --devices {args}");
        assert_eq!(folder.simulate(&command, &[THREE]).failed(status, &parts).stdout, "");
        assert_eq!(folder.list(), ["a.f32", "sub.ptx", "trap.ptx"]);
    }
}
