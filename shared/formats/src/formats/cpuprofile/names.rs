//! From V8's description of a function to a frame.

use hashbrown::HashMap;
use perfolio_analysis::shortest_distinct;
use perfolio_bundle::{Frame, FrameId, FrameKind};
use serde::Deserialize;

use super::Node;
use crate::error::Result;
use crate::reader::output::ReaderOutput;

/// The node that V8 charges while the thread waits for work.
pub(super) const IDLE: &str = "(idle)";

/// Lines and columns count from 0, and are -1 where there is no source.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct CallFrame {
    pub(super) function_name: String,
    url: String,
    line_number: Option<i64>,
    column_number: Option<i64>,
}

/// Keeps apart the functions that have no name, or share one, by adding their place.
pub(crate) struct Names<'a> {
    /// Each name's only place, or nothing if it has several.
    places: HashMap<&'a str, Option<&'a CallFrame>>,
    scripts: HashMap<&'a str, &'a str>,
}

impl<'a> Names<'a> {
    pub(crate) fn new(nodes: &mut dyn Iterator<Item = &'a Node>) -> Self {
        let (mut places, mut urls) = (HashMap::new(), Vec::new());
        for frame in nodes.map(|node| &node.call_frame) {
            places
                .entry(frame.function_name.as_str())
                .or_insert(Some(frame))
                .take_if(|first| *first != frame);
            urls.extend(Some(frame.url.as_str()).filter(|url| !url.is_empty()));
        }
        Self { places, scripts: urls.iter().copied().zip(shortest_distinct(&urls)).collect() }
    }

    pub(super) fn frame(&self, call: &CallFrame, output: &mut ReaderOutput<'_>) -> Result<FrameId> {
        let from_one = |number: Option<i64>| u32::try_from(number?).ok()?.checked_add(1);
        let (name, line) = (call.function_name.as_str(), from_one(call.line_number));
        let script = self.scripts.get(call.url.as_str()).copied().unwrap_or("");
        let place = match (line, from_one(call.column_number)) {
            (Some(line), Some(column)) => format!("{script}:{line}:{column}"),
            (Some(line), None) => format!("{script}:{line}"),
            _ => script.to_owned(),
        };
        let shown = match name {
            "" => format!("(anonymous) {place}"),
            _ if !script.is_empty() && self.places.get(name) == Some(&None) => {
                format!("{name} {place}")
            }
            _ => name.to_owned(),
        };
        let kind = match name {
            "(program)" | IDLE | "(garbage collector)" => FrameKind::Marker,
            _ if script.is_empty() => FrameKind::Native,
            _ => FrameKind::Jit,
        };
        let (name, file) = (output.string(shown.trim_end())?, output.optional(&call.url)?);
        Ok(output.builder.frame(Frame {
            defined_in: file,
            file,
            line: file.and(line),
            ..Frame::new(name, kind)
        }))
    }
}
