//! Signals end a process, so each test here runs itself again as a child.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use array_files::{Sink, remove_partial_outputs_on_signal};

use crate::{Folder, like};

const CHILD: &str = "ARRAY_FILES_TEST_CHILD";

/// Starts the calling test again in `folder`, after the shell command `set_up`. In the child, this
/// writes most of an output, says "ready", and finishes once stdin closes.
fn start_writer(folder: &Folder, set_up: &str) -> Child {
    if std::env::var_os(CHILD).is_some() {
        // A test run in the background inherits an ignored SIGINT.
        // SAFETY: the default action involves no handler.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
        remove_partial_outputs_on_signal();
        let like = like(&[4096], "|u1");
        let result = Sink::create("out.bin".as_ref(), &like).and_then(|mut sink| {
            sink.write(&[1.0; 4000])?;
            eprintln!("ready");
            std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
            sink.write(&[1.0; 96])?;
            sink.finish()
        });
        std::process::exit(result.map_err(|error| eprintln!("{error}")).is_err().into());
    }
    folder.file("out.bin", b"old");
    Command::new("sh")
        .args(["-c", &format!("{set_up}; exec \"$@\""), "sh"])
        .arg(std::env::current_exe().unwrap())
        .args([std::thread::current().name().unwrap(), "--exact", "--nocapture"])
        .env(CHILD, "1")
        .current_dir(folder.path(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn first_line(child: &mut Child) -> String {
    BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap()
}

fn send(child: &mut Child, signal: i32) {
    assert_eq!(first_line(child), "ready");
    // SAFETY: no memory is passed, and the child has not been waited for, so the id is its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

fn assert_untouched(folder: &Folder) {
    assert_eq!(folder.names(), ["out.bin"]);
    assert_eq!(std::fs::read(folder.path("out.bin")).unwrap(), b"old");
}

#[test]
fn a_signal_leaves_no_partial_output() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let folder = Folder::new();
        let mut child = start_writer(&folder, ":");
        let _keep_open = child.stdin.take();
        send(&mut child, signal);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_untouched(&folder);
    }
}

#[test]
fn nohup_still_works() {
    let folder = Folder::new();
    let mut child = start_writer(&folder, "trap '' HUP");
    send(&mut child, libc::SIGHUP);
    assert!(child.wait().unwrap().success());
    assert_eq!(crate::read(&folder.path("out.bin")).unwrap().values, [1.0; 4096]);
}

#[test]
fn a_limit_on_file_size_is_an_ordinary_error() {
    let folder = Folder::new();
    let mut child = start_writer(&folder, "ulimit -f 10");
    crate::assert_has(&first_line(&mut child), "cannot write out.bin: File too large");
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_untouched(&folder);
}
