//! Exact pass totals.

use crate::{Histogram, StackId, StrId, ThreadId};

/// The totals of one node of the pass nesting tree on one thread.
///
/// A source that knows no nesting gives each pass a path of one frame. Rows with the same path add up.
#[derive(Clone, Debug, PartialEq)]
pub struct PassTimes {
    /// The pass and those around it, as frames of kind `Pass`; never empty.
    pub path: StackId,
    /// The thread, in its run's list.
    pub thread: Option<ThreadId>,
    /// How often it ran.
    pub calls: Option<u64>,
    /// Wall time, with the passes inside it.
    pub total_ns: u64,
    /// Wall time, without the passes inside it.
    pub self_ns: Option<u64>,
    /// How many calls were still open at the end, and were closed there.
    pub unfinished: u64,
    /// The durations of its calls.
    pub durations: Option<Histogram>,
    /// Its longest few calls.
    pub slowest: Vec<Instance>,
    /// Its calls by what they worked on, in any order. Calls without a subject are in no entry.
    pub subjects: Vec<SubjectTimes>,
}

impl PassTimes {
    /// A pass of which only the total is known.
    pub fn new(path: StackId, total_ns: u64) -> Self {
        Self {
            path,
            thread: None,
            calls: None,
            total_ns,
            self_ns: None,
            unfinished: 0,
            durations: None,
            slowest: Vec::new(),
            subjects: Vec::new(),
        }
    }

    /// Leaves one entry for each subject.
    pub fn add_up_equal_subjects(&mut self) {
        self.subjects.sort_by_key(|times| times.subject);
        self.subjects.dedup_by(|times, sum| {
            let is_same = times.subject == sum.subject;
            if is_same {
                sum.add(times);
            }
            is_same
        });
    }

    /// Makes one entry without a subject of all the subjects that `keeps` refuses.
    pub fn retain_subjects(&mut self, mut keeps: impl FnMut(&SubjectTimes) -> bool) {
        let mut rest = None::<SubjectTimes>;
        self.subjects.retain(|times| {
            let stays = times.subject.is_some() && keeps(times);
            if !stays {
                rest.get_or_insert_default().add(times);
            }
            stays
        });
        self.subjects.extend(rest);
        self.subjects.shrink_to_fit();
    }
}

/// The calls of one [`PassTimes`] row that worked on one subject. Entries with the same subject
/// add up.
///
/// Recursion counts once. Suppose that the pass `instantiate` works on `List<List<int>>` for 10 ms,
/// and inside that on `List<int>` for 4 ms:
///
/// | subject | `total_ns` | `self_ns` | `grouped_ns` |
/// | --- | --- | --- | --- |
/// | `List<List<int>>` | 10 ms | 6 ms | 10 ms |
/// | `List<int>` | 4 ms | 4 ms | 0 |
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SubjectTimes {
    /// `None` stands for all the subjects that were not kept.
    pub subject: Option<StrId>,
    /// How many calls worked on it.
    pub calls: u64,
    /// Their wall time, apart from calls inside another of the same pass and subject.
    pub total_ns: u64,
    /// Their wall time, without the passes inside them.
    pub self_ns: u64,
    /// What they add to the total of their [template](crate::template_of): their wall time, apart
    /// from calls inside another of the same pass and template.
    pub grouped_ns: u64,
}

impl SubjectTimes {
    /// Adds the figures of other calls.
    pub fn add(&mut self, other: &Self) {
        let Self { subject: _, calls, total_ns, self_ns, grouped_ns } = *other;
        self.calls = self.calls.saturating_add(calls);
        self.total_ns = self.total_ns.saturating_add(total_ns);
        self.self_ns = self.self_ns.saturating_add(self_ns);
        self.grouped_ns = self.grouped_ns.saturating_add(grouped_ns);
    }

    /// The greatest of its times, by which the light subjects are told from the heavy ones.
    pub fn weight_ns(&self) -> u64 {
        self.total_ns.max(self.self_ns).max(self.grouped_ns)
    }
}

/// One call of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instance {
    /// What it worked on.
    pub subject: Option<StrId>,
    /// Nanoseconds since the run began.
    pub start_ns: Option<u64>,
    /// How long it lasted.
    pub duration_ns: u64,
}
