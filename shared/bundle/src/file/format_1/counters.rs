//! The section of counters and phases.

use super::shapes;
use crate::file::codec::Codec;
use crate::file::shape::Shape;
use crate::{Combine, Counter, Counters, Phase, Point, Reading, Series};

pub(super) const COUNTERS: Codec = Codec {
    tag: *b"CNTR",
    write: |bundle, out| out.per_run::<shapes::Counters>(bundle, |run| &run.counters),
    read: |mut input, bundle| input.per_run::<shapes::Counters>(bundle, |run| &mut run.counters),
};

impl<'a> Shape<'a> for shapes::Counters<'a> {
    type Model = Counters;

    fn from_model(model: &'a Counters) -> Self {
        let Counters { ref events, ref phases } = *model;
        Self { events: Shape::from_model(events), phases: Shape::from_model(phases) }
    }

    fn into_model(self) -> Counters {
        let Self { events, phases } = self;
        Counters { events: events.into_model(), phases: phases.into_model() }
    }
}

impl<'a> Shape<'a> for shapes::Counter<'a> {
    type Model = Counter;

    fn from_model(model: &'a Counter) -> Self {
        let Counter { ref event, ref unit, ref combine, ref unavailable, ref series } = *model;
        Self {
            event,
            unit: Shape::from_model(unit),
            combine: Shape::from_model(combine),
            unavailable: unavailable.as_deref(),
            series: Shape::from_model(series),
        }
    }

    fn into_model(self) -> Counter {
        let Self { event, unit, combine, unavailable, series } = self;
        Counter {
            event: event.to_owned(),
            unit: unit.into_model(),
            combine: combine.into_model(),
            unavailable: unavailable.map(str::to_owned),
            series: series.into_model(),
        }
    }
}

impl Shape<'_> for shapes::Combine {
    type Model = Combine;

    fn from_model(model: &Combine) -> Self {
        match *model {
            Combine::Sum => Self::Sum,
            Combine::Max => Self::Max,
            Combine::Min => Self::Min,
            Combine::Mean => Self::Mean,
        }
    }

    fn into_model(self) -> Combine {
        match self {
            Self::Sum => Combine::Sum,
            Self::Max => Combine::Max,
            Self::Min => Combine::Min,
            Self::Mean => Combine::Mean,
        }
    }
}

impl<'a> Shape<'a> for shapes::Series<'a> {
    type Model = Series;

    fn from_model(model: &'a Series) -> Self {
        let Series { cpu, ref points } = *model;
        Self { cpu, points: Shape::from_model(points) }
    }

    fn into_model(self) -> Series {
        let Self { cpu, points } = self;
        Series { cpu, points: points.into_model() }
    }
}

impl Shape<'_> for shapes::Point {
    type Model = Point;

    fn from_model(model: &Point) -> Self {
        let Point { end_ns, value } = *model;
        Self { end_ns, value }
    }

    fn into_model(self) -> Point {
        let Self { end_ns, value } = self;
        Point { end_ns, value }
    }
}

impl<'a> Shape<'a> for shapes::Phase<'a> {
    type Model = Phase;

    fn from_model(model: &'a Phase) -> Self {
        let Phase { ref name, start_ns, duration_ns, ref readings } = *model;
        Self { name, start_ns, duration_ns, readings: Shape::from_model(readings) }
    }

    fn into_model(self) -> Phase {
        let Self { name, start_ns, duration_ns, readings } = self;
        Phase { name: name.to_owned(), start_ns, duration_ns, readings: readings.into_model() }
    }
}

impl Shape<'_> for shapes::PhaseReading {
    type Model = Reading;

    fn from_model(model: &Reading) -> Self {
        let Reading { counter, cpu, value, coverage } = *model;
        Self { counter, cpu, value, coverage }
    }

    fn into_model(self) -> Reading {
        let Self { counter, cpu, value, coverage } = self;
        Reading { counter, cpu, value, coverage }
    }
}
