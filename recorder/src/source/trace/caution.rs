//! The programs that must not be stopped, or that cannot be.
//!
//! A thread has one tracer at most. If a program attaches to a thread in the moment that we hold it,
//! the program fails. So we keep away from the threads that are likely to be attached to.

use std::fs;
use std::os::unix::fs::MetadataExt;

use hashbrown::HashMap;
use perfolio_symbols::Elf;

use crate::mapping::Mapping;
use crate::procfs;

/// The libraries that hold LeakSanitizer, of GCC and of clang.
const LEAK_CHECKERS: [&str; 6] = [
    "libasan.",
    "liblsan.",
    "libhwasan.",
    "libclang_rt.asan",
    "libclang_rt.lsan",
    "libclang_rt.hwasan",
];

/// Why a process is left unsampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    LeakChecker,
    UnderDebugger,
    Refused,
    Not64Bit,
}

impl Reason {
    pub(super) fn text(self) -> &'static str {
        match self {
            Self::LeakChecker => "LeakSanitizer fails in a process that is traced",
            Self::UnderDebugger => "started by a debugger, or another program that can trace it",
            Self::Refused => "may not be traced, as when it is set-user-ID or has a tracer already",
            Self::Not64Bit => "only 64-bit programs can be traced",
        }
    }
}

/// What a program's file says about tracing it.
#[derive(Clone, Copy, Default)]
pub(super) struct Verdict {
    pub(super) leave_alone: Option<Reason>,
    /// Whether it may want to trace its descendants.
    pub(super) is_debugger: bool,
}

/// Reads each program's file once.
#[derive(Default)]
pub(super) struct Caution {
    /// By device, inode and the time of the last change.
    verdicts: HashMap<(u64, u64, i64, i64), Verdict>,
}

impl Caution {
    /// On the program that a thread is running.
    pub(super) fn verdict(&mut self, tid: i32) -> Verdict {
        let path = procfs::path(tid, "exe");
        // If we may not look at the file, the kernel will refuse to let us attach, too.
        let Ok(file) = fs::metadata(&path) else { return Verdict::default() };
        let key = (file.dev(), file.ino(), file.ctime(), file.ctime_nsec());
        let read = || Elf::open(&path).map(|elf| examine(&elf)).unwrap_or_default();
        let verdict = *self.verdicts.entry(key).or_insert_with(read);
        // Perfolio can trace, but does not while it stands in for a compiler.
        let is_wrapper = || procfs::command_line(tid).get(1).is_some_and(|it| it == "run-compiler");
        Verdict { is_debugger: verdict.is_debugger && !is_wrapper(), ..verdict }
    }
}

pub(super) fn is_leak_checker(mapping: &Mapping) -> bool {
    let name = mapping.path.file_name().unwrap_or_default().to_string_lossy();
    LEAK_CHECKERS.iter().any(|prefix| name.starts_with(prefix))
}

fn examine(elf: &Elf) -> Verdict {
    let holds = |section, text: &[u8]| {
        elf.read(section).is_some_and(|bytes| bytes.windows(text.len()).any(|part| part == text))
    };
    // A sanitizer that is linked in starts from this section, which few other programs have.
    let has_leak_checker = elf.has(".preinit_array") && holds(".rodata", b"LeakSanitizer");
    let names = if elf.has(".dynstr") { ".dynstr" } else { ".strtab" };
    let leave_alone = if !elf.is_64() {
        Some(Reason::Not64Bit)
    } else {
        has_leak_checker.then_some(Reason::LeakChecker)
    };
    // A sanitizer has a function of that name too, and traces only its own process.
    Verdict { leave_alone, is_debugger: !has_leak_checker && holds(names, b"\0ptrace\0") }
}
