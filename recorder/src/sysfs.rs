//! The machine as sysfs describes it. The root is a parameter, so that tests can supply machines.

use std::fs;
use std::path::{Path, PathBuf};

use perfolio_bundle::Host;

#[derive(Clone)]
pub(crate) struct Sysfs {
    root: PathBuf,
}

impl Sysfs {
    pub(crate) fn real() -> Self {
        Self { root: "/sys".into() }
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// Where sysfs is not mounted, the CPUs that this process may run on.
    pub(crate) fn online_cpus(&self) -> Vec<u32> {
        cpu_list(&self.path("devices/system/cpu/online")).unwrap_or_else(|| {
            let allowed = rustix::thread::sched_getaffinity(None).unwrap_or_default();
            let all = 0..rustix::thread::CpuSet::MAX_CPU;
            all.filter(|cpu| allowed.is_set(*cpu)).map(|cpu| cpu as u32).collect()
        })
    }

    pub(crate) fn host(&self) -> Host {
        let system = rustix::system::uname();
        let text = |field: &std::ffi::CStr| Some(field.to_string_lossy().into_owned());
        Host {
            name: text(system.nodename()),
            kernel: text(system.release()),
            architecture: text(system.machine()),
            processor: processor(),
            cpus: self.online_cpus(),
        }
    }
}

fn processor() -> Option<String> {
    use std::io::BufRead;
    // Reading on past the first CPU would interrupt every other for its clock speed.
    let lines = std::io::BufReader::new(fs::File::open("/proc/cpuinfo").ok()?).lines();
    let line = lines.map_while(Result::ok).find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().into())
}

pub(crate) fn text(path: &Path) -> Option<String> {
    fs::read_to_string(path).ok().map(|text| text.trim().into())
}

/// The names in a directory, sorted; none if it cannot be read.
pub(crate) fn entries(directory: &Path) -> Vec<String> {
    let found = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut names: Vec<_> =
        found.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}

pub(crate) fn cpu_list(path: &Path) -> Option<Vec<u32>> {
    number_list(&text(path)?)
}

/// Expands `0-2,5`.
pub(crate) fn number_list(list: &str) -> Option<Vec<u32>> {
    let mut numbers = Vec::new();
    for range in list.split_terminator(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        numbers.extend(first.parse::<u32>().ok()?..=last.parse().ok()?);
    }
    Some(numbers)
}

#[cfg(test)]
impl Sysfs {
    /// A machine made of these files, which lasts as long as the directory.
    pub(crate) fn fixture(files: &[(impl AsRef<Path>, &str)]) -> (Self, tempfile::TempDir) {
        let directory = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = directory.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{content}\n")).unwrap();
        }
        (Self { root: directory.path().into() }, directory)
    }
}
