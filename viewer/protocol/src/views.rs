//! The queries of the remaining views.

use perfolio_analysis::annotate::CodeChoice;
use perfolio_analysis::view::{ColourBy, LaneInfo, PhaseBand, SourceText, Window};
use perfolio_analysis::{
    CallsiteRow, Instantiations, PassDetails, PassRow, SubjectPlace, TimeRange,
};

use crate::{Figures, Function, Key, Paint, Route, Scope};

crate::messages! {
    /// The function with this name.
    pub struct GetFunction(pub Scope, pub String);

    pub struct FunctionDetail {
        pub function: Function,
        pub figures: Figures,
        pub place: String,
        /// Whether it is code without symbols, whose time is told by named caller.
        pub is_unnamed: bool,
    }

    /// The pass with this key.
    pub struct GetPass {
        pub scope: Scope,
        pub key: String,
        pub nested: bool,
    }

    pub struct PassDetail {
        pub key: String,
        pub row: PassRow,
        pub details: PassDetails,
        pub mostly_sleeps: bool,
        pub figures: Figures,
        /// Its slowest few subjects, each with its total time.
        pub subjects: Vec<(String, u64)>,
    }

    /// The subject with this key, which is its pass and its name.
    pub struct GetSubject {
        pub scope: Scope,
        pub key: String,
        pub listed: Instantiations,
    }

    pub struct SubjectDetail {
        pub key: String,
        pub pass: String,
        pub name: String,
        /// Such as "1.17 s in 4 files".
        pub cost: String,
        pub figures: Figures,
        /// The slowest few.
        pub places: Vec<SubjectPlace>,
        pub warning: Option<String>,
    }

    /// The names of the passes that have subjects.
    pub struct GetSubjectPasses(pub Scope);

    pub struct GetCallsites {
        pub scope: Scope,
        pub filter: String,
        pub threshold: f64,
        pub only_lazy: bool,
        pub limit: u32,
    }

    pub struct CallsitePage {
        pub rows: Vec<CallsiteRow>,
        /// How many callsites pass the filters.
        pub count: u32,
        pub lazy_arguments: u32,
        /// Whether a link has left some out.
        pub is_partial: bool,
    }

    pub struct GetCounters(pub Scope);

    pub struct GetMetrics(pub Scope);

    pub struct GetWaterfall(pub Scope);

    /// The processes of one run, under its busy CPUs.
    pub struct Waterfall {
        /// Empty where there is only one.
        pub run: String,
        pub duration_ns: u64,
        pub cpus: u32,
        pub busy: Vec<u32>,
        pub processes: Vec<perfolio_bundle::Process>,
        pub left_out: u64,
    }

    /// The counters over a range, or over the selected time.
    pub struct GetTracks {
        pub scope: Scope,
        pub range: Option<TimeRange>,
        pub slices: u32,
    }

    /// The embedded file with this path, or for none the hottest.
    pub struct GetSource(pub Scope, pub String);

    pub struct SourcePage {
        pub path: String,
        pub source: SourceText,
    }

    pub struct GetCode(pub Scope, pub CodeChoice);

    /// Another profile, when the scope's has no cost in any embedded file or code and that one has.
    pub struct GetSourceProfile(pub Scope);

    pub struct GetDiff(pub Scope);

    pub struct DiffPage {
        /// What changed and where.
        pub summary: String,
        /// How many runs there were, and what kind of mean the values are.
        pub method: String,
        /// Each table's key and title.
        pub tables: Vec<(String, String)>,
        pub has_flamegraph: bool,
        /// The first few totals: each one's name, its two values, and its change.
        pub headlines: Vec<(String, String, crate::Cell)>,
        pub warnings: Vec<String>,
        pub advice: Option<String>,
    }

    /// One row over all runs. An unknown table or row means the first.
    pub struct GetTrend {
        pub scope: Scope,
        /// The key of the label to group runs by, or empty.
        pub by: String,
        /// The table's title.
        pub table: String,
        pub row: String,
    }

    #[derive(Default)]
    pub struct TrendPage {
        pub summary: String,
        pub warnings: Vec<String>,
        /// For the label, the table and the row: the chosen value, and the options with their texts.
        pub choices: Vec<(String, Vec<(String, String)>)>,
        /// SVG paths in a box of 100 by 100: through the values, their dots, and along the levels.
        pub paths: [String; 3],
        /// The top and the bottom of the box, and the first and the last point, in words.
        pub axes: [String; 4],
        /// The steps of this row.
        pub marks: Vec<TrendStep>,
        /// The latest steps of all rows.
        pub steps: Vec<TrendStep>,
    }

    pub struct TrendStep {
        pub text: String,
        /// Where it is.
        pub place: String,
        /// The same in the box, from 0 to 100.
        pub x: f32,
        pub is_growth: bool,
        /// What [`Load::compared_runs`](crate::Load) takes to compare its two sides.
        pub runs: String,
    }

    /// The keys and titles of the tables of repeated runs.
    pub struct GetSpread(pub Scope);

    pub struct GetLanes(pub Scope);

    pub struct Lanes {
        pub run: String,
        pub duration_ns: u64,
        pub phases: Vec<PhaseBand>,
        pub lanes: Vec<LaneInfo>,
        /// Whether the busiest lanes come first.
        pub is_ranked: bool,
    }

    /// One window per visible lane.
    pub struct GetBlocks {
        pub scope: Scope,
        pub colour_by: ColourBy,
        pub windows: Vec<Window>,
    }

    pub struct LaneBlocks {
        pub lane: u32,
        /// Each block's whole and short name.
        pub names: Vec<(String, String)>,
        pub blocks: Vec<TimeBlock>,
    }

    pub struct TimeBlock {
        pub kind: BlockKind,
        pub row: u32,
        pub range: TimeRange,
        /// Its position in [`LaneBlocks::names`].
        pub name: u32,
        pub paint: Paint,
        pub subject: Option<String>,
        pub unfinished: bool,
    }

    #[derive(Copy)]
    pub enum BlockKind {
        Span,
        Stack,
        Wait,
    }
}

impl Lanes {
    /// The window in the address, or else the selected time or phase, or else the whole run.
    pub fn visible(&self, route: &Route) -> TimeRange {
        let phase = self.phases.iter().find(|phase| phase.is_selected_by(route.get(Key::Phase)));
        let whole = TimeRange::lasting(0, self.duration_ns);
        let wanted = route.time(Key::Window).or(route.time(Key::Time)).or(phase.map(|it| it.range));
        wanted
            .map(|range| range.intersect(whole))
            .filter(|range| range.duration_ns() > 0)
            .unwrap_or(whole)
    }
}
