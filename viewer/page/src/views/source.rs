//! Source text with the cost of each line.

use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;
use perfolio_analysis::units;
use perfolio_analysis::view::LineCost;
use perfolio_bundle::Unit;
use perfolio_viewer_protocol::{
    DataKind, GetSource, GetSourceProfile, Key, Listing, Row, SourcePage, Summary, TableId,
};

use super::notices;
use crate::state::App;
use crate::widgets::{Action, DataTable, Icon, act, button, gap, scrolled, watch_size};

const LINE_HEIGHT: f64 = 20.0;
/// Laying out a minified file's only line would freeze the page.
const LONGEST_LINE: usize = 2000;
/// Lines are made in steps of this many, with as many again beyond each edge.
const STEP: usize = 30;

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let (item, summary) = (app.param(Key::Item), summary.clone());
    app.ask(GetSourceProfile(app.scope.get_untracked()), move |profile| {
        profile.inspect(|profile| app.adjust(&|route| route.set(Key::Profile, profile)));
    });
    let page = app.watch(move || Some(GetSource(app.scope.get(), item.get())));
    let page = Memo::new(move |_| page.get().and_then(|page| (*page).clone()).map(Arc::new));
    let path = Signal::derive(move || page.get().map(|page| page.path.clone()).unwrap_or_default());
    let choose = Callback::new(move |row: Row| app.choose(Key::Item, &row.key, &[Key::Line]));
    let files =
        DataTable::side(app, "Source files", Signal::stored(Listing::of(TableId::SourceFiles)))
            .selecting(path, choose);
    let unit = Memo::new(move |_| {
        summary
            .profile(&app.scope.read().profile)
            .map_or_else(Unit::count, |profile| profile.unit.clone())
    });
    view! {
        {notices(app, DataKind::Profile)}
        <div class="split">
            <aside class="side leading" aria-label="Files">{files.view("table")}</aside>
            <div class="pane">{move || page.get().map(|page| listing(app, page, unit.get()))}</div>
        </div>
    }
    .into_any()
}

/// The line that is marked, which stays on screen, and a way to the next hottest.
fn marked_line(app: App, costs: &[LineCost], node: NodeRef<Div>) -> (Memo<Option<u32>>, Action) {
    let mut hottest = costs.to_vec();
    hottest.sort_by_key(|cost| std::cmp::Reverse((cost.own, cost.total)));
    let (line, first) = (app.setting(Key::Line), hottest.first().map(|cost| cost.line));
    let current = Memo::new(move |_| line.value.read().parse().ok().or(first));
    Effect::new(move |_| {
        let node = node.get()?;
        let y = f64::from(current.get()?) * LINE_HEIGHT - f64::from(node.client_height()) / 3.0;
        node.set_scroll_top(y as i32);
        Some(())
    });
    let next = move || {
        let at = hottest.iter().position(|cost| Some(cost.line) == current.get_untracked());
        let next = hottest.get(at.map_or(0, |at| (at + 1) % hottest.len()));
        next.inspect(|next| line.set.run(next.line.to_string()));
    };
    (current, act(next))
}

fn listing(app: App, page: Arc<SourcePage>, unit: Unit) -> AnyView {
    let (node, top) = (NodeRef::<Div>::new(), RwSignal::new(0.0));
    let (size, (current, next)) = (watch_size(node), marked_line(app, &page.source.lines, node));
    let window = Memo::new(move |_| {
        let first = ((top.get() / LINE_HEIGHT) as usize / STEP).saturating_sub(1) * STEP;
        (first, ((size.get().1 / LINE_HEIGHT) as usize / STEP + 4) * STEP)
    });
    let (path, count) = (page.path.clone(), page.source.text.lines().count());
    let in_unit = if unit.is_time() { String::new() } else { format!(" ({})", unit.name) };
    let [own, total] = ["Self", "Total"].map(|name| format!("{name}{in_unit}"));
    let rows = move || {
        let ((first, length), current, costs) = (window.get(), current.get(), &page.source.lines);
        let largest = costs.iter().map(|cost| cost.total).max().unwrap_or(0);
        let row = |(text, number): (&str, u32)| {
            let cost =
                costs.binary_search_by_key(&number, |cost| cost.line).ok().map(|at| costs[at]);
            let scales = (largest, page.source.total);
            source_line(number, text, cost, scales, &unit, current == Some(number))
        };
        let mut rows = vec![gap(first.min(count) as f64 * LINE_HEIGHT)];
        rows.extend(page.source.text.lines().zip(1..).skip(first).take(length).map(row));
        rows.push(gap(count.saturating_sub(first + length) as f64 * LINE_HEIGHT));
        rows
    };
    view! {
        <div class="toolbar single">
            <h2 class="clip" title=path.clone()>{path.clone()}</h2>
            <span class="spacer" />
            {button("button", Icon::DOWN, "Next hottest line", next)}
        </div>
        <div class="source" node_ref=node tabindex="0"
            on:scroll=move |event| top.set(scrolled(&event))>
            <table aria-label="Source lines">
                <thead>
                    <tr>
                        <th scope="col">{own}</th>
                        <th scope="col">{total}</th>
                        <th scope="col" class="line">"Line"</th>
                        <th scope="col" class="code">"Code"</th>
                    </tr>
                </thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
    .into_any()
}

fn source_line(
    number: u32,
    text: &str,
    cost: Option<LineCost>,
    (largest, whole): (u64, u64),
    unit: &Unit,
    is_current: bool,
) -> AnyView {
    let cell = |value: Option<u64>| {
        let value = value.filter(|value| *value > 0);
        view! {
            <td class="number" title=value.map(|value| units::percent(units::share(value, whole)))>
                {value.map(|value| units::amount(value, unit))}
            </td>
        }
    };
    let shown = match text.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    };
    let heat = cost.map(|cost| format!("--heat:{:.3}", units::share(cost.total, largest).sqrt()));
    view! {
        <tr aria-current=is_current.then_some("true")>
            {cell(cost.map(|cost| cost.own))}
            {cell(cost.map(|cost| cost.total))}
            <td class="number line">{number}</td>
            <td class="code" style=heat>{shown}</td>
        </tr>
    }
    .into_any()
}
