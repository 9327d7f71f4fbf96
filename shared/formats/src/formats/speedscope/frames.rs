//! The list of frames that all of a file's profiles refer to.

use hashbrown::HashMap;
use perfolio_analysis::shortest_distinct;
use perfolio_bundle::{Frame, FrameId, FrameKind};
use serde::Deserialize;

use crate::error::Result;
use crate::reader::output::ReaderOutput;

#[derive(Deserialize)]
pub(super) struct Shared {
    frames: Vec<SharedFrame>,
}

#[derive(Deserialize)]
struct SharedFrame {
    name: String,
    file: Option<String>,
    line: Option<i64>,
}

impl Shared {
    /// Functions of one name in different files get the file added, so that they stay apart.
    pub(super) fn intern(&self, output: &mut ReaderOutput<'_>) -> Result<Vec<FrameId>> {
        let paths: Vec<&str> =
            self.frames.iter().map(|frame| frame.file.as_deref().unwrap_or("")).collect();
        let mut only_path = HashMap::new();
        for (frame, path) in self.frames.iter().zip(&paths).filter(|(_, path)| !path.is_empty()) {
            only_path.entry(&frame.name).or_insert(Some(path)).take_if(|first| *first != path);
        }
        let mut frames = Vec::new();
        for ((frame, path), short) in self.frames.iter().zip(&paths).zip(shortest_distinct(&paths))
        {
            let name = if frame.name.is_empty() { "(anonymous)" } else { &frame.name };
            let is_shared = !path.is_empty() && only_path[&frame.name].is_none();
            let name = if is_shared {
                output.string(&format!("{name} {short}"))
            } else {
                output.string(name)
            }?;
            let line = frame.line.and_then(|line| line.try_into().ok()).filter(|line| *line > 0);
            let file = output.optional(path)?;
            let frame =
                Frame { defined_in: file, file, line, ..Frame::new(name, FrameKind::Native) };
            frames.push(output.builder.frame(frame));
        }
        Ok(frames)
    }
}
