//! The flamegraph's pointer and keyboard.

use leptos::prelude::*;
use perfolio_analysis::view::Part;
use perfolio_viewer_protocol::{Key, Tile};

use super::geometry::{Geometry, ROW_HEIGHT};
use super::{Flame, Pointed};
use crate::state::CAMERA;
use crate::views::function_menu::{self, TRANSFORMS};
use crate::widgets::{Gesture, Point, key_gesture, moved, on_shortcut};

/// The narrowest part of the whole width that can fill the screen.
const NARROWEST: f64 = 1e-12;

impl Flame {
    pub(super) fn listen(self) {
        self.surface
            .on_gesture(&["wheel", "contextmenu"], move |gesture| _ = self.gesture(gesture));
        on_shortcut(move |key| self.press(key).is_some());
        // New data gives the nodes new numbers, and may put another one under the pointer.
        Effect::new(move |_| {
            if !self.app.live.is_updating.get() {
                self.gesture(Gesture::Hover(self.pointed.get_untracked().and_then(|it| it.at)));
            }
        });
    }

    fn gesture(self, gesture: Gesture) -> Option<()> {
        let (geometry, picture) = (self.geometry.get_untracked()?, self.picture.get_untracked()?);
        let tile_at = |at| geometry.tile_at(&picture.tiles, at).cloned();
        match gesture {
            Gesture::Hover(at) => {
                self.pointed.set(at.and_then(tile_at).map(|tile| Pointed { tile, at }))
            }
            Gesture::Click(at) => self.enter(tile_at(at)?),
            Gesture::Menu(at) => self.open_menu(tile_at(at)?.node()?, at),
            Gesture::DragEnd => {}
            Gesture::Scroll(_) | Gesture::Drag { .. } | Gesture::Zoom { .. } => {
                self.pointed.set(None);
                self.travel(&geometry, &picture.tiles, gesture);
            }
        }
        Some(())
    }

    fn travel(self, geometry: &Geometry, tiles: &[Tile], gesture: Gesture) {
        let mut scroll = geometry.scroll;
        if let Gesture::Scroll(by) | Gesture::Drag { by, .. } = gesture {
            let deeper = if geometry.upward { by.1 } else { -by.1 };
            let last_visible = geometry.row_at(if geometry.upward {
                ROW_HEIGHT
            } else {
                geometry.size.1 - ROW_HEIGHT
            });
            if deeper < 0.0 || tiles.iter().any(|tile| tile.row >= last_visible) {
                scroll += deeper;
            }
        }
        self.look_at(
            moved(geometry.span.clone(), gesture, geometry.size.0, 1.0, NARROWEST),
            scroll,
        );
    }

    fn enter(self, tile: Tile) {
        self.pointed.set(None);
        match tile.part {
            Part::Folded { .. } => self.app.toggle(Key::Unfolded, &[Key::Row]),
            Part::Node(node) => {
                self.describe(node, move |described| self.zoom_to(&described.address))
            }
            Part::Thin => self.look_at(
                tile.span,
                self.geometry.get_untracked().map_or(0.0, |geometry| geometry.scroll),
            ),
        }
    }

    fn open_menu(self, node: u32, at: Point) {
        let at = self.surface.in_window(at);
        self.describe(node, move |described| {
            _ = self.menu.try_set(described.function.map(|function| (at, function)))
        });
    }

    fn press(self, key: &str) -> Option<()> {
        let (geometry, located) = (self.geometry.get_untracked()?, self.located.get_untracked()?);
        let pointed = self.pointed.get_untracked().map(|pointed| pointed.tile);
        let target = pointed.as_ref().and_then(|tile| tile.node()).unwrap_or(located.node);
        match key {
            "0" | "Escape" => {
                self.pointed.set(None);
                self.zoom_to("");
            }
            "Backspace" => {
                self.zoom_to(located.crumbs.iter().nth_back(1).map_or("", |crumb| &crumb.1))
            }
            "Enter" => self.enter(pointed?),
            "i" => self.app.toggle(Key::Inverted, &CAMERA),
            "ArrowUp" | "ArrowDown" | "ArrowLeft" | "ArrowRight" => {
                self.step(key, &geometry, pointed, located.node).unwrap_or(())
            }
            _ => match TRANSFORMS.iter().find(|transform| transform.0 == key) {
                Some(&(key, _)) => self.describe(target, move |described| {
                    described
                        .function
                        .inspect(|function| _ = function_menu::apply(self.app, key, function));
                }),
                None => self.gesture(key_gesture(key, geometry.size.0)?)?,
            },
        }
        Some(())
    }

    /// Moves the cursor to a neighbouring frame, and scrolls to keep it on screen.
    fn step(self, key: &str, geometry: &Geometry, from: Option<Tile>, zoomed: u32) -> Option<()> {
        let picture = self.picture.get_untracked()?;
        let frames = || picture.tiles.iter().filter(|tile| tile.part != Part::Thin);
        let by_start = |a: &&Tile, b: &&Tile| a.span.start.total_cmp(&b.span.start);
        let tile = match (from, key) {
            (None, _) => frames()
                .find(|tile| tile.node() == Some(zoomed))
                .or_else(|| frames().min_by_key(|tile| tile.row)),
            (Some(from), "ArrowLeft") => frames()
                .filter(|tile| tile.row == from.row && tile.span.start < from.span.start)
                .max_by(by_start),
            (Some(from), "ArrowRight") => frames()
                .filter(|tile| tile.row == from.row && tile.span.start > from.span.start)
                .min_by(by_start),
            (Some(from), _) => {
                let overlapping = frames().filter(|tile| {
                    tile.span.start < from.span.end && tile.span.end > from.span.start
                });
                match (key == "ArrowDown") != geometry.upward {
                    true => overlapping
                        .filter(|tile| tile.row > from.row)
                        .min_by(|a, b| a.row.cmp(&b.row).then(by_start(a, b))),
                    false => {
                        overlapping.filter(|tile| tile.row < from.row).max_by_key(|tile| tile.row)
                    }
                }
            }
        }?;
        let y = f64::from(tile.row) * ROW_HEIGHT;
        self.look_at(
            geometry.span.clone(),
            geometry.scroll.max(y + 2.0 * ROW_HEIGHT - geometry.size.1).min(y),
        );
        self.pointed.set(Some(Pointed { tile: tile.clone(), at: None }));
        crate::browser::focus(".flame");
        Some(())
    }
}
