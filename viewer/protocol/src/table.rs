//! Tables. The worker sorts, filters and formats; the page gets only the rows on screen.

use std::ops::Range;

pub use perfolio_analysis::table::Importance;
pub use perfolio_analysis::tables::TableId;
use perfolio_analysis::view::ColourBy;

use crate::Scope;

crate::messages! {
    /// A table, and the settings that say what it is about.
    pub struct Listing {
        pub table: TableId,
        /// See [`perfolio_analysis::tables::Input::item`].
        pub item: Option<String>,
        /// Whether a comparison shows shares instead of amounts.
        pub normalised: bool,
        /// See [`perfolio_analysis::tables::Input::lazy_threshold`].
        pub lazy_threshold: f64,
    }

    pub struct Sort {
        /// A column's id; one that the table lacks is ignored.
        pub column: String,
        pub ascending: bool,
    }

    /// A table as the user has arranged it.
    pub struct TableQuery {
        pub listing: Listing,
        pub scope: Scope,
        pub colour_by: ColourBy,
        /// `None` keeps the listing's own order.
        pub sort: Option<Sort>,
        pub filter: String,
        /// The ids of the branches that the user opened or closed.
        pub toggled: Vec<(u32, bool)>,
    }

    pub struct GetRows(pub TableQuery, pub Range<u32>);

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
        pub importance: Importance,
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
    pub struct FindRow(pub TableQuery, pub String);

    /// The key of the row that a side panel is about: this one, or the first if none is given or the
    /// filter hides it. Empty if there are no rows.
    pub struct ChooseRow(pub TableQuery, pub String);

    /// All rows that match the filter, also those inside closed ones.
    pub struct CopyTable {
        pub table: TableQuery,
        pub as_markdown: bool,
    }
}

impl Listing {
    /// A table that needs no settings.
    pub fn of(table: TableId) -> Self {
        Self::about(table, None)
    }

    /// A table about one function, procedure, op or topic.
    pub fn about(table: TableId, item: Option<String>) -> Self {
        Self {
            table,
            item,
            normalised: false,
            lazy_threshold: perfolio_analysis::DEFAULT_LAZY_THRESHOLD,
        }
    }
}

/// Joins the names in the key of a nested pass.
pub const PATH_SEPARATOR: &str = "\u{1f}";
