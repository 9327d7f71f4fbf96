//! The headings, rows and cells of a [`DataTable`].

use leptos::prelude::*;
use perfolio_viewer_protocol::{Cell, Column, ColumnKind, Importance, Row, Sort, Tone};

use super::DataTable;
use crate::browser::began_in;
use crate::widgets::{Icon, meter, swatch};

fn classes(column: &Column) -> String {
    let kind = match column.kind {
        ColumnKind::Name => "name",
        ColumnKind::Text => "text",
        ColumnKind::Number => "number",
        ColumnKind::Share => "share",
        ColumnKind::Change => "change",
        ColumnKind::Range => "range",
        ColumnKind::Time => "time",
        ColumnKind::Verdict => "verdict",
    };
    let importance = match column.importance {
        Importance::Always => "",
        Importance::Lesser => " lesser",
        Importance::Minor => " minor",
    };
    [kind, importance].concat()
}

pub(super) fn heading(table: DataTable, column: Column, sort: Option<&Sort>) -> AnyView {
    let own = sort.filter(|sort| sort.column == column.id).map(|sort| sort.ascending);
    let order = own.map(|ascending| if ascending { "ascending" } else { "descending" });
    let (class, label) = (classes(&column), column.label.clone());
    view! {
        <th scope="col" class=class aria-sort=order>
            <button type="button" title=label.clone() on:click=move |_| table.sort_by(&column, own)>
                <span>{label.clone()}</span>
                {own.map(|_| Icon::DOWN.view())}
            </button>
        </th>
    }
    .into_any()
}

/// How far rows are indented. It follows the rows that exist, so that a deep tree stays on screen.
#[derive(Clone, Copy)]
pub(super) struct Indent {
    from_depth: u32,
    step: u32,
}

impl Indent {
    pub(super) fn of(rows: &[Row]) -> Self {
        let mut depths = rows.iter().filter_map(|row| Some(row.branch?.depth));
        let from_depth = depths.next().unwrap_or(0).saturating_sub(8);
        let levels = depths.max().unwrap_or(0).saturating_sub(from_depth).max(1);
        Self { from_depth, step: (420 / levels).clamp(5, 14) }
    }

    fn style(self, depth: u32) -> String {
        format!("padding-left:min({}px,70%)", depth.saturating_sub(self.from_depth) * self.step)
    }
}

pub(super) fn table_row(
    table: DataTable,
    columns: &[Column],
    row: &Row,
    position: u32,
    indent: Indent,
) -> AnyView {
    let shared = StoredValue::new(row.clone());
    let open = move || _ = table.on_open.inspect(|open| open.run(shared.get_value()));
    let cell = |(column, cell): (&Column, &Cell)| {
        let content = match column.kind {
            ColumnKind::Name => name(table, row, cell, indent),
            _ => value(column.kind, cell),
        };
        let title = Some(cell.title.clone()).filter(|title| !title.is_empty());
        view! { <td class=classes(column) title=title>{content}</td> }
    };
    let is_selected = move || match table.selected.get() {
        key if key.is_empty() || (table.on_select.is_none() && table.cursor.read().is_some()) => {
            table.cursor.get() == Some(position)
        }
        // A function has many rows in a tree, and the cursor tells which is meant.
        key => {
            shared.try_with_value(|row| {
                row.key == key && (row.branch.is_none() || table.cursor.get() == Some(position))
            }) == Some(true)
        }
    };
    let branch = row.branch;
    let on_click = move |event: web_sys::MouseEvent| match branch {
        Some(branch) if began_in(&event, "button.twisty") => table.toggle(branch),
        _ if began_in(&event, ".go") => open(),
        _ => table.select(position, &shared.get_value()),
    };
    // Where a row cannot be selected, the first click has opened it.
    let on_double_click = move |event: web_sys::MouseEvent| {
        if table.on_select.is_some() && !began_in(&event, "button") && untrack(is_selected) {
            open();
        }
    };
    view! {
        <tr aria-rowindex=position + 2
            aria-expanded=branch.and_then(|branch| branch.open).map(|open| open.to_string())
            aria-selected=move || is_selected().to_string()
            on:click=on_click on:dblclick=on_double_click>
            {columns.iter().zip(&row.cells).map(cell).collect::<Vec<_>>()}
        </tr>
    }
    .attr("aria-level", branch.map(|branch| branch.depth + 1))
    .into_any()
}

fn name(table: DataTable, row: &Row, cell: &Cell, indent: Indent) -> AnyView {
    let twisty = row.branch.map(|branch| match branch.open {
        None => view! { <span class="twisty" /> }.into_any(),
        Some(open) => view! {
            <button type="button" class="twisty" tabindex="-1"
                aria-label=if open { "Collapse" } else { "Expand" }>
                {Icon::RIGHT.view()}
            </button>
        }
        .into_any(),
    });
    let whole = (cell.title != cell.text).then(|| cell.title.chars().take(200).collect::<String>());
    let text = view! { <span class="clip" data-whole=whole>{cell.text.clone()}</span> };
    let text = match table.open_hint {
        None => text.into_any(),
        Some(hint) => view! {
            <button type="button" class="go" tabindex="-1" title=format!("{}\n{hint}", cell.title)>
                {text}{Icon::FLAME.view()}
            </button>
        }
        .into_any(),
    };
    let indent = row.branch.map(|branch| indent.style(branch.depth));
    view! { <div class="cell" style=indent>{twisty}{row.colour.map(swatch)}{text}</div> }.into_any()
}

fn value(kind: ColumnKind, cell: &Cell) -> AnyView {
    let (bar, text, badge) = match cell.tone {
        Tone::Plain => ("meter", "value", "badge"),
        Tone::Warm => ("meter warm", "value", "badge"),
        Tone::Worse => ("meter worse", "value worse", "badge worse"),
        Tone::Better => ("meter better", "value better", "badge better"),
    };
    let stretch = |part: &std::ops::Range<f32>| {
        let [left, width] =
            [part.start, part.end - part.start].map(|share| f64::from(share) * 100.0);
        view! { <span style=format!("left:{left:.2}%;width:{width:.2}%") /> }
    };
    match kind {
        ColumnKind::Time => view! {
            <span class="meter">{cell.stretches.iter().map(stretch).collect::<Vec<_>>()}</span>
            <span class="unseen">{cell.title.clone()}</span>
        }
        .into_any(),
        ColumnKind::Share | ColumnKind::Change => view! {
            <div class="cell number">
                <span class=text>{cell.text.clone()}</span>
                <span class="percent">{cell.percent.clone()}</span>
                {meter(bar, cell.bar.into())}
            </div>
        }
        .into_any(),
        ColumnKind::Verdict => view! { <span class=badge>{cell.text.clone()}</span> }.into_any(),
        _ => cell.text.clone().into_any(),
    }
}
