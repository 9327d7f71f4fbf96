//! The shape of a trace: a list of events, bare or under `traceEvents`. Times are microseconds.

use std::cell::Cell;
use std::fmt;

use serde::Deserialize;
use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::decimal::Decimal;
use crate::error::Result;
use crate::formats::cpuprofile::V8Profile;
use crate::reader::json::{Each, Raw};

/// Empty where there is no value.
pub(super) fn text(value: &Option<Raw>) -> String {
    value.as_ref().map(|value| value.text().into_owned()).unwrap_or_default()
}

/// An id that has passed through a float is still the same id.
pub(super) fn id_text(id: &Option<Raw>) -> String {
    text(id).trim_end_matches(".0").to_owned()
}

#[derive(Deserialize)]
#[serde(expecting = "a trace event")]
pub(super) struct Event {
    pub(super) ph: Option<Raw>,
    pub(super) name: Option<Raw>,
    pub(super) cat: Option<Raw>,
    pub(super) ts: Option<Decimal>,
    pub(super) dur: Option<Decimal>,
    pub(super) pid: Option<Raw>,
    pub(super) tid: Option<Raw>,
    pub(super) id: Option<Raw>,
    pub(super) id2: Option<Raw>,
    pub(super) scope: Option<Raw>,
    pub(super) args: Option<Raw>,
}

/// An event's `id2`, which says whether the id means the same in other processes.
#[derive(Deserialize)]
pub(super) struct WideId {
    pub(super) local: Option<Raw>,
    pub(super) global: Option<Raw>,
}

#[derive(Default, Deserialize)]
pub(super) struct Arguments {
    pub(super) name: Option<Raw>,
    pub(super) count: Option<Raw>,
    pub(super) data: Option<Raw>,
    detail: Option<Raw>,
    #[serde(rename = "functionName")]
    function_name: Option<Raw>,
    url: Option<Raw>,
}

impl Arguments {
    /// What the span worked on: clang says it in `detail`, and DevTools inside `data`.
    pub(super) fn subject(&self) -> Result<String> {
        let data: Option<Self> =
            self.data.as_ref().map(|data| data.object("args")).transpose()?.flatten();
        let candidates = [Some(self), data.as_ref()].into_iter().flatten();
        let mut texts = candidates
            .flat_map(|args| [&args.detail, &args.function_name, &args.url, &args.name])
            .map(text);
        Ok(texts.find(|text| !text.is_empty()).unwrap_or_default())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ProfileData {
    pub(super) start_time: Option<Decimal>,
    pub(super) time_deltas: Vec<Decimal>,
    pub(super) cpu_profile: V8Profile,
}

/// Hands over the events as they are read.
pub(super) struct Document<'a> {
    pub(super) add: &'a mut dyn FnMut(Event) -> Result<()>,
    pub(super) in_events: &'a Cell<bool>,
    pub(super) extras: &'a mut Extras,
}

/// What stands beside the events.
#[derive(Default)]
pub(super) struct Extras {
    /// clang's `beginningOfTime`, since 1970.
    pub(super) began: Option<Decimal>,
    pub(super) samples: usize,
}

impl<'de> Visitor<'de> for Document<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of trace events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, events: A) -> Result<(), A::Error> {
        Each::new(self.add, self.in_events).visit_seq(events)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            match key.as_str() {
                "traceEvents" => fields.next_value_seed(Each::new(self.add, self.in_events))?,
                "beginningOfTime" => self.extras.began = fields.next_value()?,
                "samples" => {
                    self.extras.samples = fields
                        .next_value::<Option<Vec<IgnoredAny>>>()?
                        .map_or(0, |samples| samples.len())
                }
                "ph" => {
                    return Err(Error::custom(
                        "the events are in no list; put `[` before them and commas between them",
                    ));
                }
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}
