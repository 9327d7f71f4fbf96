//! How the adapters that are programs end: their messages and exit statuses. This crate's API is not
//! stable.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

/// A guest program that was started, and whose bundle is written.
pub struct Profiled {
    /// How much ran, such as `12 cycles`.
    pub amount: String,
    /// Why it stopped early.
    pub failure: Option<String>,
}

/// Says how it went. The status is 0, 1 if the guest program failed, or 2 for bad input.
pub fn conclude(outcome: Result<Profiled, String>, bundle: &Path) -> ExitCode {
    let wrote = |amount| format!("Wrote {amount} to {}", bundle.display());
    let (message, status) = match outcome {
        Ok(Profiled { amount, failure: None }) => (wrote(amount), 0),
        Ok(Profiled { amount, failure: Some(failure) }) => {
            (format!("The program failed: {failure}\n{}", wrote(amount)), 1)
        }
        Err(error) => (format!("error: {error}"), 2),
    };
    // With nowhere to say it, the status still does.
    let _ = writeln!(io::stderr(), "{message}");
    ExitCode::from(status)
}

/// The warning that the bundle of a failed program carries.
pub fn stopped_early(failure: impl Display) -> String {
    format!("the execution stopped early: {failure}")
}

/// Makes an error name its file.
pub fn about<E: Display>(path: &Path) -> impl Fn(E) -> String {
    move |cause| format!("{}: {cause}", path.display())
}
