use super::*;

fn cost(rule: &str, code: &str) -> Option<f64> {
    cost_of(&format!("loop \"x\": {rule}"), code)
}

fn cost_of(rule: &str, code: &str) -> Option<f64> {
    both_costs(rule, code).map(|cost| cost.instructions)
}

/// The instructions have the labels 0x0, 0x1 and so on. One sets scoreboard 2 with `>2`, and
/// waits for it with `<2`.
fn both_costs(rule: &str, code: &str) -> Option<Cost> {
    let lines = code.split(';').enumerate().map(|(at, text)| {
        let board = |sign| text.split_once(sign).map(|it| it.1[..1].parse::<u64>().unwrap());
        let word = board('>').unwrap_or(7) << 46 | board('<').map_or(0, |it| 1 << (52 + it));
        let text = text.split(['<', '>']).next().unwrap();
        format!("{at:#x}:\n/*0*/ {text};\n/* {word:#x} */\n")
    });
    let source = format!("__global__ void k() {{\n  // Hot {rule}\n");
    HotLoop::all_in(&source).unwrap()[0].cost(&predict::machine::read(&lines.collect::<String>()))
}

#[test]
fn loads_in_flight_together_are_one_round_trip() {
    for (rule, code, trips) in [
        ("path", "LDG >0; LDG >1; FADD <0; FADD <1; EXIT", 1.0),
        ("path", "LDG >0; FADD <0; LDG >1; FADD <1; EXIT", 2.0),
        ("path", "LDG >0; LDG >1 <0; LDS >2 <1; FADD <2; EXIT", 2.0),
        ("loop", "LDG >0; LDG >1; FADD <0; FADD <1; @P0 BRA 0x0", 0.5),
        // Each iteration uses what the one before loaded.
        ("loop", "FADD <0; LDG >0; @P0 BRA 0x0", 1.0),
        ("loop", "LDS >0; FADD <0; @P0 BRA 0x0", 0.0),
    ] {
        let cost = both_costs(&format!("{rule} \"x\": 1 FADD"), code).unwrap();
        assert_eq!(cost.round_trips, trips, "{code}");
    }
}

#[test]
fn a_path_goes_through_the_work_that_is_named() {
    let code = "@P0 BRA 0x3; I2F; MUFU.RCP; LDG.E; LDG.E; @P0 EXIT; BPT.TRAP";
    assert_eq!(cost_of("path \"x\": 2 LDG", code), Some(4.0));
    assert_eq!(cost_of("path \"x\": 1 LDG, through I2F", code), Some(6.0));
}

#[test]
fn a_loop_on_a_path_goes_round_for_the_missing_marks() {
    let cost = both_costs("path \"x\": 3 LDG", "S2R; LDG >0; FADD <0; @P0 BRA 0x1; EXIT");
    assert_eq!(cost, Some(Cost { instructions: 11.0, round_trips: 3.0 }));
}

#[test]
fn the_unrolled_loop_is_the_hot_one() {
    let code = "LDG.E.64; LDG.E; FADD; @P0 BRA 0x0; LDG.E; FADD; @P0 BRA 0x4; @P1 BRA 0x0; EXIT";
    assert_eq!(cost("1 LDG", code), Some(4.0 / 3.0));
    assert_eq!(cost("3 LDG", code), Some(4.0));
    assert_eq!(cost("1 STG", code), None);
}

#[test]
fn a_turn_takes_the_work_and_avoids_slow_paths() {
    let guarded = "@P0 BRA 0x3; LDG.E; FADD; @P0 BRA 0x0; EXIT";
    assert_eq!(cost("1 LDG", guarded), Some(4.0));
    let slow = "MUFU.RSQ; @P0 BRA 0x4; CALL.REL 0x9; BRA 0x7; FMUL; FFMA; FFMA; @P0 BRA 0x0";
    assert_eq!(cost("1 MUFU.RSQ", slow), Some(6.0));
    assert_eq!(cost("1 LDG", "LDG.E; CALL.REL 0x9; @P0 BRA 0x0"), Some(1002.0));
}

#[test]
fn a_path_runs_from_the_start_to_the_exit_after_the_work() {
    let code = "S2R; @P0 EXIT; @P0 BRA 0x7; LDG.E; @P1 BRA 0x9; STG.E; EXIT; STG.E; EXIT; BPT.TRAP";
    assert_eq!(cost_of("path \"x\": 1 LDG, no more barriers", code), Some(7.0));
}

#[test]
fn other_opcodes_tell_loops_apart() {
    let code = "LDG.E; FADD; @P0 BRA 0x0; LDG.E.128; STG.E.128; @P0 BRA 0x3";
    assert_eq!(cost("1 LDG, no STG", code), Some(3.0));
    assert_eq!(cost("1 LDG, with FADD", code), Some(3.0));
    assert_eq!(cost("1 STG", code), Some(0.75));
}

#[test]
fn a_malformed_line_is_named() {
    for line in ["\"x\": 0 LDG", "x: 1 LDG", "\"x\": 1 LDG, and STG"] {
        let error = HotLoop::all_in(&format!("__global__ void k(\n{HEADING}{line}")).unwrap_err();
        assert!(error.to_string().starts_with("line 2 of the baselines"), "{error}");
    }
}

#[test]
fn a_kernels_name_follows_its_attributes() {
    for start in ["sum(", "sum (", "__launch_bounds__(256, 2) sum(", "__maxnreg__(40)sum("] {
        let source = format!("__global__ void {start}int n) {{\n// Hot loop \"x\": 1 LDG\n");
        assert_eq!(HotLoop::all_in(&source).unwrap()[0].kernel, "sum");
    }
}
