//! Reading a jitdump as it grows: a header, and then records of a kind, a size and a time.
//!
//! A *load* names a function and holds its code. Its lines and its unwind tables come in records of
//! their own, before it. A *move* gives a function a new address.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use linux_perf_data::Endianness;
use linux_perf_data::jitdump::{
    JitCodeLoadRecord, JitCodeMoveRecord, JitDumpRecordHeader, JitDumpRecordType,
};
use perfolio_bundle::InstructionSet;

use super::dump_file::DumpFile;
use super::function::{Function, Records};
use super::store::{Placement, Store, When};
use crate::binary::Origin;
use crate::clock::now_ns;

const MAGIC: u32 = 0x4A69_5444;
const HEADER_BYTES: u64 = 40;
const RECORD_HEADER_BYTES: u64 = JitDumpRecordHeader::SIZE as u64;
const MAX_RECORD_BYTES: u64 = 256 << 20;
/// What V8 writes into the header's padding.
const V8_PADDING: u32 = 0xDEAD_BEEF;
/// The header's flag for times that count the processor's cycles.
const COUNTS_CYCLES: u32 = 1;
/// No machine has run for these 30 years, so a later time is a time of day.
const MAX_UPTIME_NS: u64 = 1_000_000_000_000_000_000;

pub(super) struct Dump {
    pub(super) source: DumpFile,
    origin: Origin,
    /// Where the next record begins; 0 until the header has been read.
    offset: u64,
    /// The file's size at the last reading, and the time of that.
    size: u64,
    looked_ns: u64,
    instruction_set: Option<InstructionSet>,
    is_from_v8: bool,
    counts_cycles: bool,
    /// Whether a function's time was on another clock than the samples.
    pub(super) lacks_times: bool,
    /// The process that loaded the first function.
    owner: Option<u32>,
    /// The bodies of the records that wait for their load. Lines are kept by its address.
    lines: HashMap<u64, Range<u64>>,
    unwinding: Option<Range<u64>>,
    /// The latest function at each address, for moves.
    loaded: HashMap<u64, Arc<Function>>,
    /// Why nothing can be read from `offset` on.
    damage: Option<String>,
}

impl Dump {
    pub(super) fn new(source: DumpFile, origin: Origin) -> Self {
        Self {
            source,
            origin,
            offset: 0,
            size: 0,
            looked_ns: 0,
            instruction_set: None,
            is_from_v8: false,
            counts_cycles: false,
            lacks_times: false,
            owner: None,
            lines: HashMap::new(),
            unwinding: None,
            loaded: HashMap::new(),
            damage: None,
        }
    }

    /// Adds the functions of the whole records that are new.
    pub(super) fn read(&mut self, store: &mut Store) {
        let looked_ns = now_ns();
        if let Ok(file) = self.source.file.clone() {
            // A runtime that writes through its mapping fills in the rest later, so damage is retried.
            self.damage = self.read_records(&file, store).err().map(|error| error.to_string());
        }
        self.looked_ns = looked_ns;
    }

    pub(super) fn problem(&self) -> Option<String> {
        let (path, offset) = (self.source.path.display(), self.offset);
        let cause = match (&self.source.file, &self.damage) {
            (Err(reason), _) => return Some(format!("{path} could not be read: {reason}.")),
            (_, Some(damage)) => damage,
            _ if self.size == 0 => {
                "the file is empty, as when a runtime is stopped before it writes it"
            }
            _ if offset < self.size => {
                "the file ends too soon, as when a runtime is stopped before it has written all"
            }
            _ => return None,
        };
        Some(format!("{path}, byte {offset}: {cause}. Nothing was read from there on."))
    }

    fn read_records(&mut self, file: &Arc<File>, store: &mut Store) -> io::Result<()> {
        self.size = file.metadata()?.len();
        if self.size < self.offset {
            // The runtime has begun the file anew.
            self.offset = 0;
        }
        if self.size < HEADER_BYTES.max(self.offset + RECORD_HEADER_BYTES) {
            return Ok(());
        }
        let mut input = BufReader::with_capacity(1 << 16, file.as_ref());
        if self.offset == 0 {
            input.rewind()?;
            self.read_header(&mut input)?;
        }
        input.seek(SeekFrom::Start(self.offset))?;
        let mut body = Vec::new();
        while self.offset + RECORD_HEADER_BYTES <= self.size {
            let mut bytes = [0; JitDumpRecordHeader::SIZE];
            input.read_exact(&mut bytes)?;
            let header = JitDumpRecordHeader::parse(Endianness::NATIVE, bytes[..].into())?;
            let size = u64::from(header.total_size);
            if !(RECORD_HEADER_BYTES..=MAX_RECORD_BYTES).contains(&size) {
                return Err(io::Error::other(format!("a record cannot have {size} bytes")));
            }
            if self.offset + size > self.size {
                break;
            }
            body.resize((size - RECORD_HEADER_BYTES) as usize, 0);
            input.read_exact(&mut body)?;
            self.add_record(&header, &body, file, store)
                .map_err(|_| io::Error::other("the record is too short for what it holds"))?;
            self.offset += size;
        }
        Ok(())
    }

