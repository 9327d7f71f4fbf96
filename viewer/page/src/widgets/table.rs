//! A table of any length, of which only the rows on screen exist.

use leptos::html::Div;
use leptos::prelude::*;
use perfolio_viewer_protocol::*;

use super::table_row::{Indent, heading, table_row};
use super::{Binding, Icon, act, key_name, menu_button, menu_item, search_field, watch_size};
use crate::browser::began_in;
use crate::state::{Answer, App};

const ROW_HEIGHT: f64 = 28.0;
const HEADING_HEIGHT: f64 = 30.0;
/// Rows are fetched in steps of this many, with as many again beyond each edge.
const STEP: u32 = 12;

#[derive(Clone, Copy)]
pub(crate) struct DataTable {
    app: App,
    label: &'static str,
    query: Memo<Table>,
    sort: Binding,
    toggled: RwSignal<Vec<u32>>,
    /// The key of the selected row.
    pub(super) selected: Signal<String>,
    on_select: Option<Callback<Row>>,
    /// What Enter and a double click do.
    pub(super) on_open: Option<Callback<Row>>,
    /// Makes each name a button that opens its row, with this hint.
    pub(super) open_hint: Option<&'static str>,
    /// The position of the row that the keyboard is on.
    pub(super) cursor: RwSignal<Option<u32>>,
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
    /// A view's main table, whose order and filter are in the address.
    pub(crate) fn main(
        app: App,
        label: &'static str,
        scope: Memo<Scope>,
        listing: Signal<Listing>,
    ) -> Self {
        Self::new(app, label, scope, listing, app.setting(Key::Sort), Some(app.param(Key::Filter)))
    }

    pub(crate) fn side(app: App, label: &'static str, listing: Signal<Listing>) -> Self {
        let order = RwSignal::new(String::new());
        let sort = Binding {
            value: Memo::new(move |_| order.get()),
            set: Callback::new(move |value| order.set(value)),
        };
        Self::new(app, label, app.scope, listing, sort, None)
    }

    fn new(
        app: App,
        label: &'static str,
        scope: Memo<Scope>,
        listing: Signal<Listing>,
        sort: Binding,
        filter: Option<Memo<String>>,
    ) -> Self {
        let (toggled, colour_by) = (RwSignal::new(Vec::new()), app.colour_by());
        let filter = move || filter.map(|filter| filter.get()).unwrap_or_default();
        let tree = Memo::new(move |_| (listing.get(), scope.get(), filter()));
        Effect::watch(move || tree.with(|_| ()), move |_, _, _| toggled.set(Vec::new()), false);
        let query = Memo::new(move |_| {
            let ((listing, scope, filter), order) = (tree.get(), sort.value.get());
            let column = order.trim_start_matches('-').parse().ok();
            let sort = column.map(|column| Sort { column, ascending: !order.starts_with('-') });
            Table {
                listing,
                scope,
                colour_by: colour_by.get(),
                sort,
                filter,
                toggled: toggled.get(),
            }
        });
        let (selected, cursor) = (Signal::stored(String::new()), RwSignal::new(None));
        Self {
            app,
            label,
            query,
            sort,
            toggled,
            selected,
            on_select: None,
            on_open: None,
            open_hint: None,
            cursor,
        }
    }

    pub(crate) fn selecting(self, selected: Signal<String>, on_select: Callback<Row>) -> Self {
        Self { selected, on_select: Some(on_select), ..self }
    }

    /// For rows that lead elsewhere: a click or Enter follows one, and arrows only move.
    pub(crate) fn following(self, on_open: Callback<Row>) -> Self {
        self.opening(None, on_open)
    }

    pub(crate) fn opening(self, open_hint: Option<&'static str>, on_open: Callback<Row>) -> Self {
        Self { open_hint, on_open: Some(on_open), ..self }
    }

    /// The filter field and the copy menu, for a toolbar.
    pub(crate) fn tools(self) -> AnyView {
        view! { <span class="spacer" />{search_field("Filter", self.app.setting(Key::Filter))}{self.copy_menu()} }.into_any()
    }

    pub(crate) fn copy_menu(self) -> AnyView {
        let item = move |label, as_markdown| {
            let app = self.app;
            let copy = move || {
                let query = CopyTable { table: self.query.get_untracked(), as_markdown };
                app.ask(query, move |text| app.copy(text, "the table"));
            };
            menu_item(label, "", act(copy))
        };
        let items =
            move |()| vec![item("Copy as CSV", false), item("Copy as Markdown", true)].into_any();
        menu_button("button square", Icon::COPY, "Copy the table", Callback::new(items))
    }

