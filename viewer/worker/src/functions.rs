//! One function's details.

use perfolio_analysis::{Session, units};
use perfolio_bundle::{FrameId, Unit};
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

pub(crate) fn describe(session: &Session, id: FrameId) -> Function {
    let (tables, frame) = (session.tables(), session.tables().frame(id));
    let file = frame.file.map(|file| tables.string(file)).filter(|path| is_embedded(session, path));
    Function {
        name: tables.frame_name(id).into(),
        library: frame.module.map(|module| units::file_name(tables.string(module)).into()),
        source: file.map(|path| (path.into(), frame.line)),
    }
}

impl Answer for GetFunction {
    fn answer(self, document: &Document) -> Option<FunctionDetail> {
        let Self(scope, name) = self;
        let (session, rows) = (document.session(&scope), document.functions(&scope));
        let row = rows.iter().find(|row| row.name == name).or(rows.first())?;
        let (whole, unit) =
            (document.top_down(&scope).borrow().tree().total().all, document.unit(&scope));
        let tables = session.tables();
        let frames = tables.frames().iter().filter(|frame| {
            tables.string(frame.name) == row.name
                && frame.file.map(|file| tables.string(file)) == row.file.as_deref()
        });
        let first_line = frames.filter_map(|frame| frame.line).min();
        let source = row.file.clone().filter(|path| is_embedded(session, path));
        Some(FunctionDetail {
            figures: figures([
                ("Self", Some(with_share(row.own, whole, &unit))),
                ("Total", Some(with_share(row.total, whole, &unit))),
            ]),
            place: row.module.iter().chain(&row.file).cloned().collect::<Vec<_>>().join(" · "),
            function: Function {
                name: row.name.clone(),
                library: row.module.clone(),
                source: source.map(|path| (path, first_line)),
            },
        })
    }
}
