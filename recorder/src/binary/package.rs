//! Which of this system's packages holds the debug information of an installed binary.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

/// Has a file `PACKAGE.list` or `PACKAGE:ARCHITECTURE.list` with the paths of each package.
const DPKG_LISTS: &str = "/var/lib/dpkg/info";
const RPM_DATABASES: [&str; 2] = ["/usr/lib/sysimage/rpm", "/var/lib/rpm"];

/// `None` if no package is known to own the file.
pub(crate) fn debug_package(path: &Path) -> Option<String> {
    // Packages own nothing in the places where people build.
    let path =
        path.to_str().filter(|path| !path.starts_with("/home/") && !path.starts_with("/tmp/"))?;
    match dpkg_owner(path) {
        Some(owner) => Some(debian_debug_package(&owner)),
        None => rpm_owner(path).map(|owner| owner + "-debuginfo"),
    }
}

/// Most are made by a tool, and a few by hand.
fn debian_debug_package(owner: &str) -> String {
    let python = owner.trim_start_matches("lib").split('-').next().unwrap_or(owner);
    match owner {
        "libc6" => "libc6-dbg".into(),
        _ if python.starts_with("python3.") => format!("{python}-dbg"),
        _ => format!("{owner}-dbgsym"),
    }
}

/// `dpkg-query` would tell too, but takes many times as long.
fn dpkg_owner(path: &str) -> Option<String> {
    // `/lib` is a link to `/usr/lib`, and a package may list either.
    let without_usr = path.strip_prefix("/usr").unwrap_or(path);
    let lines = [format!("\n{path}\n"), format!("\n{without_usr}\n")];
    for entry in fs::read_dir(DPKG_LISTS).ok()?.flatten() {
        if let Some(package) =
            entry.file_name().to_str().and_then(|name| name.strip_suffix(".list"))
            && let Ok(list) = fs::read_to_string(entry.path())
            && lines.iter().any(|line| list.contains(line))
        {
            return package.split(':').next().map(String::from);
        }
    }
    None
}

fn rpm_owner(path: &str) -> Option<String> {
    // Asking would make a database where there is none.
    RPM_DATABASES.iter().find(|database| Path::new(database).exists())?;
    let mut rpm = Command::new("rpm");
    rpm.args(["--query", "--queryformat", "%{NAME}\n", "--file", path]).stdin(Stdio::null());
    let output = rpm.output().ok().filter(|output| output.status.success())?;
    String::from_utf8(output.stdout).ok()?.lines().next().map(String::from)
}
