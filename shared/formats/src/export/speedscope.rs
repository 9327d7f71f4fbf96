//! speedscope's own format, with each profile as a sampled one.

use std::io::{self, Write};

use indexmap::IndexMap;
use perfolio_analysis::{ProfileInfo, units};

use super::error::ExportError;
use super::request::Request;
use super::stacks::Stacks;
use super::text::quoted;

const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";

/// Each function's JSON, by its name.
type Frames = IndexMap<String, String>;

pub(super) fn write(request: Request<'_>, out: &mut dyn Write) -> Result<(), ExportError> {
    let with_weight = |(profile, info)| {
        Some((profile, info, Stacks::new(Request { profile, ..request }, str::to_owned)?))
    };
    let profiles: Vec<_> =
        request.session.profiles().iter().enumerate().filter_map(with_weight).collect();
    if profiles.is_empty() {
        return Err(ExportError::NoStacks);
    }
    profiles.iter().try_for_each(|(.., stacks)| stacks.check_size(|_| "1000,".len()))?;
    let active = profiles.iter().position(|(profile, ..)| *profile == request.profile).unwrap_or(0);
    let (title, version) = (quoted(&request.title()), env!("CARGO_PKG_VERSION"));
    write!(
        out,
        r#"{{"$schema":"{SCHEMA}","exporter":"perfolio@{version}","name":{title},"activeProfileIndex":{active},"profiles":["#
    )?;
    let mut frames = Frames::new();
    for (position, (_, info, stacks)) in profiles.iter().enumerate() {
        out.write_all(if position == 0 { b"\n" } else { b",\n" })?;
        write_profile(info, stacks, &mut frames, out)?;
    }
    let frames: Vec<String> = frames.into_values().collect();
    Ok(writeln!(out, "\n],\"shared\":{{\"frames\":[\n{}\n]}}}}", frames.join(",\n"))?)
}

fn write_profile(
    info: &ProfileInfo,
    stacks: &Stacks,
    frames: &mut Frames,
    out: &mut dyn Write,
) -> io::Result<()> {
    let unit = if matches!(info.unit.name.as_str(), "nanoseconds" | "bytes") {
        &info.unit.name
    } else {
        "none"
    };
    let (name, total) = (quoted(&info.name), units::exact(stacks.total(), &info.unit));
    write!(
        out,
        r#"{{"type":"sampled","name":{name},"unit":"{unit}","startValue":0,"endValue":{total},"samples":["#
    )?;
    let (numbers, mut weights) = (number_frames(stacks, frames), Vec::new());
    stacks.each(&mut |path, stack| {
        let path: Vec<&str> = path.iter().map(|frame| numbers[frame.index()].as_str()).collect();
        write!(out, "{}[{}]", if weights.is_empty() { "" } else { "," }, path.join(","))?;
        weights.push(units::exact(stacks.weight(stack), &info.unit));
        Ok(())
    })?;
    write!(out, r#"],"weights":[{}]}}"#, weights.join(","))
}

/// Each frame's position in the shared list, as text.
fn number_frames(stacks: &Stacks, frames: &mut Frames) -> Vec<String> {
    let (tables, mut numbers) = (stacks.tables(), Vec::new());
    for frame in tables.frames() {
        let name = tables.string(frame.name);
        let file = frame
            .file
            .map(|file| format!(r#","file":{}"#, quoted(tables.string(file))))
            .unwrap_or_default();
        let line = frame.line.map(|line| format!(r#","line":{line}"#)).unwrap_or_default();
        let entry = frames.entry(name.to_owned());
        numbers.push(entry.index().to_string());
        entry.or_insert(format!(r#"{{"name":{}{file}{line}}}"#, quoted(name)));
    }
    numbers
}
