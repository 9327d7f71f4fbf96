//! rustc's `-Z self-profile`. It is added after cargo and any wrappers have had their say, so it is
//! in no fingerprint and no cache's key.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::call::{Call, Refusal, Request, joined, preload};
use crate::compilers::folder::Folder;

/// The events to ask for, best first. `args` gives each query its subject, but has crashed some
/// versions; `function-args` still names the codegen units.
const EVENTS: [&str; 2] = ["default,llvm,args", "default,llvm,function-args"];
/// It makes the compiler print the keys of queries about traits and instances.
const PROBE_SOURCE: &str = "pub fn sum(all: &[u8]) -> u8 { all.iter().copied().sum() }";
/// A program names its libraries within this many bytes.
const HEAD_BYTES: u64 = 1 << 20;

pub(super) fn request(call: &Call, folder: &Folder, timings: &Path) -> Result<Request, Refusal> {
    let arguments = expanded(call.arguments());
    let only_prints = |word: &String| {
        matches!(word.as_str(), "-V" | "-vV" | "-Vv" | "--version" | "-h" | "--help" | "--explain")
            || word.starts_with("--print") && !arguments.iter().any(|it| it.starts_with("--emit"))
    };
    if arguments.is_empty() || arguments.iter().any(only_prints) || !is_compiler(call.program) {
        return Err(Refusal::CompilesNothing);
    }
    let mut command = call.as_given();
    if let Some(path) = users_profile(&arguments, std::process::id()) {
        return Ok(Request { command, users_file: Some(path) });
    }
    let events =
        folder.probed(call.program, |scratch| supported_events(call, folder, scratch).into());
    if events.is_empty() {
        return Err(Refusal::because("it does not accept `-Z self-profile`"));
    }
    add_flags(&mut command, timings, &events);
    // A call with unstable flags of its own is allowed them already, or is meant to fail.
    if values(&arguments, "-Z").next().is_none() {
        preload(&mut command, &folder.hook("rustc"));
    }
    Ok(Request { command, users_file: None })
}

fn add_flags(command: &mut Command, timings: &Path, events: &str) {
    command.arg(joined("-Zself-profile=", timings)).arg(format!("-Zself-profile-events={events}"));
}

/// rustup's proxy may have the name `rustc` too. It starts the real one, which is then asked.
fn is_compiler(program: &Path) -> bool {
    const LIBRARY: &[u8] = b"librustc_driver";
    let mut head = Vec::new();
    let read = File::open(program).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    read.is_ok() && head.windows(LIBRARY.len()).any(|text| text == LIBRARY)
}

/// The first of [`EVENTS`] with which this rustc compiles a small crate; empty if there is none.
fn supported_events(call: &Call, folder: &Folder, scratch: &Path) -> &'static str {
    let works = |events: &&str| {
        let mut command = call.probe(scratch);
        command.args(["probe.rs", "--crate-type=lib", "--emit=obj"]);
        // The build's job server is not this process's to use.
        command.env_remove("CARGO_MAKEFLAGS").env_remove("MAKEFLAGS").env_remove("MFLAGS");
        command.env("RUSTC_ICE", "0");
        add_flags(&mut command, scratch, events);
        preload(&mut command, &folder.hook("rustc"));
        command.output().is_ok_and(|output| output.status.success())
    };
    let is_written = fs::write(scratch.join("probe.rs"), PROBE_SOURCE).is_ok();
    EVENTS.into_iter().find(|events| is_written && works(events)).unwrap_or("")
}

/// The arguments, with each `@file` replaced by its lines.
fn expanded(arguments: &[OsString]) -> Vec<String> {
    let mut words = Vec::new();
    for word in arguments.iter().map(|word| word.to_string_lossy()) {
        match word
            .strip_prefix('@')
            .filter(|path| Path::new(path).is_file())
            .map(fs::read_to_string)
        {
            Some(Ok(text)) => words.extend(text.lines().map(String::from)),
            _ => words.push(word.into()),
        }
    }
    words
}

/// The values of a flag, each in the word after it or in the same word.
fn values<'a>(arguments: &'a [String], flag: &'a str) -> impl Iterator<Item = &'a str> {
    arguments.iter().enumerate().filter_map(move |(at, word)| match word.strip_prefix(flag)? {
        "" => arguments.get(at + 1).map(String::as_str),
        rest => Some(rest.trim_start_matches('=')),
    })
}

/// Where the call's own flags make it write a profile.
fn users_profile(arguments: &[String], pid: u32) -> Option<PathBuf> {
    let options =
        values(arguments, "-Z").map(|option| option.split_once('=').unwrap_or((option, ".")));
    let (_, folder) =
        options.filter(|(name, _)| matches!(*name, "self-profile" | "self_profile")).last()?;
    let name = values(arguments, "--crate-name").next().unwrap_or("unknown-crate");
    Some(Path::new(folder).join(format!("{name}-{pid:07}.mm_profdata")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_profile_is_found_however_the_flag_is_written() {
        for (line, expected) in [
            ("a.rs -Zself-profile-events=default", None),
            ("a.rs -Z self-profile", Some("./unknown-crate-0000042.mm_profdata")),
            ("--crate-name app -Zself-profile=out a.rs", Some("out/app-0000042.mm_profdata")),
        ] {
            let arguments: Vec<_> = line.split(' ').map(String::from).collect();
            assert_eq!(users_profile(&arguments, 42), expected.map(PathBuf::from), "{line}");
        }
    }
}
