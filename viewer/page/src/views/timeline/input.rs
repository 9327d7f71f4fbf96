//! The timeline's pointer and keyboard, and what it says about a block.

use leptos::prelude::*;
use perfolio_analysis::{TimeRange, units};
use perfolio_viewer_protocol::{BlockKind, Key, Route, TimeBlock, Track};

use super::Timeline;
use crate::views::tracks;
use crate::widgets::{Gesture, Point, Tip, act, key_gesture, menu_item, on_shortcut, time_label};

/// A block, with its name and its thread's key.
#[derive(Clone)]
pub(super) struct Hit {
    block: TimeBlock,
    name: String,
    thread: Option<String>,
}

impl Timeline {
    pub(super) fn listen(self) {
        self.surface
            .on_gesture(&["wheel", "contextmenu"], move |gesture| _ = self.gesture(gesture));
        on_shortcut(move |key| {
            let width = self.surface.size.get_untracked().0;
            match key {
                "0" | "Escape" => self.show_all(),
                "Enter" => self.expand(|expanded, count| {
                    *expanded = if expanded.is_empty() { (0..count).collect() } else { Vec::new() }
                }),
                _ => {
                    let gesture = key_gesture(key, width)
                        .or_else(|| key_gesture(&format!("Shift+{key}"), width));
                    return gesture.and_then(|gesture| self.gesture(gesture)).is_some();
                }
            }
            true
        });
    }

    fn look_at(self, range: TimeRange) {
        self.app.adjust(&|route| route.set_time(Key::Window, range));
    }

    pub(super) fn show_all(self) {
        if let Some(lanes) = self.lanes.get_untracked() {
            self.look_at(TimeRange::lasting(0, lanes.duration_ns));
        }
    }

    fn expand(self, change: impl FnOnce(&mut Vec<usize>, usize)) {
        let count = self.placed.read_untracked().len();
        self.expanded.update(|expanded| change(expanded, count));
        self.scroll_by(0.0);
    }

    fn scroll_by(self, pixels: f64) {
        let (top, bottom) = self.area.get_untracked();
        self.scroll.set(
            (self.scroll.get_untracked() + pixels).min(self.length() - (bottom - top)).max(0.0),
        );
    }

    fn gesture(self, gesture: Gesture) -> Option<()> {
        match gesture {
            Gesture::Hover(at) => self.pointer.set(at),
            Gesture::Click(at) | Gesture::Menu(at) => {
                let heading =
                    self.placed.read_untracked().iter().position(|lane| lane.is_heading(at.1));
                match heading {
                    Some(lane) => self.expand(|expanded, _| {
                        if expanded.extract_if(.., |other| *other == lane).count() == 0 {
                            expanded.push(lane);
                        }
                    }),
                    None => {
                        self.menu.set(Some((self.surface.in_window(at), untrack(|| self.hit(at))?)))
                    }
                }
            }
            Gesture::DragEnd => {}
            Gesture::Scroll(_) | Gesture::Drag { .. } | Gesture::Zoom { .. } => {
                self.pointer.set(None);
                if let Gesture::Scroll(by) | Gesture::Drag { by, .. } = gesture {
                    self.scroll_by(-by.1);
                }
                let duration_ns = self.lanes.read_untracked().as_ref()?.duration_ns;
                self.look_at(self.axis.get_untracked()?.moved(gesture, duration_ns));
            }
        }
        Some(())
    }

    fn hit(self, at: Point) -> Option<Hit> {
        let ((top, bottom), placed, blocks) =
            (self.area.get(), self.placed.read(), self.blocks.get()?);
        let lane = placed
            .iter()
            .find(|lane| at.1 < lane.bottom())
            .filter(|_| (top..bottom).contains(&at.1))?;
        let blocks = blocks.iter().find(|blocks| blocks.lane as usize == lane.index)?;
        let block = lane.block_at(blocks, self.axis.get()?, at)?.clone();
        Some(Hit {
            name: blocks.names[block.name as usize].0.clone(),
            block,
            thread: lane.info.key.clone(),
        })
    }

    pub(super) fn tip(self) -> Option<Tip> {
        let (point, axis) =
            (self.pointer.get().filter(|_| self.menu.read().is_none())?, self.axis.get()?);
        let at = self.surface.in_window(point);
        let instant = |time| time_label(time, axis.range.duration_ns() / 1000);
        if point.1 > self.area.get().1 {
            let (time, tracks) = (axis.time(point.0), self.tracks.get()?);
            let row = |track: &Track| {
                Some((track.event.clone(), tracks::rate(track, tracks::rate_at(track, time)?)))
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

    pub(super) fn actions(self, Hit { block, name, thread }: Hit) -> AnyView {
        let (app, range, thread) = (self.app, block.range, thread.unwrap_or_default());
        let this_time = move || {
            let mut route = Route::default();
            route.set_time(Key::Time, range);
            app.show("flame", &[(Key::Time, route.get(Key::Time)), (Key::Thread, &thread)]);
        };
        let by_name = match block.kind {
            BlockKind::Span => Some(menu_item(
                "Flamegraph of every call of this pass",
                "",
                act(move || app.show("flame", &[(Key::Pass, &name)])),
            )),
            BlockKind::Stack => Some(menu_item(
                "Show callers and callees",
                "",
                act(move || app.show("functions", &[(Key::Item, &name)])),
            )),
            BlockKind::Wait => None,
        };
        view! {
            {menu_item("Zoom to it", "", act(move || app.go(&|route| route.set_time(Key::Window, range))))}
            {menu_item("Flamegraph of this time and thread", "", act(this_time))}
            {by_name}
        }
        .into_any()
    }
}
