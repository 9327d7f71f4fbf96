//! The pane of source text.

use std::sync::Arc;

use leptos::prelude::*;
use perfolio_analysis::units;
use perfolio_analysis::view::LineCost;
use perfolio_bundle::Unit;
use perfolio_viewer_protocol::SourcePage;

use super::focus::Focus;
use super::scroller::Scroller;
use crate::widgets::{Icon, act, button};

/// Laying out a minified file's only line would freeze the page.
const LONGEST_LINE: usize = 2000;

/// What all rows of the pane need.
struct Lines {
    focus: Focus,
    page: Arc<SourcePage>,
    unit: Unit,
    current: Memo<Option<u32>>,
    /// The greatest total of any line.
    largest: u64,
}

pub(super) fn pane(focus: Focus, page: Arc<SourcePage>, unit: Unit, copy: AnyView) -> AnyView {
    let mut hottest = page.source.lines.clone();
    hottest.sort_by_key(|cost| std::cmp::Reverse((cost.own, cost.total)));
    let (path, first) =
        (StoredValue::new(page.path.clone()), hottest.first().map(|cost| cost.line));
    let current = Memo::new(move |_| focus.line(&path.read_value()).or(first));
    let largest = hottest.iter().map(|cost| cost.total).max().unwrap_or(0);
    let next = act(move || {
        let at = hottest.iter().position(|cost| Some(cost.line) == current.get_untracked());
        if let Some(next) = hottest.get(at.map_or(0, |at| (at + 1) % hottest.len())) {
            focus.choose_line(&path.read_value(), next.line, true);
        }
    });
    let scroller = Scroller::new(page.source.text.lines().count());
    scroller.follow(move || {
        let row = current.get()?.saturating_sub(1) as usize;
        Some((row, row..=row))
    });

    let in_unit = if unit.is_time() { String::new() } else { format!(" ({})", unit.name) };
    let [own, total] = ["Self", "Total"].map(|name| format!("{name}{in_unit}"));
    let heading = view! {
        <tr>
            <th scope="col">{own}</th>
            <th scope="col">{total}</th>
            <th scope="col" class="line">"Line"</th>
            <th scope="col" class="code">"Code"</th>
        </tr>
    };
    let lines = Lines { focus, page, unit, current, largest };
    let table = scroller.view("Source lines", heading.into_any(), move |rows| {
        let texts = lines.page.source.text.lines().zip(1..).skip(rows.start).take(rows.len());
        texts.map(|(text, number)| lines.row(number, text)).collect()
    });
    view! {
        <div class="pane" on:mouseleave=move |_| focus.pointed_line.set(None)>
            <div class="toolbar single">
                <h2 class="clip" title=path.get_value()>{path.get_value()}</h2>
                <span class="spacer" />
                {button("button", Icon::DOWN, "Next hottest line", next)}
                {copy}
            </div>
            {table}
        </div>
    }
    .into_any()
}

impl Lines {
    fn row(&self, number: u32, text: &str) -> AnyView {
        let Self { focus, current, .. } = *self;
        let (costs, whole) = (&self.page.source.lines, self.page.source.total);
        let cost: Option<LineCost> =
            costs.binary_search_by_key(&number, |cost| cost.line).ok().map(|at| costs[at]);
        let is_partial = cost.is_some_and(|cost| cost.is_partial);
        let cell = |value: Option<u64>| {
            let value = value.filter(|value| *value > 0);
            view! {
                <td class="number" title=value.map(|value| units::percent(units::share(value, whole)))>
                    {value.map(|value| units::at_least(is_partial, units::amount(value, &self.unit)))}
                </td>
            }
        };
        let shown = match text.char_indices().nth(LONGEST_LINE) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text.into(),
        };
        let heat =
            cost.map(|cost| format!("--heat:{:.3}", units::share(cost.total, self.largest).sqrt()));
        let page = self.page.clone();
        view! {
            <tr aria-current=move || (current.get() == Some(number)).then_some("true")
                class:lit=move || focus.pointed_line.get().or(current.get()) == Some(number)
                on:mouseenter=move |_| focus.pointed_line.set(Some(number))
                on:click=move |_| focus.choose_line(&page.path, number, cost.is_some())>
                {cell(cost.map(|cost| cost.own))}
                {cell(cost.map(|cost| cost.total))}
                <td class="number line">{number}</td>
                <td class="code" style=heat>{shown}</td>
            </tr>
        }
        .into_any()
    }
}
