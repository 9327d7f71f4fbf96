//! The names of events on a processor with several kinds of core.
//!
//! Each kind has counters of its own, a *PMU*. Asked for `cycles`, perf opens the event on each,
//! and names them `cpu_core/cycles/` and `cpu_atom/cycles/`. They are one event all the same.

/// An event that perf has named after the PMU of one kind of core.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CoreEvent<'a> {
    /// The kind of core, such as `cpu_atom` or `armv8_cortex_a53`.
    pub pmu: &'a str,
    /// Its name on a processor with one kind of core: `cycles:u` for `cpu_atom/cycles/u`.
    pub event: String,
}

impl<'a> CoreEvent<'a> {
    /// The note of a run whose samples come from several kinds of core.
    pub const MERGED: &'static str =
        "The samples of one event on several kinds of core are one profile.";

    /// `None` for any other name. That includes an event given by its code, as in
    /// `cpu_core/event=0x3c/`, since a code means something else on each kind of core.
    pub fn parse(name: &'a str) -> Option<Self> {
        let (pmu, rest) = name.split_once('/')?;
        let (inside, after) = rest.split_once('/')?;
        let is_core = ["cpu_", "armv", "apple_"].iter().any(|start| pmu.starts_with(start));
        // Modifiers stand inside the slashes or after them, depending on perf's version.
        let (inside, inner_modifiers) = inside.split_once(':').unwrap_or((inside, ""));
        let modifiers = [inner_modifiers, after.trim_start_matches(':')].concat();
        let (event, terms) = inside.split_once(',').unwrap_or((inside, ""));
        if !is_core || event.is_empty() || event.contains('=') || is_raw_code(event) {
            return None;
        }
        let event = match (terms, modifiers.as_str()) {
            ("", "") => event.to_owned(),
            // What follows a blank is no modifier, but a remark such as the name of a cgroup.
            ("", remark) if remark.starts_with(' ') => format!("{event}{remark}"),
            ("", _) => format!("{event}:{modifiers}"),
            _ => format!("{event}/{terms}/{modifiers}"),
        };
        Some(Self { pmu, event })
    }
}

/// As in `r1a` or `r0x1a`.
fn is_raw_code(event: &str) -> bool {
    let digits = event.strip_prefix("r0x").or(event.strip_prefix('r'));
    digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
