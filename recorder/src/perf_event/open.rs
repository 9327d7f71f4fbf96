//! Opening one event for the recorded threads.

use std::io;

use perf_event::events::Raw;
use perf_event::{Builder, Counter};

use crate::catalog::{Encoding, EventSpec, Modes, generic};
use crate::procfs;

/// Whose events are opened.
#[derive(Clone, Debug)]
pub(crate) enum Scope {
    /// A suspended child: its events start when it calls exec.
    Child(i32),
    /// Running threads. Inheritance covers only those that start later, so each needs its own event.
    Threads(Vec<i32>),
    System,
}

impl Scope {
    /// Tries the least that any recording needs, and tells whether the kernel may be watched too.
    pub(crate) fn probe(&self, cpu: u32) -> io::Result<bool> {
        let attempt = |modes| self.open(&mut builder(generic::DUMMY, modes), cpu, &mut []);
        attempt(Modes::Both).map(|_| true).or_else(|_| attempt(Modes::User).map(|_| false))
    }

    /// Whether this user may record a running process at all.
    pub(crate) fn is_allowed(pid: i32) -> bool {
        Self::Threads(vec![pid]).probe(rustix::thread::sched_getcpu() as u32).is_ok()
    }

    /// One event for each thread, or `None` for a thread that has ended. Each joins the group of
    /// the same thread's event in `leaders`, if there is one.
    pub(super) fn open(
        &self,
        builder: &mut Builder,
        cpu: u32,
        leaders: &mut [Option<Counter>],
    ) -> io::Result<Vec<Option<Counter>>> {
        let threads = match self {
            Self::Child(pid) => std::slice::from_ref(pid),
            Self::Threads(threads) => threads,
            Self::System => &[-1],
        };
        builder.one_cpu(cpu as usize).enable_on_exec(self.starts_itself());
        let open = |(index, thread): (usize, &i32)| {
            match self {
                Self::System => builder.any_pid(),
                _ => builder.observe_pid(*thread).inherit(true),
            };
            let opened = match leaders.get_mut(index).and_then(Option::as_mut) {
                Some(leader) => builder.build_with_group(leader),
                None => builder.build(),
            };
            match opened {
                Err(error) if error.raw_os_error() == Some(libc::ESRCH) => Ok(None),
                _ => opened.map(Some),
            }
        };
        threads.iter().enumerate().map(open).collect()
    }

    pub(super) fn starts_itself(&self) -> bool {
        matches!(self, Self::Child(_))
    }
}

pub(super) fn builder(encoding: Encoding, modes: Modes) -> Builder<'static> {
    let mut builder = Builder::new(Raw::new(0));
    let attributes = builder.attrs_mut();
    attributes.type_ = encoding.kind;
    [attributes.config, attributes.config1, attributes.config2] = encoding.config;
    // PMUs outside the cores refuse any exclusion at all.
    builder.exclude_user(modes == Modes::Kernel).exclude_kernel(modes == Modes::User);
    builder.exclude_hv(modes != Modes::Both);
    builder
}

/// The modes to open an event with, or why it would only read zero.
pub(super) fn modes(spec: &EventSpec, kernel_allowed: bool) -> Result<Modes, String> {
    if let Some(reason) = &spec.unavailable {
        return Err(reason.clone());
    }
    match spec.modes {
        Modes::Allowed if kernel_allowed || spec.is_system_wide => Ok(Modes::Both),
        Modes::Allowed if spec.needs_kernel() => {
            Err("it happens in the kernel, which this user may not watch".into())
        }
        Modes::User if spec.needs_kernel() => Err("it never happens in user mode".into()),
        Modes::Allowed => Ok(Modes::User),
        chosen => Ok(chosen),
    }
}

/// Words a failure to open an event.
pub(crate) fn explain(error: &io::Error) -> String {
    match error.raw_os_error() {
        Some(libc::ENOENT | libc::ENODEV) => "this machine has no such counter".into(),
        Some(libc::EACCES) => match procfs::kernel_setting("perf_event_paranoid") {
            Some(level) => format!("not permitted to this user (perf_event_paranoid is {level})"),
            None => "not permitted to this user".into(),
        },
        Some(libc::EPERM) => "perf_event_open is forbidden here, as in a default container".into(),
        Some(libc::ENOSYS) => "perf_event_open does not exist here".into(),
        Some(libc::EMFILE | libc::ENFILE) => {
            "the limit on open files is too low (ulimit -n)".into()
        }
        Some(libc::EINVAL | libc::EOPNOTSUPP) => "the kernel does not offer it in this form".into(),
        _ => error.to_string(),
    }
}
