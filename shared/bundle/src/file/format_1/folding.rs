//! The section of a copy that was cut to fit a link. **Its shapes are frozen.**

use serde::{Deserialize, Serialize};

use crate::file::codec::{Codec, Decoder, Encoder, UncheckedBundle};
use crate::{
    Bundle, Error, Folding, Moment, Partial, SentRow, SentTable, SentVerdict, StackId, StrId,
    ThreadId, Unit,
};

pub(super) const FOLDING: Codec = Codec { tag: *b"FOLD", write, read };

/// One byte for each frame, and one entry for each run.
type Section = (Vec<u8>, Vec<Option<StoredFolding>>);

/// The fields of a [`Folding`], in their order.
#[derive(Serialize, Deserialize)]
struct StoredFolding(u32, bool, bool, u32, Vec<StoredMoment>, Vec<Table>, Option<Verdict>);

/// The start is the distance from the end of the moment before, and wraps around.
type StoredMoment = (Option<u32>, i64, u64, u32, bool);
type Verdict = (String, String, Vec<String>, u32, Vec<Table>);
type Table = (String, Option<String>, [Option<f64>; 2], Vec<Row>);
type Row = (u32, Option<u32>, (String, u8), [Option<f64>; 4], String, bool, bool);

fn write(bundle: &Bundle, out: Encoder) -> Result<(), Error> {
    let frames = bundle.tables().frames().iter().map(|frame| frame.partial.0);
    let runs = bundle.runs().iter().map(|run| run.folding.as_deref().map(store));
    if bundle.runs().iter().all(|run| run.folding.is_none()) {
        return Ok(());
    }
    let section: Section = (frames.collect(), runs.collect());
    out.value(&section)
}

fn read(mut input: Decoder, bundle: &mut UncheckedBundle) -> Result<(), Error> {
    let (frames, runs) = input.value::<Section>()?;
    if frames.len() != bundle.tables.frames.len() || runs.len() != bundle.runs.len() {
        return Err(input.damaged("it does not have one entry for each frame and each run"));
    }
    for (frame, bits) in bundle.tables.frames.iter_mut().zip(frames) {
        frame.partial = Partial(bits);
    }
    for (run, stored) in bundle.runs.iter_mut().zip(runs) {
        run.folding = stored.map(|stored| Box::new(load(stored)));
    }
    Ok(())
}

fn store(model: &Folding) -> StoredFolding {
    let Folding { runs, are_repeats, is_inverted, selection, moments, spread, verdict } = model;
    let mut now_ns = 0u64;
    let moment = |&Moment { thread, start_ns, duration_ns, stack, is_wait }| {
        let distance_ns = start_ns.wrapping_sub(now_ns).cast_signed();
        now_ns = start_ns.wrapping_add(duration_ns);
        (thread.map(|thread: ThreadId| thread.0), distance_ns, duration_ns, stack.0, is_wait)
    };
    let verdict =
        verdict.clone().map(|SentVerdict { summary, method, warnings, headlines, tables }| {
            (summary, method, warnings, headlines, store_tables(tables))
        });
    let (moments, spread) = (moments.iter().map(moment).collect(), store_tables(spread.clone()));
    StoredFolding(*runs, *are_repeats, *is_inverted, *selection, moments, spread, verdict)
}

fn load(stored: StoredFolding) -> Folding {
    let StoredFolding(runs, are_repeats, is_inverted, selection, moments, spread, verdict) = stored;
    let mut now_ns = 0u64;
    let moment = |(thread, distance_ns, duration_ns, stack, is_wait): StoredMoment| {
        let start_ns = now_ns.wrapping_add_signed(distance_ns);
        now_ns = start_ns.wrapping_add(duration_ns);
        Moment {
            thread: thread.map(ThreadId),
            start_ns,
            duration_ns,
            stack: StackId(stack),
            is_wait,
        }
    };
    let verdict = verdict.map(|(summary, method, warnings, headlines, tables)| SentVerdict {
        summary,
        method,
        warnings,
        headlines,
        tables: load_tables(tables),
    });
    let (moments, spread) = (moments.into_iter().map(moment).collect(), load_tables(spread));
    Folding { runs, are_repeats, is_inverted, selection, moments, spread, verdict }
}

fn store_tables(tables: Vec<SentTable>) -> Vec<Table> {
    let row = |SentRow { name, pass, unit, figures, verdict, has_change, is_exact }| {
        let Unit { name: unit, decimals } = unit;
        (name.0, pass.map(|pass| pass.0), (unit, decimals), figures, verdict, has_change, is_exact)
    };
    let table = |SentTable { topic, profile, wholes, rows }| {
        (topic, profile, wholes, rows.into_iter().map(row).collect())
    };
    tables.into_iter().map(table).collect()
}

fn load_tables(tables: Vec<Table>) -> Vec<SentTable> {
    let row = |(name, pass, (unit, decimals), figures, verdict, has_change, is_exact): Row| {
        let (name, pass, unit) = (StrId(name), pass.map(StrId), Unit { name: unit, decimals });
        SentRow { name, pass, unit, figures, verdict, has_change, is_exact }
    };
    let table = |(topic, profile, wholes, rows): Table| SentTable {
        topic,
        profile,
        wholes,
        rows: rows.into_iter().map(row).collect(),
    };
    tables.into_iter().map(table).collect()
}
