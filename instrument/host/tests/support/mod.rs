//! A test is its own instrumented program: it runs its binary again, under a [`Host`].
#![allow(dead_code, reason = "each test file uses a part")]

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use perfolio_bundle::{Builder, Bundle, Run, Thread};
use perfolio_instrument_host::Host;
use perfolio_instrument_layout::{Clock, DIRECTORY_VARIABLE, monotonic_ns, ticks};
use perfolio_test_skip::{Missing, skip};

/// In the recorded copy of a test, runs the program and exits.
pub(crate) fn program(body: impl FnOnce()) {
    if std::env::var_os(DIRECTORY_VARIABLE).is_some() {
        body();
        std::process::exit(0);
    }
}

pub(crate) struct Recording {
    pub(crate) host: Host,
    pub(crate) builder: Builder,
    pub(crate) start_ns: u64,
}

impl Recording {
    pub(crate) fn new(instruments: &[&str]) -> Self {
        let instruments: Vec<String> = instruments.iter().map(|name| name.to_string()).collect();
        Self::by(Host::create(&instruments).expect("a host"))
    }

    /// With all instruments: on this machine's clock, and on the one that is the fallback.
    pub(crate) fn on_each_clock() -> [Self; 2] {
        if ticks().is_none() {
            skip(Missing::Hardware, "the faster of the two clocks needs a time-stamp counter");
        }
        [Self::new(&[]), Self::on_clock(Clock::default())]
    }

    pub(crate) fn on_clock(clock: Clock) -> Self {
        Self::by(Host::on_clock(&[], clock).expect("a host"))
    }

    fn by(host: Host) -> Self {
        Self { host, builder: Builder::new(), start_ns: monotonic_ns() }
    }

    /// Starts the calling test's [`program`].
    pub(crate) fn start(&self) -> Child {
        let test = std::thread::current().name().expect("the test's name").to_owned();
        let mut command = Command::new(std::env::current_exe().expect("the test binary"));
        command.args([&test, "--exact", "--nocapture", "--quiet"]).envs([self.host.environment()]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the program starts")
    }

    pub(crate) fn follow(&mut self, child: &mut Child) -> ExitStatus {
        loop {
            let status = child.try_wait().expect("a child");
            self.host.poll(&mut self.builder);
            if let Some(status) = status {
                return status;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    pub(crate) fn outcome(&mut self) -> Outcome {
        let (mut run, mut threads) = (Run::default(), HashMap::new());
        self.host.fill(&mut self.builder, &mut run, self.start_ns, monotonic_ns(), |run, seen| {
            let thread = Thread { name: seen.name.into(), ..Thread::default() };
            *threads.entry((seen.pid, seen.tid)).or_insert_with(|| run.add_thread(thread))
        });
        Outcome(self.builder.snapshot(vec![run]).expect("a valid bundle"))
    }

    pub(crate) fn file(&self) -> std::path::PathBuf {
        std::path::Path::new(&self.host.environment().1).join("mapping-1")
    }

    /// Gives the shared file this length, and writes words at their offsets.
    pub(crate) fn restore(&self, words: &[(u64, u64)], length: u64) -> File {
        let file = File::options().read(true).write(true).open(self.file()).expect("the file");
        file.set_len(length).expect("a length");
        write(&file, words);
        file
    }
}

pub(crate) fn write(file: &File, words: &[(u64, u64)]) {
    for (offset, word) in words {
        file.write_all_at(&word.to_ne_bytes(), *offset).expect("a write");
    }
}

pub(crate) fn word_at(file: &File, offset: u64) -> u64 {
    let mut bytes = [0; 8];
    file.read_exact_at(&mut bytes, offset).expect("a word");
    u64::from_ne_bytes(bytes)
}

/// Records the calling test's [`program`] with all instruments.
pub(crate) fn record() -> Outcome {
    let mut recording = Recording::new(&[]);
    let status = recording.follow(&mut recording.start());
    assert_ne!(status.code(), Some(101), "the program panicked");
    recording.outcome()
}

pub(crate) struct Outcome(pub(crate) Bundle);

impl Outcome {
    pub(crate) fn run(&self) -> &Run {
        &self.0.runs()[0]
    }

    /// The rows of a path such as `outer/inner`, one for each thread.
    pub(crate) fn passes(&self, path: &str) -> Vec<&perfolio_bundle::PassTimes> {
        let rows = self.run().passes.iter();
        rows.filter(|row| self.0.tables().names(row.path).join("/") == path).collect()
    }

    pub(crate) fn calls(&self, path: &str) -> u64 {
        self.passes(path).iter().filter_map(|row| row.calls).sum()
    }

    pub(crate) fn op(&self, procedure: &str, op: &str) -> u64 {
        let text = |id| self.0.tables().string(id);
        let rows = self.run().ops.iter().filter(|row| row.procedure.map(text) == Some(procedure));
        rows.filter(|row| text(row.op) == op).map(|row| row.count).sum()
    }

    pub(crate) fn warns(&self, part: &str) -> bool {
        self.run().notes.iter().any(|note| note.text.contains(part))
    }
}
