//! The state of the page as an address fragment: `view=flame&pass=parse&q=alloc`.
//!
//! Values name things by their text, so they hold when a profile is pruned to fit a link.

use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use perfolio_analysis::annotate::CodeChoice;
use perfolio_analysis::view::ColourBy;
use perfolio_analysis::{DEFAULT_LAZY_THRESHOLD, Instantiations, Selection, TimeRange, Transform};

use crate::{Graph, Key, PATH_SEPARATOR, Scope, Search, Side, Sort, ViewId};

/// Whatever would end a link in Markdown or a chat message.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b':')
    .remove(b'/')
    .remove(b';');

/// The value that [`Route::time`] reads.
pub fn time_text(range: TimeRange) -> String {
    format!("{}_{}", range.start_ns, range.end_ns)
}

/// Keys and their values, in the order of the keys. Only [`Key::Transform`] repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route(Vec<(Key, String)>);

impl Route {
    /// Reads a fragment, with or without its `#`. Unknown keys and empty values are skipped.
    pub fn parse(fragment: &str) -> Self {
        let mut route = Self::default();
        let pairs = fragment.trim_start_matches('#').split('&');
        for (name, value) in pairs.filter_map(|pair| pair.split_once('=')) {
            let value = percent_decode_str(value).decode_utf8_lossy();
            match Key::named(name) {
                Some(Key::Transform) => route.add(Key::Transform, value.into()),
                Some(key) => route.set(key, &value),
                None => {}
            }
        }
        route
    }

    /// Whether a fragment ends as only a link does that was cut short: before its last data.
    pub fn is_cut(fragment: &str) -> bool {
        let route = Self::parse(fragment);
        let last = fragment.rsplit_once('&').map(|(_, last)| last);
        let ends_in_key = last.is_some_and(|last| "compare-data=".starts_with(last));
        let has_no_key = route == Self::default() && fragment.len() > 1 && !fragment.contains('&');
        let is_link = route.has(Key::Link) || route.has(Key::CompareData) && !route.has(Key::Url);
        if route.has(Key::Data) { ends_in_key } else { is_link || has_no_key }
    }

    /// Some keys, without those whose values are empty.
    pub fn of(pairs: &[(Key, &str)]) -> Self {
        let mut route = Self::default();
        let filled = pairs.iter().filter(|(_, value)| !value.is_empty());
        filled.for_each(|&(key, value)| route.add(key, value.into()));
        route
    }

