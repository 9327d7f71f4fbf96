//! The sentence that a comparison leads with, such as
//! "CPU time +16% (+11% to +21%), most of it in regalloc."

use perfolio_bundle::{FrameId, ThreadTime};

use super::exact::OwnChanges;
use super::key::Measured;
use super::rows::{Diff, DiffRow, Verdict};
use super::topic::Topic;
use crate::view::short_name;
use crate::{Session, short_subject, units};

/// With no evidence, the advice aims to find or rule out at least this relative change.
const WORTH_FINDING: f64 = 0.01;

pub(super) fn write(diff: &Diff, session: &Session, own: &[OwnChanges]) -> String {
    let headlines = diff.headlines();
    let mut sentences = Vec::new();
    let leads = [false, true].map(|of_memory| leading_change(&headlines, of_memory, session));
    let mut told_growth = false;
    for lead in leads.into_iter().flatten() {
        let exact = own.iter().find(|own| lead.key == Measured::ProfileTotal(own.profile));
        let cause = exact.and_then(|own| exact_cause(lead, own, session));
        told_growth |= cause.is_some() && lead.verdict == Some(Verdict::Slower);
        let cause = cause.or_else(|| cause_in_tables(diff, lead, session));
        let cause = cause.or_else(|| likely_pass(diff, lead)).unwrap_or_default();
        sentences.push(format!("{}{cause}.", change_in_words(lead)));
    }
    // A function can grow, and fail the gate, while the total does not.
    if !told_growth {
        sentences.extend(own.iter().find_map(|own| exact_growth(own, session)));
    }
    if leads == [None, None] {
        sentences.extend(largest_part(diff).filter(|_| sentences.is_empty()));
        sentences.push(without_a_change(diff, &headlines));
    }
    sentences.join(" ")
}

/// The total that surely changed most, among those of memory or among the others.
fn leading_change<'a>(
    headlines: &[&'a DiffRow],
    of_memory: bool,
    session: &Session,
) -> Option<&'a DiffRow> {
    let is_memory = |row: &DiffRow| match row.key {
        Measured::ProfileTotal(at) => session.profiles()[at].meaning().weights.are_memory(),
        _ => row.key == Measured::PeakMemory,
    };
    let weight = |row: &DiffRow| {
        let sure = row.interval.map_or(row.size(), |(low, high)| low.abs().min(high.abs()));
        let sure = sure / row.larger_side();
        match row.key {
            // Of two totals that say the same, the one with a cause to name leads.
            Measured::WallTime | Measured::PeakMemory => sure / 2.0,
            _ if row.unit.name == "count" && is_memory(row) => sure / 2.0,
            _ => sure,
        }
    };
    let changed = headlines.iter().copied().filter(|row| row.is_significant() && row.gated);
    changed.filter(|row| is_memory(row) == of_memory).max_by(|a, b| weight(a).total_cmp(&weight(b)))
}

/// `CPU time +16% (+11% to +21%)`, or for an exact count `cycles +120 (+0.3%)`.
fn change_in_words(row: &DiffRow) -> String {
    let name = short_name(&row.name);
    let amount = units::difference(row.change.unwrap_or(0.0), &row.unit);
    match (row.relative, relative_interval(row)) {
        (Some(change), Some([low, high])) => {
            format!("{name} {} ({} to {})", percent(change), percent(low), percent(high))
        }
        (Some(change), None) => format!("{name} {amount} ({})", percent(change)),
        (None, _) => format!("{name} {amount}"),
    }
}

pub(super) fn relative_interval(row: &DiffRow) -> Option<[f64; 2]> {
    let ((low, high), before) = (row.interval?, row.before.filter(|before| *before > 0.0)?);
    Some([low / before, high / before])
}

/// A relative change to two digits or so.
pub(crate) fn percent(change: f64) -> String {
    match (change * 100.0).abs() {
        0.0 => "0%".into(),
        ..0.005 => if change > 0.0 { "under +0.01%" } else { "under -0.01%" }.into(),
        ..0.095 => format!("{:+.2}%", change * 100.0),
        ..9.95 => format!("{:+.1}%", change * 100.0),
        _ => format!("{:+.0}%", change * 100.0),
    }
}

