//! What a run holds over time: spans, phase marks and counters.

use std::io;

use perfolio_analysis::OrderByKey;
use perfolio_analysis::units;
use perfolio_bundle::{Counter, Run, Series, Tables, ThreadId};

use super::trace::{Trace, microseconds};
use crate::export::text::quoted;

impl Trace<'_> {
    /// Parents come first, which is how readers tell them from children of equal length.
    pub(super) fn spans<'t>(
        &mut self,
        run: &Run,
        tables: &Tables,
        track: &dyn Fn(ThreadId) -> &'t String,
    ) -> io::Result<()> {
        let mut spans: Vec<_> = run.spans.iter().collect();
        spans.order_by_key(|span| {
            (span.thread, span.start_ns, u64::MAX - span.duration_ns, span.path)
        });
        for span in spans {
            let name = tables.split(span.path).map_or("", |(_, frame)| tables.frame_name(frame));
            let subject = span.subject.map(|subject| {
                format!(r#","args":{{"detail":{}}}"#, quoted(tables.string(subject)))
            });
            let [start, duration] =
                [span.start_ns, span.duration_ns].map(|time| microseconds(time.into()));
            let rest = format!(r#","ts":{start},"dur":{duration}{}"#, subject.unwrap_or_default());
            self.event('X', name, track(span.thread), &rest)?;
        }
        Ok(())
    }

    pub(super) fn counters(&mut self, label: &str, run: &Run) -> io::Result<()> {
        if run.counters.phases.is_empty() {
            return Ok(());
        }
        let track = self.named_track(label, "phases".into())?;
        for phase in &run.counters.phases {
            if let Some(start_ns) = phase.start_ns {
                let rest = format!(r#","s":"t","ts":{}"#, microseconds(start_ns.into()));
                self.event('i', &phase.name, &track, &rest)?;
            }
        }
        for counter in &run.counters.events {
            counter.series.iter().try_for_each(|series| self.series(counter, series, &track))?;
        }
        Ok(())
    }

    fn series(&mut self, counter: &Counter, series: &Series, track: &str) -> io::Result<()> {
        let name = match series.cpu {
            Some(cpu) => format!("{} on CPU {cpu}", counter.event),
            None => counter.event.clone(),
        };
        let (unit, mut start_ns) = (quoted(&counter.unit.name), 0);
        for point in &series.points {
            if let Some(value) = point.value {
                let (time, value) = (microseconds(start_ns), units::exact(value, &counter.unit));
                self.event(
                    'C',
                    &name,
                    track,
                    &format!(r#","ts":{time},"args":{{{unit}:{value}}}"#),
                )?;
            }
            start_ns = point.end_ns.into();
        }
        Ok(())
    }
}
