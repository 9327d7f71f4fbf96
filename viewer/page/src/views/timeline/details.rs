//! What the timeline says about a block, and what can be done with one.

use leptos::prelude::*;
use perfolio_analysis::view::CounterTrack;
use perfolio_analysis::{TimeRange, units};
use perfolio_bundle::{MemoryProfile, OFF_CPU};
use perfolio_viewer_protocol::{BlockKind, Key, ViewId, time_text};

use super::TimelineView;
use super::input::Hit;
use crate::widgets::{Tip, act, menu_item, time_label};

impl TimelineView {
    pub(super) fn tip(self) -> Option<Tip> {
        let (point, axis) =
            (self.pointer.get().filter(|_| self.menu.read().is_none())?, self.axis.get()?);
        let at = self.surface.in_window(point);
        let instant = |time| time_label(time, axis.range.duration_ns() / 1000);
        if point.1 > self.area.get().1 {
            let (time, tracks) = (axis.time(point.0), self.tracks.get()?);
            let row = |track: &CounterTrack| {
                Some((track.event.clone(), track.describe(track.rate_at(time)?)))
            };
            return Some(Tip {
                at,
                title: format!("At {}", instant(time)),
                rows: tracks.iter().filter_map(row).collect(),
            });
        }
        let Hit { block, name, .. } = self.hit(point)?;
        let kind = match block.kind {
            BlockKind::Span => "Pass, for",
            BlockKind::Stack => "Sampled for about",
            BlockKind::Wait => "Off the CPU for",
        };
        let rows = [
            (kind, Some(units::duration(block.range.duration_ns()))),
            ("From", Some(instant(block.range.start_ns))),
            ("Subject", block.subject),
            ("Unfinished", block.unfinished.then(|| "still open at the end".into())),
        ];
        Some(Tip {
            at,
            title: name,
            rows: rows
                .into_iter()
                .filter_map(|(label, value)| Some((label.into(), value?)))
                .collect(),
        })
    }

    pub(super) fn has_memory(self) -> bool {
        self.tracks.get().is_some_and(|tracks| tracks.iter().any(|track| track.is_level))
    }

    /// Opens the flamegraph of what was live at a place on the axis.
    pub(super) fn show_live_heap(self, x: f64) -> Option<()> {
        let moment_ns = self.axis.get().filter(|_| self.has_memory())?.time(x);
        let run = self.lanes.get().filter(|_| self.has_runs).map(|lanes| lanes.run);
        let time = time_text(TimeRange::lasting(0, moment_ns + 1));
        let keys = [
            (Key::Run, run.as_deref().unwrap_or_default()),
            (Key::Profile, MemoryProfile::HeapLive.name()),
            (Key::Time, &time),
        ];
        self.app.show(ViewId::Flame, &keys);
        Some(())
    }

    pub(super) fn actions(self, Hit { block, name, thread, .. }: Hit) -> AnyView {
        let (app, range, thread) = (self.app, block.range, thread.unwrap_or_default());
        let run = self.lanes.get_untracked().filter(|_| self.has_runs).map(|lanes| lanes.run);
        let is_wait = matches!(block.kind, BlockKind::Wait);
        let label =
            if is_wait { "Stack of this wait" } else { "Flamegraph of this time and thread" };
        let this_time = move || {
            let (time, run) = (time_text(range), run.as_deref().unwrap_or_default());
            let profile = if is_wait { OFF_CPU } else { "" };
            let keys = [
                (Key::Run, run),
                (Key::Time, &time),
                (Key::Thread, &thread),
                (Key::Profile, profile),
            ];
            app.show(ViewId::Flame, &keys);
        };
        let by_subject = block.subject.map(|subject| {
            let pass = name.clone();
            let open = move || {
                app.show(
                    ViewId::Flame,
                    &[(Key::Pass, &pass), (Key::Subject, &subject), (Key::Profile, "")],
                )
            };
            menu_item("Flamegraph of every call on this subject", "", act(open))
        });
        let by_name = match block.kind {
            BlockKind::Span => Some(menu_item(
                "Flamegraph of every call of this pass",
                "",
                act(move || app.show(ViewId::Flame, &[(Key::Pass, &name), (Key::Profile, "")])),
            )),
            BlockKind::Stack => Some(menu_item(
                "Show callers and callees",
                "",
                act(move || app.show(ViewId::Functions, &[(Key::Item, &name), (Key::Profile, "")])),
            )),
            BlockKind::Wait => None,
        };
        view! {
            {menu_item("Zoom to it", "", act(move || app.choose(Key::Window, &time_text(range), &[])))}
            {menu_item(label, "", act(this_time))}
            {by_name}
            {by_subject}
        }
        .into_any()
    }
}
