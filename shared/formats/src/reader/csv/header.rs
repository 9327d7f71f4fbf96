//! The line that names a table's columns, and so tells its delimiter.

use super::cells::cells;
use crate::reader::log::Prefix;

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

/// A header's spelling, whatever its case and whether spaces or underscores join its words.
fn normalised(name: &str) -> String {
    name.to_ascii_lowercase().replace([' ', '-'], "_")
}

/// The names of the columns, and how the rows below are written.
pub(super) struct Header {
    pub(super) delimiter: char,
    pub(super) names: Vec<String>,
    pub(super) prefix: Prefix,
}

impl Header {
    /// Reads the line as a header, if it has both of the `telling_columns`.
    pub(super) fn parse(line: &str, telling_columns: [&str; 2]) -> Option<Self> {
        let spelled = normalised(line.get(..line.len().min(4096))?);
        if !telling_columns.iter().all(|column| spelled.contains(column)) {
            return None;
        }
        let delimiter =
            DELIMITERS.into_iter().max_by_key(|delimiter| line.matches(*delimiter).count())?;
        let first = line.split(delimiter).next()?.trim_end();
        let prefix = first
            .rsplit_once(' ')
            .filter(|(_, name)| name.contains('_'))
            .map_or("", |(prefix, _)| prefix);
        let names: Vec<String> =
            cells(&line[prefix.len()..], delimiter)?.iter().map(|name| normalised(name)).collect();
        let is_whole = telling_columns.iter().all(|column| names.iter().any(|name| name == column));
        is_whole.then(|| Self { delimiter, names, prefix: Prefix::new(prefix) })
    }

    pub(super) fn position(&self, column: &str) -> Option<usize> {
        self.names.iter().position(|name| name == column)
    }
}
