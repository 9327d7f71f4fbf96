//! The shape of the file. Times are milliseconds since the process's `startTime`.

use serde::Deserialize;

use super::table::Table;
use crate::decimal::Decimal;
use crate::reader::json::Raw;

/// The whole file, or in the Gecko form one of its child processes.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Process {
    pub(super) meta: Meta,
    pub(super) libs: Vec<Library>,
    pub(super) threads: Vec<GeckoThread>,
    pub(super) processes: Vec<Process>,
    /// Later versions of the processed form keep here the tables that all threads use.
    pub(super) shared: GeckoThread,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Meta {
    pub(super) product: Option<String>,
    /// Since 1970.
    pub(super) start_time: Option<f64>,
    sample_units: Option<SampleUnits>,
}

#[derive(Deserialize)]
struct SampleUnits {
    #[serde(rename = "threadCPUDelta")]
    cpu: Option<String>,
}

impl Meta {
    /// The unit of a sample's CPU time. On Windows it is cycles of no fixed length, and this is `None`.
    pub(super) fn cpu_unit_ns(&self) -> Option<f64> {
        match self.sample_units.as_ref()?.cpu.as_deref()? {
            "ns" => Some(1.0),
            "µs" | "μs" | "us" => Some(1000.0),
            _ => None,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Library {
    pub(super) name: Option<String>,
    /// Its addresses, in the Gecko form.
    pub(super) start: Option<Decimal>,
    pub(super) end: Option<Decimal>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct GeckoThread {
    pub(super) name: Option<String>,
    pub(super) process_name: Option<String>,
    pub(super) pid: Option<Raw>,
    pub(super) tid: Option<Raw>,
    pub(super) samples: Table,
    pub(super) stack_table: Option<Table>,
    pub(super) frame_table: Option<Table>,
    #[serde(alias = "stringArray")]
    pub(super) string_table: Option<Vec<String>>,
    /// This table and the next two are only in the processed form.
    pub(super) func_table: Option<Table>,
    pub(super) resource_table: Option<Table>,
    pub(super) sources: Option<Table>,
}

/// A process's or a thread's id. samply writes `7.1` for the second use of the id 7.
pub(super) fn id(id: &Option<Raw>) -> Option<i64> {
    id.as_ref()?.text().split('.').next()?.parse().ok()
}