/// How much of a change lies in some place, as the start of a clause.
pub(crate) fn how_much(part: f64) -> &'static str {
    if part >= 0.5 { "most of it" } else { "the largest part" }
}

fn exact_cause(lead: &DiffRow, own: &OwnChanges, session: &Session) -> Option<String> {
    let sign = if lead.verdict == Some(Verdict::Slower) { 1 } else { -1 };
    let (function, change) = own.largest(sign)?;
    let part = match own.changed().count() {
        1 if change as f64 == lead.change? => "all of it",
        _ => how_much(change as f64 / lead.change?),
    };
    Some(format!(", {part} in {}", place(own, function, sign, session)))
}

fn exact_growth(own: &OwnChanges, session: &Session) -> Option<String> {
    let ((function, change), info) = (own.largest(1)?, &session.profiles()[own.profile]);
    let amount = units::difference(change as f64, &info.unit);
    Some(format!("{} {amount} in {}.", info.name, place(own, function, 1, session)))
}

/// `fib, at fib.c:12`.
fn place(own: &OwnChanges, function: FrameId, sign: i128, session: &Session) -> String {
    let name = short_name(session.label(function));
    match own.line(session, function, sign) {
        Some(line) => format!("{name}, at {line}"),
        None => name,
    }
}

/// The pass, or else the function, that changed most in the same direction as a total.
fn cause_in_tables(diff: &Diff, lead: &DiffRow, session: &Session) -> Option<String> {
    let is_same_way = |row: &&DiffRow| row.verdict == lead.verdict && row.unit == lead.unit;
    let largest =
        |topic: Topic| diff.rows(&topic).iter().filter(is_same_way).find(|row| can_be_cause(row));
    let cpu_profile = session.profiles().iter().position(|it| it.measures(ThreadTime::OnCpu));
    let profile = match lead.key {
        Measured::ProfileTotal(profile) => Some(profile),
        Measured::WallTime => session.wall_share().or(cpu_profile),
        Measured::CpuTime => cpu_profile,
        _ => None,
    };
    let function = match profile {
        Some(at) => [largest(Topic::Functions(at)), largest(Topic::FunctionTotals(at))],
        None if lead.key == Measured::OpTotal => [largest(Topic::Procedures), largest(Topic::Ops)],
        None => [None; 2],
    };
    let function = function
        .into_iter()
        .flatten()
        .reduce(|own, total| if own.size() >= total.size() / 2.0 { own } else { total });
    let function = function.map(|row| (short_name(&row.name), row.size() / lead.size()));
    // A pass has a wall time on each thread, so it is set against the largest change of any time.
    let times = diff.headlines().into_iter().filter(is_same_way);
    let whole = times.map(DiffRow::size).fold(lead.size(), f64::max);
    let Some(pass) = largest(Topic::Passes) else {
        return function.map(|(name, part)| format!(", {} in {name}", how_much(part)));
    };
    let is_its_subject = |row: &&DiffRow| match &row.key {
        Measured::Subject { pass: name, .. } => *name == pass.name,
        _ => false,
    };
    let subject = diff.rows(&Topic::Subjects).iter().filter(is_same_way).find(is_its_subject);
    let (name, part) = (short_name(&pass.name), pass.size() / whole);
    let detail = match (subject.map(|row| (&row.key, row.size() / pass.size())), function) {
        (_, Some((function, 0.5..))) if part < 0.5 => {
            return Some(format!(", most of it in {function}"));
        }
        (Some((Measured::Subject { subject, .. }, 0.5..)), _) => {
            format!(", on {}", short_subject(subject))
        }
        (_, Some((function, 0.5..))) if function != name => format!(", in the function {function}"),
        _ => String::new(),
    };
    Some(format!(", {} in {name}{detail}", how_much(part)))
}

