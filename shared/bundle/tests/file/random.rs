//! Seeded bundles with every kind of data.

use fastrand::Rng;
use perfolio_bundle::*;

const KINDS: [FrameKind; 4] = [FrameKind::Native, FrameKind::Jit, FrameKind::Op, FrameKind::Marker];

/// An integer of any length, so that every length of varint comes up.
pub(crate) fn any(rng: &mut Rng) -> u64 {
    match rng.u8(..10) {
        0 => u64::MAX,
        _ => rng.u64(..).checked_shr(rng.u32(..=64)).unwrap_or(0),
    }
}

/// An integer of which a few thousand add up within 64 bits.
fn summand(rng: &mut Rng) -> u64 {
    any(rng) >> 12
}

fn maybe<T>(rng: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    rng.bool().then(|| make(rng))
}

fn several<T>(rng: &mut Rng, most: usize, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..rng.usize(..=most)).map(|_| make(rng)).collect()
}

fn text(rng: &mut Rng) -> String {
    several(rng, 6, |rng| if rng.bool() { rng.char('\0'..='z') } else { rng.char(..) })
        .into_iter()
        .collect()
}

fn unit(rng: &mut Rng) -> Unit {
    Unit { name: text(rng), decimals: rng.u8(..=Unit::MAX_DECIMALS) }
}

fn histogram(rng: &mut Rng) -> Histogram {
    let mut histogram = Histogram::default();
    several(rng, 9, any).into_iter().for_each(|value| histogram.record(value));
    histogram
}

/// How many of each thing there are to refer to.
#[derive(Clone, Copy)]
pub(crate) struct Ids {
    pub(crate) strings: u32,
    pub(crate) stacks: u32,
    pub(crate) threads: u32,
}

impl Ids {
    fn string(self, rng: &mut Rng) -> StrId {
        StrId(rng.u32(..self.strings))
    }

    fn thread(self, rng: &mut Rng) -> ThreadId {
        ThreadId(rng.u32(..self.threads))
    }

    pub(crate) fn sample(self, rng: &mut Rng) -> Sample {
        Sample {
            stack: StackId(rng.u32(..self.stacks)),
            weight: summand(rng),
            time_ns: maybe(rng, |rng| any(rng).min(u64::MAX - 1)),
            thread: maybe(rng, |rng| self.thread(rng)),
            cpu: maybe(rng, |rng| any(rng) as u32),
            pass: maybe(rng, |rng| StackId(rng.u32(..self.stacks))),
            position: None,
        }
    }

    pub(crate) fn span(self, rng: &mut Rng) -> Span {
        Span {
            path: StackId(rng.u32(1..self.stacks)),
            thread: self.thread(rng),
            start_ns: any(rng),
            duration_ns: summand(rng),
            subject: maybe(rng, |rng| self.string(rng)),
            unfinished: rng.bool(),
        }
    }

    fn pass(self, rng: &mut Rng) -> PassTimes {
        let instance = |rng: &mut Rng| Instance {
            subject: maybe(rng, |rng| self.string(rng)),
            start_ns: maybe(rng, any),
            duration_ns: any(rng),
        };
        let subject = |rng: &mut Rng| SubjectTimes {
            subject: maybe(rng, |rng| self.string(rng)),
            calls: summand(rng),
            total_ns: summand(rng),
            self_ns: summand(rng),
            grouped_ns: summand(rng),
        };
        PassTimes {
            path: StackId(rng.u32(1..self.stacks)),
            thread: maybe(rng, |rng| self.thread(rng)),
            calls: maybe(rng, summand),
            total_ns: summand(rng),
            self_ns: maybe(rng, summand),
            unfinished: summand(rng),
            durations: maybe(rng, histogram),
            slowest: several(rng, 3, instance),
            subjects: several(rng, 3, subject),
        }
    }

    fn callsite(self, rng: &mut Rng) -> Callsite {
        let (unique_evals, total_evals) =
            several(rng, 4, |rng| (any(rng), any(rng))).into_iter().unzip();
        let (caller, id, calls) = (self.string(rng), any(rng) as i64, any(rng));
        Callsite { caller, id, calls, unique_evals, total_evals }
    }
}

