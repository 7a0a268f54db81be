//! Picks the back end, once a process.

use std::io::{Write, stderr};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::error::SelectError;
use crate::library::Driver;
use crate::{Backend, Choice, Selection};

pub(crate) struct Selected {
    selection: Selection,
    /// `None` on the simulator.
    pub(crate) driver: Option<Driver>,
}

static SELECTED: OnceLock<Selected> = OnceLock::new();

/// Held while selecting. Keeps the last refusal, so that a driver call made after `cuda` was
/// refused fails too, and does not quietly pick the simulator.
fn lock_refusal() -> MutexGuard<'static, Option<SelectError>> {
    static REFUSAL: Mutex<Option<SelectError>> = Mutex::new(None);
    REFUSAL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Selects the back end of this process.
///
/// Once a call has succeeded, later ones return the same selection, or an error if they ask for
/// the other back end. After a failure, another choice can be tried.
pub fn select(choice: Choice) -> Result<&'static Selection, SelectError> {
    let mut refusal = lock_refusal();
    let selected = match SELECTED.get() {
        Some(selected) => selected,
        None => open(choice).inspect_err(|error| *refusal = Some(error.clone()))?,
    };
    match (choice, selected.selection.backend) {
        (Choice::Cuda, backend @ Backend::Sim) | (Choice::Sim, backend @ Backend::Cuda) => {
            Err(SelectError::invalid(format!("this process already uses the `{backend}` back end")))
        }
        _ => Ok(&selected.selection),
    }
}

/// The back end for a driver call, or the code to fail it with. If the program has not called
/// [`select`], nobody else can explain the outcome, so this does.
pub(crate) fn for_call() -> Result<&'static Selected, u32> {
    let mut refusal = lock_refusal();
    if let Some(selected) = SELECTED.get() {
        return Ok(selected);
    }
    if let Some(error) = &*refusal {
        return Err(error.code);
    }
    match Choice::from_env().and_then(open) {
        Ok(selected) => {
            if let Some(reason) = selected.selection.fallback {
                _ = writeln!(stderr(), "note: running on the simulated device: {reason}");
            }
            Ok(selected)
        }
        Err(error) => {
            _ = writeln!(stderr(), "error: {}", error.to_string().replace('\n', "\n  "));
            Err(refusal.insert(error).code)
        }
    }
}

fn open(choice: Choice) -> Result<&'static Selected, SelectError> {
    let (fallback, driver) = match (choice != Choice::Sim).then(Driver::open).transpose() {
        Ok(driver) => (None, driver),
        Err(error) if choice == Choice::Auto && cfg!(feature = "sim") => {
            (Some(error.fallback.ok_or(error)?), None)
        }
        Err(error) => return Err(error),
    };
    let backend = if driver.is_some() { Backend::Cuda } else { Backend::Sim };
    if backend == Backend::Sim {
        check_simulator().map_err(SelectError::invalid)?;
    }
    Ok(SELECTED.get_or_init(|| Selected { selection: Selection { backend, fallback }, driver }))
}

fn check_simulator() -> Result<(), String> {
    #[cfg(feature = "sim")]
    return simulator::check_settings();
    #[cfg(not(feature = "sim"))]
    Err("this program was built without the simulator (the `sim` feature)".into())
}
