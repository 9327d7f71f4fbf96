//! A long table of rows of one height, of which only those on screen are made.

use std::ops::{Range, RangeInclusive};

use leptos::html::Div;
use leptos::prelude::*;

use crate::widgets::{gap, scrolled, watch_size};

pub(super) const ROW_HEIGHT: f64 = 20.0;
/// The table's heading stays on screen, and covers this much of the rows.
const HEADING_HEIGHT: f64 = 30.0;
/// Rows are made in steps of this many, with as many again beyond each edge.
const STEP: usize = 30;

#[derive(Clone, Copy)]
pub(super) struct Scroller {
    node: NodeRef<Div>,
    top: RwSignal<f64>,
    window: Memo<Range<usize>>,
    count: usize,
}

impl Scroller {
    pub(super) fn new(count: usize) -> Self {
        let (node, top) = (NodeRef::<Div>::new(), RwSignal::new(0.0));
        let size = watch_size(node);
        let window = Memo::new(move |_| {
            let first = ((top.get() / ROW_HEIGHT) as usize / STEP).saturating_sub(1) * STEP;
            let length = ((size.get().1 / ROW_HEIGHT) as usize / STEP + 4) * STEP;
            first.min(count)..(first + length).min(count)
        });
        Self { node, top, window, count }
    }

    /// Keeps a row on screen whenever `marked` changes. If it has to scroll for that, it shows the
    /// rows that are given beside it too, provided that they fit.
    pub(super) fn follow(
        self,
        marked: impl Fn() -> Option<(usize, RangeInclusive<usize>)> + 'static,
    ) {
        Effect::new(move |earlier: Option<Option<()>>| {
            let ((row, around), node) = (marked()?, self.node.get()?);
            let height = f64::from(node.client_height()) - HEADING_HEIGHT;
            let y = |row: usize| row as f64 * ROW_HEIGHT;
            let shown = f64::from(node.scroll_top())..=f64::from(node.scroll_top()) + height;
            let is_opening = earlier.flatten().is_none();
            if is_opening || !shown.contains(&y(row)) || !shown.contains(&y(row + 1)) {
                let spare = height - y(around.end() + 1 - around.start());
                let top = if spare >= 0.0 {
                    y(*around.start()) - spare / 3.0
                } else {
                    y(row) - height / 3.0
                };
                node.set_scroll_top(top as i32);
            }
            Some(())
        });
    }

    /// `rows` makes the rows of a range.
    pub(super) fn view(
        self,
        label: &'static str,
        heading: AnyView,
        rows: impl Fn(Range<usize>) -> Vec<AnyView> + Send + Sync + 'static,
    ) -> AnyView {
        let Self { node, top, window, count } = self;
        let body = move || {
            let window = window.get();
            let mut body = vec![gap(window.start as f64 * ROW_HEIGHT)];
            body.extend(rows(window.clone()));
            body.push(gap((count - window.end) as f64 * ROW_HEIGHT));
            body
        };
        view! {
            <div class="source" node_ref=node tabindex="0" on:scroll=move |event| top.set(scrolled(&event))>
                <table aria-label=label><thead>{heading}</thead><tbody>{body}</tbody></table>
            </div>
        }
        .into_any()
    }
}
