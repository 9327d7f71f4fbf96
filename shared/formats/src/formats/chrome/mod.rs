//! Chrome's trace event JSON, as clang's `-ftime-trace`, DevTools and many libraries write it.

mod clang;
mod events;
mod gather;
mod store;
mod tasks;
mod tracks;

use std::cell::Cell;

use perfolio_bundle::Run;
use serde::Deserializer;

use self::events::{Document, Extras};
use self::gather::Trace;
use crate::error::Result;
use crate::input::Input;
use crate::reader::output::ReaderOutput;
use crate::reader::{Head, Reader, json};

pub(super) struct Chrome;

impl Reader for Chrome {
    fn name(&self) -> &'static str {
        "Chrome trace"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key("traceEvents") || head.has_key("ph")
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let (mut trace, mut notes) = (Trace::default(), Run::default());
        let (in_events, mut extras, mut is_cut) = (Cell::new(false), Extras::default(), false);
        json::stream_with_spare_commas(input, &mut notes, |parser| {
            let add = &mut |event| trace.add(&event, output);
            match parser.deserialize_any(Document {
                add,
                in_events: &in_events,
                extras: &mut extras,
            }) {
                // The format allows it, so that a program may die while it traces.
                Err(error) if error.is_eof() && in_events.get() => is_cut = true,
                outcome => outcome?,
            }
            Ok(())
        })?;
        output.run.notes.append(&mut notes.notes);
        if is_cut {
            output.run.warn(
                "The list of events is not closed, so the trace may be cut short. Every whole \
                 event was read.",
            );
        }
        if extras.samples > 0 {
            output.run.warn(format!(
                "Skipped the list of samples beside the events ({}).",
                extras.samples
            ));
        }
        trace.finish(extras.began.map(|microseconds| microseconds.scaled_signed(3)), output)
    }
}
