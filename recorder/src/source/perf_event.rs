//! Samples, switches, forks and mappings from the kernel's `perf_event` rings.

use std::os::fd::BorrowedFd;

use perfolio_bundle::{MemoryProfile, Profile, ProfileKind, Run};

use super::contract::{Flow, Losses, Receiver, Sampler, Source};
use crate::catalog::{EventSpec, Modes};
use crate::clock::now_ns;
use crate::perf_event::{Rings, Sampling, Scope, Stream};
use crate::stream::Kind;
use crate::{Error, HeapInterval, Options, procfs};

/// The default one has no rings, and so no events.
#[derive(Default)]
pub(crate) struct PerfEvent {
    rings: Rings,
    /// The empty profile of the sampled event.
    profile: Option<Profile>,
    misses_kernel: bool,
    touches: Option<Touches>,
}

/// With `--heap`: sampled page faults, as memory that is first touched.
struct Touches {
    rings: Rings,
    /// What one sample stands for.
    bytes: u64,
}

/// What to open rings for.
pub(crate) struct Request<'a> {
    pub(crate) options: &'a Options,
    /// The first of these that the kernel accepts is sampled.
    pub(crate) events: &'a [EventSpec],
    pub(crate) page_faults: &'a EventSpec,
    pub(crate) scope: &'a Scope,
    pub(crate) cpus: &'a [u32],
    /// Whether this user may watch the kernel too.
    pub(crate) kernel_allowed: bool,
}

impl PerfEvent {
    /// Opens as much as the host allows, and says in `run` what is missing.
    pub(crate) fn open(request: &Request, run: &mut Run) -> Self {
        if request.options.sample
            && let Some(sampled) = Self::sampled(request, run)
        {
            return sampled;
        }
        // Counting goes on without rings. A counter that needed them says that it is unavailable.
        let Request { scope, cpus, kernel_allowed, .. } = *request;
        let rings = Rings::open(scope, cpus, kernel_allowed, !kernel_allowed, None);
        Self { rings: rings.unwrap_or_default(), ..Self::default() }
    }

    /// Whether it tells of each context switch.
    pub(crate) fn has_switches(&self) -> bool {
        self.rings.has(Stream::Switches)
    }

    fn sampled(request: &Request, run: &mut Run) -> Option<Self> {
        let Request { options, events, scope, cpus, kernel_allowed, .. } = *request;
        let frequency_hz = allowed_frequency_hz(options.frequency_hz, run);
        for (index, event) in events.iter().enumerate() {
            let sampling = Sampling {
                event,
                frequency_hz,
                period: None,
                stack_bytes: options.stack_bytes,
                leaves_room: options.heap.is_some(),
            };
            match Rings::open(scope, cpus, kernel_allowed, true, Some(sampling)) {
                Ok(rings) => {
                    let misses_kernel = event.modes == Modes::User
                        || event.modes == Modes::Allowed && !kernel_allowed;
                    return Some(Self {
                        rings,
                        profile: Some(empty_profile(sampling)),
                        misses_kernel,
                        touches: Touches::open(request, run),
                    });
                }
                Err(reason) => {
                    let instead = match events.get(index + 1) {
                        Some(next) => format!("; trying {} instead", next.name),
                        None => String::new(),
                    };
                    run.warn(format!("{} cannot be sampled: {reason}{instead}.", event.name));
                }
            }
        }
        None
    }
}

impl Source for PerfEvent {
    fn profiles(&self) -> Vec<Profile> {
        let touches = self.touches.iter().map(|_| MemoryProfile::FirstTouch.empty());
        self.profile.iter().cloned().chain(touches).collect()
    }

    fn drain(&mut self, receive: Receiver) -> Result<Flow, Error> {
        self.rings.drain(now_ns(), &mut *receive);
        if let Some(Touches { rings, bytes }) = &mut self.touches {
            rings.drain(now_ns(), |mut event| {
                if let Kind::Sample(sample) = &mut event.kind {
                    (sample.profile, sample.weight) = (1, *bytes);
                    receive(event);
                }
            });
        }
        Ok(Flow::Continues)
    }

    fn losses(&mut self, run: &mut Run) -> Vec<Losses> {
        let dropped = self.rings.dropped();
        if dropped.tasks > 0 {
            run.warn(format!("{} records of forks and mappings were lost, so some threads and functions may lack their names.", dropped.tasks));
        }
        if dropped.switches > 0 {
            run.warn(format!("{} records of context switches were lost, so waits are missing, and so are switches and migrations that were counted from those records.", dropped.switches));
        }
        let all = [dropped].into_iter().chain(self.touches.iter_mut().map(|it| it.rings.dropped()));
        all.map(|dropped| Losses { samples: dropped.samples, throttles: dropped.throttles })
            .collect()
    }
}

impl Sampler for PerfEvent {
    fn start(&mut self) -> Result<(), Error> {
        self.rings.start().map_err(Error::during("start sampling"))
    }

    fn stop(&mut self) {
        self.rings.stop();
        self.touches.iter_mut().for_each(|touches| touches.rings.stop());
    }

    fn descriptors(&self) -> Vec<BorrowedFd<'_>> {
        let touches = self.touches.iter().flat_map(|touches| touches.rings.descriptors());
        self.rings.descriptors().chain(touches).collect()
    }

    fn misses_kernel(&self) -> bool {
        self.misses_kernel
    }

    fn tells_every_mapping(&self) -> bool {
        self.profile.is_some()
    }
}

impl Touches {
    fn open(request: &Request, run: &mut Run) -> Option<Self> {
        let page_bytes = rustix::param::page_size() as u64;
        // Faults can come faster than their stacks can be read, so they are never all sampled. An odd
        // period keeps out of step with a program's own rhythms.
        let period = match request.options.heap? {
            HeapInterval::Growing => 61,
            HeapInterval::Bytes(bytes) => (bytes / page_bytes).max(31) | 1,
        };
        let event = request.page_faults;
        let sampling = Sampling {
            event,
            frequency_hz: request.options.frequency_hz,
            period: Some(period),
            stack_bytes: request.options.stack_bytes,
            leaves_room: false,
        };
        let Request { scope, cpus, kernel_allowed, .. } = *request;
        let rings = Rings::open(scope, cpus, kernel_allowed, false, Some(sampling))
            .inspect_err(|reason| run.warn(format!("Page faults cannot be sampled: {reason}.")));
        Some(Self { rings: rings.ok()?, bytes: period * page_bytes })
    }
}

fn empty_profile(sampling: Sampling) -> Profile {
    let event = sampling.event;
    let mut profile = Profile::new(&event.name, event.unit.clone(), ProfileKind::Sampled);
    profile.quality.frequency_hz = Some(sampling.frequency_hz);
    profile.quality.cut = Some(0);
    profile
}

fn allowed_frequency_hz(wanted: u32, run: &mut Run) -> u32 {
    let limit = procfs::kernel_setting("perf_event_max_sample_rate");
    match limit.and_then(|limit| u32::try_from(limit).ok()) {
        Some(limit) if limit < wanted => {
            run.warn(format!("Sampled at {limit} Hz, not {wanted}: that is this host's perf_event_max_sample_rate."));
            limit
        }
        _ => wanted,
    }
}
