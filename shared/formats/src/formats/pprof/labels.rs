//! The labels that tell a sample's thread and pass. Their keys are custom, not part of the format.

use perfolio_bundle::{FrameKind, Run, Sample, StackId, Thread};

use super::definitions::Definitions;
use crate::error::{Result, quote};
use crate::pprof_schema::Label;
use crate::reader::output::{ReaderOutput, Threads};

const KEYS_NAMED: usize = 8;

#[derive(Default)]
pub(super) struct Labels<'a> {
    threads: Threads,
    /// The first few keys that were passed over.
    others: Vec<&'a str>,
}

impl<'a> Labels<'a> {
    /// Gives `sample` what its labels tell.
    pub(super) fn apply(
        &mut self,
        labels: &[Label],
        sample: &mut Sample,
        definitions: &'a Definitions<'_>,
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        let mut thread = Thread::default();
        for label in labels {
            let (key, text) = (definitions.string(label.key)?, definitions.string(label.text)?);
            let number = if text.is_empty() { Some(label.number) } else { text.parse().ok() };
            let is = |keys: &[&str]| keys.iter().any(|known| known.eq_ignore_ascii_case(key));
            if is(&["thread", "thread name", "thread_name"]) && !text.is_empty() {
                text.clone_into(&mut thread.name);
            } else if is(&["thread", "thread id", "thread_id", "tid"]) && number.is_some() {
                thread.tid = number;
            } else if is(&["pid", "process_id"]) && number.is_some() {
                thread.pid = number;
            } else if key == "pass" && !text.is_empty() {
                sample.pass = Some(output.push_named(StackId::EMPTY, text, FrameKind::Pass)?);
            } else if self.others.len() < KEYS_NAMED && !self.others.contains(&key) {
                self.others.push(key);
            }
        }
        sample.thread = self.threads.intern(thread, &mut output.run);
        Ok(())
    }

    pub(super) fn explain(self, run: &mut Run) {
        if !self.others.is_empty() {
            let keys: Vec<String> = self.others.into_iter().map(quote).collect();
            run.inform(format!(
                "Labels that name no thread or pass were passed over: {}.",
                keys.join(", ")
            ));
        }
    }
}
