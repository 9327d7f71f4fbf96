//! Writes a bundle as Parquet tables, for SQL engines. docs/sql.md has the schema.
//!
//! Each table is a folder, and each run one file in it, named by the run's id. That id is a digest
//! of what is exported, so exports from anywhere can share a folder, and repeating one adds nothing.
#![forbid(unsafe_code)]

mod error;
mod samples;
mod sums;
mod table;

use std::collections::HashSet;
use std::path::Path;

use perfolio_analysis::{
    DEFAULT_LAZY_THRESHOLD, Instantiations, Query, Report, Selection, Session,
};
use perfolio_bundle::{Builder, Effort, Rewriter, Run};
use perfolio_formats::Request;
use twox_hash::XxHash3_128;

pub use self::error::Error;
use self::table::Folder;

/// Writes the selected runs into `folder`, and gives their number.
pub fn export(session: &Session, query: &Query, folder: &Path) -> Result<u64, Error> {
    let mut ids = HashSet::new();
    let restrictions =
        Request { selection: &without_run(query), ..Request::answering(session, query) }
            .restrictions();
    for (_, run) in session.runs(&query.selection) {
        let alone = alone(session, run)?;
        let profiles = wanted_profiles(session, &alone, query);
        let mut content = alone.bundle().to_bytes(Effort::Quick)?;
        content.extend(format!("{restrictions:?} {profiles:?}").bytes());
        let mut id = XxHash3_128::oneshot(&content);
        // Runs can be the same in all but their place in the bundle.
        while !ids.insert(id) {
            id = XxHash3_128::oneshot(&id.to_le_bytes());
        }
        let folder = Folder { path: folder, run: format!("{id:032x}") };
        let query = Query { selection: without_run(query), profile: None, ..query.clone() };
        samples::write(&folder, Request::answering(&alone, &query), &profiles, id as i64)?;
        let report =
            Report::answering(&alone, &query, DEFAULT_LAZY_THRESHOLD, Instantiations::Apart);
        sums::write(&folder, &report, &profiles)?;
        // A run that is listed here is whole in every other table.
        sums::write_run(&folder, &report, &run.info, &restrictions)?;
    }
    Ok(ids.len() as u64)
}

fn without_run(query: &Query) -> Selection {
    Selection { run: None, ..query.selection.clone() }
}

/// One run in a session of its own, so that neither its rows nor their cost depend on the others.
fn alone(session: &Session, run: &Run) -> Result<Session, Error> {
    let mut builder = Builder::new();
    let run = Rewriter::new(session.tables(), &mut builder).copying_code(false).run(run);
    Ok(Session::new(builder.finish(vec![run])?))
}

/// The positions of the run's profiles that a query of the whole bundle takes samples from.
fn wanted_profiles(whole: &Session, alone: &Session, query: &Query) -> Vec<usize> {
    let is_wanted = |at: &usize| {
        let part = &alone.profiles()[*at];
        let Some(position) = whole.profile_named(&part.name) else { return false };
        // Where other runs can be selected by thread, say, this one has no sample on that thread.
        let mut facets = query.selection.facets();
        facets.retain(|facet| whole.profiles()[position].facets.contains(facet));
        query.profile.is_none_or(|only| only == position)
            && facets.iter().all(|it| part.facets.contains(it))
    };
    (0..alone.profiles().len()).filter(is_wanted).collect()
}
