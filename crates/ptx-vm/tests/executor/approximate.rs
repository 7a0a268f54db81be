//! Under a seed, approximate instructions err as far as the ISA allows, and no further.

use crate::Trial;

fn results(mnemonic: &str, inputs: &[f32], seed: u64) -> Vec<f32> {
    let divisor = if mnemonic.starts_with("div") { ", 0f40400000" } else { "" };
    let body = format!(
        "mad.wide.u32 %d0, %t, 4, %data; ld.global.b32 %r0, [%d0];
        {mnemonic}.f32 %r0, %r0{divisor}; st.global.b32 [%d0], %r0;"
    );
    let trial = Trial { seed, ..Trial::new(&body, 1, inputs.len() as u32) };
    bytemuck::cast_slice(&trial.result(bytemuck::cast_slice(inputs).into())).into()
}

#[test]
fn errors_reach_their_bound_on_both_sides() {
    /// A result's error, as a share of what is allowed.
    type Share = fn(f64, f32) -> f64;
    type Function = fn(f64) -> f64;
    fn floats(exact: f64, got: f32) -> f64 {
        f64::from(got.to_bits()) - f64::from((exact as f32).to_bits())
    }
    let cases: [(&str, Function, Share); 10] = [
        ("ex2.approx", f64::exp2, |exact, got| floats(exact, got) / 2.0),
        ("rcp.approx.ftz", f64::recip, floats),
        ("div.approx", |a| a / 3.0, |exact, got| floats(exact, got) / 2.0),
        ("div.full", |a| a / 3.0, |exact, got| floats(exact, got) / 2.0),
        ("sqrt.approx", f64::sqrt, |exact, got| (f64::from(got) / exact - 1.0) * 23_f64.exp2()),
        (
            "rsqrt.approx",
            |a| a.sqrt().recip(),
            |exact, got| (f64::from(got) / exact - 1.0) * 22.9_f64.exp2(),
        ),
        ("tanh.approx", f64::tanh, |exact, got| (f64::from(got) / exact - 1.0) * 11_f64.exp2()),
        ("lg2.approx", f64::log2, |exact, got| {
            (f64::from(got) - exact) / exact.max(1.0) * 22_f64.exp2()
        }),
        ("sin.approx", f64::sin, |exact, got| (f64::from(got) - exact) * 20.5_f64.exp2()),
        ("cos.approx", f64::cos, |exact, got| (f64::from(got) - exact) * 20.5_f64.exp2()),
    ];
    let inputs: Vec<f32> = (0..1000_u16).map(|i| 0.6 + f32::from(i) * 0.0051).collect();
    for (mnemonic, function, share) in cases {
        let exact: Vec<f64> = inputs.iter().map(|&input| function(input.into())).collect();
        let rounded: Vec<f32> = exact.iter().map(|&exact| exact as f32).collect();
        assert_eq!(results(mnemonic, &inputs, 0), rounded, "{mnemonic}");

        let got = results(mnemonic, &inputs, 7);
        let shares = exact.iter().zip(&got).map(|(&exact, &got)| share(exact, got));
        let (low, high) = shares.fold((0_f64, 0_f64), |(low, high), x| (low.min(x), high.max(x)));
        let reaches = |far: f64| (0.95..1.000_001).contains(&far);
        assert!(reaches(-low) && reaches(high), "{mnemonic}: {low} to {high}");
        assert!(got == results(mnemonic, &inputs, 7) && got != results(mnemonic, &inputs, 8));
    }
}

#[test]
fn special_values_stay_exact() {
    let inf = f32::INFINITY;
    assert_eq!(results("ex2.approx", &[0.0, -inf, inf], 7), [1.0, 0.0, inf]);
    assert_eq!(results("tanh.approx", &[0.0, -inf, 1e-40], 7), [0.0, -1.0, 1e-40]);
    assert_eq!(results("rsqrt.approx.ftz", &[0.0, inf, 1e-40], 7), [inf, 0.0, inf]);
}
