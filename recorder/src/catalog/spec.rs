//! An event as the kernel must be told it.

use perfolio_bundle::Unit;

use super::encoding::Encoding;
use super::generic;
use crate::powercap::Zone;

/// In which modes an event is to be counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Modes {
    /// Both if this user may, and otherwise user mode.
    Allowed,
    User,
    Kernel,
    Both,
}

#[derive(Clone, Debug)]
pub(crate) struct EventSpec {
    pub(crate) name: String,
    pub(crate) unit: Unit,
    /// What one count is worth in the unit, unless exactly one.
    pub(crate) factor: Option<f64>,
    pub(crate) modes: Modes,
    /// Its encoding on each online CPU that has it.
    pub(crate) cpus: Vec<(u32, Encoding)>,
    /// Whether it belongs to a package, and so cannot be narrowed to some threads.
    pub(crate) is_system_wide: bool,
    /// Where to read it if the kernel refuses the event.
    pub(crate) zones: Vec<Zone>,
    /// Why there is nothing to open.
    pub(crate) unavailable: Option<String>,
    /// Whether to leave it out in silence if it cannot be counted.
    pub(crate) is_optional: bool,
}

impl EventSpec {
    pub(super) fn new(name: &str, cpus: Vec<(u32, Encoding)>) -> Self {
        Self {
            name: name.into(),
            unit: unit_of(name),
            factor: None,
            modes: Modes::Allowed,
            cpus,
            is_system_wide: false,
            zones: Vec::new(),
            unavailable: None,
            is_optional: false,
        }
    }

    fn kind(&self) -> Option<u32> {
        self.cpus.first().map(|(_, encoding)| encoding.kind)
    }

    /// Whether it competes for hardware counters, and so may be multiplexed.
    pub(crate) fn is_hardware(&self) -> bool {
        !matches!(self.kind(), None | Some(generic::SOFTWARE | generic::TRACEPOINT))
    }

    /// Whether it happens in the kernel alone, so that counting user mode gives a false zero.
    pub(crate) fn needs_kernel(&self) -> bool {
        matches!(split_modes(&self.name).0, "context-switches" | "cpu-migrations")
            || self.kind() == Some(generic::TRACEPOINT) && !self.name.starts_with("syscalls:")
    }
}

/// The unit of an event that sysfs does not describe.
pub(crate) fn unit_of(name: &str) -> Unit {
    if matches!(name, "cpu-clock" | "task-clock") { Unit::nanoseconds() } else { Unit::count() }
}

/// Takes `:u` off `cycles:u`, and `u` off `cpu/event=1/u`.
pub(super) fn split_modes(name: &str) -> (&str, Modes) {
    let Some(at) = name.rfind([':', '/']) else { return (name, Modes::Allowed) };
    let modes = match &name[at + 1..] {
        "u" => Modes::User,
        "k" => Modes::Kernel,
        "uk" | "ku" => Modes::Both,
        _ => return (name, Modes::Allowed),
    };
    (name[..=at].trim_end_matches(':'), modes)
}
