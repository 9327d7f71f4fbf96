//! The list of all tables, and which of them make a report.

use perfolio_bundle::{MemoryProfile, WeightsAre};
use serde::{Deserialize, Serialize};

use super::input::Input;
use super::{
    callsites, calltree, changes, counters, functions, instruments, memory, ops, passes, processes,
    runs, sources, spread, subjects, unnamed, wall,
};
use crate::table::Table;
use crate::{Instantiations, Query, Session};

macro_rules! tables {
    ($($id:ident => $make:path, $in_report:expr;)*) => {
        /// One kind of table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[allow(missing_docs, reason = "the function that makes each says what it shows")]
        pub enum TableId { $($id,)* }

        impl TableId {
            /// Every kind of table.
            pub const ALL: &[Self] = &[$(Self::$id,)*];

            /// Runs the table's queries. Its cells are worked out later, as they are asked for.
            pub fn make<'a>(self, input: &Input<'a>) -> Table<'a> {
                match self { $(Self::$id => $make(input),)* }
            }

            fn in_report(self) -> Option<InReport> {
                match self { $(Self::$id => $in_report,)* }
            }
        }
    };
}

// In the order of a report. The names are those of `--table`, and are promised.
tables! {
    Runs => runs::table, report_if_several("runs", Covers::Runs);
    Stretches => wall::stretches, report_if_several("stretches", Covers::Selection);
    CriticalPath => wall::critical_path, report_if_several("critical-path", Covers::Runs);
    Lives => wall::lives, report_on_request("waterfall", Covers::Runs);
    Passes => passes::by_name, report("passes", Covers::Runs);
    Subjects => subjects::each, report("subjects", Covers::Selection);
    SubjectPlaces => subjects::places, report("calls", Covers::Selection);
    SlowestCalls => passes::slowest_calls, report("slowest", Covers::Selection);
    Programs => processes::by_name, report_if_several("processes", Covers::FirstProfile);
    Functions => functions::table, report("functions", Covers::EachProfile);
    Waits => wall::waits, report("waits", Covers::EachProfile);
    Memory => memory::by_process, report("memory", Covers::Selection);
    Holders => memory::holders, report("holders", Covers::EachProfile);
    Unnamed => unnamed::table, report_as_footnote("unnamed", Covers::EachProfile);
    Ops => ops::table, report("ops", Covers::Runs);
    OpsPerProcedure => ops::per_procedure, report("procedures", Covers::Runs);
    Callsites => callsites::table, report("callsites", Covers::Runs);
    Instruments => instruments::table, report("instruments", Covers::Runs);
    Counters => counters::by_event, report("counters", Covers::Runs);
    Callers => functions::callers, None;
    Callees => functions::callees, None;
    CallTree => calltree::top_down, None;
    InvertedCallTree => calltree::inverted, None;
    PassTree => passes::tree, None;
    Templates => subjects::by_template, None;
    Procedures => ops::procedures, None;
    GuestCode => ops::guest_code, None;
    ProcessTree => processes::tree, None;
    Phases => counters::by_phase, None;
    SourceFiles => sources::table, None;
    SourceLines => sources::lines, None;
    Instructions => sources::instructions, None;
    MachineCode => sources::code, None;
    Changes => changes::table, None;
    Spread => spread::table, None;
}

/// How a report shows a kind of table.
struct InReport {
    name: &'static str,
    covers: Covers,
    /// A report of all tables leaves it out when it has fewer rows.
    least_rows: usize,
    /// Whether it only explains rows of another table.
    is_footnote: bool,
}

/// What one table of a report is about.
enum Covers {
    /// The whole of the selected runs.
    Runs,
    /// The selected part of the runs.
    Selection,
    /// The selected part of the first profile.
    FirstProfile,
    /// The selected part of one profile. Each has such a table.
    EachProfile,
}

fn report(name: &'static str, covers: Covers) -> Option<InReport> {
    Some(InReport { name, covers, least_rows: 1, is_footnote: false })
}

/// For a table whose only row would repeat the report's heading.
fn report_if_several(name: &'static str, covers: Covers) -> Option<InReport> {
    Some(InReport { name, covers, least_rows: 2, is_footnote: false })
}

fn report_on_request(name: &'static str, covers: Covers) -> Option<InReport> {
    Some(InReport { name, covers, least_rows: usize::MAX, is_footnote: false })
}

fn report_as_footnote(name: &'static str, covers: Covers) -> Option<InReport> {
    Some(InReport { name, covers, least_rows: 1, is_footnote: true })
}

