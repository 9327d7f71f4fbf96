//! Tables. The worker sorts, filters and formats; the page gets only the rows on screen.

use std::ops::Range;

use perfolio_analysis::view::ColourBy;

use crate::Scope;

crate::messages! {
    pub enum Listing {
        Functions,
        Callers(String),
        Callees(String),
        CallTree { inverted: bool },
        Passes { nested: bool },
        /// The ops of one procedure, or all.
        Ops(Option<String>),
        /// The procedures that run one op, or all.
        Procedures(Option<String>),
        Processes,
        Phases,
        SourceFiles,
        /// The comparison's table whose topic has this key.
        Diff { topic: String, normalised: bool },
        /// The spread of repeated runs in the table whose topic has this key.
        Spread(String),
    }

    pub struct Sort {
        /// A column's id; one that the table lacks is ignored.
        pub column: String,
        pub ascending: bool,
    }

    pub struct Table {
        pub listing: Listing,
        pub scope: Scope,
        pub colour_by: ColourBy,
        /// `None` keeps the listing's own order.
        pub sort: Option<Sort>,
        pub filter: String,
        /// The ids of the branches that the user opened or closed.
        pub toggled: Vec<(u32, bool)>,
    }

    pub struct GetRows(pub Table, pub Range<u32>);

    pub struct Rows {
        pub columns: Vec<Column>,
        pub sort: Option<Sort>,
        /// How many rows the whole table has.
        pub count: u32,
        /// The position of the first of `rows`.
        pub first: u32,
        pub rows: Vec<Row>,
    }

    pub struct Column {
        /// What a [`Sort`] names it by.
        pub id: String,
        pub label: String,
        pub kind: ColumnKind,
        pub need: Need,
    }

    #[derive(Copy)]
    pub enum ColumnKind {
        Name,
        Text,
        Number,
        /// A number with its percentage and bar.
        Share,
        /// A difference with its percentage and bar.
        Change,
        /// An interval.
        Range,
        /// Stretches of the time axis.
        Time,
        Verdict,
    }

    /// How readily a column gives way in a narrow table.
    #[derive(Copy)]
    pub enum Need {
        Always,
        Lesser,
        Minor,
    }

    pub struct Row {
        /// What tells it from the table's other rows.
        pub key: String,
        pub name: String,
        pub colour: Option<u8>,
        pub branch: Option<Branch>,
        pub cells: Vec<Cell>,
    }

    /// A row's place in a tree.
    #[derive(Copy)]
    pub struct Branch {
        /// A digest of the names on the way to it, which addresses hold.
        pub id: u32,
        pub depth: u32,
        /// `None` for a leaf.
        pub open: Option<bool>,
    }

    #[derive(Default)]
    pub struct Cell {
        pub text: String,
        /// The whole name, or the value with every digit.
        pub title: String,
        pub percent: String,
        /// From 0 to 1.
        pub bar: f32,
        /// For a [`ColumnKind::Time`], the parts of the axis that it covers, within 0 to 1.
        pub stretches: Vec<Range<f32>>,
        pub tone: Tone,
    }

    #[derive(Copy, Default)]
    pub enum Tone {
        #[default]
        Plain,
        /// Self weight, as against total.
        Warm,
        Worse,
        Better,
    }

    /// The position of the row with this key.
    pub struct FindRow(pub Table, pub String);

    pub struct CopyTable {
        pub table: Table,
        pub as_markdown: bool,
    }
}

/// Joins the names in the key of a nested pass.
pub const PATH_SEPARATOR: &str = "\u{1f}";
