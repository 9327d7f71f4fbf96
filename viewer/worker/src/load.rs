//! Reading files and links into a document.

use perfolio_analysis::Session;
use perfolio_bundle::Bundle;
use perfolio_formats::{Importer, link};
use perfolio_viewer_protocol::{Arrangement, Input, Load, Opened};
use web_sys::Blob;

use crate::blob_reader::BlobReader;
use crate::document::Document;
use crate::summary::summarise;
use crate::{Context, Handle, run_list};

type File<'a> = (&'a Input, &'a Blob);

impl Handle for Load {
    fn handle(self, context: &mut Context) -> Result<Opened, String> {
        let files: Vec<File> = self.inputs.iter().zip(&context.attached).collect();
        let mut done = 0.0;
        let mut read = |files: &[File]| read(files, &mut done).map(Session::new);
        let (before, after, before_inputs) = match self.arrangement {
            _ if !self.compared_runs.is_empty() => (None, read(&files)?, 0),
            Arrangement::Split(count @ 1..) => {
                let (before, after) = files.split_at((count as usize).min(files.len()));
                (Some(read(before)?), read(after)?, count)
            }
            Arrangement::Guess if files.len() == 2 => {
                match (read(&files[..1]), read(&files[1..])) {
                    (Ok(before), Ok(after)) if are_alike(&before, &after) => {
                        (Some(before), after, 1)
                    }
                    // Some files, such as a backend's gate counts, can be read only beside another.
                    _ => (None, read(&files)?, 0),
                }
            }
            _ => (None, read(&files)?, 0),
        };
        let sides = match (&before, self.compared_runs.as_str()) {
            (None, "") => after.bundle().compared_sides(),
            (None, runs) => Some(run_list::sides(after.bundle(), runs)?),
            (Some(_), _) => None,
        };
        let (before, after) = match sides {
            Some([before, after]) => (Some(Session::new(before)), Session::new(after)),
            None => (before, after),
        };
        // A side that is a comparison itself would add its two sides up.
        let one_side = |session: Session, side: usize| match session.bundle().compared_sides() {
            Some(sides) if before_inputs > 0 => {
                sides.into_iter().nth(side).map_or(session, Session::new)
            }
            _ => session,
        };
        let (before, after) = (before.map(|it| one_side(it, 0)), one_side(after, 1));
        let inputs = self.inputs.split_at((before_inputs as usize).min(self.inputs.len()));
        let inputs = if before_inputs > 0 { inputs } else { (&[][..], &[][..]) };
        let opened = Opened {
            before: before.as_ref().map(|before| summarise(before, inputs.0)),
            after: summarise(&after, inputs.1),
            before_inputs,
        };
        let document = Document::new(before, after);
        context.document =
            Some(document.map_err(|cause| format!("The two cannot be compared: {cause}."))?);
        Ok(opened)
    }
}

fn read(files: &[File], done: &mut f64) -> Result<Bundle, String> {
    if let [(Input { is_link: true, .. }, blob)] = files {
        let data = BlobReader::read_all(blob)?;
        return link::decode(&String::from_utf8_lossy(&data)).map_err(|error| error.to_string());
    }
    let mut importer = Importer::new();
    for (input, blob) in files {
        let reader = BlobReader::new(blob, Some(*done));
        importer.add(&input.name, reader).map_err(|error| error.to_string())?;
        *done += blob.size();
    }
    importer.finish().map_err(|error| error.to_string())
}

/// Whether two sessions hold the same kind of data, so that one can be compared with the other.
fn are_alike(a: &Session, b: &Session) -> bool {
    let origin = |session: &Session| Some(session.bundle().runs().first()?.info.origin.clone());
    let unit = |session: &Session| Some(session.profiles().first()?.unit.clone());
    match (unit(a), unit(b)) {
        (Some(a), Some(b)) if a == b => true,
        (a_unit, b_unit) => origin(a) == origin(b) && a_unit.is_some() == b_unit.is_some(),
    }
}
