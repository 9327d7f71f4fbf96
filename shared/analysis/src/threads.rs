//! The names of threads and processes, and the keys that a selection holds for them.

use perfolio_bundle::Thread;

/// Traces number the threads of each process from the start, so a thread's id alone is not enough.
pub(crate) fn thread_key(thread: &Thread) -> String {
    match (thread.pid, thread.tid) {
        (_, None) => thread.name.clone(),
        (Some(pid), Some(tid)) if pid != tid => format!("{pid}.{tid}"),
        (_, Some(tid)) => tid.to_string(),
    }
}

pub(crate) fn process_name(thread: &Thread) -> &str {
    or_else(&thread.process, "process")
}

pub(crate) fn process_key(thread: &Thread) -> String {
    thread.pid.map_or_else(|| thread.process.clone(), |pid| pid.to_string())
}

pub(crate) fn thread_label(thread: &Thread) -> String {
    label(or_else(&thread.name, or_else(&thread.process, "thread")), thread.tid)
}

pub(crate) fn process_label(thread: &Thread) -> String {
    label(process_name(thread), thread.pid)
}

fn label(name: &str, id: Option<i64>) -> String {
    id.map_or_else(|| name.to_owned(), |id| format!("{name} ({id})"))
}

pub(crate) fn or_else<'a>(text: &'a str, fallback: &'a str) -> &'a str {
    if text.is_empty() { fallback } else { text }
}
