//! The kernel's list of its symbols.

use std::io::BufRead;

use crate::table::{Kind, Symbol, Symbols};

/// The kernel states no sizes; code this far past a symbol is somebody else's.
const MAX_SIZE: u64 = 1 << 20;

/// Empty where the kernel hides its addresses.
pub(crate) fn read(mut text: impl BufRead) -> Symbols {
    let (mut symbols, mut line) = (Symbols::default(), Vec::new());
    while text.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        if let Some(KernelFunction { start, is_local, name }) = kernel_function(&line) {
            // If one address is hidden, all are. The kernel takes long to write the rest.
            let (1.., Ok(at)) = (start, u32::try_from(symbols.names.len())) else { break };
            symbols.list.push(Symbol {
                start,
                end: start.saturating_add(MAX_SIZE),
                name: at,
                file: None,
                kind: Kind::Function,
                is_sized: false,
                is_local,
            });
            symbols.names.extend_from_slice(name);
            symbols.names.push(0);
        }
        line.clear();
    }
    symbols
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
    use crate::table::SymbolTable;

    #[test]
    fn kernel_symbols_reach_to_the_next_and_hidden_ones_name_nothing() {
        let text = "ff00 t __alias\nff00 T schedule\nff80 D data\nffa0 t ext4_read\t[ext4]\n\
                    ffc0 t schedule.cold\n";
        let table = SymbolTable::new(super::read(text.as_bytes()));
        let name = |address| table.look_up(address).map_or(String::new(), |found| found.name);
        let names = [0xfeff, 0xff90, 0xffa0, 0xffc1].map(name);
        assert_eq!(names, ["", "schedule", "ext4_read", "schedule"]);
        assert!(super::read("0000 T schedule\n".as_bytes()).list.is_empty());
    }
}
