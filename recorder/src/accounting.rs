//! What the kernel has charged to threads and processes. It tells this to any user, on any host.

use std::fs::File;
use std::io::Read;

use crate::kernel::process_cpu_ns;
use crate::stream::Resident;
use crate::task::Task;

/// More than `stat`, `schedstat` and `status` hold, unless a user is in hundreds of groups.
const FILE_BYTES: usize = 8192;

/// How long a thread has run.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Runtime {
    /// While the thread is on a CPU, this lags by up to one tick of the scheduler.
    pub(crate) cpu_ns: u64,
    /// How long it has been ready to run and has not, up to when it last got a CPU.
    pub(crate) delay_ns: u64,
    /// How often it has been given a CPU.
    pub(crate) turns: u64,
}

impl Runtime {
    pub(crate) fn read(task: Task) -> Option<Self> {
        let text = read(task, "schedstat")?;
        let mut numbers = text.split_whitespace().map(|number| number.parse().ok());
        Some(Self { cpu_ns: numbers.next()??, delay_ns: numbers.next()??, turns: numbers.next()?? })
    }
}

/// A thread's or a process's `stat` file.
pub(crate) struct Stat {
    pub(crate) name: String,
    /// The letter of its state in proc_pid_stat(5).
    pub(crate) state: char,
    /// The CPU that it ran on last.
    pub(crate) cpu: u32,
    /// Where its program's code and stack begin, which an `exec` changes. `None` once it is ending.
    pub(crate) layout: Option<[u64; 2]>,
    /// Its CPU time in the kernel. This is an estimate, from the scheduler's ticks.
    pub(crate) kernel_ns: u64,
    /// Its own page faults.
    pub(crate) own_faults: u64,
    /// Its own, and those of the children that it has waited for.
    faults: u64,
    /// The CPU time of those children.
    children_cpu_ns: u64,
}

impl Stat {
    pub(crate) fn read(task: Task) -> Option<Self> {
        Self::parse(&read(task, "stat")?)
    }

    /// Whether it is on a CPU, or waits for nothing but one.
    pub(crate) fn is_runnable(&self) -> bool {
        self.state == 'R'
    }

    /// Whether it is dead, though perhaps not yet waited for.
    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.state, 'Z' | 'X')
    }

    fn parse(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = rest.split(' ').collect();
        // By their numbers in proc_pid_stat(5), where the state is the third.
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        let tick_ns = 1_000_000_000 / rustix::param::clock_ticks_per_second();
        let layout = [field(26)?, field(28)?];
        Some(Self {
            name: name.into(),
            state: rest.chars().next()?,
            cpu: field(39)? as u32,
            layout: (layout[0] != 0).then_some(layout),
            kernel_ns: field(15)? * tick_ns,
            own_faults: field(10)? + field(12)?,
            faults: field(10)? + field(11)? + field(12)? + field(13)?,
            children_cpu_ns: (field(16)? + field(17)?) * tick_ns,
        })
    }
}

/// A thread's `status` file.
pub(crate) struct Status(String);

impl Status {
    pub(crate) fn read(task: Task) -> Option<Self> {
        read(task, "status").map(Self)
    }

    pub(crate) fn from_bytes(text: &[u8]) -> Self {
        Self(String::from_utf8_lossy(text).into_owned())
    }

    /// `None` once the thread is ending.
    pub(crate) fn resident(&self) -> Option<Resident> {
        let bytes = |key| self.number(key, 10)?.checked_mul(1024);
        let file_bytes = bytes("RssFile")?.checked_add(bytes("RssShmem")?)?;
        Some(Resident { bytes: bytes("VmRSS")?, file_bytes, max_bytes: bytes("VmHWM")? })
    }

    /// How often it has left a CPU.
    pub(crate) fn switches(&self) -> Option<u64> {
        Some(
            self.number("voluntary_ctxt_switches", 10)?
                + self.number("nonvoluntary_ctxt_switches", 10)?,
        )
    }

    /// The thread that traces it.
    pub(crate) fn tracer(&self) -> Option<i32> {
        self.number("TracerPid", 10).filter(|tid| *tid != 0).map(|tid| tid as i32)
    }

    /// How much of its memory is code.
    pub(crate) fn code_kilobytes(&self) -> Option<u64> {
        Some(self.number("VmExe", 10)? + self.number("VmLib", 10)?)
    }

