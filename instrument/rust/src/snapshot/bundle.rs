//! A snapshot as a bundle.

use std::io;
use std::path::Path;

use perfolio_bundle::{Builder, Effort, Phase, Run, Thread};
use perfolio_instrument_layout::{Choice, fill};

use super::Snapshot;

impl Snapshot {
    /// Writes a `.perfolio` file, which replaces any at that path only once it is whole.
    ///
    /// It has every total and the phases' times. Samples, counters and the timeline of single calls
    /// need `perfolio record`.
    ///
    /// An error names the path.
    ///
    /// Cost: about linear in the snapshot's size.
    pub fn write_bundle(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        perfolio_file::write(path, &self.to_bundle_bytes()?).map_err(|cause| {
            io::Error::new(cause.kind(), format!("cannot write {}: {cause}", path.display()))
        })
    }

    fn to_bundle_bytes(&self) -> io::Result<Vec<u8>> {
        let (mut builder, mut run) = (Builder::new(), Run::default());
        run.info.origin = "perfolio-instrument".into();
        run.info.label = self.threads.first().map(|t| t.process.clone()).unwrap_or_default();
        run.info.command = std::env::args_os().map(|arg| arg.to_string_lossy().into()).collect();
        run.info.duration_ns = Some(self.until.saturating_sub(self.since));
        run.counters.phases = self.phases();
        let threads = self.threads.iter().map(|totals| {
            let (name, process) = (totals.thread.clone(), totals.process.clone());
            let pid = Some(std::process::id().into());
            (run.add_thread(Thread { pid, tid: None, name, process }), totals)
        });
        let threads: Vec<_> = threads.collect();
        let run_time = |time: u64| time.saturating_sub(self.since);
        fill(&threads, &Choice::default(), &run_time, &mut builder, &mut run);
        self.own_warnings.iter().for_each(|warning| run.warn(warning));
        let bundle = builder.finish(vec![run]).map_err(io::Error::other)?;
        bundle.to_bytes(Effort::Quick).map_err(io::Error::other)
    }

    fn phases(&self) -> Vec<Phase> {
        let marks = self.marks.iter().map(|(name, time)| (name.as_str(), *time));
        let starts = [("START", self.since)].into_iter().chain(marks.clone());
        let phases = starts.zip(marks.chain([("END", self.until)]));
        let phases = phases.map(|((from, start), (to, end))| Phase {
            name: format!("{from} -> {to}"),
            start_ns: Some(start.saturating_sub(self.since)),
            duration_ns: Some(end.saturating_sub(start)),
            readings: Vec::new(),
        });
        phases.collect()
    }
}
