//! Long runs, and runs on several devices.

use std::time::Duration;

use gpu_report::{Recorder, Report, Stage};

use crate::support::{Test, device, passes_alone};

#[test]
fn a_long_run_keeps_few_spans_and_all_its_time() {
    const PASSES: usize = 20_000;
    passes_alone(&[("CUDA_SIM_CHECKS", "bounds")], |device| {
        let (mut timer, mut sum) = (Recorder::start(), Duration::ZERO);
        let (stream, mut buffer) = (device.stream()?, device.alloc::<u8>(4)?);
        for _ in 0..PASSES {
            sum += timer.blocking(&stream, Stage::RoundTrip, 4, || stream.zero(&mut buffer))?;
        }
        drop((stream, buffer));
        let report = timer.close(device, 4)?;
        assert!(report.spans.len() <= 16_400, "{}", report.spans.len());
        let stages = report.stages();
        let trips = stages.iter().find(|it| it.stage == Stage::RoundTrip).expect("a stage");
        assert_eq!(trips.bytes, 4 * PASSES);
        // Starts are known only as well as an `f32` holds them, so spans may seem to overlap.
        assert!(trips.time <= sum && trips.time > sum.mul_f64(0.9), "{trips:?} of {sum:?}");
        assert!(stages.iter().map(|it| it.time).sum::<Duration>() <= report.total.mul_f64(1.01));
        Ok(())
    });
}

#[test]
fn reports_of_several_devices_merge() -> Test {
    let first = Recorder::start();
    let run = |mut timer: Recorder| {
        let device = device();
        let (stream, mut buffer) = (device.stream()?, device.alloc(3)?);
        timer.blocking(&stream, Stage::CopyIn, 3, || stream.upload(&[1_u8; 3], &mut buffer))?;
        timer.close(device, 3)
    };
    let reports = vec![run(first.fork())?, run(first)?];
    let (name, total) = (reports[0].device.clone(), reports[1].total);
    let report = Report::merge(reports);
    assert_eq!((report.elements, report.traffic.bytes_to_device), (6, 6));
    assert_eq!((&report.device, report.total), (&name, total));
    let streams: Vec<_> = report.spans.iter().filter_map(|span| span.stream).collect();
    assert_eq!(streams, [0, 1]);

    let text: serde_json::Value = serde_json::from_str(&report.to_trace_text())?;
    assert_eq!(text["traceEvents"][1]["name"], "thread_name");
    Ok(())
}
