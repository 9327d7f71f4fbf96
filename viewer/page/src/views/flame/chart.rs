//! The flamegraph's picture and what surrounds it: minimap, breadcrumb, legend and tooltip.

use leptos::prelude::*;
use perfolio_analysis::units;
use perfolio_analysis::view::Part;
use perfolio_viewer_protocol::{Describe, GetLegend, Key, Located, Side};

use super::geometry::{Geometry, ROW_HEIGHT};
use super::{Flame, watch_picture};
use crate::views::function_menu;
use crate::widgets::{
    Gesture, Icon, Surface, Tip, act, blank, link, menu, outline, swatch, tooltip,
};

/// The minimap shows at most this many rows.
const MINIMAP_ROWS: u32 = 40;

impl Flame {
    pub(crate) fn chart(self) -> AnyView {
        self.surface.paint(self.app, move |painter| {
            let (Some(geometry), Some(picture), Some(located)) =
                (self.geometry.get(), self.picture.get(), self.located.get())
            else {
                return;
            };
            geometry.draw_boxes(painter, &picture.tiles);
            // The frames around the zoomed one are wider than they look.
            let (root, zoomed) = (geometry.y(0), geometry.y(located.row));
            let top = if geometry.upward { zoomed + ROW_HEIGHT } else { root };
            if located.depth > 0 {
                painter
                    .colour(painter.palette.surface)
                    .faded(0.55, || painter.rect(0.0, top, painter.width, (zoomed - root).abs()));
            }
            geometry.draw_labels(painter, &picture.tiles);
        });
        self.listen();
        let is_empty =
            Memo::new(move |_| self.located.get().is_some_and(|located| located.is_empty));
        let pointed = Memo::new(move |_| {
            let (left, top, width) = self.geometry.get()?.place(&self.pointed.get()?.tile);
            Some((left, top, width, ROW_HEIGHT))
        });
        let close = act(move || self.menu.set(None));
        let nothing = move || {
            is_empty.get().then(|| {
                blank(
                    "No samples here",
                    "Remove a part of the selection above, or undo a transform.",
                )
            })
        };
        let context_menu = move || {
            self.menu.get().map(|(at, function)| {
                menu(Some(at), function_menu::items(self.app, &function), close)
            })
        };
        view! {
            {self.minimap()}
            {move || self.located.get().map(|located| self.crumbs(&located))}
            {nothing}
            <div class="surface flame" node_ref=self.surface.node tabindex="0" role="application"
                hidden=move || is_empty.get()
                aria-label="Flamegraph: arrow keys move between frames, Enter zooms, Escape shows everything">
                <canvas node_ref=self.surface.canvas />
                {outline(pointed)}
            </div>
            {self.footer()}
            {self.tooltip()}
            {context_menu}
        }
        .into_any()
    }

    fn tooltip(self) -> AnyView {
        let described = self.app.watch(move || {
            Some(Describe {
                graph: self.picture.get()?.graph.clone(),
                node: self.pointed.get()?.tile.node()?,
            })
        });
        tooltip(Memo::new(move |_| {
            let pointed = self.pointed.get().filter(|_| self.menu.read().is_none())?;
            let (left, top, _) = self.geometry.get()?.place(&pointed.tile);
            let at = self.surface.in_window(pointed.at.unwrap_or((left, top + ROW_HEIGHT / 2.0)));
            if pointed.tile.node().is_none() {
                let title = if pointed.tile.part == Part::Thin {
                    "Frames too thin to draw: click to zoom in"
                } else {
                    "Frames that do not branch: click to unfold"
                };
                let share = units::percent(pointed.tile.span.end - pointed.tile.span.start);
                return Some(Tip {
                    at,
                    title: title.into(),
                    rows: vec![("Together".into(), share)],
                });
            }
            let described = described.get()?;
            let title =
                described.function.as_ref().map_or("all".into(), |function| function.name.clone());
            Some(Tip { at, title, rows: described.figures.clone() })
        }))
    }

