//! clang's `-ftime-trace`. It is given to `clang -cc1`, the compiler proper, so that the driver has
//! already applied configuration files and `CCC_OVERRIDE_OPTIONS`, and never sees the flag.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustix::process::{Signal, set_parent_process_death_signal};

use super::call::{Call, Refusal, Request, TIMINGS_VARIABLE, after, joined, preload};
use crate::compilers::folder::Folder;
use crate::procfs;

/// Without it, clang leaves out the calls under 500 microseconds, and they would get no samples.
const EVERY_CALL: &str = "-ftime-trace-granularity=0";
/// Known from version 16 on.
const NAMED_TRACE: &str = "-ftime-trace=";

pub(super) fn request(call: &Call, folder: &Folder, timings: &Path) -> Result<Request, Refusal> {
    end_with_driver(call);
    let arguments = call.arguments();
    let has = |flag: &str| arguments.iter().any(|word| word == flag);
    if ["-E", "-Eonly", "-version", "--version", "-help", "--help"].into_iter().any(has) {
        return Err(Refusal::CompilesNothing);
    }
    let mut command = call.as_given();
    if let Some(path) = users_trace(arguments) {
        return Ok(Request { command, users_file: Some(path) });
    }
    if has("-gcodeview") || has("-fembed-bitcode=all") {
        return Err(Refusal::because("it was told to store its flags in its output"));
    }
    let trace = timings.join("trace.json");
    match folder.probed(call.program, |scratch| supported_flag(call, scratch).into()).as_str() {
        "" => return Err(Refusal::because("it has no `-ftime-trace`, which came with clang 9")),
        NAMED_TRACE => _ = command.arg(joined(NAMED_TRACE, &trace)),
        _ if writes_json(arguments) => {
            return Err(Refusal::because(
                "before version 16, its trace cannot be told from other JSON output",
            ));
        }
        flag => {
            command.arg(flag).env(TIMINGS_VARIABLE, trace);
            preload(&mut command, &folder.hook("clang"));
        }
    }
    command.arg(EVERY_CALL);
    Ok(Request { command, users_file: None })
}

/// The driver would have compiled in its own process, so that killing it would have ended the work.
fn end_with_driver(call: &Call) {
    let parent = std::os::unix::process::parent_id() as i32;
    if std::fs::read_link(procfs::path(parent, "exe")).is_ok_and(|program| program == call.program)
    {
        // At worst the compiler finishes its file.
        let _ = set_parent_process_death_signal(Some(Signal::TERM));
    }
}

/// The best flag for a trace that this clang knows; empty if it knows none.
fn supported_flag(call: &Call, scratch: &Path) -> &'static str {
    let Ok(output) = call.probe(scratch).args(["-cc1", "--help"]).output() else { return "" };
    let help = String::from_utf8_lossy(&output.stdout);
    [NAMED_TRACE, "-ftime-trace"].into_iter().find(|flag| help.contains(flag)).unwrap_or("")
}

/// Where the call's own flags make it write a trace.
fn users_trace(arguments: &[OsString]) -> Option<PathBuf> {
    let mut beside_output = output(arguments).with_extension("json");
    if beside_output.as_os_str().is_empty() {
        beside_output = ".json".into();
    }
    match arguments.iter().rev().find_map(|word| after(word, NAMED_TRACE)).map(Path::new) {
        Some(named) if named.is_dir() => Some(named.join(beside_output.file_name()?)),
        Some(named) => Some(named.into()),
        None => arguments.iter().any(|word| word == "-ftime-trace").then_some(beside_output),
    }
}

fn output(arguments: &[OsString]) -> &Path {
    let flag = arguments.windows(2).rfind(|pair| pair[0] == "-o");
    flag.map_or(Path::new(""), |pair| Path::new(&pair[1]))
}

fn writes_json(arguments: &[OsString]) -> bool {
    let statistics = arguments.iter().filter_map(|word| after(word, "-stats-file=")).map(Path::new);
    statistics
        .chain([output(arguments)])
        .any(|path| path.extension().is_some_and(|it| it == "json"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_trace_is_found_where_each_version_writes_it() {
        for (line, expected) in [
            ("-cc1 -o out/a.cpp.o a.cpp", None),
            ("-cc1 -ftime-trace-granularity=5 -o a.o a.cpp", None),
            ("-cc1 -ftime-trace -o out/a.cpp.o a.cpp", Some("out/a.cpp.json")),
            ("-cc1 -ftime-trace -ftime-trace=/ -o out/a.o a.cpp", Some("/a.json")),
            ("-cc1 -ftime-trace=mine.json -o a.o a.cpp", Some("mine.json")),
        ] {
            let arguments: Vec<_> = line.split(' ').map(OsString::from).collect();
            assert_eq!(users_trace(&arguments), expected.map(PathBuf::from), "{line}");
        }
    }
}
