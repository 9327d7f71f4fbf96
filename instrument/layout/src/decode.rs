//! From untrusted words to [`Totals`].

use crate::v1::{self, record};
use crate::{Callsite, Distribution, GuestFrame, Instance, Metric, OpCell, PassNode, Totals};

/// The words are not what the library writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damaged;

type Decoded<T> = Result<T, Damaged>;

impl Totals {
    /// Takes in a thread's next records. Those before a damaged one are kept.
    pub fn decode(&mut self, mut words: &[u64]) -> Decoded<()> {
        while let Some((head, rest)) = words.split_first() {
            let length = position(head >> 8, rest.len() + 1)?;
            self.record(*head as u8, &rest[..length])?;
            words = &rest[length..];
        }
        Ok(())
    }

    fn record(&mut self, kind: u8, payload: &[u64]) -> Decoded<()> {
        match kind {
            0 => return Err(Damaged),
            record::NAME => self.names.push(text(payload, v1::MAX_NAME_BYTES)?),
            record::THREAD => {
                let [thread, process] = fields(payload)?;
                self.thread = self.names[self.name(thread)?].clone();
                self.process = self.names[self.name(process)?].clone();
            }
            record::FAULTS => self.faults = fields(payload)?,
            record::DISTRIBUTION => self.distribution(fields(payload)?)?,
            record::OCTAVE => self.octave(fields(payload)?)?,
            record::PASS => self.pass(fields(payload)?)?,
            record::PASS_COUNTS => {
                let [pass, counts @ ..] = fields::<{ v1::PASS_COUNTERS + 1 }>(payload)?;
                let pass = position(pass, self.passes.len())?;
                self.passes[pass].counts = counts.map(|count| count.checked_sub(1));
            }
            record::INSTANCE => self.instance(payload)?,
            record::FRAME => self.frame(fields(payload)?)?,
            record::OP => {
                let [frame, name, count] = fields(payload)?;
                let frame = optional(frame, self.frames.len())?;
                let id = payload.get(3).map(|tag| v1::scope::op(*tag));
                self.ops.push(OpCell { frame, name: self.name(name)?, count, id });
            }
            record::UNIT => self.unit = Some(self.name(fields::<1>(payload)?[0])?),
            record::SOURCE => {
                let path = self.name(fields::<1>(payload)?[0])?;
                self.sources.push((path, text(&payload[1..], v1::MAX_SOURCE_BYTES)?));
            }
            record::CALLSITE => self.callsite(payload)?,
            record::COUNTER | record::HISTOGRAM => self.metric(kind, fields(payload)?)?,
            _ => {}
        }
        Ok(())
    }

    fn name(&self, word: u64) -> Decoded<usize> {
        position(word, self.names.len())
    }

    fn distribution(&mut self, [min, max, sum, late]: [u64; 4]) -> Decoded<()> {
        let late = optional(late, Distribution::OCTAVES * 8)?;
        let counts = late.map(|bucket| (bucket, 1)).into_iter().collect();
        self.distributions.push(Distribution { min, max, sum, counts });
        Ok(())
    }

    fn octave(&mut self, [distribution, octave, counts @ ..]: [u64; 10]) -> Decoded<()> {
        let distribution = position(distribution, self.distributions.len())?;
        let first = position(octave, Distribution::OCTAVES)? * 8;
        let filled = (first..).zip(counts).filter(|(_, count)| *count > 0);
        filled.for_each(|(bucket, count)| self.distributions[distribution].count(bucket, count));
        Ok(())
    }

    fn pass(&mut self, fields: [u64; 7]) -> Decoded<()> {
        let [parent, name, durations, calls, start, timer, early_ends] = fields;
        let parent = optional(parent, self.passes.len())?;
        let is_open = timer & 1 == 1;
        self.passes.push(PassNode {
            parent,
            name: self.name(name)?,
            calls,
            total_ns: timer.wrapping_add(if is_open { start << 1 } else { 0 }) >> 1,
            durations: position(durations, self.distributions.len())?,
            slowest: Vec::new(),
            open: is_open.then(|| Instance { start, duration_ns: 0, subject: String::new() }),
            early_ends,
            counts: Default::default(),
            depth: below(parent.map(|parent| self.passes[parent].depth))?,
        });
        Ok(())
    }

    fn instance(&mut self, payload: &[u64]) -> Decoded<()> {
        let [pass, start, duration] = fields(payload)?;
        let pass = position(pass, self.passes.len())?;
        if let Some(duration_ns) = duration.checked_sub(1) {
            let subject = text(&payload[3..], v1::MAX_SUBJECT_BYTES)?;
            self.passes[pass].slowest.push(Instance { start, duration_ns, subject });
        }
        Ok(())
    }

    fn frame(&mut self, [parent, name, file, line]: [u64; 4]) -> Decoded<()> {
        let parent = optional(parent, self.frames.len())?;
        self.frames.push(GuestFrame {
            parent,
            name: self.name(name)?,
            file: optional(file, self.names.len())?,
            line: u32::try_from(line).ok().filter(|line| *line > 0),
            depth: below(parent.map(|parent| self.frames[parent].depth))?,
        });
        Ok(())
    }

    fn callsite(&mut self, payload: &[u64]) -> Decoded<()> {
        let [caller, id] = fields(payload)?;
        let counts = &payload[2..];
        if counts.len().is_multiple_of(2) || counts.len() / 2 > v1::MAX_ARGUMENTS {
            return Err(Damaged);
        }
        let caller = self.name(caller)?;
        self.callsites.push(Callsite { caller, id: id as i64, counts: counts.to_vec() });
        Ok(())
    }

    fn metric(&mut self, kind: u8, [name, unit, value]: [u64; 3]) -> Decoded<()> {
        let (sum, values) = match kind {
            record::COUNTER => (value, None),
            _ => (0, Some(position(value, self.distributions.len())?)),
        };
        self.metrics.push(Metric { name: self.name(name)?, unit: self.name(unit)?, sum, values });
        Ok(())
    }
}

fn fields<const N: usize>(payload: &[u64]) -> Decoded<[u64; N]> {
    payload.first_chunk().copied().ok_or(Damaged)
}

fn position(word: u64, count: usize) -> Decoded<usize> {
    usize::try_from(word).ok().filter(|position| *position < count).ok_or(Damaged)
}

fn optional(word: u64, count: usize) -> Decoded<Option<usize>> {
    word.checked_sub(1).map(|word| position(word, count)).transpose()
}

fn below(parent_depth: Option<u32>) -> Decoded<u32> {
    let depth = parent_depth.unwrap_or(0) + 1;
    if depth <= v1::MAX_DEPTH { Ok(depth) } else { Err(Damaged) }
}

fn text(payload: &[u64], limit: usize) -> Decoded<String> {
    let (length, words) = payload.split_first().ok_or(Damaged)?;
    let length = position(*length, limit.min(words.len() * 8) + 1)?;
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take(length).collect();
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
