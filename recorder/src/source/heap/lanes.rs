//! The file through which all programs of a job send their records. `hook/lanes.c` is the other end.
//!
//! It has 64 *lanes*. A thread takes a free one, appends one record, and gives it back, so no thread
//! ever waits for another. Two *positions* describe a lane. Each has a round in its high half, and an
//! offset in its low half.
//!
//! ```text
//!   0                 taken               written
//!   |.................|#######|###|#######|               the lane's bytes
//!    read already      records to be read
//! ```
//!
//! A writer raises `written` after its record is whole, so one that is killed damages nothing. When it
//! finds everything taken, it begins the next round at offset 0. The collector uses system calls
//! and no mapping, so nothing that a program does to the file can crash it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use rustix::fs::{FallocateFlags, FlockOperation};

use super::record::Record;
use crate::procfs;

const LANES: usize = 64;
const LANE_BYTES: u64 = 256 << 10;
const LANES_AT: u64 = 64 << 10;
/// The file begins with rows of eight words: one of settings and counts, and one for each lane.
type Row = [u64; 8];
const IS_CLOSED: usize = 4;
const LOST: usize = 5;
const SANDBOXED: usize = 6;
const WRITER: usize = 0;
const WRITTEN: usize = 1;
const TAKEN: usize = 2;

/// What the hook is asked for.
#[derive(Default)]
pub(super) struct Settings {
    /// The mean bytes from one sample to the next; 0 leaves that to the hook.
    pub(super) interval: u64,
    pub(super) stack_bytes: u64,
    pub(super) wants_mappings: bool,
}

pub(super) struct Faults {
    /// Records that were dropped or damaged.
    pub(super) lost: u64,
    /// Programs that could not take part.
    pub(super) sandboxed: u64,
}

pub(super) struct Lanes {
    file: File,
    /// The rows as they were last read.
    rows: [Row; 1 + LANES],
    taken: [u64; LANES],
    /// How many bytes the last call of `take` found.
    last_bytes: u64,
    damaged: u64,
    buffer: Vec<u8>,
}

impl Lanes {
    /// Replaces any earlier file, which a program that has outlived its run may still be using.
    pub(super) fn create(path: &Path, settings: Settings) -> io::Result<Self> {
        let _ = fs::remove_file(path);
        let mut options = File::options();
        options.read(true).write(true).create_new(true).mode(0o600).custom_flags(libc::O_NOATIME);
        let file = options.open(path)?;
        // A full disk must be an error here, and no `SIGBUS` in the program.
        let bytes = LANES_AT + LANES as u64 * LANE_BYTES;
        rustix::fs::fallocate(&file, FallocateFlags::empty(), 0, bytes)
            .or_else(|_| file.write_all_at(&vec![0; bytes as usize], 0))?;
        rustix::fs::fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive)?;
        let Settings { interval, stack_bytes, wants_mappings } = settings;
        let pid_namespace = fs::metadata("/proc/self/ns/pid")?.ino();
        let words = [interval, stack_bytes, wants_mappings.into(), pid_namespace];
        file.write_all_at(words.map(u64::to_ne_bytes).as_flattened(), 0)?;
        let (rows, taken) = ([Row::default(); 1 + LANES], [0; LANES]);
        Ok(Self { file, rows, taken, last_bytes: 0, damaged: 0, buffer: Vec::new() })
    }

    /// The records that have been written since the last call, lane by lane.
    pub(super) fn take(&mut self) -> io::Result<Vec<Record>> {
        let rows = self.read_rows()?;
        let before = std::mem::replace(&mut self.rows, rows);
        let mut records = Vec::new();
        self.last_bytes = 0;
        for lane in 0..LANES {
            let row = rows[1 + lane];
            if row[WRITTEN] != self.taken[lane] {
                self.take_lane(lane, row[WRITTEN], &mut records)?;
            } else if row[WRITER] != 0 && row == before[1 + lane] && has_died(row[WRITER]) {
                self.write(1 + lane, WRITER, 0)?;
            }
        }
        Ok(records)
    }

    /// Whether they would fill up if they were read rarely.
    pub(super) fn were_busy(&self) -> bool {
        self.last_bytes > 4 * LANE_BYTES
    }

    pub(super) fn faults(&self) -> Faults {
        let lost = self.rows[0][LOST].saturating_add(self.damaged);
        Faults { lost, sandboxed: self.rows[0][SANDBOXED] }
    }

    /// Tells the programs that are still running to write no more.
    pub(super) fn close(&self) {
        // If this fails they find out later, when the lanes are full.
        let _ = self.write(0, IS_CLOSED, 1);
    }

    fn take_lane(
        &mut self,
        lane: usize,
        written: u64,
        records: &mut Vec<Record>,
    ) -> io::Result<()> {
        let [taken, end] = [self.taken[lane], written].map(|position| u64::from(position as u32));
        let start = if self.taken[lane] >> 32 == written >> 32 { taken } else { 0 };
        if start <= end && end <= LANE_BYTES {
            self.buffer.resize(LANE_BYTES as usize, 0);
            let bytes = &mut self.buffer[..(end - start) as usize];
            self.file.read_exact_at(bytes, LANES_AT + lane as u64 * LANE_BYTES + start)?;
            self.damaged += u64::from(Record::read_all(bytes, records).is_none());
            self.last_bytes += end - start;
        } else {
            self.damaged += 1;
        }
        self.taken[lane] = written;
        self.write(1 + lane, TAKEN, written)
    }

    fn read_rows(&self) -> io::Result<[Row; 1 + LANES]> {
        let mut bytes = [[[0; 8]; 8]; 1 + LANES];
        self.file.read_exact_at(bytes.as_flattened_mut().as_flattened_mut(), 0)?;
        Ok(bytes.map(|row| row.map(u64::from_ne_bytes)))
    }

    fn write(&self, row: usize, word: usize, value: u64) -> io::Result<()> {
        self.file.write_all_at(&value.to_ne_bytes(), (row * size_of::<Row>() + word * 8) as u64)
    }
}

impl Drop for Lanes {
    fn drop(&mut self) {
        self.close();
    }
}

fn has_died(tid: u64) -> bool {
    !procfs::path(tid as i32, "").exists()
}