    /// Whether a signal waits for it that would run a handler, stop it or end it.
    pub(crate) fn has_signal(&self) -> bool {
        let set = |key| self.number(key, 16).unwrap_or(0);
        self.would_act_on(set("SigPnd") | set("ShdPnd"))
    }

    /// Whether one of a set of signals, in which signal 1 is the lowest bit, would do that.
    pub(crate) fn would_act_on(&self, signals: u64) -> bool {
        let set = |key| self.number(key, 16).unwrap_or(0);
        let harmless = [libc::SIGCHLD, libc::SIGCONT, libc::SIGURG, libc::SIGWINCH];
        let harmless: u64 = harmless.into_iter().map(|signal| 1 << (signal - 1)).sum();
        let ignored = set("SigIgn") | (harmless & !set("SigCgt"));
        signals & !set("SigBlk") & !ignored != 0
    }

    /// Whether it neither blocks, ignores nor handles a signal.
    pub(crate) fn has_default_action(&self, signal: libc::c_int) -> bool {
        let sets = ["SigBlk", "SigIgn", "SigCgt"].map(|key| self.number(key, 16).unwrap_or(0));
        sets.iter().all(|set| set >> (signal - 1) & 1 == 0)
    }

    /// The ids by which it knows itself, which differ from ours in a PID namespace.
    pub(crate) fn own_ids(&self) -> Option<Task> {
        let innermost = |key| self.words(key).last()?.parse().ok();
        Some(Task { pid: innermost("NStgid")?, tid: innermost("NSpid")? })
    }

    /// Our id of the process that it belongs to.
    pub(crate) fn process(&self) -> Option<i32> {
        self.words("Tgid").next()?.parse().ok()
    }

    pub(crate) fn parent(&self) -> Option<i32> {
        self.words("PPid").next()?.parse().ok()
    }

    pub(crate) fn effective_user(&self) -> Option<u32> {
        self.words("Uid").nth(1)?.parse().ok()
    }

    fn number(&self, key: &str, radix: u32) -> Option<u64> {
        u64::from_str_radix(self.words(key).next()?, radix).ok()
    }

    fn words(&self, key: &str) -> std::str::SplitWhitespace<'_> {
        let line = self.0.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
        line.unwrap_or_default().split_whitespace()
    }
}

/// The CPU time and the page faults of a process, with the children that it has waited for.
pub(crate) fn cpu_ns_and_faults(pid: i32) -> Option<(u64, u64)> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = Stat::parse(&String::from_utf8_lossy(&stat))?;
    Some((process_cpu_ns(pid)? + stat.children_cpu_ns, stat.faults))
}

/// The processes that a thread has started and not yet waited for.
pub(crate) fn children(task: Task) -> Vec<i32> {
    let list = std::fs::read_to_string(path(task, "children")).unwrap_or_default();
    list.split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

fn path(task: Task, name: &str) -> String {
    format!("/proc/{}/task/{}/{name}", task.pid, task.tid)
}

/// These files are read hundreds of times a second, so each takes as few system calls as it can.
fn read(task: Task, name: &str) -> Option<String> {
    let mut bytes = [0; FILE_BYTES];
    let mut file = File::open(path(task, name)).ok()?;
    let count = file.read(&mut bytes).ok()?;
    let mut bytes = bytes[..count].to_vec();
    if count == FILE_BYTES {
        file.read_to_end(&mut bytes).ok()?;
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_hold_spaces_and_brackets() {
        let fields: Vec<_> = (4..=52).map(|number| number.to_string()).collect();
        let stat = Stat::parse(&format!("7 (a) S (b) R {}\n", fields.join(" "))).unwrap();
        assert_eq!((stat.name.as_str(), stat.is_runnable(), stat.cpu), ("a) S (b", true, 39));
        assert_eq!((stat.layout, stat.faults), (Some([26, 28]), 46));
        assert_eq!(stat.children_cpu_ns * 15, stat.kernel_ns * 33);
    }

    #[test]
    fn only_a_signal_that_would_act_counts() {
        let with = |pending: u64, caught: u64, blocked: u64| {
            Status(format!("ShdPnd:\t{pending:x}\nSigBlk:\t{blocked:x}\nSigCgt:\t{caught:x}\n"))
                .has_signal()
        };
        let (child, term) = (1 << (libc::SIGCHLD - 1), 1 << (libc::SIGTERM - 1));
        assert!(with(term, 0, 0) && with(child, child, 0));
        assert!(!with(child, 0, 0) && !with(term, 0, term));
    }
}
