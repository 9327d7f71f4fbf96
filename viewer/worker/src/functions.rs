//! One function's details.

use std::collections::BTreeSet;

use perfolio_analysis::{Session, units};
use perfolio_bundle::{FrameId, Partial, Unit};
use perfolio_viewer_protocol::{Function, FunctionDetail, GetFunction};

use crate::context::Answer;
use crate::document::Document;
use crate::summary::figures;

/// `12.3 ms · 4.5%`
pub(crate) fn with_share(part: u64, whole: u64, unit: &Unit) -> String {
    format!(
        "{} · {}",
        units::amount_with_unit(part, unit),
        units::percent(units::share(part, whole))
    )
}

fn is_embedded(session: &Session, path: &str) -> bool {
    session.bundle().sources().iter().any(|source| session.tables().string(source.path) == path)
}

/// A frame's file and line, if that file is embedded.
fn embedded_place(session: &Session, id: FrameId) -> Option<(String, Option<u32>)> {
    let frame = session.tables().frame(id);
    let path = session.tables().string(frame.file?);
    is_embedded(session, path).then(|| (path.into(), frame.line))
}

pub(crate) fn describe(session: &Session, id: FrameId) -> Function {
    let (tables, frame) = (session.tables(), session.tables().frame(id));
    Function {
        name: session.label(id).into(),
        library: frame.module.map(|module| units::file_name(tables.string(module)).into()),
        source: embedded_place(session, id),
        has_code: session.has_code(session.label(id)),
        runs_for_guest: session.runs_for_guest(id),
    }
}

impl Answer for GetFunction {
    fn answer(self, document: &Document) -> Option<FunctionDetail> {
        let Self(scope, name) = self;
        let (session, rows) = (document.session(&scope), document.functions(&scope));
        let tables = session.tables();
        let frames = || (0..).map(FrameId).zip(tables.frames());
        let meant: BTreeSet<&str> = frames()
            .filter(|(id, _)| session.is_called(*id, &name))
            .map(|(id, _)| session.label(id))
            .collect();
        let row = (rows.iter().find(|row| row.label(session) == name))
            .or_else(|| rows.iter().find(|row| meant.contains(row.label(session))))?;
        let weight = |weight, sum| units::at_least(session.is_partial(row.frame, sum), weight);
        let (label, module, file) = (row.label(session), row.module(session), row.file(session));
        let (whole, unit) =
            (document.top_down(&scope).borrow().tree().total(), document.unit(&scope));
        // Its first line, in its own file if that has any.
        let source = (frames().filter(|(id, _)| session.label(*id) == label))
            .filter_map(|(id, _)| embedded_place(session, id))
            .min_by_key(|(path, line)| (Some(path.as_str()) != file, line.is_none(), *line));
        Some(FunctionDetail {
            figures: figures([
                ("Self", Some(weight(with_share(row.own, whole, &unit), Partial::OWN))),
                ("Total", Some(weight(with_share(row.total, whole, &unit), Partial::TOTAL))),
                (
                    "Tiers",
                    perfolio_analysis::tiers_in_words(&row.tiers, row.own)
                        .filter(|_| !session.is_partial(row.frame, Partial::OWN)),
                ),
            ]),
            is_unnamed: !row.named_callers.is_empty(),
            place: module.into_iter().chain(file).collect::<Vec<_>>().join(" · "),
            function: Function {
                name: label.into(),
                library: module.map(Into::into),
                source,
                has_code: session.has_code(label),
                runs_for_guest: frames()
                    .any(|(id, _)| session.runs_for_guest(id) && session.label(id) == label),
            },
        })
    }
}
