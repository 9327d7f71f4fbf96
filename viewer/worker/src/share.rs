//! Links and exported files.

use std::collections::BTreeSet;

use js_sys::{Array, Uint8Array};
use perfolio_analysis::view::{Outline, Pattern};
use perfolio_analysis::{Disclosure, OrderByKey, Redaction, Session, View, units};
use perfolio_bundle::Effort;
use perfolio_formats::{Export, export, html, link};
use perfolio_viewer_protocol::*;
use web_sys::Blob;

use crate::blob_reader::BlobReader;
use crate::context::{Answer, Context, Handle};
use crate::document::Document;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// How many of a search's matches keep their exact totals in a link.
const PINNED_MATCHES: usize = 20;

impl Answer for GetDisclosure {
    fn answer(self, document: &Document) -> Disclosed {
        let sides: Vec<_> =
            document.sides().iter().map(|side| Disclosure::of(side.bundle())).collect();
        let line = |part: fn(&Disclosure) -> &Vec<String>| {
            let mut all: Vec<&String> = sides.iter().flat_map(part).collect();
            all.order_by(Ord::cmp);
            all.dedup();
            match all[..] {
                [] => String::new(),
                [only] => only.clone(),
                [first, ..] => format!("{}, such as {first}", units::count(all.len() as u64)),
            }
        };
        let dropped: BTreeSet<&str> = (document.sides().into_iter())
            .flat_map(|side| side.bundle().dropped_section_warnings())
            .collect();
        Disclosed {
            dropped: dropped.into_iter().map(String::from).collect(),
            hosts: line(|side| &side.hosts),
            commands: line(|side| &side.commands),
            paths: line(|side| &side.paths),
            sources: line(|side| &side.sources),
            code: line(|side| &side.code),
        }
    }
}

/// What a route looks at.
fn view(document: &Document, route: &Route) -> View {
    let graph = route.graph(document.comparison.is_some());
    let zoom = document.zoomed_path(&graph, route.get(Key::Zoom));
    let matches = route.has(Key::Search).then(|| document.matches(&graph, &route.search()));
    let (session, outline) = (document.session(&graph.scope), document.outline(&graph));
    let mut outline = outline.borrow_mut();
    let chosen = [Key::Item, Key::Procedure].map(|key| route.get(key).split(PATH_SEPARATOR));
    let mut pinned: Vec<String> =
        chosen.into_iter().flatten().filter(|name| !name.is_empty()).map(Into::into).collect();
    if let Some(Ok(matches)) = matches.as_deref() {
        for index in 0..PINNED_MATCHES {
            let frame =
                outline.stop(session, matches, index).and_then(|id| outline.node(id)?.frame);
            pinned.extend(frame.map(|frame| session.label(frame).into()));
        }
    }
    let code = (route.view() == Some(ViewId::Source))
        .then(|| GetCode(graph.scope.clone(), route.code_choice()).answer(document))
        .flatten();
    pinned.extend(code.as_ref().map(|page| page.function.clone()));
    let code = code.map(|page| page.part);
    let Scope { profile, selection, transforms, .. } = graph.scope;
    let profile = session.profile_named(&profile).map(|_| profile);
    let shows_stacks = matches!(route.view(), Some(ViewId::Flame | ViewId::Functions))
        || graph.scope.side == Side::Both;
    View {
        profile,
        selection,
        transforms,
        shows_stacks,
        inverted: graph.inverted,
        zoom,
        subjects: route.subject_listing(),
        pinned,
        code,
    }
}

/// The route with the names that a redacted bundle has.
fn redacted(
    document: &Document,
    route: &Route,
    view: &View,
    redaction: Redaction,
) -> Outcome<Route> {
    let scope = route.graph(document.comparison.is_some()).scope;
    let original = document.session(&scope);
    let (mut clean, after) = (route.clone(), view.clone().redacted(redaction, original));
    clean.set(Key::Process, after.selection.process.as_deref().unwrap_or(""));
    for key in
        [Key::Profile, Key::Run, Key::Phase, Key::Subject, Key::Search, Key::Filter, Key::Procedure]
    {
        clean.set(key, &redaction.name(route.get(key)));
    }
    for key in [Key::Item, Key::Function] {
        let names = route.get(key).split(PATH_SEPARATOR);
        let names: Vec<String> = names.map(|name| redaction.label(original, name)).collect();
        clean.set(key, &names.join(PATH_SEPARATOR));
    }
    if let Pattern::Exact(label) = Pattern::plain(route.get(Key::Search)) {
        clean.set(Key::Search, &format!("\"{}\"", redaction.label(original, &label)));
    }
    clean.set(Key::Pass, &after.selection.pass.join(PATH_SEPARATOR));
    clean.set(Key::Process, after.selection.process.as_deref().unwrap_or_default());
    clean.set_transforms(&after.transforms);
    if redaction.paths && route.view() == Some(ViewId::Source) {
        clean.set(Key::Item, units::file_name(route.get(Key::Item)));
    }
    if after.zoom != view.zoom || view.selection.run.is_some() {
        let session = Session::new(redaction.apply(original.bundle())?);
        let run = original.run_labels().iter().position(|label| label == route.get(Key::Run));
        clean.set(Key::Run, run.map_or("", |run| &session.run_labels()[run]));
        let tree = session.call_tree(
            document.profile(&scope),
            &clean.scope().selection,
            &after.transforms,
        );
        let mut outline = Outline::new(tree, view.inverted);
        let zoomed = outline.find(&session, &after.zoom);
        clean.set(Key::Zoom, &outline.address(&session, zoomed));
    }
    Ok(clean)
}

