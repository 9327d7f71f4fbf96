//! The events that the kernel offers under the same name on every machine.

use super::Encoding;

pub(crate) const HARDWARE: u32 = 0;
pub(crate) const SOFTWARE: u32 = 1;
pub(crate) const TRACEPOINT: u32 = 2;
pub(crate) const CACHE: u32 = 3;
pub(crate) const RAW: u32 = 4;

/// In the order of the kernel's numbers.
const HARDWARE_NAMES: [&str; 10] = [
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
];
/// In the order of the kernel's numbers.
const SOFTWARE_NAMES: [&str; 9] = [
    "cpu-clock",
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
    "alignment-faults",
    "emulation-faults",
];
const ALIASES: [(&str, &str); 7] = [
    ("cpu-cycles", "cycles"),
    ("branch-instructions", "branches"),
    ("idle-cycles-frontend", "stalled-cycles-frontend"),
    ("idle-cycles-backend", "stalled-cycles-backend"),
    ("faults", "page-faults"),
    ("cs", "context-switches"),
    ("migrations", "cpu-migrations"),
];
const CACHES: [&str; 7] = ["L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"];
/// Each operation's accesses, and its misses.
const CACHE_RESULTS: [[&str; 2]; 3] =
    [["loads", "load-misses"], ["stores", "store-misses"], ["prefetches", "prefetch-misses"]];

/// The event that never happens, for a ring that carries only other records.
pub(crate) const DUMMY: Encoding = Encoding::new(SOFTWARE, 9);

pub(crate) fn all() -> impl Iterator<Item = (String, Encoding)> {
    let numbered = |names: &'static [&str], kind| {
        (0..).zip(names).map(move |(number, name)| (name.to_string(), Encoding::new(kind, number)))
    };
    let caches = (0..).zip(CACHES).flat_map(|(cache, name): (u64, _)| {
        (0..).zip(CACHE_RESULTS.as_flattened()).map(move |(index, result): (u64, _)| {
            let config = cache | (index / 2) << 8 | (index % 2) << 16;
            (format!("{name}-{result}"), Encoding::new(CACHE, config))
        })
    });
    numbered(&SOFTWARE_NAMES, SOFTWARE).chain(numbered(&HARDWARE_NAMES, HARDWARE)).chain(caches)
}

/// An event's usual name and its encoding.
pub(crate) fn find(name: &str) -> Option<(String, Encoding)> {
    let usual = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, usual)| usual);
    all().find(|(known, _)| known.eq_ignore_ascii_case(usual))
}

/// A raw code such as `r01c2`.
pub(super) fn raw(name: &str) -> Option<Encoding> {
    let digits = name.strip_prefix('r')?;
    let config = u64::from_str_radix(digits.trim_start_matches("0x"), 16).ok()?;
    Some(Encoding::new(RAW, config))
}

/// The event that this one is divided by to make a ratio.
pub(crate) fn partner(name: &str) -> Option<String> {
    Some(match name {
        "instructions" => "cycles".into(),
        "cache-misses" => "cache-references".into(),
        "branch-misses" => "branches".into(),
        _ => {
            let ends_so = |[_, misses]: &[&str; 2]| name.ends_with(misses);
            let [accesses, misses] = CACHE_RESULTS.into_iter().find(ends_so)?;
            name.replace(misses, accesses)
        }
    })
}
