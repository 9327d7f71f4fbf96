//! The line and the instruction that are being looked at, which the two panes share.
//!
//! The address names a line, an instruction, both or neither. What it leaves open follows from the
//! rest: a line gives its hottest instruction, and an instruction gives its line.

use std::sync::Arc;

use leptos::prelude::*;
use perfolio_analysis::annotate::{CodePage, SourcePlace};
use perfolio_viewer_protocol::{Key, Route};

use crate::state::App;

#[derive(Clone, Copy)]
pub(super) struct Focus {
    app: App,
    code: Memo<Option<Arc<CodePage>>>,
    /// The path of the chosen file; empty for none.
    file: Memo<String>,
    chosen_line: Memo<Option<u32>>,
    /// The marked instruction's row in the listing. None if the chosen line has no instructions.
    pub(super) row: Memo<Option<usize>>,
    /// The line of the shown file that the pointer is on, or whose instruction it is on.
    pub(super) pointed_line: RwSignal<Option<u32>>,
}

impl Focus {
    pub(super) fn new(app: App, code: Memo<Option<Arc<CodePage>>>) -> Self {
        let (file, instruction) = (app.param(Key::Item), app.param(Key::Instruction));
        let chosen_line = Memo::new(move |_| app.route.read().get(Key::Line).parse().ok());
        let row = Memo::new(move |_| {
            let (page, file, line) = (code.get()?, file.get(), chosen_line.get());
            let listing = &page.listing;
            let address = u64::from_str_radix(&instruction.read(), 16).ok();
            let chosen = listing.instructions.iter().position(|row| Some(row.address) == address);
            match chosen {
                Some(row) => Some(row),
                None if file.is_empty() => Some(listing.hottest_row),
                None => listing.hottest_row_from(&file, line),
            }
        });
        Self { app, code, file, chosen_line, row, pointed_line: RwSignal::new(None) }
    }

    /// The file to show; empty for the hottest. `None` if the listed code has no embedded source.
    pub(super) fn wanted_file(self) -> Option<String> {
        let file = self.file.get();
        match self.code.get().filter(|_| file.is_empty()) {
            // An instruction may have no line, and then the nearest that has one tells the file.
            Some(page) => {
                let (row, count) = (self.row.get()?, page.listing.instructions.len());
                let mut nearest = (0..=row).rev().chain(row..count);
                nearest.find_map(|row| page.embedded_place(row, ""))?.file.clone()
            }
            None => Some(file),
        }
    }

    /// The marked line of the shown file, unless nothing tells which.
    pub(super) fn line(self, path: &str) -> Option<u32> {
        let of_row = || self.code.get()?.listing.origin(self.row.get()?).line_in(path);
        self.chosen_line.get().or_else(of_row)
    }

    /// Marks a line. If it has a cost and no instruction on screen, other code is listed.
    pub(super) fn choose_line(self, path: &str, line: u32, has_cost: bool) {
        let is_listed =
            |page: &Arc<CodePage>| page.listing.hottest_row_from(path, Some(line)).is_some();
        let code = self.code.get_untracked().filter(|page| !has_cost || is_listed(page));
        self.app.adjust(&|route| {
            route.clear(&[Key::Function, Key::Part, Key::Instruction]);
            route.set(Key::Item, path);
            route.set(Key::Line, &line.to_string());
            if let Some(page) = &code {
                keep_listed(route, page);
            }
        });
    }

    /// Marks an instruction, and its line in the file `path` if it has one there.
    pub(super) fn choose_row(self, row: usize, path: &str) {
        if let Some(page) = self.code.get_untracked() {
            self.choose_place(&page, row, page.embedded_place(row, path));
        }
    }

    /// Marks an instruction and one place of its inline chain.
    pub(super) fn choose_place(self, page: &CodePage, row: usize, place: Option<&SourcePlace>) {
        self.app.adjust(&|route| {
            keep_listed(route, page);
            route.set(Key::Instruction, &format!("{:x}", page.listing.instructions[row].address));
            route.clear(&[Key::Line]);
            if let Some(SourcePlace { file: Some(file), line: Some(line), .. }) = place {
                route.set(Key::Item, file);
                route.set(Key::Line, &line.to_string());
            }
        });
    }

    pub(super) fn choose_part(self, function: &str, part: &str) {
        self.app.go(&|route| {
            route.clear(&[Key::Item, Key::Line, Key::Instruction]);
            route.set(Key::Function, function);
            route.set(Key::Part, part);
        });
    }
}

fn keep_listed(route: &mut Route, page: &CodePage) {
    route.set(Key::Function, &page.function);
    route.set(Key::Part, &page.part);
}
