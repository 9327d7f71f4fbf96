//! Instrumented programs that run in a sandbox, or as another user.
//!
//! In a PID namespace, a program knows its threads by other ids than the kernel gives to us, so they
//! are translated. And a program may be unable to reach the collector at all, which is said.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};
use perfolio_bundle::Run;
use perfolio_instrument_host::Host;
use perfolio_symbols::Elf;

use crate::accounting::Status;
use crate::procfs;
use crate::stream::{Event, Kind};
use crate::task::Task;

pub(super) struct Sandboxes {
    /// The variable that tells programs of the collector, and the directory that it names.
    variable: &'static str,
    directory: PathBuf,
    /// For each living thread that has been asked about, the ids by which it knows itself.
    own_ids: HashMap<Task, Task>,
    /// By their own ids: the threads that have had them in some namespace, and those that still do.
    bearers: HashMap<Task, Bearers>,
    /// The programs that were checked for instruments, and what to say of those that have some.
    checked: HashSet<PathBuf>,
    warnings: BTreeSet<String>,
}

#[derive(Default)]
struct Bearers {
    all: Vec<Task>,
    living: usize,
    /// Whether two have lived at once.
    have_clashed: bool,
}

impl Sandboxes {
    pub(super) fn new(host: &Host) -> Self {
        let (variable, directory) = host.environment();
        let (own_ids, bearers, checked, warnings) = Default::default();
        Self { variable, directory: directory.into(), own_ids, bearers, checked, warnings }
    }

    /// Takes events in time order.
    pub(super) fn observe<S>(&mut self, event: &Event<S>) {
        match event.kind {
            Kind::Name { exec: true, .. } => self.check_reach(event.task.pid),
            Kind::Exit => {
                let own = self.own_ids.remove(&event.task);
                if let Some(bearers) = own.and_then(|own| self.bearers.get_mut(&own)) {
                    bearers.living = bearers.living.saturating_sub(1);
                }
            }
            _ => {}
        }
    }

    /// The ids under which a thread's instruments report. `None` if another thread has them too.
    pub(super) fn own_ids(&mut self, task: Task) -> Option<Task> {
        let own = *self.own_ids.entry(task).or_insert_with(|| {
            let own = Status::read(task).and_then(|status| status.own_ids()).unwrap_or(task);
            if own != task {
                let bearers = self.bearers.entry(own).or_default();
                bearers.all.push(task);
                bearers.living += 1;
                bearers.have_clashed |= bearers.living > 1;
            }
            own
        });
        let is_shared =
            own != task && self.bearers.get(&own).is_some_and(|bearers| bearers.living > 1);
        (!is_shared).then_some(own)
    }

    /// The thread that reported under these ids, if there was only one.
    pub(super) fn task_of(&mut self, own: Task) -> Task {
        let Some(bearers) = self.bearers.get(&own) else { return own };
        if bearers.have_clashed {
            self.warnings.insert("Some samples are not joined to passes: their programs ran at the same time in different PID namespaces, with the same ids.".into());
        }
        if let [only] = bearers.all[..] { only } else { own }
    }

    pub(super) fn add_notes(&self, run: &mut Run) {
        for warning in &self.warnings {
            run.warn(warning);
        }
    }

    fn check_reach(&mut self, pid: i32) {
        let Some(obstacle) = self.obstacle(pid) else { return };
        let exe = procfs::path(pid, "exe");
        let Ok(program) = fs::read_link(&exe) else { return };
        if self.checked.insert(program.clone()) && self.has_instruments(pid, &exe) {
            let name = program.file_name().unwrap_or_default().display();
            self.warnings
                .insert(format!("{name} has instruments but could not report them: {obstacle}."));
        }
    }

    /// What keeps a process from the collector.
    fn obstacle(&self, pid: i32) -> Option<String> {
        let user = Status::read(Task::leader(pid))?.effective_user()?;
        if user != 0 && user != rustix::process::geteuid().as_raw() {
            return Some("it ran as another user".into());
        }
        let read = || fs::read(procfs::path(pid, "environ")).ok();
        let mut environment = read()?;
        // It also reads as empty in the middle of an exec or an exit, and so do the arguments.
        if environment.is_empty() {
            let has_arguments = || !procfs::command_line(pid).is_empty();
            environment = has_arguments().then(read)?.filter(|_| has_arguments())?;
        }
        let mut variables = environment.split(|byte| *byte == 0);
        if !variables.any(|variable| variable.starts_with(self.variable.as_bytes())) {
            return Some(format!("{} was taken out of its environment", self.variable));
        }
        let root = procfs::path(pid, "root");
        let inside = fs::metadata(root.join(self.directory.strip_prefix("/").ok()?));
        let is_hidden =
            inside.is_err_and(|error| error.kind() == ErrorKind::NotFound) && root.exists();
        is_hidden.then(|| "its sandbox hides the collector's folder in /dev/shm or /tmp".into())
    }

    /// The library holds the variable's name, and is either linked in or loaded.
    fn has_instruments(&self, pid: i32, exe: &Path) -> bool {
        let is_library = |name: &OsStr| name.as_bytes().starts_with(b"libperfolio");
        if procfs::mappings(pid)
            .iter()
            .any(|mapping| mapping.path.file_name().is_some_and(is_library))
        {
            return true;
        }
        let constants = Elf::open(exe).ok().and_then(|elf| elf.read(".rodata")).unwrap_or_default();
        constants.windows(self.variable.len()).any(|bytes| bytes == self.variable.as_bytes())
    }
}