fn can_be_cause(row: &DiffRow) -> bool {
    let may_be_renamed = !row.gated && (row.before.is_none() || row.after.is_none());
    !row.is_echo && !may_be_renamed
}

/// Where no pass has a verdict of its own: of those whose change is most of the total's, the one
/// whose change is largest beside its noise.
fn likely_pass(diff: &Diff, lead: &DiffRow) -> Option<String> {
    let is_likely = |row: &&DiffRow| {
        let part = row.change.zip(lead.change).map_or(0.0, |(change, whole)| change / whole);
        row.unit == lead.unit && part >= 0.5 && row.shares[0].is_none_or(|share| share < 0.9)
    };
    let likely = diff.rows(&Topic::Passes).iter().filter(is_likely);
    let clarity = |row: &DiffRow| {
        row.size() / row.interval.map_or(row.larger_side(), |(low, high)| high - low)
    };
    let pass = likely.max_by(|a, b| clarity(a).total_cmp(&clarity(b)))?;
    Some(format!(", perhaps mostly in {}", short_name(&pass.name)))
}

/// What changed although no total did: the first such row of the first table that has one.
fn largest_part(diff: &Diff) -> Option<String> {
    let mut rows = diff.tables.iter().flat_map(|table| &table.rows);
    let row = rows.find(|row| row.is_significant() && row.gated && !row.is_echo)?;
    Some(format!("{}.", change_in_words(row)))
}

/// What can be said when no total has changed by more than its noise.
fn without_a_change(diff: &Diff, headlines: &[&DiffRow]) -> String {
    let is_cpu_time = |row: &&&DiffRow| row.key == Measured::CpuTime && row.interval.is_some();
    let is_inconclusive = |row: &&&DiffRow| row.verdict == Some(Verdict::Inconclusive);
    let judged = (headlines.iter().find(is_cpu_time))
        .or_else(|| headlines.iter().find(|row| row.interval.is_some()));
    if let Some(row) = headlines.iter().find(is_inconclusive) {
        let change = row.relative.map(percent).unwrap_or_default();
        let rest = judged.filter(|row| row.verdict == Some(Verdict::NoEvidence));
        let rest = rest.map(|row| format!(" No evidence of a change in {}.", row.name));
        let name = &row.name;
        return format!(
            "Inconclusive: {name} {change}, but the machine changed.{}",
            rest.unwrap_or_default()
        );
    }
    if let Some(row) = judged {
        return no_evidence(diff, row);
    }
    let rows = || diff.tables.iter().flat_map(|table| &table.rows);
    if let Some(row) = headlines.iter().find(|row| row.verdict == Some(Verdict::Unchanged)) {
        return format!("No change in the total of {}.", row.name);
    }
    match headlines.iter().find_map(|row| Some((&row.name, row.relative?))) {
        _ if rows().any(|row| row.verdict.is_some()) => {
            "No evidence of a change in any total.".into()
        }
        Some((name, change)) => {
            format!(
                "No verdict: {name} {}, but one run cannot tell that from noise.",
                percent(change)
            )
        }
        None => "No verdict.".into(),
    }
}

fn no_evidence(diff: &Diff, row: &DiffRow) -> String {
    let mut text = format!("No evidence of a change in {}", row.name);
    let (Some([low, high]), Some(before)) = (relative_interval(row), row.before) else {
        return text + ".";
    };
    text += &format!(": anything outside {} to {} is ruled out.", percent(low), percent(high));
    if low < -WORTH_FINDING || high > WORTH_FINDING {
        let change = row.relative.unwrap_or(0.0);
        let question = match change.abs() > WORTH_FINDING {
            true => format!("whether the {} that was seen is real", percent(change)),
            false => "a change of 1%".into(),
        };
        if let Some(more) = diff.more_runs(row, change.abs().max(WORTH_FINDING) * before) {
            text += &format!(" About {more} would settle {question}.");
        }
    }
    text
}
