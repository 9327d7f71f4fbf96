//! The environment variables that switch publishing on. Each reaches every process of the job, so
//! it must mean nothing to a runtime that is too old for it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::{Command, Stdio};

use perfolio_analysis::units::file_name;
use rustix::fs::{Access, access};
use tempfile::TempDir;

use super::requests::Requests;

/// The jitdump has code and lines, but is lost if node is killed. The map is written at once.
const NODE_FLAGS: [&str; 3] =
    ["--perf-prof", "--perf-basic-prof", "--interpreted-frames-native-stack"];
/// The first flag is for JVMs before 16, which do not know the last.
const JAVA_FLAGS: &str = "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";
/// A JVM prints its variable, which would upset scripts that read `java -version`. So it is set only
/// for a command that names one of these.
const JAVA_PROGRAMS: [&str; 12] = [
    "java", "javac", "mvn", "mvnw", "gradle", "gradlew", "sbt", "scala", "kotlin", "kotlinc",
    "clojure", "lein",
];
/// Numbers as nobody writes them, so that they can be told from those that the job sets itself.
const NUMBERS: [(&str, &str); 3] =
    [("PYTHONPERFSUPPORT", "01"), ("DOTNET_PerfMapEnabled", "01"), ("ENABLE_JITPROFILING", "01")];

pub(in crate::session) struct Switch {
    /// What the command gets, in place of any variables of the same names.
    pub(in crate::session) variables: Vec<(OsString, OsString)>,
    pub(in crate::session) warnings: Vec<String>,
    /// The part of each variable that is ours.
    pub(super) added: Vec<(&'static str, String)>,
    /// What the command's own words and our own environment ask for.
    pub(super) requests: Requests,
    /// Where LLVM writes its jitdumps. It is deleted with this.
    folder: Option<TempDir>,
}

impl Switch {
    pub(in crate::session) fn new(command: &[OsString]) -> Self {
        // A shell's script is one argument.
        let text = command.join(OsStr::new(" ")).to_string_lossy().into_owned();
        let is_gap = |letter: char| letter.is_whitespace() || "'\";&|()".contains(letter);
        let words: Vec<&str> = text.split(is_gap).collect();
        let own =
            env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display()));
        let own: Vec<String> = own.collect();
        let assignments = own.iter().map(String::as_str).chain(words.iter().copied());
        let mut switch = Self {
            variables: Vec::new(),
            warnings: Vec::new(),
            added: Vec::new(),
            requests: Requests::of(words.iter().copied(), assignments, &[]),
            folder: None,
        };
        switch.add_node(&words);
        if words.iter().any(|word| JAVA_PROGRAMS.contains(&file_name(word))) {
            switch.prepend("JAVA_TOOL_OPTIONS", JAVA_FLAGS.into());
        }
        for (name, value) in NUMBERS {
            if !is_set(name) && !is_set(&name.replace("DOTNET_", "COMPlus_")) {
                switch.prepend(name, value.into());
            }
        }
        if !is_set("JITDUMPDIR") {
            switch.folder = TempDir::with_prefix("perfolio-jit-").ok();
            let path = switch.folder.as_ref().map(|folder| folder.path().into());
            switch.variables.extend(path.map(|path| ("JITDUMPDIR".into(), path)));
        }
        switch
    }

    fn add_node(&mut self, words: &[&str]) {
        let named = words.iter().copied().find(|word| matches!(file_name(word), "node" | "nodejs"));
        if access(".", Access::WRITE_OK).is_err() {
            if named.is_some() {
                self.warnings.push("`--jit` left node alone: in a folder that it cannot write to, node would print a log to its standard output. Give it `--perf-basic-prof --no-logfile-per-isolate --logfile=/dev/null` yourself.".into());
            }
            return;
        }
        // Node refuses to start with a flag that it does not know.
        let node = named.unwrap_or("node");
        let mut flags = NODE_FLAGS.to_vec();
        if refuses(node, &flags.join(" ")) {
            flags.retain(|flag| !refuses(node, flag));
        }
        if !flags.is_empty() {
            self.prepend("NODE_OPTIONS", flags.join(" "));
        } else if named.is_some() {
            self.warnings.push("`--jit` left node alone: this one is too old for it.".into());
        }
    }

    /// Later flags win, so the user's come last.
    fn prepend(&mut self, name: &'static str, ours: String) {
        let mut value = OsString::from(&ours);
        if let Some(theirs) = env::var_os(name).filter(|theirs| !theirs.is_empty()) {
            value.push(" ");
            value.push(theirs);
        }
        self.variables.push((name.into(), value));
        self.added.push((name, ours));
    }
}

/// Whether there is such a node, and it rejects these flags. Asked for its version, it runs nothing.
fn refuses(node: &str, flags: &str) -> bool {
    const BAD_OPTION: i32 = 9;
    let mut command = Command::new(node);
    command.arg("--version").env("NODE_OPTIONS", flags);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.status().is_ok_and(|status| status.code() == Some(BAD_OPTION))
}

fn is_set(name: &str) -> bool {
    env::var_os(name).is_some_and(|value| !value.is_empty())
}
