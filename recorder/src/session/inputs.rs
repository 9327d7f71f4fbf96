//! What each process works on, so that the compilers of one build can be told apart.
//!
//! Arguments may hold secrets, so nothing is taken but a crate's name or the path of a source file.
//! The bundle gets only as much of that path as tells it from the others.

use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use crate::procfs;
use crate::stream::{Event, Kind};
use crate::task::Task;

/// Assembly and object files are left out: in a build, their names are temporary.
const SOURCE_EXTENSIONS: &str = "c cc cpp cxx c++ cu m mm rs go zig d f f90 hs ml swift java kt \
    scala ll mlir clif wat wasm nr masm cairo circom sol lean v py rb pl lua jl js mjs cjs ts sh";

#[derive(Default)]
pub(super) struct Inputs {
    /// The kernel tells of an exec before the new arguments can be read.
    unread: HashSet<i32>,
}

impl Inputs {
    /// Takes events in time order, and gives the event that is to follow this one, if any.
    pub(super) fn handle<S>(&mut self, event: &Event<S>) -> Option<Event<S>> {
        let pid = event.task.pid;
        let is_new = matches!(event.kind, Kind::Name { .. }) && event.task.is_leader();
        if !self.unread.remove(&pid) && !is_new {
            return None;
        }
        let words = procfs::command_line(pid);
        if words.is_empty() && procfs::has_memory(pid) {
            self.unread.insert(pid);
        }
        let input = input(&words, |file| {
            procfs::path(pid, "cwd").join(file).canonicalize().ok().filter(|path| path.is_file())
        })?;
        Some(Event::new(event.time_ns?, Task::leader(pid), Kind::Input(input)))
    }
}

/// `locate` gives the absolute path of a file that exists.
fn input(words: &[String], locate: impl Fn(&Path) -> Option<PathBuf>) -> Option<String> {
    let crate_name = words.windows(2).find_map(|pair| match pair[0].as_str() {
        "--crate-name" => Some(pair[1].as_str()),
        _ => pair[1].strip_prefix("--crate-name="),
    });
    crate_name.map(String::from).or_else(|| {
        let arguments = words.windows(2).filter(|pair| pair[0] != "-o");
        let mut paths = arguments.map(|pair| Path::new(&pair[1])).filter(|path| is_source(path));
        // A link keeps its own name.
        let found = paths.find_map(|path| Some(locate(path)?.with_file_name(path.file_name()?)))?;
        found.into_os_string().into_string().ok()
    })
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|found| SOURCE_EXTENSIONS.split(' ').any(|known| found == known))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_crate_or_a_source_file_is_taken() {
        for (line, expected) in [
            ("rustc --crate-name syn --edition=2021 src/lib.rs", Some("syn")),
            ("rustc src/lib.rs --crate-name=syn", Some("syn")),
            ("cc1plus -quiet src/big.cpp -dumpbase-ext .cpp -o /tmp/ccXq.s", Some("big.cpp")),
            ("clang -emit-llvm -o out.ll in.c", Some("in.c")),
            ("python3 tools/gen.py table.c", Some("gen.py")),
            ("as -o big.o /tmp/ccXq.s", None),
            ("login --password absent.rs", None),
            ("", None),
        ] {
            let words: Vec<_> = line.split_whitespace().map(String::from).collect();
            let found = input(&words, |path| (!path.ends_with("absent.rs")).then(|| "/x".into()));
            assert_eq!(found.as_deref().map(|it| it.trim_start_matches('/')), expected, "{line}");
        }
    }
}