pub(crate) fn bundle(rng: &mut Rng) -> Bundle {
    let mut builder = Builder::new();
    for _ in 0..rng.usize(1..40) {
        let frame = Frame {
            name: builder.string(&text(rng)),
            module: maybe(rng, |rng| builder.string(&text(rng))),
            defined_in: maybe(rng, |rng| builder.string(&text(rng))),
            file: maybe(rng, |rng| builder.string(&text(rng))),
            line: maybe(rng, |rng| any(rng) as u32),
            kind: KINDS[rng.usize(..KINDS.len())],
            inlined: rng.bool(),
            partial: Partial::NONE,
        };
        let frame = builder.frame(frame);
        for _ in 0..rng.usize(1..8) {
            builder.push(StackId(rng.u32(..builder.tables().stack_count() as u32)), frame);
        }
    }
    several(rng, 2, |rng| builder.source(&text(rng), text(rng)));
    let runs = several(rng, 3, |rng| run(rng, builder.tables()));
    builder.finish(runs).expect("a generated bundle is valid")
}

fn run(rng: &mut Rng, tables: &Tables) -> Run {
    let (strings, stacks) = (tables.string_count() as u32, tables.stack_count() as u32);
    let ids = Ids { strings, stacks, threads: rng.u32(1..4) };
    let id = |rng: &mut Rng| maybe(rng, |rng| any(rng) as i64);
    let thread = |_| Thread { pid: id(rng), tid: id(rng), name: text(rng), process: text(rng) };
    let mut run = Run { threads: (0..ids.threads).map(thread).collect(), ..Run::default() };
    run.info.label = text(rng);
    run.info.command = several(rng, 3, text);
    run.info.duration_ns = maybe(rng, any);
    run.info.exit = maybe(rng, |rng| Exit::Code(rng.i32(..)));
    run.profiles = several(rng, 2, |rng| Profile {
        samples: several(rng, 50, |rng| ids.sample(rng)).into_iter().collect(),
        ..Profile::new(text(rng), unit(rng), ProfileKind::Sampled)
    });
    run.passes = several(rng, 3, |rng| ids.pass(rng));
    run.spans = several(rng, 9, |rng| ids.span(rng)).into_iter().collect();
    run.spans.dropped = any(rng);
    run.ops = several(rng, 3, |rng| OpCount {
        procedure: maybe(rng, |rng| ids.string(rng)),
        op: ids.string(rng),
        count: summand(rng),
    });
    run.callsites = several(rng, 2, |rng| ids.callsite(rng));
    run.metrics = several(rng, 2, |rng| Metric {
        name: text(rng),
        unit: unit(rng),
        value: maybe(rng, any).map_or(MetricValue::Histogram(histogram(rng)), MetricValue::Counter),
    });
    run.counters = maybe(rng, counters).unwrap_or_default();
    several(rng, 2, |rng| run.warn(text(rng)));
    run
}

fn counters(rng: &mut Rng) -> Counters {
    let point = |rng: &mut Rng| Point { end_ns: any(rng), value: maybe(rng, any) };
    let series = |rng: &mut Rng| Series { cpu: Some(rng.u32(..)), points: several(rng, 4, point) };
    let counter = |_| Counter {
        unavailable: maybe(rng, text),
        series: several(rng, 2, series),
        ..Counter::new(text(rng), unit(rng))
    };
    let events = (0..2).map(counter).collect();
    let reading = |rng: &mut Rng| Reading {
        counter: rng.u32(..2),
        cpu: maybe(rng, |rng| rng.u32(..)),
        value: maybe(rng, any),
        coverage: maybe(rng, Rng::f32),
    };
    let phase = |rng: &mut Rng| Phase {
        name: text(rng),
        start_ns: maybe(rng, any),
        duration_ns: maybe(rng, any),
        readings: several(rng, 4, reading),
    };
    Counters { events, phases: several(rng, 3, phase) }
}
