//! The timeline's pointer and keyboard.

use leptos::prelude::*;
use perfolio_analysis::TimeRange;
use perfolio_viewer_protocol::{Key, TimeBlock, time_text};

use super::layout::Spot;
use super::{Scroll, TimelineView};
use crate::widgets::{Gesture, Point, key_gesture, on_shortcut};

/// The pointer hits a block from this far away, and the keyboard passes over thinner ones.
const SLACK: f64 = 2.0;
/// How far the lanes scroll when the keyboard's cursor is at their edge.
const SCROLL_STEP: f64 = 90.0;

/// A block, with its name and its thread's key.
#[derive(Clone, PartialEq)]
pub(super) struct Hit {
    pub(super) spot: Spot,
    pub(super) block: TimeBlock,
    pub(super) name: String,
    pub(super) thread: Option<String>,
}

impl TimelineView {
    pub(super) fn listen(self) {
        self.surface
            .on_gesture(&["wheel", "contextmenu"], move |gesture| _ = self.gesture(gesture));
        on_shortcut(move |key| untrack(|| self.press(key)).is_some());
    }

    fn press(self, key: &str) -> Option<()> {
        match key {
            "0" | "Escape" => self.show_all(),
            "Enter" => self.gesture(Gesture::Menu(self.pointer.get()?))?,
            "ArrowUp" | "ArrowDown" | "ArrowLeft" | "ArrowRight" => {
                crate::browser::focus(".timeline");
                match (self.neighbour(key), key) {
                    (Some(spot), _) => self.pointer.set(Some(spot.centre())),
                    (None, "ArrowUp") => self.scroll_by(-SCROLL_STEP),
                    (None, "ArrowDown") => self.scroll_by(SCROLL_STEP),
                    (None, _) => {}
                }
            }
            _ => self.gesture(key_gesture(key, self.surface.size.get().0)?)?,
        }
        Some(())
    }

    /// The block on screen that an arrow key leads to.
    fn neighbour(self, key: &str) -> Option<Spot> {
        let ((top, bottom), axis, blocks) = (self.area.get(), self.axis.get()?, self.blocks.get()?);
        let (placed, pointer) = (self.placed.read(), self.pointer.get());
        let lanes = blocks.iter().filter_map(|lane| Some((placed.get(lane.lane as usize)?, lane)));
        let spots = lanes.flat_map(|(placed, lane)| placed.spots(lane, axis)).map(|spot| spot.0);
        let (x, y) = pointer.unwrap_or((0.0, top));
        // Rows count for more than any distance across.
        let cost = |spot: &Spot| {
            let (across, down) = (spot.distance(x), spot.centre().1 - y);
            let in_row = down.abs() <= spot.height / 2.0;
            let fits = match pointer.map_or("ArrowDown", |_| key) {
                "ArrowLeft" => in_row && spot.right < x,
                "ArrowRight" => in_row && spot.left > x,
                "ArrowUp" => !in_row && down < 0.0,
                _ => !in_row && down > 0.0,
            };
            fits.then_some((down.abs() * axis.width + across) as u64)
        };
        let shown =
            spots.filter(|spot| spot.width() >= SLACK && (top..bottom).contains(&spot.centre().1));
        shown
            .filter_map(|spot| Some((cost(&spot)?, spot)))
            .min_by_key(|entry| entry.0)
            .map(|entry| entry.1)
    }

    fn look_at(self, range: TimeRange) {
        if self.axis.get_untracked().is_some_and(|axis| axis.range != range) {
            self.app.adjust(&|route| route.set(Key::Window, &time_text(range)));
        }
    }

    pub(super) fn show_all(self) {
        self.pointer.set(None);
        if let Some(lanes) = self.lanes.get_untracked() {
            self.look_at(TimeRange::lasting(0, lanes.duration_ns));
        }
    }

    fn scroll_by(self, pixels: f64) {
        let Scroll { offset, room, length } = self.scroll.get_untracked();
        let offset = (offset + pixels).min(length - room).round() as u32;
        let text = if offset == 0 { String::new() } else { offset.to_string() };
        self.app.adjust(&|route| route.set(Key::Scroll, &text));
    }

    fn gesture(self, gesture: Gesture) -> Option<()> {
        match gesture {
            Gesture::Hover(at) => self.pointer.set(at),
            Gesture::Click(at) | Gesture::Menu(at) => {
                let (top, bottom) = self.area.get_untracked();
                if at.1 > bottom {
                    return untrack(|| self.show_live_heap(at.0));
                }
                let y = Some(at.1).filter(|y| (top..bottom).contains(y))?;
                let lanes = self.placed.get_untracked();
                match lanes.iter().find(|lane| lane.is_heading(y)) {
                    Some(lane) => self.app.adjust(&|route| route.set_open(lane.id, !lane.is_open)),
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

    pub(super) fn hit(self, (x, y): Point) -> Option<Hit> {
        let ((top, bottom), placed, blocks) =
            (self.area.get(), self.placed.read(), self.blocks.get()?);
        let lane = placed.iter().find(|lane| y < lane.bottom() && (top..bottom).contains(&y))?;
        let blocks = blocks.iter().find(|blocks| blocks.lane as usize == lane.index)?;
        let near = lane.spots(blocks, self.axis.get()?).filter(|(spot, _)| {
            (spot.top..spot.top + spot.height).contains(&y) && spot.distance(x) < SLACK
        });
        let (spot, block) = near.min_by(|a, b| a.0.distance(x).total_cmp(&b.0.distance(x)))?;
        let name = blocks.names[block.name as usize].0.clone();
        Some(Hit { spot, block: block.clone(), name, thread: lane.info.key.clone() })
    }
}
