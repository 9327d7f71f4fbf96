//! A table of any length, of which only the rows on screen exist.

mod cursor;
mod row;

use leptos::html::Div;
use leptos::prelude::*;
use perfolio_viewer_protocol::*;

use self::row::{Indent, heading, table_row};
use super::{Binding, Icon, act, key_name, menu_button, menu_item, search_field, watch_size};
use crate::browser::began_in;
use crate::state::App;

const ROW_HEIGHT: f64 = 28.0;

/// Rows are fetched in steps of this many, with as many again beyond each edge.
const STEP: u32 = 12;

#[derive(Clone, Copy)]
pub(crate) struct DataTable {
    app: App,
    label: &'static str,
    query: Memo<TableQuery>,
    sort: Binding,
    filter: Binding,
    /// The key of the selected row.
    selected: Signal<String>,
    on_select: Option<Callback<Row>>,
    /// What Enter and a double click do.
    on_open: Option<Callback<Row>>,
    /// Makes each name a button that opens its row, with this hint.
    open_hint: Option<&'static str>,
    /// The position of the row that the keyboard is on.
    cursor: RwSignal<Option<u32>>,
}

/// How far the target of a scroll event has scrolled.
pub(crate) fn scrolled(event: &web_sys::Event) -> f64 {
    event_target::<web_sys::Element>(event).scroll_top().into()
}

/// A row that stands for those off screen.
pub(crate) fn gap(height: f64) -> AnyView {
    view! { <tr class="gap" aria-hidden="true" style=format!("height:{height}px")><td /></tr> }
        .into_any()
}

impl DataTable {
    /// A view's main table, whose order, filter and open rows are in the address.
    pub(crate) fn main(
        app: App,
        label: &'static str,
        scope: Memo<Scope>,
        listing: Signal<Listing>,
    ) -> Self {
        Self::new(
            app,
            label,
            scope,
            listing,
            [app.setting(Key::Sort), app.setting(Key::Filter)],
            app.toggled(),
        )
    }

    /// Any other table, whose order and filter last as long as its view.
    pub(crate) fn side(app: App, label: &'static str, listing: Signal<Listing>) -> Self {
        let local = || {
            let value = RwSignal::new(String::new());
            Binding {
                value: Memo::new(move |_| value.get()),
                set: Callback::new(move |new| value.set(new)),
            }
        };
        Self::new(app, label, app.scope, listing, [local(), local()], Memo::new(|_| Vec::new()))
    }

    fn new(
        app: App,
        label: &'static str,
        scope: Memo<Scope>,
        listing: Signal<Listing>,
        [sort, filter]: [Binding; 2],
        toggled: Memo<Vec<(u32, bool)>>,
    ) -> Self {
        let colour_by = app.colour_by();
        let query = Memo::new(move |_| TableQuery {
            listing: listing.get(),
            scope: scope.get(),
            colour_by: colour_by.get(),
            sort: Sort::parse(&sort.value.read()),
            filter: filter.value.get(),
            toggled: toggled.get(),
        });
        let (selected, cursor) = (Signal::stored(String::new()), RwSignal::new(None));
        let (on_select, on_open, open_hint) = (None, None, None);
        Self { app, label, query, sort, filter, selected, on_select, on_open, open_hint, cursor }
    }

    /// The key of the row that a side panel is about: the `wanted` one, or else the first. `None`
    /// until that is known.
    pub(crate) fn chosen(self, wanted: Signal<String>) -> Memo<Option<String>> {
        let key = self.app.watch(move || Some(ChooseRow(self.query.get(), wanted.get())));
        Memo::new(move |_| key.get().map(|key| (*key).clone()))
    }

    /// Marks the row with this key.
    pub(crate) fn marking(self, selected: Signal<String>) -> Self {
        Self { selected, ..self }
    }

    pub(crate) fn selecting(self, selected: Signal<String>, on_select: Callback<Row>) -> Self {
        Self { on_select: Some(on_select), ..self.marking(selected) }
    }

    /// For rows that lead elsewhere. Unless they can also be selected, a click follows one.
    pub(crate) fn opening(self, open_hint: Option<&'static str>, on_open: Callback<Row>) -> Self {
        Self { open_hint, on_open: Some(on_open), ..self }
    }

    /// The filter field and the copy menu, for a toolbar.
    pub(crate) fn tools(self) -> AnyView {
        view! { <span class="spacer" />{search_field("Filter", self.filter)}{self.copy_menu("Copy the table")} }.into_any()
    }

