//! A flamegraph that stands alone. It has the page's boxes and colours, with the root at the top.
//!
//! It is drawn from the call tree. Libraries that draw one take folded text, whose size is the
//! square of the stacks' depth.

mod boxes;

use std::io::{self, Write};

use hashbrown::HashMap;
use perfolio_analysis::view::{ColourBy, Colours, Outline, short_name};
use perfolio_analysis::{ESTIMATED_STACKS, shortened_to, units};
use perfolio_bundle::{FrameId, Unit};

use self::boxes::{Placed, place};
use super::error::ExportError;
use super::request::Request;
use crate::tables::printable;

/// Zooming and searching, for a browser.
const SCRIPT: &str = include_str!("flame.js");
const STYLE: &str = "text{font:12px system-ui,sans-serif;fill:#1b1d22}\
    #title{font-size:16px;font-weight:600}#note{fill:#5b6270}#search{text-anchor:end;cursor:pointer}\
    g{cursor:pointer}g rect{stroke:#fff;stroke-width:.5}g:hover rect{stroke:#1b1d22}.match rect{fill:#fbc94a}";
/// The light theme's colours, by [`Colours::of`].
const FILLS: [&str; 9] = [
    "#f8bd7f", "#9cc3f0", "#93d6bf", "#eeb0cb", "#eadd8c", "#c2b5ef", "#aee1f0", "#f2a38f",
    "#d2d7df",
];
const QUIET: [f64; 3] = [231.0, 234.0, 239.0];
const WORSE: [f64; 3] = [240.0, 132.0, 82.0];
const BETTER: [f64; 3] = [94.0, 168.0, 230.0];

// In pixels. The script has the first three too.
const WIDTH: f64 = 1200.0;
const PADDING: f64 = 4.0;
const LETTER_WIDTH: f64 = 6.8;
const ROW_HEIGHT: u64 = 18;
const HEADER_HEIGHT: u64 = 52;
/// The most characters of a name in a tooltip.
const LONGEST_NAME: usize = 1000;

pub(super) fn write(request: Request<'_>, out: &mut dyn Write) -> Result<(), ExportError> {
    let (info, session) = (request.info()?, request.session);
    let mut outline = Outline::new(request.call_tree(), false);
    let whole = outline.tree().total();
    if whole == 0 {
        return Err(ExportError::NoStacks);
    }
    let boxes = place(session, &mut outline, request.order);
    let rows = boxes.iter().map(|placed| u64::from(placed.node.depth) + 1).max().unwrap_or(0);
    let height = HEADER_HEIGHT + rows * ROW_HEIGHT;
    let parts = [vec![format!("{}: {}", request.title(), info.name)], request.restrictions()];
    let title = xml_text(&shortened_to(&parts.concat().join(" · "), LONGEST_NAME));
    let note = match session.has_estimated_stacks(request.profile) {
        true => ESTIMATED_STACKS,
        false => "Click a box to zoom to it, and the top one to see all again.",
    };
    writeln!(
        out,
        r##"<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">
<style>{STYLE}</style>
<rect width="100%" height="100%" fill="#fff"/>
<text id="title" x="{PADDING}" y="22">{title}</text>
<text id="note" x="{PADDING}" y="42">{note}</text>
<text id="search" x="{}" y="42">Search</text>"##,
        WIDTH - PADDING
    )?;
    let colours = Colours::new(session, request.profile, ColourBy::Module);
    let mut painter = Painter { request, unit: &info.unit, whole, colours, names: HashMap::new() };
    for placed in &boxes {
        painter.draw(placed, outline.group_totals(placed.id), out)?;
    }
    Ok(writeln!(out, "<script><![CDATA[\n{SCRIPT}]]></script>\n</svg>")?)
}

struct Painter<'a> {
    request: Request<'a>,
    unit: &'a Unit,
    whole: u64,
    colours: Colours,
    /// Each frame's name for its tooltip, as XML, and the shorter one for its box.
    names: HashMap<Option<FrameId>, (String, String)>,
}

impl Painter<'_> {
    /// `sides` are the box's weights in a comparison.
    fn draw(&mut self, placed: &Placed, sides: &[u64], out: &mut dyn Write) -> io::Result<()> {
        let (session, node) = (self.request.session, &placed.node);
        let share = units::share(node.total, self.whole);
        let (figures, fill) = match self.request.comparison {
            Some(comparison) => {
                let change = comparison.change(sides, None);
                let [before, after] = change.sides.map(|side| {
                    side.map_or(units::NOT_MEASURED.into(), |mean| units::measure(mean, self.unit))
                });
                (
                    format!("{before} → {after}, {}", change.relative_in_words()),
                    tint(change.strength()),
                )
            }
            None => {
                let amount = units::amount_with_unit(node.total, self.unit);
                let colour =
                    node.frame.map_or(FILLS.len() - 1, |frame| self.colours.of(frame).into());
                (format!("{amount}, {}", units::percent(share)), FILLS[colour].to_owned())
            }
        };
        let (name, label) = self.names.entry(node.frame).or_insert_with(|| {
            let name = shortened_to(node.frame.map_or("all", |it| session.label(it)), LONGEST_NAME);
            (xml_text(&name), short_name(&name))
        });
        let (x, width) = (units::share(placed.start, self.whole) * WIDTH, share * WIDTH);
        let y = HEADER_HEIGHT + u64::from(node.depth) * ROW_HEIGHT;
        writeln!(
            out,
            r#"<g><title>{name} ({})</title><rect x="{x:.5}" y="{y}" width="{width:.5}" height="{ROW_HEIGHT}" fill="{fill}"/><text x="{:.1}" y="{}">{}</text></g>"#,
            xml_text(&figures),
            x + PADDING,
            y + 13,
            xml_text(&fitted(label, width))
        )
    }
}

/// As much of a label as a box has room for.
fn fitted(label: &str, width: f64) -> String {
    match ((width - 2.0 * PADDING) / LETTER_WIDTH) as usize {
        ..3 => String::new(),
        room if label.chars().nth(room).is_none() => label.into(),
        room => label.chars().take(room - 1).chain(['…']).collect(),
    }
}

/// The colour of a change of this [strength](perfolio_analysis::diff::Change::strength).
fn tint(strength: f64) -> String {
    let full = if strength > 0.0 { WORSE } else { BETTER };
    let mixed = |at: usize| (QUIET[at] + (full[at] - QUIET[at]) * strength.abs()) as u8;
    format!("#{:02x}{:02x}{:02x}", mixed(0), mixed(1), mixed(2))
}

fn xml_text(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
