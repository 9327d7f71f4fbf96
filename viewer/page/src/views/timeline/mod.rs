//! Passes, sampled stacks and waits in time order per thread, with the counters beneath.

mod input;
mod layout;

use leptos::prelude::*;
use perfolio_analysis::{TimeRange, units};
use perfolio_viewer_protocol::{
    GetBlocks, GetLanes, GetTracks, Key, LaneBlocks, Lanes, Route, Scope, Summary, Track,
};

use self::layout::Placed;
use super::tracks;
use crate::state::{Answer, App};
use crate::widgets::{
    Icon, Painter, Point, Surface, TimeAxis, act, button, menu, time_label, tooltip,
};

const AXIS_HEIGHT: f64 = 22.0;
const PHASES_HEIGHT: f64 = 20.0;
const TRACK_HEIGHT: f64 = 40.0;
/// Counters take at most this share of the height.
const TRACKS_SHARE: f64 = 0.35;

#[derive(Clone, Copy)]
struct Timeline {
    app: App,
    surface: Surface,
    lanes: Memo<Option<Lanes>>,
    axis: Memo<Option<TimeAxis>>,
    tracks: Answer<Vec<Track>>,
    /// The part of the surface's height in which lanes scroll.
    area: Memo<(f64, f64)>,
    scroll: RwSignal<f64>,
    expanded: RwSignal<Vec<usize>>,
    placed: Memo<Vec<Placed>>,
    blocks: Answer<Vec<LaneBlocks>>,
    pointer: RwSignal<Option<Point>>,
    menu: RwSignal<Option<(Point, input::Hit)>>,
}

/// The window in the address, or else the selected time or phase, or else the whole run.
fn visible(route: &Route, lanes: &Lanes) -> TimeRange {
    let phase = lanes
        .phases
        .iter()
        .find(|phase| phase.name == route.get(Key::Phase))
        .map(|phase| phase.range);
    let whole = TimeRange::lasting(0, lanes.duration_ns);
    let wanted = route.time(Key::Window).or(route.time(Key::Time)).or(phase);
    wanted
        .map(|range| range.intersect(whole))
        .filter(|range| range.duration_ns() > 0)
        .unwrap_or(whole)
}

impl Timeline {
    fn new(app: App) -> Self {
        let (surface, colour_by) = (Surface::new(), app.colour_by());
        let scope = Memo::new(move |_| Scope {
            profile: String::new(),
            transforms: Vec::new(),
            ..app.scope.get()
        });
        let lanes = app.watch(move || Some(GetLanes(scope.get())));
        let lanes = Memo::new(move |_| lanes.get().and_then(|lanes| (*lanes).clone()));
        let axis = Memo::new(move |_| {
            let (range, width) =
                (visible(&app.route.read(), lanes.read().as_ref()?), surface.size.get().0);
            (width > 0.0).then_some(TimeAxis { range, width })
        });
        let tracks = app.watch(move || {
            axis.get().map(|axis| GetTracks {
                scope: scope.get(),
                range: Some(axis.range),
                slices: (axis.width / tracks::SLICE_WIDTH) as u32,
            })
        });
        let area = Memo::new(move |_| {
            let has_phases = lanes.read().as_ref().is_some_and(|lanes| !lanes.phases.is_empty());
            let (height, count) =
                (surface.size.get().1, tracks.get().map_or(0, |tracks| tracks.len()));
            (
                AXIS_HEIGHT + if has_phases { PHASES_HEIGHT } else { 0.0 },
                height - (count as f64 * TRACK_HEIGHT).min(height * TRACKS_SHARE),
            )
        });
        let (scroll, expanded) = (RwSignal::new(0.0), RwSignal::new(Vec::new()));
        let placed = Memo::new(move |_| {
            let ((top, bottom), lanes) = (area.get(), lanes.read());
            let lanes = lanes.as_ref().map_or(&[][..], |lanes| &lanes.lanes);
            Placed::all(
                lanes,
                &expanded.read(),
                Placed::fitting_rows(lanes, bottom - top),
                top - scroll.get(),
            )
        });
        let blocks = app.watch(move || {
            let (axis, bottom, placed) = (axis.get()?, area.get().1, placed.read());
            let shown = placed.iter().filter(|lane| lane.bottom() > 0.0 && lane.top < bottom);
            Some(GetBlocks {
                scope: scope.get(),
                colour_by: colour_by.get(),
                windows: shown.map(|lane| lane.window(axis, bottom)).collect(),
            })
        });
        let (pointer, menu) = (RwSignal::new(None), RwSignal::new(None));
        Self {
            app,
            surface,
            lanes,
            axis,
            tracks,
            area,
            scroll,
            expanded,
            placed,
            blocks,
            pointer,
            menu,
        }
    }

