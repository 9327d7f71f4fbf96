//! `serde_json`, streamed and with our errors. One parser type serves all readers, which keeps the
//! page's code small.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Read};
use std::marker::PhantomData;

use perfolio_bundle::Run;
use serde::de::{self, DeserializeOwned, DeserializeSeed, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::de::IoRead;
use serde_json::value::RawValue;

use super::spare_commas::WithoutSpareCommas;
use super::whole_numbers::WholeNumbers;
use crate::decimal::Decimal;
use crate::error::{Fault, Place, Result, quote};
use crate::input::Input;

pub(crate) type Parser<'a> = serde_json::Deserializer<IoRead<BufReader<WholeNumbers<'a>>>>;

fn parser(source: &mut dyn Read, buffer: usize) -> Parser<'_> {
    serde_json::Deserializer::from_reader(BufReader::with_capacity(
        buffer,
        WholeNumbers::new(source),
    ))
}

/// Reads a file's document with `read`, and warns of any text around it. A comma may follow the
/// last item of a list or an object.
pub(crate) fn stream_with_spare_commas<T>(
    input: &mut Input<'_>,
    notes: &mut Run,
    read: impl FnOnce(&mut Parser<'_>) -> serde_json::Result<T>,
) -> Result<T> {
    stream_from(input.lines_read(), &mut WithoutSpareCommas::new(input), notes, read)
}

fn stream_from<T>(
    lines_before: u64,
    source: &mut dyn Read,
    notes: &mut Run,
    read: impl FnOnce(&mut Parser<'_>) -> serde_json::Result<T>,
) -> Result<T> {
    let mut parser = parser(source, 64 << 10);
    let value = read(&mut parser).map_err(|error| fault(error, lines_before))?;
    match parser.end() {
        Err(error) if error.is_io() => return Err(fault(error, lines_before)),
        Err(error) => notes.warn(format!(
            "Skipped all that follows the end of the JSON, from line {}, column {}.",
            lines_before + error.line() as u64,
            error.column()
        )),
        Ok(()) => {}
    }
    if lines_before > 0 {
        notes.inform(format!(
            "The JSON starts on line {}; the text above it was passed over.",
            lines_before + 1
        ));
    }
    Ok(value)
}

/// Reads a file's document whole, and warns of any text around it.
pub(crate) fn document<T: DeserializeOwned>(input: &mut Input<'_>, notes: &mut Run) -> Result<T> {
    stream_from(input.lines_read(), input, notes, |parser| T::deserialize(parser))
}

/// Reads a document that is `part` of a file, where its own line numbers would mislead.
pub(crate) fn embedded<T: DeserializeOwned>(source: &mut dyn Read, part: &str) -> Result<T> {
    T::deserialize(&mut parser(source, 512)).map_err(|error| fault(error, 0).within(part))
}

fn fault(error: serde_json::Error, lines_before: u64) -> Fault {
    if error.is_io() {
        return io::Error::from(error).into();
    }
    let text = error.to_string();
    let what = text.rsplit_once(" at line ").map_or(text.as_str(), |(what, _)| what);
    let what: String = what.chars().take(300).collect();
    let place = Place::Column(lines_before + error.line() as u64, error.column() as u64);
    let fault = if error.is_eof() {
        Fault::malformed("the JSON is cut short")
    } else if error.is_syntax() {
        Fault::malformed(format!("the JSON is not valid: {what}"))
    } else {
        Fault::malformed(what)
    };
    fault.at(place)
}

/// A value kept as written, for fields whose type differs from one writer to the next.
#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct Raw(Box<RawValue>);

impl Raw {
    /// A string's content, or any other value's JSON.
    pub(crate) fn text(&self) -> Cow<'_, str> {
        let json = self.0.get();
        match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => plain.into(),
            // Half a surrogate pair is valid JSON and no valid string: it stays as written.
            Some(escaped) => embedded::<String>(&mut json.as_bytes(), "a string")
                .map_or(escaped.into(), Cow::Owned),
            None => json.into(),
        }
    }

    /// Its content, if it is an object.
    pub(crate) fn object<T: DeserializeOwned>(&self, part: &str) -> Result<Option<T>> {
        let json = self.0.get();
        json.starts_with('{').then(|| embedded(&mut json.as_bytes(), part)).transpose()
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Raw::deserialize(deserializer)?;
        let text = raw.text();
        Self::parse(&text)
            .ok_or_else(|| de::Error::custom(format!("{} is no number below 1e20", quote(&text))))
    }
}

/// Calls a function with each item of an array as it is parsed, so that the array is never held
/// whole.
pub(crate) struct Each<'a, T> {
    visit: &'a mut dyn FnMut(T) -> Result<()>,
    /// Set while the array is open.
    open: &'a Cell<bool>,
    item: PhantomData<T>,
}

impl<'a, T> Each<'a, T> {
    pub(crate) fn new(visit: &'a mut dyn FnMut(T) -> Result<()>, open: &'a Cell<bool>) -> Self {
        Self { visit, open, item: PhantomData }
    }
}

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for Each<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Each<'_, T> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.open.set(true);
        while let Some(item) = items.next_element()? {
            (self.visit)(item).map_err(|fault| de::Error::custom(fault.cause))?;
        }
        self.open.set(false);
        Ok(())
    }
}