    /// The run, process and thread of a selection.
    pub fn of_threads(Selection { run, process, thread, .. }: &Selection) -> Self {
        let pairs = [(Key::Run, run), (Key::Process, process), (Key::Thread, thread)];
        Self(pairs.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))).collect())
    }

    /// The fragment, without a `#`.
    pub fn fragment(&self) -> String {
        let pair = |(key, value): &(Key, String)| {
            format!("{}={}", key.name(), utf8_percent_encode(value, ESCAPED))
        };
        self.0.iter().map(pair).collect::<Vec<_>>().join("&")
    }

    /// A key's value; empty when it has none.
    pub fn get(&self, key: Key) -> &str {
        self.0.iter().find(|pair| pair.0 == key).map_or("", |pair| &pair.1)
    }

    pub fn has(&self, key: Key) -> bool {
        self.0.iter().any(|pair| pair.0 == key)
    }

    /// Whether a key that is a switch is on.
    pub fn is_on(&self, key: Key) -> bool {
        self.get(key) == "1"
    }

    /// Sets a key; an empty value removes it.
    pub fn set(&mut self, key: Key, value: &str) {
        self.clear(&[key]);
        if !value.is_empty() {
            self.add(key, value.into());
        }
    }

    pub fn clear(&mut self, keys: &[Key]) {
        self.0.retain(|pair| !keys.contains(&pair.0));
    }

    /// Moves some keys into a route of their own.
    pub fn take(&mut self, keys: &[Key]) -> Self {
        Self(self.0.extract_if(.., |pair| keys.contains(&pair.0)).collect())
    }

    #[must_use]
    pub fn with(mut self, other: &Self) -> Self {
        other.0.iter().for_each(|(key, value)| self.add(*key, value.clone()));
        self
    }

    fn add(&mut self, key: Key, value: String) {
        self.0.insert(self.0.partition_point(|pair| pair.0 <= key), (key, value));
    }

    /// A value of the form `start_end`, in nanoseconds.
    pub fn time(&self, key: Key) -> Option<TimeRange> {
        let (start, end) = self.get(key).split_once('_')?;
        let range = TimeRange { start_ns: start.parse().ok()?, end_ns: end.parse().ok()? };
        (range.duration_ns() > 0).then_some(range)
    }

    pub fn view(&self) -> Option<ViewId> {
        ViewId::named(self.get(Key::View))
    }

    pub fn search(&self) -> Search {
        Search { text: self.get(Key::Search).into(), is_regex: self.is_on(Key::Regex) }
    }

    pub fn colour_by(&self) -> ColourBy {
        match self.get(Key::Colour) {
            "library" => ColourBy::Library,
            "kind" => ColourBy::Kind,
            _ => ColourBy::Module,
        }
    }

    /// How subjects are listed, if their ranking is on screen.
    pub fn subject_listing(&self) -> Option<Instantiations> {
        match (self.view()?, self.get(Key::Mode)) {
            (ViewId::Passes | ViewId::Changes, "subjects") => Some(Instantiations::Apart),
            (ViewId::Passes | ViewId::Changes, "templates") => Some(Instantiations::Grouped),
            _ => None,
        }
    }

    /// The machine code that the Source view shows.
    pub fn code_choice(&self) -> CodeChoice {
        match (self.get(Key::Function), self.get(Key::Item)) {
            ("", "") => CodeChoice::Hottest,
            ("", path) => {
                CodeChoice::File { path: path.into(), line: self.get(Key::Line).parse().ok() }
            }
            (name, _) => {
                CodeChoice::Function { name: name.into(), part: self.get(Key::Part).into() }
            }
        }
    }

    /// The rows and lanes that the user opened or closed, by their ids.
    pub fn toggled(&self) -> Vec<(u32, bool)> {
        let read = |entry: &str| {
            let id = u32::from_str_radix(entry.trim_start_matches('-'), 16).ok()?;
            Some((id, !entry.starts_with('-')))
        };
        self.get(Key::Open).split('.').filter_map(read).collect()
    }

    pub fn set_open(&mut self, id: u32, open: bool) {
        let others = self.toggled().into_iter().filter(|entry| entry.0 != id);
        let write = |(id, open)| format!("{}{id:x}", if open { "" } else { "-" });
        self.set(Key::Open, &others.chain([(id, open)]).map(write).collect::<Vec<_>>().join("."));
    }

    pub fn transforms(&self) -> Vec<Transform> {
        let texts = self.0.iter().filter(|pair| pair.0 == Key::Transform);
        texts.filter_map(|pair| Transform::parse(&pair.1)).collect()
    }

    pub fn set_transforms(&mut self, transforms: &[Transform]) {
        self.clear(&[Key::Transform]);
        for (kind, name) in transforms.iter().map(Transform::kind_and_name) {
            self.add(Key::Transform, format!("{kind}:{name}"));
        }
    }

    /// The visible part of the flamegraph, where `0.0..1.0` is the zoomed frame.
    pub fn span(&self) -> Option<Range<f64>> {
        let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
        let (start, end) = self.get(Key::Span).split_once('_')?;
        Some(number(start)?..number(end)?).filter(|span| span.start < span.end)
    }

    pub fn set_span(&mut self, Range { start, end }: Range<f64>) {
        let digits = (4.0 - (end - start).log10()).clamp(1.0, 15.0) as usize;
        let is_whole = start.abs() < 1e-6 && (end - 1.0).abs() < 1e-6;
        let text =
            if is_whole { String::new() } else { format!("{start:.digits$}_{end:.digits$}") };
        self.set(Key::Span, &text);
    }

    /// An argument that less than this share of its calls evaluate is a lazy candidate.
    pub fn lazy_threshold(&self) -> f64 {
        let wanted = self.get(Key::Threshold).parse().ok();
        wanted.filter(|share| (0.0..=1.0).contains(share)).unwrap_or(DEFAULT_LAZY_THRESHOLD)
    }

    /// The flamegraph that it shows, given whether two profiles are open.
    pub fn graph(&self, comparing: bool) -> Graph {
        let mut scope = self.scope();
        if comparing && self.view().is_none_or(|view| view == ViewId::Changes) {
            scope = scope.of_both_sides();
        }
        Graph { scope, inverted: self.is_on(Key::Inverted) }
    }

    pub fn scope(&self) -> Scope {
        let text = |key| self.has(key).then(|| self.get(key).to_owned());
        let passes = self.get(Key::Pass).split(PATH_SEPARATOR).filter(|name| !name.is_empty());
        Scope {
            side: if self.get(Key::Side) == "before" { Side::Before } else { Side::After },
            profile: self.get(Key::Profile).into(),
            selection: Selection {
                run: text(Key::Run),
                time: self.time(Key::Time),
                phase: text(Key::Phase),
                pass: passes.map(Into::into).collect(),
                subject: text(Key::Subject),
                process: text(Key::Process),
                thread: text(Key::Thread),
                cpu: self.get(Key::Cpu).parse().ok(),
            },
            transforms: self.transforms(),
        }
    }
}

impl Sort {
    /// Reads `column`, or `-column` for the largest first.
    pub fn parse(text: &str) -> Option<Self> {
        let column = text.trim_start_matches('-');
        (!column.is_empty()).then(|| Self { column: column.into(), ascending: column == text })
    }

    /// The value that [`Sort::parse`] reads.
    pub fn text(&self) -> String {
        format!("{}{}", if self.ascending { "" } else { "-" }, self.column)
    }
}
