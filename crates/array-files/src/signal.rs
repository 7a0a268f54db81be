//! Clean-up when the process is told to stop.

/// From now on, Ctrl-C, `SIGTERM` and `SIGHUP` remove every unfinished output, and then end the
/// process as they would have. Passing `ulimit -f` becomes a write error.
///
/// Call it early in `main`; further calls do nothing. A signal that the process was started with
/// ignored, as under `nohup`, stays ignored. It has an effect on Unix only.
pub fn remove_partial_outputs_on_signal() {
    #[cfg(unix)]
    {
        static ONCE: std::sync::Once = std::sync::Once::new();
        ONCE.call_once(|| {
            // The thread registers the signals itself, so that they keep their default action if
            // it cannot start. Either way the sender is dropped, which ends the wait.
            let (registered, wait) = std::sync::mpsc::channel();
            let thread = std::thread::Builder::new().name("signals".into());
            let _ = thread.spawn(|| unix::watch(registered));
            let _ = wait.recv();
        });
    }
}

#[cfg(unix)]
mod unix {
    use libc::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ, c_int};
    use signal_hook::iterator::Signals;

    pub fn watch(registered: std::sync::mpsc::Sender<()>) {
        let wanted = [SIGINT, SIGTERM, SIGHUP, SIGXFSZ].into_iter().filter(|&s| !is_ignored(s));
        let Ok(mut signals) = Signals::new(wanted) else { return };
        drop(registered);
        // Catching SIGXFSZ is enough: the write that raised it fails with "File too large".
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            // The lock is held to the end, so no other thread starts a file in the meantime.
            let mut partial_files = crate::output::partial_files();
            partial_files.clear();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    }

    fn is_ignored(signal: c_int) -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and a null new action only reads the old one.
        unsafe {
            let mut old: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut old) == 0
                && old.sa_sigaction == libc::SIG_IGN
        }
    }
}
