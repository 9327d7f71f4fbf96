//! The finding about what the passes worked on.

use hashbrown::{HashMap, HashSet};

use super::finding::{BARS, Bar, Evidence, Finding};
use crate::units::{self, share};
use crate::view::short_name;
use crate::{Instantiations, Selection, Session, SubjectRow, is_main_file, short_subject};

/// So that one pass, such as that of headers, leaves room for the others.
const BARS_PER_PASS: usize = 2;
/// What LLVM calls the whole file.
const LLVM_MODULE: &str = "[module]";

impl Session {
    pub(super) fn top_subjects(&self, selection: &Selection) -> Option<Finding> {
        let rows = self.subjects(selection, Instantiations::Apart);
        let telling = telling_rows(&rows);
        let top = telling.first()?;
        let whole_ns = self.passes_by_name(selection).total_ns;
        let bar = |row: &&SubjectRow| Bar {
            name: row.name.to_string(),
            value: units::duration(row.total_ns),
            share: whole_ns.map(|whole_ns| share(row.total_ns, whole_ns)),
            evidence: Evidence::Subject { pass: row.pass.into(), name: row.name.to_string() },
        };
        let sentence = format!(
            "{}: {}, in the pass {}.",
            short_subject(&top.name),
            top.cost_in_words(),
            short_name(top.pass)
        );
        let bars = telling.iter().map(bar).collect();
        Some(Finding { title: "Subjects".into(), sentence, evidence: Evidence::Subjects, bars })
    }
}

/// The heaviest rows, each subject once. Some passes name the whole file that is compiled, which
/// blames nothing in it, so those rows count only if there are no others.
fn telling_rows<'r, 'a>(rows: &'r [SubjectRow<'a>]) -> Vec<&'r SubjectRow<'a>> {
    let is_whole_file = |row: &SubjectRow| row.name == LLVM_MODULE || is_main_file(&row.name);
    let named = || rows.iter().filter(|row| !row.is_rest());
    let has_parts = named().any(|row| !is_whole_file(row));
    let candidates = || named().filter(|row| !has_parts || !is_whole_file(row));
    let passes = candidates().map(|row| row.pass).collect::<HashSet<_>>().len();
    let most_per_pass = BARS.div_ceil(passes.max(1)).max(BARS_PER_PASS);
    let (mut telling, mut per_pass) = (Vec::<&SubjectRow>::new(), HashMap::new());
    for row in candidates() {
        let count = per_pass.entry(row.pass).or_insert(0);
        if *count < most_per_pass && telling.iter().all(|known| known.name != row.name) {
            *count += 1;
            telling.push(row);
        }
        if telling.len() == BARS {
            break;
        }
    }
    telling
}
