//! Headings, tables and lists, for a terminal or as Markdown.

use perfolio_formats::tables::{Table, markdown_text, printable};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Terminal,
    Markdown,
}

pub(crate) struct Document {
    style: Style,
    text: String,
}

impl Document {
    pub(crate) fn new(style: Style) -> Self {
        Self { style, text: String::new() }
    }

    pub(crate) fn heading(&mut self, title: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        match self.style {
            Style::Terminal => self.line("", title),
            Style::Markdown => {
                self.line("### ", title);
                self.text.push('\n');
            }
        }
    }

    pub(crate) fn paragraph(&mut self, text: &str) {
        self.line(if self.style == Style::Terminal { "  " } else { "" }, text);
    }

    pub(crate) fn table(&mut self, mut table: Table) {
        table.drop_empty_columns();
        self.heading(&table.title);
        self.text +=
            &if self.style == Style::Terminal { table.terminal() } else { table.markdown() };
    }

    /// An empty list is left out, with its heading.
    pub(crate) fn list(&mut self, title: &str, items: &[String]) {
        if !items.is_empty() {
            self.heading(title);
            items.iter().for_each(|item| {
                self.line(if self.style == Style::Terminal { "  - " } else { "- " }, item)
            });
        }
    }

    pub(crate) fn finish(self) -> String {
        self.text
    }

    fn line(&mut self, markup: &str, text: &str) {
        let text = if self.style == Style::Terminal {
            printable(text).into_owned()
        } else {
            markdown_text(text)
        };
        self.text += &format!("{markup}{text}\n");
    }
}
