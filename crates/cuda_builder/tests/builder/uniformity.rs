//! A block's or a warp's call builds just if all its threads make it. The kernels are in
//! `tests/uniformity`.

use crate::project::{Project, Run, repository};

fn build(name: &str, source: &str) -> Run {
    let dependency = |name: &str| {
        let path = repository().join("crates").join(name).display().to_string();
        format!("{name} = {{ path = {} }}\n", toml::Value::from(path))
    };
    let project = Project::new(name);
    project.kernel_manifest(&["gpu-kernel", "gpu-algorithm-kernels"].map(dependency).concat());
    project.kernels(&format!("{source}\nextern crate alloc;")).run()
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn calls_that_threads_make_together_build() {
    let source = include_str!("../uniformity/uniform.txt");
    let run = build("uniform", source);
    assert_eq!(run.ptx().matches(".entry ").count(), source.matches("#[kernel]").count());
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
        let mut expected = Vec::new();
        if let Some((_, call)) = marks.split_once("call ") {
            expected
                .extend([format!("`{call}` may be"), format!("--> kernels/src/lib.rs:{number}\n")]);
            checked += 1;
        }
        expected.extend(
            marks.starts_with("branch").then(|| format!("at kernels/src/lib.rs:{number},")),
        );
        assert!(expected.iter().all(|it| message.contains(it)), "{expected:?} in\n{message}");
    }
    assert_eq!(
        checked,
        lines.iter().filter(|it| it.contains("may be called by only some")).count()
    );
}
