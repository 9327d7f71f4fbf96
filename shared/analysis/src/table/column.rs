//! What a column is called, what it holds and where it is shown.

use perfolio_bundle::Unit;
use serde::{Deserialize, Serialize};

use crate::TimeRange;

/// Somewhere that a table is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// What `report` and `diff` print, as text, Markdown or CSV.
    Report,
    /// The page's own table.
    Page,
    /// The CSV or Markdown that the page's copy button gives.
    Copy,
}

/// How readily a column gives way on a narrow page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Importance {
    /// It always stays.
    Always,
    /// It goes last.
    Lesser,
    /// It goes first.
    Minor,
}

/// Which [`Value`](super::Value)s a column holds. Any of them may be missing.
#[derive(Clone, Debug, PartialEq)]
pub enum ColumnType {
    /// The text that names each row. The page shows it first, and a report last, since it is long.
    Name,
    /// Other text.
    Text,
    /// Plain counts.
    Count,
    /// Stored values of one unit.
    Amount(Unit),
    /// Amounts that are parts of a whole. The page draws a bar for each.
    Part(Unit),
    /// Shares, from 0 to 1.
    Share,
    /// Quotients without a unit.
    Ratio,
    /// Numbers that each bring their own unit, since it can differ between rows.
    Mixed,
    /// Differences between two groups of runs.
    Difference,
    /// Confidence intervals of such differences.
    Interval,
    /// Verdicts on such differences.
    Verdict,
    /// Stretches of this time axis.
    Activity(TimeRange),
}

/// One column of a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// What an address sorts by. It never changes, whatever becomes of the label.
    pub id: String,
    /// Its heading on the page.
    pub label: String,
    /// Its heading in a report. CSV headers are promised.
    pub heading: String,
    /// What it holds.
    pub holds: ColumnType,
    /// Where it is shown.
    pub places: &'static [Place],
    /// How readily it gives way.
    pub importance: Importance,
    /// Whether it holds self weights, which the page colours apart from totals.
    pub is_self_weight: bool,
    /// Whether the page shows it inside the cell of the column before it, as a share beside its amount.
    pub is_aside: bool,
    /// Whether its texts are subjects, which the page shortens in a way of their own.
    pub holds_subjects: bool,
}

impl Column {
    /// A column that is shown everywhere. A report has its label in lower case.
    pub fn new(id: &str, label: &str) -> Self {
        Self {
            id: id.into(),
            label: label.into(),
            heading: label.to_lowercase(),
            holds: ColumnType::Text,
            places: &[Place::Report, Place::Page, Place::Copy],
            importance: Importance::Always,
            is_self_weight: false,
            is_aside: false,
            holds_subjects: false,
        }
    }

    /// A column named by the data, such as an event. Its id is its words, in lower case and joined by `-`.
    pub(crate) fn named_by_data(label: &str) -> Self {
        let lower = label.to_lowercase();
        let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        Self::new(&words.collect::<Vec<_>>().join("-"), label).in_report_as(label)
    }

    pub(crate) fn in_report_as(self, heading: &str) -> Self {
        Self { heading: heading.into(), ..self }
    }

    pub(crate) fn only_in(self, places: &'static [Place]) -> Self {
        Self { places, ..self }
    }

    pub(crate) fn not_in_report(self) -> Self {
        self.only_in(&[Place::Page, Place::Copy])
    }

    pub(crate) fn lesser(self) -> Self {
        Self { importance: Importance::Lesser, ..self }
    }

    pub(crate) fn minor(self) -> Self {
        Self { importance: Importance::Minor, ..self }
    }

    pub(crate) fn self_weight(self) -> Self {
        Self { is_self_weight: true, ..self }
    }

    pub(crate) fn of_subjects(self) -> Self {
        Self { holds_subjects: true, ..self }
    }

    pub(crate) fn aside(self) -> Self {
        Self { is_aside: true, ..self }
    }
}
