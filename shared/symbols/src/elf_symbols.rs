//! Gathering a binary's symbols from all the places where they are kept.
//!
//! | place | holds |
//! | --- | --- |
//! | `.symtab`, in the binary or its debug file | all functions, unless it was partly stripped |
//! | `.gnu_debugdata` | a compressed ELF file, whose `.symtab` has those that are not exported |
//! | `.dynsym` | the exported functions, and the names of the imported ones |

use std::io::Read;
use std::ops::Range;

use hashbrown::HashMap;
use lzma_rust2::XzReader;
use object::elf::{self, Sym32, Sym64};
use object::read::elf::Sym;
use object::{LittleEndian, pod};

use crate::elf::{Elf, PLT_SECTIONS};
use crate::plt::{self, Target};
use crate::table::{Kind, Symbol, Symbols};

/// A `.gnu_debugdata` section that unpacks to more than this is taken for damaged.
const MAX_UNPACKED_BYTES: u64 = 512 << 20;

pub(crate) fn read(binary: &Elf, debug_file: Option<&Elf>) -> Symbols {
    let mut reader = Reader { symbols: Symbols::default(), code: binary.code_ranges() };
    reader.add_table(binary, ".symtab", ".strtab");
    let has_all =
        debug_file.and_then(|file| reader.add_table(file, ".symtab", ".strtab")).is_some();
    if !has_all && let Some(embedded) = embedded_file(binary) {
        reader.add_table(&embedded, ".symtab", ".strtab");
    }
    let dynamic_names = reader.add_table(binary, ".dynsym", ".dynstr").unwrap_or_default();
    reader.add_stubs(binary, &dynamic_names);
    reader.symbols
}

fn embedded_file(binary: &Elf) -> Option<Elf> {
    let packed = binary.read(".gnu_debugdata")?;
    let mut bytes = Vec::new();
    XzReader::new(&packed[..], false).take(MAX_UNPACKED_BYTES).read_to_end(&mut bytes).ok()?;
    Elf::parse(bytes).ok()
}

struct Reader {
    symbols: Symbols,
    /// The binary's sections of code, sorted.
    code: Vec<Range<u64>>,
}

impl Reader {
    /// Adds the symbols that name code. It tells where the name of each of the table's symbols is.
    fn add_table(&mut self, file: &Elf, symbols: &str, names: &str) -> Option<Vec<u32>> {
        let entries = file.read(symbols)?;
        let base = self.symbols.add_names(file.read(names)?)?;
        if file.is_64() {
            Some(self.add::<Sym64<_>>(pod::slice_from_all_bytes(&entries).ok()?, base))
        } else {
            Some(self.add::<Sym32<_>>(pod::slice_from_all_bytes(&entries).ok()?, base))
        }
    }

    fn add<S: Sym<Endian = LittleEndian>>(&mut self, entries: &[S], base: u32) -> Vec<u32> {
        let name_of = |entry: &S| base.saturating_add(entry.st_name(LittleEndian));
        // The static functions of each source file follow a symbol with that file's name.
        let mut file = None;
        for entry in entries {
            let name = name_of(entry);
            if entry.st_type() == elf::STT_FILE {
                file = is_source_file(self.symbols.name_at(name)).then_some(name);
            } else if let Some(symbol) = self.code_symbol(entry, name, file) {
                self.symbols.list.push(symbol);
            }
        }
        entries.iter().map(name_of).collect()
    }

    fn code_symbol<S>(&self, entry: &S, name: u32, file: Option<u32>) -> Option<Symbol>
    where
        S: Sym<Endian = LittleEndian>,
    {
        let kind = match entry.st_type() {
            _ if entry.is_undefined(LittleEndian) => return None,
            elf::STT_FUNC => Kind::Function,
            elf::STT_GNU_IFUNC => Kind::Resolver,
            elf::STT_NOTYPE | elf::STT_OBJECT if !entry.is_absolute(LittleEndian) => Kind::Label,
            _ => return None,
        };
        let start: u64 = entry.st_value(LittleEndian).into();
        let size: u64 = entry.st_size(LittleEndian).into();
        let after = self.code.partition_point(|section| section.start <= start);
        let section = self.code[..after].last().filter(|section| section.contains(&start))?;
        if name as usize >= self.symbols.names.len()
            || entry.st_name(LittleEndian) == 0
            || kind == Kind::Label && is_marker(self.symbols.name_at(name))
        {
            return None;
        }
        let is_local = entry.st_bind() == elf::STB_LOCAL;
        // The linker makes hidden functions local too, and lists them under any file.
        let is_static = is_local && entry.st_visibility() == elf::STV_DEFAULT;
        Some(Symbol {
            start,
            end: if size > 0 { start.saturating_add(size) } else { section.end },
            name,
            file: file.filter(|_| is_static),
            kind,
            is_sized: size > 0,
            is_local,
        })
    }

    fn add_stubs(&mut self, binary: &Elf, dynamic_names: &[u32]) {
        let mut resolvers: HashMap<u64, Vec<Symbol>> = HashMap::new();
        for symbol in self.symbols.list.iter().filter(|symbol| symbol.kind == Kind::Resolver) {
            resolvers.entry(symbol.start).or_default().push(*symbol);
        }
        for stub in plt::stubs(binary) {
            let name = match stub.target {
                Target::Symbol(index) => dynamic_names.get(index as usize).copied(),
                Target::Resolver(address) => {
                    let aliases = resolvers.get(&address).into_iter().flatten();
                    self.symbols.best(aliases).map(|resolver| resolver.name)
                }
            };
            self.add_linker_code(stub.addresses, name, Kind::Stub);
        }
        // The rest of such a section is named after it.
        for section in PLT_SECTIONS {
            if let Some(addresses) = binary.addresses(section) {
                let name = self.symbols.add_names(section.into());
                self.add_linker_code(addresses, name, Kind::Function);
            }
        }
    }

    fn add_linker_code(&mut self, Range { start, end }: Range<u64>, name: Option<u32>, kind: Kind) {
        let Some(name) = name else { return };
        let (file, is_sized, is_local) = (None, true, false);
        self.symbols.list.push(Symbol { start, end, name, file, kind, is_sized, is_local });
    }
}

/// Assemblers mark runs of code and data with `$x` and `$d`, and places in a function with `.L`.
/// For RISC-V they may add the instruction set, as in `$xrv32i2p1_m2p0`.
/// Red Hat's compilers mark the start and the end of each unit with `.annobin`.
fn is_marker(name: &[u8]) -> bool {
    matches!(name, [] | [b'.', b'L', ..] | [b'$', b'a' | b'd' | b't' | b'x'] | [b'$', _, b'.', ..])
        || name.starts_with(b"$xrv")
        || name.starts_with(b".annobin")
}

/// Some compilers give the name of an object file or of a unit of their own, such as `<artificial>`,
/// `ld-temp.o` or `vm.1a2b3c-cgu.0`. One function may lie in many of those.
fn is_source_file(name: &[u8]) -> bool {
    let Some(dot) = name.iter().rposition(|byte| *byte == b'.') else { return false };
    let extension = &name[dot + 1..];
    (1..=4).contains(&extension.len())
        && extension[0].is_ascii_alphabetic()
        && extension != b"o"
        && name != b"go.go"
}
