//! The comment in which our own folded stacks name their unit: `# unit=nanoseconds profile=cpu-clock 0`.
//!
//! It ends in a count of nothing, so that a tool that knows no comments reads it without harm.

use crate::folded_name::guard;

/// The unit of a file that names none.
pub(crate) const USUAL_UNIT: &str = "samples";

/// `None` where a reader would assume the unit anyway.
pub(crate) fn write(profile: &str, unit: &str, has_two_counts: bool) -> Option<String> {
    let counts = if has_two_counts { "0 0" } else { "0" };
    (unit != USUAL_UNIT)
        .then(|| format!("# unit={} profile={} {counts}", guard(unit), guard(profile)))
}

/// The names of the profile and of its unit.
pub(crate) fn read(line: &str) -> Option<(&str, &str)> {
    let named = line.trim().strip_prefix("# unit=")?.strip_suffix(" 0")?;
    named.split_once(" profile=").map(|(unit, profile)| (profile, unit))
}
