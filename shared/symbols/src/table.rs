//! Function names by address, from an ELF symbol table or from the kernel's.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ffi::CStr;
use std::io::BufRead;

use object::elf::{self, Sym32, Sym64};
use object::read::elf::Sym;
use object::{LittleEndian, pod};

use crate::elf::Elf;

#[derive(Default)]
pub(crate) struct SymbolTable {
    /// Sorted by start; of aliases, only the best name.
    symbols: Vec<Symbol>,
    names: Vec<u8>,
}

struct Symbol {
    start: u64,
    end: u64,
    /// Where its name begins in `names`.
    name: u32,
    is_sized: bool,
    is_local: bool,
}

impl SymbolTable {
    /// The full table, where the file has one.
    pub(crate) fn full(elf: &Elf) -> Option<Self> {
        Self::read(elf, ".symtab", ".strtab")
    }

    /// The exported functions, which even a stripped file names.
    pub(crate) fn exported(elf: &Elf) -> Option<Self> {
        Self::read(elf, ".dynsym", ".dynstr")
    }

    fn read(elf: &Elf, symbols: &str, names: &str) -> Option<Self> {
        let (bytes, names) = (elf.read(symbols)?, elf.read(names)?);
        let mut symbols = if elf.is_64() {
            functions::<Sym64<LittleEndian>>(&bytes, elf)
        } else {
            functions::<Sym32<LittleEndian>>(&bytes, elf)
        }?;
        // Arm marks runs of code and data with symbols such as `$x`.
        symbols.retain(|symbol| {
            names.get(symbol.name as usize).is_some_and(|first| !b"\0$.".contains(first))
        });
        Some(Self::new(symbols, names))
    }

    /// Empty where the kernel hides its addresses.
    pub(crate) fn from_kallsyms(mut text: impl BufRead) -> Self {
        /// The kernel states no sizes; code this far past a symbol is somebody else's.
        const MAX_SIZE: u64 = 1 << 20;
        let (mut symbols, mut names, mut line) = (Vec::new(), Vec::new(), Vec::new());
        while text.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            if let Some(KernelFunction { start, is_local, name }) = kernel_function(&line) {
                // If one address is hidden, all are. The kernel takes long to write the rest.
                let (1.., Ok(at)) = (start, u32::try_from(names.len())) else { break };
                let end = start.saturating_add(MAX_SIZE);
                symbols.push(Symbol { start, end, name: at, is_sized: false, is_local });
                names.extend_from_slice(name);
                names.push(0);
            }
            line.clear();
        }
        Self::new(symbols, names)
    }

    fn new(mut symbols: Vec<Symbol>, names: Vec<u8>) -> Self {
        let rank = |symbol: &Symbol| {
            let name = name_at(&names, symbol.name);
            let underscores = name.iter().take_while(|byte| **byte == b'_').count();
            (Reverse(symbol.is_sized), symbol.is_local, underscores, name.len(), name)
        };
        symbols.sort_unstable_by(|a, b| a.start.cmp(&b.start).then_with(|| rank(a).cmp(&rank(b))));
        symbols.dedup_by(|next, kept| {
            next.start == kept.start || !next.is_sized && kept.is_sized && next.start < kept.end
        });
        Self { symbols, names }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.symbols.is_empty()
    }

    pub(crate) fn name(&self, address: u64) -> Option<Cow<'_, str>> {
        let after = self.symbols.partition_point(|symbol| symbol.start <= address);
        let symbol = self.symbols[..after].last().filter(|symbol| address < symbol.end)?;
        Some(String::from_utf8_lossy(name_at(&self.names, symbol.name)))
    }
}

fn name_at(names: &[u8], start: u32) -> &[u8] {
    let rest = names.get(start as usize..).unwrap_or_default();
    CStr::from_bytes_until_nul(rest).map_or(rest, CStr::to_bytes)
}

fn functions<S: Sym<Endian = LittleEndian>>(bytes: &[u8], file: &Elf) -> Option<Vec<Symbol>> {
    let function = |symbol: &S| {
        let (start, size): (u64, u64) =
            (symbol.st_value(LittleEndian).into(), symbol.st_size(LittleEndian).into());
        let section = usize::from(symbol.st_shndx(LittleEndian).0);
        // Hand-written assembly often has neither type nor size.
        let is_code =
            matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_GNU_IFUNC | elf::STT_NOTYPE);
        let section_end = file.section_end(section).filter(|_| is_code && section != 0)?;
        Some(Symbol {
            start,
            end: if size > 0 { start.saturating_add(size) } else { section_end },
            name: symbol.st_name(LittleEndian),
            is_sized: size > 0,
            is_local: symbol.st_bind() == elf::STB_LOCAL,
        })
    };
    Some(pod::slice_from_all_bytes::<S>(bytes).ok()?.iter().filter_map(function).collect())
}

struct KernelFunction<'a> {
    start: u64,
    is_local: bool,
    name: &'a [u8],
}

/// Reads `ADDRESS TYPE NAME`, which a tab and `[MODULE]` may follow.
fn kernel_function(line: &[u8]) -> Option<KernelFunction<'_>> {
    let (mut start, mut rest) = (0, line.trim_ascii_end());
    while let Some(digit) = char::from(*rest.first()?).to_digit(16) {
        start = start << 4 | u64::from(digit);
        rest = &rest[1..];
    }
    let [b' ', kind @ (b't' | b'T' | b'w' | b'W'), b' ', name @ ..] = rest else { return None };
    let name = if name.ends_with(b"]") { name.split(|byte| *byte == b'\t').next()? } else { name };
    Some(KernelFunction { start, is_local: *kind == b't', name })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernel_symbols_reach_to_the_next_and_hidden_ones_name_nothing() {
        let text = "ff00 t __alias\nff00 T schedule\nff80 D data\nffa0 t ext4_read\t[ext4]\n";
        let table = SymbolTable::from_kallsyms(text.as_bytes());
        let names = [0xfeff, 0xff90, 0xffa0].map(|address| table.name(address));
        assert_eq!(names, [None, Some("schedule".into()), Some("ext4_read".into())]);
        assert_eq!(SymbolTable::from_kallsyms("0000 T schedule\n".as_bytes()).name(0x10), None);
    }
}
