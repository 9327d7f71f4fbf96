//! The report's shape. Its field names are the keys of `report --format json`, and are promised.
#![allow(missing_docs, reason = "docs/commands.md describes every key")]

use std::collections::BTreeMap;

use perfolio_bundle::Unit;
use serde::{Serialize, Serializer};

use crate::{Distribution, OpRow, ProcedureRow, Ratio, SlowCall};

/// A stored value: an exact integer unless its unit has decimals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub stored: u64,
    decimals: u8,
}

impl Number {
    pub(crate) fn new(stored: u64, unit: &Unit) -> Self {
        Self { stored, decimals: unit.decimals }
    }

    /// In its unit, to the precision of a double.
    pub fn value(self) -> f64 {
        self.stored as f64 / 10f64.powi(self.decimals.into())
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let one = 10u64.pow(self.decimals.into());
        match self.stored % one {
            0 => out.serialize_u64(self.stored / one),
            _ => out.serialize_f64(self.value()),
        }
    }
}

fn unit_name<S: Serializer>(unit: &Unit, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&unit.name)
}

fn by_name<S: Serializer>(ratios: &[Ratio], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(ratios.iter().map(|ratio| (&ratio.name, ratio.value)))
}

/// A list that may be long. Its entries are made while it is read, and never held together.
pub struct Entries<'a, T>(Box<dyn Fn() -> Box<dyn Iterator<Item = T> + 'a> + 'a>);

impl<'a, T> Entries<'a, T> {
    pub(super) fn new<I: Iterator<Item = T> + 'a>(make: impl Fn() -> I + 'a) -> Self {
        Self(Box::new(move || Box::new(make())))
    }

    /// Runs the query behind the list.
    pub fn iter(&self) -> impl Iterator<Item = T> + use<'a, T> {
        self.0()
    }
}

impl<T: Serialize> Serialize for Entries<'_, T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0())
    }
}

#[derive(Serialize)]
pub struct Report<'a> {
    pub duration_ns: Option<u64>,
    pub runs: Vec<RunEntry>,
    pub profiles: Vec<ProfileEntry<'a>>,
    pub processes: Vec<LifeEntry>,
    pub passes: Entries<'a, PassEntry>,
    pub pass_tree: Entries<'a, PassNode>,
    pub ops: Vec<OpRow>,
    pub procedures: Vec<ProcedureRow>,
    pub callsites: Vec<CallsiteEntry>,
    pub instruments: Vec<InstrumentEntry>,
    pub phases: Vec<PhaseEntry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub memory: Vec<MemoryEntry>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct RunEntry {
    pub label: String,
    pub labels: BTreeMap<String, String>,
    pub origin: String,
    pub command: Vec<String>,
    pub host: Option<String>,
    pub duration_ns: Option<u64>,
    pub exit_code: Option<i32>,
    pub exit_signal: Option<i32>,
    pub user_ns: Option<u64>,
    pub system_ns: Option<u64>,
    pub max_rss_bytes: Option<u64>,
}

#[derive(Serialize)]
pub struct ProfileEntry<'a> {
    pub name: String,
    #[serde(serialize_with = "unit_name")]
    pub unit: Unit,
    pub kind: &'static str,
    pub total: Number,
    pub samples: Option<u64>,
    pub lost_samples: Option<u64>,
    pub functions: Entries<'a, FunctionEntry>,
    pub processes: Vec<ProcessEntry>,
    /// Only in a profile of memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holders: Option<Vec<HolderEntry>>,
}

#[derive(Debug, Serialize)]
pub struct LifeEntry {
    pub name: String,
    pub pid: i64,
    pub parent: Option<i64>,
    pub run: String,
    pub start_ns: u64,
    pub duration_ns: u64,
    pub cpu_ns: Option<u64>,
    pub wall_share_ns: Option<u64>,
    pub max_rss_bytes: Option<u64>,
    pub critical: bool,
}

#[derive(Debug, Serialize)]
pub struct HolderEntry {
    pub name: String,
    pub total: Number,
}

#[derive(Debug, Serialize)]
pub struct MemoryEntry {
    pub name: String,
    pub pid: Option<i64>,
    pub run: String,
    pub max_rss_bytes: Option<u64>,
    pub file_bytes: Option<u64>,
    pub heap_peak_bytes: Option<u64>,
    pub heap_peak_error_bytes: Option<u64>,
    pub heap_peak_ns: Option<u64>,
    pub heap_peak_pass: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct ProcessEntry {
    pub name: String,
    pub count: Option<u64>,
    pub total: Number,
}

#[derive(Debug, Serialize)]
pub struct FunctionEntry {
    pub name: String,
    /// Only where another function has this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(rename = "self")]
    pub own: Number,
    pub total: Number,
    pub kind: &'static str,
    pub module: Option<String>,
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub named_callers: Vec<NamedCallerEntry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tiers: Vec<TierEntry>,
}

#[derive(Debug, Serialize)]
pub struct TierEntry {
    pub name: String,
    #[serde(rename = "self")]
    pub own: Number,
}

#[derive(Debug, Serialize)]
pub struct NamedCallerEntry {
    pub name: Option<String>,
    #[serde(rename = "self")]
    pub own: Number,
}

#[derive(Debug, Serialize)]
pub struct PassEntry {
    pub name: String,
    pub calls: Option<u64>,
    pub total_ns: u64,
    pub self_ns: Option<u64>,
    pub cpu_ns: Option<u64>,
    pub waiting_ns: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wall_share_ns: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allocated_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub growth_bytes: Option<i64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<PassCountEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ipc: Option<f64>,
    pub unfinished: u64,
    pub share_in_spans: Option<f64>,
    pub durations_ns: Option<Distribution>,
    pub slowest: Vec<SlowCall>,
    pub threads: Vec<PassThreadEntry>,
    pub subjects: Vec<SubjectEntry>,
}

#[derive(Debug, Serialize)]
pub struct PassCountEntry {
    pub event: &'static str,
    pub total: u64,
    #[serde(rename = "self")]
    pub own: u64,
}

#[derive(Debug, Serialize)]
pub struct SubjectEntry {
    pub subject: String,
    pub calls: u64,
    pub total_ns: u64,
    pub self_ns: u64,
    pub files: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct PassThreadEntry {
    pub name: String,
    pub calls: Option<u64>,
    pub total_ns: u64,
    pub self_ns: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct PassNode {
    pub name: String,
    pub depth: u32,
    pub calls: Option<u64>,
    pub total_ns: u64,
    pub self_ns: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct CallsiteEntry {
    pub caller: String,
    pub id: i64,
    pub calls: u64,
    pub unique_evals: Vec<u64>,
    pub total_evals: Vec<u64>,
    pub lazy_candidates: Vec<usize>,
}

#[derive(Debug, Serialize)]
pub struct InstrumentEntry {
    pub name: String,
    #[serde(serialize_with = "unit_name")]
    pub unit: Unit,
    pub total: Number,
    pub values: Option<Distribution>,
}

#[derive(Debug, Serialize)]
pub struct PhaseEntry {
    pub name: String,
    pub start_ns: Option<u64>,
    pub duration_ns: Option<u64>,
    pub counters: Vec<CounterEntry>,
    #[serde(serialize_with = "by_name")]
    pub ratios: Vec<Ratio>,
}

#[derive(Debug, Serialize)]
pub struct CounterEntry {
    pub event: String,
    #[serde(serialize_with = "unit_name")]
    pub unit: Unit,
    pub total: Option<Number>,
    pub per_cpu: BTreeMap<u32, Option<Number>>,
    pub coverage: Option<f32>,
    pub unavailable: Option<String>,
}
