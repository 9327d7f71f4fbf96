//! All that a profile holds besides its samples, which refer to it by number.

use hashbrown::HashMap;
use perfolio_bundle::{Frame, FrameId, FrameKind};

use super::fields::{Field, fields};
use crate::error::{Cause, Fault, Result};
use crate::pprof_schema::{Function, Line, Profile, ValueType};
use crate::reader::output::ReaderOutput;

const MAX_SAMPLE_TYPES: usize = 1000;

/// The file's strings, functions, locations and sample types.
#[derive(Default)]
pub(super) struct Definitions<'a> {
    pub(super) sample_types: Vec<ValueType>,
    pub(super) default_sample_type: u64,
    pub(super) drop_frames: u64,
    pub(super) time_ns: u64,
    pub(super) duration_ns: u64,
    /// By mapping.
    modules: HashMap<u64, u64>,
    locations: HashMap<u64, Field<'a>>,
    functions: HashMap<u64, Function>,
    text: String,
    /// Where in `text` each string ends.
    string_ends: Vec<usize>,
}

impl<'a> Definitions<'a> {
    pub(super) fn read(file: &'a [u8]) -> Result<Self> {
        let mut definitions = Self::default();
        for field in fields(file) {
            let field = field?;
            if !field.is_sample() {
                definitions.add(field.decode()?, field);
            }
            if definitions.sample_types.len() > MAX_SAMPLE_TYPES {
                let limit = Cause::Limit("it is past the limit of 1,000 sample types".into());
                return Err(field.place(limit.into()));
            }
        }
        Ok(definitions)
    }

    fn add(&mut self, part: Profile, field: Field<'a>) {
        self.sample_types.extend(part.sample_types);
        self.default_sample_type = self.default_sample_type.max(part.default_sample_type);
        self.drop_frames = self.drop_frames.max(part.drop_frames);
        self.time_ns = self.time_ns.max(part.time_ns);
        self.duration_ns = self.duration_ns.max(part.duration_ns);
        for mapping in part.mappings {
            self.modules.insert(mapping.id, mapping.file);
        }
        for location in part.locations {
            self.locations.insert(location.id, field);
        }
        for function in part.functions {
            self.functions.insert(function.id, function);
        }
        for string in part.strings {
            self.text.push_str(&String::from_utf8_lossy(&string));
            self.string_ends.push(self.text.len());
        }
    }

    pub(super) fn string(&self, position: u64) -> Result<&str> {
        let count = self.string_ends.len();
        match usize::try_from(position) {
            Ok(at) if at < count => {
                let start = self.string_ends[..at].last().copied().unwrap_or(0);
                Ok(&self.text[start..self.string_ends[at]])
            }
            _ => Err(Fault::malformed(format!(
                "string {position} is used, but the file lists only {count}; it may be cut short"
            ))),
        }
    }

    /// A location's frames, outermost first.
    pub(super) fn frames(&self, id: u64, output: &mut ReaderOutput<'_>) -> Result<Vec<FrameId>> {
        let field = self.locations.get(&id).ok_or_else(|| unlisted("a sample", "location", id))?;
        let location = field.decode()?.locations.pop().unwrap_or_default();
        let module = self.string(self.modules.get(&location.mapping).copied().unwrap_or(0))?;
        let kind =
            if module.starts_with("[kernel") { FrameKind::Kernel } else { FrameKind::Native };
        let (module, mut frames) = (output.optional(module)?, Vec::new());
        for line in location.lines.iter().rev() {
            let frame = self.frame(line, kind, output).map_err(|fault| field.place(fault))?;
            if let Some(frame) = frame {
                frames.push(Frame { module, inlined: !frames.is_empty(), ..frame });
            }
        }
        if frames.is_empty() {
            let name = output.string(&format!("{:#x}", location.address))?;
            frames.push(Frame { module, ..Frame::new(name, kind) });
        }
        Ok(frames.into_iter().map(|frame| output.builder.frame(frame)).collect())
    }

    /// `None` when the line's function has no name.
    fn frame(
        &self,
        line: &Line,
        kind: FrameKind,
        output: &mut ReaderOutput<'_>,
    ) -> Result<Option<Frame>> {
        let function = match self.functions.get(&line.function) {
            Some(function) => function,
            None if line.function == 0 => return Ok(None),
            None => return Err(unlisted("a location", "function", line.function)),
        };
        let name = if function.name == 0 { function.system_name } else { function.name };
        let Some(name) = output.optional(self.string(name)?)? else { return Ok(None) };
        let file = output.optional(self.string(function.file)?)?;
        let line = line.number.try_into().ok().filter(|number| *number > 0);
        Ok(Some(Frame { file, line, ..Frame::new(name, kind) }))
    }
}

fn unlisted(user: &str, kind: &str, id: u64) -> Fault {
    Fault::malformed(format!("{user} uses {kind} {id}, which is not listed"))
}
