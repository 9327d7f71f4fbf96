//! GCC's table of pass times, which `hooks/gcc.c` switches on in `cc1` and its siblings.

use std::path::Path;
use std::process::Command;

use super::call::{Call, Refusal, Request, TIMINGS_VARIABLE, preload};
use crate::compilers::folder::Folder;

const WORKS: &str = "works";

pub(super) fn request(call: &Call, folder: &Folder, timings: &Path) -> Result<Request, Refusal> {
    let has = |flag: &str| call.arguments().iter().any(|word| word == flag);
    if ["-E", "--help", "--version"].into_iter().any(has) {
        return Err(Refusal::CompilesNothing);
    }
    if folder.probed(call.program, |scratch| probe(call, folder, scratch).into()) != WORKS {
        return Err(Refusal::because("its timers cannot be started without changing its output"));
    }
    let mut command = call.as_given();
    add_hook(&mut command, folder, timings);
    // Without `-quiet`, GCC prints the table too.
    if has("-ftime-report") || !has("-quiet") {
        command.env("PERFOLIO_SHOW_TIMINGS", "1");
    }
    Ok(Request { command, users_file: None })
}

fn add_hook(command: &mut Command, folder: &Folder, timings: &Path) {
    command.env(TIMINGS_VARIABLE, timings.join("table"));
    preload(command, &folder.hook("gcc"));
}

/// Compiles nothing, to see whether the table is made and reaches its file.
fn probe(call: &Call, folder: &Folder, scratch: &Path) -> &'static str {
    let mut command = call.probe(scratch);
    add_hook(command.args(["-quiet", "/dev/null", "-o", "empty.s"]), folder, scratch);
    if command.output().is_ok() && scratch.join("table").exists() { WORKS } else { "" }
}
