//! Telling whether a file's profiles are the threads of one profile.
//!
//! The format has no threads, so py-spy, dotnet-trace and others write a profile for each. But a
//! file may also hold different measures, or two runs, and those must not be added up. Only the
//! names and the exporter tell which it is.

use hashbrown::HashSet;
use perfolio_bundle::Thread;

/// These write nothing but a profile for each thread or process, whatever they name it.
const PER_THREAD_EXPORTERS: [&str; 3] = ["py-spy", "rbspy", "Microsoft.Diagnostics.Tracing"];

/// The thread of each profile, or `None` if the profiles are not threads.
pub(super) fn of_profiles(names: &[&str], exporter: &str) -> Option<Vec<Thread>> {
    let threads: Vec<Thread> = names.iter().map(|name| thread(name)).collect();
    if PER_THREAD_EXPORTERS.iter().any(|known| exporter.starts_with(known)) {
        return Some(threads);
    }
    let mut ids = HashSet::new();
    let mut with_id = threads.iter().filter(|thread| thread.tid.is_some());
    // Two profiles of one thread are two measures of it.
    let repeats_thread = with_id.any(|thread| !ids.insert((thread.pid, thread.tid)));
    let names_thread = |name: &&str| {
        let name = name.to_lowercase();
        words(&name).any(|word| word.ends_with("thread"))
    };
    let are_threads = !ids.is_empty() || names.len() > 1 && names.iter().any(names_thread);
    (are_threads && !repeats_thread && !exporter.starts_with("perfolio")).then_some(threads)
}

/// Reads names such as `Process 7 Thread 0x7F2A "main"`, `Thread (12)` and `cc (pid: 7, tid: 9)`.
fn thread(name: &str) -> Thread {
    let (ids, quoted) = match name.strip_suffix('"').and_then(|name| name.split_once('"')) {
        Some((ids, quoted)) => (ids, Some(quoted)),
        None => (name, None),
    };
    let ids = ids.to_lowercase();
    let id_after = |labels: [&str; 2]| {
        let mut pairs = words(&ids).zip(words(&ids).skip(1));
        pairs.find_map(|(label, id)| number(id).filter(|_| labels.contains(&label)))
    };
    Thread {
        pid: id_after(["process", "pid"]),
        tid: id_after(["thread", "tid"]),
        name: quoted.unwrap_or(name).to_owned(),
        ..Thread::default()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn number(word: &str) -> Option<i64> {
    match word.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}