    /// The same for a table beside the main one. The labels name the table.
    pub(crate) fn side_tools(self) -> AnyView {
        let name = self.label.to_lowercase();
        view! { {search_field(&format!("Filter {name}"), self.filter)}{self.copy_menu(&format!("Copy {name}"))} }.into_any()
    }

    /// The table under a slim row with its tools.
    pub(crate) fn with_tools(self) -> AnyView {
        view! { <div class="toolbar slim">{self.side_tools()}</div>{self.view("table")} }.into_any()
    }

    /// It also serves views that draw their rows in a way of their own.
    pub(crate) fn copy_menu(self, label: &str) -> AnyView {
        let item = move |label, as_markdown| {
            let app = self.app;
            let copy = move || {
                let query = CopyTable { table: self.query.get_untracked(), as_markdown };
                app.ask(query, move |text| match text {
                    Ok(text) => app.copy(text, "the table"),
                    Err(cause) => app.fail("Could not copy", cause),
                });
            };
            menu_item(label, "", act(copy))
        };
        let items =
            move |()| vec![item("Copy as CSV", false), item("Copy as Markdown", true)].into_any();
        menu_button("button square", Icon::COPY, label.into(), Callback::new(items))
    }

    fn sort_by(self, column: &Column, ascending_now: Option<bool>) {
        let at_first =
            matches!(column.kind, ColumnKind::Name | ColumnKind::Text | ColumnKind::Time);
        let ascending = ascending_now.map_or(at_first, |ascending| !ascending);
        self.sort.set.run(Sort { column: column.id.clone(), ascending }.text());
    }

    fn toggle(self, branch: Branch) {
        self.app.adjust(&|route| route.set_open(branch.id, branch.open == Some(false)));
    }

    fn select(self, position: u32, row: &Row) {
        self.cursor.set(self.on_select.map(|_| position));
        self.on_select.or(self.on_open).inspect(|select| select.run(row.clone()));
    }

    /// What stands in the place of no rows.
    fn nothing(self) -> &'static str {
        if self.query.read().filter.is_empty() { "None" } else { "Nothing matches the filter" }
    }

    /// `class` includes `table`.
    pub(crate) fn view(self, class: &'static str) -> AnyView {
        let (node, top) = (NodeRef::<Div>::new(), RwSignal::new(0.0));
        let size = watch_size(node);
        let rows = self.app.watch(move || {
            let first = ((top.get() / ROW_HEIGHT) as u32 / STEP).saturating_sub(1) * STEP;
            let count = ((size.get().1.max(400.0) / ROW_HEIGHT) as u32 / STEP + 4) * STEP;
            Some(GetRows(self.query.get(), first..first + count))
        });
        let moved_by_key = StoredValue::new(false);
        self.follow_selection(node, rows, moved_by_key);
        let head =
            Memo::new(move |_| rows.get().map(|rows| (rows.columns.clone(), rows.sort.clone())));
        let headings = move || {
            let (columns, sort) = head.get().unwrap_or_default();
            columns
                .into_iter()
                .map(|column| heading(self, column, sort.as_ref()))
                .collect::<Vec<_>>()
        };
        let body = move || {
            let rows = rows.get()?;
            let indent = Indent::of(&rows.rows);
            let row = |(row, at)| table_row(self, &rows.columns, row, at, indent);
            let after = rows.count - rows.first - rows.rows.len() as u32;
            let mut all = vec![gap(f64::from(rows.first) * ROW_HEIGHT)];
            all.extend(rows.rows.iter().zip(rows.first..).map(row));
            all.push(gap(f64::from(after) * ROW_HEIGHT));
            Some(all)
        };
        let count = Memo::new(move |_| rows.get().map(|rows| rows.count));
        let least_width =
            move || format!("--columns:{}", head.get().map_or(0, |head| head.0.len()));
        view! {
            <div class=class node_ref=node on:scroll=move |event| top.set(scrolled(&event))>
                <table role="treegrid" tabindex="0" aria-label=self.label style=least_width
                    aria-rowcount=move || count.get().map(|count| count + 1)
                    on:keydown=move |event| {
                        if !began_in(&event, "th") && self.press(&key_name(&event), rows, moved_by_key).is_some() {
                            event.prevent_default();
                        }
                    }>
                    <thead><tr aria-rowindex="1">{headings}</tr></thead>
                    <tbody>{body}</tbody>
                </table>
                {move || (count.get() == Some(0)).then(|| view! { <p class="blank">{self.nothing()}</p> })}
            </div>
        }
        .into_any()
    }
}
