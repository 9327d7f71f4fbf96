//! The run at a glance, above every view. Dragging on it selects a time range.

use leptos::prelude::*;
use perfolio_analysis::view::Strip;
use perfolio_analysis::{Selection, TimeRange};
use perfolio_viewer_protocol::{GetStrip, Key, Scope, time_text};

use crate::state::App;
use crate::widgets::{Gesture, Painter, Surface, TimeAxis, key_gesture, key_name};

const SLICE_WIDTH: f64 = 3.0;
const PHASES_TOP: f64 = 5.0;
const PHASES_HEIGHT: f64 = 16.0;
const LABELS_HEIGHT: f64 = 16.0;

fn axis(strip: &Strip, width: f64) -> TimeAxis {
    TimeAxis { range: TimeRange::lasting(0, strip.duration_ns), width }
}

pub(super) fn view(app: App) -> AnyView {
    let surface = Surface::new();
    let strip = app.watch(move || {
        let Scope { side, selection, .. } = app.scope.get();
        let scope = Scope {
            side,
            selection: Selection { time: None, phase: None, ..selection },
            ..Scope::default()
        };
        Some(GetStrip { scope, slices: (surface.size.get().0 / SLICE_WIDTH) as u32 })
            .filter(|query| query.slices > 0)
    });
    let dragged = RwSignal::new(None::<TimeRange>);
    surface.paint(app, move |painter| {
        let Selection { time, phase, .. } = app.scope.get().selection;
        if let Some(Some(strip)) = strip.get().as_deref() {
            draw(painter, strip, dragged.get().or(time), &phase.unwrap_or_default());
        }
    });
    surface.on_gesture(&[], move |gesture| {
        if let Some(Some(strip)) = strip.get_untracked().as_deref() {
            point(app, strip, axis(strip, surface.size.get_untracked().0), gesture, dragged);
        }
    });
    let on_key = move |event: web_sys::KeyboardEvent| {
        if let Some(Some(strip)) = strip.get_untracked().as_deref()
            && press(app, strip, &key_name(&event))
        {
            event.prevent_default();
        }
    };
    view! {
        <section class="strip" aria-label="Activity over time">
            <div class="surface" node_ref=surface.node tabindex="0" role="application"
                on:keydown=on_key
                title="Drag to select a time range"
                aria-label="Time range: plus and minus resize it, arrows move it, Escape clears it">
                <canvas node_ref=surface.canvas />
            </div>
        </section>
    }
    .into_any()
}

fn select(app: App, range: Option<TimeRange>) {
    app.choose(Key::Time, &range.map(time_text).unwrap_or_default(), &[Key::Span, Key::Window]);
}

fn point(
    app: App,
    strip: &Strip,
    axis: TimeAxis,
    gesture: Gesture,
    dragged: RwSignal<Option<TimeRange>>,
) {
    match gesture {
        Gesture::Drag { from, to, .. } => {
            let [start_ns, end_ns] = [from.0.min(to.0), from.0.max(to.0)].map(|x| axis.time(x));
            dragged.set(Some(TimeRange { start_ns, end_ns }));
        }
        Gesture::DragEnd => _ = dragged.write().take().inspect(|range| select(app, Some(*range))),
        Gesture::Click((x, y)) if y < PHASES_TOP + PHASES_HEIGHT && !strip.phases.is_empty() => {
            let phase = strip.phases.iter().rfind(|phase| phase.range.start_ns <= axis.time(x));
            let chosen = app.scope.get_untracked().selection.phase;
            let other =
                phase.map(|phase| &phase.name).filter(|name| Some(*name) != chosen.as_ref());
            app.choose(
                Key::Phase,
                other.map_or("", |name| name),
                &[Key::Time, Key::Span, Key::Window],
            );
        }
        Gesture::Click(_) => select(app, None),
        _ => {}
    }
}

/// Says whether it used the key.
fn press(app: App, strip: &Strip, key: &str) -> bool {
    let whole = axis(strip, 400.0);
    let range = app.scope.get_untracked().selection.time.unwrap_or(whole.range);
    match key_gesture(key, whole.width)
        .or_else(|| key_gesture(&format!("Shift+{key}"), whole.width))
    {
        Some(gesture) => {
            let moved = TimeAxis { range, ..whole }.moved(gesture, strip.duration_ns);
            select(app, Some(moved).filter(|moved| *moved != whole.range));
        }
        None if key == "Escape" => select(app, None),
        None => return false,
    }
    true
}

fn draw(painter: &Painter, strip: &Strip, time: Option<TimeRange>, phase: &str) {
    let (axis, palette) = (axis(strip, painter.width), &painter.palette);
    let top = PHASES_TOP + if strip.phases.is_empty() { 2.0 } else { PHASES_HEIGHT + 2.0 };
    let bottom = painter.height - LABELS_HEIGHT;
    axis.draw(painter, top, painter.height, bottom + LABELS_HEIGHT / 2.0);
    axis.draw_phases(painter, &strip.phases, phase, PHASES_TOP, PHASES_HEIGHT);
    let phases: Vec<_> = strip.phases.iter().filter(|band| band.is_selected_by(phase)).collect();
    let step = painter.width / strip.activity.len() as f64;
    let is_selected = |at: usize| {
        let holds = |range: TimeRange| {
            (range.start_ns..range.end_ns).contains(&axis.time((at as f64 + 0.5) * step))
        };
        time.is_none_or(holds) && (phases.is_empty() || phases.iter().any(|band| holds(band.range)))
    };
    let bar = |at: usize, level: f32| {
        let height = f64::from(level) * (bottom - top);
        if level > 0.0 {
            painter.rect(at as f64 * step, bottom - height, step, height);
        }
    };
    painter.colour(palette.quiet.mix(palette.bar, 0.15));
    strip.activity.iter().enumerate().for_each(|(at, level)| bar(at, *level));
    painter.colour(palette.bar);
    strip
        .selected
        .iter()
        .enumerate()
        .filter(|(at, _)| is_selected(*at))
        .for_each(|(at, level)| bar(at, *level));
    if let Some(range) = time {
        let (left, right) = (axis.x(range.start_ns), axis.x(range.end_ns));
        painter
            .colour(palette.accent)
            .faded(0.1, || painter.rect(left, 0.0, right - left, painter.height));
        painter.rect(left, 0.0, 1.0, painter.height);
        painter.rect(right - 1.0, 0.0, 1.0, painter.height);
    }
}
