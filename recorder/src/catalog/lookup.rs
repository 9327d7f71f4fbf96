//! Finding an event by its name, among all that a machine has.

use perfolio_bundle::Unit;

use super::encoding::Encoding;
use super::generic;
use super::pmu::{Fault, Pmu};
use super::spec::{EventSpec, split_modes};
use super::tracepoint::Tracepoints;
use crate::Error;
use crate::powercap::{self, Zone};
use crate::sysfs::Sysfs;

/// The events of one machine.
pub(crate) struct Catalog {
    sysfs: Sysfs,
    pub(crate) online: Vec<u32>,
    pmus: Vec<Pmu>,
    zones: Vec<Zone>,
}

impl Catalog {
    pub(crate) fn new(sysfs: &Sysfs) -> Self {
        let (online, pmus, zones) = (sysfs.online_cpus(), Pmu::all(sysfs), powercap::zones(sysfs));
        Self { sysfs: sysfs.clone(), online, pmus, zones }
    }

    pub(crate) fn resolve(&self, name: &str) -> Result<EventSpec, Error> {
        let (base, modes) = split_modes(name);
        let mut spec = self.find(base).map_err(|fault| match fault {
            Fault::UnknownName => Error::UnknownEvent { name: name.into(), near: self.near(base) },
            Fault::Bad(reason) => Error::BadEvent { name: name.into(), reason },
        })?;
        spec.name += &name[base.len()..];
        Ok(EventSpec { modes, ..spec })
    }

    /// Every name but raw codes and aliases.
    pub(crate) fn names(&self) -> Vec<String> {
        let generic = generic::all().map(|(name, _)| name);
        let described =
            self.pmus.iter().filter(|pmu| pmu.name != "power").flat_map(Pmu::event_names);
        let tracepoints =
            Tracepoints::find(&self.sysfs).map(|found| found.names()).unwrap_or_default();
        generic.chain(described).chain(self.energy_names()).chain(tracepoints).collect()
    }

    pub(crate) fn energy_names(&self) -> Vec<String> {
        let power = self.pmus.iter().filter(|pmu| pmu.name == "power").flat_map(Pmu::event_names);
        let mut names: Vec<_> =
            power.chain(self.zones.iter().map(|zone| zone.event.into())).collect();
        names.sort();
        names.dedup();
        names
    }

    fn find(&self, name: &str) -> Result<EventSpec, Fault> {
        let generic = generic::find(name).or_else(|| Some((name.into(), generic::raw(name)?)));
        if let Some((usual, encoding)) = generic {
            return Ok(EventSpec::new(&usual, self.on_every_core(encoding)));
        }
        let nowhere = EventSpec::new(name, Vec::new());
        if let Some((pmu, terms)) = name.strip_suffix('/').and_then(|inner| inner.split_once('/')) {
            let zones: Vec<_> =
                self.zones.iter().filter(|zone| zone.event == name).cloned().collect();
            return match self.described(name, terms, |candidate| candidate.name == pmu) {
                Err(_) if !zones.is_empty() => Ok(EventSpec {
                    unit: Unit::new("microjoules"),
                    zones,
                    is_system_wide: true,
                    ..nowhere
                }),
                found => found.map(|found| EventSpec { zones, ..found }),
            };
        }
        let Some((prefix, _)) = name.split_once(':') else {
            return self.described(name, name, |pmu| pmu.describes(name));
        };
        if generic::find(prefix).is_some() {
            return Err(Fault::Bad(
                "the modifiers are `u` for user mode and `k` for the kernel".into(),
            ));
        }
        Ok(match Tracepoints::find(&self.sysfs) {
            Ok(all) => EventSpec {
                cpus: self.on_every_core(all.encode(name).ok_or(Fault::UnknownName)?),
                ..nowhere
            },
            Err(reason) => EventSpec { unavailable: Some(reason.into()), ..nowhere },
        })
    }

    fn described(
        &self,
        name: &str,
        terms: &str,
        chosen: impl Fn(&Pmu) -> bool,
    ) -> Result<EventSpec, Fault> {
        let pmus: Vec<_> = self.pmus.iter().filter(|pmu| chosen(pmu)).collect();
        let first = pmus.first().ok_or(Fault::UnknownName)?;
        let mut cpus = Vec::new();
        for pmu in &pmus {
            let encoding = pmu.encode(terms)?;
            let listed = pmu.cpumask.as_ref().or(pmu.cpus.as_ref()).unwrap_or(&self.online);
            let online = listed.iter().filter(|cpu| self.online.contains(cpu));
            cpus.extend(online.map(|cpu| (*cpu, encoding)));
        }
        let ((unit, factor), is_system_wide) = (first.unit(terms), first.cpumask.is_some());
        let unavailable = cpus.is_empty().then(|| "all its CPUs are offline".into());
        Ok(EventSpec { unit, factor, is_system_wide, unavailable, ..EventSpec::new(name, cpus) })
    }

    /// A hybrid processor must be told which core type's PMU a generic event or a raw code is for.
    ///
    /// Only Intel's, whose PMUs are named `cpu_core` and the like, are told so for a generic event.
    /// Arm's driver goes by the event's CPU, and before Linux 6.6 refuses an event that tells it.
    fn on_every_core(&self, encoding: Encoding) -> Vec<(u32, Encoding)> {
        let cores: Vec<_> = self.pmus.iter().filter(|pmu| pmu.cpus.is_some()).collect();
        let place = |cpu: &u32| {
            let own =
                cores.iter().find(|pmu| pmu.cpus.iter().flatten().any(|listed| listed == cpu));
            let mut encoding = encoding;
            match (own.filter(|_| cores.len() > 1), encoding.kind) {
                (Some(pmu), generic::HARDWARE | generic::CACHE) if pmu.name.starts_with("cpu_") => {
                    encoding.config[0] |= u64::from(pmu.kind) << 32;
                }
                (Some(pmu), generic::RAW) => encoding.kind = pmu.kind,
                _ => {}
            }
            (*cpu, encoding)
        };
        self.online.iter().map(place).collect()
    }

    fn near(&self, name: &str) -> Vec<String> {
        let score = |known: String| {
            let part = if name.len() > 3 && known.contains(name) { 0.7 } else { 0.0 };
            (strsim::normalized_damerau_levenshtein(name, &known).max(part), known)
        };
        let mut scored: Vec<_> = self.names().into_iter().map(score).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let least = scored.first().map_or(0.0, |(best, _)| best - 0.15).max(0.6);
        scored
            .into_iter()
            .take(3)
            .filter(|(score, _)| *score >= least)
            .map(|(_, name)| name)
            .collect()
    }
}
