//! joule-profiler's results: metrics per phase, as JSON or as CSV.

mod csv;
mod results;

pub(super) use self::csv::JouleCsv;
use self::results::Results;
use crate::error::Result;
use crate::input::Input;
use crate::reader::output::ReaderOutput;
use crate::reader::{Head, Reader, json};

pub(super) struct JouleJson;

impl Reader for JouleJson {
    fn name(&self) -> &'static str {
        "joule-profiler JSON"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key("token_pattern")
            || (head.has_key("phases") || head.has_key("iterations"))
                && head.mentions("\"start_token\"")
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        json::document::<Results>(input, &mut output.run)?.store(output)
    }
}
