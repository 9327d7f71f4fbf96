//! A rehearsal of opening a profile.
//!
//! A browser first compiles WebAssembly quickly and badly, and improves a function once it has run
//! for long, for its next call. Opening a profile calls each of its long loops only once. So a small
//! made-up profile goes through them first, which halves the time to open a large bundle.

use std::error::Error;
use std::fmt::Write;

use perfolio_analysis::Session;
use perfolio_analysis::view::{ColourBy, Viewport};
use perfolio_bundle::{Bundle, Effort};
use perfolio_formats::Importer;
use perfolio_viewer_protocol::{GetChoices, GetPicture, Graph, Locate, Scope, Search, WarmUp};

use crate::context::{Answer, Context, Handle};
use crate::document::Document;

impl Handle for WarmUp {
    fn handle(self, _: &mut Context) -> Result<(), String> {
        rehearse().map_err(|error| error.to_string())
    }
}

fn rehearse() -> Result<(), Box<dyn Error>> {
    let mut text = String::new();
    for line in 0..4000 {
        for depth in 0..20 {
            let function = (line >> (12 - depth).max(0)) * 7 + depth * 300;
            write!(text, "module{}::Context<T>::function_{function};", function % 5)?;
        }
        text += "leaf 1\n";
    }
    let mut importer = Importer::new();
    importer.add("made up", text.as_bytes())?;
    let bundle = Bundle::from_bytes(&importer.finish()?.to_bytes(Effort::Quick)?)?;
    let document = Document::new(None, Session::new(bundle))?;
    let graph = Graph { scope: Scope::default(), inverted: false };
    GetChoices(Scope::default()).answer(&document);
    Locate { graph: graph.clone(), address: String::new(), unfolded: false }.answer(&document);
    let viewport = Viewport { span: 0.0..1.0, rows: 0..20, folded_around: None, columns: 300 };
    let search = Search { text: String::new(), is_regex: false };
    GetPicture { graph, viewport, colour_by: ColourBy::Module, search, normalised: false }
        .answer(&document);
    Ok(())
}
