//! An artifact's source files, and the frame of a place in them: `file:line:column::code`.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use perfolio_analysis::shortest_distinct;
use perfolio_bundle::{Frame, FrameId, FrameKind};
use serde::Deserialize;

use super::symbols::{ByteRange, Location};
use crate::error::Result;
use crate::reader::output::{ReaderOutput, RepeatedWarning};

/// A location may span a whole function.
const MAX_CODE_CHARACTERS: usize = 500;

#[derive(Deserialize)]
pub(super) struct Source {
    source: String,
    path: String,
}

struct File<'a> {
    text: &'a str,
    path: &'a str,
    short_name: &'a str,
    /// The offset of each line but the first.
    line_starts: Vec<usize>,
    is_used: bool,
}

pub(super) struct Sources<'a> {
    files: BTreeMap<u32, File<'a>>,
    frames: HashMap<Location, FrameId>,
    unknown: RepeatedWarning,
}

impl<'a> Sources<'a> {
    pub(super) fn new(file_map: &'a BTreeMap<u32, Source>) -> Self {
        let paths: Vec<&str> = file_map.values().map(|file| file.path.as_str()).collect();
        let mut files = BTreeMap::new();
        for ((id, Source { source, path }), short_name) in
            file_map.iter().zip(shortest_distinct(&paths))
        {
            let line_starts = source.match_indices('\n').map(|(at, _)| at + 1).collect();
            files.insert(*id, File { text: source, path, short_name, line_starts, is_used: false });
        }
        Self { files, frames: HashMap::new(), unknown: RepeatedWarning::default() }
    }

    pub(super) fn frame(
        &mut self,
        location: Location,
        output: &mut ReaderOutput<'_>,
    ) -> Result<FrameId> {
        if let Some(frame) = self.frames.get(&location) {
            return Ok(*frame);
        }
        let Location { file: id, span: ByteRange { start, end } } = location;
        let found =
            self.files.get_mut(&id).and_then(|file| Some((file.text.get(start..end)?, file)));
        let frame = if let Some((code, file)) = found {
            let above = file.line_starts.partition_point(|line_start| *line_start <= start);
            let line_start = file.line_starts[..above].last().copied().unwrap_or(0);
            let (line, column) = (above + 1, file.text[line_start..start].chars().count() + 1);
            let name = output.string(&format!(
                "{}:{line}:{column}::{}",
                file.short_name,
                one_line(code)
            ))?;
            file.is_used = true;
            Frame {
                file: output.optional(file.path)?,
                line: Some(line as u32),
                ..Frame::new(name, FrameKind::Guest)
            }
        } else {
            self.unknown.add(|| format!("bytes {start} to {end} of file {id}"));
            Frame::new(
                output.string(&format!("file {id}, bytes {start} to {end}"))?,
                FrameKind::Guest,
            )
        };
        Ok(*self.frames.entry(location).or_insert(output.builder.frame(frame)))
    }

    /// Embeds the files that frames point into.
    pub(super) fn finish(self, output: &mut ReaderOutput<'_>) -> Result<()> {
        for file in self.files.values().filter(|file| file.is_used) {
            output.string(file.path)?;
            output.builder.source(file.path, file.text);
        }
        self.unknown.warn(
            &mut output.run,
            "Found no source text for",
            "location",
            "in the artifact's file_map",
        );
        Ok(())
    }
}

fn one_line(code: &str) -> String {
    let cut = code.char_indices().nth(MAX_CODE_CHARACTERS).map(|(at, _)| at);
    let lines: Vec<&str> = code[..cut.unwrap_or(code.len())]
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    lines.join(" ") + if cut.is_some() { "…" } else { "" }
}
