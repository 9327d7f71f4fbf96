//! Building a guest, running it, and asking its bundle.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use perfolio_bundle::{Bundle, Frame, Profile};
use tempfile::TempDir;

pub(crate) const RV32: &str = "--target=riscv32-unknown-elf -march=rv32im -mabi=ilp32";
pub(crate) const RV32C: &str = "--target=riscv32-unknown-elf -march=rv32imac -mabi=ilp32";
pub(crate) const RV64C: &str = "--target=riscv64-unknown-elf -march=rv64imac -mabi=lp64";
pub(crate) const TARGETS: [&str; 3] = [RV32, RV32C, RV64C];

const FLAGS: &str = "-mno-relax -O2 -g -ffreestanding -nostdlib -fuse-ld=lld -Iexamples";

fn clang(arguments: &str, output: &Path) {
    let arguments = format!("{FLAGS} {}", arguments.replace("guests/", "tests/riscv/guests/"));
    succeed(Command::new("clang").args(arguments.split(' ')).arg("-o").arg(output));
}

fn succeed(command: &mut Command) {
    let output = command.output().expect("clang and ld.lld: run scripts/setup programs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// A folder with a guest in it.
pub(crate) struct Guest(TempDir);

impl Guest {
    /// `arguments` are a target, flags, and files in `guests/` or in `examples/`.
    pub(crate) fn build(arguments: &str) -> Self {
        let guest = Self::empty();
        clang(arguments, &guest.elf());
        guest
    }

    /// Compiles files one by one and links them, since clang 14 cannot link bitcode for RISC-V itself.
    pub(crate) fn link(flags: &str, files: &[&str]) -> Self {
        let (guest, mut linker) = (Self::empty(), Command::new("ld.lld"));
        for (number, file) in files.iter().enumerate() {
            let object = guest.0.path().join(format!("{number}.o"));
            clang(&format!("{flags} -c {file}"), &object);
            linker.arg(object);
        }
        succeed(linker.arg("-o").arg(guest.elf()));
        guest
    }

    pub(crate) fn empty() -> Self {
        Self(tempfile::tempdir().expect("a folder"))
    }

    pub(crate) fn elf(&self) -> PathBuf {
        self.0.path().join("guest.elf")
    }

    pub(crate) fn bundle(&self) -> PathBuf {
        self.0.path().join("riscv.perfolio")
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_perfolio-riscv"));
        command.current_dir(&self.0).arg("guest.elf");
        command
    }

    /// Runs it, and checks that the profile and the ops add up to the executor's own count.
    pub(crate) fn run(&self, arguments: &[&str], status: i32) -> (Profiled, Output) {
        let output = self.command().args(arguments).output().expect("it runs");
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{said}");
        let count = said.lines().find_map(|line| line.strip_prefix("Wrote ")?.split(' ').next());
        let cycles: u64 = count.expect("a count").parse().expect("a number");
        let profiled = Profiled::read(&self.bundle());
        assert_eq!(profiled.stacks("cycles").values().sum::<u64>(), cycles);
        assert_eq!(profiled.0.runs()[0].ops.iter().map(|op| op.count).sum::<u64>(), cycles);
        (profiled, output)
    }

    pub(crate) fn profile(&self) -> Profiled {
        self.run(&[], 0).0
    }
}

pub(crate) struct Profiled(pub(crate) Bundle);

impl Profiled {
    pub(crate) fn read(path: &Path) -> Self {
        Self(Bundle::from_bytes(&std::fs::read(path).expect("a file")).expect("a bundle"))
    }

    pub(crate) fn profile(&self, cost: &str) -> &Profile {
        self.0.runs()[0].profiles.iter().find(|profile| profile.name == cost).expect("a profile")
    }

    /// The weight of each stack, written as `main;parse`.
    pub(crate) fn stacks(&self, cost: &str) -> BTreeMap<String, u64> {
        self.stacks_written(cost, |frame| self.0.tables().string(frame.name).into())
    }

    /// The same with lines, as `main:12;parse:30`.
    pub(crate) fn lines(&self, cost: &str) -> BTreeMap<String, u64> {
        let name = |frame: Frame| self.0.tables().string(frame.name);
        self.stacks_written(cost, |frame| format!("{}:{}", name(frame), frame.line.unwrap_or(0)))
    }

    fn stacks_written(&self, cost: &str, write: impl Fn(Frame) -> String) -> BTreeMap<String, u64> {
        let (tables, mut stacks) = (self.0.tables(), BTreeMap::new());
        for sample in self.profile(cost).samples.iter() {
            let (mut stack, mut frames) = (sample.stack, Vec::new());
            while let Some((caller, frame)) = tables.split(stack) {
                frames.push(write(*tables.frame(frame)));
                stack = caller;
            }
            frames.reverse();
            *stacks.entry(frames.join(";")).or_default() += sample.weight;
        }
        stacks
    }

    /// The cost of the stacks that have a function.
    pub(crate) fn total(&self, cost: &str, function: &str) -> u64 {
        let has_it = |stack: &String| stack.split(';').any(|name| name == function);
        self.stacks(cost).iter().filter(|(stack, _)| has_it(stack)).map(|(_, cost)| cost).sum()
    }

    pub(crate) fn ops(&self, function: &str) -> BTreeMap<&str, u64> {
        let name = |id| self.0.tables().string(id);
        let rows = self.0.runs()[0].ops.iter();
        let of_function = rows.filter(|row| row.procedure.map(name) == Some(function));
        of_function.map(|row| (name(row.op), row.count)).collect()
    }

    pub(crate) fn notes(&self) -> String {
        self.0.runs()[0].notes.iter().map(|note| format!("{}\n", note.text)).collect()
    }
}

pub(crate) fn expected(stacks: &[(&str, u64)]) -> BTreeMap<String, u64> {
    stacks.iter().map(|(stack, weight)| ((*stack).to_owned(), *weight)).collect()
}

/// The number of the line that has some text.
pub(crate) fn line_of(source: &str, text: &str) -> usize {
    1 + source.lines().position(|line| line.contains(text)).expect("the text")
}
