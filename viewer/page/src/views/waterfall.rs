//! A build at a glance: its processes in order of start, under the curve of busy CPUs.

use leptos::prelude::*;
use perfolio_analysis::{TimeRange, units};
use perfolio_bundle::{Process, WALL_SHARE};
use perfolio_viewer_protocol::{GetWaterfall, Key, ViewId, Waterfall};

use crate::state::App;
use crate::widgets::{Gesture, Painter, Point, Surface, TimeAxis, Tip, tooltip};

const ROW_HEIGHT: f64 = 19.0;
const AXIS_HEIGHT: f64 = 20.0;

pub(super) fn view(app: App) -> AnyView {
    let answer = app.watch(move || Some(GetWaterfall(app.scope.get())));
    (move || Some(chart(app, answer.get()?.as_ref().clone()?))).into_any()
}

fn chart(app: App, waterfall: Waterfall) -> AnyView {
    let (curve, rows, pointer) = (Surface::new(), Surface::new(), RwSignal::new(None::<Point>));
    let height = format!("height:{}px", waterfall.processes.len() as f64 * ROW_HEIGHT);
    let left_out = (waterfall.left_out > 0).then(|| {
        format!("Left out as too short: {}.", units::counted(waterfall.left_out, "process"))
    });
    let waterfall = StoredValue::new(waterfall);
    curve.paint(app, move |painter| draw_curve(painter, &waterfall.read_value()));
    rows.paint(app, move |painter| draw_rows(painter, &waterfall.read_value()));
    let process_at = move |(_, y): Point| {
        waterfall.read_value().processes.get((y / ROW_HEIGHT) as usize).cloned()
    };
    rows.on_gesture(&[], move |gesture| match gesture {
        Gesture::Hover(at) => pointer.set(at),
        Gesture::Click(at) => {
            if let Some(process) = process_at(at) {
                let (pid, run) = (process.pid.to_string(), waterfall.read_value().run.clone());
                app.show(
                    ViewId::Flame,
                    &[(Key::Profile, WALL_SHARE), (Key::Run, &run), (Key::Process, &pid)],
                );
            }
        }
        _ => {}
    });
    let tip = Memo::new(move |_| {
        let at = pointer.get()?;
        Some(describe(process_at(at)?, rows.in_window(at)))
    });
    view! {
        <div class="waterfall" tabindex="0">
            {curve.picture("surface load", "Busy CPUs over time".into())}
            <div style=height>{rows.picture("surface", "The processes in order of start".into())}</div>
        </div>
        <div class="footer">
            <ul class="legend" aria-label="Legend">
                <li><span class="swatch critical" />"the likely critical path"</li>
                <li>{left_out}</li>
            </ul>
        </div>
        {tooltip(tip)}
    }
    .into_any()
}

fn describe(process: Process, at: Point) -> Tip {
    let rows = [
        ("From", Some(units::duration(process.start_ns))),
        ("Elapsed", Some(units::duration(process.duration_ns))),
        ("On CPU", process.cpu_ns.map(units::duration)),
        ("Wall share", process.wall_share_ns.map(units::duration)),
        ("Peak memory", process.max_rss_bytes.map(units::bytes)),
    ];
    let rows = rows.into_iter().filter_map(|(label, value)| Some((label.into(), value?)));
    Tip { at, title: process.name, rows: rows.collect() }
}

fn axis(painter: &Painter, waterfall: &Waterfall) -> TimeAxis {
    TimeAxis { range: TimeRange::lasting(0, waterfall.duration_ns), width: painter.width }
}

fn draw_curve(painter: &Painter, waterfall: &Waterfall) {
    let (bottom, palette) = (painter.height - AXIS_HEIGHT, &painter.palette);
    axis(painter, waterfall).draw(painter, 0.0, painter.height, bottom + AXIS_HEIGHT / 2.0);
    let step = painter.width / waterfall.busy.len() as f64;
    painter.colour(palette.category(2));
    for (at, busy) in waterfall.busy.iter().enumerate() {
        let height = f64::from(*busy) / f64::from(waterfall.cpus.max(1)) / 1000.0 * bottom;
        painter.rect(at as f64 * step, bottom - height, step, height);
    }
    painter.colour(palette.line).rect(0.0, 0.0, painter.width, 1.0);
    let label = format!("Busy CPUs, of {}", waterfall.cpus);
    painter.colour(palette.text).text(&label, 5.0, 11.0, painter.width);
}

fn draw_rows(painter: &Painter, waterfall: &Waterfall) {
    let (axis, palette) = (axis(painter, waterfall), &painter.palette);
    axis.draw(painter, 0.0, painter.height, -AXIS_HEIGHT);
    for (row, process) in waterfall.processes.iter().enumerate() {
        let (left, top) = (axis.x(process.start_ns), row as f64 * ROW_HEIGHT);
        let right = axis.x(process.end_ns()).max(left + 2.0);
        let fill = if process.is_critical { palette.worse } else { palette.quiet };
        painter.colour(fill).block(left, right, top, ROW_HEIGHT - 1.0);
        let label = format!("{} · {}", process.name, units::duration(process.duration_ns));
        // The label goes inside the bar if it fits, and else to the side that has more room.
        let width = painter.measure(&label) + 10.0;
        let (x, colour) = match right - left >= width {
            true => (left, palette.frame_text),
            false if painter.width - right >= left => (right, palette.text),
            false => ((left - width).max(0.0), palette.text),
        };
        painter.colour(colour).text(&label, x + 5.0, top + ROW_HEIGHT / 2.0, painter.width);
    }
}