fn make_link(query: &MakeLink, document: &Document) -> Outcome<SharedLink> {
    const SECOND: &str = "&compare-data=";
    let route = Route::parse(&query.view);
    let view = view(document, &route);
    let page = format!(
        "{}#{}",
        query.base,
        redacted(document, &route, &view, query.redaction)?.fragment()
    );
    let allowed = query.max_chars as usize;
    let encode =
        |session, page: &str, allowed| link::encode(session, &view, query.redaction, page, allowed);
    let link = match &document.before {
        None => encode(&document.after, &page, allowed)?,
        Some(before) => {
            let first = encode(before, &page, allowed.midpoint(page.len()))?;
            let second = encode(
                &document.after,
                "",
                allowed.saturating_sub(first.url.len() + SECOND.len()),
            )?;
            let url = first.url + SECOND + second.url.trim_start_matches("#data=");
            link::Link { url, left_out: second.left_out.or(first.left_out) }
        }
    };
    Ok(SharedLink { url: link.url, left_out: link.left_out, is_local: link::is_local(&query.base) })
}

impl Answer for MakeLink {
    fn answer(self, document: &Document) -> Result<SharedLink, String> {
        make_link(&self, document).map_err(|error| error.to_string())
    }
}

impl Answer for GetFormats {
    fn answer(self, document: &Document) -> Vec<String> {
        let formats =
            Export::ALL.into_iter().filter(|format| format.has_data(document.session(&self.0)));
        formats.map(|format| format.name().into()).collect()
    }
}

impl Answer for GetSiteFiles {
    fn answer(self, _: &Document) -> Vec<String> {
        html::SITE_FILES.map(Into::into).into()
    }
}

fn make_file(
    query: &MakeFile,
    document: &Document,
    attached: &[Blob],
) -> Outcome<(Vec<u8>, &'static str)> {
    let route = Route::parse(&query.view);
    let scope = route.scope();
    let session = document.session(&scope);
    match &query.format {
        Format::Bundle => {
            Ok((query.redaction.apply(session.bundle())?.to_bytes(Effort::Quick)?, "perfolio"))
        }
        Format::Html => Ok((make_html(query, document, &route, attached)?.into_bytes(), "html")),
        Format::Foreign(name) => {
            let format = Export::ALL.into_iter().find(|format| format.name() == name);
            let (format, mut bytes) = (format.ok_or("there is no such format")?, Vec::new());
            export(format, session, document.profile(&scope), &scope.selection, &mut bytes)?;
            Ok((bytes, format.extension()))
        }
    }
}

fn make_html(
    query: &MakeFile,
    document: &Document,
    route: &Route,
    attached: &[Blob],
) -> Outcome<String> {
    let files = attached.iter().map(BlobReader::read_all).collect::<Result<Vec<_>, _>>()?;
    let site =
        |name: &str| Some(&files.get(html::SITE_FILES.iter().position(|file| *file == name)?)?[..]);
    let sides = document.sides().into_iter().map(|side| query.redaction.apply(side.bundle()));
    let bundles = sides.collect::<Result<Vec<_>, _>>()?;
    let route = redacted(document, route, &view(document, route), query.redaction)?;
    Ok(html::single_file(site, &bundles.iter().collect::<Vec<_>>(), &route.fragment())?)
}

impl Handle for MakeFile {
    fn handle(self, context: &mut Context) -> Result<String, String> {
        let made = make_file(&self, context.document()?, &context.attached);
        let (bytes, extension) = made.map_err(|error| error.to_string())?;
        context.produced =
            Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(&bytes[..]))).ok();
        Ok(extension.into())
    }
}
