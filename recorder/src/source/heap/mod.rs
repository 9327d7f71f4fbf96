//! `--heap`: sampled allocations, from a hook that is loaded into every program of the job.
//!
//! ```text
//!   the program                                    the collector
//!   malloc ─▶ hook/malloc.c ─▶ the real malloc
//!                │ now and then: hook/sampler.c
//!                ▼
//!   a record with a copy of the stack ─▶ lanes ─▶ record ─▶ the pipeline ─▶ assemble::memory
//! ```
//!
//! The hook does not unwind. It copies the stack as the kernel does for a sample of CPU time, so that
//! both go through one unwinder. The records lie in a shared file, and outlive a `kill -9`.

mod lanes;
mod programs;
mod record;

use std::ffi::OsString;
use std::os::fd::BorrowedFd;
use std::{fs, io};

use perfolio_bundle::{Profile, Run};

use self::lanes::{Lanes, Settings};
use self::programs::Programs;
use super::contract::{Flow, Losses, Receiver, Sampler, Source, Urgency};
use crate::assemble::heap_profiles;
use crate::clock::{MS, now_ns};
use crate::preload::Hook;
use crate::{Error, HeapInterval, Options};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/heap.so"));
const LANES_FILE: &str = "lanes";
/// A record is stamped before it is written, but not by this much.
const OLDEST_RECORD_NS: u64 = 1000 * MS;

/// Puts the hook where programs can load it.
pub(crate) fn install() -> io::Result<Hook> {
    Hook::install("perfolio-heap-", &|folder| {
        // A folder without room for the lanes is passed over.
        Lanes::create(&folder.join(LANES_FILE), Settings::default())?;
        let library = folder.join("perfolio-heap.so");
        fs::write(&library, LIBRARY).map(|()| library)
    })
}

/// What tells the hook where the collector is.
pub(crate) fn variable(hook: &Hook) -> (OsString, OsString) {
    ("PERFOLIO_HEAP_FILE".into(), hook.folder().join(LANES_FILE).into())
}

/// Adds allocations to what another sampler tells.
pub(crate) struct HeapSampler {
    other: Box<dyn Sampler>,
    lanes: Lanes,
    programs: Programs,
    /// The position of the first of its own profiles.
    first_profile: usize,
    last_drain_ns: u64,
}

impl HeapSampler {
    pub(crate) fn open(
        hook: &Hook,
        options: &Options,
        other: Box<dyn Sampler>,
    ) -> io::Result<Self> {
        let wants_mappings = !other.tells_every_mapping();
        let settings = Settings {
            interval: match options.heap {
                Some(HeapInterval::Bytes(bytes)) => bytes,
                Some(HeapInterval::Growing) | None => 0,
            },
            stack_bytes: options.copied_stack_bytes() as u64,
            wants_mappings,
        };
        let lanes = Lanes::create(&hook.folder().join(LANES_FILE), settings)?;
        let first_profile = other.profiles().len();
        let programs = Programs::new(first_profile, wants_mappings);
        Ok(Self { other, lanes, programs, first_profile, last_drain_ns: now_ns() })
    }
}

impl Source for HeapSampler {
    fn profiles(&self) -> Vec<Profile> {
        self.other.profiles().into_iter().chain(heap_profiles()).collect()
    }

    fn drain(&mut self, receive: Receiver) -> Result<Flow, Error> {
        // In this order, every record that is older than one of those events is among these.
        let mut others = Vec::new();
        let flow = self.other.drain(&mut |event| others.push(event))?;
        let mut records = self.lanes.take().map_err(Error::during("read the heap's samples"))?;
        records.sort_by_key(|record| record.time_ns);
        // A program may have a clock of its own, as under libfaketime.
        let last_drain_ns = std::mem::replace(&mut self.last_drain_ns, now_ns());
        let possible = last_drain_ns.saturating_sub(OLDEST_RECORD_NS)..=self.last_drain_ns;
        for record in records.iter_mut().filter(|record| !possible.contains(&record.time_ns)) {
            record.time_ns = last_drain_ns;
        }
        self.programs.take(records, receive);
        others.into_iter().for_each(|event| self.programs.pass_on(event, receive));
        Ok(flow)
    }

    fn losses(&mut self, run: &mut Run) -> Vec<Losses> {
        let faults = self.lanes.faults();
        if faults.sandboxed > 0 {
            run.warn("The heap of the programs that ran in a PID namespace of their own was not sampled.");
        }
        let mut losses = self.other.losses(run);
        losses.resize(self.first_profile, Losses::default());
        losses.push(Losses { samples: faults.lost, throttles: 0 });
        losses
    }
}

impl Sampler for HeapSampler {
    fn start(&mut self) -> Result<(), Error> {
        self.other.start()
    }

    fn stop(&mut self) {
        self.lanes.close();
        self.other.stop();
    }

    fn descriptors(&self) -> Vec<BorrowedFd<'_>> {
        self.other.descriptors()
    }

    fn misses_kernel(&self) -> bool {
        self.other.misses_kernel()
    }

    fn urgency(&self) -> Urgency {
        match self.other.urgency() {
            Urgency::Sparse if self.lanes.were_busy() => Urgency::Usual,
            urgency => urgency,
        }
    }
}
