//! What is known of one running process's memory.

use perfolio_bundle::{HeapPeak, ProcessMemory, ThreadId};

use super::curve::Curve;
use super::heap::Heap;
use crate::stream::Resident;

#[derive(Default)]
pub(super) struct Process {
    /// `None` unless the hook is in it.
    pub(super) heap: Option<Heap>,
    pub(super) heap_curve: Curve,
    resident_curve: Curve,
    max_resident_bytes: Option<u64>,
    max_file_bytes: Option<u64>,
    /// Whether it is a forked child, whose resident size is its parent's until it starts a program.
    is_copy: bool,
    /// The same by the hook's word. The tracer cannot tell a fork from an exec.
    pub(super) has_forked_heap: bool,
}

impl Process {
    pub(super) fn forked() -> Self {
        Self { is_copy: true, ..Self::default() }
    }

    pub(super) fn set_resident(&mut self, time_ns: u64, resident: Resident) {
        self.resident_curve.set(time_ns, resident.bytes);
        self.max_resident_bytes = self.max_resident_bytes.max(Some(resident.max_bytes));
        self.max_file_bytes = self.max_file_bytes.max(Some(resident.file_bytes));
    }

    pub(super) fn start_program(&mut self) {
        if std::mem::take(&mut self.is_copy) {
            (self.resident_curve, self.max_resident_bytes, self.max_file_bytes) =
                Default::default();
        }
    }

    pub(super) fn max_resident_bytes(&self) -> Option<u64> {
        self.max_resident_bytes
    }

    /// `end_ns` is when it ended, if it has. Each curve gets at most `levels` levels.
    pub(super) fn describe(
        &self,
        thread: ThreadId,
        end_ns: Option<u64>,
        levels: usize,
    ) -> ProcessMemory {
        let finish = |curve: &Curve| {
            let mut curve = curve.clone();
            if let Some(end_ns) = end_ns {
                curve.set(end_ns, 0);
            }
            Some(curve.finish(levels)).filter(|levels| levels.len() > usize::from(end_ns.is_some()))
        };
        ProcessMemory {
            thread,
            max_resident_bytes: self.max_resident_bytes,
            // What a copy has inherited is in no part that we know.
            file_bytes: self.max_file_bytes.filter(|_| !self.is_copy && !self.has_forked_heap),
            peak: self.heap.as_ref().and_then(peak),
            heap: finish(&self.heap_curve).unwrap_or_default(),
            resident: finish(&self.resident_curve).unwrap_or_default(),
        }
    }
}

fn peak(heap: &Heap) -> Option<HeapPeak> {
    let last = heap.peak_sample?;
    let variance = heap.at_peak().iter().map(|block| block.variance).fold(0, u128::saturating_add);
    Some(HeapPeak {
        bytes: heap.peak_bytes,
        error_bytes: 2 * variance.isqrt() as u64,
        time_ns: last.time_ns.unwrap_or(0),
        pass: last.pass,
    })
}
