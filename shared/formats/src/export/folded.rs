//! Folded stacks, in order of their names.

use std::io::Write;

use perfolio_analysis::units;
use perfolio_bundle::FrameKind;

use super::error::ExportError;
use super::request::Request;
use super::stacks::Stacks;
use crate::folded_name;

pub(super) fn write(request: Request<'_>, out: &mut dyn Write) -> Result<(), ExportError> {
    let (unit, stacks) = (&request.info()?.unit, Stacks::required(request, folded_name::guard)?);
    let (tables, mut line) = (stacks.tables(), String::new());
    Ok(stacks.each(&mut |path, weight| {
        line.clear();
        for frame in path {
            let mark = match tables.frame(*frame).kind {
                FrameKind::Kernel => "_[k]",
                FrameKind::Jit => "_[j]",
                _ => "",
            };
            line.extend([tables.frame_name(*frame), mark, ";"]);
        }
        line.pop();
        writeln!(out, "{} {}", folded_name::guard_number(&line), units::exact(weight, unit))
    })?)
}
