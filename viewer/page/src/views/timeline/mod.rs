//! Passes, sampled stacks and waits in time order per thread, with the counters beneath.

mod details;
mod input;
mod layout;
mod picture;

use leptos::prelude::*;
use perfolio_analysis::units;
use perfolio_analysis::view::{CounterTrack, LaneInfo};
use perfolio_viewer_protocol::*;

use self::layout::Placed;
use super::tracks;
use crate::state::{Answer, App};
use crate::widgets::{
    Binding, Icon, Point, Surface, TimeAxis, act, button, menu, outline, segments, select,
    time_label, tooltip,
};

const AXIS_HEIGHT: f64 = 22.0;
const PHASES_HEIGHT: f64 = 20.0;
const TRACK_HEIGHT: f64 = 40.0;
/// Counters take at most this share of the height.
const TRACKS_SHARE: f64 = 0.35;

/// Lanes of this `length`, moved up by `offset` within a `room`.
#[derive(Clone, Copy, PartialEq)]
struct Scroll {
    offset: f64,
    room: f64,
    length: f64,
}

#[derive(Clone, Copy)]
struct TimelineView {
    app: App,
    surface: Surface,
    has_runs: bool,
    lanes: Memo<Option<Lanes>>,
    axis: Memo<Option<TimeAxis>>,
    tracks: Answer<Vec<CounterTrack>>,
    /// The part of the surface's height in which lanes scroll.
    area: Memo<(f64, f64)>,
    scroll: Memo<Scroll>,
    placed: Memo<Vec<Placed>>,
    blocks: Answer<Vec<LaneBlocks>>,
    /// Where the pointer or the keyboard's cursor is.
    pointer: RwSignal<Option<Point>>,
    menu: RwSignal<Option<(Point, input::Hit)>>,
}

/// Lays the lanes out in an area, open and scrolled as the address says.
fn arrange(
    app: App,
    lanes: Memo<Option<Lanes>>,
    area: Memo<(f64, f64)>,
) -> (Memo<Scroll>, Memo<Vec<Placed>>) {
    let (toggled, mode, offset) = (app.toggled(), app.param(Key::Mode), app.param(Key::Scroll));
    let unscrolled = Memo::new(move |_| {
        let ((top, bottom), lanes, toggled) = (area.get(), lanes.read(), toggled.get());
        let lanes = lanes.as_ref().map_or(&[][..], |lanes| &lanes.lanes);
        let all_open = mode.get() == "whole";
        let is_open =
            |id| toggled.iter().find(|entry| entry.0 == id).map_or(all_open, |entry| entry.1);
        Placed::all(lanes, &is_open, Placed::fitting_rows(lanes, bottom - top), top)
    });
    let scroll = Memo::new(move |_| {
        let (top, bottom) = area.get();
        let (room, length) =
            (bottom - top, unscrolled.read().last().map_or(top, Placed::bottom) - top);
        let wanted = f64::from(offset.read().parse::<u32>().unwrap_or(0));
        Scroll { offset: wanted.min(length - room).max(0.0), room, length }
    });
    let placed = Memo::new(move |_| {
        let (mut lanes, offset) = (unscrolled.get(), scroll.get().offset);
        lanes.iter_mut().for_each(|lane| lane.top -= offset);
        lanes
    });
    (scroll, placed)
}