    fn minimap(self) -> AnyView {
        let surface = Surface::new();
        let shape = Memo::new(move |_| {
            let main = self.geometry.get()?;
            let located = self.located.get()?;
            let rows = (located.max_depth + 1).clamp(8, MINIMAP_ROWS);
            let row_height = surface.size.get().1 / f64::from(rows);
            Some(Geometry {
                upward: main.upward,
                row_height,
                ..Geometry::whole(&located, surface.size.get())
            })
        });
        let picture = watch_picture(self.app, self.located, shape, self.search);
        surface.paint(self.app, move |painter| {
            if let Some((shape, picture)) = shape.get().zip(picture.get()) {
                shape.draw_boxes(painter, &picture.tiles);
            }
        });
        surface.on_gesture(&[], move |gesture| {
            let (Gesture::Click(to) | Gesture::Drag { to, .. }) = gesture else { return };
            let Some(Geometry { span, scroll, .. }) = self.geometry.get_untracked() else { return };
            let width = span.end - span.start;
            let start =
                (to.0 / surface.size.get_untracked().0 - width / 2.0).min(1.0 - width).max(0.0);
            self.look_at(start..start + width, scroll);
        });
        let window = Memo::new(move |_| {
            let span = self
                .geometry
                .get()
                .map(|geometry| geometry.span)
                .filter(|span| span.end - span.start < 0.999)?;
            Some(format!(
                "left:{:.3}%;width:{:.3}%",
                span.start * 100.0,
                (span.end - span.start) * 100.0
            ))
        });
        view! {
            <div class="surface minimap" node_ref=surface.node role="img"
                aria-label="Minimap of the flamegraph">
                <canvas node_ref=surface.canvas />
                <div class="window" hidden=move || window.read().is_none()
                    style=move || window.get() />
            </div>
        }
        .into_any()
    }

    fn crumbs(self, located: &Located) -> AnyView {
        let crumb = |name: String, address: String, is_last: bool| {
            view! {
                <button type="button" class="clip" title=name.clone() aria-current=is_last.then_some("location")
                    on:click=move |_| self.zoom_to(&address)>
                    {name.clone()}
                </button>
            }
            .into_any()
        };
        let mut parts = vec![crumb("all".into(), String::new(), located.depth == 0)];
        if located.depth as usize > located.crumbs.len() {
            parts.extend([Icon::RIGHT.view(), "…".into_any()]);
        }
        for (at, (name, address)) in located.crumbs.iter().enumerate() {
            parts.extend([
                Icon::RIGHT.view(),
                crumb(name.clone(), address.clone(), at + 1 == located.crumbs.len()),
            ]);
        }
        let (unfolded, can_fold) = (self.app.flag(Key::Unfolded), located.can_fold);
        let toggle = act(move || self.app.toggle(Key::Unfolded, &[Key::Row]));
        let folding = move || {
            can_fold
                .then(|| link(if unfolded.get() { "Fold trunks" } else { "Unfold trunks" }, toggle))
        };
        view! {
            <div class="crumbs" role="group" aria-label="Zoomed frame">
                <div class="trail">{parts}</div>
                <span class="number">{located.weight.clone()}</span>
                <span class="spacer" />
                {folding}
            </div>
        }
        .into_any()
    }

    fn footer(self) -> AnyView {
        let colour_by = self.app.colour_by();
        let legend =
            self.app.watch(move || Some(GetLegend(self.graph.get().scope, colour_by.get())));
        let entry = |(name, colour): &(String, u8)| {
            view! {
                <li>{swatch(*colour)}<span class="clip">{name.clone()}</span></li>
            }
        };
        let entries = move || match legend.get()? {
            _ if self.graph.read().scope.side == Side::Both => Some(
                view! {
                    <li>"less"<span class="gradient" />"more"</li>
                    <li>"A box is as wide as both sides together."</li>
                }
                .into_any(),
            ),
            legend if legend.is_empty() => Some(
                view! {
                    <li>"Colours only tell functions apart."</li>
                }
                .into_any(),
            ),
            legend => Some(legend.iter().map(entry).collect::<Vec<_>>().into_any()),
        };
        view! {
            <div class="footer">
                <ul class="legend" aria-label="Legend">{entries}</ul>
                <span class="wide-only">
                    "Wheel or pinch to zoom · drag to pan and scroll · right-click for more"
                </span>
            </div>
        }
        .into_any()
    }
}