/// The names of the kinds of table that a report can hold, in its order.
pub fn report_table_names() -> impl Iterator<Item = &'static str> {
    TableId::ALL.iter().filter_map(|id| Some(id.in_report()?.name))
}

/// What a report is about.
#[derive(Clone, Copy)]
pub struct ReportOptions<'a> {
    /// Tables of whole runs, such as the passes and the ops, follow only the run of its selection.
    pub query: &'a Query,
    /// The name of the one kind of table to show; `None` for all.
    pub only: Option<&'a str>,
    /// Whether "all" includes the tables that only explain others.
    pub with_footnotes: bool,
    /// See [`Input::lazy_threshold`].
    pub lazy_threshold: f64,
    /// How the table of subjects lists them.
    pub instantiations: Instantiations,
}

/// A report of everything shows the main profiles of memory by their holders, and waits by their reasons.
fn shows(session: &Session, id: TableId, profile: usize, options: ReportOptions) -> bool {
    let Some(info) = session.profiles().get(profile) else { return true };
    let is_memory = info.meaning().weights.are_memory();
    let is_minor = [MemoryProfile::Freed, MemoryProfile::HeapLive].map(MemoryProfile::name);
    let is_wanted = options.query.profile.is_some() || !is_minor.contains(&info.name.as_str());
    let asks_for_more = options.only.is_some() || options.query.profile.is_some();
    // Recorded waits all end in the same two markers, so their functions say nothing by self weight.
    let are_waits = info.meaning().samples_are_waits && session.wall_share().is_some();
    match id {
        // They are about the whole run, and would stand before the answer about a pass.
        TableId::Stretches | TableId::CriticalPath => {
            let selection = &options.query.selection;
            options.only.is_some() || selection.pass.is_empty() && selection.subject.is_none()
        }
        TableId::Waits => are_waits,
        TableId::Functions if are_waits => asks_for_more,
        TableId::Unnamed if are_waits || info.meaning().weights == WeightsAre::WallTime => {
            asks_for_more
        }
        // The CPU profile has told of the same unnamed code.
        TableId::Unnamed if info.meaning().weights == WeightsAre::GuestWork => asks_for_more,
        TableId::Holders => is_memory && is_wanted,
        TableId::Functions | TableId::Unnamed => !is_memory || is_wanted && asks_for_more,
        _ => true,
    }
}

/// The tables of a report that have rows for its filter. Each is made when it is reached, so that only one need
/// be in memory.
pub fn report_tables<'a>(
    session: &'a Session,
    options: ReportOptions<'a>,
) -> impl Iterator<Item = Table<'a>> {
    let profiles = options.query.profile.map_or(0..session.profiles().len(), |at| at..at + 1);
    let mut wanted = Vec::new();
    for id in TableId::ALL {
        let Some(InReport { name, covers, least_rows, is_footnote }) = id.in_report() else {
            continue;
        };
        let id = match (*id, options.instantiations) {
            // The calls on the selected subject take the place of the ranking.
            (TableId::Subjects, _)
                if options.query.selection.subject.is_some() && options.only.is_none() =>
            {
                continue;
            }
            (TableId::Subjects, Instantiations::Grouped) => TableId::Templates,
            (id, _) => id,
        };
        let least_rows = match options.only {
            None if is_footnote && !options.with_footnotes => continue,
            None => least_rows,
            Some(only) if only == name => 1,
            Some(_) => continue,
        };
        let (selection, profiles) = match covers {
            Covers::Runs => (options.query.selection.runs_only(), 0..1),
            Covers::Selection => (options.query.selection.clone(), 0..1),
            Covers::FirstProfile => (
                options.query.selection.clone(),
                profiles.start..profiles.end.min(profiles.start + 1),
            ),
            Covers::EachProfile => (options.query.selection.clone(), profiles.clone()),
        };
        let input = Input {
            lazy_threshold: options.lazy_threshold,
            transforms: &options.query.transforms,
            ..Input::new(session, selection)
        };
        let profiles = profiles.filter(|profile| shows(session, id, *profile, options));
        wanted.extend(profiles.map(|profile| (id, Input { profile, ..input.clone() }, least_rows)));
    }
    wanted.into_iter().filter_map(move |(id, input, least_rows)| {
        let table = id.make(&input);
        let has_match = || (0..table.row_count()).any(|row| options.query.keeps(&table.name(row)));
        (table.row_count() >= least_rows && has_match()).then_some(table)
    })
}
