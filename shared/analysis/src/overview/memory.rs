//! Findings in the memory: the largest process and who held its peak, and the short-lived blocks.

use perfolio_bundle::{HeapPeak, MemoryProfile, ProcessMemory};

use super::finding::{BARS, Bar, Evidence, Finding};
use crate::threads::{process_key, process_name};
use crate::units::{self, bytes, percent, share};
use crate::view::short_name;
use crate::{Selection, Session, Transform};

impl Session {
    /// `None` without `--heap`.
    pub(super) fn peak_memory(
        &self,
        selection: &Selection,
        transforms: &[Transform],
    ) -> Option<Finding> {
        let held = self.memory_profile(MemoryProfile::HeapPeak)?;
        let processes = self.process_memory(selection).into_iter().rev();
        let (index, run, process) =
            processes.max_by_key(|(_, _, it)| it.heap_bytes().max(it.private_bytes()))?;
        let thread = &run.threads[process.thread.index()];
        let label = (self.run_labels().len() > 1).then(|| self.run_labels()[index].clone());
        let name = match &label {
            Some(label) => format!("{} of the run {label}", process_name(thread)),
            None => process_name(thread).into(),
        };
        let touched = self.memory_profile(MemoryProfile::FirstTouch);
        let (mut sentence, profile, verb) = match process.peak {
            Some(peak) if !process.is_mostly_outside_heap() || touched.is_none() => {
                (format!("{name} peaked at {}.", self.peak_in_words(peak)), held, "held")
            }
            _ => {
                let text = format!("{name} got little of its memory from malloc.");
                (text, touched.unwrap_or(held), "first touched")
            }
        };
        let key = (run.memory.len() > 1).then(|| process_key(thread));
        let selection = Selection { run: label, process: key, ..selection.clone() };
        let (evidence, bars) = self.top_holders(profile, &selection, transforms);
        if let Some(top) = bars.first() {
            let (holder, part) = (short_name(&top.name), percent(top.share?));
            sentence += &format!(" {holder} {verb} most: {part}, or {}.", top.value);
        }
        sentence += &resident_in_words(process).unwrap_or_default();
        let title = format!("Memory · {}", self.profiles()[profile].name);
        Some(Finding { title, sentence, evidence, bars })
    }

    pub(super) fn short_lived(
        &self,
        selection: &Selection,
        transforms: &[Transform],
    ) -> Option<Finding> {
        let total = |sort| {
            let mut sum = 0;
            self.samples(self.memory_profile(sort)?, selection, &mut |_, it| sum += it.weight);
            Some(sum)
        };
        let (evidence, bars) = self.top_holders(
            self.memory_profile(MemoryProfile::ShortLived)?,
            selection,
            transforms,
        );
        let (top, count) = (bars.first()?, total(MemoryProfile::Allocations)?);
        let mut allocations = self.parts(self.memory_profile(MemoryProfile::Allocations)?);
        let is_exact = allocations.all(|(_, part)| part.samples.iter().all(|it| it.weight <= 1));
        let sentence = format!(
            "Of {}{} ({}), {} were freed within a millisecond. {} made most of those: {}.",
            if is_exact { "" } else { "about " },
            units::counted(count, "allocation"),
            bytes(total(MemoryProfile::Allocated)?),
            percent(share(total(MemoryProfile::ShortLived)?, count)),
            short_name(&top.name),
            percent(top.share?),
        );
        Some(Finding { title: "Memory · short-lived".into(), sentence, evidence, bars })
    }

    fn peak_in_words(&self, peak: HeapPeak) -> String {
        let mut text = bytes(peak.bytes);
        if peak.error_bytes > 0 {
            text = format!("about {text} (± {})", bytes(peak.error_bytes));
        }
        text += &format!(" of heap, after {}", units::duration(peak.time_ns));
        if let Some((_, pass)) = peak.pass.and_then(|path| self.tables().split(path)) {
            text += &format!(" and in the pass {}", self.tables().frame_name(pass));
        }
        text
    }

    fn top_holders(
        &self,
        profile: usize,
        selection: &Selection,
        transforms: &[Transform],
    ) -> (Evidence, Vec<Bar>) {
        let (info, tree) =
            (&self.profiles()[profile], self.call_tree(profile, selection, transforms));
        let evidence = |name: &str| Evidence::Holder {
            profile: info.name.clone(),
            run: selection.run.clone(),
            process: selection.process.clone(),
            name: name.into(),
        };
        // What a link has folded may belong to any holder.
        let holders = if self.is_folded() { Vec::new() } else { tree.holders(self) };
        let bars = holders.iter().take(BARS).map(|holder| Bar {
            name: self.label(holder.function).into(),
            value: units::amount(holder.weight, &info.unit),
            share: Some(share(holder.weight, tree.total())),
            evidence: evidence(self.label(holder.function)),
        });
        (evidence(""), bars.collect())
    }
}

/// Sets the heap against the resident size, so that the rest is not just missing.
fn resident_in_words(process: &ProcessMemory) -> Option<String> {
    let resident = bytes(process.max_resident_bytes?);
    let Some(files) = process.file_bytes.map(bytes) else {
        return Some(format!(
            " Its resident size reached {resident}, with what it shares with its parent."
        ));
    };
    let (heap, private) = (process.heap_bytes(), process.private_bytes());
    let start =
        format!(" Its resident size reached {resident}: about {files} of code and other files");
    Some(match private.checked_sub(heap) {
        Some(rest) if heap == 0 => format!("{start}, and {} of its own.", bytes(rest)),
        Some(rest) => format!(
            "{start}, {} of heap, and {} of stacks, spare room and other mappings.",
            bytes(heap),
            bytes(rest)
        ),
        None => format!(
            "{start}, and {} of its own, so some of the heap was never touched.",
            bytes(private)
        ),
    })
}
