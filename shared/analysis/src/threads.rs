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

/// Whether the text of a selection means a thread's process: by its key, or by its name.
pub(crate) fn is_process(thread: &Thread, text: &str) -> bool {
    fits(text, process_name(thread)) || text == process_key(thread)
}

/// Whether the text of a selection means a thread: by its key, or by its name.
pub(crate) fn is_thread(thread: &Thread, text: &str) -> bool {
    fits(text, &thread.name) || text == thread_key(thread)
}

/// Whether `pattern` is this name. Each `*` in it stands for any text, and case is then ignored.
pub(crate) fn fits(pattern: &str, name: &str) -> bool {
    if pattern == name || !pattern.contains('*') {
        return pattern == name;
    }
    let (pattern, name) = (pattern.to_lowercase(), name.to_lowercase());
    let mut pieces = pattern.split('*');
    let (first, last) = (pieces.next().unwrap_or_default(), pieces.next_back().unwrap_or_default());
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle
        .and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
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
