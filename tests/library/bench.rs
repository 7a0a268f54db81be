//! The benchmark's method, limits and verdicts.

use std::time::Duration;

use gpu::Backend;
use gpu_bench::{DEVICE_COPY, Method, OVERLAPPED, PINNED_IN, PINNED_OUT};
use gpu_bench::{Measurement, Options, Results, Verdict};
use gpu_bench::{RAW_LAUNCH, TUNED_ADD, TYPED_LAUNCH};
use gpu_report::Recorder;
use host::bench;
use serde_json::json;

use crate::support::{Folder, LOG_CALLS, NO_HOST_LINES, Test, assert_has, device};

const MIB: usize = 1 << 20;
const SIZE: usize = 256 * MIB;

/// A case with the given least, median and greatest times, in microseconds.
fn case(name: &str, kind: &str, size: usize, micros: [u32; 3]) -> Measurement {
    let [min, median, max] = micros.map(|it| f64::from(it) / 1e3);
    let line = json!({
        "name": name, "kind": kind, "array_bytes": size,
        "min_ms": min, "median_ms": median, "max_ms": max,
    });
    Measurement::read_peers(line.to_string().as_bytes()).expect("a measurement").remove(0)
}

/// Made-up times, each just on the good side of its target until ours are `slower`.
fn results(slower: u32, noise: u32) -> Results {
    let steady = |name, kind, size, time| case(name, kind, size, [time; 3]);
    let ours = |name, kind, size, time: u32| {
        case(name, kind, size, [time + slower - noise, time + slower, time + slower + noise])
    };
    let mut results = Results::new(Backend::Cuda);
    results.measurements = vec![
        steady(DEVICE_COPY, "copy", SIZE, 634),
        steady(PINNED_IN, "copy", SIZE, 4501),
        steady(PINNED_OUT, "copy", SIZE, 4000),
        ours(TUNED_ADD, "kernel", SIZE, 1000),
        steady(TUNED_ADD, "kernel", 4 * SIZE, 1),
        ours(OVERLAPPED, "end_to_end", SIZE, 10_000),
        steady(RAW_LAUNCH, "launch", 1024, 1000),
        ours(TYPED_LAUNCH, "launch", 1024, 1049),
    ];
    results.peers = vec![
        steady("slower", "kernel", SIZE, 2000),
        steady("best", "kernel", SIZE, 1001),
        steady("at another size", "kernel", 1024, 1),
        steady("not an add", "copy", SIZE, 1),
        steady("textbook", "end_to_end", SIZE, 30_001),
    ];
    results
}

fn verdicts(results: &Results) -> Vec<Option<Verdict>> {
    results.targets().iter().map(|target| target.verdict).collect()
}

#[test]
fn a_target_is_met_missed_or_too_close_by_the_spreads() {
    assert_eq!(verdicts(&results(0, 0)), [Some(Verdict::Met); 5]);
    assert_eq!(verdicts(&results(3, 0)), [Some(Verdict::Missed); 5]);
    assert_eq!(verdicts(&results(13, 10)), [Some(Verdict::Missed); 5]);
    for noisy in [results(0, 10), results(3, 10)] {
        assert_eq!(verdicts(&noisy), [Some(Verdict::TooClose); 5]);
        assert_has(&noisy.to_string(), &["too close to call"]);
        let target = &noisy.to_json()["targets"][0];
        assert!(target["verdict"] == "too close" && target["met"].is_null(), "{target}");
    }
}

#[test]
fn the_luckiest_of_many_equal_peers_does_not_make_a_miss() {
    let mut results = results(0, 0);
    let peer = |n: u32| case("equal", "kernel", SIZE, [985, 991 + n, 1020]);
    (results.measurements[3], results.peers) =
        (case(TUNED_ADD, "kernel", SIZE, [985, 1000, 1020]), (0..19).map(peer).collect());
    assert!(results.targets()[0].ratio < Some(1.0));
    assert_eq!(verdicts(&results)[0], Some(Verdict::TooClose));
}

#[test]
fn one_interruption_does_not_unsettle_a_verdict_and_no_peer_means_none() {
    let mut results = results(0, 0);
    results.measurements[3].max *= 50;
    results.peers.clear();
    let met = Some(Verdict::Met);
    assert_eq!(verdicts(&results), [None, met, met, None, met]);
}

#[test]
fn the_arrays_fit_the_hosts_memory_too() -> Test {
    let mut options = Options::default();
    (options.host_memory, options.samples) = (Some(100 << 10), Some(1));
    options.budget = Some(Duration::ZERO);
    let results = bench::run(&device(), &mut Recorder::start(), options)?;
    assert_eq!(results.measurements.iter().map(|it| it.array_bytes).max(), Some(4 << 10));
    assert_has(&results.to_string(), &["Left out: arrays over 4 KiB, for lack of memory."]);
    Ok(())
}

#[test]
fn with_no_time_only_the_targets_cases_are_measured() {
    let command = "bench --max-size 16KiB --samples 1 --seconds 0 --json";
    let object = Folder::new().run(command).passed().json();
    assert_eq!(object["measurements"].as_array().map(Vec::len), Some(7), "{object}");
    assert!([1, 2, 4].iter().all(|&it| object["targets"][it]["ratio"].is_f64()), "{object}");
    assert_has(&object["left_out"].to_string(), &["some cases at 16 KiB, for lack of time"]);
}

#[test]
fn queuing_is_timed_at_two_counts() {
    let folder = Folder::new();
    let mut command = folder.command("bench --queuing 100 --samples 1 --json");
    let object = folder.finish(&mut command, &[NO_HOST_LINES]).passed().json();
    assert_eq!(object["launches"], 2 * 105);
    assert_has(&object["measurements"][7]["name"].to_string(), &["100 downloads"]);
}

#[test]
fn every_launch_is_counted() {
    let command = "bench --max-size 2KiB --samples 1 --seconds 3600 --json";
    let run = Folder::new().simulate(command, &[LOG_CALLS, ("CUDA_SIM_CHECKS", "bounds")]).passed();
    assert_eq!(run.json()["launches"], run.calls.matches("cuLaunchKernel").count());
    assert_eq!(run.json()["left_out"], json!([]));
}

#[test]
fn the_warm_up_is_left_out_of_the_samples() -> Test {
    let mut calls = 0..;
    assert_eq!(Method::of(Backend::Sim).repeat(|| Ok(calls.next()))?, [1, 2, 3].map(Some));
    Ok(())
}

/// A ratio to a peer means something only if both were timed alike.
#[test]
fn the_peers_use_the_same_amounts() {
    let method = Method::of(Backend::Cuda);
    let sources = [include_str!("../../bench/peers.cu"), include_str!("../../bench/torch_add.py")];
    for (name, value) in [
        ("SAMPLES", method.samples),
        ("WARM_UP_MS", method.warm_up.as_millis() as usize),
        ("BATCH_MIB", method.batch_bytes / MIB),
        ("MAX_BATCH", Method::MAX_BATCH),
        ("SCRATCH_MIB", method.scratch_bytes / MIB),
        ("MAX_FILLS", method.max_fills),
    ] {
        for source in sources {
            let (_, rest) = source.split_once(&format!("{name} = ")).expect(name);
            let digits = rest.split(|c: char| !c.is_ascii_digit()).next();
            assert_eq!(digits, Some(value.to_string().as_str()), "{name}");
        }
    }
}
