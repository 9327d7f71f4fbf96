//! The wrapper: it runs in a compiler's process, and becomes the compiler with its timings on.
//!
//! Whatever goes wrong here, the compiler is run as the build asked for it.

mod call;
mod clang;
mod gcc;
mod rustc;

use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use self::call::{Call, Refusal};
use super::folder::Folder;

/// A compiler fails if it cannot write its timings, so it is asked only while they are sure to fit.
const LEAST_FREE_BYTES: u64 = 256 << 20;

/// Replaces this process with the compiler `program`, and returns only if that cannot be started.
///
/// `kind` is `clang`, `rustc` or `gcc`. `words` are the compiler's name and its arguments.
pub fn run_compiler(kind: &str, program: &Path, words: &[OsString]) -> io::Error {
    let call = Call { program, words };
    if let Some(folder) = Folder::of_job() {
        let timings = folder.timings(std::process::id() as i32);
        let reason = match with_timings(kind, &call, &folder, &timings) {
            Ok(mut command) => {
                let error = command.exec();
                let _ = fs::remove_dir_all(timings);
                Some(error.to_string())
            }
            Err(Refusal::CompilesNothing) => None,
            Err(Refusal::Cannot(reason)) => Some(reason),
        };
        if let Some(reason) = reason {
            folder.add_note(&format!(
                "{} ran without timing its passes: {reason}.",
                program.display()
            ));
        }
    }
    call.as_given().exec()
}

/// Makes the folder `timings`, and a command that writes into it.
fn with_timings(
    kind: &str,
    call: &Call,
    folder: &Folder,
    timings: &Path,
) -> Result<Command, Refusal> {
    let request = match kind {
        "clang" => clang::request(call, folder, timings)?,
        "rustc" => rustc::request(call, folder, timings)?,
        _ => gcc::request(call, folder, timings)?,
    };
    if !folder.shares_namespace() {
        return Err(Refusal::because("it is in a sandbox with process ids of its own"));
    }
    if folder.free_bytes() < LEAST_FREE_BYTES {
        return Err(Refusal::because("the temporary folder is nearly full; set TMPDIR to another"));
    }
    fs::create_dir(timings)?;
    if let Some(path) = request.users_file {
        std::os::unix::fs::symlink(std::path::absolute(path)?, timings.join("link"))?;
    }
    Ok(request.command)
}
