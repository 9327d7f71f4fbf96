//! Events that sysfs describes: `pmu/name/` and `pmu/term=value,.../`.

use std::path::PathBuf;

use perfolio_bundle::Unit;

use super::Encoding;
use crate::sysfs::{self, Sysfs};

pub(super) struct Pmu {
    pub(super) name: String,
    directory: PathBuf,
    pub(super) kind: u32,
    /// For a core PMU of a hybrid processor: the CPUs that have it.
    pub(super) cpus: Option<Vec<u32>>,
    /// For a PMU outside the cores: one CPU for each package or die to read it on.
    pub(super) cpumask: Option<Vec<u32>>,
}

/// Why terms do not make an event.
pub(super) enum Fault {
    UnknownName,
    Bad(String),
}

impl Pmu {
    pub(super) fn all(sysfs: &Sysfs) -> Vec<Self> {
        let devices = sysfs.path("bus/event_source/devices");
        let read = |name: String| {
            let directory = devices.join(&name);
            Some(Self {
                kind: sysfs::text(&directory.join("type"))?.parse().ok()?,
                cpus: sysfs::cpu_list(&directory.join("cpus")),
                cpumask: sysfs::cpu_list(&directory.join("cpumask")),
                name,
                directory,
            })
        };
        sysfs::entries(&devices).into_iter().filter_map(read).collect()
    }

    /// Each event as `pmu/name/`.
    pub(super) fn event_names(&self) -> impl Iterator<Item = String> {
        let names = sysfs::entries(&self.directory.join("events")).into_iter();
        names.filter(|name| !name.contains('.')).map(|name| format!("{}/{name}/", self.name))
    }

    pub(super) fn describes(&self, event: &str) -> bool {
        self.event_file(event).is_some()
    }

    pub(super) fn encode(&self, terms: &str) -> Result<Encoding, Fault> {
        let mut encoding = Encoding::new(self.kind, 0);
        let mut expanded: Vec<String> = Vec::new();
        for term in terms.split(',') {
            match self.event_file(term) {
                Some(stated) => expanded.extend(stated.split(',').map(String::from)),
                None => expanded.push(term.into()),
            }
        }
        // A description leaves `term=?` for the user to fill in.
        let given =
            |name| expanded.iter().filter(|term| term.split('=').next() == Some(name)).count();
        for term in &expanded {
            match term.split_once('=') {
                Some((name, "?")) if given(name) > 1 => {}
                Some((name, value)) => self.set(&mut encoding, name, value)?,
                None => self.set(&mut encoding, term, "1").map_err(|_| Fault::UnknownName)?,
            }
        }
        Ok(encoding)
    }

    /// The unit of a named event, and what one count is worth in it.
    pub(super) fn unit(&self, event: &str) -> (Unit, Option<f64>) {
        let scale = self.event_file(&format!("{event}.scale")).and_then(|scale| scale.parse().ok());
        let times = |factor: f64| Some(scale.unwrap_or(1.0) * factor);
        match self.event_file(&format!("{event}.unit")).as_deref() {
            Some("Joules") => (Unit::new("microjoules"), times(1e6)),
            Some("MiB") => (Unit::new("bytes"), times(f64::from(1 << 20))),
            Some(name) => (Unit::new(name), scale),
            None => (Unit::count(), scale),
        }
    }

    fn event_file(&self, name: &str) -> Option<String> {
        sysfs::text(&self.directory.join(format!("events/{name}")))
    }

    /// Spreads a value over the bits that its format names, such as `config:0-7,32-35`.
    fn set(&self, encoding: &mut Encoding, term: &str, value: &str) -> Result<(), Fault> {
        let formats = self.directory.join("format");
        let format = sysfs::text(&formats.join(term)).unwrap_or_else(|| format!("{term}:0-63"));
        let field = format.split_once(':').and_then(|(field, bits)| {
            let index = ["config", "config1", "config2"].iter().position(|name| *name == field)?;
            Some((index, sysfs::number_list(bits).filter(|bits| bits.iter().all(|bit| *bit < 64))?))
        });
        let Some((index, bits)) = field else {
            let known = sysfs::entries(&formats).join(", ");
            return Err(Fault::Bad(format!("{} has no term `{term}`, only: {known}", self.name)));
        };
        let number = match value.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => value.parse(),
        };
        let mut rest = number.map_err(|_| Fault::Bad(format!("`{term}` needs a number")))?;
        for bit in &bits {
            encoding.config[index] = encoding.config[index] & !(1 << bit) | (rest & 1) << bit;
            rest >>= 1;
        }
        match rest {
            0 => Ok(()),
            _ => {
                Err(Fault::Bad(format!("{value} does not fit the {} bits of `{term}`", bits.len())))
            }
        }
    }
}
