//! The queries beside the ranking of subjects.

use perfolio_analysis::{Selection, units};
use perfolio_viewer_protocol::{GetSubject, GetSubjectPasses, PATH_SEPARATOR, SubjectDetail};

use crate::context::Answer;
use crate::document::Document;
use crate::summary::figures;

/// How many of a subject's places are listed.
const PLACES: usize = 30;

impl Answer for GetSubject {
    fn answer(self, document: &Document) -> Option<SubjectDetail> {
        let (session, selection) = (document.session(&self.scope), &self.scope.selection);
        let rows = session.subjects(selection, self.listed);
        let wanted = self.key.split_once(PATH_SEPARATOR);
        let row = rows.iter().find(|row| Some((row.pass, &*row.name)) == wanted)?;
        let mut chosen = Selection { subject: Some(row.name.to_string()), ..selection.clone() };
        if chosen.pass.last().is_none_or(|pass| pass != row.pass) {
            chosen.pass = vec![row.pass.into()];
        }
        let mut places = session.subject_places(&chosen);
        places.truncate(PLACES);
        Some(SubjectDetail {
            key: [row.pass, PATH_SEPARATOR, &row.name].concat(),
            pass: row.pass.into(),
            name: row.name.to_string(),
            cost: row.cost_in_words(),
            figures: figures([
                ("Total", Some(units::duration(row.total_ns))),
                ("Self", Some(units::duration(row.self_ns))),
                ("Calls", Some(units::count(row.calls))),
                ("Mean call", row.total_ns.checked_div(row.calls).map(units::duration)),
            ]),
            places,
            warning: session.subject_calls_warning(&chosen),
        })
    }
}

impl Answer for GetSubjectPasses {
    fn answer(self, document: &Document) -> Vec<String> {
        document.session(&self.0).passes_with_subjects(&self.0.selection)
    }
}
