//! The row of a [`DataTable`] that the keyboard is on.

use leptos::html::Div;
use leptos::prelude::*;
use perfolio_viewer_protocol::{FindRow, Rows};

use super::{DataTable, ROW_HEIGHT};
use crate::state::Answer;

const HEADING_HEIGHT: f64 = 30.0;

impl DataTable {
    /// Keeps the cursor and the selected row the same, and on screen.
    pub(super) fn follow_selection(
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
        // With nothing selected, nothing is marked.
        Effect::new(move |_| {
            if self.on_select.is_some()
                && self.selected.read().is_empty()
                && !moved_by_key.get_value()
            {
                self.cursor.set(None);
            }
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

    /// `None` for a key that it does not use.
    pub(super) fn press(
        self,
        key: &str,
        rows: Answer<Rows>,
        moved_by_key: StoredValue<bool>,
    ) -> Option<()> {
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
                return branch.map(|branch| self.toggle(branch));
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
