//! What each kind of profile means. The analysis asks here, and does not test a [`ProfileKind`].

use crate::ProfileKind;

/// What the weights of one kind of profile say, and what may be done with them.
#[derive(Clone, Copy, Debug)]
pub struct KindMeaning {
    /// Its name in JSON, which is promised.
    pub name: &'static str,
    /// What to call its weights.
    pub weights: WeightsAre,
    /// How far two runs agree.
    pub precision: Precision,
    /// Which part of its threads' time it measures, when its unit is a time.
    pub thread_time: Option<ThreadTime>,
    /// Whether a sample is a wait, which begins at its time and lasts as long as its weight.
    pub samples_are_waits: bool,
    /// Whether more of it is the program's doing rather than the machine's, and can fail the gate.
    pub is_cost: bool,
}

/// What the overview calls a profile's weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WeightsAre {
    /// What the machine did, in which a function can be hot.
    Work,
    /// Time off the CPU.
    Waits,
    /// What the program counted in its own terms, such as gates.
    Costs,
    /// Memory that was asked for or touched.
    Allocated,
    /// Memory that was given back. It is there to work out other figures, and shown only on request.
    Freed,
    /// Live memory. Sums over processes or runs are of different moments, and must say so.
    Held,
    /// Parts of the wall clock.
    WallTime,
    /// The part of the CPU time that a virtual machine spent on its guest's code.
    GuestWork,
}

impl WeightsAre {
    /// Whether they are about memory.
    pub fn are_memory(self) -> bool {
        match self {
            Self::Work | Self::Waits | Self::Costs | Self::WallTime | Self::GuestWork => false,
            Self::Allocated | Self::Freed | Self::Held => true,
        }
    }
}

/// How far the weights of two runs of one program agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// They are equal, so one run is enough for a verdict.
    Exact,
    /// They differ by noise.
    Measured,
    /// They differ by noise, and cannot be known more closely than one sample's weight.
    Sampled,
}

/// The two ways in which a thread spends time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadTime {
    /// Running.
    OnCpu,
    /// Sleeping, or waiting for a CPU.
    OffCpu,
}

impl KindMeaning {
    /// The meaning of one kind.
    pub fn of(kind: ProfileKind) -> Self {
        match kind {
            ProfileKind::Sampled => Self {
                name: "sampled",
                weights: WeightsAre::Work,
                precision: Precision::Sampled,
                thread_time: Some(ThreadTime::OnCpu),
                samples_are_waits: false,
                is_cost: true,
            },
            ProfileKind::Timed => Self {
                name: "timed",
                weights: WeightsAre::Work,
                precision: Precision::Measured,
                thread_time: None,
                samples_are_waits: false,
                is_cost: true,
            },
            ProfileKind::Waiting => Self {
                name: "waiting",
                weights: WeightsAre::Waits,
                precision: Precision::Measured,
                thread_time: Some(ThreadTime::OffCpu),
                samples_are_waits: true,
                is_cost: false,
            },
            ProfileKind::Exact => Self {
                name: "exact",
                weights: WeightsAre::Costs,
                precision: Precision::Exact,
                thread_time: None,
                samples_are_waits: false,
                is_cost: true,
            },
            ProfileKind::WallShare => Self {
                name: "wall-share",
                weights: WeightsAre::WallTime,
                precision: Precision::Sampled,
                thread_time: None,
                samples_are_waits: false,
                is_cost: false,
            },
            ProfileKind::GuestTime => Self {
                name: "guest-time",
                weights: WeightsAre::GuestWork,
                precision: Precision::Sampled,
                thread_time: None,
                samples_are_waits: false,
                is_cost: true,
            },
            ProfileKind::Allocated => Self::of_memory("allocated", WeightsAre::Allocated),
            ProfileKind::Freed => Self::of_memory("freed", WeightsAre::Freed),
            ProfileKind::Held => Self::of_memory("held", WeightsAre::Held),
        }
    }

    fn of_memory(name: &'static str, weights: WeightsAre) -> Self {
        Self {
            name,
            weights,
            precision: Precision::Sampled,
            thread_time: None,
            samples_are_waits: false,
            is_cost: weights != WeightsAre::Freed,
        }
    }
}

/// The kind of a profile that runs give different kinds: the one for weights of unknown origin.
pub fn common_kind(a: ProfileKind, b: ProfileKind) -> ProfileKind {
    if a == b { a } else { ProfileKind::Sampled }
}
