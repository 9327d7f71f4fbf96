//! Finding the Go runtime's tables in a binary.
//!
//! Which section holds them depends on the version of Go and on the linker. But the runtime always
//! finds them through one variable, of the type `moduledata`, and that can be told by its shape.

use object::elf::{self, Rela64};
use object::read::elf::Rela;
use object::{LittleEndian, pod};

use crate::elf::{Elf, GO_MODULE_SECTIONS};

// Positions in `moduledata`, in words. Each table has three: its address, length and capacity.
const HEADER: usize = 0;
const NAMES: usize = 1;
const UNIT_FILES: usize = 4;
const FILES: usize = 7;
const VALUES: usize = 10;
const FUNCTIONS: usize = 13;
const INDEX: usize = 16;
const TEXT: usize = 22;
const FUNCTION_DATA_118: usize = 38;
const FUNCTION_DATA_120: usize = 40;
const WORDS: usize = 41;

/// The release of Go that introduced a layout.
#[derive(Clone, Copy)]
pub(super) enum Version {
    Go118,
    Go120,
}

pub(super) struct Module {
    pub(super) version: Version,
    /// The address from which the starts of functions are counted.
    pub(super) text: u64,
    /// The unit in which runs of instructions are measured.
    pub(super) instruction_bytes: u8,
    /// An index of the functions, `index_bytes` long, and then their records.
    pub(super) functions: Vec<u8>,
    pub(super) index_bytes: usize,
    pub(super) names: Vec<u8>,
    pub(super) files: Vec<u8>,
    /// For each file of each compilation unit, where its name is in `files`.
    pub(super) unit_files: Vec<u8>,
    pub(super) values: Vec<u8>,
    /// Holds the lists of inlined calls. Empty if it cannot be read.
    pub(super) function_data: Vec<u8>,
}

impl Module {
    pub(super) fn read(binary: &Elf) -> Option<Self> {
        if !binary.has_go_code() || !binary.is_64() {
            return None;
        }
        let section = GO_MODULE_SECTIONS.into_iter().find(|name| binary.has(name))?;
        let bytes = binary.read(section)?;
        let mut words: Vec<_> =
            bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        Self::find(binary, &words).or_else(|| {
            relocate(binary, binary.addresses(section)?.start, &mut words)?;
            Self::find(binary, &words)
        })
    }

    fn find(binary: &Elf, words: &[u64]) -> Option<Self> {
        let mut candidates = words.windows(WORDS).filter(|words| has_shape(words));
        candidates.find_map(|words| Self::read_tables(binary, words))
    }

    fn read_tables(binary: &Elf, words: &[u64]) -> Option<Self> {
        let header = binary.read_loaded(words[HEADER], 8)?;
        let (version, function_data) = match header[..] {
            [0xf0, 0xff, 0xff, 0xff, 0, 0, _, 8] => (Version::Go118, words[FUNCTION_DATA_118]),
            [0xf1, 0xff, 0xff, 0xff, 0, 0, _, 8] => (Version::Go120, words[FUNCTION_DATA_120]),
            _ => return None,
        };
        let table = |at: usize, entry_bytes: u64| {
            binary.read_loaded(words[at], words[at + 1].checked_mul(entry_bytes)?)
        };
        Some(Self {
            version,
            text: words[TEXT],
            instruction_bytes: header[6],
            functions: table(FUNCTIONS, 1)?,
            index_bytes: usize::try_from(words[INDEX + 1]).ok()?.checked_mul(8)?,
            names: table(NAMES, 1)?,
            files: table(FILES, 1)?,
            unit_files: table(UNIT_FILES, 4)?,
            values: table(VALUES, 1)?,
            function_data: binary.read_to_section_end(function_data).unwrap_or_default(),
        })
    }
}

fn has_shape(words: &[u64]) -> bool {
    let is_table = |at: &usize| words[*at] > words[HEADER] && words[at + 1] == words[at + 2];
    words[HEADER] != 0
        && words[INDEX] == words[FUNCTIONS]
        && [NAMES, UNIT_FILES, FILES, VALUES, FUNCTIONS, INDEX].iter().all(is_table)
}

/// Fills in the addresses that `lld` leaves to the loader. `start` is the address of the words.
fn relocate(binary: &Elf, start: u64, words: &mut [u64]) -> Option<()> {
    let bytes = binary.read(".rela.dyn")?;
    for entry in pod::slice_from_all_bytes::<Rela64<LittleEndian>>(&bytes).ok()? {
        let kind = entry.r_type(LittleEndian, false);
        if matches!(kind, elf::R_X86_64_RELATIVE | elf::R_AARCH64_RELATIVE)
            && let Some(offset) = entry.r_offset(LittleEndian).checked_sub(start)
            && let Some(word) = words.get_mut((offset / 8) as usize)
        {
            *word = entry.r_addend(LittleEndian) as u64;
        }
    }
    Some(())
}
