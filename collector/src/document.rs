//! Headings, tables and lists, for a terminal or as Markdown.

use std::io::{self, Write};

use perfolio_formats::tables::{Printout, markdown_text, printable};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Terminal,
    Markdown,
}

/// Writes each part as it is added.
pub(crate) struct Document<'a> {
    style: Style,
    out: &'a mut dyn Write,
    is_empty: bool,
}

impl<'a> Document<'a> {
    pub(crate) fn new(style: Style, out: &'a mut dyn Write) -> Self {
        Self { style, out, is_empty: true }
    }

    pub(crate) fn heading(&mut self, title: &str) -> io::Result<()> {
        if !self.is_empty {
            writeln!(self.out)?;
        }
        self.line("", "### ", title)?;
        match self.style {
            Style::Terminal => Ok(()),
            Style::Markdown => writeln!(self.out),
        }
    }

    pub(crate) fn paragraph(&mut self, text: &str) -> io::Result<()> {
        self.line("  ", "", text)
    }

    /// Short statements, each on a line of its own.
    pub(crate) fn lines(&mut self, lines: &[String]) -> io::Result<()> {
        lines.iter().try_for_each(|line| self.line("  ", "- ", line))
    }

    pub(crate) fn table(&mut self, table: Printout) -> io::Result<()> {
        self.table_with_remarks(table, &[])
    }

    /// The remarks stand between the table's title and its rows.
    pub(crate) fn table_with_remarks(
        &mut self,
        table: Printout,
        remarks: &[String],
    ) -> io::Result<()> {
        let table = table.without_empty_columns();
        self.heading(table.title())?;
        for remark in remarks {
            self.paragraph(remark)?;
            if self.style == Style::Markdown {
                writeln!(self.out)?;
            }
        }
        match self.style {
            Style::Terminal => write!(self.out, "{}", table.terminal()),
            Style::Markdown => write!(self.out, "{}", table.markdown()),
        }
    }

    /// An empty list is left out, with its heading.
    pub(crate) fn list(&mut self, title: &str, items: &[String]) -> io::Result<()> {
        if !items.is_empty() {
            self.heading(title)?;
        }
        for item in items {
            self.line("  - ", "- ", item)?;
        }
        Ok(())
    }

    /// Writes a line of text after the markup of the document's style.
    fn line(&mut self, in_terminal: &str, in_markdown: &str, text: &str) -> io::Result<()> {
        self.is_empty = false;
        match self.style {
            Style::Terminal => writeln!(self.out, "{in_terminal}{}", printable(text)),
            Style::Markdown => writeln!(self.out, "{in_markdown}{}", markdown_text(text)),
        }
    }
}
