//! The section of profiles and their samples.

use std::sync::LazyLock;

use super::{shapes, wall_share};
use crate::file::codec::Codec;
use crate::file::shape::{List, Shape};
use crate::{Profile, ProfileKind, Quality, Samples};

pub(super) const PROFILES: Codec = Codec {
    tag: *b"PROF",
    write: |bundle, out| out.per_run::<List<shapes::Profile>>(bundle, |run| &run.profiles),
    read: |mut input, bundle| {
        input.per_run::<List<shapes::Profile>>(bundle, |run| &mut run.profiles)
    },
};

impl<'a> Shape<'a> for shapes::Profile<'a> {
    type Model = Profile;

    fn from_model(model: &'a Profile) -> Self {
        let Profile { ref name, ref unit, ref kind, ref quality, ref samples } = *model;
        static NONE: LazyLock<Samples> = LazyLock::new(Samples::default);
        let samples = if wall_share::holds(model) { &*NONE } else { samples };
        Self {
            name,
            unit: Shape::from_model(unit),
            kind: Shape::from_model(kind),
            quality: Shape::from_model(quality),
            samples: Shape::from_model(samples),
        }
    }

    fn into_model(self) -> Profile {
        let Self { name, unit, kind, quality, samples } = self;
        Profile {
            name: name.to_owned(),
            unit: unit.into_model(),
            kind: kind.into_model(),
            quality: quality.into_model(),
            samples: samples.into_model(),
        }
    }
}

impl Shape<'_> for shapes::ProfileKind {
    type Model = ProfileKind;

    fn from_model(model: &ProfileKind) -> Self {
        match *model {
            ProfileKind::Sampled => Self::Sampled,
            ProfileKind::Timed => Self::Timed,
            ProfileKind::Waiting => Self::Waiting,
            ProfileKind::Exact => Self::Exact,
            // These have a section of their own.
            ProfileKind::Allocated | ProfileKind::Freed | ProfileKind::Held => Self::Sampled,
            // As samples, an older reader would add these to the CPU time.
            ProfileKind::WallShare | ProfileKind::GuestTime => Self::Timed,
        }
    }

    fn into_model(self) -> ProfileKind {
        match self {
            Self::Sampled => ProfileKind::Sampled,
            Self::Timed => ProfileKind::Timed,
            Self::Waiting => ProfileKind::Waiting,
            Self::Exact => ProfileKind::Exact,
        }
    }
}

impl Shape<'_> for shapes::Quality {
    type Model = Quality;

    fn from_model(model: &Quality) -> Self {
        // The last has a section of its own.
        let Quality { frequency_hz, lost, throttled, cut, unsampled_ns, has_estimated_stacks: _ } =
            *model;
        Self { frequency_hz, lost, throttled, cut, unsampled_ns }
    }

    fn into_model(self) -> Quality {
        let Self { frequency_hz, lost, throttled, cut, unsampled_ns } = self;
        Quality { frequency_hz, lost, throttled, cut, unsampled_ns, has_estimated_stacks: false }
    }
}

impl<'a> Shape<'a> for shapes::Samples<'a> {
    type Model = Samples;

    fn from_model(model: &'a Samples) -> Self {
        // The positions have a section of their own.
        let Samples {
            rows,
            ref stack,
            ref weight,
            ref time,
            ref thread,
            ref cpu,
            ref pass,
            positions: _,
        } = *model;
        Self {
            rows,
            stack: Shape::from_model(stack),
            weight: Shape::from_model(weight),
            time: Shape::from_model(time),
            thread: Shape::from_model(thread),
            cpu: Shape::from_model(cpu),
            pass: Shape::from_model(pass),
        }
    }

    fn into_model(self) -> Samples {
        let Self { rows, stack, weight, time, thread, cpu, pass } = self;
        Samples {
            rows,
            stack: stack.into_model(),
            weight: weight.into_model(),
            time: time.into_model(),
            thread: thread.into_model(),
            cpu: cpu.into_model(),
            pass: pass.into_model(),
            positions: None,
        }
    }
}
