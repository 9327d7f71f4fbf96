//! A line on the terminal while a long read goes on.

use std::io::{self, IsTerminal, Read, Write};
use std::time::{Duration, Instant};

use perfolio_analysis::units;
use perfolio_formats::tables::printable;

const REDRAW_EVERY: Duration = Duration::from_millis(250);
pub(crate) const CLEAR_LINE: &str = "\r\x1b[K";

/// A reader that tells how far it is. Short reads and redirected output show nothing.
pub(crate) struct Progress<R> {
    inner: R,
    name: String,
    length: Option<u64>,
    done: u64,
    next_draw: Option<Instant>,
    drawn: bool,
}

impl<R> Progress<R> {
    pub(crate) fn new(inner: R, name: &str, length: Option<u64>) -> Self {
        let next_draw = io::stderr().is_terminal().then(|| Instant::now() + REDRAW_EVERY);
        Self {
            inner,
            name: printable(units::file_name(name)).into(),
            length,
            done: 0,
            next_draw,
            drawn: false,
        }
    }
}

impl<R: Read> Read for Progress<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.done += count as u64;
        if self.next_draw.is_some_and(|due| Instant::now() >= due) {
            let of = self
                .length
                .map(|length| format!(" of {}", units::bytes(length)))
                .unwrap_or_default();
            let _ = write!(
                io::stderr(),
                "{CLEAR_LINE}Reading {}: {}{of}",
                self.name,
                units::bytes(self.done)
            );
            (self.next_draw, self.drawn) = (Some(Instant::now() + REDRAW_EVERY), true);
        }
        Ok(count)
    }
}

impl<R> Drop for Progress<R> {
    fn drop(&mut self) {
        if self.drawn {
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    }
}
