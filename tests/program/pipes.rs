//! Pipes, redirections, links and odd names, as a Unix shell has them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::support::{Folder, Run, Test, assert_has};

fn folder() -> Folder {
    Folder::with_raw("a.bin", &[1.0, 2.0, 3.0, 4.0])
}

/// Runs a script in which `host` is the program.
fn shell(folder: &Folder, script: &str) -> Run {
    let mut sh = Command::new("sh");
    sh.args(["-c", &format!("host() {{ \"$0\" \"$@\"; }}; {script}")]);
    folder.finish(sh.arg(folder.command("").get_program()), &[])
}

#[test]
fn a_pipe_gets_the_data_alone() {
    let folder = folder();
    for output in ["/dev/stdout", "/dev/fd/3 3>&1"] {
        let script =
            format!("cat a.bin | host add /dev/stdin a.bin --shape 2x2 -o {output} | cat >c");
        assert_has(&shell(&folder, &script).passed().stderr, &["Wrote /dev/", "Back end"]);
        assert_eq!(folder.read_raw("c"), [2.0, 4.0, 6.0, 8.0]);
    }
}

#[test]
fn a_redirection_that_appends_still_appends() -> Test {
    let folder = folder();
    for trace in ["/dev/stdout >>log", "- >>log", "/dev/fd/4 4>>log"] {
        folder.write("log", "earlier\n");
        shell(&folder, &format!("host streams --trace {trace}")).passed();
        let log = fs::read_to_string(folder.path("log"))?;
        let added = log.strip_prefix("earlier\n").expect("the old text");
        assert!(serde_json::from_str::<serde_json::Value>(added)?["traceEvents"].is_array());
    }
    Ok(())
}

#[test]
fn a_folder_that_is_at_fault_is_named() -> Test {
    let folder = folder();
    folder.write_raw("big.bin", &[0.0; 4096]);
    fs::create_dir(folder.path("small"))?;
    for (limit, name) in [("", "gone"), ("ulimit -f 1;", "small")] {
        let script =
            format!("{limit} export TMPDIR={name}; cat big.bin | host pipeline - --dtype u8");
        shell(&folder, &script).failed(1, &[&format!("temporary folder, {name},"), "TMPDIR"]);
    }

    // Root may write anywhere, so for it the folder is missing instead.
    fs::set_permissions(folder.path("small"), PermissionsExt::from_mode(0o555))?;
    let name = if fs::write(folder.path("small/probe"), "").is_ok() { "gone" } else { "small" };
    let run = folder.run(&format!("add a.bin a.bin -o {name}/c.bin"));
    run.failed(1, &["no file can be made in the folder", &format!("/{name}: ")]);
    Ok(())
}

#[test]
fn the_trace_may_not_reach_the_output_through_a_link() -> Test {
    let folder = folder();
    symlink("c.bin", folder.path("link.bin"))?;
    for args in ["-o c.bin --trace link.bin", "-o link.bin --trace c.bin"] {
        folder.run(&format!("add a.bin a.bin {args}")).failed(1, &["would overwrite"]);
        assert_eq!(folder.list(), ["a.bin", "link.bin"]);
    }
    Ok(())
}

#[test]
fn escape_codes_in_a_name_are_shown_escaped() {
    let (folder, name) = (folder(), "\x1b[31m\u{9b}x.bin");
    for args in [
        format!("pipeline {name}"),
        format!("--ptx {name}"),
        format!("bench --peers {name}"),
        format!("add a.bin a.bin -o {name}"),
        format!("add {name} a.bin -o c.bin"),
        format!("pipeline a.bin {name}"),
    ] {
        let text = folder.run(&args).to_string();
        assert!(!text.contains(['\x1b', '\u{9b}']), "{text:?}");
        assert_has(&text, &["\\u{9b}x.bin"]);
    }
}