    pub(super) fn sort_by(self, column: &Column, current: Option<Sort>) {
        let ascending = match current.filter(|sort| sort.column == column.id) {
            Some(sort) => !sort.ascending,
            None => matches!(column.kind, ColumnKind::Name | ColumnKind::Text),
        };
        self.sort.set.run(format!("{}{}", if ascending { "" } else { "-" }, column.id));
    }

    pub(super) fn toggle(self, node: u32) {
        self.toggled.update(|toggled| match toggled.iter().position(|other| *other == node) {
            Some(at) => drop(toggled.remove(at)),
            None => toggled.push(node),
        });
    }

    pub(super) fn select(self, position: u32, row: &Row) {
        self.cursor.set(self.on_select.map(|_| position));
        self.on_select.or(self.on_open).inspect(|select| select.run(row.clone()));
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
        let head = Memo::new(move |_| rows.get().map(|rows| (rows.columns.clone(), rows.sort)));
        let headings = move || {
            let (columns, sort) = head.get().unwrap_or_default();
            columns.into_iter().map(|column| heading(self, column, sort)).collect::<Vec<_>>()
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
                {move || (count.get() == Some(0)).then(|| view! { <p class="blank">"None"</p> })}
            </div>
        }
        .into_any()
    }

    /// Keeps the cursor and the selected row the same, and on screen.
    fn follow_selection(
        self,
        node: NodeRef<Div>,
        rows: Answer<Rows>,
        moved_by_key: StoredValue<bool>,
    ) {
        let at_cursor = move |rows: &Rows, cursor: u32| {
            rows.rows.get(cursor.checked_sub(rows.first)? as usize).cloned()
        };
        let found = self.app.watch(move || {
            Some(FindRow(
                self.query.get(),
                Some(self.selected.get()).filter(|key| !key.is_empty())?,
            ))
        });
        Effect::new(move |_| {
            let position = *found.get()?;
            let current = rows.get_untracked().zip(self.cursor.get_untracked());
            let key =
                current.and_then(|(rows, cursor)| at_cursor(&rows, cursor)).map(|row| row.key);
            let is_there = key == Some(self.selected.get_untracked());
            (!is_there && !moved_by_key.get_value()).then(|| self.cursor.set(position))
        });
        let wanted = Memo::new(move |_| (self.cursor.get().is_some(), self.selected.get()));
        let is_filled = Memo::new(move |_| rows.read().is_some());
        Effect::new(move |_| {
            wanted.with(|_| ());
            let (node, cursor) =
                (node.get().filter(|_| is_filled.get())?, self.cursor.get_untracked()?);
            request_animation_frame(move || reveal(&node, cursor));
            Some(())
        });
        Effect::new(move |_| {
            let (rows, cursor) = (rows.get()?, self.cursor.get()?);
            if moved_by_key.get_value() {
                reveal(&*node.get_untracked()?, cursor);
                let row = at_cursor(&rows, cursor)?;
                moved_by_key.set_value(false);
                self.on_select?.run(row);
            }
            Some(())
        });
    }

    fn press(self, key: &str, rows: Answer<Rows>, moved_by_key: StoredValue<bool>) -> Option<()> {
        let (rows, cursor) = (rows.get_untracked()?, self.cursor.get_untracked());
        let above = cursor
            .and_then(|cursor| rows.rows.get(..=cursor.checked_sub(rows.first)? as usize))
            .unwrap_or_default();
        let branch = above.last().and_then(|row| row.branch);
        let step = match (key, branch.and_then(|branch| branch.open)) {
            ("Enter", _) => {
                return self
                    .on_open
                    .or(self.on_select)
                    .zip(above.last())
                    .map(|(open, row)| open.run(row.clone()));
            }
            ("ArrowRight", Some(false)) | ("ArrowLeft", Some(true)) => {
                return branch.map(|branch| self.toggle(branch.node));
            }
            ("ArrowLeft", _) => {
                let depth = branch?.depth;
                -(above
                    .iter()
                    .rev()
                    .position(|row| row.branch.is_some_and(|outer| outer.depth < depth))?
                    as i64)
            }
            ("ArrowDown", _) | ("ArrowRight", Some(true)) => 1,
            ("ArrowUp", _) => -1,
            ("PageDown", _) => 20,
            ("PageUp", _) => -20,
            ("End", _) => rows.count.into(),
            ("Home", _) => -i64::from(rows.count),
            _ => return None,
        };
        moved_by_key.set_value(true);
        let last = i64::from(rows.count.checked_sub(1)?);
        self.cursor.set(Some((cursor.map_or(-1, i64::from) + step).clamp(0, last) as u32));
        Some(())
    }
}

fn reveal(node: &web_sys::Element, row: u32) {
    let (y, room) = (f64::from(row) * ROW_HEIGHT, f64::from(node.client_height()) - HEADING_HEIGHT);
    node.set_scroll_top(f64::from(node.scroll_top()).max(y + ROW_HEIGHT - room).min(y) as i32);
}
