//! A few rows of the flamegraph that do not move, for the overview.

use leptos::prelude::*;
use perfolio_viewer_protocol::{Graph, Locate, Search, Tile};

use super::geometry::{Geometry, ROW_HEIGHT};
use super::watch_picture;
use crate::state::App;
use crate::widgets::Surface;

/// How many rows are searched for the one where the graph fans out.
const ROWS: u32 = 36;
/// A row fans out when it has this many frames wide enough for a label.
const FANNED_OUT: usize = 6;
const ROWS_ABOVE: u32 = 2;
/// The upper half of the rows shown is at least this full.
const FULL: f64 = 0.75;

/// The first row to show: a little above where the graph fans out, and no lower than fills `rows`.
fn first_row(tiles: &[Tile], rows: u32) -> u32 {
    let labelled = || tiles.iter().filter(|tile| !tile.label.is_empty());
    let fanned =
        (0..ROWS).find(|row| labelled().filter(|tile| tile.row == *row).count() >= FANNED_OUT);
    let end = labelled().map(|tile| tile.row + 2).max().unwrap_or(0);
    let width = |row| -> f64 {
        let in_row = tiles.iter().filter(|tile| tile.row == row);
        in_row.map(|tile| tile.span.end - tile.span.start).sum()
    };
    let thinned = (0..ROWS).find(|row| width(*row) < FULL).unwrap_or(ROWS);
    let above = fanned.unwrap_or(ROWS).saturating_sub(ROWS_ABOVE);
    above.min(thinned.saturating_sub(rows / 2)).min(end.saturating_sub(rows))
}

pub(crate) fn preview(app: App) -> AnyView {
    let surface = Surface::new();
    let located = app.watch(move || {
        let graph = Graph { scope: app.scope.get(), inverted: false };
        Some(Locate { graph, address: String::new(), unfolded: false })
    });
    let geometry = Memo::new(move |_| {
        Some(Geometry::whole(
            &*located.get()?,
            (surface.size.get().0, f64::from(ROWS) * ROW_HEIGHT),
        ))
    });
    let picture = watch_picture(app, located, geometry, Memo::new(|_| Search::default()));
    surface.paint(app, move |painter| {
        if let Some((mut geometry, picture)) = geometry.get().zip(picture.get()) {
            let first = first_row(&picture.tiles, (painter.height / ROW_HEIGHT) as u32);
            geometry.scroll = f64::from(first) * ROW_HEIGHT;
            geometry.draw_boxes(painter, &picture.tiles);
            geometry.draw_labels(painter, &picture.tiles);
        }
    });
    let height = move || {
        let rows = located.get().map_or(ROWS, |located| located.max_depth + 2);
        format!("max-height:{}px", f64::from(rows) * ROW_HEIGHT)
    };
    surface
        .picture("surface preview", "A part of the flamegraph".into())
        .attr("style", height)
        .into_any()
}
