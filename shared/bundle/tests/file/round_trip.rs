//! What goes into a bundle comes out of it.

use fastrand::Rng;
use perfolio_bundle::*;

use crate::craft;
use crate::random::{self, Ids};

fn seeded(count: u64) -> impl Iterator<Item = (u64, Rng)> {
    (0..count).map(|seed| (seed, Rng::with_seed(seed)))
}

#[test]
fn a_written_bundle_reads_back_equal_and_is_written_the_same_again() {
    for (seed, mut rng) in seeded(200) {
        let bundle = random::bundle(&mut rng);
        let effort = if rng.bool() { Effort::Quick } else { Effort::Smallest };
        let file = bundle.to_bytes(effort).unwrap();
        let read = Bundle::from_bytes(&file).unwrap();
        assert_eq!(read, bundle, "seed {seed}");
        assert_eq!(read.to_bytes(effort).unwrap(), file, "seed {seed}");
    }
}

#[test]
fn the_empty_bundle_reads_back() {
    let file = Bundle::default().to_bytes(Effort::Quick).unwrap();
    assert_eq!(Bundle::from_bytes(&file).unwrap(), Bundle::default());
}

#[test]
fn columns_give_back_their_rows() {
    let ids = Ids { strings: u32::MAX, stacks: u32::MAX, threads: u32::MAX };
    for (seed, mut rng) in seeded(100) {
        let samples: Vec<Sample> = (0..seed).map(|_| ids.sample(&mut rng)).collect();
        let packed: Samples = samples.iter().copied().collect();
        assert_eq!((packed.len(), packed.iter().collect()), (samples.len(), samples));
        let spans: Vec<Span> = (0..seed).map(|_| ids.span(&mut rng)).collect();
        let packed: Spans = spans.iter().copied().collect();
        assert_eq!((packed.len(), packed.iter().collect()), (spans.len(), spans));
    }
}

/// Everything in the runs that is an id, as the text that it stands for.
fn spelled_out(bundle: &Bundle, runs: &[Run]) -> Vec<String> {
    let tables = bundle.tables();
    let text = |id: Option<StrId>| id.map(|id| tables.string(id));
    let frame = |id| {
        let Frame { name, module, defined_in, file, line, kind, inlined, partial: _ } =
            *tables.frame(id);
        (tables.string(name), text(module), text(defined_in), text(file), line, kind, inlined)
    };
    let stack = |id| tables.walk(id).map(frame).collect::<Vec<_>>();
    let mut rows = Vec::new();
    let mut say = |row: &dyn std::fmt::Debug| rows.push(format!("{row:?}"));
    for run in runs {
        for sample in run.profiles.iter().flat_map(|profile| profile.samples.iter()) {
            say(&(stack(sample.stack), sample.pass.map(stack), sample.weight, sample.time_ns));
        }
        for pass in &run.passes {
            say(&stack(pass.path));
            pass.slowest.iter().for_each(|call| say(&text(call.subject)));
            pass.subjects.iter().for_each(|times| say(&(text(times.subject), times.total_ns)));
        }
        run.spans.iter().for_each(|span| say(&(stack(span.path), text(span.subject))));
        run.ops.iter().for_each(|row| say(&(text(row.procedure), tables.string(row.op))));
        run.callsites.iter().for_each(|site| say(&tables.string(site.caller)));
        say(&(run.spans.dropped, &run.info, &run.threads, &run.counters));
    }
    rows
}

#[test]
fn absorbed_runs_keep_their_meaning_under_new_ids() {
    for (seed, mut rng) in seeded(50) {
        let parts = [random::bundle(&mut rng), random::bundle(&mut rng)];
        let mut builder = Builder::new();
        let runs = parts.iter().flat_map(|part| builder.absorb(part)).collect();
        let merged = builder.finish(runs).unwrap();
        let apart: Vec<_> = parts.iter().flat_map(|part| spelled_out(part, part.runs())).collect();
        assert_eq!(spelled_out(&merged, merged.runs()), apart, "seed {seed}");
    }
}

#[test]
fn equal_things_are_interned_once() {
    let mut builder = Builder::new();
    let first = builder.named_stack(["main", "parse", "main"], FrameKind::Native);
    assert_eq!(builder.named_stack(["main", "parse", "main"], FrameKind::Native), first);
    let tables = builder.tables();
    assert_eq!((tables.string_count(), tables.frames().len(), tables.stack_count()), (2, 2, 4));
}

#[test]
fn a_histogram_holds_each_value_in_a_narrow_bucket_and_merges_exactly() {
    for (seed, mut rng) in seeded(100) {
        let values: Vec<u64> = (0..=seed).map(|_| random::any(&mut rng)).collect();
        let [mut whole, mut even, mut odd]: [Histogram; 3] = Default::default();
        for (at, value) in values.iter().enumerate() {
            whole.record(*value);
            if at % 2 == 0 { &mut even } else { &mut odd }.record(*value);
        }
        for bucket in &whole.buckets {
            let inside = values.iter().filter(|value| (bucket.low..=bucket.high).contains(value));
            assert_eq!(bucket.count, inside.count() as u64, "seed {seed}");
            assert!(bucket.high - bucket.low <= bucket.low / 8, "{bucket:?}");
        }
        assert_eq!(whole.count(), values.len() as u64);
        assert_eq!(
            (Some(&whole.min), Some(&whole.max)),
            (values.iter().min(), values.iter().max())
        );
        odd.merge(&even);
        assert_eq!(odd, whole, "seed {seed}");
    }
}

/// The example at the end of `docs/bundle-format.md`.
#[test]
fn the_documented_example_is_what_is_written() {
    let mut builder = Builder::new();
    let mut profile = Profile::new("s", Unit::count(), ProfileKind::Sampled);
    profile.samples.push(Sample::new(builder.named_stack(["a", "b"], FrameKind::Native), 300));
    let bundle = builder.finish(vec![Run { profiles: vec![profile], ..Run::default() }]).unwrap();
    let samples = b"\x01\x01\x04\x02\x02\xac\x02\0\x01\0\0\x01\0\0\x01\0\0\x01\0\0";
    let documented = [
        (*b"STRS", b"\x02\x01a\x01b".to_vec()),
        (*b"FRMS", vec![2, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0]),
        (*b"STKS", vec![2, 1, 1, 2, 0, 1]),
        (*b"RUNS", [&[1], &[0; 14][..]].concat()),
        (*b"PROF", [b"\x01\x01\x01s\x05count\0\0\0\0\0\0\0", &samples[..]].concat()),
    ];
    let file = bundle.to_bytes(Effort::Quick).unwrap();
    assert_eq!(craft::split(&file), documented);
    assert!(file.ends_with(&craft::framed(*b"END ", &[3, 0], 0)));
}
