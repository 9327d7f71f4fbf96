//! Chrome's trace event JSON, for Perfetto: spans, phase marks and counters over time.
//! Runs that have no spans are drawn from a profile's stacks instead.

use std::collections::BTreeMap;
use std::io::{self, Write};

use hashbrown::HashSet;
use indexmap::IndexSet;
use perfolio_analysis::{Facet, units};
use perfolio_bundle::{FrameId, Run, Sample, Tables, Thread, ThreadId};

use super::stacks::Stacks;
use super::{ExportError, Request, quoted, step_name};

/// Past every id that Linux hands out.
const FIRST_INVENTED_ID: i64 = 1 << 22;

pub(super) fn has_timeline(run: &Run) -> bool {
    !run.spans.is_empty() || run.counters.events.iter().any(|counter| !counter.series.is_empty())
}

pub(super) fn write(request: Request<'_>, out: &mut dyn Write) -> Result<(), ExportError> {
    let Request { session, selection, .. } = request;
    let has_spans = session.runs(selection).any(|(_, run)| !run.spans.is_empty());
    let stacks = if has_spans { None } else { Stacks::new(request, str::to_owned) };
    if stacks.is_none() && !session.runs(selection).any(|(_, run)| has_timeline(run)) {
        return Err(ExportError::NoStacks);
    }
    out.write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
    let is_alone = session.runs(selection).count() == 1;
    let mut trace =
        Trace { out, separator: "\n", is_alone, processes: IndexSet::new(), taken: HashSet::new() };
    let mut tracks = BTreeMap::new();
    for (index, run) in session.runs(selection) {
        let label = &session.run_labels()[index];
        for (position, thread) in run.threads.iter().enumerate() {
            tracks.insert((index, ThreadId(position as u32)), trace.track(label, thread)?);
        }
        trace.spans(run, session.tables(), &|thread| &tracks[&(index, thread)])?;
        trace.counters(label, run)?;
    }
    if let Some(stacks) = stacks {
        let info = request.info()?;
        if info.unit.is_time() && info.facets.contains(&Facet::Time) {
            trace.samples_in_time(request, &tracks)?;
        } else {
            trace.stacks_end_to_end(request, &stacks)?;
        }
    }
    Ok(trace.out.write_all(b"\n]}\n")?)
}

fn microseconds(nanoseconds: u128) -> String {
    format!("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000)
}

struct Trace<'a> {
    out: &'a mut dyn Write,
    separator: &'static str,
    /// Whether there is one run, so that its process ids clash with no other's.
    is_alone: bool,
    /// By run and process id.
    processes: IndexSet<(String, Option<i64>)>,
    taken: HashSet<i64>,
}

