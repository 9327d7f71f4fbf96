//! The one way for a test to leave a check out.
//!
//! A test that returns early passes, and nobody learns that it checked nothing. So it first calls
//! [`skip`]. `scripts/test` ends with the list of these calls, and in CI it fails unless each of
//! them is for [`Missing::Hardware`].

use std::fs::File;
use std::io::Write;

/// Names the file in which `scripts/test` gathers skips, one on each line: kind, reason and test,
/// with tabs between them.
const LIST_VARIABLE: &str = "PERFOLIO_SKIPS";

/// What the machine lacks.
#[derive(Clone, Copy, Debug)]
pub enum Missing {
    /// Something that cannot be installed, such as performance counters or a second CPU.
    Hardware,
    /// Anything else: a program, root, a kernel setting or a variable.
    Setup,
}

/// Says that the running test leaves a check out, and why. Call it on the test's own thread.
pub fn skip(missing: Missing, reason: &str) {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    let reason = reason.replace(['\t', '\n'], " ");
    // Not `eprintln!`, whose output is hidden when the test passes.
    writeln!(std::io::stderr(), "skipped in {test}: {reason}").expect("standard error is open");

    if let Some(path) = std::env::var_os(LIST_VARIABLE) {
        let kind = match missing {
            Missing::Hardware => "hardware",
            Missing::Setup => "setup",
        };
        let mut list = File::options().append(true).open(path).expect("the list of skips exists");
        // One write, so that the lines of tests that run at once do not mix.
        let line = format!("{kind}\t{reason}\t{test}\n");
        list.write_all(line.as_bytes()).expect("the list of skips can grow");
    }
}
