//! The guest's file, and the instructions of it that have run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use perfolio_symbols::{Elf, Function, Location, Symbolizer};

use crate::decode::{Decoded, Flow, UNKNOWN_OP, decode};
use crate::error::Error;

/// An ELF file says at this offset which processors it is for.
const MACHINE_OFFSET: usize = 18;
const RISC_V: [u8; 2] = 243_u16.to_le_bytes();

/// With `-msave-restore`, a function ends by jumping to a helper whose name begins so.
const EPILOGUE: &str = "__riscv_restore_";

/// A position in [`Program::instructions`].
pub(crate) type InstructionId = u32;

/// Stands for all code that is not in the file.
pub(crate) const OUTSIDE: InstructionId = 0;
/// Its address, and that of its function. No instruction has an odd one.
pub(crate) const NO_ADDRESS: u64 = u64::MAX;

pub(crate) struct Instruction {
    pub(crate) address: u64,
    /// The address at which its function begins.
    pub(crate) function: u64,
    /// Without a symbol, where its function begins is a guess.
    pub(crate) has_symbol: bool,
    /// Whether its function is only the shared end of other functions.
    pub(crate) is_epilogue: bool,
    pub(crate) decoded: Decoded,
}

impl Instruction {
    /// The address of the instruction after it.
    pub(crate) fn end(&self) -> u64 {
        self.address.wrapping_add(self.decoded.length.into())
    }

    pub(crate) fn begins_function(&self) -> bool {
        self.address == self.function
    }
}

pub(crate) struct Program {
    pub(crate) path: PathBuf,
    /// Each is decoded when it first runs.
    pub(crate) instructions: Vec<Instruction>,
    by_address: HashMap<u64, InstructionId>,
    elf: Elf,
    symbolizer: Symbolizer,
    /// Where no symbol says otherwise, a function begins at each address that was called.
    nameless_functions: BTreeSet<u64>,
}

impl Program {
    pub(crate) fn new(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let elf = parse(bytes)
            .map_err(|cause| Error::Guest { path: path.into(), cause: cause.into() })?;
        let location = Location { path: path.into(), ..Location::default() };
        let outside = Instruction {
            address: NO_ADDRESS,
            function: NO_ADDRESS,
            has_symbol: false,
            is_epilogue: false,
            decoded: Decoded { op: UNKNOWN_OP.into(), length: 0, flow: Flow::Unknown },
        };
        Ok(Self {
            path: path.into(),
            instructions: vec![outside],
            by_address: HashMap::new(),
            symbolizer: Symbolizer::new(&elf, &location),
            elf,
            nameless_functions: BTreeSet::new(),
        })
    }

    #[inline]
    pub(crate) fn instruction(&self, id: InstructionId) -> &Instruction {
        &self.instructions[id as usize]
    }

    /// The instruction at an address that the guest has reached, perhaps by a call.
    pub(crate) fn reach(&mut self, address: u64, is_called: bool) -> InstructionId {
        if let Some(known) = self.by_address.get(&address) {
            return *known;
        }
        let code = self.elf.read_code(address..address.saturating_add(4));
        let Some(decoded) = code.and_then(|code| decode(&code, self.elf.is_64())) else {
            return OUTSIDE;
        };
        let symbol = self.symbolizer.function_addresses(address);
        let has_symbol = symbol.is_some();
        let (function, is_epilogue) = match symbol {
            Some(symbol) => {
                let name = self.symbolizer.label(symbol.start);
                (symbol.start, name.is_some_and(|name| name.starts_with(EPILOGUE)))
            }
            None => (self.nameless_function(address, is_called), false),
        };
        let id = self.instructions.len() as InstructionId;
        self.instructions.push(Instruction { address, function, has_symbol, is_epilogue, decoded });
        self.by_address.insert(address, id);
        id
    }

    fn nameless_function(&mut self, address: u64, is_called: bool) -> u64 {
        match self.nameless_functions.range(..=address).next_back() {
            Some(start) if !is_called => *start,
            _ => {
                self.nameless_functions.insert(address);
                address
            }
        }
    }

    /// The functions at an instruction, innermost first: all but the last were inlined.
    pub(crate) fn functions(&mut self, id: InstructionId) -> Vec<Function> {
        self.symbolizer.functions(self.instruction(id).address)
    }
}

fn parse(bytes: &[u8]) -> Result<Elf, &'static str> {
    if !bytes.starts_with(b"\x7fELF") {
        return Err("it is not an ELF file");
    }
    let elf = Elf::parse(bytes.to_vec())
        .map_err(|_| "its ELF headers are damaged, cut short or not little-endian")?;
    if !bytes[MACHINE_OFFSET..].starts_with(&RISC_V) {
        return Err("it is an ELF file for another processor than RISC-V");
    }
    let [code, _] = elf.code_and_slots();
    if code.iter().all(|offsets| offsets.is_empty()) {
        return Err("it has no code to load: give the linked program, not an object or debug file");
    }
    if code.iter().any(|offsets| offsets.end > bytes.len() as u64) {
        return Err("it is cut short: its code reaches past the end of the file");
    }
    Ok(elf)
}
