//! One counter's value, and what its parts look like in any of perf's layouts.

use crate::decimal::Decimal;

/// What `-o` writes above each run.
pub(super) const RUN_MARK: &str = "# started on";

/// One line of counts, with each field still as perf wrote it.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub(super) end_ns: Option<u64>,
    /// `CPU3`, a core, a thread or a cgroup; empty for the whole.
    pub(super) scope: String,
    pub(super) value: String,
    pub(super) unit: String,
    pub(super) event: String,
    pub(super) running_percent: String,
}

impl Record {
    /// The share of the time in which the counter ran, in hundredths of a percent.
    pub(super) fn share(&self) -> Option<u16> {
        Decimal::parse(&self.running_percent)?.scaled(2)?.try_into().ok()
    }

    /// Whether its scope is one CPU or a group of them.
    pub(super) fn is_of_cpus(&self) -> bool {
        self.scope.strip_prefix("CPU").is_some_and(is_digits) || is_group(&self.scope)
    }
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn is_value(cell: &str) -> bool {
    Decimal::is_number(cell) || cell.starts_with("<not ")
}

/// A socket, die, core or node, such as `S0-D0-C3` or `N1`.
pub(super) fn is_group(cell: &str) -> bool {
    cell.strip_prefix(['S', 'N'])
        .is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
}

pub(super) fn is_cpu_or_thread(cell: &str) -> bool {
    let number = cell.strip_prefix("CPU").or_else(|| Some(cell.rsplit_once('-')?.1));
    number.is_some_and(is_digits) && !Decimal::is_number(cell)
}

/// Cgroups nest, so their counts must not be added.
pub(super) fn in_cgroup(event: &str, cgroup: &str) -> String {
    if cgroup.is_empty() { event.to_owned() } else { format!("{event} in {cgroup}") }
}
