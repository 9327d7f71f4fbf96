//! A flamegraph that stands alone, drawn by inferno.

use std::io::Write;

use inferno::flamegraph::{self, Options, TextTruncateDirection};

use super::error::ExportError;
use super::request::Request;
use super::stacks::Stacks;
use super::text::step_name;
use crate::folded_name::{guard, guard_number};

/// With more frames than this, those too narrow to see are left out, or browsers would stall.
const ALL_FRAMES_UP_TO: usize = 20_000;

pub(super) fn write(request: Request<'_>, out: &mut dyn Write) -> Result<(), ExportError> {
    let (info, stacks) =
        (request.info()?, Stacks::required(request, |name| guard_number(&guard(name)))?);
    let mut lines = Vec::new();
    stacks.each(&mut |path, stack| {
        let names: Vec<&str> =
            path.iter().map(|frame| stacks.tables().frame_name(*frame)).collect();
        let before = stacks.weight_before(stack).map(|weight| format!(" {weight}"));
        lines.push(format!(
            "{}{} {}",
            names.join(";"),
            before.unwrap_or_default(),
            stacks.weight(stack)
        ));
        Ok(())
    })?;
    let mut options = Options::default();
    options.title = guard(&format!("{}: {}", request.title(), info.name));
    if request.session.has_estimated_stacks(request.profile) {
        options.subtitle =
            Some("The stacks are estimated from pairs of a caller and a callee.".into());
    }
    options.count_name = guard(&step_name(&info.unit));
    options.deterministic = true;
    options.text_truncate_direction = TextTruncateDirection::Right;
    if stacks.tables().stack_count() <= ALL_FRAMES_UP_TO {
        options.min_width = 0.0;
    }
    // inferno's sort by bytes would put `f2` between `f` and `f;g`, and so cut `f` in two.
    // A flame chart keeps the order that it is given, last line first.
    options.flame_chart = true;
    Ok(flamegraph::from_lines(&mut options, lines.iter().rev().map(String::as_str), out)?)
}
