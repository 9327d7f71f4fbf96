//! A directory in which one user builds workloads and records them.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use perfolio_test_skip::{Missing, skip};

use crate::recorded::Recorded;
use crate::second_try::with_second_try;

const NOBODY: u32 = 65534;
const NOT_ROOT: &str = "the checks as root need the tests to run as root";
/// A prefix that pins a command.
pub(crate) const ON_ONE_CPU: &str = "taskset -c $(taskset -pc $$ | grep -oE '[0-9]+$')";

pub(crate) struct Stage {
    directory: tempfile::TempDir,
    /// The user to become, if not ourselves.
    user: Option<u32>,
    pub(crate) is_root: bool,
}

/// Runs a test as ourselves and, if that is root, as a plain user.
pub(crate) fn as_each_user(test: impl Fn(&Stage)) {
    with_second_try(|| test(&Stage::new(None)));
    if we_are_root() {
        println!("as a plain user");
        with_second_try(|| test(&Stage::new(Some(NOBODY))));
    } else {
        skip(Missing::Setup, NOT_ROOT);
    }
}

pub(crate) fn as_root(test: impl Fn(&Stage)) {
    if we_are_root() {
        with_second_try(|| test(&Stage::new(None)));
    } else {
        skip(Missing::Setup, NOT_ROOT);
    }
}

fn we_are_root() -> bool {
    fs::metadata("/proc/self").expect("/proc is mounted").uid() == 0
}

impl Stage {
    fn new(user: Option<u32>) -> Self {
        let directory = tempfile::tempdir().expect("a directory");
        let stage = Self { directory, user, is_root: we_are_root() && user.is_none() };
        chown(stage.path(""), user, user).expect("the directory is ours");
        stage.bring(Path::new(env!("CARGO_BIN_EXE_perfolio")), "perfolio");
        stage
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// A plain user may not be able to reach the checkout.
    pub(crate) fn bring(&self, from: &Path, name: &str) {
        if fs::hard_link(from, self.path(name)).is_err() {
            // A file that this process wrote could still be open in a forked child, and so not run.
            succeed(Command::new("cp").arg(from).arg(self.path(name)));
        }
    }

    /// Copies `tests/workloads/NAME` here.
    pub(crate) fn workload(&self, name: &str) {
        let workloads = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/workloads");
        for name in [name, "spin.h"] {
            fs::copy(workloads.join(name), self.path(name)).expect("the workload exists");
        }
    }

    /// Builds `NAME.c` into `NAME`, optimised and without frame pointers unless `flags` say otherwise.
    pub(crate) fn build(&self, name: &str, flags: &str) {
        self.workload(&format!("{name}.c"));
        let usual = "-O2 -fomit-frame-pointer -Wall -Wextra -Werror -pthread";
        succeed(&mut self.shell(&format!("cc {usual} -o {name} {name}.c {flags}")));
    }

    /// The same for a program that uses the C library, with debug information.
    pub(crate) fn build_instrumented(&self, name: &str) {
        let tests = std::env::current_exe().expect("the test binary");
        self.bring(&tests.with_file_name("libperfolio_c.so"), "libperfolio_c.so");
        let header =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../instrument/c/include/perfolio.h");
        self.bring(&header, "perfolio.h");
        self.build(name, "-g -I. -L. -lperfolio_c -Wl,-rpath,$PWD");
    }

    /// A shell command of this user, in which `perfolio` is the program under test.
    pub(crate) fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("/bin/bash");
        let path = format!(
            "{}:/usr/bin:{}",
            self.path("").display(),
            std::env::var("PATH").unwrap_or_default()
        );
        command
            .args(["-c", script])
            .current_dir(self.path(""))
            .env("PATH", path)
            .stdin(Stdio::null());
        command
            .env("HOME", self.path(""))
            .env("TMPDIR", self.path(""))
            .env_remove("DEBUGINFOD_URLS");
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    pub(crate) fn run(&self, script: &str) -> Output {
        self.shell(script).output().expect("bash runs")
    }

    /// Whether a script that looks for a program or a permission succeeds. If not, the test is
    /// listed as skipped, which fails CI: `scripts/setup` must install what the script needs.
    pub(crate) fn can(&self, script: &str) -> bool {
        self.succeeds_or_skips(script, Missing::Setup)
    }

    /// Whether a script that looks for hardware succeeds. If not, the test is listed as skipped.
    pub(crate) fn has_hardware(&self, script: &str) -> bool {
        self.succeeds_or_skips(script, Missing::Hardware)
    }

    fn succeeds_or_skips(&self, script: &str, missing: Missing) -> bool {
        let succeeds = self.run(script).status.success();
        if !succeeds {
            skip(missing, &format!("`{script}` fails here"));
        }
        succeeds
    }

    /// Starts a program in a process group of its own, with pipes to and from it.
    pub(crate) fn spawn(&self, program: &str) -> Running {
        let mut command = self.shell(&format!("exec {program}"));
        Running(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .process_group(0)
                .spawn()
                .expect("bash runs"),
        )
    }

    /// Runs `perfolio record ARGUMENTS`, which must succeed.
    pub(crate) fn record(&self, arguments: &str) -> Recorded {
        self.record_by(&format!("perfolio record {arguments}"))
    }

    pub(crate) fn record_by(&self, script: &str) -> Recorded {
        succeed(&mut self.shell(script));
        self.bundle()
    }

    pub(crate) fn bundle(&self) -> Recorded {
        Recorded::read(&self.path("run.perfolio"))
    }

    pub(crate) fn wait_for_file(&self, name: &str) {
        wait_until(name, || self.path(name).exists());
    }
}

pub(crate) fn succeed(command: &mut Command) -> String {
    let output = command.output().expect("the command starts");
    assert!(output.status.success(), "{command:?}: {}", stderr(&output));
    String::from_utf8_lossy(&output.stdout).into()
}

pub(crate) fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(90), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A process whose group is killed if the test ends before it.
pub(crate) struct Running(Child);

impl Running {
    pub(crate) fn pid(&self) -> u32 {
        self.0.id()
    }

    pub(crate) fn signal(&self, name: &str) {
        assert!(kill(name, self.pid().into()));
    }

    pub(crate) fn read_line(&mut self) -> String {
        let mut line = String::new();
        let output = self.0.stdout.as_mut().expect("a pipe");
        BufReader::with_capacity(1, output).read_line(&mut line).expect("text");
        line
    }

    pub(crate) fn write(&mut self, text: &str) {
        self.0.stdin.as_mut().expect("a pipe").write_all(text.as_bytes()).expect("it reads");
    }

    pub(crate) fn close_input(&mut self) {
        self.0.stdin = None;
    }

    /// Waits, and gives the exit status unless a signal killed it.
    pub(crate) fn status(&mut self) -> Option<i32> {
        wait_until("the process to end", || self.0.try_wait().is_ok_and(|status| status.is_some()));
        self.0.try_wait().ok()??.code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            kill("KILL", -i64::from(self.pid()));
            let _ = self.0.wait();
        }
    }
}

fn kill(signal: &str, pid: i64) -> bool {
    let status =
        Command::new("/bin/bash").args(["-c", &format!("kill -s {signal} -- {pid}")]).status();
    status.is_ok_and(|status| status.success())
}
