//! Function names by address, merged from any number of symbol tables.

use std::cell::OnceCell;
use std::ffi::CStr;
use std::ops::Range;

use hashbrown::HashMap;

use perfolio_demangle::suffix::{stem, without_suffix, without_version};

/// Symbols in any order, and the names that they point into.
#[derive(Default)]
pub(crate) struct Symbols {
    pub(crate) list: Vec<Symbol>,
    /// Each name ends with a zero byte.
    pub(crate) names: Vec<u8>,
}

#[derive(Clone, Copy)]
pub(crate) struct Symbol {
    pub(crate) start: u64,
    /// A symbol without a size reaches to the next symbol, and at most to here.
    pub(crate) end: u64,
    /// Where its name begins in the names.
    pub(crate) name: u32,
    /// Where the name of its source file begins. Only that of a static function is known.
    pub(crate) file: Option<u32>,
    pub(crate) kind: Kind,
    pub(crate) is_sized: bool,
    pub(crate) is_local: bool,
}

/// Of several symbols for the same code, an earlier kind gives the name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// The linker's jump to the function of this name.
    Stub,
    Function,
    /// The code that picks one version of the function of this name: an *ifunc*.
    Resolver,
    /// Hand-written assembly often gives its symbols no type.
    Label,
}

/// What the symbols say of an address.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Named {
    /// Still mangled, but without a suffix.
    pub(crate) name: String,
    pub(crate) file: Option<String>,
    pub(crate) is_stub: bool,
}

#[derive(Default)]
pub(crate) struct SymbolTable {
    /// Sorted by start.
    symbols: Symbols,
    /// For each symbol, the nearest earlier one with a size that reaches past its start.
    enclosing: Vec<Option<u32>>,
    /// The symbols that have a clone's stem as their name, by that stem. Few lookups need it.
    originals: OnceCell<HashMap<Vec<u8>, Vec<u32>>>,
}

impl Symbols {
    /// Appends names, and tells where they begin.
    pub(crate) fn add_names(&mut self, mut names: Vec<u8>) -> Option<u32> {
        let start = self.names.len();
        u32::try_from(start + names.len() + 1).ok()?;
        if names.last() != Some(&0) {
            names.push(0);
        }
        if self.names.is_empty() {
            self.names = names;
        } else {
            self.names.append(&mut names);
        }
        Some(start as u32)
    }

    pub(crate) fn name_at(&self, start: u32) -> &[u8] {
        let rest = self.names.get(start as usize..).unwrap_or_default();
        CStr::from_bytes_until_nul(rest).map_or(rest, CStr::to_bytes)
    }

    /// Of several names for the same code, the one that a programmer would call it by.
    pub(crate) fn best<'a>(&self, aliases: impl Iterator<Item = &'a Symbol>) -> Option<&'a Symbol> {
        aliases.min_by_key(|symbol| {
            let whole = self.name_at(symbol.name);
            let name = str::from_utf8(whole).map_or(whole, |name| without_version(name).as_bytes());
            let underscores = name.iter().take_while(|byte| **byte == b'_').count();
            (symbol.kind, symbol.is_local, underscores, name.len(), name)
        })
    }

    fn text_at(&self, start: u32) -> String {
        String::from_utf8_lossy(self.name_at(start)).into()
    }
}

impl SymbolTable {
    pub(crate) fn new(mut symbols: Symbols) -> Self {
        symbols.list.sort_unstable_by_key(|symbol| symbol.start);
        let list = &symbols.list;
        let mut enclosing = Vec::with_capacity(list.len());
        let mut open: Vec<u32> = Vec::new();
        for (index, symbol) in (0..).zip(list) {
            while open.last().is_some_and(|last| list[*last as usize].end <= symbol.start) {
                open.pop();
            }
            enclosing.push(open.last().copied());
            if symbol.is_sized {
                open.push(index);
            }
        }
        Self { symbols, enclosing, originals: OnceCell::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.symbols.list.is_empty()
    }

    pub(crate) fn look_up(&self, address: u64) -> Option<Named> {
        let found = self.symbol_at(address)?;
        let symbol = self.original_of(found).unwrap_or(found);
        let name = self.symbols.text_at(symbol.name);
        Some(Named {
            name: without_suffix(&name).into(),
            file: symbol.file.map(|file| self.symbols.text_at(file)),
            is_stub: symbol.kind == Kind::Stub,
        })
    }

    /// The addresses of the symbol around this one.
    pub(crate) fn addresses(&self, address: u64) -> Option<Range<u64>> {
        let symbol = self.symbol_at(address)?;
        let next = self.symbols.list.get(self.starting_at(symbol.start).end);
        let limit = next.filter(|_| !symbol.is_sized).map_or(u64::MAX, |next| next.start);
        Some(symbol.start..symbol.end.min(limit))
    }

    /// The innermost symbol with a size around an address, or else the label before it.
    fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        let list = &self.symbols.list;
        let last = list.partition_point(|symbol| symbol.start <= address).checked_sub(1)?;
        let covers = |symbol: &&Symbol| symbol.is_sized && address < symbol.end;
        let outwards = std::iter::successors(Some(last), |at| Some(self.enclosing[*at]? as usize));
        if let Some(innermost) = outwards.map(|at| &list[at]).find(covers) {
            return self
                .symbols
                .best(list[self.starting_at(innermost.start)].iter().filter(covers));
        }
        // A label inside a function ends with that function.
        if list[last].is_sized || self.enclosing[last].is_some() {
            return None;
        }
        let labels = &list[self.starting_at(list[last].start)];
        self.symbols.best(labels.iter().filter(|label| address < label.end))
    }

    fn starting_at(&self, address: u64) -> Range<usize> {
        let list = &self.symbols.list;
        let first = list.partition_point(|symbol| symbol.start < address);
        first..first + list[first..].iter().take_while(|symbol| symbol.start == address).count()
    }

    /// The function that a clone was made from. A clone is always static, so its own symbol does
    /// not tell whether the function is, nor by which of its aliases that is best known.
    fn original_of(&self, clone: &Symbol) -> Option<&Symbol> {
        let stem = stem(str::from_utf8(self.symbols.name_at(clone.name)).ok()?);
        if !(clone.is_local && stem.is_clone && (stem.is_doubtful || clone.file.is_some())) {
            return None;
        }
        let indices =
            self.originals.get_or_init(|| self.find_originals()).get(stem.name.as_bytes())?;
        let file = |symbol: &Symbol| symbol.file.map(|file| self.symbols.name_at(file));
        let candidates = || indices.iter().map(|index| &self.symbols.list[*index as usize]);
        let original = candidates()
            .find(|candidate| file(candidate) == file(clone))
            .or_else(|| candidates().find(|candidate| candidate.file.is_none()))
            .or_else(|| candidates().find(|_| clone.file.is_none()))?;
        self.symbol_at(original.start)
    }

    fn find_originals(&self) -> HashMap<Vec<u8>, Vec<u32>> {
        let mut originals = HashMap::new();
        for symbol in self.symbols.list.iter().filter(|symbol| symbol.is_local) {
            let name = self.symbols.name_at(symbol.name);
            if name.contains(&b'.')
                && let Ok(name) = str::from_utf8(name).map(stem)
                && name.is_clone
            {
                originals.insert(name.name.as_bytes().to_vec(), Vec::new());
            }
        }
        for (index, symbol) in (0..).zip(&self.symbols.list) {
            if let Some(indices) = originals.get_mut(self.symbols.name_at(symbol.name))
                && symbol.kind != Kind::Stub
            {
                indices.push(index);
            }
        }
        originals
    }
}
