//! The commands that read files, run as a user runs them.

mod diff;
mod export;
mod files;
mod memory_caps;
mod parquet;
mod promises;
mod queries;
mod report;
mod share;
mod subjects;
mod trend;
mod view;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const FOLDED: &str = "cc;lex 5\ncc;parse 3\ncc;parse;lex 2\n";

/// An empty folder to run commands in.
struct Desk(TempDir);

struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Desk {
    /// A folder that holds `a.folded`.
    fn new() -> Self {
        let desk = Self(TempDir::new().expect("a temporary folder"));
        desk.write("a.folded", FOLDED);
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).expect("the folder is writable");
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).expect("the file was written")
    }

    /// Copies one of the repository's fixtures here, under its own name.
    fn fetch(&self, fixture: &str) {
        let path =
            PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(fixture);
        self.write(
            fixture.rsplit('/').next().unwrap_or(fixture),
            fs::read(path).expect("the fixture exists"),
        );
    }

    /// `perfolio` with the arguments in `line`, which are split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_perfolio"));
        command
            .args(line.split_whitespace())
            .current_dir(self.0.path())
            .env_remove("PERFOLIO_VIEWER_URL");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, line: &str) -> Outcome {
        self.pipe(line, b"")
    }

    fn pipe(&self, line: &str, input: &[u8]) -> Outcome {
        let mut child = self.command(line).spawn().expect("perfolio starts");
        child.stdin.take().expect("it is piped").write_all(input).expect("the input is read");
        let output = child.wait_with_output().expect("perfolio ends");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    fn report(&self, arguments: &str) -> Value {
        self.run(&format!("report {arguments} --format json")).succeeded().json()
    }
}

impl Outcome {
    #[track_caller]
    fn succeeded(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    /// Checks for status 2, no result, and a message that holds each of `words`.
    #[track_caller]
    fn refused(&self, words: &[&str]) {
        assert_eq!((self.status, self.stdout.as_str()), (Some(2), ""), "{}", self.stderr);
        assert!(
            words.iter().all(|word| self.stderr.contains(word)),
            "{words:?} in {}",
            self.stderr
        );
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect("standard output is JSON")
    }
}
