//! What a run holds over time: spans, phase marks and counters.

use std::io;

use perfolio_analysis::{OrderByKey, Selection, TimeRange, units};
use perfolio_bundle::{Counter, Run, Series, Span, ThreadId};

use super::trace::{Trace, microseconds};
use crate::export::request::Request;
use crate::export::text::quoted;

impl Trace<'_> {
    /// Parents come first, which is how readers tell them from children of equal length.
    pub(super) fn spans<'t>(
        &mut self,
        request: Request<'_>,
        run: &Run,
        track: &dyn Fn(ThreadId) -> &'t String,
    ) -> io::Result<()> {
        let Request { session, selection, .. } = request;
        let (tables, selected) = (session.tables(), selection.times_in(run));
        let mut spans = Vec::new();
        for span in session.spans(run, selection) {
            // A span of no length is selected with its instant.
            for part in selected(TimeRange::lasting(span.start_ns, span.duration_ns.max(1))) {
                let duration_ns = part.duration_ns().min(span.duration_ns);
                spans.push(Span { start_ns: part.start_ns, duration_ns, ..span });
            }
        }
        spans.order_by_key(|span| {
            (span.thread, span.start_ns, u64::MAX - span.duration_ns, span.path)
        });
        for span in spans {
            let name = tables.split(span.path).map_or("", |(_, frame)| tables.frame_name(frame));
            if !request.keeps(name)
                && !span.subject.is_some_and(|it| request.keeps(tables.string(it)))
            {
                continue;
            }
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

    pub(super) fn counters(
        &mut self,
        label: &str,
        run: &Run,
        selection: &Selection,
    ) -> io::Result<()> {
        if run.counters.phases.is_empty() {
            return Ok(());
        }
        let track = self.named_track(label, "phases".into())?;
        let selected = selection.times_in(run);
        let is_selected = |range| !selected(range).is_empty();
        for phase in &run.counters.phases {
            let length_ns = phase.duration_ns.unwrap_or(0).max(1);
            if let Some(start_ns) =
                phase.start_ns.filter(|at| is_selected(TimeRange::lasting(*at, length_ns)))
            {
                let rest = format!(r#","s":"t","ts":{}"#, microseconds(start_ns.into()));
                self.event('i', &phase.name, &track, &rest)?;
            }
        }
        for counter in &run.counters.events {
            for series in &counter.series {
                if selection.cpu.is_none() || series.cpu.is_none() || series.cpu == selection.cpu {
                    self.series(counter, series, &track, &is_selected)?;
                }
            }
        }
        Ok(())
    }

    fn series(
        &mut self,
        counter: &Counter,
        series: &Series,
        track: &str,
        is_selected: &dyn Fn(TimeRange) -> bool,
    ) -> io::Result<()> {
        let name = match series.cpu {
            Some(cpu) => format!("{} on CPU {cpu}", counter.event),
            None => counter.event.clone(),
        };
        let (unit, mut start_ns) = (quoted(&counter.unit.name), 0);
        for point in &series.points {
            if let Some(value) =
                point.value.filter(|_| is_selected(TimeRange { start_ns, end_ns: point.end_ns }))
            {
                let (time, value) =
                    (microseconds(start_ns.into()), units::exact(value, &counter.unit));
                self.event(
                    'C',
                    &name,
                    track,
                    &format!(r#","ts":{time},"args":{{{unit}:{value}}}"#),
                )?;
            }
            start_ns = point.end_ns;
        }
        Ok(())
    }
}