impl TimelineView {
    fn new(app: App, has_runs: bool) -> Self {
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
                (lanes.read().as_ref()?.visible(&app.route.read()), surface.size.get().0);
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
        let (scroll, placed) = arrange(app, lanes, area);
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
            has_runs,
            lanes,
            axis,
            tracks,
            area,
            scroll,
            placed,
            blocks,
            pointer,
            menu,
        }
    }

    fn toolbar(self, runs: &[String]) -> AnyView {
        let app = self.app;
        let extent = move || {
            let range = self.axis.get()?.range;
            let [start, end] = [range.start_ns, range.end_ns]
                .map(|time| time_label(time, range.duration_ns() / 100));
            Some(format!("{} from {start} to {end}", units::duration(range.duration_ns())))
        };
        let select_time = move || {
            if let Some(axis) = self.axis.get_untracked() {
                app.choose(Key::Time, &time_text(axis.range), &[]);
            }
        };
        let run = self.has_runs.then(|| {
            let value =
                Memo::new(move |_| self.lanes.get().map(|lanes| lanes.run).unwrap_or_default());
            let choice = app.choice(Key::Run, &[Key::Window, Key::Scroll, Key::Thread]);
            let options = runs.iter().map(|run| (run.clone(), run.clone())).collect();
            select("Run", options, Binding { value, ..choice })
        });
        let has_stacks = Memo::new(move |_| self.any_lane(|lane| !lane.stack_rows.is_empty()));
        let depths = move || {
            let mode = app.choice(Key::Mode, &[Key::Open, Key::Scroll]);
            let options = [("", "Compact"), ("whole", "Whole stacks")];
            has_stacks.get().then(|| segments("Stacks", &options, mode))
        };
        view! {
            <div class="toolbar">
                {run}
                {depths}
                {button("button", Icon::FILTER, "Select this time", act(select_time))}
                {button("button", Icon::UNDO, "Whole run", act(move || self.show_all()))}
                <span class="muted number clip wide-only">{extent}</span>
            </div>
        }
        .into_any()
    }

    fn any_lane(self, holds: fn(&LaneInfo) -> bool) -> bool {
        self.lanes.read().iter().flat_map(|lanes| &lanes.lanes).any(holds)
    }

    fn footer(self) -> AnyView {
        let order = move || {
            let lanes = self.lanes.read();
            let count = lanes.as_ref().filter(|lanes| lanes.is_ranked)?.lanes.len();
            Some(view! { <li>{units::counted(count as u64, "thread")}", the busiest first"</li> })
        };
        let has_both = move || {
            self.any_lane(|lane| lane.span_rows > 0)
                && self.any_lane(|lane| !lane.stack_rows.is_empty())
        };
        view! {
            <div class="footer">
                <ul class="legend" aria-label="Legend">
                    {order}
                    <li hidden=move || !self.any_lane(|lane| lane.waits)>
                        <span class="swatch wait" />"off the CPU"
                    </li>
                    <li hidden=move || !has_both()>
                        "Strong colours are passes; pale ones are sampled stacks."
                    </li>
                    <li hidden=move || !self.has_memory()>
                        "Click a moment in the charts to see what was live then."
                    </li>
                </ul>
                <span class="wide-only">
                    "Wheel to zoom · drag to pan and scroll · click a block for more"
                </span>
            </div>
        }
        .into_any()
    }
}

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let timeline = TimelineView::new(app, summary.runs.len() > 1);
    let surface = timeline.surface;
    surface.paint(app, move |painter| _ = timeline.draw(painter));
    timeline.listen();
    let pointed = move || {
        let spot = timeline.hit(timeline.pointer.get()?)?.spot;
        Some((spot.left, spot.top, spot.width(), spot.height))
    };
    let close = act(move || timeline.menu.set(None));
    view! {
        {timeline.toolbar(&summary.runs)}
        {super::notices(app, DataKind::Timeline)}
        <div class="surface timeline" node_ref=surface.node tabindex="0" role="application"
            aria-label="Timeline: arrow keys move between blocks, Enter opens a block's menu, plus and minus zoom">
            <canvas node_ref=surface.canvas />
            {outline(Memo::new(move |_| pointed()))}
        </div>
        {timeline.footer()}
        {tooltip(Memo::new(move |_| timeline.tip()))}
        {move || timeline.menu.get().map(|(at, hit)| menu(Some(at), timeline.actions(hit), close))}
    }
    .into_any()
}
