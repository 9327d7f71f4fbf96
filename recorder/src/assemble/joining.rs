//! The assembler's part in `--compiler-passes`: taking back the samples that were held.

use std::io;

use perfolio_formats::traces::Process;

use super::Assembler;
use super::compilers::Compilers;
use crate::compilers::Folder;

impl Assembler<'_> {
    /// From here on, joins the timings that compilers write into `folder` to their samples.
    pub(crate) fn expect_compilers(&mut self, folder: &Folder) -> io::Result<()> {
        let lists = self.profiles.len() + 1;
        self.compilers = Some(Compilers::new(folder, self.builder, self.start_ns, lists)?);
        Ok(())
    }

    /// Joins the timings that have been read by now.
    pub(crate) fn join_ready_timings(&mut self) {
        self.join_timings(false);
        let most = self.budget.samples;
        while let Some(process) = self.compilers.as_mut().and_then(|all| all.overflow(most)) {
            self.take_back(process);
        }
    }

    /// Joins the timings of all compilers, at the end of the run.
    pub(crate) fn join_all_timings(&mut self) {
        if let Some(compilers) = &mut self.compilers {
            compilers.end_all(&mut self.threads);
        }
        self.join_timings(true);
    }

    fn join_timings(&mut self, waits: bool) {
        while let Some(compilers) = &mut self.compilers
            && let Some(process) = compilers.join_next(waits, &mut self.threads.listed)
        {
            self.take_back(process);
        }
    }

    fn take_back(&mut self, process: Process) {
        process.waits.iter().for_each(|wait| self.waits.add(wait));
        let profiles = self.profiles.iter_mut().chain([&mut self.unsampled.placed]);
        for (profile, samples) in profiles.zip(&process.samples) {
            samples.iter().for_each(|sample| profile.samples.push(sample));
            self.room = self.room.saturating_sub(samples.len());
        }
        if self.room == 0 {
            self.make_room();
        }
    }
}
