//! Shorter counters: every phase keeps its totals, and the rest stays as far as there is room.

use perfolio_bundle::{Combine, Counter, Counters, Phase, Point, Reading, Series};

use crate::counters::combine;
use crate::sorting::OrderByKey;
use crate::{Selection, TimeRange};

const ROOM_PER_POINT: usize = 8;
/// A series of fewer points would show no shape, and is left out.
const LEAST_POINTS: usize = 8;

/// With a `window`, a series spends its points on that time.
pub(super) fn abridge(
    old: &Counters,
    selection: &Selection,
    window: Option<TimeRange>,
    room: usize,
) -> Counters {
    let Counters { events, phases } = old;
    let series_count: usize = events.iter().map(|counter| counter.series.len()).sum();
    let points_per_series = room / ROOM_PER_POINT / series_count.max(1);
    let reading_count: usize = phases.iter().map(|phase| phase.readings.len()).sum();
    let keeps_cpus = selection.cpu.is_some() || reading_count <= 2 * room;
    Counters {
        events: events.iter().map(|old| counter(old, window, points_per_series)).collect(),
        phases: phases.iter().map(|old| phase(old, events, keeps_cpus)).collect(),
    }
}

fn counter(old: &Counter, window: Option<TimeRange>, most_points: usize) -> Counter {
    let Counter { ref event, ref unit, combine, ref unavailable, ref series } = *old;
    let mut shortened = Vec::new();
    if most_points >= LEAST_POINTS && combine == Combine::Sum {
        for Series { cpu, points } in series {
            let window = window.unwrap_or(TimeRange::lasting(0, u64::MAX));
            let (before, rest) =
                points.split_at(points.partition_point(|it| it.end_ns <= window.start_ns));
            let visible =
                (1 + rest.partition_point(|it| it.end_ns < window.end_ns)).min(rest.len());
            let (visible, after) = rest.split_at(visible);
            let neighbours = visible.chunks(visible.len().div_ceil(most_points).max(1));
            let parts = [before].into_iter().chain(neighbours).chain([after]);
            let points = parts.filter(|part| !part.is_empty()).map(add_points).collect();
            shortened.push(Series { cpu: *cpu, points });
        }
    }
    Counter {
        event: event.clone(),
        unit: unit.clone(),
        combine,
        unavailable: unavailable.clone(),
        series: shortened,
    }
}

/// Consecutive intervals, at least one, as one interval. It is counted if all of them were.
fn add_points(points: &[Point]) -> Point {
    let values = || points.iter().map(|point| point.value);
    Point {
        end_ns: points[points.len() - 1].end_ns,
        value: combine(Combine::Sum, values()).filter(|_| values().all(|value| value.is_some())),
    }
}

fn phase(old: &Phase, events: &[Counter], keeps_cpus: bool) -> Phase {
    let Phase { ref name, start_ns, duration_ns, ref readings } = *old;
    let readings = if keeps_cpus { readings.clone() } else { over_all_cpus(readings, events) };
    Phase { name: name.clone(), start_ns, duration_ns, readings }
}

/// One reading per event.
fn over_all_cpus(readings: &[Reading], events: &[Counter]) -> Vec<Reading> {
    let mut readings = readings.to_vec();
    readings.order_by_key(|reading| reading.counter);
    let mut totals = Vec::new();
    for of_event in readings.chunk_by(|a, b| a.counter == b.counter) {
        let counter = of_event[0].counter;
        let values = of_event.iter().map(|reading| reading.value);
        totals.push(Reading {
            counter,
            cpu: None,
            value: combine(events[counter as usize].combine, values),
            coverage: of_event.iter().filter_map(|reading| reading.coverage).reduce(f32::min),
        });
    }
    totals
}
