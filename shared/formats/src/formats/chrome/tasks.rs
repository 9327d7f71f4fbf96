//! Asynchronous spans. Those with one category, scope and id are a *task*.
//!
//! Unlike a thread's spans, a task's may overlap without nesting, and an end closes only the span
//! of its own name. So that none is clipped, a span that crosses another moves to a further *lane*,
//! and each lane is shown as a thread:
//!
//! ```text
//! lane 1     build |------------------------|
//!            read     |-----|
//! lane 2     hash        |----------------|
//! ```

use std::cmp::Reverse;

use hashbrown::HashMap;
use indexmap::IndexMap;
use perfolio_analysis::OrderByKey;
use perfolio_bundle::FrameId;

use super::events::{Event, WideId, id_text, text};
use super::tracks::{Pair, Repairs, SpanEvent, Track, TrackId};
use crate::error::{Result, quote};
use crate::reader::output::ReaderOutput;

/// How many lanes a span tries before it gets a new one, which bounds the work.
const LANES_TRIED: usize = 64;

/// In which processes an id means the same task.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Reach {
    /// `id2.local`: in this process alone.
    Process(String),
    /// `id2.global`.
    Everywhere,
    /// A plain `id`. The format says that it crosses processes, but many writers number each
    /// process's tasks from 1. It crosses them here if some process ends more spans than it begins.
    Unstated,
}

/// The beginning (true) or the end of a span.
type Edge = (SpanEvent, bool);

/// The edges of each task, by the process that wrote them.
#[derive(Default)]
pub(super) struct Tasks(IndexMap<(Reach, String), IndexMap<String, Vec<Edge>>>);

impl Tasks {
    pub(super) fn add(&mut self, event: &Event, pid: String, edge: Edge) -> Result<()> {
        let wide: Option<WideId> =
            event.id2.as_ref().map(|id| id.object("id2")).transpose()?.flatten();
        let (reach, id) = match &wide {
            Some(WideId { global: id @ Some(_), .. }) => (Reach::Everywhere, id),
            Some(WideId { local: id @ Some(_), .. }) => (Reach::Process(pid.clone()), id),
            _ => (Reach::Unstated, &event.id),
        };
        let mut words = vec![text(&event.cat), text(&event.scope), id_text(id)];
        words.retain(|word| !word.is_empty());
        self.0.entry((reach, words.join(" "))).or_default().entry(pid).or_default().push(edge);
        Ok(())
    }

    pub(super) fn edge_count(&self) -> usize {
        self.0.values().flat_map(IndexMap::values).map(Vec::len).sum()
    }

    /// Each lane of each task. A task that crosses processes belongs to the one that began it.
    pub(super) fn into_tracks(
        self,
        repairs: &mut Repairs,
        output: &ReaderOutput<'_>,
    ) -> IndexMap<TrackId, Track> {
        let mut tracks = IndexMap::new();
        let mut lane_counts: HashMap<TrackId, usize> = HashMap::new();
        for ((reach, name), by_process) in self.0 {
            for (pid, edges) in joined_across_processes(&reach, by_process) {
                let count = lane_counts.entry(TrackId(pid.clone(), name.clone())).or_default();
                for lane in lanes(pair_by_name(edges, repairs, output)) {
                    *count += 1;
                    let name = if *count == 1 { name.clone() } else { format!("{name} ({count})") };
                    let track: &mut Track = tracks.entry(TrackId(pid.clone(), name)).or_default();
                    track.extend_outermost_first(lane);
                }
            }
        }
        tracks
    }
}

fn joined_across_processes(
    reach: &Reach,
    by_process: IndexMap<String, Vec<Edge>>,
) -> Vec<(String, Vec<Edge>)> {
    let ends_more =
        |edges: &Vec<Edge>| 2 * edges.iter().filter(|(_, begins)| !begins).count() > edges.len();
    let crosses = *reach == Reach::Everywhere || by_process.values().any(ends_more);
    let mut parts: Vec<_> = by_process.into_iter().collect();
    if !crosses {
        return parts;
    }
    // Of edges at one time, the earlier process's then come first.
    parts.order_by_cached_key(|(_, edges)| {
        edges.iter().map(|(event, begins)| (event.time, !begins)).min()
    });
    let pid = parts.first().map(|(pid, _)| pid.clone()).unwrap_or_default();
    vec![(pid, parts.into_iter().flat_map(|(_, edges)| edges).collect())]
}

/// The spans in the order in which they began. An end closes the latest open span of its name, or
/// the latest of all if it has no name.
fn pair_by_name(
    mut edges: Vec<Edge>,
    repairs: &mut Repairs,
    output: &ReaderOutput<'_>,
) -> Vec<Pair> {
    edges.order_by_key(|(event, _)| event.time);
    let mut pairs: Vec<Pair> = Vec::new();
    // Positions in `pairs`, which may have been closed through the other list. `None` lists all.
    let mut begun: HashMap<Option<FrameId>, Vec<usize>> = HashMap::new();
    for (event, begins) in edges {
        if begins {
            begun.entry(None).or_default().push(pairs.len());
            if event.frame.is_some() {
                begun.entry(event.frame).or_default().push(pairs.len());
            }
            pairs.push((event, None));
            continue;
        }
        let latest = begun.entry(event.frame).or_default();
        match std::iter::from_fn(|| latest.pop()).find(|at| pairs[*at].1.is_none()) {
            Some(at) => {
                let (beginning, end) = &mut pairs[at];
                beginning.subject = beginning.subject.or(event.subject);
                *end = Some(event.time);
            }
            None => repairs.unopened.add(|| {
                quote(event.frame.map_or("", |frame| output.builder.tables().frame_name(frame)))
            }),
        }
    }
    pairs
}

/// Divides spans so that those of one lane nest. Each lane has its outer spans first.
fn lanes(mut pairs: Vec<Pair>) -> Vec<Vec<Pair>> {
    let end_of = |(_, end): &Pair| end.unwrap_or(i128::MAX);
    pairs.order_by_key(|pair| (pair.0.time, Reverse(end_of(pair))));
    // Each lane's spans, and the ends of those that are open.
    let mut lanes: Vec<(Vec<Pair>, Vec<i128>)> = Vec::new();
    for pair in pairs {
        let fitting = lanes.iter_mut().take(LANES_TRIED).position(|(_, ends)| {
            while ends.last().is_some_and(|end| *end <= pair.0.time) {
                ends.pop();
            }
            ends.last().is_none_or(|end| *end >= end_of(&pair))
        });
        let at = fitting.unwrap_or(lanes.len());
        if fitting.is_none() {
            lanes.push(Default::default());
        }
        lanes[at].0.push(pair);
        lanes[at].1.push(end_of(&pair));
    }
    lanes.into_iter().map(|(spans, _)| spans).collect()
}
