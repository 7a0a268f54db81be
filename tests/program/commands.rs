//! What each command prints when all is well.

use serde_json::{Value, json};

use crate::support::{Folder, assert_has, device};

const MIB: u64 = 1 << 20;
const QUICK_BENCH: &str = "bench --max-size 16KiB --samples 1";

#[test]
fn the_tour_checks_every_element_and_names_its_back_end() {
    let run = Folder::new().run("").passed();
    let backend = format!("Back end: {}", device().backend());
    let lines = ["Result[0] = 3\n", "\n1048576 of 1048576 elements correct\n", &backend];
    assert_has(&run.stdout, &lines);
    assert_has(&run.stdout, &["750000 of 750000 pixels correct", "y = [4, 6, 8, 10]: correct"]);
}

#[test]
fn every_command_prints_the_common_json_and_writes_a_trace() {
    let folder = Folder::with_raw("a.f32", &[1.0; 6]);
    let add = "add a.f32 a.f32 -o c.f32";
    for command in ["", add, "streams", "pipeline --shape 9x9", QUICK_BENCH, "doctor"] {
        let object = folder.run(&format!("{command} --json --trace t.json")).passed().json();
        assert_eq!(object["backend"], device().backend().to_string(), "{command}");
        assert_eq!(object["device"], device().properties().name);
        for key in ["elements", "bytes_to_device", "bytes_to_host", "launches"] {
            assert!(object[key].as_u64() > Some(0), "{command}: {key} in {object}");
        }
        let stages = object["stages"].as_array().expect("a list");
        assert!(stages.iter().any(|it| it["name"] == "kernel" && it["ms"].as_f64() > Some(0.0)));
        for stage in stages {
            assert!(stage["includes"].is_string());
            assert!(stage["ms"].as_f64() <= object["total_ms"].as_f64(), "{command}: {object}");
        }

        let trace = std::fs::read(folder.path("t.json")).expect("a trace");
        let trace: Value = serde_json::from_slice(&trace).expect("JSON");
        let events = trace["traceEvents"].as_array().expect("a list");
        let is_kernel = |it: &Value| it["cat"] == "kernel" && it["ph"] == "X" && it["dur"].is_f64();
        assert!(events.iter().any(is_kernel), "{command}");
    }
}

#[test]
fn streams_gives_y_and_a_timeline() {
    let folder = Folder::new();
    let run = folder.run("streams").passed();
    assert_has(&run.stdout, &["y = [4, 6, 8, 10]", "stream 0 ", "stream 1 ", "Dominant stage"]);
    let object = folder.run("streams --values -1.5,0,7 --json").passed().json();
    assert_eq!(object["y"], json!([-1.0, 2.0, 16.0]));
    assert_eq!((&object["launches"], &object["bytes_to_host"]), (&json!(3), &json!(12)));
}

#[test]
fn the_pipelines_traffic_is_what_each_mode_needs() {
    let [naive, resident, fused] = ["naive", "resident", "fused"].map(|mode| {
        let object = Folder::new().run(&format!("pipeline --mode {mode} --verify --json"));
        let object = object.passed().json();
        let number = |key: &str| object[key].as_u64().expect("a count");
        (number("bytes_to_device") + number("bytes_to_host"), number("launches"), number("result"))
    });
    let count = naive.2;
    assert!(count.abs_diff(4096 * 4096 / 2) < 20_000, "about half of the noise: {count}");
    assert_eq!(naive, (192 * MIB + 4, 2, count));
    assert_eq!(resident, (64 * MIB + 4, 2, count));
    assert_eq!(fused, (64 * MIB + 4, 1, count));
}

#[test]
fn the_benchmark_compares_with_peers_and_does_not_judge_the_simulator() {
    let folder = Folder::new();
    let peer = |kind| {
        json!({
            "name": "slow peer", "kind": kind, "array_bytes": 16384,
            "median_ms": 1e6, "min_ms": 1e6, "max_ms": 1e6,
        })
    };
    folder.write("peers.jsonl", format!("{}\n{}\n", peer("kernel"), peer("end_to_end")));
    let command = format!("{QUICK_BENCH} --peers peers.jsonl");
    let text = folder.simulate(&command, &[]).passed().stdout;
    assert_has(&text, &["16 KiB an array (sim)", "peer: slow peer", "this is the simulator"]);
    assert_has(&text, &["device copy", "pageable out", "count_above", "managed", "typed launch"]);

    let object = folder.simulate(&format!("{command} --json"), &[]).passed().json();
    let targets = object["targets"].as_array().expect("a list");
    assert!(targets.iter().all(|it| it["ratio"].is_f64() && it["met"].is_null()), "{targets:?}");
    assert!(targets[0]["ratio"].as_f64() > Some(1.0));

    folder.write("peers.jsonl", "\n{\"name\": 1}");
    folder.run(&command).failed(1, &["peers.jsonl", "line 2"]);
}

#[test]
fn another_device_can_be_chosen() {
    let folder = Folder::new();
    let two = [("CUDA_SIM_DEVICES", "2")];
    assert_has(&folder.simulate("streams --device 1", &two).passed().stdout, &["[4, 6, 8, 10]"]);
    let doctor = folder.simulate("doctor --device 1", &two).passed();
    assert_has(&doctor.stdout, &["device 0", "(chosen)", "sm_75", "everything works"]);
    folder.simulate("--device 2", &two).failed(1, &["no device 2", "2 found"]);
}

#[test]
fn help_has_examples() {
    for command in ["", "add", "streams", "pipeline", "bench"] {
        let run = Folder::new().run(&format!("{command} --help")).passed();
        assert_has(&run.stdout, &["Examples:", "--backend"]);
    }
}
