//! The state of one recording, and the poll that keeps it current.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;

use perfolio_bundle::{Builder, StackId};
use perfolio_instrument_layout::v1::{self, header, scope, slot};
use perfolio_instrument_layout::{Choice, Clock, DIRECTORY_VARIABLE};

use crate::Marks;
use crate::clock_map::{self, ClockMap};
use crate::directory::Directory;
use crate::events::PollOutput;
use crate::guests::{EndedGuest, GuestTag};
use crate::join::OpenPasses;
use crate::mapping::Mapping;
use crate::spans::LongestCalls;
use crate::subjects::SubjectTotals;
use crate::thread::{LiveThread, Slot, ThreadTotals};

/// The kernel walks every lock to answer for one, so a poll asks about few processes.
const PROCESSES_PER_POLL: usize = 64;
/// A slot is unready from when a thread takes it until the thread has filled it in. It stays so
/// only if the thread died meanwhile.
const MAX_UNREADY_SLOTS: usize = 4096;
/// Keeps a poll short when the count of slots is garbage.
const NEW_UNREADY_SLOTS_PER_POLL: usize = 256;
/// Slots are read in groups of one page, which makes a thousand idle threads cheap.
const SLOTS_PER_READ: u64 = 32;

/// The instruments of one recording.
pub struct Host {
    pub(crate) choice: Choice,
    pub(crate) mapping: Mapping,
    pub(crate) clock_map: ClockMap,
    pub(crate) live_threads: BTreeMap<u64, LiveThread>,
    /// The threads that have ended, with the time of each end.
    pub(crate) ended: Vec<(ThreadTotals, u64)>,
    pub(crate) longest_calls: LongestCalls,
    pub(crate) subject_totals: SubjectTotals,
    pub(crate) damaged: bool,
    pub(crate) unrecorded_threads: u64,
    slots_seen: u64,
    unready: Vec<u64>,
    last_process_checked: u64,
    join: OpenPasses,
    /// By slot.
    ended_guests: BTreeMap<u64, EndedGuest>,
    /// The address of the last outermost scope that a poll found on each thread, and the time of the
    /// first poll that found it closed.
    outermost_scopes: BTreeMap<(u32, u32), (u64, Option<u64>)>,
    polled_at: u64,
    directory: Directory,
}

impl Host {
    /// Prepares for a recording of the named instruments, or of all when none is named. The names
    /// are `passes`, `ops`, `stacks`, `callsites`, `phases` and those that programs define.
    ///
    /// Takes about a millisecond, to measure the clock.
    pub fn create(instruments: &[String]) -> io::Result<Self> {
        Self::on_clock(instruments, clock_map::calibrate().unwrap_or_default())
    }

    /// [`Host::create`] with a given clock. The default one is `CLOCK_MONOTONIC` itself.
    pub fn on_clock(instruments: &[String], clock: Clock) -> io::Result<Self> {
        let (choice, clock_map) = (Choice(instruments.to_vec()), ClockMap::new(clock));
        let directory = Directory::create()?;
        let path = directory.path().join(v1::MAPPING_FILE);
        Ok(Self {
            mapping: Mapping::create(&path, choice.bits(), clock_map.clock)?,
            choice,
            clock_map,
            live_threads: BTreeMap::new(),
            ended: Vec::new(),
            longest_calls: LongestCalls::default(),
            subject_totals: SubjectTotals::default(),
            damaged: false,
            unrecorded_threads: 0,
            slots_seen: 0,
            unready: Vec::new(),
            last_process_checked: 0,
            join: OpenPasses::default(),
            ended_guests: BTreeMap::new(),
            outermost_scopes: BTreeMap::new(),
            polled_at: 0,
            directory,
        })
    }

    /// Asks programs to give each pass counters of its own. Call it before they start.
    pub fn count_passes(&self) -> io::Result<()> {
        let word = u64::from(self.choice.bits()) | header::COUNT_PASSES;
        let written = self.mapping.write(header::INSTRUMENTS as u64 * 8, word);
        written.map_err(|_| io::Error::other("their shared file cannot be written"))
    }

    /// The variable to set for the recorded command, and its value.
    pub fn environment(&self) -> (&'static str, OsString) {
        (DIRECTORY_VARIABLE, self.directory.path().into())
    }

    /// Starts to listen for phase marks, which programs otherwise pass by. Call it once.
    pub fn marks(&self) -> io::Result<Marks> {
        Marks::listen(&self.directory.path().join(v1::MARKS_SOCKET))
    }

    /// Catches up with the programs. Call it every few milliseconds, always with the same builder.
    ///
    /// With no instrumented program it costs one system call.
    pub fn poll(&mut self, builder: &mut Builder) {
        self.poll_checking(PROCESSES_PER_POLL, builder);
    }

    /// Whether any thread had used an instrument by the last poll.
    pub fn has_threads(&self) -> bool {
        self.slots_seen > 0
    }

    /// The passes open on a thread at some time: [`StackId::EMPTY`] for none, `None` when not known.
    ///
    /// Times after the start of the last poll are not known.
    pub fn pass_at(&self, pid: u32, tid: u32, monotonic_ns: u64) -> Option<StackId> {
        let time = self.clock_map.to_instruments(monotonic_ns);
        let known = time <= self.polled_at && self.choice.has("passes");
        known.then(|| self.join.at((pid, tid), time))?
    }

