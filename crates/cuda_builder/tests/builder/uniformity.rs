//! A block's or a warp's call builds just if all its threads make it. The kernels are in
//! `tests/uniformity`.

use crate::project::{Project, Run, dependency};

fn build(name: &str, source: &str) -> Run {
    let project = Project::new(name);
    project.kernel_manifest(&["gpu-kernel", "gpu-algorithm-kernels"].map(dependency).concat());
    project.kernels(&format!("{source}\nextern crate alloc;")).run()
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn calls_that_threads_make_together_build() {
    let source = include_str!("../uniformity/uniform.txt");
    let run = build("uniform", source);
    assert_eq!(run.ptx().matches("// .safe ").count(), source.matches("#[kernel]").count());
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_call_that_some_threads_may_skip_names_its_line_and_the_branch() {
    let source = include_str!("../uniformity/divergent.txt");
    let run = build("divergent", source);
    let lines: Vec<&str> = run.fails_with(&["help: call it outside"]).stderr.lines().collect();
    let helps = [
        ("guarded", "neutral value"),
        ("strided", "leave the loop"),
        ("left_a_loop", "leave the loop"),
        ("lanes_that_skip", "a whole warp may"),
    ];
    for (name, help) in helps {
        let start = lines.iter().position(|it| it.ends_with(&format!("::{name}`"))).unwrap();
        assert!(lines[start..start + 5].concat().contains(help), "{name}");
    }
    let (mut message, mut checked) = (String::new(), 0);
    for (number, line) in (2..).zip(source.lines()) {
        if let Some((_, rest)) = line.split_once("#[kernel] fn ").or(line.split_once("// kernel "))
        {
            let name = rest.split('(').next().unwrap();
            let is_it =
                |it: &&str| ["`", "<"].iter().any(|end| it.contains(&format!("::{name}{end}")));
            let start =
                lines.iter().position(is_it).unwrap_or_else(|| panic!("`{name}` is not refused"));
            message = lines[start..start + 3].join("\n");
        }
        let Some((_, marks)) = line.split_once(" // ") else { continue };
        let has = |part: String| assert!(message.contains(&part), "no {part:?} in\n{message}");
        if let Some((_, call)) = marks.split_once("call ") {
            has(format!("`{call}` may be"));
            has(format!("--> kernels/src/lib.rs:{number}\n"));
            checked += 1;
        }
        if marks.starts_with("branch") {
            has(format!("at kernels/src/lib.rs:{number},"));
        }
    }
    assert_eq!(checked, run.stderr.matches("may be called by only some").count());
}