    fn read_header(&mut self, input: &mut impl Read) -> io::Result<()> {
        let mut bytes = [0; HEADER_BYTES as usize];
        input.read_exact(&mut bytes)?;
        let word = |index: usize| u32::from_ne_bytes(bytes.as_chunks().0[index]);
        let (magic, size, padding, flags) = (word(0), u64::from(word(2)), word(4), word(8));
        if magic != MAGIC {
            return Err(io::Error::other("it does not begin as a jitdump of this machine does"));
        }
        if !(HEADER_BYTES..=self.size).contains(&size) {
            return Err(io::Error::other(format!("its header cannot have {size} bytes")));
        }
        self.instruction_set = match word(3) as u16 {
            libc::EM_X86_64 => Some(InstructionSet::X86_64),
            libc::EM_AARCH64 => Some(InstructionSet::Aarch64),
            libc::EM_NONE if cfg!(target_arch = "x86_64") => Some(InstructionSet::X86_64),
            libc::EM_NONE => Some(InstructionSet::Aarch64),
            _ => None,
        };
        self.is_from_v8 = padding == V8_PADDING;
        self.counts_cycles = flags & COUNTS_CYCLES != 0;
        self.offset = size;
        Ok(())
    }

    fn add_record(
        &mut self,
        header: &JitDumpRecordHeader,
        body: &[u8],
        file: &Arc<File>,
        store: &mut Store,
    ) -> io::Result<()> {
        let place = self.offset + RECORD_HEADER_BYTES..self.offset + u64::from(header.total_size);
        let (pid, start, function) = match header.record_type {
            JitDumpRecordType::JIT_CODE_LOAD => {
                let load = JitCodeLoadRecord::parse(Endianness::NATIVE, body.into())?;
                let code = self.offset + load.code_bytes_offset_from_record_header_start() as u64;
                let size = load.code_bytes.len() as u64;
                let records = Records {
                    file: Arc::downgrade(file),
                    code: code..code + size,
                    lines: self.lines.remove(&load.code_addr),
                    unwinding: self.unwinding.take(),
                    instruction_set: self.instruction_set,
                    is_from_v8: self.is_from_v8,
                };
                let function = Function::new(&load.function_name.as_slice(), size, Some(records));
                (load.pid, load.code_addr, Arc::new(function))
            }
            JitDumpRecordType::JIT_CODE_MOVE => {
                let moved = JitCodeMoveRecord::parse(Endianness::NATIVE, body.into())?;
                let Some(function) = self.loaded.remove(&moved.old_code_addr) else {
                    return Ok(());
                };
                (moved.pid, moved.new_code_addr, function)
            }
            JitDumpRecordType::JIT_CODE_DEBUG_INFO => {
                let address = body.first_chunk().ok_or(io::ErrorKind::UnexpectedEof)?;
                self.lines.insert(u64::from_ne_bytes(*address), place);
                return Ok(());
            }
            JitDumpRecordType::JIT_CODE_UNWINDING_INFO => {
                // It begins with the size of its data and that of their index. V8 often has no more.
                let sizes = body.first_chunk::<16>().ok_or(io::ErrorKind::UnexpectedEof)?;
                self.unwinding = (sizes[..8] != sizes[8..]).then_some(place);
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.loaded.insert(start, Arc::clone(&function));
        let child = (*self.owner.get_or_insert(pid) != pid).then_some(pid);
        store.add(Placement { start, function, when: self.when(header.timestamp), child });
        Ok(())
    }

    fn when(&mut self, stated_ns: u64) -> When {
        let latest_ns = if self.origin == Origin::Live { now_ns() } else { MAX_UPTIME_NS };
        if let Some(zero_ns) = self.source.time_zero_ns.get()
            && (1..=latest_ns).contains(&stated_ns)
            && !self.counts_cycles
        {
            return When::Stated(stated_ns.saturating_sub(*zero_ns));
        }
        self.lacks_times = true;
        match self.origin {
            Origin::Live => When::Seen { absent_ns: self.looked_ns, written_ns: self.looked_ns },
            Origin::Imported => When::UNKNOWN,
        }
    }
}