    fn draw(self, painter: &Painter) -> Option<()> {
        let (axis, (top, bottom), palette) = (self.axis.get()?, self.area.get(), &painter.palette);
        let blocks = self.blocks.get().unwrap_or_default();
        axis.draw(painter, 0.0, bottom, -AXIS_HEIGHT);
        for lane in
            self.placed.read().iter().filter(|lane| lane.bottom() > top && lane.top < bottom)
        {
            lane.draw(
                painter,
                axis,
                blocks.iter().find(|blocks| blocks.lane as usize == lane.index),
            );
        }
        painter.colour(palette.surface).rect(0.0, 0.0, painter.width, top);
        painter.rect(0.0, bottom, painter.width, painter.height - bottom);
        axis.draw(painter, 0.0, top, AXIS_HEIGHT / 2.0);
        let phase = self.app.scope.get().selection.phase.unwrap_or_default();
        axis.draw_phases(
            painter,
            &self.lanes.read().as_ref()?.phases,
            &phase,
            AXIS_HEIGHT,
            PHASES_HEIGHT - 2.0,
        );
        self.draw_scrollbar(painter);
        let tracks = self.tracks.get()?;
        let height = (painter.height - bottom) / tracks.len() as f64;
        for (at, track) in tracks.iter().enumerate() {
            let y = bottom + at as f64 * height;
            painter.colour(palette.line).rect(0.0, y, painter.width, 1.0);
            painter.faded(0.7, || {
                tracks::draw(painter, axis, track, tracks::colour(at), y + height, height - 4.0)
            });
            let label =
                format!("{} · peak {}", track.event, tracks::rate(track, tracks::peak(track)));
            painter.colour(palette.text).text(&label, 5.0, y + 11.0, painter.width);
        }
        Some(())
    }

    /// The height of all lanes together.
    fn length(self) -> f64 {
        self.placed.with_untracked(|placed| {
            placed.last().zip(placed.first()).map_or(0.0, |(last, first)| last.bottom() - first.top)
        })
    }

    fn draw_scrollbar(self, painter: &Painter) {
        let (top, bottom) = self.area.get();
        let scale = (bottom - top) / self.length();
        if scale < 1.0 {
            let thumb = || {
                painter.rect(
                    painter.width - 4.0,
                    top + self.scroll.get() * scale,
                    4.0,
                    ((bottom - top) * scale).max(8.0),
                )
            };
            painter.colour(painter.palette.muted).faded(0.6, thumb);
        }
    }
}

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let (timeline, has_runs) = (Timeline::new(app), summary.runs.len() > 1);
    let surface = timeline.surface;
    surface.paint(app, move |painter| _ = timeline.draw(painter));
    timeline.listen();
    let extent = move || {
        let (range, lanes) = (timeline.axis.get()?.range, timeline.lanes.get()?);
        let [start, end] =
            [range.start_ns, range.end_ns].map(|time| time_label(time, range.duration_ns() / 100));
        let run = if has_runs { format!("{} · ", lanes.run) } else { String::new() };
        Some(format!("{run}{} from {start} to {end}", units::duration(range.duration_ns())))
    };
    let select = act(move || {
        timeline
            .axis
            .get_untracked()
            .into_iter()
            .for_each(|axis| app.go(&|route| route.set_time(Key::Time, axis.range)))
    });
    let close = act(move || timeline.menu.set(None));
    view! {
        <div class="toolbar">
            {button("button", Icon::FILTER, "Select this time", select)}
            {button("button", Icon::UNDO, "Whole run", act(move || timeline.show_all()))}
            <span class="muted number clip">{extent}</span>
        </div>
        <div class="surface timeline" node_ref=surface.node tabindex="0" role="application"
            aria-label="Timeline: arrow keys pan, plus and minus zoom, Enter expands the stacks">
            <canvas node_ref=surface.canvas />
        </div>
        <div class="footer">
            <ul class="legend" aria-label="Legend">
                <li><span class="swatch wait" />"off the CPU"</li>
                <li>"Strong colours are passes; pale ones are sampled stacks."</li>
            </ul>
            <span class="wide-only">"Wheel to zoom · drag to pan · click a block for more"</span>
        </div>
        {tooltip(Memo::new(move |_| timeline.tip()))}
        {move || timeline.menu.get().map(|(at, hit)| menu(Some(at), timeline.actions(hit), close))}
    }
    .into_any()
}
