//! A link to the view, and what it would give away.

use std::collections::BTreeSet;

use perfolio_analysis::{Disclosure, Screen};
use perfolio_formats::link::{self, Subject};
use perfolio_viewer_protocol::*;

use super::redacted::Redacted;
use super::view;
use crate::context::Answer;
use crate::document::Document;

const NO_SOURCES: &str = "The source text stays behind, so the link opens on the overview.";
const ONE_SIDE: &str = "A small link to the Source view holds only this side of the comparison.";
const LOST_TEXT: &str =
    "A search, filter or chip stays behind, since it names something that you removed.";

impl Answer for GetDisclosure {
    fn answer(self, document: &Document) -> Disclosed {
        let bundles = document.bundles();
        let dropped: BTreeSet<&str> =
            bundles.iter().flat_map(|it| it.dropped_section_warnings()).collect();
        Disclosed {
            details: Disclosure::of(&bundles),
            dropped: dropped.into_iter().map(String::from).collect(),
        }
    }
}

impl Answer for MakeLink {
    fn answer(self, document: &Document) -> Result<SharedLink, String> {
        make_link(&self, document).map_err(|error| error.to_string())
    }
}

fn make_link(query: &MakeLink, original: &Document) -> Result<SharedLink, link::Error> {
    let (base, allowed) = (link::viewer_address(&query.base)?, query.max_chars as usize);
    let redacted = Redacted::new(original, &Route::parse(&query.view), query.redaction);
    let Redacted { document, mut route, lost_text } =
        redacted.map_err(perfolio_bundle::Error::from)?;
    let mut warnings = Vec::from_iter(lost_text.then(|| LOST_TEXT.to_owned()));
    if route.view() == Some(ViewId::Source) && query.redaction.sources {
        route.clear(&[Key::View, Key::Item, Key::Line, Key::Function, Key::Part, Key::Instruction]);
        warnings.push(NO_SOURCES.into());
    }
    // A view alone is an address that waits for a file. This key tells a cut link from one.
    let page = |route: &Route| match *route == Route::default() {
        true => base.to_owned(),
        false => format!("{base}#{}", Route::of(&[(Key::Link, "1")]).with(route).fragment()),
    };
    let link = match link::whole(&document.bundles(), &page(&route), allowed) {
        Err(link::Error::TooLong { .. }) => {
            let mut view = view::of_route(&document, &mut route);
            let side = document.session(&route.scope());
            let subject = match (&document.comparison, &view.screen) {
                (None, _) => Subject::One(side),
                // The two sides may have different texts for one path.
                (Some(_), Screen::Source { .. }) => {
                    view.selection = route.scope().selection;
                    route.clear(&[Key::Side]);
                    warnings.push(ONE_SIDE.into());
                    Subject::One(side)
                }
                (Some(comparison), _) => Subject::Both(comparison),
            };
            link::folded(subject, view, &page(&route), allowed)?
        }
        link => link?,
    };
    Ok(SharedLink {
        url: link.url,
        left_out: link.left_out,
        warnings,
        is_local: link::is_local(base),
    })
}