impl Trace<'_> {
    /// `track` is the event's `pid` and `tid` fields, and `rest` any others, each after a comma.
    fn event(&mut self, phase: char, name: &str, track: &str, rest: &str) -> io::Result<()> {
        let separator = std::mem::replace(&mut self.separator, ",\n");
        write!(self.out, r#"{separator}{{"ph":"{phase}","name":{},{track}{rest}}}"#, quoted(name))
    }

    fn slice(
        &mut self,
        name: &str,
        track: &str,
        start_ns: u128,
        duration_ns: u128,
        rest: &str,
    ) -> io::Result<()> {
        self.event(
            'X',
            name,
            track,
            &format!(
                r#","ts":{},"dur":{}{rest}"#,
                microseconds(start_ns),
                microseconds(duration_ns)
            ),
        )
    }

    /// Names a thread and its process, and returns their fields.
    fn track(&mut self, label: &str, thread: &Thread) -> io::Result<String> {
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

    fn named_track(&mut self, label: &str, name: String) -> io::Result<String> {
        self.track(label, &Thread { name, ..Thread::default() })
    }

    /// Parents come first, which is how readers tell them from children of equal length.
    fn spans<'t>(
        &mut self,
        run: &Run,
        tables: &Tables,
        track: &dyn Fn(ThreadId) -> &'t String,
    ) -> io::Result<()> {
        let mut spans: Vec<_> = run.spans.iter().collect();
        spans.sort_unstable_by_key(|span| {
            (span.thread, span.start_ns, u64::MAX - span.duration_ns, span.path)
        });
        for span in spans {
            let name = tables.split(span.path).map_or("", |(_, frame)| tables.frame_name(frame));
            let subject = span.subject.map(|subject| {
                format!(r#","args":{{"detail":{}}}"#, quoted(tables.string(subject)))
            });
            self.slice(
                name,
                track(span.thread),
                span.start_ns.into(),
                span.duration_ns.into(),
                &subject.unwrap_or_default(),
            )?;
        }
        Ok(())
    }

    fn counters(&mut self, label: &str, run: &Run) -> io::Result<()> {
        if run.counters.phases.is_empty() {
            return Ok(());
        }
        let track = self.named_track(label, "phases".into())?;
        for (name, start_ns) in
            run.counters.phases.iter().filter_map(|phase| Some((&phase.name, phase.start_ns?)))
        {
            self.event(
                'i',
                name,
                &track,
                &format!(r#","s":"t","ts":{}"#, microseconds(start_ns.into())),
            )?;
        }
        for (counter, series) in run
            .counters
            .events
            .iter()
            .flat_map(|counter| counter.series.iter().map(move |series| (counter, series)))
        {
            let name = series.cpu.map_or_else(
                || counter.event.clone(),
                |cpu| format!("{} on CPU {cpu}", counter.event),
            );
            let starts = [0].into_iter().chain(series.points.iter().map(|point| point.end_ns));
            for (start_ns, value) in starts
                .zip(&series.points)
                .filter_map(|(start_ns, point)| Some((start_ns, point.value?)))
            {
                let (time, unit, value) = (
                    microseconds(start_ns.into()),
                    quoted(&counter.unit.name),
                    units::exact(value, &counter.unit),
                );
                self.event(
                    'C',
                    &name,
                    &track,
                    &format!(r#","ts":{time},"args":{{{unit}:{value}}}"#),
                )?;
            }
        }
        Ok(())
    }

    /// Each sample lasts its weight. It follows the one before directly unless a whole one would fit between.
    fn samples_in_time(
        &mut self,
        request: Request<'_>,
        tracks: &BTreeMap<(usize, ThreadId), String>,
    ) -> io::Result<()> {
        let (session, mut threads) = (request.session, BTreeMap::<_, Vec<Sample>>::new());
        session.samples(request.profile, request.selection, &mut |run, sample| {
            threads.entry((run, sample.thread)).or_default().push(sample)
        });
        for ((run, thread), mut samples) in threads {
            let track = match thread {
                Some(thread) => tracks[&(run, thread)].clone(),
                None => self.named_track(&session.run_labels()[run], "samples".into())?,
            };
            let mut chart = Chart { track, tables: session.tables(), open: Vec::new(), now_ns: 0 };
            samples.sort_by_key(|sample| sample.time_ns);
            for sample in samples.iter().filter(|sample| sample.weight > 0) {
                let (time_ns, weight) =
                    (u128::from(sample.time_ns.unwrap_or(0)), u128::from(sample.weight));
                if time_ns >= chart.now_ns + weight {
                    chart.draw(&[], time_ns - chart.now_ns, self)?;
                }
                let mut path: Vec<FrameId> = session.tables().walk(sample.stack).collect();
                path.reverse();
                chart.draw(&path, weight, self)?;
            }
            chart.draw(&[], 0, self)?;
        }
        Ok(())
    }

    /// A flamegraph on the time axis. A weight that is no time counts as a microsecond.
    fn stacks_end_to_end(
        &mut self,
        request: Request<'_>,
        stacks: &Stacks,
    ) -> Result<(), ExportError> {
        let info = request.info()?;
        let (scale, note) = if info.unit.is_time() {
            (1, String::new())
        } else {
            (1000, format!("; 1 µs stands for a weight of 1 ({})", step_name(&info.unit)))
        };
        let track =
            self.named_track(&request.title(), format!("{}, not in time order{note}", info.name))?;
        let mut chart = Chart { track, tables: stacks.tables(), open: Vec::new(), now_ns: 0 };
        stacks.each(&mut |path, weight| chart.draw(path, u128::from(weight) * scale, self))?;
        Ok(chart.draw(&[], 0, self)?)
    }
}

/// Joins the frames that consecutive stacks share.
struct Chart<'a> {
    track: String,
    tables: &'a Tables,
    open: Vec<&'a str>,
    now_ns: u128,
}

impl Chart<'_> {
    fn draw(
        &mut self,
        path: &[FrameId],
        duration_ns: u128,
        trace: &mut Trace<'_>,
    ) -> io::Result<()> {
        let names = path.iter().map(|frame| self.tables.frame_name(*frame));
        let shared =
            self.open.iter().zip(names.clone()).take_while(|(open, name)| *open == name).count();
        let time = format!(r#","ts":{}"#, microseconds(self.now_ns));
        for name in self.open.drain(shared..).rev() {
            trace.event('E', name, &self.track, &time)?;
        }
        for name in names.skip(shared) {
            trace.event('B', name, &self.track, &time)?;
            self.open.push(name);
        }
        self.now_ns += duration_ns;
        Ok(())
    }
}
