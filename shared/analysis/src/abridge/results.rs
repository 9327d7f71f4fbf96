//! The results over repeats that a copy carries, since it could not work them out again.
//!
//! A verdict depends on every repeat, and on how many other rows were tested. A link has room for
//! neither, so it holds the first rows of the sender's own result.

use perfolio_bundle::{Builder, SentRow, SentTable, SentVerdict};

use super::{Screen, View};
use crate::Session;
use crate::diff::{Diff, DiffRow, Measured, SpreadTable, Topic};
use crate::sorting::OrderByKey;

/// The detail that one row takes in the table on screen, and in each of the others.
const DETAIL_ON_SCREEN: usize = 2;
const DETAIL_OFF_SCREEN: usize = 48;
/// The rows that the table on screen has at any detail.
const LEAST_ON_SCREEN: usize = 3;

/// Chooses and stores the rows of one copy.
pub(super) struct Results<'a> {
    pub(super) session: &'a Session,
    pub(super) view: &'a View,
    pub(super) detail: usize,
}

impl Results<'_> {
    pub(super) fn verdict(&self, diff: &Diff, builder: &mut Builder) -> SentVerdict {
        let headlines = diff.headlines();
        let mut tables = Vec::new();
        for table in &diff.tables {
            let is_headline =
                |row: &&DiffRow| table.topic == Topic::Totals && headlines.contains(row);
            let mut rows: Vec<&DiffRow> = table.rows.iter().filter(|it| !is_headline(it)).collect();
            rows.order_by_key(|row| !self.is_pinned(&row.name));
            rows.truncate(self.row_count(&table.topic));
            if table.topic == Topic::Totals {
                rows.splice(..0, headlines.iter().copied());
            }
            let rows = rows.into_iter().map(|row| row.to_sent(builder)).collect();
            tables.extend(self.table(&table.topic, table.wholes, rows));
        }
        SentVerdict {
            summary: diff.summary.clone(),
            method: diff.method.clone(),
            warnings: diff.warnings.clone(),
            headlines: headlines.len() as u32,
            tables,
        }
    }

    pub(super) fn spread(&self, tables: &[SpreadTable], builder: &mut Builder) -> Vec<SentTable> {
        // The overview shows these two.
        let times = [Measured::WallTime, Measured::CpuTime].map(|key| key.name(self.session));
        let mut sent = Vec::new();
        for SpreadTable { topic, rows, .. } in tables {
            let is_time = |name: &String| *topic == Topic::Totals && times.contains(name);
            let mut rows: Vec<_> = rows.iter().collect();
            rows.order_by(|a, b| b.mean.total_cmp(&a.mean));
            rows.order_by_key(|row| (!is_time(&row.name), !self.is_pinned(&row.name)));
            let least = rows.iter().filter(|row| is_time(&row.name)).count();
            rows.truncate(least + self.row_count(topic));
            let rows = rows.into_iter().map(|row| row.to_sent(builder)).collect();
            sent.extend(self.table(topic, [None; 2], rows));
        }
        sent
    }

    fn table(
        &self,
        topic: &Topic,
        wholes: [Option<f64>; 2],
        rows: Vec<SentRow>,
    ) -> Option<SentTable> {
        let profile = topic.profile().map(|at| self.session.profiles()[at].name.clone());
        (!rows.is_empty()).then(|| SentTable { topic: topic.key().into(), profile, wholes, rows })
    }

    fn is_pinned(&self, name: &str) -> bool {
        self.view.pinned.iter().any(|pinned| pinned == name)
    }

    fn row_count(&self, topic: &Topic) -> usize {
        let is_beside_profile = topic.goes_with(self.view.shown_profile(self.session));
        match &self.view.screen {
            Screen::Repeats(key) if key == topic.key() && is_beside_profile => {
                LEAST_ON_SCREEN + self.detail / DETAIL_ON_SCREEN
            }
            // A summary names its cause from one of these two.
            _ if is_beside_profile && matches!(topic, Topic::Passes | Topic::Functions(_)) => {
                1 + self.detail / DETAIL_OFF_SCREEN
            }
            _ if is_beside_profile => self.detail / DETAIL_OFF_SCREEN,
            _ => self.detail / DETAIL_OFF_SCREEN / 4,
        }
    }
}
