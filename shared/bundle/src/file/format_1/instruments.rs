//! The sections of ops, callsites and metrics.

use std::borrow::Cow;

use super::shapes;
use crate::file::codec::Codec;
use crate::file::shape::{List, Shape};
use crate::{Callsite, Metric, MetricValue, OpCount, StrId};

pub(super) const OPS: Codec = Codec {
    tag: *b"OPCT",
    write: |bundle, out| out.per_run::<List<shapes::OpCount>>(bundle, |run| &run.ops),
    read: |mut input, bundle| input.per_run::<List<shapes::OpCount>>(bundle, |run| &mut run.ops),
};

pub(super) const CALLSITES: Codec = Codec {
    tag: *b"CALL",
    write: |bundle, out| out.per_run::<List<shapes::Callsite>>(bundle, |run| &run.callsites),
    read: |mut input, bundle| {
        input.per_run::<List<shapes::Callsite>>(bundle, |run| &mut run.callsites)
    },
};

pub(super) const METRICS: Codec = Codec {
    tag: *b"METR",
    write: |bundle, out| out.per_run::<List<shapes::Metric>>(bundle, |run| &run.metrics),
    read: |mut input, bundle| input.per_run::<List<shapes::Metric>>(bundle, |run| &mut run.metrics),
};

impl Shape<'_> for shapes::OpCount {
    type Model = OpCount;

    fn from_model(model: &OpCount) -> Self {
        let OpCount { procedure, op, count } = *model;
        Self { procedure: procedure.map(|id| id.0), op: op.0, count }
    }

    fn into_model(self) -> OpCount {
        let Self { procedure, op, count } = self;
        OpCount { procedure: procedure.map(StrId), op: StrId(op), count }
    }
}

impl<'a> Shape<'a> for shapes::Callsite<'a> {
    type Model = Callsite;

    fn from_model(model: &'a Callsite) -> Self {
        let Callsite { caller, id, calls, ref unique_evals, ref total_evals } = *model;
        Self {
            caller: caller.0,
            id,
            calls,
            unique_evals: Cow::Borrowed(unique_evals),
            total_evals: Cow::Borrowed(total_evals),
        }
    }

    fn into_model(self) -> Callsite {
        let Self { caller, id, calls, unique_evals, total_evals } = self;
        Callsite {
            caller: StrId(caller),
            id,
            calls,
            unique_evals: unique_evals.into_owned(),
            total_evals: total_evals.into_owned(),
        }
    }
}

impl<'a> Shape<'a> for shapes::Metric<'a> {
    type Model = Metric;

    fn from_model(model: &'a Metric) -> Self {
        let Metric { ref name, ref unit, ref value } = *model;
        Self { name, unit: Shape::from_model(unit), value: Shape::from_model(value) }
    }

    fn into_model(self) -> Metric {
        let Self { name, unit, value } = self;
        Metric { name: name.to_owned(), unit: unit.into_model(), value: value.into_model() }
    }
}

impl<'a> Shape<'a> for shapes::MetricValue<'a> {
    type Model = MetricValue;

    fn from_model(model: &'a MetricValue) -> Self {
        match model {
            MetricValue::Counter(sum) => Self::Counter(*sum),
            MetricValue::Histogram(values) => Self::Histogram(Shape::from_model(values)),
        }
    }

    fn into_model(self) -> MetricValue {
        match self {
            Self::Counter(sum) => MetricValue::Counter(sum),
            Self::Histogram(values) => MetricValue::Histogram(values.into_model()),
        }
    }
}
