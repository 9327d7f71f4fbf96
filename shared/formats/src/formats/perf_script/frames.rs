//! A frame's line, `address symbol+offset (module)`, and the source line that may follow it.

use hashbrown::HashMap;
use perfolio_analysis::is_main_file;
use perfolio_bundle::{Frame, FrameId, FrameKind, StrId};

use super::header::{is_hex, time_ns};
use crate::error::Result;
use crate::reader::log::first_word;
use crate::reader::output::ReaderOutput;

const INLINED: &str = "inlined";

/// Whether a line can be nothing but a frame of a call chain.
pub(super) fn is_certain(line: &str) -> bool {
    let (address, rest) = first_word(line);
    let is_padded = line.starts_with('\t') && line.len() - rest.len() == 17;
    line.starts_with([' ', '\t'])
        && is_hex(address)
        && (is_padded || split_module(rest.trim()).1.is_some())
}

/// Where tabs have become spaces, only its place tells a frame from a sample of `cc1` or `dd`.
pub(super) fn is_frame(line: &str, in_chain: bool) -> bool {
    is_hex(first_word(line).0)
        && (line.starts_with('\t')
            || in_chain
                && line.starts_with(' ')
                && !line.split(' ').any(|word| time_ns(word).is_some()))
}

/// The text of a line that `-F +srcline` added, such as `lex.c:12` or `libc.so.6[2724a]`.
pub(super) fn source_line(line: &str) -> Option<&str> {
    let text = line.strip_prefix("  ").filter(|text| !text.starts_with(' '))?;
    let place = text.trim_end_matches(" (inlined)");
    let has_line =
        place.rsplit_once(':').is_some_and(|(_, line)| line == "?" || line.parse::<u32>().is_ok());
    (has_line || place.ends_with(']') || !place.contains(' ')).then_some(text)
}

/// Remembers the lines already seen, since a few make up most of a file.
#[derive(Default)]
pub(super) struct Frames {
    /// Each line's frame, and the address at which its symbol begins.
    seen: HashMap<Box<str>, (FrameId, Option<u64>)>,
    /// Where the symbol of the latest line begins.
    latest_start: Option<u64>,
    /// By module, name and start, the file that a symbol has lines in, headers aside.
    main_files: HashMap<(StrId, StrId, u64), StrId>,
}

impl Frames {
    /// Keeps memory flat where addresses never repeat.
    const REMEMBERED: usize = 100_000;

    pub(super) fn intern(&mut self, line: &str, output: &mut ReaderOutput<'_>) -> Result<FrameId> {
        if let Some(&(frame, start)) = self.seen.get(line) {
            self.latest_start = start;
            return Ok(frame);
        }
        if self.seen.len() == Self::REMEMBERED {
            self.seen.clear();
        }
        let (frame, start) = parse(line, output)?;
        self.seen.insert(line.into(), (frame, start));
        self.latest_start = start;
        Ok(frame)
    }

    /// The latest line's frame, with the source line that follows it.
    pub(super) fn with_source(
        &mut self,
        frame: FrameId,
        source: &str,
        output: &mut ReaderOutput<'_>,
    ) -> Result<FrameId> {
        let mut frame = *output.builder.tables().frame(frame);
        let place = source.trim_end_matches(" (inlined)");
        frame.inlined |= place.len() < source.len();
        if let Some((file, line)) = place.rsplit_once(':').filter(|(file, _)| *file != "??") {
            frame.file = output.optional(file)?;
            frame.line = line.parse().ok().filter(|line| *line > 0);
        }
        // A header's line does not tell which of several functions of one name is running.
        if let (Some(module), Some(start), false) = (frame.module, self.latest_start, frame.inlined)
        {
            let symbol = (module, frame.name, start);
            match frame.file.filter(|file| is_main_file(output.builder.tables().string(*file))) {
                Some(file) => _ = self.main_files.entry(symbol).or_insert(file),
                None => frame.defined_in = self.main_files.get(&symbol).copied(),
            }
        }
        Ok(output.builder.frame(frame))
    }
}

/// A line's frame, and the address at which its symbol begins.
fn parse(line: &str, output: &mut ReaderOutput<'_>) -> Result<(FrameId, Option<u64>)> {
    let (address, rest) = first_word(line);
    let (symbol, module) = split_module(without_further_fields(rest.trim()));
    let inlined = module == Some(INLINED);
    let module =
        module.filter(|module| !matches!(*module, INLINED | "[unknown]" | "unknown")).unwrap_or("");
    let file_name = module.rsplit('/').next().unwrap_or(module);
    let name = match without_offset(symbol) {
        "" => output.string(&format!("0x{address}"))?,
        "[unknown]" if !module.is_empty() => {
            output.string(&format!("[{}]", file_name.trim_matches(['[', ']'])))?
        }
        symbol => output.string(symbol)?,
    };
    let kind = if address.len() == 16 && address.starts_with("ffff") && module != "[vsyscall]"
        || module.starts_with("[kernel")
    {
        FrameKind::Kernel
    } else if file_name.starts_with("perf-") && file_name.ends_with(".map")
        || file_name.starts_with("jitted-")
    {
        FrameKind::Jit
    } else {
        FrameKind::Native
    };
    let module = output.optional(module)?;
    let frame = output.builder.frame(Frame { module, inlined, ..Frame::new(name, kind) });
    Ok((frame, symbol_start(address, symbol)))
}

fn symbol_start(address: &str, symbol: &str) -> Option<u64> {
    let number = |hex| u64::from_str_radix(hex, 16).ok();
    number(address)?.checked_sub(number(symbol.rsplit_once("+0x")?.1)?)
}

/// Registers, branch stacks and instruction bytes follow the module.
fn without_further_fields(text: &str) -> &str {
    let end = text
        .find(" (/")
        .or_else(|| text.find(" (["))
        .and_then(|module| Some(module + text[module..].find(") ")?));
    end.filter(|_| !text.ends_with(')')).map_or(text, |end| &text[..=end])
}

fn without_offset(symbol: &str) -> &str {
    symbol.rsplit_once("+0x").filter(|(_, offset)| is_hex(offset)).map_or(symbol, |(name, _)| name)
}

/// Both a symbol and a path may hold parentheses: `f(int) (/lib/x.so (deleted))`.
fn split_module(text: &str) -> (&str, Option<&str>) {
    let mut depth = 0;
    let opens = |byte: u8| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    };
    if text.ends_with(')')
        && let Some(at) = text.bytes().rposition(opens)
    {
        let (symbol, module) = (&text[..at], &text[at + 1..text.len() - 1]);
        let is_path = module.starts_with(['/', '[']) || !module.contains([',', '*', '&', ':', ' ']);
        if is_path && (symbol.is_empty() || symbol.ends_with(' ')) {
            return (symbol.trim_end(), Some(module));
        }
    }
    (text, None)
}
