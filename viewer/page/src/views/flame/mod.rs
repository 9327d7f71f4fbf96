//! The flamegraph.

mod chart;
mod geometry;
mod input;
mod preview;
mod search;
mod toolbar;

use std::ops::Range;

use leptos::prelude::*;
use perfolio_viewer_protocol::*;

use self::geometry::{Geometry, ROW_HEIGHT};
pub(super) use self::preview::preview;
use crate::state::{Answer, App};
use crate::widgets::{Point, Surface};

const CALLERS_SHOWN: u32 = 4;

pub(super) fn view(app: App, _: &Summary) -> AnyView {
    let flame = Flame::new(app, app.scope);
    view! {
        <div class="toolbar">{flame.controls()}</div>
        {super::notices(app, DataKind::Profile)}
        {flame.chart()}
    }
    .into_any()
}

/// The frame under the pointer or the keyboard's cursor.
#[derive(Clone, PartialEq)]
struct Pointed {
    tile: Tile,
    /// Where the pointer is; `None` for the keyboard.
    at: Option<Point>,
}

#[derive(Clone, Copy)]
pub(super) struct Flame {
    app: App,
    surface: Surface,
    graph: Memo<Graph>,
    search: Memo<Search>,
    located: Answer<Located>,
    geometry: Memo<Option<Geometry>>,
    picture: Answer<Picture>,
    pointed: RwSignal<Option<Pointed>>,
    /// The context menu's place in the window, and its function.
    menu: RwSignal<Option<(Point, Function)>>,
}

impl Flame {
    pub(super) fn new(app: App, scope: Memo<Scope>) -> Self {
        let (inverted, unfolded, zoom) =
            (app.flag(Key::Inverted), app.flag(Key::Unfolded), app.param(Key::Zoom));
        let graph = Memo::new(move |_| Graph { scope: scope.get(), inverted: inverted.get() });
        let search = Memo::new(move |_| app.route.with(Route::search));
        let located = app.watch(move || {
            Some(Locate { graph: graph.get(), address: zoom.get(), unfolded: unfolded.get() })
        });
        let surface = Surface::new();
        let geometry = Memo::new(move |_| {
            Some(geometry(&app.route.read(), &*located.get()?, surface.size.get()))
        });
        let picture = watch_picture(app, located, geometry, search);
        let (pointed, menu) = (RwSignal::new(None), RwSignal::new(None));
        Effect::new(move |_| graph.with(|_| pointed.set(None)));
        Self { app, surface, graph, search, located, geometry, picture, pointed, menu }
    }

    fn zoom_to(self, address: &str) {
        self.app.choose(Key::Zoom, address, &[Key::Span, Key::Row]);
    }

    /// Moves the camera. The address holds the span relative to the zoomed frame.
    fn look_at(self, span: Range<f64>, scroll: f64) {
        let Some(located) = self.located.get_untracked() else { return };
        let width = located.span.end - located.span.start;
        let [start, end] = [span.start, span.end].map(|edge| (edge - located.span.start) / width);
        let row = scroll.max(0.0) / ROW_HEIGHT;
        let row = if row == first_row(&located) { String::new() } else { format!("{row:.2}") };
        self.app.adjust(&|route| {
            route.set_span(start..end);
            route.set(Key::Row, &row);
        });
    }

    /// Asks about a node of the picture on screen.
    fn describe(self, node: u32, then: impl FnOnce(Described) + 'static) {
        let is_current = !self.app.live.is_updating.get_untracked();
        if let Some(picture) = self.picture.get_untracked().filter(|_| is_current) {
            self.app.ask(Describe { graph: picture.graph.clone(), node }, then);
        }
    }
}

fn watch_picture(
    app: App,
    located: Answer<Located>,
    geometry: Memo<Option<Geometry>>,
    search: Memo<Search>,
) -> Answer<Picture> {
    let (colour_by, normalised) = (app.colour_by(), app.flag(Key::Normalised));
    app.watch(move || {
        let (graph, viewport) = (located.get()?.graph.clone(), geometry.get()?.viewport()?);
        Some(GetPicture {
            graph,
            viewport,
            colour_by: colour_by.get(),
            search: search.get(),
            normalised: normalised.get(),
        })
    })
}

/// The graph starts scrolled so that a few callers of the zoomed frame are above it.
fn first_row(located: &Located) -> f64 {
    located.row.saturating_sub(CALLERS_SHOWN).into()
}

fn geometry(route: &Route, located: &Located, size: Point) -> Geometry {
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    let absolute = |edge: f64| {
        (located.span.start + edge * (located.span.end - located.span.start)).clamp(0.0, 1.0)
    };
    let span = route.span().map(|span| absolute(span.start)..absolute(span.end));

    let mut geometry = Geometry {
        span: span.filter(|span| span.start < span.end).unwrap_or(located.span.clone()),
        upward: route.get(Key::Shape) == "flame",
        ..Geometry::whole(located, size)
    };
    let farthest = f64::from(located.max_depth + 2) * ROW_HEIGHT - size.1;
    let row = number(route.get(Key::Row)).unwrap_or(first_row(located));
    geometry.scroll = (row * ROW_HEIGHT).min(farthest).max(0.0);
    geometry
}
