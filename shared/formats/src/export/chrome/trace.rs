//! Writing events, on tracks whose ids do not clash.

use std::io::{self, Write};

use hashbrown::HashSet;
use indexmap::IndexSet;
use perfolio_bundle::Thread;

use crate::export::text::quoted;

/// Past every id that Linux hands out.
const FIRST_INVENTED_ID: i64 = 1 << 22;

pub(super) fn microseconds(nanoseconds: u128) -> String {
    format!("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000)
}

pub(super) struct Trace<'a> {
    out: &'a mut dyn Write,
    separator: &'static str,
    /// Whether there is one run, so that its process ids clash with no other's.
    is_alone: bool,
    /// By run and process id.
    processes: IndexSet<(String, Option<i64>)>,
    /// The thread ids in use.
    taken: HashSet<i64>,
}

impl<'a> Trace<'a> {
    pub(super) fn begin(out: &'a mut dyn Write, is_alone: bool) -> io::Result<Self> {
        out.write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
        let (processes, taken) = (IndexSet::new(), HashSet::new());
        Ok(Self { out, separator: "\n", is_alone, processes, taken })
    }

    pub(super) fn end(self) -> io::Result<()> {
        self.out.write_all(b"\n]}\n")
    }

    /// `track` is the event's `pid` and `tid` fields, and `rest` any others, each after a comma.
    pub(super) fn event(
        &mut self,
        phase: char,
        name: &str,
        track: &str,
        rest: &str,
    ) -> io::Result<()> {
        let separator = std::mem::replace(&mut self.separator, ",\n");
        write!(self.out, r#"{separator}{{"ph":"{phase}","name":{},{track}{rest}}}"#, quoted(name))
    }

    /// Names a thread and its process, and returns their fields.
    pub(super) fn track(&mut self, label: &str, thread: &Thread) -> io::Result<String> {
        let (position, is_new) = self.processes.insert_full((label.to_owned(), thread.pid));
        let pid =
            thread.pid.filter(|_| self.is_alone).unwrap_or(FIRST_INVENTED_ID + position as i64);
        let mut candidates =
            thread.tid.into_iter().chain(2 * FIRST_INVENTED_ID + self.taken.len() as i64..);
        let tid = candidates.find(|tid| self.taken.insert(*tid)).unwrap_or_default();
        let track = format!(r#""pid":{pid},"tid":{tid}"#);
        let process = match thread.process.as_str() {
            "" => label.to_owned(),
            process if self.is_alone => process.to_owned(),
            process => format!("{label}: {process}"),
        };
        for (field, name, is_due) in [
            ("process_name", &process, is_new),
            ("thread_name", &thread.name, !thread.name.is_empty()),
        ] {
            if is_due {
                self.event('M', field, &track, &format!(r#","args":{{"name":{}}}"#, quoted(name)))?;
            }
        }
        Ok(track)
    }

    pub(super) fn named_track(&mut self, label: &str, name: String) -> io::Result<String> {
        self.track(label, &Thread { name, ..Thread::default() })
    }
}
