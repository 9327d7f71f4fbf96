//! Exported files.

use js_sys::{Array, Uint8Array};
use perfolio_bundle::{Bundle, Effort};
use perfolio_formats::{Export, Request, export, html};
use perfolio_viewer_protocol::{Format, GetFormats, GetSiteFiles, MakeFile, Route, Scope, Side};
use web_sys::Blob;

use super::redacted::Redacted;
use crate::blob_reader::BlobReader;
use crate::context::{Answer, Context, Handle};
use crate::document::Document;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The data on screen, or one side of it for a format that cannot show two.
fn scope(document: &Document, route: &Route, format: Export) -> Scope {
    if format.compares() { route.graph(document.comparison.is_some()).scope } else { route.scope() }
}

fn request<'a>(document: &'a Document, scope: &'a Scope) -> Request<'a> {
    Request {
        profile: document.profile(scope),
        transforms: &scope.transforms,
        comparison: document.compared(scope),
        ..Request::new(document.session(scope), &scope.selection)
    }
}

impl Answer for GetFormats {
    fn answer(self, document: &Document) -> Vec<(String, String)> {
        let route = Route::parse(&self.0);
        let describe = |format: Export| {
            let scope = scope(document, &route, format);
            let side = match scope.side {
                Side::Before => Some("Before only"),
                Side::After => document.before.as_ref().map(|_| "After only"),
                Side::Both => None,
            };
            let omissions: Vec<&str> =
                side.into_iter().chain(format.omission(request(document, &scope))).collect();
            format
                .has_data(document.session(&scope))
                .then(|| (format.name().into(), omissions.join(", ")))
        };
        Export::ALL.into_iter().filter_map(describe).collect()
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
    match &query.format {
        Format::Bundle => {
            let bytes = match document.bundles()[..] {
                [before, after] => Bundle::of_sides(before, after)?.to_bytes(Effort::Quick)?,
                _ => document.after.bundle().to_bytes(Effort::Quick)?,
            };
            Ok((bytes, "perfolio"))
        }
        Format::Html(redaction) => {
            let Redacted { document, route, .. } = Redacted::new(document, &route, *redaction)?;
            let files = attached.iter().map(BlobReader::read_all).collect::<Result<Vec<_>, _>>()?;
            let site = |name: &str| {
                Some(&files.get(html::SITE_FILES.iter().position(|file| *file == name)?)?[..])
            };
            Ok((
                html::single_file(site, &document.bundles(), &route.fragment())?.into_bytes(),
                "html",
            ))
        }
        Format::Foreign(name) => {
            let format = Export::ALL.into_iter().find(|format| format.name() == name);
            let (format, mut bytes) = (format.ok_or("there is no such format")?, Vec::new());
            export(format, request(document, &scope(document, &route, format)), &mut bytes)?;
            Ok((bytes, format.extension()))
        }
    }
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
