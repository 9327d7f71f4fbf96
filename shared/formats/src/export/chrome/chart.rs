//! A profile's stacks, drawn as nested slices.

use std::collections::BTreeMap;
use std::io;

use perfolio_analysis::OrderByKey;
use perfolio_bundle::{FrameId, Sample, Tables, ThreadId};

use super::trace::{Trace, microseconds};
use crate::export::error::ExportError;
use crate::export::request::Request;
use crate::export::stacks::Stacks;
use crate::export::text::step_name;

impl Trace<'_> {
    /// Each sample lasts its weight, and adjoins the one before unless a whole one fits between.
    pub(super) fn samples_in_time(
        &mut self,
        request: Request<'_>,
        tracks: &BTreeMap<(usize, ThreadId), String>,
    ) -> io::Result<()> {
        let (session, mut threads) = (request.session, BTreeMap::<_, Vec<Sample>>::new());
        let shape = request.shape();
        session.samples(request.profile, request.selection, &mut |run, sample| {
            if shape.target(sample.stack).is_some() {
                threads.entry((run, sample.thread)).or_default().push(sample);
            }
        });
        for ((run, thread), mut samples) in threads {
            let track = match thread {
                Some(thread) => tracks[&(run, thread)].clone(),
                None => self.named_track(&session.run_labels()[run], "samples".into())?,
            };
            let mut chart = Chart { track, tables: session.tables(), open: Vec::new(), now_ns: 0 };
            samples.order_by_key(|sample| sample.time_ns);
            for sample in samples.iter().filter(|sample| sample.weight > 0) {
                let (time_ns, weight) =
                    (u128::from(sample.time_ns.unwrap_or(0)), u128::from(sample.weight));
                if time_ns >= chart.now_ns + weight {
                    chart.draw(&[], time_ns - chart.now_ns, self)?;
                }
                let frames = shape.frames(session.tables(), sample.stack);
                let mut path: Vec<FrameId> = frames.into_iter().flatten().collect();
                path.reverse();
                chart.draw(&path, weight, self)?;
            }
            chart.draw(&[], 0, self)?;
        }
        Ok(())
    }

    /// A flamegraph on the time axis. A weight that is no time counts as a microsecond.
    pub(super) fn stacks_end_to_end(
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
        stacks.each_in_tree(&mut |path, stack| {
            chart.draw(path, u128::from(stacks.weight(stack)) * scale, self)
        })?;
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
