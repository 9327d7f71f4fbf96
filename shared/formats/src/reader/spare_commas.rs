//! JSON from a writer that ends every item with a comma, the last one too.

use std::io::{self, Read};

use crate::input::Input;

/// How much white space may lie between a spare comma and what follows it.
const LOOKAHEAD: usize = 4096;

/// Turns each comma that no item follows into a space, so that lines and columns stay as they are.
pub(super) struct WithoutSpareCommas<'a, 'b> {
    input: &'a mut Input<'b>,
    in_string: bool,
    after_backslash: bool,
}

impl<'a, 'b> WithoutSpareCommas<'a, 'b> {
    pub(super) fn new(input: &'a mut Input<'b>) -> Self {
        Self { input, in_string: false, after_backslash: false }
    }
}

impl Read for WithoutSpareCommas<'_, '_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(out)?;
        for at in 0..count {
            match out[at] {
                _ if self.after_backslash => self.after_backslash = false,
                b'\\' => self.after_backslash = true,
                b'"' => self.in_string = !self.in_string,
                b',' if !self.in_string => {
                    let next = match out[at + 1..count].trim_ascii_start().first() {
                        Some(next) => Some(next),
                        None => self.input.peek(LOOKAHEAD)?.trim_ascii_start().first(),
                    };
                    if matches!(next, Some(b']' | b'}' | b',')) {
                        out[at] = b' ';
                    }
                }
                _ => {}
            }
        }
        Ok(count)
    }
}
