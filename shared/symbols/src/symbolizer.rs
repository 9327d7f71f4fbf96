//! The symbols and the debug information of one binary, asked together.

use std::io::BufRead;
use std::ops::Range;

use hashbrown::HashMap;

use perfolio_demangle::Demangler;

use crate::debug_file::Location;
use crate::dwarf::Dwarf;
use crate::elf::Elf;
use crate::function::Function;
use crate::go::GoTables;
use crate::slots::{self, Pointee};
use crate::table::{Named, SymbolTable};
use crate::{elf_symbols, kallsyms};

/// Names the addresses of one binary. The default one knows no names.
#[derive(Default)]
pub struct Symbolizer {
    symbols: SymbolTable,
    dwarf: Option<Dwarf>,
    go: Option<GoTables>,
    demangler: Demangler,
    /// Read when the first is asked for.
    slots: Option<HashMap<u64, Pointee>>,
}

impl Symbolizer {
    /// Reads the tables of a binary, and those of its separate debug file if it was stripped.
    pub fn new(elf: &Elf, location: &Location) -> Self {
        let separate = if elf.has(".debug_info") { None } else { location.debug_file(elf) };
        let debug_info = separate.as_ref().unwrap_or(elf);
        Self {
            symbols: SymbolTable::new(elf_symbols::read(elf, separate.as_ref())),
            dwarf: Dwarf::load(debug_info, location),
            go: GoTables::read(elf),
            demangler: Demangler::default(),
            slots: None,
        }
    }

    /// Reads a kernel's list of symbols, in the format of `kallsyms`.
    pub fn from_kallsyms(text: impl BufRead) -> Self {
        Self { symbols: SymbolTable::new(kallsyms::read(text)), ..Self::default() }
    }

    /// Whether any address has a name.
    pub fn has_names(&self) -> bool {
        !self.symbols.is_empty() || self.has_lines()
    }

    /// Whether it has debug information.
    pub fn has_lines(&self) -> bool {
        self.dwarf.is_some() || self.go.is_some()
    }

    /// The addresses of the function whose symbol covers an address.
    pub fn function_addresses(&self, address: u64) -> Option<Range<u64>> {
        let in_go = self.go.as_ref().and_then(|go| go.addresses(address));
        in_go.or_else(|| self.symbols.addresses(address))
    }

    /// An address by its symbol alone, as in `parse` or `parse+0x1c`.
    pub fn label(&mut self, address: u64) -> Option<String> {
        let offset = address.checked_sub(self.function_addresses(address)?.start)?;
        let name = match self.go.as_ref().and_then(|go| go.functions(address)) {
            Some(mut functions) => functions.pop()?.name?,
            None => self.readable(&self.symbols.look_up(address)?),
        };
        Some(if offset == 0 { name } else { format!("{name}+{offset:#x}") })
    }

    /// What the pointer at an address of `elf`, which is this binary, leads to. That is known only
    /// of those that the linker made.
    pub fn label_of_pointer(&mut self, elf: &Elf, address: u64) -> Option<String> {
        match self.slots.get_or_insert_with(|| slots::read(elf)).get(&address)? {
            Pointee::Symbol(name) => Some(self.demangler.demangle(name)),
            &Pointee::Address(target) => self.label(target),
        }
    }

    fn readable(&mut self, symbol: &Named) -> String {
        let name = self.demangler.demangle(&symbol.name);
        if symbol.is_stub { name + "@plt" } else { name }
    }

    /// The functions at an address as the binary's own tables state it, innermost first. All but
    /// the last were inlined. There is always a last one, which may lack its name.
    pub fn functions(&mut self, address: u64) -> Vec<Function> {
        // Asked first, so that a Go program has the same names whether it is stripped or not.
        if let Some(functions) = self.go.as_ref().and_then(|go| go.functions(address)) {
            return functions;
        }
        let symbol = self.symbols.look_up(address);
        if let Some(stub) = symbol.as_ref().filter(|symbol| symbol.is_stub) {
            return vec![Function { name: Some(self.readable(stub)), ..Function::default() }];
        }
        let mut functions =
            self.dwarf.as_mut().map_or(Vec::new(), |dwarf| dwarf.functions(address));
        let mut outermost = functions.pop().unwrap_or_default();
        // The symbol's name is qualified even where the debug information's is not.
        if let Some(symbol) = symbol {
            outermost.name = Some(symbol.name);
            if outermost.file.is_none() && outermost.defined_in.is_none() {
                (outermost.file, outermost.defined_in) = (symbol.file.clone(), symbol.file);
            }
        }
        functions.retain(|inlined| inlined.name.is_some());
        functions.push(outermost);
        for name in functions.iter_mut().filter_map(|function| function.name.as_mut()) {
            *name = self.demangler.demangle(name);
        }
        functions
    }
}
