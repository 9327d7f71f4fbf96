//! Folded stacks. A comparison has two counts on each line.

use std::io::Write;

use perfolio_analysis::units;
use perfolio_bundle::FrameKind;

use super::error::ExportError;
use super::request::Request;
use super::stacks::Stacks;
use crate::{folded_header, folded_name};

pub(super) fn write(request: Request<'_>, out: &mut dyn Write) -> Result<(), ExportError> {
    let (info, stacks) = (request.info()?, Stacks::required(request, folded_name::guard)?);
    stacks.check_size(|name| name.len() + 1)?;
    if let Some(header) =
        folded_header::write(&info.name, &info.unit.name, request.comparison.is_some())
    {
        writeln!(out, "{header}")?;
    }
    let tables = stacks.tables();
    Ok(stacks.each(&mut |path, stack| {
        for (at, frame) in path.iter().enumerate() {
            let mark = match tables.frame(*frame).kind {
                FrameKind::Kernel => "_[k]",
                FrameKind::Jit => "_[j]",
                _ => "",
            };
            let name = tables.frame_name(*frame);
            match at + 1 == path.len() {
                true => write!(out, "{}", folded_name::guard_number(&[name, mark].concat()))?,
                false => write!(out, "{name}{mark};")?,
            }
        }
        for weight in stacks.weight_before(stack).into_iter().chain([stacks.weight(stack)]) {
            write!(out, " {}", units::exact(weight, &info.unit))?;
        }
        writeln!(out)
    })?)
}
