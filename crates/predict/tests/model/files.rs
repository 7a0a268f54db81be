//! Profiles that are damaged or old, and the page that is made from one.

use std::fs;

use predict::{Gpu, Prediction, Profile};
use ptx_vm::Sample;

use crate::harness::Argument::{Bytes, Int};
use crate::{CASES, harness, row};

fn strided(ptx: &str) -> String {
    harness::profile(
        ptx,
        "strided",
        row(8192, 256),
        &[Bytes(1 << 27), Bytes(1 << 27), Int(0)],
        Sample::Blocks(4),
    )
}

fn complaint(json: &[u8]) -> String {
    format!("{:#}", Profile::parse(json).unwrap_err())
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let released =
        br#"{"kernels": [{"name": "k", "launches": 1, "warp_instructions": 9, "lines": []}]}"#;
    assert!(complaint(released).starts_with("an older simulator wrote it"));
    assert!(complaint(b" \n").starts_with("it is empty"));
    for other in [&b"{}"[..], b"\x89PNG", b"{\"kernels\": 3}"] {
        assert!(complaint(other).starts_with("it is not a profile"), "{}", complaint(other));
    }
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn a_profile_that_is_cut_anywhere_says_so_and_one_that_an_editor_saved_is_the_same() {
    let (json, mut random) = (strided(&CASES), fastrand::Rng::with_seed(1));
    for _ in 0..300 {
        let cut = &json.as_bytes()[..random.usize(1..json.trim_end().len())];
        assert!(complaint(cut).starts_with("it is cut short"), "{}", complaint(cut));
    }
    let saved = format!("\u{feff}{}", json.replace('\n', "\r\n"));
    let [clean, saved] =
        [json, saved].map(|it| harness::predict(&it, Gpu::named("a100").unwrap()).to_json());
    assert_eq!(clean, saved);
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn any_numbers_give_a_report_or_an_error() {
    let (json, mut random) = (strided(&CASES), fastrand::Rng::with_seed(2));
    let (counts, modules) = json.split_at(json.find("\"modules\"").unwrap());
    let (bin, mut reports) = (chores::setup::cuda_bin().unwrap(), 0);
    for _ in 0..40 {
        let mut damage = |word: &str| {
            let rest = word.trim_start_matches(|c: char| c.is_ascii_digit());
            let number =
                ["0", "1", "1000000", "4294967295", "18446744073709551615"][random.usize(..5)];
            if rest.len() < word.len() && random.u32(..40) == 0 {
                format!("{number}{rest}")
            } else {
                word.into()
            }
        };
        let json = counts.split_inclusive(' ').map(&mut damage).collect::<String>() + modules;
        let Ok(profile) = Profile::parse(json.as_bytes()) else { continue };
        if let Ok(prediction) = Prediction::new(&profile, Gpu::named("a100").unwrap(), &bin) {
            let all =
                [prediction.to_string(), prediction.to_json(), prediction.to_html(&profile, &bin)];
            assert!(all.iter().all(|report| report.contains("strided")));
            reports += 1;
        }
    }
    assert!(reports >= 10, "only {reports} could be read");
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn the_page_stands_alone_and_the_users_source_stays_text() {
    let (folder, name) = (tempfile::tempdir().unwrap(), "a&b'.cu");
    let source = include_str!("cases.cu").replace("to[16 *", "</table><script>&lt; to[16 *");
    fs::write(folder.path().join(name), source).unwrap();
    let files = |line: &str| {
        if line.contains("cases.cu\"") {
            format!(".file 1 \"{name}\"\n")
        } else {
            format!("{line}\n")
        }
    };
    let ptx =
        CASES.lines().map(files).collect::<String>() + "// .instance strided k::strided<b, &u8>\n";
    let json = strided(&ptx);
    let prediction = harness::predict(&json, Gpu::named("a100").unwrap());
    let page = prediction.to_html(&Profile::parse(json.as_bytes()).unwrap(), folder.path());

    assert!(page.contains("k::strided&lt;b, &amp;u8&gt;") && page.contains("<h3>a&amp;b'.cu</h3>"));
    assert!(["<script", "href", "src=", "url("].iter().all(|it| !page.contains(it)), "{page}");
    let costly = page
        .lines()
        .find(|line| line.contains("&lt;/table&gt;&lt;script&gt;&amp;lt; to[16"))
        .unwrap();
    assert!(costly.contains("--cost:0.9") || costly.contains("--cost:1.0"), "{costly}");
    assert_eq!(page.matches("<div class=\"bar").count(), predict::Limit::ALL.len());
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn a_kernel_that_the_gpu_cannot_run_says_why() {
    let why = |json: String| {
        let (profile, bin) =
            (Profile::parse(json.as_bytes()).unwrap(), chores::setup::cuda_bin().unwrap());
        format!("{:#}", Prediction::new(&profile, Gpu::named("t4").unwrap(), &bin).unwrap_err())
    };
    let newer = strided(&CASES.replace(".target sm_75", ".target sm_80"));
    assert_eq!(why(newer), "the PTX is for sm_80 and later, and the t4 is sm_75");
    let larger = why(strided(&CASES).replace("\"dynamic_shared\": 0", "\"dynamic_shared\": 90000"));
    assert!(
        larger.contains("`strided` cannot run on the t4") && larger.contains("90000 bytes"),
        "{larger}"
    );
}
