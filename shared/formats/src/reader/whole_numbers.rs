//! Respelling JSON's whole numbers, so that `3.0` and `3e0` are read wherever `3` is.
//!
//! JSON has one kind of number, and a script that loads and saves a file may write any of them as
//! a float. serde refuses a float for an integer. Changing the text on its way to the parser
//! covers every field of every format, even one that is kept as it was written.

use std::io::{self, Read};

use crate::decimal::Decimal;

/// A longer number is passed on as it is.
const MAX_NUMBER_BYTES: usize = 64;

#[derive(Clone, Copy)]
enum State {
    OutsideString,
    InString,
    AfterBackslash,
}

/// JSON text in which each whole number is plain digits. Blanks fill the place that this frees, so
/// that the columns in errors stay true.
pub(crate) struct WholeNumbers<'a> {
    source: &'a mut dyn Read,
    state: State,
    /// The start of a number that the last read from the source ended in.
    unfinished: Vec<u8>,
    ready: io::Cursor<Vec<u8>>,
}

impl<'a> WholeNumbers<'a> {
    pub(crate) fn new(source: &'a mut dyn Read) -> Self {
        let (unfinished, ready) = Default::default();
        Self { source, state: State::OutsideString, unfinished, ready }
    }

    /// Respells `text`. Unless it is the last, a number at its end waits for the next.
    fn respell(&mut self, text: &[u8], is_last: bool) -> Vec<u8> {
        let mut out = Vec::with_capacity(text.len());
        // `out` has the text before `copied`.
        let (mut at, mut copied) = (0, 0);
        while let Some(byte) = text.get(at) {
            let start = at;
            at += 1;
            match (self.state, byte) {
                (State::OutsideString, b'"') | (State::AfterBackslash, _) => {
                    self.state = State::InString;
                }
                (State::InString, b'"') => self.state = State::OutsideString,
                (State::InString, b'\\') => self.state = State::AfterBackslash,
                (State::InString, _) => {
                    at = memchr::memchr2(b'"', b'\\', &text[at..]).map_or(text.len(), |n| at + n);
                }
                (State::OutsideString, b'0'..=b'9') => {
                    at += text[at..].iter().take_while(|byte| is_in_number(**byte)).count();
                    let number = &text[start..at];
                    if at == text.len() && !is_last && number.len() <= MAX_NUMBER_BYTES {
                        self.unfinished = number.to_vec();
                        out.extend(&text[copied..start]);
                        return out;
                    }
                    if let Some(whole) = whole_float(number) {
                        out.extend(&text[copied..start]);
                        out.extend(format!("{whole:<width$}", width = number.len()).bytes());
                        copied = at;
                    }
                }
                (State::OutsideString, _) => {}
            }
        }
        out.extend(&text[copied..]);
        out
    }
}

fn is_in_number(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')
}

/// The value of a number that is whole, but written with a fraction or an exponent.
fn whole_float(number: &[u8]) -> Option<u64> {
    // Most numbers need no parsing to be ruled out.
    let has_exponent = number.iter().any(|byte| matches!(byte, b'e' | b'E'));
    let may_be_whole = has_exponent || number.ends_with(b"0") && number.contains(&b'.');
    if !may_be_whole || number.len() > MAX_NUMBER_BYTES {
        return None;
    }
    Decimal::whole(str::from_utf8(number).ok()?)
}

impl Read for WholeNumbers<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.ready.read(out)?;
            if length > 0 || out.is_empty() {
                return Ok(length);
            }
            let length = self.source.read(out)?;
            let mut text = std::mem::take(&mut self.unfinished);
            text.extend(&out[..length]);
            if text.is_empty() {
                return Ok(0);
            }
            self.ready = io::Cursor::new(self.respell(&text, length == 0));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::WholeNumbers;

    #[test]
    fn only_whole_numbers_outside_strings_change_however_the_text_is_cut() {
        let text = r#"{"1.0\" 2.0\\":[0.0,-1.00,1.5,1.50,10,1.2E7,1e+3,true,25e-1]} 7.0"#;
        let wanted = r#"{"1.0\" 2.0\\":[0  ,-1   ,1.5,1.50,10,12000000,1000,true,25e-1]} 7  "#;
        for size in 1..=text.len() {
            let (mut source, mut found) = (text.as_bytes(), Vec::new());
            let (mut numbers, mut piece) = (WholeNumbers::new(&mut source), vec![0; size]);
            while let length @ 1.. = numbers.read(&mut piece).unwrap() {
                found.extend(&piece[..length]);
            }
            assert_eq!(String::from_utf8(found).unwrap(), wanted, "{size}");
        }
    }
}
