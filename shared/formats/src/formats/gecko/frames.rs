//! From the tables of frames and stacks to the bundle's.

use perfolio_analysis::OrderByKey;
use perfolio_bundle::{Frame, FrameId, FrameKind, Run, StackId};

use super::document::{GeckoThread, Library, Process};
use super::table::Table;
use crate::error::{Fault, Result, quote};
use crate::reader::output::{ReaderOutput, RepeatedWarning};

/// The stacks of one thread, or of all the threads that share their tables.
pub(super) struct Stacks {
    is_guest: bool,
    stacks: Vec<StackId>,
    are_shared: bool,
    /// The start, the end and the name of the process's libraries, in the order of their addresses.
    libraries: Vec<(u64, u64, String)>,
    unnamed: RepeatedWarning,
}

/// What the tables say about one frame.
#[derive(Default)]
struct Place<'a> {
    name: &'a str,
    module: &'a str,
    file: &'a str,
    line: Option<u32>,
    inlined: bool,
}

impl Stacks {
    pub(super) fn new(is_guest: bool) -> Self {
        let unnamed = RepeatedWarning::default();
        Self { is_guest, stacks: Vec::new(), are_shared: false, libraries: Vec::new(), unnamed }
    }

    pub(super) fn begin_process(&mut self, process: &Process) {
        let range = |library: &Library| {
            Some((library.start?.scaled(0)?, library.end?.scaled(0)?, library.name.clone()?))
        };
        self.libraries = process.libs.iter().filter_map(range).collect();
        self.libraries.order_by(Ord::cmp);
        self.are_shared = false;
    }

    /// The bundle's stack for each row of the thread's table.
    pub(super) fn of_thread(
        &mut self,
        process: &Process,
        thread: &GeckoThread,
        output: &mut ReaderOutput<'_>,
    ) -> Result<&[StackId]> {
        let shares = thread.stack_table.is_none();
        if shares && self.are_shared {
            return Ok(&self.stacks);
        }
        let owner = if shares { &process.shared } else { thread };
        let table = required(&owner.stack_table, "stackTable", &["prefix", "frame"])?;
        let frames = self.frames(process, owner, output)?;
        self.stacks.clear();
        for row in 0..table.len("frame") {
            let caller = table.item("prefix", row, &self.stacks)?.copied();
            let frame = table.item("frame", row, &frames)?;
            let frame =
                frame.ok_or_else(|| Fault::malformed(format!("stack {row} has no frame")))?;
            self.stacks.push(output.push(caller.unwrap_or(StackId::EMPTY), *frame)?);
        }
        self.are_shared = shares;
        Ok(&self.stacks)
    }

    pub(super) fn warn(&self, run: &mut Run) {
        let why = "with only an address; to get the names, open the file in the Firefox Profiler \
                   or with `samply load`, and download it from there";
        self.unnamed.warn(run, "Read", "frame", why);
    }

    fn frames(
        &mut self,
        process: &Process,
        owner: &GeckoThread,
        output: &mut ReaderOutput<'_>,
    ) -> Result<Vec<FrameId>> {
        let strings = owner.string_table.as_ref().or(process.shared.string_table.as_ref());
        let strings = strings.map_or(&[][..], Vec::as_slice);
        let column = if owner.func_table.is_some() { "func" } else { "location" };
        let table = required(&owner.frame_table, "frameTable", &[column])?;
        let mut frames = Vec::new();
        for row in 0..table.len(column) {
            let mut place = match &owner.func_table {
                Some(functions) => {
                    let function = table.position("func", row, functions.len("name"))?;
                    let place =
                        function.map(|at| processed(process, owner, functions, at, strings));
                    place.transpose()?.unwrap_or_default()
                }
                None if self.is_guest => {
                    Place { name: text(table, "location", row, strings)?, ..Place::default() }
                }
                None => located(text(table, "location", row, strings)?),
            };
            let line = table.number("line", row).map(|line| line as u32);
            place.line = line.filter(|line| *line > 0).or(place.line);
            place.inlined = table.number("inlineDepth", row).is_some_and(|depth| depth > 0.0);
            frames.push(self.frame(place, output)?);
        }
        Ok(frames)
    }

    fn frame(&mut self, place: Place<'_>, output: &mut ReaderOutput<'_>) -> Result<FrameId> {
        let Place { name, mut module, file, line, inlined } = place;
        let address = name.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok());
        let mut name = if name.is_empty() { "[unknown]" } else { name }.to_owned();
        if let Some(address) = address.filter(|_| !self.is_guest) {
            self.unnamed.add(|| quote(&name));
            let after = self.libraries.partition_point(|(start, ..)| *start <= address);
            let library = self.libraries[..after].last().filter(|(_, end, _)| address < *end);
            module = library.map_or(module, |(.., name)| name);
            // As in a recording, code with no name is known by its binary.
            name = format!("[{}]", if module.is_empty() { "unknown" } else { module });
        }
        let kind = if self.is_guest { FrameKind::Guest } else { FrameKind::Native };
        let frame = Frame {
            module: output.optional(module)?,
            file: output.optional(file)?,
            line,
            inlined,
            ..Frame::new(output.string(&name)?, kind)
        };
        Ok(output.builder.frame(frame))
    }
}

fn required<'a>(table: &'a Option<Table>, name: &str, columns: &[&str]) -> Result<&'a Table> {
    let table = table.as_ref().ok_or_else(|| Fault::malformed(format!("there is no `{name}`")))?;
    match columns.iter().find(|column| !table.has(column)) {
        Some(column) => Err(Fault::malformed(format!(
            "`{name}` has no column `{column}`; the format may be newer than this Perfolio"
        ))),
        None => Ok(table),
    }
}

fn text<'a>(table: &Table, column: &str, row: usize, strings: &'a [String]) -> Result<&'a str> {
    Ok(table.item(column, row, strings)?.map_or("", String::as_str))
}

/// One row of the processed form's table of functions.
fn processed<'a>(
    process: &Process,
    owner: &GeckoThread,
    functions: &Table,
    row: usize,
    strings: &'a [String],
) -> Result<Place<'a>> {
    let through = |column: &str, other: &Option<Table>, name: &str| match other {
        Some(other) => match functions.position(column, row, other.len(name))? {
            Some(position) => text(other, name, position, strings),
            None => Ok(""),
        },
        None => Ok(""),
    };
    let file = if functions.has("source") {
        through("source", &process.shared.sources, "filename")?
    } else {
        text(functions, "fileName", row, strings)?
    };
    let module = through("resource", &owner.resource_table, "name")?;
    Ok(Place { name: text(functions, "name", row, strings)?, module, file, ..Place::default() })
}

/// A location of the Gecko form: `parse (in libxul.so) + 12`, `draw (https://a.org/a.js:5:10)[3]`,
/// an address, or any other label.
fn located(location: &str) -> Place<'_> {
    if let Some((name, rest)) = location.rsplit_once(" (in ")
        && let Some((module, _)) = rest.split_once(')')
    {
        return Place { name, module, ..Place::default() };
    }
    if let Some((name, rest)) = location.rsplit_once(" (")
        && let Some((script, _)) = rest.rsplit_once(')')
        && let Some((before, last)) = split_number(script)
    {
        let (file, line) = split_number(before).unwrap_or((before, last));
        return Place {
            name,
            module: file,
            file,
            line: Some(line).filter(|line| *line > 0),
            inlined: false,
        };
    }
    Place { name: location, ..Place::default() }
}

fn split_number(text: &str) -> Option<(&str, u32)> {
    let (before, number) = text.rsplit_once(':')?;
    Some((before, number.parse().ok()?))
}