    /// The guest stack, and beneath it the op, that a tag from a sample of this thread stands for.
    /// `None` if it is another thread's, as after `fork`, or names what the file does not hold.
    pub fn guest_stack(
        &mut self,
        ids: (u32, u32),
        GuestTag { tag, owner }: GuestTag,
        builder: &mut Builder,
    ) -> Option<StackId> {
        let slot = u64::from(scope::slot(owner).checked_sub(1)?);
        if let Some(thread) = self.live_threads.get_mut(&slot).filter(|it| it.ids == ids) {
            return thread.guest_stack(tag, &self.choice, &self.mapping, builder);
        }
        let ended = self.ended_guests.get(&slot).filter(|ended| ended.ids == ids)?;
        ended.names.stack(tag, &self.choice, builder)
    }

    /// The address of a thread's outermost scope at about some time. Only polls tell of it.
    pub fn outermost_scope(&self, ids: (u32, u32), monotonic_ns: u64) -> Option<u64> {
        let (address, closed) = *self.outermost_scopes.get(&ids)?;
        let time = self.clock_map.to_instruments(monotonic_ns);
        closed.is_none_or(|closed| time < closed).then_some(address)
    }

    /// Frees what only samples of earlier times would need.
    pub fn forget_before(&mut self, monotonic_ns: u64) {
        let time = self.clock_map.to_instruments(monotonic_ns);
        self.join.forget_before(time);
        self.ended_guests.retain(|_, ended| ended.end >= time);
        self.outermost_scopes.retain(|_, (_, closed)| closed.is_none_or(|closed| closed >= time));
    }

    pub(crate) fn poll_checking(&mut self, processes: usize, builder: &mut Builder) {
        let now = self.clock_map.synchronize();
        self.polled_at = now;
        self.adopt_threads();
        // What is read after a process is seen to be gone is final.
        let gone = self.gone_processes(processes);
        self.refresh_slots();
        let Self {
            live_threads,
            mapping,
            join,
            longest_calls,
            subject_totals,
            ended,
            ended_guests,
            outermost_scopes,
            clock_map,
            ..
        } = self;
        // Samples from before a scope closed may still be on their way.
        for (_, closed) in outermost_scopes.values_mut() {
            closed.get_or_insert(now);
        }
        live_threads.retain(|&slot, thread| {
            if thread.slot[slot::OUTERMOST_SCOPE] != 0 {
                outermost_scopes.insert(thread.ids, (thread.slot[slot::OUTERMOST_SCOPE], None));
            }
            if thread.has_news() {
                let transitions = join.of(thread.ids, slot);
                thread.drain(
                    mapping,
                    builder,
                    PollOutput { slot, now, transitions, longest_calls, subject_totals },
                );
            }
            let end = match thread.slot[slot::ENDED] {
                0 if gone.contains(&thread.slot[slot::PROCESS]) => clock_map.clock.now(),
                0 => return true,
                end => end,
            };
            join.of(thread.ids, slot).end(end);
            thread.add_open_subjects(end, subject_totals);
            let counted = thread.read(mapping, true);
            let mut names = std::mem::take(&mut thread.guest_names);
            names.catch_up(&counted.totals, builder);
            ended_guests.insert(slot, EndedGuest { ids: thread.ids, end, names });
            ended.push((counted, end));
            false
        });
    }

    fn adopt_threads(&mut self) {
        let head = self.mapping.words::<{ header::WORDS }>(0).ok();
        let Some(head) = head.filter(|head| head[header::MAGIC] == header::MAGIC_VALUE) else {
            self.damaged = true;
            return;
        };
        self.unrecorded_threads = head[header::UNRECORDED_THREADS];
        let mut unready = std::mem::take(&mut self.unready);
        unready.retain(|index| !self.adopt(*index));
        let most_unready = unready.len() + NEW_UNREADY_SLOTS_PER_POLL;
        let taken = head[header::THREADS].min(v1::MAX_THREADS);
        while self.slots_seen < taken && unready.len() < most_unready {
            if !self.adopt(self.slots_seen) {
                unready.push(self.slots_seen);
            }
            self.slots_seen += 1;
        }
        self.unready = unready.split_off(unready.len().saturating_sub(MAX_UNREADY_SLOTS));
    }

    /// Returns whether the slot was ready.
    fn adopt(&mut self, index: u64) -> bool {
        let started = self.mapping.words(slot::offset(index)).is_ok_and(|[time]| time != 0);
        let slot = started.then(|| self.mapping.words(slot::offset(index)).ok()).flatten();
        slot.map(|slot| self.live_threads.insert(index, LiveThread::new(index, slot))).is_some()
    }

    /// Checks the next few processes, in turn.
    fn gone_processes(&mut self, count: usize) -> BTreeSet<u64> {
        let mut serials: Vec<u64> =
            self.live_threads.values().map(|t| t.slot[slot::PROCESS]).collect();
        serials.retain(|serial| *serial != 0);
        serials.sort_unstable();
        serials.dedup();
        let next = serials.partition_point(|serial| *serial <= self.last_process_checked);
        serials.rotate_left(next);
        serials.truncate(count);
        self.last_process_checked = serials.last().copied().unwrap_or(0);
        serials.into_iter().filter(|serial| self.mapping.is_gone(*serial)).collect()
    }

    fn refresh_slots(&mut self) {
        let end = self.live_threads.last_key_value().map_or(0, |(last, _)| last + 1);
        let mut group: Vec<Slot> = Vec::new();
        let mut first = 0;
        for (&index, thread) in &mut self.live_threads {
            if index >= first + group.len() as u64 {
                first = index;
                group.resize(SLOTS_PER_READ.min(end - index) as usize, Slot::default());
                if self.mapping.read(slot::offset(first), group.as_flattened_mut()).is_err() {
                    self.damaged = true;
                    return;
                }
            }
            let fresh = group[(index - first) as usize];
            if fresh[slot::STARTED] == thread.slot[slot::STARTED] {
                thread.slot = fresh;
            } else {
                self.damaged = true;
            }
        }
    }
}
